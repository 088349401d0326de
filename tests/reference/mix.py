"""The payload of docs/format-mix.md."""

import itertools
import operator
from collections import defaultdict
from typing import NamedTuple

from tests.reference.mix_contexts import RECORDS, SAMPLES, G, Match, Strand, u32
from tests.reference.parts import ArithmeticDecoder, clamp, signed

STRETCH = 32768
ODDS = list(itertools.accumulate(range(2047), lambda odds, _: odds * 4271771996 >> 32, initial=2**32))


class Node(NamedTuple):
    number: int
    parts: tuple  # left and right: each a Node, or a byte


def decode(payload, size):
    plans, at = read_plans(payload, -(-size // STRETCH))
    if payload[0] & 8:
        values = [v for v in range(256) if payload[at + v // 8] >> v % 8 & 1]
        shape = [payload[at + 32 + i // 8] >> i % 8 & 1 for i in range(2 * len(values) - 1)]
        at += 32 + (len(shape) + 7) // 8
    else:
        values, shape = list(range(256)), complete_shape(8)
    root = take_tree(shape, values)
    assert isinstance(root, Node)
    assert not shape
    data = Model(ArithmeticDecoder(payload, at), root, size).decode(plans)
    return bytes(restore_calls(data) if payload[0] & 16 else data)


def read_plans(payload, stretches):
    plans, at = [], 0
    while len(plans) < stretches:
        first = payload[at] if at else payload[0] & ~24
        kind, stride, count, at = first & ~96, 0, stretches - len(plans), at + 1
        assert kind <= SAMPLES
        if kind in (RECORDS, SAMPLES):
            stride, at = int.from_bytes(payload[at : at + 2], "little"), at + 2
        if first & 32:
            count, at = int.from_bytes(payload[at : at + 2], "little"), at + 2
        plans += [(kind, stride, bool(first & 64))] * count
    return plans, at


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
        self.pages = min(size // 48 + 16, size * 3 // 512 + 1024, 98304)
        self.lines = defaultdict(lambda: [self.empty(0), self.empty(0)])

    @staticmethod
    def empty(check):
        return [check] + [(0, 0, 0)] * 15

    def address(self, i, context):
        product = u32(context * 0x2C1B3C6D)
        h = u32(product + i * G)
        h = u32((h ^ h >> 15) * 0x297A2D39)
        return (h * (self.pages - 1) >> 32) + 1, h >> 5 & 63, product >> 16

    def take_out(self, page, line_in_page, check):
        """The home, and the copy."""
        first, second = self.lines[page, line_in_page]
        found = first if first[0] == check else second if second[0] == check else None
        return found or (second if second[1][1] < first[1][1] else first), list(found or self.empty(check))


def log(v):
    return (v.bit_length() << 23) + (v << 24 - v.bit_length())


def squash(v):
    return min(2**48 // (2**32 + ODDS[v]), 65535) if v >= 0 else 65536 - squash(-v)


def add(first, *others):
    for other in others:
        first = [clamp(a + b, -32768, 32767) for a, b in zip(first, other, strict=True)]
    return first


class Network:
    def __init__(self):
        self.seen = 0
        self.calibrations = [[((2 * (state >> 6 ^ 16) + 1) << 16, 0) for state in range(2048)] for _ in range(8)]
        self.weights = defaultdict(lambda: [0] * 16, {(0, node): [3600] * 9 + [0] * 7 for node in range(256)})

    def train(self, sets, change):
        for name in sets:
            self.weights[name] = add(self.weights[name], change)

    def inputs(self, states):
        read = map(operator.getitem, self.calibrations, states)
        return [(log(p) - log(2**22 - p)) >> 14 for p, _ in read]

    def calibrate(self, states, bit):
        for calibrations, state in zip(self.calibrations, states, strict=True):
            p, count = calibrations[state]
            calibrations[state] = p + int(((bit << 22) - p) / (count + 6)), count + (count < 500)


def counted(counter, bit, lot):
    lean, age, trail = counter
    lean += ((1023 * bit - 512 - lean) * [85, 51, 36, 28, 20, 11, 5, 2][age] + 64) >> 7
    return lean, age + (age < 4 + (lot < 85) + (lot < 32) + (lot < 11)), (trail << 1 | bit) & 7


class Model:
    def __init__(self, decoder, root, size):
        self.decide, self.root, self.slots, self.data, self.decoded = decoder.bit, root, Slots(size), bytearray(size), 0
        self.networks, self.asks, self.breaks = defaultdict(Network), defaultdict(int), defaultdict(int)

    def decode(self, plans):
        size, taken = len(self.data), 0
        places = [0] * 2 ** clamp((size // 3).bit_length(), 10, 22)
        strands = [Strand(self.data, Match(self.data, places)) for _ in range(2)]
        for strand in itertools.cycle(strands):
            if self.decoded == size:
                break
            if strand.n == strand.stop:
                if taken < len(plans) and (plans[taken][2] or strand.n == taken * STRETCH):
                    strand.match.leap(strand.n, taken * STRETCH)
                    strand.n, strand.stop, strand.node = taken * STRETCH, min((taken + 1) * STRETCH, size), None
                    (strand.kind, strand.stride, _), taken = plans[taken], taken + 1
            elif strand.node:
                self.descend(strand)
            elif strand.match.length >= 512 and not self.broke(strand.match.length.bit_length()):
                self.append(strand, self.data[strand.match.source])
            else:
                self.prepare(strand)
        return self.data

    def broke(self, level):
        broke = self.decide(max((2 * self.breaks[level] + 1) * 32768 // (self.asks[level] + 512), 1))
        self.asks[level] += 1
        self.breaks[level] += broke
        return broke

    def prepare(self, strand):
        strand.node, (strand.guess, strand.strength) = self.root, strand.match.opinion()
        contexts, strand.cues = strand.contexts()
        strand.addresses = [self.slots.address(i, context) for i, context in enumerate(contexts)]
        strand.match.keep_keys(strand.n, strand.recent)

    def append(self, strand, c):
        strand.match.follow(c)
        self.data[strand.n] = c
        strand.n += 1
        self.decoded += 1
        self.networks[strand.kind].seen += 1
        strand.remember(c)
        strand.match.adopt(strand.n, strand.recent, strand.kind)
        strand.node = None
        if strand.match.length < 512:
            self.prepare(strand)

    def descend(self, strand):
        if strand.node is self.root:
            strand.match.seek(strand.n)
        homes, copies = zip(*(self.slots.take_out(*address) for address in strand.addresses), strict=True)
        self.decisions(strand, self.networks[strand.kind], copies)
        for home, copy in zip(homes, copies, strict=True):
            home[:] = copy
        if isinstance(strand.node, Node):
            node = strand.node.number
            strand.addresses = [
                (page, at ^ node * G >> 26 & 63, check ^ node * 257) for page, at, check in strand.addresses
            ]
        else:
            self.append(strand, strand.node)

    def decisions(self, strand, network, copies):
        steady_sets = [(3 + i, 2 * cue + (strand.node is not self.root)) for i, cue in enumerate(strand.cues)]
        steady = add(*(network.weights[name] for name in steady_sets))
        rate = 1700 + (3600 >> (network.seen >> 14).bit_length())
        calibrating = (network.seen >> 6) % 2 ** min((network.seen >> 16).bit_length(), 3) == 0
        place, last_sets, changes = 1, [], [[0] * 16]
        while isinstance(strand.node, Node) and place < 16:
            node, counters = strand.node.number, [copy[place] for copy in copies]
            states = [(lean >> 5 & 31) << 6 | age << 3 | trail for lean, age, trail in counters]
            says = strand.guess >= node
            inputs = [*network.inputs(states), strand.strength and 4096 * says - 2048]
            inputs += [lean << 2 | age >> 1 for lean, age, _ in counters[1:]]
            experience = sum((age >= 2) << i for i, (_, age, _) in enumerate(counters))
            sets = [(0, node), (1, experience), (2, 2 * strand.strength + says)]
            weights = add(steady, *(network.weights[name] for name in sets))
            network.train(last_sets, changes[-1])
            chance = squash(clamp(signed(sum(map(operator.mul, weights, inputs)), 32) >> 16, -2047, 2047))
            bit = self.decide(chance)
            step, last_sets = (65536 * bit - chance) * rate >> 18, sets
            changes.append([(x * step + 16384) >> 15 for x in inputs])
            if calibrating:
                network.calibrate(states, bit)
            for copy in copies:
                copy[place] = counted(copy[place], bit, strand.n * G >> 24 & 255)
            if says != bit:
                strand.strength = 0
            strand.node, place = strand.node.parts[bit], 2 * place + bit
        network.train(last_sets, changes[-1])
        network.train(steady_sets, [*map(sum, zip(*changes, strict=True))])
