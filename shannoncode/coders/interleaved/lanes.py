"""Several coders at once. Each symbol waits for the one before, so a CPU is kept busy by independent lanes.

With contexts, a lane must know the bytes before its own, so each takes one segment of the block and is told
the bytes before its start.
"""

from shannoncode.coders.interleaved.states import MOST_CONTEXT_LANES
from shannoncode.models.static.contexts import context_before
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import ZIP_HIGH, ZIP_LOW, U8x16
from shannoncode.runtime.scalars import I64, U8, unrolled
from shannoncode.runtime.spans import Out, Span, stack
from shannoncode.runtime.vectors import load, shuffle, store


def lane_start(size: int, lanes: int, lane: int) -> int:
    """The first lanes take one byte more where the size does not divide."""
    return lane * (size // lanes) + min(lane, size % lanes)


def put_contexts(block: Span[U8], lanes: int, order: int, contexts: Out[I64], out: Out[U8], at: int) -> int:
    """Find the context that each lane starts in, and store `order` bytes of it for all but the first."""
    for lane in range(lanes):
        contexts[lane] = context_before(block, lane_start(len(block), lanes, lane))
        for back in range(order if lane else 0):
            out[min(at, len(out) - 1)], at = contexts[lane] >> (8 - 8 * back), at + 1
    return at


def get_contexts(packed: Span[U8], at: int, lanes: int, order: int, contexts: Out[I64]) -> int:
    """The inverse of put_contexts, for a payload that is not empty."""
    for lane in range(lanes):
        contexts[lane] = 0
        for back in range(order if lane else 0):
            contexts[lane], at = contexts[lane] | packed[min(at, len(packed) - 1)] << (8 - 8 * back), at + 1
    return at


@outlined
def transpose(block: Out[U8], rows: Out[U8], lanes: int, back: bool) -> None:
    """Lay the lanes' segments side by side, a row for each step, so that a vector holds one step; or back."""
    starts, tile, steps = stack(I64, MOST_CONTEXT_LANES), stack(U8, 1280), len(block) // lanes
    for lane in range(lanes):
        starts[lane] = lane_start(len(block), lanes, lane)
    tiled = steps & -16 if lanes >= 16 else 0
    for page in range(0, tiled, 256):  # both sides stay in the first-level cache
        for first in range(0, lanes, 16):
            for step in range(page, min(page + 256, tiled), 16):
                for line in unrolled(16):
                    if back:
                        store(tile, 16 * line, load(U8x16, rows, (step + line) * lanes + first))
                    else:
                        store(tile, 16 * line, load(U8x16, block, starts[first + line] + step))
                for turn in unrolled(4):  # four perfect shuffles transpose a square of 16
                    for line in unrolled(8):
                        a, b = (
                            load(U8x16, tile, 256 * turn + 16 * line),
                            load(U8x16, tile, 256 * turn + 16 * line + 128),
                        )
                        store(tile, 256 * turn + 256 + 32 * line, shuffle(a, b, ZIP_LOW))
                        store(tile, 256 * turn + 272 + 32 * line, shuffle(a, b, ZIP_HIGH))
                for line in unrolled(16):
                    if back:
                        store(block, starts[first + line] + step, load(U8x16, tile, 1024 + 16 * line))
                    else:
                        store(rows, (step + line) * lanes + first, load(U8x16, tile, 1024 + 16 * line))
    for lane in range(lanes):
        for step in range(tiled, steps + (lane < len(block) % lanes)):
            if back:
                block[starts[lane] + step] = rows[step * lanes + lane]
            else:
                rows[step * lanes + lane] = block[starts[lane] + step]
