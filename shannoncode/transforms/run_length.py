"""Run-length encoding, which spares the BWT the bytes of long runs.

Only the byte values whose runs are long on average are coded, each run as its byte and its length. Where lengths
depend on the bytes around them, as in a bitmap, they do best in the text. Otherwise they do best kept apart.
"""

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x64
from shannoncode.runtime.scalars import I64, U8, U32, count_ones, rarely, trailing_zeros
from shannoncode.runtime.spans import Out, Span, fill, stack
from shannoncode.runtime.vectors import load, mask_bits

_LEAST_GAIN = 8  # bytes, for which a value is worth listing
_TWO_BYTES, _FOUR_BYTES = 240, 255  # the least first bytes of the lengths that take so many
_PAST_TWO_BYTES = _TWO_BYTES + 256 * (_FOUR_BYTES - _TWO_BYTES)


def _run_ends(block: Span[U8], at: int) -> int:
    """Bit i is set if a run's last byte is block[at + i]."""
    if at + 64 < len(block):
        return mask_bits(load(U8x64, block, at) != load(U8x64, block, at + 1))
    ends = 1 << len(block) - 1 - at
    for place in range(at, len(block) - 1):
        ends |= int(block[place] != block[place + 1]) << place - at
    return ends


def _flag(values: Span[U8], coded: Out[U8]) -> None:
    """No values at all stand for every one."""
    fill(coded, len(values) == 0)
    for index in range(len(values)):
        coded[values[index]] = 1


@kernel
def count_runs(block: Span[U8], most: int) -> int:
    """Counting stops once it has passed `most`."""
    runs = at = 0
    while at < len(block) and runs <= most:
        runs, at = runs + count_ones(_run_ends(block, at)), at + 64
    return runs


@kernel
def choose_values(block: Span[U8], values: Out[U8]) -> int:
    """List those whose runs average more than the two bytes that a coded run takes, and give their number."""
    gains, start = stack(I64, 256), 0
    fill(gains, 0)
    for at in range(0, len(block), 64):
        ends = _run_ends(block, at)
        while ends:
            stop, ends = at + trailing_zeros(ends) + 1, ends & ends - 1
            gains[block[start]] += stop - start - 2
            start = stop
    count = 0
    for byte in range(256):
        values[count] = byte
        count += int(gains[byte] > _LEAST_GAIN)
    return count if count < 128 else 0


def _put_length(lengths: Out[U8], at: int, extra: int) -> int:
    if extra < _TWO_BYTES:
        lengths[at] = extra
        return at + 1
    if extra < _PAST_TWO_BYTES:
        lengths[at], lengths[at + 1] = _TWO_BYTES + (extra - _TWO_BYTES >> 8), extra - _TWO_BYTES
        return at + 2
    lengths[at], lengths[at + 1], lengths[at + 2], lengths[at + 3] = _FOUR_BYTES, extra, extra >> 8, extra >> 16
    return at + 4


def _get_length(lengths: Span[U8], at: int) -> tuple[int, int]:
    """The inverse of _put_length. It gives -1 for a length that is cut short."""
    first = lengths[at] if at < len(lengths) else _FOUR_BYTES
    if first < _TWO_BYTES:
        return first, at + 1
    if first < _FOUR_BYTES and at + 2 <= len(lengths):
        return _TWO_BYTES + (first - _TWO_BYTES << 8 | lengths[at + 1]), at + 2
    if at + 4 <= len(lengths):
        return lengths[at + 1] | lengths[at + 2] << 8 | lengths[at + 3] << 16, at + 4
    return -1, at


@kernel
def forward(block: Span[U8], values: Span[U8], text: Out[U8], lengths: Out[U8], sizes: Out[U32]) -> None:
    """The lengths go in the text if there is no buffer for them. sizes gets the bytes written to each."""
    coded = stack(U8, 256)
    _flag(values, coded)
    start = size = listed = 0
    for at in range(0, len(block), 64):
        ends = _run_ends(block, at)
        while ends:
            stop, ends, byte = at + trailing_zeros(ends) + 1, ends & ends - 1, block[start]
            text[size] = byte
            size += 1
            if not coded[byte]:
                if rarely(stop - start > 1):
                    fill(text[size : size + stop - start - 1], byte)
                    size += stop - start - 1
            elif len(lengths):
                listed = _put_length(lengths, listed, stop - start - 1)
            else:
                size = _put_length(text, size, stop - start - 1)
            start = stop
    sizes[0], sizes[1] = size, listed


@kernel
def inverse(text: Span[U8], lengths: Span[U8], values: Span[U8], out: Out[U8]) -> int:
    """Give -1 unless the runs fill out exactly."""
    coded = stack(U8, 256)
    _flag(values, coded)
    at = used = listed = 0
    while used < len(text):
        byte, used, extra = text[used], used + 1, 0
        if not coded[byte]:
            if at >= len(out):
                return -1
            out[at] = byte
        else:
            if len(lengths):
                extra, listed = _get_length(lengths, listed)
            else:
                extra, used = _get_length(text, used)
            if extra < 0 or at + extra >= len(out):
                return -1
            fill(out[at : at + extra + 1], byte)
        at += extra + 1
    return 0 if at == len(out) and listed == len(lengths) else -1
