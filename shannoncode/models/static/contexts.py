"""A block's own counts, in one row for each context.

A context is the two bytes before, as `previous << 8 | the one before that`, with zeros before the block.
Order 0 has a row for the block, or for each part of it, and order 1 a row for each previous byte. Order 2 adds
a row for each pair that predicts better by more than its row costs to store; the other pairs share their order-1 row.

These counts are taken in place, inside the encoders' kernels: counting/grams.py measured 2 to 6 times slower here.
"""

from shannoncode.counting.code_length import add_counts, estimated_bits
from shannoncode.models.static.frequencies import distinct, row_of
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.scalars import I64, U8, U16, U32, shift_right, swap_bytes, unrolled
from shannoncode.runtime.spans import Out, Span, copy, fill, read
from shannoncode.runtime.structs import Struct, field

CONTEXTS = 1 << 16
MOST_ORDER, MOST_ROWS = 2, 1536


class Tables(Struct):
    rows: int = field(U32)
    estimated_bits: int = field(U32)  # of the block under its counts
    table_bytes: int = field(U32)  # that storing the counts took
    framing_bytes: int = field(U32)  # and the lanes' contexts and sizes
    row_for: Out[U32] = field(U32, CONTEXTS)  # by context, at order 2
    counts: Out[U32] = field(U32, 256 * MOST_ROWS)  # the encoder's alone
    weights: Out[U32] = field(U32, 256 * MOST_ROWS)  # the counts as they are stored
    intervals: Out[U32] = field(U32, 512 * MOST_ROWS)  # in 32-bit or 64-bit cells
    slots: Out[U32] = field(U32, 1024 * MOST_ROWS + 32)  # the slot table, in a form that suits the coder


def context_before(data: Span[U8], at: int) -> int:
    return (data[at - 1] << 8 if at > 0 else 0) | (data[at - 2] if at > 1 else 0)


def row_in(tables: Tables, order: int, context: int) -> int:
    return 0 if order == 0 else context >> 8 if order == 1 else tables.row_for[context]


@outlined
def count_order_1(block: Span[U8], counts: Out[U32]) -> None:
    fill(counts[:CONTEXTS], 0)
    counts[block[0]] = 1
    at = 0
    while at + 8 <= len(block):
        word, repeats = swap_bytes(read(block, at, I64)), 1
        at += 7
        while at + 8 <= len(block) and swap_bytes(read(block, at, I64)) == word:  # a run would wait on one counter
            at, repeats = at + 7, repeats + 1
        for pair in unrolled(7):
            counts[shift_right(word, 8 * pair) & 0xFFFF] += repeats
    for rest in range(at + 1, len(block)):
        counts[block[rest - 1] << 8 | block[rest]] += 1


def _least_count(pairs: Span[U32]) -> int:
    """How often a pair must occur to be tried as a context, so that the rows suffice."""
    least = 16
    while True:
        candidates = 0
        for pair in range(CONTEXTS):
            candidates += pairs[pair] >= least
        if 256 + candidates <= MOST_ROWS:
            return least
        least += least >> 2


@outlined
def add_order_2(block: Span[U8], tables: Tables) -> int:
    """From the counts of order 1 to those of order 2. Give the number of rows."""
    counts, row_for, rows = tables.counts, tables.row_for, 256
    least = _least_count(counts)
    for context in range(CONTEXTS):
        tried = counts[(context & 255) << 8 | context >> 8] >= least
        row_for[context] = rows if tried else context >> 8
        rows += tried
    copy(tables.weights, counts[:CONTEXTS])
    fill(counts[: rows << 8], 0)
    for at in range(min(2, len(block))):
        counts[row_for[context_before(block, at)] << 8 | block[at]] += 1
    for at in range(2, len(block)):
        counts[row_for[read(block, at - 2, U16)] << 8 | block[at]] += 1
    rows = 256
    for context in range(CONTEXTS):
        if row_for[context] >= 256:
            own, shared = row_of(counts, row_for[context]), row_of(counts, context >> 8)
            gain = estimated_bits(own, row_of(tables.weights, context >> 8)) - estimated_bits(own, own)
            if gain > 16 + 9 * distinct(own):  # about the bits that a row takes
                copy(row_of(counts, rows), own)
                row_for[context], rows = rows, rows + 1
            else:
                row_for[context] = context >> 8
                add_counts(shared, own)
    return rows
