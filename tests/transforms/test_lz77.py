"""A block goes to the five streams and comes back from them alone, with no entropy coder between."""

import random
import struct

import pytest

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import I32, U8, U32
from shannoncode.runtime.spans import Out, Span, copy
from shannoncode.transforms.lz77.copying import inverse
from shannoncode.transforms.lz77.finding import forward
from shannoncode.transforms.lz77.parsing import GREEDY, GREEDY_TWICE, LAZY, READ_AHEAD, Parser, entries_for
from shannoncode.transforms.lz77.sequences import (
    LITERALS,
    MOST_SEQUENCES,
    RECENT,
    SHORTEST_MATCH,
    STREAMS,
    TOKENS,
    Sequences,
    find_widths,
    next_part,
    split_lengths,
    split_offsets,
    start_block,
    stream_of,
)
from tests.samples import needs_compiler, noise, prose

pytestmark = [needs_compiler, pytest.mark.parametrize("effort", [GREEDY, GREEDY_TWICE, LAZY])]


@kernel
def write_part(
    data: Span[U8], size: int, effort: int, entries: Out[U32], parser: Parser, part: Sequences, raw: Out[I32]
) -> None:
    if part.at == 0:
        start_block(part)
    next_part(part)
    if effort == GREEDY:
        forward(data, size, GREEDY, entries, parser, part)
    elif effort == GREEDY_TWICE:
        forward(data, size, GREEDY_TWICE, entries, parser, part)
    else:
        forward(data, size, LAZY, entries, parser, part)
    split_lengths(part)
    split_offsets(part, raw)


@kernel
def read_part(written: Sequences, raw: Span[I32], part: Sequences, out: Out[U8]) -> bool:
    if part.at == 0:
        start_block(part)
    next_part(part)
    part.delta = written.delta
    for kind in range(STREAMS):
        part.sizes[kind] = written.sizes[kind]
        copy(stream_of(part, kind), stream_of(written, kind))
    find_widths(part.symbols, part.sizes[TOKENS], part.widths)
    for index in range(part.sizes[TOKENS]):
        part.offsets[RECENT + index] = raw[index] & (1 << part.widths[index]) - 1
    return inverse(part, out)


def parts_of(block, effort):
    """Each part as it is written. At the end, they have given the block back."""
    entries, raw = bytearray(4 * entries_for(effort, len(block) + READ_AHEAD)), bytearray(4 * MOST_SEQUENCES + 256)
    parser, written, read = (memoryview(bytearray(kind.nbytes)) for kind in (Parser, Sequences, Sequences))
    restored = bytearray(len(block))
    while Sequences(written).at < len(block):
        write_part(block + bytes(READ_AHEAD), len(block), effort, entries, parser, written, raw)
        assert read_part(written, raw, read, restored)
        yield Sequences(written)
    assert restored == block


def test_any_block_comes_back(effort):
    chooser = random.Random(effort)
    for _ in range(150):
        pieces = [chooser.randbytes(chooser.choice([1, 3, 5, 40, 300])) * chooser.choice([1, 1, 90]) for _ in "abcde"]
        block = b"".join(chooser.choices(pieces, k=chooser.randrange(1, 40)))
        assert [part.at for part in parts_of(block, effort)][-1] == len(block)


def test_every_match_repeats_what_lies_an_offset_before_it(effort):
    block, matched = prose(600_000), 0
    for part in parts_of(block, effort):
        for start, run, length, offset in zip(
            part.starts[: part.sizes[TOKENS]], part.runs, part.lengths, part.offsets[RECENT:], strict=False
        ):
            at, length = start + run, length + SHORTEST_MATCH
            assert 0 < offset <= at
            assert block[at : at + length] == block[at - offset : at - offset + length]
            matched += length
    assert matched > len(block) // 2


def test_a_second_occurrence_leaves_no_literals(effort):
    assert sum(part.sizes[LITERALS] for part in parts_of(noise(5000) * 2, effort)) in range(5000, 5040)


def test_counters_in_records_become_delta_literals_and_text_does_not(effort):
    records = b"".join(struct.pack("<H", number * 259 % 65536) + b" fixed fields " for number in range(8000))
    assert all(part.delta for part in parts_of(records, effort))
    assert not any(part.delta for part in parts_of(prose(100_000), effort))
