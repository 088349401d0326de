"""A quick look at whether a text is noise, so that the sort can be skipped."""

from shannoncode.coders.bwt.transform import count_bytes
from shannoncode.coders.bwt.valleys import SPREAD
from shannoncode.jit.kernel import kernel
from shannoncode.jit.scalars import U8, U16, U32, shift_right, trailing_zeros
from shannoncode.jit.spans import Out, Span, fill, read, stack
from shannoncode.jit.vectors import Lanes, load, mask_bits

SMALLEST_JUDGED = 1 << 15  # below this the tests are too weak to trust, and sorting is quick anyway

_BYTES = Lanes(U8, 32)
_TOLERANCE = 1.03  # so many more coincidences than chance gives are worth less than the model spends on learning


def _is_even(counts: Span[U32], size: int) -> bool:
    """Are two of the things counted about as likely to be equal as they would be by chance?"""
    coincidences = 0
    for at in range(len(counts)):
        coincidences += counts[at] * (counts[at] - 1)
    return float(coincidences) * len(counts) < _TOLERANCE * size * size


@kernel
def is_noise(text: Span[U8], table: Out[U32]) -> int:
    """Are its bytes and its pairs evenly spread, and does almost no word of four bytes come twice?

    table has room for len(text) / 8 entries, and for 2**16.
    """
    counts = stack(U32, 256)
    count_bytes(text, counts)
    if not _is_even(counts, len(text)):
        return 0
    pairs = table[: 1 << 16]
    fill(pairs, 0)
    for at in range(len(text) - 1):
        pairs[read(text, at, U16)] += 1
    if not _is_even(pairs, len(text) - 1):
        return 0
    words = table[: len(text) >> 3]
    fill(words, 0)
    sampled = again = 0
    for start in range(0, len(text) - 40, 32):
        chosen = mask_bits((load(_BYTES, text, start) ^ load(_BYTES, text, start + 1)) & 31 == 0)
        if chosen:
            word = read(text, start + trailing_zeros(chosen), U32)
            slot = shift_right(word * SPREAD, 32) * len(words) >> 32
            sampled, again = sampled + 1, again + int(words[slot] == word)
            words[slot] = word
    return int(200 * again < sampled)
