"""Matches: if the last bytes occurred before, what followed them then is likely to follow now.

This reaches where hashed contexts cannot afford to, to repeats of any length. A match outlives a few wrong
guesses, because a changed word or number is often followed by more of the same text.
"""

from shannoncode.jit.scalars import I32, I64, U8, bit_length, leading_zeros, rarely, shift_right, where
from shannoncode.jit.spans import Out, Span, Table, prefetch, read

SHORT, LONG = 5, 16  # the bytes that must agree for each of the two matches to begin
NOTHING = 256  # what is expected without a match

_MULTIPLIER = 0x2545F4914F6CDD1D
_FORGIVEN_AFTER = 8  # right guesses in a row
_MOST_MISSES = 8
_PLACE_BITS = 25  # an entry is a place, below six bits of its hash that spare most needless looks at the past


# A match is four numbers: where its expected byte is (0 for no match), its right guesses in a row, its recent
# wrong ones, and a hash of the bytes before the last one.
SOURCE, LENGTH, MISSES, HASH = range(4)
MATCH_FIELDS = 4


def expected_byte(match: Span[I64], past: Span[U8]) -> int:
    return past[match[SOURCE]] if match[SOURCE] else NOTHING


def strength(match: Span[I64]) -> int:
    """The match's record in seven bits, or 0 if there is no match."""
    length = match[LENGTH]
    record = 1 + min(length, 16) + min(bit_length(length >> 3), 7) + 32 * min(match[MISSES], 3)
    return record if match[SOURCE] else 0


def _grade(state: int) -> int:
    record, bit = state >> 1 & 31, state & 1
    return 1 + bit + 2 * sum(record >= least for least in (2, 17, 20)) if record else 0


# A match's state is twice its strength, plus the answer that it expects. This sorts the states into nine grades.
GRADES = Table(U8, lambda: map(_grade, range(256)))


def follow(match: Out[I64], past: Span[U8]) -> None:
    """Move on, now that `past` has grown by a byte."""
    source = match[SOURCE]
    right = (past[source] == past[len(past) - 1]) & (source != 0)
    match[LENGTH] = where(right, match[LENGTH] + 1, 0)
    match[MISSES] = where(match[LENGTH] > _FORGIVEN_AFTER, 0, match[MISSES] + int(not right))
    match[SOURCE] = where((match[MISSES] > _MOST_MISSES) | (source == 0), 0, source + 1)


def seek(match: Out[I64], places: Out[I32], past: Span[U8], needed: int) -> None:
    """Note the present place. A weak match gives way to the last place that came after the same bytes."""
    at = len(past)
    if rarely(at < LONG):
        return
    # The last byte only picks an entry within a cache line, so that the line could be sent for a byte ago.
    entry, check = (match[HASH] >> 32 ^ past[at - 1] & 15) & (len(places) - 1), match[HASH] >> 26 & 63
    candidate, places[entry] = places[entry] ^ check << _PLACE_BITS, check << _PLACE_BITS | at
    if (match[LENGTH] < needed) & (candidate >= LONG) & (candidate < at) & (candidate != match[SOURCE]):
        agreeing = _agreeing(past, candidate, at)
        if agreeing >= needed:
            match[SOURCE], match[LENGTH], match[MISSES] = candidate, agreeing, 0

    last = read(past, at - 8, I64)
    key = read(past, at - LONG, I64) * _MULTIPLIER + last if needed == LONG else shift_right(last, 64 - 8 * (SHORT - 1))
    match[HASH] = (key ^ shift_right(key, 32)) * _MULTIPLIER
    prefetch(places, match[HASH] >> 32 & (len(places) - 1))


def _agreeing(past: Span[U8], first: int, second: int) -> int:
    """How many of the 16 bytes before two places agree, counting back."""
    near = leading_zeros(read(past, first - 8, I64) ^ read(past, second - 8, I64))
    far = leading_zeros(read(past, first - 16, I64) ^ read(past, second - 16, I64))
    return (near + (far if near == 64 else 0)) >> 3
