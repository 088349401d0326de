"""A slow decoder that follows docs/format-messages.md and shares no code with the package."""

import bisect
import functools
import itertools
import math
import os
import struct
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import xxhash

import shannoncode as sc
from shannoncode.models import curves

CODERS = ["arithmetic", "ans"]
FAMILIES = {"Gaussian": (256, 2048, 11), "Laplace": (128, 4096, 60)}


class Arithmetic:
    def __init__(self, payload):
        self.bits = itertools.chain("".join(f"{byte:08b}" for byte in payload), itertools.repeat("0"))
        self.offset, self.width = self.read(55), 2**55 - 1

    def read(self, count):
        return int("".join(itertools.islice(self.bits, count)), 2)

    def peek(self):
        return (((self.offset + 1) << 31) - 1) // self.width

    def take(self, start, frequency):
        lower, upper = self.width * start >> 31, self.width * (start + frequency) >> 31
        self.offset, self.width = self.offset - lower, upper - lower
        while self.width < 2**47:
            self.width, self.offset = self.width * 256, self.offset * 256 + self.read(8)


class Stack:
    def __init__(self, payload):
        self.bytes, self.number = list(payload), 0
        self.refill()

    def refill(self):
        while self.number < 2**55 and self.bytes:
            self.number = self.number * 256 + self.bytes.pop()

    def peek(self):
        return self.number % 2**31

    def take(self, start, frequency):
        self.number = frequency * (self.number >> 31) + self.peek() - start
        self.refill()


def slow_decode(message, models):
    assert message[0] >> 4 == 1
    assert message[1:4] == xxhash.xxh3_64_digest(message[4:], seed=message[0])[:3]
    end = next(at for at in range(10, 15) if message[at] < 128) + 1
    assert sum((byte & 127) << 7 * at for at, byte in enumerate(message[10:end])) == 2 * len(models)
    coder = (Arithmetic, Stack)[message[0] & 15](message[end:])
    symbols = [model(coder) for model in models]
    assert message[4:10] == xxhash.xxh3_64_digest(struct.pack(f"<{len(symbols)}q", *symbols))[:6]
    return symbols


def from_weights(weights, coder):
    symbol, stride = 0, 1
    while stride == 1 or symbol + stride < len(weights):
        sums = [
            functools.reduce(float.__add__, weights[symbol + digit * stride :: 16 * stride], 0.0) for digit in range(16)
        ]
        totals = sums
        for half in (8, 4, 2, 1):
            totals = [totals[at] + totals[at + half] for at in range(half)]
        frequencies = [int(weight / totals[0] * (2**31 - 17) + 1) if weight > 0 else 0 for weight in sums]
        starts = [0, *itertools.accumulate(frequencies)]
        digit = bisect.bisect(starts, coder.peek()) - 1
        coder.take(starts[digit], frequencies[digit])
        symbol, stride = symbol + digit * stride, 16 * stride
    return symbol


def from_logits(logits, coder):
    def weight(x):
        n = round(x * 1.4426950408889634)
        r, series = x - n * 0.6931471805599453, 1 / 5040
        for factorial in (720, 120, 24, 6, 2, 1, 1):
            series = 1 / factorial + r * series
        return series * 2.0**n

    top = max(logits)
    return from_weights([0.0 if logit == -math.inf else weight(max(logit - top, -700)) for logit in logits], coder)


@functools.cache
def table(family, at):
    cells, middle, _ = FAMILIES[family]
    with mpmath.workdps(30):
        z = mpmath.mpf(at - middle) / cells
        below = mpmath.ncdf(z) if family == "Gaussian" else mpmath.exp(z) / 2 if z < 0 else 1 - mpmath.exp(-z) / 2
        return int(mpmath.nint(below * 2**40))


def clamp(value, least, most):
    return min(max(value, least), most)


def from_curve(family, mean, scale, low, high, coder):
    cells, middle, reach = FAMILIES[family]
    anchor = round(clamp(mean + 0.5, low + 1, high))
    density = cells / max(scale, 1e-300)
    centre = clamp((anchor - 0.5 - mean) * density, -middle, middle) + middle
    density = min(density, 2 * middle)
    radius = round(clamp(reach * scale + 1.5 - abs(anchor - 0.5 - mean), 1, 2**51))
    first, last = max(anchor - radius, low + 1), min(anchor + radius, high)
    run = 1 << int(clamp(scale / 512, 1, 2**51)).bit_length() - 1
    runs, step = -((first - last) // run), round(density * run * 2**22)
    origin = round((centre + (first - anchor) * density) * 2**22) - step
    end = clamp(origin + step + round((last - first) / run * step + 1), 0, 2 * middle * 2**22)

    def start(piece):
        if piece in (0, runs + 2):
            return 2**31 if piece else 0
        cell, fraction = divmod(clamp(origin + piece * step, 0, end), 2**22)
        height = table(family, cell) * 2**22 + (table(family, cell + 1) - table(family, cell)) * fraction
        return ((height - (height >> 31 - (runs + 2).bit_length())) >> 31) + piece

    def least(piece):
        return low if piece == 0 else high + 1 if piece == runs + 2 else min(first + (piece - 1) * run, last)

    piece = bisect.bisect(range(runs + 2), coder.peek(), key=start) - 1
    coder.take(start(piece), start(piece + 1) - start(piece))
    symbol, size = least(piece), least(piece + 1) - least(piece)
    while size > 1:
        unit = -(-size // 2**16)
        frequency = 2**31 // -(-size // unit)
        option = coder.peek() // frequency
        coder.take(option * frequency, frequency)
        symbol, size = symbol + option * unit, min(unit, size - option * unit)
    return symbol


def test_the_curves_are_correctly_rounded():
    for family, heights in (("Gaussian", curves.NORMAL), ("Laplace", curves.LAPLACE)):
        assert list(heights.values()) == [table(family, at) for at in range(2 * FAMILIES[family][1] + 2)]


@pytest.mark.parametrize("coder", CODERS)
@pytest.mark.parametrize("size", [1, 2, 16, 17, 255, 256, 257, 4200])
def test_rows_follow_the_specification(coder, size):
    random = np.random.default_rng(size)
    logits, symbols = (
        random.normal(0, 1, (20, size)) * random.choice([1, 8, 400], (20, 1)),
        random.integers(0, size, 20),
    )
    logits[(random.random(logits.shape) < 0.2) & (np.arange(size) != symbols[:, None])] = -np.inf
    message = sc.encode(symbols, sc.models.Categorical.from_logits(logits), coder)
    assert slow_decode(message, [functools.partial(from_logits, row) for row in logits.tolist()]) == symbols.tolist()
    weights = random.random(size) ** 9
    message = sc.encode(symbols, sc.models.Categorical.from_counts(weights), coder)
    assert slow_decode(message, [functools.partial(from_weights, weights.tolist())] * 20) == symbols.tolist()


@pytest.mark.parametrize("coder", CODERS)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-128, 127), (-(2**50), 2**50)])
def test_curves_follow_the_specification(coder, family, low, high):
    random = np.random.default_rng(0)
    means, scales = random.normal(0, 60, 150), 10 ** random.uniform(-4, 10, 150)
    scales[:4], means[4:6] = [5e-324, 1e-300, 1e19, 1.7e308], [-1e308, 1e308]
    symbols = np.rint(means + np.minimum(scales, 1e20) * random.standard_t(1, 150)).clip(low, high).astype(np.int64)
    message = sc.encode(symbols, getattr(sc.models, family)(means, scales, low, high), coder)
    pairs = zip(means.tolist(), scales.tolist(), strict=True)
    assert slow_decode(message, [functools.partial(from_curve, family, *pair, low, high) for pair in pairs]) == list(
        symbols
    )


def test_symbols_of_any_kind_are_ordered_and_checked_by_their_spellings():
    spellings = {b"x": b"b1:x", frozenset("ba"): b"f8:s1:as1:b", -0.75: b"n4:-3/4", None: b"r4:None"}
    spellings |= {"é": b"s2:\xc3\xa9", (17, "a"): b"t11:n4:11/1s1:a"}
    symbols = [-7, 3, *spellings]
    message = sc.encode(symbols, sc.Distribution(dict.fromkeys(reversed(symbols), Fraction(1, 8))))
    identities = [-7, 3, *(xxhash.xxh3_64_intdigest(spelling) - 2**63 for spelling in spellings.values())]
    assert message[4:10] == xxhash.xxh3_64_digest(struct.pack("<8q", *identities))[:6]
    assert message[10:] == sc.encode(range(8), sc.models.Categorical([1 / 8] * 8))[10:]


PINNED = """
import shannoncode as sc
from shannoncode.models import Categorical, Gaussian, Laplace
logits = [[(row * 37 + k * k) % 101 / 7 for k in range(300)] for row in range(4)]
for coder in ("arithmetic", "ans"):
    print(sc.encode("abracadabra", sc.Distribution.from_samples("abracadabra"), coder).hex())
    print(sc.encode([0, 299, 17, 256], Categorical.from_logits(logits), coder).hex())
    print(sc.encode([[3, -2], [70000, 0]], Gaussian([0.3, -1.7], [[2.5], [4000.0]], -99999, 99999), coder).hex())
    print(sc.encode([3, -2, 127, 0], Laplace(0.3, 1.1, -128, 127), coder).hex())
"""
PINNED_BYTES = """
1074a2644806ea55357016475eb2
1080a5e533871d93a6ae08000000518b1ca531
10bb313c2a5890d9693408dba54af34a8842
107f6740535543108eaf08efaf179e5101
11d6d9ad4806ea5535701635541aa35efd02
11a0604833871d93a6ae0865d9b4f5845eb00208
118addc42a5890d9693408401794137fa369c7b9c501
11448b3d535543108eaf08e311e358f87c55300d
"""


def test_the_bytes_are_pinned(capsys):
    exec(PINNED, {})
    assert capsys.readouterr().out.split() == PINNED_BYTES.split()


def test_the_bytes_are_the_same_without_vector_instructions():
    environment = os.environ | {"SHANNONCODE_CPU": "generic"}
    printed = subprocess.run(
        [sys.executable, "-c", PINNED], env=environment, capture_output=True, text=True, check=True
    )
    assert printed.stdout.split() == PINNED_BYTES.split()
