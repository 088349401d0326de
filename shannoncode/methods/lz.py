"""The `lz` method: LZ77, and then interleaved rANS for each of its streams.

A block is cut into parts, which keeps a part's streams in the cache and lets the tables follow the data. Matches reach
across parts, and all the streams of a block share one set of rANS states.
"""

from shannoncode.coders.interleaved.states import MOST_LANES, get_states
from shannoncode.coders.interleaved.streams import SlotTable
from shannoncode.counting.histogram import Counters
from shannoncode.errors import CorruptDataError
from shannoncode.methods.lz_payload import (
    Bits,
    Part,
    Reader,
    Totals,
    Waiting,
    add_bits,
    get_part,
    predefined_tables,
    put_part,
    put_streams,
)
from shannoncode.methods.protocol import Account, Request
from shannoncode.runtime.kernel import kernel, outlined
from shannoncode.runtime.scalars import I32, U8, U32
from shannoncode.runtime.spans import Out, Span, fill, stack
from shannoncode.runtime.structs import Struct, field
from shannoncode.transforms.lz77.copying import inverse
from shannoncode.transforms.lz77.finding import PART_WEIGHT, forward
from shannoncode.transforms.lz77.parsing import GREEDY, GREEDY_TWICE, LAZY, READ_AHEAD, Parser, entries_for
from shannoncode.transforms.lz77.sequences import Sequences, next_part, start_block

_SMALL = 1 << 17  # up to this size, a block is copied and padded, so that its last bytes can be matched too
_TINY = 1 << 14  # and here the least effort's long keys find too little, and save no time
_SLACK = 256


class _Encoder(Struct):
    totals: Totals = field(Totals)
    parser: Parser = field(Parser)
    counters: Counters = field(Counters)
    part: Sequences = field(Sequences)


class _Decoder(Struct):
    reader: Reader = field(Reader)
    part: Sequences = field(Sequences)


@outlined
def _find(data: Span[U8], size: int, effort: int, entries: Out[U32], work: _Encoder) -> None:
    """Each effort is compiled apart."""
    if effort == GREEDY:
        forward(data, size, GREEDY, entries, work.parser, work.part)
    elif effort == GREEDY_TWICE:
        forward(data, size, GREEDY_TWICE, entries, work.parser, work.part)
    else:
        forward(data, size, LAZY, entries, work.parser, work.part)


@kernel
def _encode(
    data: Span[U8],
    size: int,
    effort: int,
    work: _Encoder,
    entries: Out[U32],
    parts: Out[Part],
    symbols: Out[U8],
    raw: Out[I32],
    out: Out[U8],
) -> int:
    waiting = Waiting(work.totals, parts, symbols, raw)
    work.totals.header_bytes = 1
    fill(entries, 0)
    start_block(work.part)
    while work.part.at < size:
        _find(data, size, effort, entries, work)
        put_part(work.part, waiting, work.counters, out)
        next_part(work.part)
    return put_streams(waiting, work.part.widths, out)


@kernel
def _decode(packed: Span[U8], predefined: Span[SlotTable], out: Out[U8], work: _Decoder) -> bool:
    reader, part, states = work.reader, work.part, stack(I32, MOST_LANES)[: 1 << packed[0]]
    reader.at, reader.end, reader.filled = 1, get_states(packed, states), 0
    start_block(part)
    while part.at < len(out):
        if not (get_part(packed, predefined, reader, states, part) and inverse(part, out)):
            return False
        next_part(part)
    return reader.at == reader.end


@kernel
def _itemise(parts: Span[Part], bits: Bits) -> None:
    for index in range(len(parts)):
        add_bits(parts[index], bits)


def _buffer_sizes(size: int, effort: int) -> tuple[int, ...]:
    """A match has four bytes or more, which make room for its raw bits and for up to four symbols.

    It has two symbols more only after a run of over 256 literals, whose length is escaped.
    """
    parts, symbols = 2 * size // PART_WEIGHT + 1, size + size // 128
    return _Encoder.nbytes, 4 * entries_for(effort, size), parts * Part.nbytes, symbols + _SLACK, size + _SLACK


def encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    data, effort = block, max(request.effort, GREEDY_TWICE) if len(block) <= _TINY else request.effort
    if len(block) <= _SMALL:
        data = request.work.take(len(block) + READ_AHEAD)
        data[: len(block)], data[len(block) :] = block, bytes(READ_AHEAD)
    held, entries, parts, symbols, raw = map(request.work.take, _buffer_sizes(len(data), effort))
    held[: Totals.nbytes] = bytes(Totals.nbytes)
    size = _encode(data, len(block), effort, held, entries, parts, symbols, raw, out)
    if size < 0 or not request.itemised:
        return None if size < 0 else Account(size)
    totals, bits = _Encoder(held).totals, Bits(memoryview(bytearray(Bits.nbytes)))
    _itemise(parts[: totals.parts * Part.nbytes], bits.buffer)
    model, ideal = totals.table_bits // 8, bits.ideal + totals.raw_bits
    framing = totals.header_bytes - bits.uncoded_bytes - model
    return Account(size, model, framing, ideal, bits.table + totals.raw_bits, match_bits=ideal - bits.literals)


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    held = request.work.take(_Decoder.nbytes)
    if not (packed and 1 << packed[0] <= MOST_LANES and _decode(packed, predefined_tables(), out, held)):
        raise CorruptDataError("its sequences are not valid")


def memory(size: int) -> int:
    return sum(_buffer_sizes(size + READ_AHEAD, LAZY))
