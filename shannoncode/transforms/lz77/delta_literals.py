"""Delta literals: a literal less the byte that its sequence's match would give, if the match began before the literals.

In records, the bytes that interrupt a match are mostly counters, times and addresses. They seldom repeat, but they are
near those of the record that the match copies. Each part has delta literals or plain ones.
"""

from shannoncode.counting.code_length import estimated_bits
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import U8, U32, rarely
from shannoncode.runtime.spans import Out, Span, copy, fill, stack
from shannoncode.runtime.vectors import Vector, load, splat, store
from shannoncode.transforms.lz77.sequences import LITERALS, RECENT, TOKENS, Sequences

_SAMPLED_RUNS, _SAMPLE, _FEWEST = 384, 1024, 128  # the last two count literals
_ROOM = _SAMPLE + 32
_WORTH = 0.35  # bits that each literal must save, as copying them takes longer
_GOLDEN = 40503  # 2**16 over the golden ratio, whose multiples keep in step with no size of record


def is_predicted(at: int, run: int, offset: int) -> bool:
    """Other runs stay plain, so that decoding never takes more than one vector, nor waits for its own bytes."""
    return run <= 32 and run <= offset <= at


def prediction(data: Span[U8], at: int, run: int, offset: int) -> Vector:
    return splat(U8x32, 0) if rarely(not is_predicted(at, run, offset)) else load(U8x32, data, at - offset)


def _put_run(part: Sequences, index: int, data: Span[U8], out: Out[U8], size: int, delta: bool) -> int:
    """Append a sequence's literals to out[:size], which has room for one more vector. Give the new size."""
    at, run = part.starts[index], part.runs[index]
    literals = load(U8x32, data, at)
    store(out, size, literals - prediction(data, at, run, part.offsets[RECENT + index]) if delta else literals)
    if rarely(run > 32):
        copy(out[size:], data[at : at + run])
    return size + run


def sampled_bits(part: Sequences, first: int, data: Span[U8], delta: bool) -> float:
    """About what a literal costs, in the sequences from `first` on."""
    sample, counts, count, size = stack(U8, _ROOM), stack(U32, 256), part.sizes[TOKENS] - first, 0
    for turn in range(min(count, _SAMPLED_RUNS)):
        size = _put_run(part, first + ((turn * _GOLDEN & 0xFFFF) * count >> 16), data, sample, size, delta)
        if size >= _SAMPLE:
            break
    fill(counts, 0)
    for at in range(min(size, _SAMPLE)):
        counts[sample[at]] += 1
    return estimated_bits(counts, counts) / min(size, _SAMPLE) if size >= _FEWEST else 8.0


@outlined
def subtract_if_cheaper(part: Sequences, data: Span[U8], rest: int) -> None:
    """`rest` plain literals will follow those of the sequences."""
    literals, size = part.sizes[LITERALS], 0
    saving = sampled_bits(part, 0, data, False) - sampled_bits(part, 0, data, True) if literals >= _SAMPLE else 0.0
    part.delta = saving * literals > _WORTH * (literals + rest)
    for index in range(part.sizes[TOKENS] * part.delta):
        size = _put_run(part, index, data, part.literals, size, True)
