"""The payload of docs/format-mix.md."""

import itertools
import operator
from collections import defaultdict
from typing import NamedTuple

from tests.reference.mix_contexts import BASES, FIELDS, RECORDS, SAMPLES, TEXT, G, History, Match, u32
from tests.reference.parts import ArithmeticDecoder, clamp, signed

ODDS = list(itertools.accumulate(range(2047), lambda odds, _: odds * 4271771996 >> 32, initial=2**32))


class Node(NamedTuple):
    number: int
    parts: tuple  # left and right: each a Node, or a byte


def decode(payload, size):
    kind, at, stride = payload[0] & 7, 1, 0
    assert kind <= BASES
    assert payload[0] < 32
    if kind in (RECORDS, SAMPLES):
        stride, at = int.from_bytes(payload[1:3], "little"), 3
    if payload[0] & 8:
        values = [v for v in range(256) if payload[at + v // 8] >> v % 8 & 1]
        shape = [payload[at + 32 + i // 8] >> i % 8 & 1 for i in range(2 * len(values) - 1)]
        at += 32 + (len(shape) + 7) // 8
    else:
        values, shape = list(range(256)), complete_shape(8)
    root = take_tree(shape, values)
    assert not shape
    model = Model(ArithmeticDecoder(payload, at), History(kind, stride), size)
    for _ in range(size):
        model.decode_byte(root)
    return bytes(restore_calls(model.history.data) if payload[0] & 16 else model.history.data)


def complete_shape(depth):
    return [1, *complete_shape(depth - 1) * 2] if depth else [0]


def take_tree(shape, values):
    if not shape.pop(0):
        return values.pop(0)
    left = take_tree(shape, values)
    return Node(values[0], (left, take_tree(shape, values)))


def restore_calls(data):
    at = 0
    while at + 5 <= len(data):
        if data[at] not in (0xE8, 0xE9):
            at += 1
            continue
        if data[at + 4] in (0, 255):
            data[at + 1 : at + 4] = ((int.from_bytes(data[at + 1 : at + 4], "big") - at) % 2**24).to_bytes(3, "little")
        at += 5
    return data


class Slots:
    """A slot is a list: its check, and then a (lean, age, trail) for each place."""

    def __init__(self, size):
        self.pages = min(size // 32 + 16, size // 64 + 4096, 98304)
        self.lines, self.homes, self.copies = defaultdict(lambda: [self.empty(0), self.empty(0)]), [], []

    @staticmethod
    def empty(check):
        return [check] + [(0, 0, 0)] * 15

    def take_out(self, contexts, node):
        self.homes, self.copies = [], []
        for i, context in enumerate(contexts):
            product = u32(context * 0x2C1B3C6D)
            h = u32(product + i * G)
            h = u32((h ^ h >> 15) * 0x297A2D39)
            first, second = self.lines[(h * (self.pages - 1) >> 32) + 1, (h >> 5 ^ node * G >> 26) & 63]
            check = product >> 16 ^ node * 257
            found = first if first[0] == check else second if second[0] == check else None
            self.homes.append(found or (second if second[1][1] < first[1][1] else first))
            self.copies.append(list(found or self.empty(check)))

    def put_back(self):
        for home, copy in zip(self.homes, self.copies, strict=True):
            home[:] = copy

    def update(self, place, bit, n):
        lot = n * G >> 24 & 255
        for copy in self.copies:
            lean, age, trail = copy[place]
            lean += ((1023 * bit - 512 - lean) * [171, 102, 73, 57, 43, 26, 13, 6][age] + 128) >> 8
            copy[place] = lean, age + (age < 4 + (lot < 85) + (lot < 32) + (lot < 11)), (trail << 1 | bit) & 7


def log(v):
    return (v.bit_length() << 23) + (v << 24 - v.bit_length())


def squash(v):
    return min(2**48 // (2**32 + ODDS[v]), 65535) if v >= 0 else 65536 - squash(-v)


def mixed(weights, inputs):
    return clamp(signed(sum(map(operator.mul, weights, inputs)), 32) >> 16, -2047, 2047)


def grade(state):
    r = state >> 1 & 31
    return r and 1 + state % 2 + 2 * ((r >= 2) + (r >= 17) + (r >= 20))


class Model:
    def __init__(self, decoder, history, size):
        self.decide, self.history, self.slots = decoder.bit, history, Slots(size)
        self.matches = [Match(needed, history.data, size) for needed in (5, 16)]
        self.asks, self.breaks, self.lessons = defaultdict(int), defaultdict(int), []
        self.weights, self.last_weights = defaultdict(lambda: [2400] * 16 + [0] * 16), [16384] * 4
        self.calibrations = [
            [((2 * (state >> 6 ^ 16) + 1) << 16 if expert < 12 else 2**21, 0) for state in range(2048)]
            for expert in range(16)
        ]

    def decode_byte(self, root):
        short, long = self.matches
        expected = long.expected() if long.expected() != 256 else short.expected()
        goes_on = long.length >= 512 and not self.broke(long.length.bit_length())
        self.history.remember(expected if goes_on else self.spell(root, self.history.contexts(expected)))
        for match in self.matches:
            match.follow()

    def broke(self, level):
        broke = self.decide(max((2 * self.breaks[level] + 1) * 32768 // (self.asks[level] + 512), 1))
        self.asks[level] += 1
        self.breaks[level] += broke
        return broke

    def spell(self, root, contexts):
        node = root
        while isinstance(node, Node):
            self.slots.put_back()
            while self.lessons:
                self.learn(*self.lessons.pop(0))
            for match in self.matches if node is root else ():
                match.seek()
            self.slots.take_out(contexts, node.number)
            place = 1
            while isinstance(node, Node) and place < 16:
                bit = self.one_decision(node.number, place)
                node, place = node.parts[bit], 2 * place + bit
        return node

    def one_decision(self, node, place):
        history, counters = self.history, [copy[place] for copy in self.slots.copies]
        n, c1 = len(history.data), history.back(1)
        states = [(lean >> 5 & 31) << 6 | age << 3 | trail for lean, age, trail in counters]
        states += [2 * match.strength + (match.guess >= node) for match in self.matches]
        states += [c1 >> 5 << 8 | node, n % 4 << 8 | node]
        read = list(map(operator.getitem, self.calibrations, states))
        inputs = [(log(p) - log(2**22 - p)) >> 14 for p, _ in read]
        inputs += [lean << 2 | age >> 1 for lean, age, _ in counters] + [0] * 4
        choices = [
            node,
            grade(states[12]) + 9 * grade(states[13]),
            sum((age >= 2) << i for i, (_, age, _) in enumerate(counters[:8])),
            c1 if history.kind in (TEXT, FIELDS) and c1 < 128 else c1 & 0xF0 | history.back(2) >> 4,
        ]
        sets = [self.weights[mixer_and_choice] for mixer_and_choice in enumerate(choices)]
        verdicts = [mixed(weights, inputs) for weights in sets]
        chance = squash(mixed(self.last_weights, verdicts))
        bit = self.decide(chance)
        if abs(65536 * bit - chance) > 64:
            self.lessons.append((states, read, inputs, sets, verdicts, chance, bit))
        self.slots.update(place, bit, n)
        for match in self.matches:
            if (match.guess >= node) != bit:
                match.strength = 0
        return bit

    def learn(self, states, read, inputs, sets, verdicts, chance, bit):
        rate = 2300 + (15000 << 14) // (len(self.history.data) + 16384)
        for mixer, (weights, verdict) in enumerate(zip(sets, verdicts, strict=True)):
            step = (65536 * bit - squash(verdict)) * rate >> 16
            weights[:] = [w + ((x * step + 16384) >> 15) for w, x in zip(weights, inputs, strict=True)]
            if min(weights) < -32768 or max(weights) > 32767:
                weights[:] = [clamp(w, -32768, 32767) for w in weights]
            change = (verdict * (65536 * bit - chance) + 65536) >> 17
            self.last_weights[mixer] = signed(self.last_weights[mixer] + change, 32)
        for calibrations, state, (p_read, count_read) in zip(self.calibrations, states, read, strict=True):
            p, count = calibrations[state]
            calibrations[state] = p + int(((bit << 22) - p_read) / (count_read + 6)), count + (count_read < 500)
