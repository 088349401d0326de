"""The payload of a long message under one row: the number of streams, the lengths of all but the last, and each."""

from typing import Any

from shannoncode.coders.interleaved_streams import STREAM_COUNTS, finish_stream, start_streams, write_streams
from shannoncode.coders.single_stream import SLACK, State
from shannoncode.container.messages.header import number_at
from shannoncode.container.varint import varint, varint_length
from shannoncode.errors import CorruptDataError
from shannoncode.models.alphabets import int64s
from shannoncode.models.categorical.one_row import OneRow
from shannoncode.models.protocol import SYMBOLS_AT_ONCE, Array
from shannoncode.runtime.workspace import Workspace

FEWEST_SYMBOLS = 4096


def _affordable(row: OneRow, symbols: int, rans: int, bits: float) -> int:
    """The most streams with which a payload of so many bits is surely within 0.1% + 8 bytes of the ideal, or 0."""
    for count in STREAM_COUNTS:
        lengths = 8 + 8 * (count - 1) * varint_length(int(bits) >> 3)
        waste = symbols * row.loss + lengths + count * (row.precision + 8 if rans else 10)
        if waste <= 64 + 0.001 * (bits - waste):
            return count
    return 0


def _write(row: OneRow, line: Array, rans: int, count: int, work: Workspace) -> list[Any] | None:
    room = 4 * (len(line) // count) + SLACK  # a symbol costs at most 31 bits, and only what is written takes memory
    streams, out = bytearray(count * State.nbytes), work.take(count * room)
    start_streams(streams, out, room, rans)
    for start in range(0, len(line), SYMBOLS_AT_ONCE)[:: -1 if rans else 1]:
        if not write_streams(int64s(line[start : start + SYMBOLS_AT_ONCE]), streams, out, row.cdf, row.precision):
            return None
    parts = [out[index * room + 1 : finish_stream(streams, index, out)] for index in range(count)]
    return [bytes([count]), *(varint(len(part)) for part in parts[:-1]), *parts]


def interleave(row: OneRow, line: Array, rans: int, work: Workspace) -> list[Any] | None:
    """The payload in pieces; or None if a symbol has no interval, or the symbols are too nearly certain for it."""
    count = _affordable(row, len(line), rans, 0.9 * row.entropy * len(line))
    while count and (payload := _write(row, line, rans, count, work)):
        tried, count = count, _affordable(row, len(line), rans, 8 * sum(map(len, payload)))
        if count >= tried:
            return payload
    return None


def stream_edges(message: bytes, at: int) -> list[int]:
    """Where each stream starts, and then where the last ends."""
    count, at = number_at(message, at)
    offsets = [0]
    for _ in range(count - 1 if count in STREAM_COUNTS else 0):
        length, at = number_at(message, at)
        offsets.append(offsets[-1] + length)
    if len(offsets) != count or at + offsets[-1] > len(message):
        raise CorruptDataError("the message's streams do not fit it, so sc.encode did not write it.")
    return [*(at + offset for offset in offsets), len(message)]
