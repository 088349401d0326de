"""The five quick tests of randomness that John Walker's `ent` made standard.

Entropy, chi-square and the mean look at how often each value occurs. The serial correlation looks at neighbours,
and the estimate of π at six bytes together. Passing them all does not make a generator fit for cryptography.
"""

import math
from array import array
from dataclasses import dataclass

from shannoncode.analysis.estimates import orders_of
from shannoncode.counting.byte_counts import ByteCounts
from shannoncode.counting.dependence import Dependence
from shannoncode.measures import entropy_of_counts
from shannoncode.records import Record
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import I16x16, I32x8, U8x32
from shannoncode.runtime.memory import zeros
from shannoncode.runtime.scalars import I64, U8, U32, count_ones, shift_right, swap_bytes, where
from shannoncode.runtime.spans import Out, Span, read
from shannoncode.runtime.vectors import load, multiply_add_pairs, splat, store, total
from shannoncode.sources.streams import Source, chunks, name_of

_POINT_BYTES = 6  # two big-endian coordinates of 24 bits
_RADIUS = (1 << 24) - 1
_PIECE_BYTES = _POINT_BYTES << 16
_RUN = 1 << 14  # bytes whose products cannot overflow a 32-bit sum


@dataclass(frozen=True)
class Randomness(Record):
    """A statistic is None where the data is too short or too uniform to define it."""

    path: str
    symbol: str  # "byte" or "bit"
    symbols: int
    entropy: float
    chi_square: float | None
    p_value: float | None  # how often random data would have a larger chi-square
    mean: float | None
    monte_carlo_pi: float | None
    serial_correlation: float | None
    counts: tuple[int, ...]
    undersampled: bool  # the entropy is, by the meter's test


@kernel
def _fold_case(data: Span[U8], folded: Out[U8]) -> None:
    """Latin-1's capitals are A to Z and 0xC0 to 0xDE, but for the multiplication sign at 0xD7."""
    whole = len(data) & -32
    for at in range(0, whole, 32):
        some = load(U8x32, data, at)
        store(folded, at, where((some - 65 < 26) | (some - 0xC0 < 31) & (some != 0xD7), some + 32, some))
    for at in range(whole, len(data)):
        byte = data[at]
        folded[at] = byte + 32 * (65 <= byte <= 90 or (0xC0 <= byte <= 0xDE and byte != 0xD7))


def _inside(point: int) -> int:
    x, y = shift_right(point, 40), point >> 16 & _RADIUS
    return int(x * x + y * y <= _RADIUS * _RADIUS)


def _points_in_circle(data: Span[U8]) -> int:
    hits, points = 0, len(data) // _POINT_BYTES
    for point in range(points - 1):
        hits += _inside(swap_bytes(read(data, _POINT_BYTES * point, I64)))
    if points:  # eight bytes would reach past the end
        at = _POINT_BYTES * (points - 1)
        hits += _inside(swap_bytes(read(data, at, U32) | read(data, at + 2, U32) << 16))
    return hits


def _byte_products(data: Span[U8]) -> int:
    products, whole = 0, len(data) - 1 & -16
    for start in range(0, whole, _RUN):
        sums = splat(I32x8, 0)
        for at in range(start, min(start + _RUN, whole), 16):
            sums += multiply_add_pairs(load(I16x16, data, at), load(I16x16, data, at + 1))
        products += total(sums)
    for at in range(whole, len(data) - 1):
        products += data[at] * data[at + 1]
    return products


def _bit_products(data: Span[U8]) -> int:
    """A byte's highest bit comes first."""
    products, whole = 0, len(data) - 1 & -8
    for at in range(0, whole, 8):
        bits = swap_bytes(read(data, at, I64))
        products += count_ones(bits & (bits << 1 | data[at + 8] >> 7))
    for at in range(whole, len(data)):
        following = data[at + 1] >> 7 if at + 1 < len(data) else 0
        products += count_ones(data[at] & (data[at] << 1 | following))
    return products


@kernel
def _scan(data: Span[U8], as_bits: bool, found: Out[I64]) -> None:
    """For data that is not empty: the points inside the circle, and the sum of each value times the next."""
    found[0] = _points_in_circle(data)
    found[1] = _bit_products(data) if as_bits else _byte_products(data)


def chi_square_tail(chi_square: float, freedom: int) -> float:
    """The probability of a larger value, for an odd number of degrees of freedom."""
    half = chi_square / 2
    if half <= 0:
        return 1.0
    terms = [math.exp((k + 0.5) * math.log(half) - half - math.lgamma(k + 1.5)) for k in range(freedom // 2)]
    return min(math.erfc(math.sqrt(half)) + math.fsum(terms), 1.0)


def _chi_square(counts: list[int]) -> float:
    # Plain sums in this order, as ent has them: for a large file, six decimals reach the last bit of a double.
    expected, chi_square = sum(counts) / len(counts), 0.0
    for count in counts:
        chi_square += (count - expected) * (count - expected) / expected
    return chi_square


def randomness(source: Source, bits: bool = False, fold_case: bool = False) -> Randomness:
    counter, found = ByteCounts(bits), array("q", [0, 0])
    size = hits = products = first = last = 0
    folded = zeros(_PIECE_BYTES * fold_case)
    for piece in chunks(source, _PIECE_BYTES):
        if fold_case:
            _fold_case(piece, folded)
            piece = folded[: len(piece)]
        counter.add(piece)
        _scan(piece, bits, found)
        opening, closing = (piece[0] >> 7, piece[-1] & 1) if bits else (piece[0], piece[-1])
        first = first if size else opening
        hits, products = hits + found[0], products + found[1] + last * opening
        size, last = size + len(piece), closing
    products += last * first  # the last value's neighbour is the first

    counts, points = counter.symbol_counts(), size // _POINT_BYTES
    symbols, values, squares = (sum(count * value**power for value, count in enumerate(counts)) for power in range(3))
    spread = symbols * squares - values**2
    chi_square = _chi_square(counts) if size else None
    return Randomness(
        path=name_of(source),
        symbol="bit" if bits else "byte",
        symbols=symbols,
        entropy=entropy_of_counts(counts),
        chi_square=chi_square,
        p_value=None if chi_square is None else chi_square_tail(chi_square, len(counts) - 1),
        mean=values / symbols if size else None,
        monte_carlo_pi=4 * hits / points if points else None,
        serial_correlation=(symbols * products - values**2) / spread if spread else None,
        counts=tuple(counts),
        undersampled=orders_of(counter.levels(), len(counts), (Dependence(),))[0].undersampled,
    )
