"""docs/format/lz.md."""

import io

from tests.reference.parts import CDF, Bits, InterleavedRans

R, M = [6, 5, 2, 2, 1, 1, 1, 6], [None, 6, 20, 40, 40, 40, 40, 40, 28, 12, 8, 4, 4, 4] + [0] * 18
L = [1, 1, 32, *(256 // (n - 2) for n in range(3, 31)), 96]
PREDEFINED = [
    [1] * 256,
    [R[b & 7] * L[b >> 3] for b in range(256)],
    [512, 32] + [12] * 6 + [M[b >> 3] for b in range(8, 256)],
    [65536 // (b + 10) ** 2 + 1 for b in range(256)],
    [65536 // (b + 24) ** 2 + 1 for b in range(256)],
]


class SharedRans(InterleavedRans):
    def __init__(self, payload):
        self.payload, backwards = payload, Bits(payload[::-1])
        self.states = [
            (1 << n - 1) + backwards.read(n - 1) if (n := backwards.read(5)) else 0 for _ in range(2 ** payload[0])
        ]
        self.start, self.end = 1, len(payload) - backwards.bytes_touched()

    def renormalise(self, lane, state):
        if state < 2**15 and self.end - 2 >= self.start:
            self.end -= 2
            state = state * 2**16 + int.from_bytes(self.payload[self.end : self.end + 2], "little")
        self.states[lane] = state

    def stream(self, size, weights):
        cdf, stream = CDF(weights, 11), bytearray(size)
        for step, lane in self.steps(size):
            state = self.states[lane]
            stream[step * len(self.states) + lane], start, frequency = cdf.interval_at(state % 2**11)
            self.renormalise(lane, frequency * (state >> 11) + state % 2**11 - start)
        return stream

    def numbers(self, widths):
        numbers = [0] * len(widths)
        for step, lane in self.steps(len(widths)):
            index, state = step * len(self.states) + lane, self.states[lane]
            numbers[index] = state % 2 ** widths[index]
            self.renormalise(lane, state >> widths[index])
        return numbers


def parts(payload):
    """Each part's five streams, the two bits of each, its extras, its delta bit, and whether it leaves no word."""
    rans, weights = SharedRans(payload), list(PREDEFINED)
    while True:
        bits, sizes, modes = Bits(payload, rans.start), [], []
        delta = bits.read(1)
        for kind, order in enumerate([6, 6, None, 3, 3]):
            sizes.append(bits.number(order) if order else sizes[1])
            modes.append(bits.read(2) if sizes[-1] else 2)
            if modes[-1] == 1:
                weights[kind] = [value**2 for value in bits.row()]
        assert max(modes) <= 2
        assert max(sizes[0], 4 * sizes[1], *sizes[3:]) <= 2**17
        rans.start, streams = bits.bytes_touched(), [None] * 5
        for kind in range(5):
            if modes[kind] == 2:
                streams[kind], rans.start = payload[rans.start :][: sizes[kind]], rans.start + sizes[kind]
        streams = [rans.stream(sizes[k], weights[k]) if modes[k] < 2 else streams[k] for k in range(5)]
        widths = [max((symbol >> 3) - 1, 0) for symbol in streams[2]]
        extras = rans.numbers([min(width, 15) for width in widths])
        if max(widths, default=0) > 15:
            high = rans.numbers([max(width - 15, 0) for width in widths])
            extras = [low + 2**15 * more for low, more in zip(extras, high, strict=True)]
        yield streams, modes, extras, delta, rans.start == rans.end


def more(stream):
    (byte,) = stream.read(1)
    return int.from_bytes(stream.read(3), "little") if byte == 255 else byte


def decode(payload, size):
    content, offsets = bytearray(), list(range(8, 0, -1))
    for streams, _, extras, delta, no_word_left in parts(payload):
        literals, _, _, runs, lengths = map(io.BytesIO, streams)
        for token, s, extra in zip(streams[1], streams[2], extras, strict=True):
            run = 7 + more(runs) if token & 7 == 7 else token & 7
            length = 31 + more(lengths) if token >> 3 == 31 else token >> 3
            offsets.append(offsets[-s - 1] if s < 8 else (2 ** ((s >> 3) - 1) + extra) * 8 + (s & 7) - 7)
            predicted = delta and run <= 32 and run <= offsets[-1] <= len(content)
            for literal in literals.read(run):
                content.append((literal + content[-offsets[-1]]) % 256 if predicted else literal)
            assert offsets[-1] <= len(content)
            source = content[len(content) - offsets[-1] :][: length + 2]
            content += (source * ((length + 2) // len(source) + 1))[: length + 2]
        content += literals.read()
        assert runs.read() == lengths.read() == b""
        if len(content) >= size:
            assert (len(content), no_word_left) == (size, True)
            break
    return bytes(content)
