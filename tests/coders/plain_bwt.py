"""A slow decoder that follows docs/format-bwt.md, and shares no code with the package."""

import itertools
import math
import struct
from collections import defaultdict

LEVELS = [0, 1, 2, 2, 2] + [3] * 11


def single(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def wrap(x):
    return (x + 2**31) % 2**32 - 2**31


def clip(x):
    return min(max(x, -32768), 32767)


def times(a, b):
    return (a * b + 2**14) >> 15


class Stream:
    """The arithmetic decoder, which also adds up the code length of what it decodes."""

    def __init__(self, data):
        self.bits = itertools.chain((byte >> (7 - bit) & 1 for byte in data for bit in range(8)), itertools.repeat(0))
        self.offset, self.width = self.take(55), 2**55 - 1
        self.ideal_bits = 0.0
        self.counts = defaultdict(lambda: [0, 0])

    def take(self, count):
        return sum(next(self.bits) << place for place in reversed(range(count)))

    def rescale(self):
        while self.width < 2**47:
            self.width, self.offset = self.width * 256, self.offset * 256 + self.take(8)

    def bit(self, chance):
        ones = (self.width >> 16) * chance
        bit = int(self.offset < ones)
        self.offset, self.width = (self.offset, ones) if bit else (self.offset - ones, self.width - ones)
        if self.width < 2**32:
            self.rescale()
        self.ideal_bits += 16 - math.log2(chance if bit else 2**16 - chance)
        return bit

    def nibble(self, experts):
        amounts = [10 + sum(parts) for parts in zip(*experts, strict=True)]
        total, step = sum(amounts), self.width >> 16
        edges = [-(-before * 2**16 // total) for before in itertools.accumulate(amounts, initial=0)]
        k = sum(edge <= self.offset // step for edge in edges) - 1
        frequency = edges[k + 1] - edges[k]
        self.offset, self.width = self.offset - step * edges[k], step * frequency
        self.rescale()
        self.ideal_bits += 16 - math.log2(frequency)
        return k, frequency

    def digits(self, kind, tree, count):
        node = 1
        for _ in range(count):
            if node >= 64:
                bit = self.bit(2**15)
            else:
                counts = self.counts[kind, tree, node]
                bit = self.bit((2 * counts[1] + 1) * 2**15 // (sum(counts) + 1))
                if sum(counts) >= 120:
                    counts[:] = counts[0] >> 1, counts[1] >> 1
                counts[bit] += 1
            node = 2 * node + bit
        return node

    def number(self, kind):
        count = self.digits(kind, 0, 5) - 32
        return self.digits(kind, count, count)


class Bytes:
    def __init__(self):
        self.rows = defaultdict(lambda: [0] * 16, {("slow", row): [2900] * 16 for row in ("high", *range(16))})
        self.passing, self.lasting = [0] * 4, [[0] * 4, [0] * 4]
        self.set_weights()

    def set_weights(self):
        self.weights = []
        for lasting in self.lasting:
            trusts = [min(max(wrap(a + b), -6 * 2**23), 6 * 2**23) for a, b in zip(self.passing, lasting, strict=True)]
            powers = [2.0 ** (t >> 23) * (1 + t % 2**23 / 2**23) for t in trusts]
            total = single(single(powers[0] + powers[1]) + single(powers[2] + powers[3]))
            self.weights.append([int(single(single(power * 65280) / total)) for power in powers])

    def experts(self, side, row, previous, doubted, doubt):
        """A doubt of 2**16 rules the doubted nibble out."""
        return [
            [
                x * (w - (w * doubt >> 16) if k == doubted and e < 3 else w) >> 16
                for k, x in enumerate(self.rows[group, row])
            ]
            for e, (group, w) in enumerate(zip(("quick", "steady", "slow", previous), self.weights[side], strict=True))
        ]

    def note(self, group, byte, rate, gain):
        for row, nibble in (("high", byte >> 4), (byte >> 4, byte % 16)):
            self.rows[group, row] = [x * (2**16 - rate) >> 16 for x in self.rows[group, row]]
            self.rows[group, row][nibble] += gain

    def count(self, previous, byte, level):
        self.note("quick", previous, 32768, 11264 + 7168 * level)
        self.note("steady", previous, 3072, 2112 + 320 * level)
        self.note("slow", previous, 208, 208)
        self.note(previous, byte, 2048, 2048)

    def judge(self, *sides):
        self.passing = [trust - (trust >> 5) for trust in self.passing]
        for lasting, (experts, k) in zip(self.lasting, sides, strict=True):
            hits, totals = [parts[k] for parts in experts], [sum(parts) for parts in experts]
            for e in range(4):
                slope = int(
                    2**15 * single(single(hits[e] / (sum(hits) + 10)) - single(totals[e] / (sum(totals) + 160)))
                )
                lasting[e] = wrap(lasting[e] - (lasting[e] >> 13) + 48 * slope)
                self.passing[e] = wrap(self.passing[e] + 160 * slope)


class Lengths:
    def __init__(self):
        self.runs, self.levels, self.churn = 2, 0, 0
        self.last, self.own, self.usual = [0] * 256, [0] * 256, [0] * 256
        self.odds = defaultdict(lambda: [0] * 15, {(0, None): [-1000] + [2900] * 7 + [-300] * 7})

    def length(self, stream, byte, surprise):
        gap = min(max(self.runs - self.last[byte] - 2, 0).bit_length(), 11)
        contexts = (
            None,
            byte,
            (self.levels, min(gap, 3)),
            (self.own[byte], gap),
            (min(surprise, 15), self.levels % 4),
            (min(self.usual[byte] >> 6, 15), min(self.churn >> 7, 15)),
        )
        rows = [self.odds[key] for key in enumerate(contexts)]
        rate = 20 + 9000 // (45 + math.isqrt(2 ** self.runs.bit_length()))
        found = 0
        while found < 15 and self.more(stream, rows, found, rate):
            found += 1
        self.churn += (256 * gap - self.churn) >> 4
        self.usual[byte] += (3 * (160 * found - self.usual[byte])) >> 4
        self.own[byte], self.levels = (4 * self.own[byte] + LEVELS[found]) % 64, (4 * self.levels + LEVELS[found]) % 64
        self.last[byte], self.runs = self.runs, self.runs + 1
        if found < 8:
            return found + 1
        return stream.digits("run", found, found - 5) + 1 if found < 15 else stream.number("long run") + 1024

    def more(self, stream, rows, found, rate):
        total = 0
        for row in rows:
            total = clip(total + row[found])
        tail = 32767 - total if total >= 0 else 32768 + total
        for _ in range(3):
            tail = times(tail, tail)
        chance = 32759 - (tail >> 1) if total >= 0 else (tail >> 1) + 8
        more = stream.bit(2 * chance)
        for row in rows:
            row[found] = clip(row[found] + times(32767 * more - chance, rate))
        return more


def read_column(stream, size):
    column, model, lengths, previous = bytearray(), Bytes(), Lengths(), 0
    for_high = model.experts(0, "high", previous, 0, 0)
    high, f = stream.nibble(for_high)
    while len(column) < size:
        for_low = model.experts(1, high, previous, previous % 16, 2**16 * (high == previous >> 4))
        low, g = stream.nibble(for_low)
        byte = 16 * high + low
        model.set_weights()
        model.count(previous, byte, lengths.levels % 4)
        model.judge((for_high, high), (for_low, low))
        surprise, previous = 32 - (f * g).bit_length(), byte
        for_high = model.experts(0, "high", previous, previous >> 4, g)
        high, f = stream.nibble(for_high)
        column += bytes([byte]) * lengths.length(stream, byte, surprise)
    return column


def unsort(column, first):
    following = sorted([first, *range(first), *range(first + 1, len(column))], key=column.__getitem__)
    text, row = bytearray(), first
    for _ in column:
        row = following[row]
        text.append(column[row])
    return text


def unfilter(text, number, copies):
    if 1 <= number <= 8:
        for i in range(number, len(text)):
            text[i] = (text[i] + text[i - number]) % 256
    cuts, i = list(itertools.accumulate(gap for gap, _, _ in copies)), 0
    while number == 9 and i < len(text) - 4:
        if text[i] == 0xE8:
            (x,) = struct.unpack_from("<i", text, i + 1)
            if -(2**24) <= x < 2**24:
                place = i + sum(length for cut, (_, length, _) in zip(cuts, copies, strict=True) if cut <= i)
                struct.pack_into("<i", text, i + 1, (x - place + 2**24) % 2**25 - 2**24)
            i += 4
        i += 1


def decode(payload, size):
    """Give the block, the bytes of fields, and the stream's ideal length in bits."""
    copied = int.from_bytes(payload[1:4], "little")
    n = size - copied
    stride = 256 * (((n // min(1 + (n >> 15), 32)) >> 8) + 1 | 1)
    fields = 4 + 3 * -(-n // stride)
    stream, copies = Stream(payload[fields:]), []
    while sum(length for _, length, _ in copies) < copied:
        copies.append((stream.number("gap") - 1, stream.number("length") + 31, stream.number("distance")))
    text = unsort(read_column(stream, n), int.from_bytes(payload[4:7], "little"))
    unfilter(text, payload[0], copies)
    block, used = bytearray(), 0
    for gap, length, distance in copies:
        block += text[used : used + gap]
        used += gap
        for _ in range(length):
            block.append(block[-distance])
    return bytes(block + text[used:]), fields, stream.ideal_bits
