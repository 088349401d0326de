"""The coding loop of `bwt`: a block's long-range matches, then its BWT output as runs of one byte.

A run is three wide decisions in place of eight narrow ones for each byte: two nibbles and a length.
"""

from shannoncode.coders.decisions import NumberModel, Stream, code_digits, code_flag, code_nibble, code_number
from shannoncode.coders.range_coder import Coder, finish_encoding, start_decoding, start_encoding
from shannoncode.models.runs.run_bytes import (
    ByteCounts,
    cdf_of,
    predict_high,
    predict_low,
    set_weights,
    start_counts,
    update_counts,
    update_weights,
)
from shannoncode.models.runs.run_lengths import (
    EXACT,
    LAST_CLASS,
    LengthModel,
    class_of,
    predict_length,
    rows_for,
    start_past,
    update_length,
)
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import F64, I16, U8, U16, bit_length, rarely, trailing_zeros
from shannoncode.runtime.spans import Out, Span, fill, stack, view
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, load, mask_bits, splat, store
from shannoncode.transforms.bwt import SPARE_BYTES
from shannoncode.transforms.long_range import SHORTEST, Match

_NEAR = 256
_TOO_FAR = 1 << 30
_SHORTEST_WITHOUT_NEAR = 32
_LONGEST_CLASSED = 1 << (LAST_CLASS - 5)


class Model(Struct):
    run_bytes: ByteCounts = field(ByteCounts)
    run_lengths: LengthModel = field(LengthModel)
    run: NumberModel = field(NumberModel)
    long_run: NumberModel = field(NumberModel)
    change: NumberModel = field(NumberModel)
    literals: Out[NumberModel] = field(NumberModel, 3)  # for each kind of offset
    length: Out[NumberModel] = field(NumberModel, 3)
    offset: NumberModel = field(NumberModel)
    bits: Out[F64] = field(F64, 1)


def _code_offset(stream: Stream, coder: Coder, model: Model, offset: int, previous: int) -> tuple[Coder, int, int]:
    """Give the offset, and whether it is new (0), a repeat (1) or near the previous one (2), as after an insertion."""
    step = offset - previous
    coder, change = code_number(stream, coder, model.change, (step << 1 ^ step >> 63) + 2 if abs(step) < _NEAR else 1)
    if change > 1:
        return coder, previous + (change - 2 >> 1 ^ -(change & 1)), min(change - 1, 2)
    coder, offset = code_number(stream, coder, model.offset, offset)
    return coder, offset, 0


@kernel
def has_chains(matches: Span[Match], matched: int) -> bool:
    """Whether any match is short, or enough offsets are near the one before to pay for saying of each whether it is."""
    index = offset = near = 0
    while matched > 0:
        match = matches[index]
        if match.length < _SHORTEST_WITHOUT_NEAR:
            return True
        near += index > 0 and abs(match.offset - offset) < _NEAR
        index, offset, matched = index + 1, match.offset, matched - match.length
    return 16 * near > 32 + index


def _code_matches(
    stream: Stream, coder: Coder, model: Model, matches: Out[Match], matched: int, near: bool
) -> tuple[Coder, int]:
    """Give the bytes by which their lengths miss `matched`, which only damage leaves."""
    index = offset = kind = 0
    shortest = SHORTEST if near else _SHORTEST_WITHOUT_NEAR
    while matched > 0 and index < len(matches):
        match = matches[index]
        if near:
            coder, offset, kind = _code_offset(stream, coder, model, match.offset, offset)
        coder, literals = code_number(stream, coder, model.literals[kind], match.literals + 1)
        coder, length = code_number(stream, coder, model.length[kind], match.length - shortest + 1)
        if not near:
            coder, offset = code_number(stream, coder, model.offset, match.offset)
        match.literals, match.length, match.offset = literals - 1, length + shortest - 1, min(max(offset, 0), _TOO_FAR)
        index, matched = index + 1, matched - (length + shortest - 1)
    return coder, matched


def _run_length(last: Span[U8], start: int, size: int) -> int:
    at = start
    others = mask_bits(load(U8x32, last, at) != last[start])
    while rarely(others == 0) and at < size:
        at += 32
        others = mask_bits(load(U8x32, last, at) != last[start])
    return min(at + trailing_zeros(others), size) - start


def _write_run(last: Out[U8], start: int, stop: int, byte: int) -> None:
    store(last, start, splat(U8x32, byte))
    if rarely(stop - start > 32):
        fill(last[start:stop], byte)


def _code_length(
    stream: Stream, coder: Coder, model: Model, predicted: Vector, length: int, room: Out[I16]
) -> tuple[Coder, int, int]:
    """Give the length and its class."""
    store(room, 0, predicted)
    wanted, found = class_of(length), 0
    while found < LAST_CLASS:
        coder, more = code_flag(stream, coder, 2 * room[found], int(found < wanted))
        if not more:
            break
        found += 1
    if not rarely(found >= EXACT):
        return coder, found + 1, found
    if found < LAST_CLASS:
        coder, number = code_digits(stream, coder, model.run.trees[found], found - 5, length - 1)
        return coder, number + 1, found
    coder, number = code_number(stream, coder, model.long_run, length - _LONGEST_CLASSED)
    return coder, number + _LONGEST_CLASSED, found


def _code_runs(stream: Stream, coder: Coder, model: Model, last: Out[U8]) -> Coder:
    """A run's length comes after the next run's high nibble, so the CPU can prepare each decision during the last."""
    counts, lengths, size = model.run_bytes, model.run_lengths, len(last) - SPARE_BYTES
    cdf, parts, answers = stack(U16, 32), stack(U16, 128), stack(I16, 16)
    cdf[15] = 0
    logs, past = start_counts(counts), start_past()
    at = previous = 0
    for_high = predict_high(counts, 0, 0)
    byte = 0 if stream.decoding else last[0]
    coder, high, high_frequency = code_nibble(stream, coder, cdf_of(for_high), byte >> 4, cdf)
    for_low = predict_low(counts, previous, high)
    low_cdf = cdf_of(for_low)
    while at < size:
        length = 1 if stream.decoding else _run_length(last, at, size)
        coder, low, low_frequency = code_nibble(stream, coder, low_cdf, byte & 15, cdf)
        set_weights(counts, logs)
        byte = high << 4 | low
        update_counts(counts, previous, past.levels & 3, byte)
        logs = update_weights(logs, for_high, for_low, byte, parts)
        for_high = predict_high(counts, byte, low_frequency)
        rows = rows_for(lengths, past, byte, 32 - bit_length(high_frequency * low_frequency))
        predicted = predict_length(past, rows)

        previous, byte = byte, 0 if stream.decoding else last[min(at + length, size - 1)]
        coder, high, high_frequency = code_nibble(stream, coder, cdf_of(for_high), byte >> 4, cdf)
        for_low = predict_low(counts, previous, high)
        low_cdf = cdf_of(for_low)

        coder, length, found = _code_length(stream, coder, model, predicted, length, answers)
        past = update_length(lengths, past, rows, predicted, previous, found)
        if stream.decoding:
            _write_run(last, at, min(at + length, size), previous)
        at += length
    return coder


def _encode(stream: Stream, at: int, model: Model, matches: Out[Match], matched: int, last: Out[U8], near: bool) -> int:
    fill(view(model, U8), 0)
    coder, _ = _code_matches(stream, start_encoding(stream.data, at), model, matches, matched, near)
    return finish_encoding(stream.data, _code_runs(stream, coder, model, last))


@kernel
def encode_runs(
    out: Out[U8], at: int, model: Model, matches: Out[Match], matched: int, last: Out[U8], near: bool
) -> int:
    """Write from out[at] on. Give the end, or -1 if out is full. last ends with SPARE_BYTES."""
    return _encode(Stream(out, False, stack(F64, 0)), at, model, matches, matched, last, near)


@kernel
def account_runs(
    out: Out[U8], at: int, model: Model, matches: Out[Match], matched: int, last: Out[U8], near: bool
) -> int:
    """encode_runs, leaving the ideal length in the model's bits."""
    return _encode(Stream(out, False, model.bits), at, model, matches, matched, last, near)


@kernel
def decode_runs(
    packed: Span[U8], at: int, model: Model, matches: Out[Match], matched: int, last: Out[U8], near: bool
) -> int:
    """The inverse of encode_runs. Give -1 if the matches do not add up. Whatever the bytes, it stops."""
    fill(view(model, U8), 0)
    stream = Stream(view(packed, U8), True, stack(F64, 0))
    coder, missed = _code_matches(stream, start_decoding(packed, at), model, matches, matched, near)
    if missed:
        return -1
    _code_runs(stream, coder, model, last)
    return 0
