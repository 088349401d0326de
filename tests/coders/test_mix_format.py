"""A slow, plain decoder that follows docs/format-mix.md, and must read what the encoder writes."""

import hashlib
import itertools
import random
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

from shannoncode.coders import mix

CORPORA = Path(__file__).parents[2] / "corpora"
K, G = 0x2545F4914F6CDD1D, 0x9E3779B1
ODDS = list(itertools.accumulate(range(2047), lambda odds, _: odds * 4271771996 >> 32, initial=2**32))
bits = int.bit_length


def u32(x):
    return x % 2**32


def u64(x):
    return x % 2**64


def i32(x):
    return u32(x + 2**31) - 2**31


def clamp(x, low, high):
    return min(max(x, low), high)


def blend(a, b):
    return u64(((a << 32) + b + 1) * K) >> 32


def log(v):
    return (bits(v) << 23) + (v << 24 - bits(v))


def limit(x):
    return clamp(i32(x) >> 16, -2047, 2047)


def squash(v):
    return min(2**48 // (2**32 + ODDS[v]), 65535) if v >= 0 else 65536 - squash(-v)


def grade(state):
    r = state >> 1 & 31
    return 1 + state % 2 + 2 * ((r >= 2) + (r >= 17) + (r >= 20)) if r else 0


def read_header(packed):
    """A leaf is its value, and a node is (number, left, right)."""
    kind, at = packed[0] & 7, 3 if packed[0] & 7 in (3, 4) else 1
    stride = int.from_bytes(packed[1:at], "little")

    def complete(low, count):
        return (
            low if count == 1 else (low + count // 2, complete(low, count // 2), complete(low + count // 2, count // 2))
        )

    def least(part):
        return part if isinstance(part, int) else least(part[1])

    def stored():
        if not next(shape):
            return values.pop(0)
        left, right = stored(), stored()
        return least(right), left, right

    if not packed[0] & 8:
        return kind, stride, complete(0, 256), packed[at:]
    values = [v for v in range(256) if packed[at + v // 8] >> v % 8 & 1]
    end = at + 32 + (2 * len(values) + 6) // 8
    shape = (byte >> bit & 1 for byte in packed[at + 32 : end] for bit in range(8))
    return kind, stride, stored(), packed[end:]


def arithmetic_decoder(stream):
    incoming = itertools.chain((byte >> bit & 1 for byte in stream for bit in range(7, -1, -1)), itertools.repeat(0))
    offset, width = sum(next(incoming) << bit for bit in range(54, -1, -1)), 2**55 - 1

    def decide(chance):
        nonlocal offset, width
        ones = (width >> 16) * chance
        bit = int(offset < ones)
        offset, width = (offset, ones) if bit else (offset - ones, width - ones)
        for _ in range((55 - bits(width)) // 8 * 8 if width < 2**32 else 0):
            offset, width = 2 * offset + next(incoming), 2 * width
        return bit

    return decide


class History:
    def __init__(self, kind, stride):
        self.kind, self.stride, self.data = kind, stride, bytearray()
        self.followers, self.starts = defaultdict(int), defaultdict(int)
        self.recent = self.word = self.last_word = self.shape = self.marks = self.bases = 0
        self.line = self.last_line = self.field = self.field_hash = self.field_start = self.field_above = 0

    def back(self, d):
        return self.data[-d] if 0 < d <= len(self.data) else 0

    def remember(self, c):
        self.data.append(c)
        n, letter, digit = len(self.data), c >= 128 or chr(c).isalpha(), 48 <= c <= 57
        self.followers[self.recent & 0xFFFF] = (self.followers[self.recent & 0xFFFF] << 8 | c) & 0xFFFF
        self.recent = u64(self.recent << 8 | c)
        if letter or (digit and self.kind != 0):
            self.word = blend(self.word, c | 32 if c < 128 else c)
        elif self.word:
            self.last_word, self.word = self.word, 0
        like = c & 0xC0 if c >= 128 else (97 if c >= 97 else 65) if letter else 48 if digit else c
        if like != self.shape & 255:
            self.shape = u64(self.shape << 8 | like)
        if not (letter or digit or c == 32):
            self.marks = u32(self.marks << 8 | c)
        if letter:
            self.bases = u64(self.bases << 2 | c >> 1 & 3)
        self.field_hash = blend(self.field_hash, c)
        if c == 10:
            self.last_line, self.line = self.line, n
        if c in (10, 9, 44, 59, 124):
            self.field = 0 if c == 10 else min(self.field + 1, 63)
            self.field_hash, self.field_start, self.field_above = 0, n, self.starts[self.field]
            self.starts[self.field] = n

    def contexts(self, expected):
        n, back, recent, word, stride, bases = (
            len(self.data),
            self.back,
            self.recent,
            self.word,
            self.stride,
            self.bases,
        )
        c1, o2, o3, o4, o6 = recent & 255, recent & 0xFFFF, recent & 0xFFFFFF, u32(recent), blend(0, recent % 2**48)
        matched, followed, shaped = expected << 8 | c1, blend(self.followers[o2], o2), blend(0, self.shape << 16)
        above = min(n - self.line, 32) << 16 | back(self.line - self.last_line) << 8 | c1

        def sample(d):
            return back(d + n % 2 - 1) << 8 | back(d + n % 2)

        def hint(value, coarseness):
            return ((value - c1 + 128) >> 5 & 2047) << 1 | 1 if n % 2 else (value & 255) >> coarseness << 1

        # fmt: off
        if self.kind == 0:
            return [o2, o3, o4, o6, word, blend(word, self.last_word), followed, blend(word, self.marks & 0xFFFFFF),
                    above, shaped, matched, c1]
        if self.kind == 1:
            x, field = n - self.field_start, self.field
            return [o2, o3, o6, blend(word, c1), blend(word, self.marks), blend(self.field_hash, field), shaped,
                    followed, min(x, 16) << 16 | back(self.field_start - self.field_above) << 8 | field,
                    min(x, 255) << 16 | c1 << 8 | field, above, matched]
        if self.kind == 2:
            return [o2, o3, recent & 0xFF00FF00, recent & 0xF0F0F0F0, blend(0, recent & 0xE0E0E0E0E0E0),
                    recent & 0xFFFF0000, recent & 0xFF00FF | n % 4 << 8, back(8) << 16 | back(4) << 8 | n % 4,
                    recent & 0xFF00, self.followers[o2], matched, c1]
        if self.kind == 3:
            a, b, r, x = back(stride), back(2 * stride), back(stride - 1), n % stride
            return [o2, o6, recent & 0xFFFF00, back(stride - 2) << 16 | r << 8 | a, b << 16 | c1 << 8 | a,
                    r >> 2 << 16 | c1 >> 2 << 8 | a >> 2, x << 8 | a, x << 8 | (2 * a - b) & 255, x, (a + c1) >> 1,
                    matched, c1]
        if self.kind == 4:
            up, left, corner = sample(stride), sample(2), sample(stride + 2)
            slope = up - sample(2 * stride)
            return [o3, o6, hint(up + slope, 0), hint(3 * slope + sample(3 * stride), 0), hint(left + up - corner, 0),
                    hint(up + (slope >> 1), 2) | bits(abs(slope) + abs(left - corner)) << 12,
                    hint(up + slope + left - 2 * corner + sample(2 * stride + 2), 2), hint(2 * left - sample(4), 1),
                    hint(left + ((sample(max(stride - 2, 2)) - corner) >> 1), 1),
                    hint((3 * (left + up) - 2 * corner + 2) >> 2, 1), c1 << 1 | n % 2, n % stride]
        return [*(bases % 4**order for order in (8, 9, 11, 12, 16)), blend(0, bases % 4**22), o3, self.shape & 0xFFFFFF,
                min(n - self.line, 255), bases % 4**6, bases % 16 | n % 3 << 4, c1]
        # fmt: on


class Match:
    def __init__(self, needed, data, size):
        self.needed, self.data, self.places = needed, data, [0] * 2 ** clamp(bits(size), 10, 22)
        self.source = self.length = self.misses = self.key = 0

    def expected(self):
        return self.data[self.source] if self.source else 256

    def follow(self):
        right = self.expected() == self.data[-1]
        self.length = self.length + 1 if right else 0
        self.misses = 0 if self.length > 8 else self.misses + (not right)
        self.source = 0 if self.source == 0 or self.misses > 8 else self.source + 1

    def seek(self):
        data, n = self.data, len(self.data)
        if n >= 16:
            entry, check = (self.key >> 32 ^ data[-1] & 15) % len(self.places), self.key >> 26 & 63
            candidate, self.places[entry] = self.places[entry] ^ check << 25, check << 25 | n
            if self.length < self.needed and 16 <= candidate < n and candidate != self.source:
                agreeing = next((d for d in range(16) if data[candidate - 1 - d] != data[-1 - d]), 16)
                if agreeing >= self.needed:
                    self.source, self.length, self.misses = candidate, agreeing, 0
            far, near = int.from_bytes(data[-16:-8], "little"), int.from_bytes(data[-8:], "little")
            last = near >> 32 if self.needed == 5 else u64(far * K + near)
            self.key = u64((last ^ last >> 32) * K)
        record = 1 + min(self.length, 16) + min(bits(self.length >> 3), 7) + 32 * min(self.misses, 3)
        self.guess, self.strength = self.expected(), record if self.source else 0


def take_out(table, pages, i, context, node):
    """A home, and a copy of a slot: its check, then (lean, age, trail) for each place."""
    product = u32(context * 0x2C1B3C6D)
    h = u32(product + i * G)
    h = u32((h ^ h >> 15) * 0x297A2D39)
    line, check = ((h * (pages - 1) >> 32) + 1, (h >> 5 ^ node * G >> 26) & 63), product >> 16 ^ node * 257
    for side in (0, 1):
        if table[line, side][0] == check:
            return (line, side), list(table[line, side])
    return (line, int(table[line, 1][1][1] < table[line, 0][1][1])), [check] + [(0, 0, 0)] * 15


class Network:
    def __init__(self):
        self.calibrations, self.last_weights = {}, [16384] * 4
        self.weights = defaultdict(lambda: [2400] * 16 + [0] * 16)

    def predict(self, states, raws, sets):
        kept = [
            self.calibrations.setdefault((i, state), [(2 * (state >> 6 ^ 16) + 1) << 16 if i < 12 else 2**21, 0])
            for i, state in enumerate(states)
        ]
        inputs = [(log(p) - log(2**22 - p)) >> 14 for p, _ in kept] + raws
        used = [self.weights[pair] for pair in enumerate(sets)]
        verdicts = [limit(sum(map(int.__mul__, weights, inputs))) for weights in used]
        chance = squash(limit(sum(map(int.__mul__, self.last_weights, verdicts))))
        read = list(map(tuple, kept))
        return SimpleNamespace(kept=kept, read=read, inputs=inputs, used=used, verdicts=verdicts, chance=chance)

    def learn(self, lesson, n):
        rate, answer = 2300 + (15000 << 14) // (n + 16384), 65536 * lesson.bit
        for mixer, (weights, verdict) in enumerate(zip(lesson.used, lesson.verdicts, strict=True)):
            step = (answer - squash(verdict)) * rate >> 16
            for i, value in enumerate(lesson.inputs):
                weights[i] = clamp(weights[i] + ((value * step + 16384) >> 15), -32768, 32767)
            change = (verdict * (answer - lesson.chance) + 65536) >> 17
            self.last_weights[mixer] = i32(self.last_weights[mixer] + change)
        for calibration, (p, count) in zip(lesson.kept, lesson.read, strict=True):
            calibration[0] += (2**22 - p) // (count + 6) if lesson.bit else -(p // (count + 6))
            calibration[1] += count < 500


def one_decision(node, place, copies, matches, history, network, decide):
    n, c1, counters = len(history.data), history.back(1), [copy[place] for copy in copies]
    states = [(lean >> 5 & 31) << 6 | age << 3 | trail for lean, age, trail in counters]
    states += [2 * match.strength + (match.guess >= node) for match in matches]
    states += [c1 >> 5 << 8 | node, n % 4 << 8 | node]
    sets = (
        node,
        grade(states[12]) + 9 * grade(states[13]),
        sum((counters[i][1] >= 2) << i for i in range(8)),
        c1 if history.kind <= 1 and c1 < 128 else c1 & 0xF0 | history.back(2) >> 4,
    )
    lesson = network.predict(states, [lean << 2 | age >> 1 for lean, age, _ in counters] + [0] * 4, sets)
    lesson.bit = bit = decide(lesson.chance)
    lot = n * G >> 24 & 255
    for copy, (lean, age, trail) in zip(copies, counters, strict=True):
        lean += ((1023 * bit - 512 - lean) * [171, 102, 73, 57, 43, 26, 13, 6][age] + 128) >> 8
        copy[place] = lean, age + (age < 4 + (lot < 85) + (lot < 32) + (lot < 11)), (trail << 1 | bit) & 7
    for match in matches:
        match.strength *= (match.guess >= node) == bit
    return lesson


def restore_calls(data):
    at = 0
    while at + 5 <= len(data):
        if data[at] in (0xE8, 0xE9) and data[at + 4] in (0, 255):
            data[at + 1 : at + 4] = ((int.from_bytes(data[at + 1 : at + 4], "big") - at) % 2**24).to_bytes(3, "little")
        at += 5 if data[at] in (0xE8, 0xE9) else 1


def plain_decode(packed, size):
    kind, stride, root, stream = read_header(packed)
    decide, history, network = arithmetic_decoder(stream), History(kind, stride), Network()
    matches = short, long = Match(5, history.data, size), Match(16, history.data, size)
    table, pages = defaultdict(lambda: [0] + [(0, 0, 0)] * 15), min(size // 32 + 16, size // 64 + 4096, 98304)
    asks, breaks, in_use, lessons = defaultdict(int), defaultdict(int), [], []
    for n in range(size):
        expected, part = long.expected() if long.source else short.expected(), root
        if long.length >= 512:
            level = bits(long.length)
            broke = decide(max((2 * breaks[level] + 1) * 32768 // (asks[level] + 512), 1))
            asks[level], breaks[level], part = asks[level] + 1, breaks[level] + broke, root if broke else expected
        contexts = history.contexts(expected)
        while isinstance(part, tuple):
            table.update(in_use)
            while lessons:
                network.learn(lessons.pop(0), n)
            if part is root:
                short.seek()
                long.seek()
            in_use, place = [take_out(table, pages, i, context, part[0]) for i, context in enumerate(contexts)], 1
            while isinstance(part, tuple) and place < 16:
                lesson = one_decision(part[0], place, [copy for _, copy in in_use], matches, history, network, decide)
                if abs(65536 * lesson.bit - lesson.chance) > 64:
                    lessons.append(lesson)
                part, place = part[1 + lesson.bit], 2 * place + lesson.bit
        history.remember(part)
        short.follow()
        long.follow()
    if packed[0] & 16:
        restore_calls(history.data)
    return history.data


def encoded(block):
    out = memoryview(bytearray(len(block) + 64))
    return bytes(out[: mix.encode(memoryview(block), out)])


def calls(count):
    return b"".join(b"\x55\xe8" + (40 - 6 * at).to_bytes(4, "little", signed=True) for at in range(count))


@pytest.mark.parametrize("plan", [(0, 0), (1, 0), (2, 0), (3, 7), (4, 6), (5, 0)])
def test_each_kind_follows_the_specification(plan, monkeypatch):
    monkeypatch.setattr(mix, "candidates", lambda *_: [plan])
    block = b"".join((CORPORA / name).read_bytes()[:160] for name in ("table.csv", "korean.txt", "source.py.txt"))
    packed = encoded(block)
    assert packed[0] == plan[0]
    assert plain_decode(packed, len(block)) == block


def test_trees_long_matches_and_calls_follow_the_specification(monkeypatch):
    monkeypatch.setattr(mix, "_SMALLEST_WITH_TREE", 0)
    text = (CORPORA / "english.txt").read_bytes()[:700]
    block = text + calls(30) + b"\xe8\xe8\0\0\1\0" + text[:600] + b"!" + text[601:] + bytes(2000) + b"end"
    packed = encoded(block)
    assert packed[0] & 24 == 24
    assert plain_decode(packed, len(block)) == block


def test_a_lone_value_takes_no_decisions():
    assert plain_decode(encoded(b"z" * 16384), 16384) == b"z" * 16384


def test_the_bytes_written_never_change():
    """On a block long enough to fill the table and to span slices, which the plain decoder is too slow for."""
    source = random.Random(0)
    words = [bytes(97 + int(26 * source.random() ** 2) for _ in range(2 + at % 7)) for at in range(3000)]
    block = b" ".join(words[int(3000 * source.random() ** 3)] for _ in range(50_000))
    assert hashlib.sha256(encoded(block)).hexdigest()[:16] == "337e28cffed7dae2"
