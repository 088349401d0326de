"""What a sample's numbers have in common: unused low bits, a multiple, or a scale on which floats are whole."""

from shannoncode.models.arrays.sample import OWN, Sample, line_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I64x16
from shannoncode.runtime.scalars import F64, I64, U32, trailing_zeros, where
from shannoncode.runtime.spans import Span, fill, stack, view
from shannoncode.runtime.vectors import convert, splat, store, total
from shannoncode.transforms.arrays.elements import Elements, mantissa_bits, padded
from shannoncode.transforms.arrays.representation import Representation, floats_at, nearest

_VOTES, _TESTED = 12, 128


@outlined
def zero_bits(words: Span[I64], most: int, rarity: int) -> int:
    """The low bits, up to `most`, that are 0 in all but one word in 2**rarity. Words that have no ones do not count."""
    counts, size = stack(U32, 64), min(len(words), 512)
    fill(counts, 0)
    for at in range(size):
        counts[trailing_zeros(words[at * (len(words) // size)] | 1 << most)] += 1
    shift, others = 0, size - counts[most] >> rarity
    while shift < most and counts[shift] <= others:
        shift, others = shift + 1, others - counts[shift]
    return shift


def _gcd(a: int, b: int) -> int:
    while b > 1:
        a, b = b, a % b
    return 1 if b else a


@outlined
def common_multiple(integers: Span[I64]) -> tuple[int, int]:
    """A multiple, and an integer that most others differ from by it. Groups of five vote, so strays do no harm."""
    votes, step, best, most, base = stack(I64, _VOTES), len(integers) // 5, 1, 0, 0
    groups, ones = min(_VOTES, step), 0
    for group in range(groups):
        first, divisor = group * (step // groups), 0
        for member in range(1, 5):
            divisor = _gcd(_distance(integers, first, member * step), divisor)
        votes[group], ones, agreed = divisor, ones + (divisor == 1), 0
        if ones > 4 and most < 2:
            break
        for other in range(group + 1):
            agreed += votes[other] == divisor
        if divisor > 1 and agreed > most:
            best, most, base = divisor, agreed, integers[first]
    return best if 3 * most >= groups else 1, base


def _distance(integers: Span[I64], first: int, apart: int) -> int:
    return max(abs(integers[first + apart] - integers[first]), 0)


@outlined
def fraction_on_scale(elements: Elements, sample: Sample, shift: int, scale: float) -> float:
    """The fraction of the floats, zeros apart, that are whole numbers on this scale, to within their precision."""
    precision = (1.0 if elements.size == 4 or shift else 4.0) / (1 << mantissa_bits(elements) - shift)
    words, whole, counted = line_of(sample, sample.words, OWN), splat(I64x16, 0), splat(I64x16, 0)
    for at in range(0, len(words), 16 * max(len(words) // _TESTED, 1)):
        scaled = floats_at(elements, words, at) * scale
        error = abs(scaled - convert(nearest(scaled, 2.0**50), F64))
        counted = where(scaled == 0, counted, counted + 1)
        whole = where((error < abs(scaled) * precision) & (abs(scaled) * precision < 0.2), whole + 1, whole)
    return float(total(whole) / max(total(counted), 1))


def _whole(number: float) -> float:
    return float(int(min(number, 1e18) + 0.5))


@outlined
def find_step(elements: Elements, sample: Sample, representation: Representation) -> bool:
    """The least gap between the sorted floats, refined on ever longer distances. Say whether there is one."""
    numbers, size = view(sample.spare, F64), sample.size
    for at in range(0, padded(size), 16):
        store(numbers, at, floats_at(elements, sample.words, at))
    step, anchor = 1e30, -1
    noise = 4.0 / (1 << mantissa_bits(elements) - representation.shift)
    for at in range(size - 1):
        gap = numbers[at + 1] - numbers[at]
        if max(abs(numbers[at]) * noise, 1e-30) < gap < step:
            step, anchor = gap, at
    if anchor < 0:
        return False
    low, high = anchor, anchor + 1
    while low > 0 or high < size - 1:
        reach = max(high - low >> 1, 1)
        low, high = max(low - reach, 0), min(high + reach, size - 1)
        if numbers[high] - numbers[low] < 1e30:
            step = (numbers[high] - numbers[low]) / max(_whole((numbers[high] - numbers[low]) / step), 1)
    greatest = max(abs(numbers[0]), abs(numbers[size - 1]))
    if not (greatest < 1e30 and step > 1e-30):
        return False
    step = greatest / max(_whole(greatest / step), 1)
    divides = abs(_whole(1 / step) * step - 1) < noise
    representation.multiplier, representation.divisor = (1.0, _whole(1 / step)) if divides else (step, 1.0)
    return True


@outlined
def binary_scale(elements: Elements, words: Span[I64]) -> float:
    """The power of two that makes every float whole, as in sound or random numbers from integers; or 0."""
    mantissa, least, reached = mantissa_bits(elements), 1 << 20, 0
    exponents = (1 << 8 * elements.size - 1 - mantissa) - 1
    for at in range(len(words)):
        if words[at] >> mantissa & exponents:
            unit = (words[at] >> mantissa & exponents) + trailing_zeros(words[at] | 1 << mantissa)
            least, reached = min(least, unit), 1 if unit < least else reached + (unit == least)
    power = (exponents >> 1) + mantissa - least
    return float(1 << power) if 0 < power < 63 and 4 * reached >= len(words) else 0.0
