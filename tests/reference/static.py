"""The `ans` and `arithmetic` methods of docs/format.md."""

from tests.reference.parts import ArithmeticDecoder, Bits, Shares, Stacks, stretch_starts


def read_tables(bits, order, p, rows_at_order_0):
    """A function from a byte's place, the byte before it and the one before that to its shares."""

    def read_shares(count):
        rows = [[value**2 for value in bits.row()] for _ in range(count)]
        assert all(max(row) <= 2**28 and sum(row) < 2**31 for row in rows)
        return [Shares(row, p) for row in rows]

    if order == 0:
        rows = read_shares(rows_at_order_0)
        return lambda place, previous, earlier: rows[min(place >> 20, len(rows) - 1)]
    contexts = [context for context, value in enumerate(bits.row(65536)) if value] if order == 2 else []
    assert 256 + len(contexts) <= 1536
    rows = read_shares(256)
    own = dict(zip(contexts, read_shares(len(contexts)), strict=True))
    return lambda place, previous, earlier: own.get(256 * previous + earlier, rows[previous])


def read_histories(bits, order, lanes):
    """For each lane, the byte before its stretch and the one before that."""
    bits.place = 8 * bits.bytes_touched()
    return [(0, 0)] + [(*(bits.read(8) for _ in range(order)), 0, 0)[:2] for _ in range(lanes - 1)]


def decode_ans(payload, size):
    order, lanes, p = payload[0] & 3, 2 ** (payload[0] >> 2 & 7), 10 + (payload[0] >> 5)
    assert order == 0 or lanes <= 64
    assert p <= (15, 12, 10)[order]
    bits = Bits(payload, 1)
    shares_for = read_tables(bits, order, p, -(-size // 2**20))
    histories, starts = read_histories(bits, order, lanes), stretch_starts(size, lanes)
    stacks, content = Stacks(payload[bits.bytes_touched() :], lanes), bytearray(size)
    for step, lane in stacks.steps(size):
        place, state = starts[lane] + step if order else step * lanes + lane, stacks.states[lane]
        content[place], start, frequency = shares_for(place, *histories[lane]).holding(state % 2**p)
        stacks.leave(lane, frequency * (state >> p) + state % 2**p - start)
        histories[lane] = content[place], histories[lane][0]
    assert not stacks.words
    return bytes(content)


def decode_arithmetic(payload, size, weights=None):
    order, lanes, bits = payload[0], 8 if size >= 2**16 else 4 if size >= 2**13 else 1, Bits(payload, 1)
    assert order <= (0 if weights else 2)
    supplied = weights and Shares(weights, 31)
    shares_for = (lambda *_: supplied) if weights else read_tables(bits, order, 31, 1)
    histories, starts = read_histories(bits, order, lanes), stretch_starts(size, lanes)
    stream_sizes, content = [bits.read(24) for _ in range(lanes - 1)], bytearray(size)
    for lane, history in enumerate(histories):
        decoder = ArithmeticDecoder(payload, bits.bytes_touched() + sum(stream_sizes[:lane]))
        for place in range(starts[lane], starts[lane + 1]):
            content[place] = decoder.byte(shares_for(place, *history))
            history = content[place], history[0]
    return bytes(content)
