"""Streams of bytes, one after another through the same rANS states, each under an order-0 table of its own."""

import math

from shannoncode.coders.interleaved.decoding import PLAIN, MostProbable, decode_rows, fill_slots
from shannoncode.coders.interleaved.encoding import encode_rows
from shannoncode.coders.interleaved.states import HALF, MOST_LANES, Interleaved
from shannoncode.counting.code_length import sum_of
from shannoncode.models.static.frequencies import normalise
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.scalars import I32, U8, U32
from shannoncode.runtime.spans import Out, Span, stack
from shannoncode.runtime.structs import Struct, field

PRECISION = 11  # every frequency fits an entry of the slot table, and a table is quick to fill


class SlotTable(Struct):
    keys: Out[U32] = field(U32, MOST_LANES)
    slots: Out[U32] = field(U32, (1 << PRECISION) + 16)


@outlined
def encode_stream(states: Out[I32], weights: Span[U32], stream: Span[U8], out: Out[U8], at: int) -> int:
    """Give the end of the words, or len(out) if it is full. Streams are encoded last first."""
    intervals = stack(U32, 256)
    normalise(weights, intervals, PRECISION, HALF)
    return encode_rows(Interleaved(states, PRECISION, intervals, intervals), 0, False, stream, 0, out, at)


def stream_bits(counts: Span[U32], weights: Span[U32]) -> tuple[float, float]:
    """What a stream costs under its own counts, and under the frequencies that the coder makes of the weights."""
    intervals, size, ideal, table = stack(U32, 256), sum_of(counts), 0.0, 0.0
    normalise(weights, intervals, PRECISION, HALF)
    for byte in range(256):
        if counts[byte]:
            ideal += counts[byte] * math.log2(size / counts[byte])
            table += counts[byte] * (PRECISION - math.log2(float(intervals[byte] >> HALF)))
    return ideal, table


@outlined
def fill_table(weights: Span[U32], table: SlotTable) -> None:
    intervals = stack(U32, 256)
    normalise(weights, intervals, PRECISION, HALF)
    fill_slots(weights, intervals, 0, table.slots)


@outlined
def decode_stream(states: Out[I32], table: SlotTable, packed: Span[U8], first: int, at: int, stream: Out[U8]) -> int:
    """The words are packed[first:at]. Give the end of those that are left."""
    coder, none = Interleaved(states, PRECISION, table.slots, table.slots), MostProbable(0, 0, 0)
    return first + decode_rows(coder, PLAIN, none, packed[first:], 0, at - first, stream, table.keys)
