"""The payload of docs/format-bwt.md."""

import bisect
import itertools
import math
import struct
from collections import defaultdict

from tests.reference.parts import ArithmeticDecoder, clamp, signed


def decode(payload, size):
    filter_number, copied = payload[0], int.from_bytes(payload[1:4], "little")
    n = size - copied
    pieces = ((n // min(1 + (n >> 15), 32)) >> 8) + 1 | 1
    walks = -(-n // (256 * pieces))
    starts = [int.from_bytes(payload[4 + 3 * walk :][:3], "little") for walk in range(walks)]
    decoder = ArithmeticDecoder(payload, 4 + 3 * walks)
    numbers, copies = Numbers(decoder), []
    while copied:
        copies.append((numbers.number("gap") - 1, numbers.number("length") + 31, numbers.number("distance")))
        copied -= copies[-1][1]
        assert copied >= 0
    text = unsorted(read_column(decoder, numbers, n), starts, 256 * pieces)
    if filter_number == 9:
        restore_calls(text, copies)
    elif filter_number:
        for i in range(filter_number, n):
            text[i] = (text[i] + text[i - filter_number]) % 256
    return pasted(text, copies)


class Numbers:
    def __init__(self, decoder):
        self.decoder, self.counts = decoder, defaultdict(lambda: [0, 0])

    def digits(self, kind, tree, count):
        node = 1
        for _ in range(count):
            if node >= 64:
                b = self.decoder.bit(2**15)
            else:
                zeros, ones = counts = self.counts[kind, tree, node]
                b = self.decoder.bit((2 * ones + 1) * 2**15 // (zeros + ones + 1))
                if zeros + ones >= 120:
                    counts[:] = zeros >> 1, ones >> 1
                counts[b] += 1
            node = 2 * node + b
        return node

    def number(self, kind):
        count = self.digits(kind, 0, 5) - 32
        return self.digits(kind, count, count)


def read_column(decoder, numbers, n):
    experts, lengths, column, previous = Experts(), Lengths(decoder, numbers), bytearray(), 0
    experts.set_weights()
    high_parts = experts.high(previous, 0)
    high, f = nibble(decoder, high_parts)
    while len(column) < n:
        low_parts = experts.low(previous, high)
        low, g = nibble(decoder, low_parts)
        byte = 16 * high + low
        experts.set_weights()
        experts.count(previous, byte, lengths.levels % 4)
        experts.judge([(high_parts, high), (low_parts, low)])
        surprise, previous = 32 - (f * g).bit_length(), byte
        high_parts = experts.high(previous, g)
        high, f = nibble(decoder, high_parts)
        column += bytes([byte]) * lengths.length(byte, surprise)
    assert len(column) == n
    return column


def nibble(decoder, parts):
    sums = [0, *itertools.accumulate(10 + sum(four) for four in zip(*parts, strict=True))]
    edges = [-(-below * 2**16 // sums[-1]) for below in sums]
    k = bisect.bisect(edges, decoder.quantile(16)) - 1
    decoder.share(edges[k], edges[k + 1] - edges[k], 16)
    return k, edges[k + 1] - edges[k]


def single(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def group(start=0):
    """The 16 low rows, and then the high row."""
    return [[start] * 16 for _ in range(17)]


def note(rows, byte, rate, gain):
    for row, k in ((rows[16], byte >> 4), (rows[byte >> 4], byte % 16)):
        row[:] = [x * (2**16 - rate) >> 16 for x in row]
        row[k] += gain


class Experts:
    def __init__(self):
        self.quick, self.steady, self.slow, self.after = group(), group(), group(2900), defaultdict(group)
        self.passing, self.lasting = [0] * 4, [[0] * 4, [0] * 4]

    def count(self, previous, byte, level):
        note(self.quick, previous, 32768, 11264 + 7168 * level)
        note(self.steady, previous, 3072, 2112 + 320 * level)
        note(self.slow, previous, 208, 208)
        note(self.after[previous], byte, 2048, 2048)

    def parts(self, side, previous, row, exception, doubt):
        groups, parts = (self.quick, self.steady, self.slow, self.after[previous]), []
        for e, (rows, w) in enumerate(zip(groups, self.weights[side], strict=True)):
            parts.append([x * w >> 16 for x in rows[row]])
            if e < 3:
                parts[e][exception] = rows[row][exception] * (w - (w * doubt >> 16)) >> 16
        return parts

    def high(self, previous, doubt):
        return self.parts(0, previous, 16, previous >> 4, doubt)

    def low(self, previous, high):
        return self.parts(1, previous, high, previous % 16, 2**16 * (high == previous >> 4))

    def set_weights(self):
        self.weights = []
        for lasting in self.lasting:
            trusts = [
                clamp(signed(a + b, 32), -6 * 2**23, 6 * 2**23) for a, b in zip(self.passing, lasting, strict=True)
            ]
            powers = [2.0 ** (t >> 23) * (1 + t % 2**23 / 2**23) for t in trusts]
            whole = single(single(powers[0] + powers[1]) + single(powers[2] + powers[3]))
            self.weights.append([int(single(single(power * 65280) / whole)) for power in powers])

    def judge(self, sides):
        slopes = [0] * 4
        for (parts, k), lasting in zip(sides, self.lasting, strict=True):
            hits, totals = [part[k] for part in parts], [sum(part) for part in parts]
            for e in range(4):
                slope = int(
                    2**15 * single(single(hits[e] / (sum(hits) + 10)) - single(totals[e] / (sum(totals) + 160)))
                )
                lasting[e] = signed(lasting[e] - (lasting[e] >> 13) + 48 * slope, 32)
                slopes[e] += slope
        self.passing = [signed(t - (t >> 5) + 160 * slope, 32) for t, slope in zip(self.passing, slopes, strict=True)]


def clip(x):
    return clamp(x, -32768, 32767)


def times(a, b):
    return (a * b + 2**14) >> 15


class Lengths:
    def __init__(self, decoder, numbers):
        self.decoder, self.numbers = decoder, numbers
        self.runs, self.levels, self.churn = 2, 0, 0
        self.last, self.own, self.usual = [0] * 256, [0] * 256, [0] * 256
        self.odds = defaultdict(lambda: [0] * 15, {(0, None): [-1000] + [2900] * 7 + [-300] * 7})

    def length(self, byte, surprise):
        gap = min(max(self.runs - self.last[byte] - 2, 0).bit_length(), 11)
        keys = [
            None,
            byte,
            (self.levels, min(gap, 3)),
            (self.own[byte], gap),
            (min(surprise, 15), self.levels % 4),
            (min(self.usual[byte] >> 6, 15), min(self.churn >> 7, 15)),
        ]
        rows = [self.odds[table_and_key] for table_and_key in enumerate(keys)]
        rate, length_class = 20 + 9000 // (45 + math.isqrt(2 ** self.runs.bit_length())), 0
        while length_class < 15 and self.more(rows, length_class, rate):
            length_class += 1
        level = bisect.bisect([1, 2, 5], length_class)
        self.churn += (256 * gap - self.churn) >> 4
        self.usual[byte] += 3 * (160 * length_class - self.usual[byte]) >> 4
        self.own[byte], self.levels = (4 * self.own[byte] + level) % 64, (4 * self.levels + level) % 64
        self.last[byte], self.runs = self.runs, self.runs + 1
        if length_class == 15:
            return self.numbers.number("long run") + 1024
        return 1 + (length_class if length_class < 8 else self.numbers.digits("run", length_class, length_class - 5))

    def more(self, rows, length_class, rate):
        total = 0
        for row in rows:
            total = clip(total + row[length_class])
        tail = 32767 - total if total >= 0 else 32768 + total
        for _ in range(3):
            tail = times(tail, tail)
        chance = 32759 - (tail >> 1) if total >= 0 else (tail >> 1) + 8
        more = self.decoder.bit(2 * chance)
        for row in rows:
            row[length_class] = clip(row[length_class] + times(32767 * more - chance, rate))
        return more


def unsorted(column, starts, stride):
    row, text = starts[0], bytearray()
    following = sorted([row, *range(row), *range(row + 1, len(column))], key=column.__getitem__)
    for i in range(len(column)):
        assert i % stride or row == starts[i // stride]
        row = following[row]
        text.append(column[row])
    return text


def restore_calls(text, copies):
    places = list(itertools.accumulate(gap for gap, _, _ in copies))
    pasted_before, i = [0, *itertools.accumulate(length for _, length, _ in copies)], 0
    while i < len(text) - 4:
        if text[i] != 0xE8:
            i += 1
            continue
        x = int.from_bytes(text[i + 1 : i + 5], "little", signed=True)
        if -(2**24) <= x < 2**24:
            place = i + pasted_before[bisect.bisect(places, i)]
            text[i + 1 : i + 5] = signed(x - place, 25).to_bytes(4, "little", signed=True)
        i += 5


def pasted(text, copies):
    output, taken = bytearray(), 0
    for gap, length, distance in copies:
        output += text[taken : taken + gap]
        taken += gap
        for _ in range(length):
            output.append(output[-distance])
    return bytes(output + text[taken:])
