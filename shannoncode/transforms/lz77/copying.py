"""From sequences back to the data. Most take two vector copies and no branch; the excess is overwritten later."""

from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import U8, rarely, unrolled
from shannoncode.runtime.spans import Out, copy, copy_match
from shannoncode.runtime.vectors import load, store
from shannoncode.transforms.lz77.delta_literals import is_predicted, prediction
from shannoncode.transforms.lz77.sequences import (
    LITERALS,
    LONG_MATCH,
    LONG_RUN,
    MATCH_LENGTHS,
    RECENT,
    RUN_BITS,
    RUN_LENGTHS,
    SHORTEST_MATCH,
    TOKENS,
    Sequences,
    join_lengths,
    join_offsets,
)

_MARGIN = 128  # more than whole vectors ever write past the end of a sequence
_SHORT = 256  # a longer copy is left to the C library


def _finish_match(out: Out[U8], at: int, offset: int, length: int) -> None:
    """After its first vector, of which only `offset` bytes are right if it overlaps its source."""
    done, period = min(offset, 32), offset
    while period < 32 and done < length:
        period *= 2
        store(out, at + done, load(U8x32, out, at - offset))
        done += min(period, 32)
    while done < length:
        for _ in unrolled(3):
            store(out, at + done, load(U8x32, out, at + done - period))
            done += 32


def _copy_all(part: Sequences, count: int, out: Out[U8], delta: bool) -> bool:
    """The first sequences, which end at least _MARGIN before out does. False if a source lies before its start."""
    at, literals = part.at, 0
    for index in range(count):
        run, length, offset = part.runs[index], part.lengths[index] + SHORTEST_MATCH, part.offsets[RECENT + index]
        if rarely(offset > at + run):
            return False
        # Delta literals wait for a near source. Their match is loaded with it, so as not to wait for them in turn.
        first, early = load(U8x32, part.literals, literals), load(U8x32, out, at + run - offset)
        store(out, at, first + prediction(out, at, run, offset) if delta else first)
        if rarely(run > 32):
            for done in range(32, run, 32):
                store(out, at + done, load(U8x32, part.literals, literals + done))
        at, literals = at + run, literals + run
        store(out, at, early if delta else load(U8x32, out, at - offset))
        if rarely(length > 32) or rarely(run * delta + length > offset):
            store(out, at, load(U8x32, out, at - offset))
            if length > _SHORT:
                copy_match(out, at, offset, length)
            else:
                _finish_match(out, at, offset, length)
        at += length
    return True


@outlined
def _copy_roughly(part: Sequences, count: int, out: Out[U8]) -> bool:
    """Each kind of literals is compiled apart."""
    return _copy_all(part, count, out, True) if part.delta else _copy_all(part, count, out, False)


def inverse(part: Sequences, out: Out[U8]) -> bool:
    """Go on filling out from part.at, with the raw bits in part.offsets. False unless each stream is just used up."""
    count, literals = part.sizes[TOKENS], part.literals[: part.sizes[LITERALS]]
    join_offsets(part)
    used, run_bytes = join_lengths(part.tokens, count, 0, LONG_RUN, part.run_lengths, part.runs)
    matched, length_bytes = join_lengths(part.tokens, count, RUN_BITS, LONG_MATCH, part.match_lengths, part.lengths)
    end = part.at + len(literals) + matched + SHORTEST_MATCH * count
    if (run_bytes, length_bytes) != (part.sizes[RUN_LENGTHS], part.sizes[MATCH_LENGTHS]):
        return False
    if used > len(literals) or end > len(out):
        return False
    at, rough = end - len(literals) + used, count
    while rough and at > len(out) - _MARGIN:
        rough -= 1
        at, used = at - part.runs[rough] - part.lengths[rough] - SHORTEST_MATCH, used - part.runs[rough]
    if not _copy_roughly(part, rough, out):
        return False
    for index in range(rough, count):
        run, length, offset = part.runs[index], part.lengths[index] + SHORTEST_MATCH, part.offsets[RECENT + index]
        if offset > at + run:
            return False
        copy(out[at:], literals[used : used + run])
        for place in range(at, at + run * part.delta * is_predicted(at, run, offset)):
            out[place] += out[place - offset]
        copy_match(out, at + run, offset, length)
        at, used = at + run + length, used + run
    copy(out[at:], literals[used:])
    part.at = end
    return True
