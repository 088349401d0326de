"""What each expert looks at. A context is any 32-bit summary of the past; equal contexts share their counters.

Each context costs a fetch from memory, so there are only twelve, and each kind of data has its own. "Order k" is
the last k bytes. The first eight of a kind also tell a mixer how familiar the situation is.
"""

from typing import NamedTuple

from shannoncode.jit.scalars import I64, U8, U16, bit_length, shift_right, unrolled, where
from shannoncode.jit.spans import Out, Span, Table
from shannoncode.jit.vectors import Vector, splat, with_lane
from shannoncode.models.mixing.counters import CONTEXTS, WORDS

TEXT, FIELDS, BINARY, RECORDS, SAMPLES, BASES = KINDS = range(6)

Contexts = tuple[int, int, int, int, int, int, int, int, int, int, int, int]

# What is kept in History.notes.
(
    _RECENT,  # the last eight bytes, the newest lowest
    _WORD,  # a hash of the word so far, or 0 between words
    _LAST_WORD,
    _SHAPE,  # the last eight runs of like characters
    _PUNCTUATION,
    _LINE,  # where this line starts
    _LAST_LINE,
    _FIELD,  # its number in the line
    _FIELD_HASH,
    _FIELD_START,
    _FIELD_ABOVE,  # where the last field with this number starts
    _BASES,
    _FIELD_STARTS,  # one for each number
) = range(13)
_MOST_FIELDS = 64
NOTES = _FIELD_STARTS + _MOST_FIELDS
FOLLOWERS = 1 << 16

_LETTER, _DIGIT, _SEPARATOR = 1 << 8, 1 << 9, 1 << 10
_NEWLINE, _SPACE = 10, 32


def _traits(byte: int) -> int:
    """Its flags, above a byte that stands for all like it. The bytes of UTF-8's longer characters count as letters."""
    character = bytes([byte])
    if byte >= 128:
        return _LETTER | (byte & 0xC0)
    if character.isalpha():
        return _LETTER | ord("a" if character.islower() else "A")
    if character.isdigit():
        return _DIGIT | ord("0")
    return byte | (_SEPARATOR if character in b"\t\n,;|" else 0)


_TRAITS = Table(U16, lambda: map(_traits, range(256)))


class History(NamedTuple):
    kind: int
    stride: int  # the bytes in a record, a row or a frame of samples
    notes: Out[I64]
    followers: Out[U16]  # for each pair of bytes, the two that followed it last


def blend(a: int, b: int) -> int:
    """A 32-bit hash of a's low 32 bits and all of b."""
    return shift_right(((a << 32) + b + 1) * 0x2545F4914F6CDD1D, 32)


def last_byte(history: History) -> int:
    return history.notes[_RECENT] & 255


def neighbourhood(history: History) -> int:
    """The last two bytes in eight bits: the later one if it is an ASCII character, or else the top half of each."""
    recent = history.notes[_RECENT]
    return recent & 255 if history.kind <= FIELDS and recent & 255 < 128 else (recent & 0xF0) | (recent >> 12 & 15)


def _order(recent: int, order: int) -> int:
    return recent & ((1 << 8 * order) - 1) if order <= 4 else blend(0, recent & ((1 << 8 * order) - 1))


def _back(past: Span[U8], distance: int) -> int:
    return past[len(past) - distance] if 0 < distance <= len(past) else 0


def _above(history: History, past: Span[U8]) -> int:
    """The column, the byte above it in the last line, and the byte before."""
    notes = history.notes
    column = len(past) - notes[_LINE]
    above = _back(past, notes[_LINE] - notes[_LAST_LINE])
    return min(column, 32) << 16 | above << 8 | (notes[_RECENT] & 255)


def _text(history: History, past: Span[U8], expected: int, followers: int) -> Contexts:
    """Prose, markup and source code."""
    notes = history.notes
    recent, word = notes[_RECENT], notes[_WORD]
    byte = recent & 255
    return (
        _order(recent, 2),
        _order(recent, 3),
        _order(recent, 4),
        _order(recent, 6),
        word,
        blend(word, notes[_LAST_WORD]),
        blend(followers, recent & 0xFFFF),
        blend(word, notes[_PUNCTUATION] & 0xFFFFFF),
        _above(history, past),
        blend(0, notes[_SHAPE] << 16),
        expected << 8 | byte,
        byte,
    )


def _fields(history: History, past: Span[U8], expected: int, followers: int) -> Contexts:
    """Lines of fields, as in CSV, JSON and logs."""
    notes = history.notes
    recent, field = notes[_RECENT], notes[_FIELD]
    byte, column = recent & 255, len(past) - notes[_FIELD_START]
    above = _back(past, notes[_FIELD_START] - notes[_FIELD_ABOVE])
    return (
        _order(recent, 2),
        _order(recent, 3),
        _order(recent, 6),
        blend(notes[_WORD], byte),
        blend(notes[_WORD], notes[_PUNCTUATION] & 0xFFFFFFFF),
        blend(notes[_FIELD_HASH], field),
        blend(0, notes[_SHAPE] << 16),
        blend(followers, recent & 0xFFFF),
        min(column, 16) << 16 | above << 8 | field,
        min(column, 255) << 16 | byte << 8 | field,
        _above(history, past),
        expected << 8 | byte,
    )


def _binary(history: History, past: Span[U8], expected: int, followers: int) -> Contexts:
    """Machine code and structures, where some of the last bytes are operands that are better skipped."""
    recent, phase = history.notes[_RECENT], len(past) & 3
    return (
        _order(recent, 2),
        _order(recent, 3),
        recent & 0xFF00FF00,
        recent & 0xF0F0F0F0,
        blend(0, recent & 0xE0E0E0E0E0E0),
        recent & 0xFFFF0000,
        (recent & 0xFF00FF) | phase << 8,
        (recent >> 56 & 255) << 16 | (recent >> 24 & 255) << 8 | phase,
        recent & 0xFF00,
        followers,
        expected << 8 | (recent & 255),
        _order(recent, 1),
    )


def _records(history: History, past: Span[U8], expected: int) -> Contexts:
    """Rows of a fixed length, as in tables, arrays and pictures."""
    recent, stride = history.notes[_RECENT], history.stride
    byte, column = recent & 255, len(past) % stride
    above, two_above = _back(past, stride), _back(past, 2 * stride)
    ahead = _back(past, stride - 1)
    return (
        _order(recent, 2),
        _order(recent, 6),
        recent & 0xFFFF00,
        _back(past, stride - 2) << 16 | ahead << 8 | above,
        two_above << 16 | byte << 8 | above,
        (ahead >> 2) << 16 | (byte >> 2) << 8 | above >> 2,
        column << 8 | above,
        column << 8 | ((2 * above - two_above) & 255),
        column,
        (above + byte) >> 1,
        expected << 8 | byte,
        byte,
    )


def _sample(past: Span[U8], distance: int) -> int:
    """The 16-bit sample that starts this far before the one that is being coded."""
    distance += len(past) & 1
    return _back(past, distance - 1) << 8 | _back(past, distance)


def _guess(past: Span[U8], sample: int, coarseness: int) -> int:
    """What a guess at a sample says of its low byte or, once that is known, of its high byte."""
    if len(past) & 1:
        return ((sample - past[len(past) - 1] + 128) >> 5 & 2047) << 1 | 1
    return (sample & 255) >> coarseness << 1


def _samples(history: History, past: Span[U8]) -> Contexts:
    """Little-endian 16-bit sound and pictures. A stride back is the same channel, or the row above."""
    recent, stride, phase = history.notes[_RECENT], history.stride, len(past) & 1
    above, two_above, three_above = _sample(past, stride), _sample(past, 2 * stride), _sample(past, 3 * stride)
    left, corner = _sample(past, 2), _sample(past, stride + 2)
    slope, left_slope = above - two_above, corner - _sample(past, 2 * stride + 2)
    roughness = bit_length(abs(slope) + abs(left - corner))
    return (
        _order(recent, 3),
        _order(recent, 6),
        _guess(past, above + slope, 0),
        _guess(past, 3 * slope + three_above, 0),
        _guess(past, left + above - corner, 0),
        _guess(past, above + (slope >> 1), 2) | roughness << 12,
        _guess(past, above + slope + left - corner - left_slope, 2),
        _guess(past, 2 * left - _sample(past, 4), 1),
        _guess(past, left + ((_sample(past, max(stride - 2, 2)) - corner) >> 1), 1),
        _guess(past, (3 * (left + above) - 2 * corner + 2) >> 2, 1),
        (recent & 255) << 1 | phase,
        len(past) % stride,
    )


def _bases(history: History, past: Span[U8]) -> Contexts:
    """DNA, at two bits a base, whatever the line breaks."""
    notes = history.notes
    bases = notes[_BASES]
    return (
        bases & 0xFFFF,
        bases & 0x3FFFF,
        bases & 0x3FFFFF,
        bases & 0xFFFFFF,
        bases & 0xFFFFFFFF,
        blend(0, bases & 0xFFFFFFFFFFF),
        _order(notes[_RECENT], 3),
        notes[_SHAPE] & 0xFFFFFF,
        min(len(past) - notes[_LINE], 255),
        bases & 0xFFF,
        (bases & 0xF) | (len(past) % 3) << 4,
        _order(notes[_RECENT], 1),
    )


def contexts_after(history: History, past: Span[U8], expected: int) -> Vector:
    """The contexts of the next byte, for which a match expects this one."""
    kind, followers = history.kind, history.followers[history.notes[_RECENT] & 0xFFFF]
    if kind == TEXT:
        chosen = _text(history, past, expected, followers)
    elif kind == FIELDS:
        chosen = _fields(history, past, expected, followers)
    elif kind == BINARY:
        chosen = _binary(history, past, expected, followers)
    elif kind == RECORDS:
        chosen = _records(history, past, expected)
    elif kind == SAMPLES:
        chosen = _samples(history, past)
    else:
        chosen = _bases(history, past)
    contexts = splat(WORDS, 0)
    for lane in unrolled(CONTEXTS):
        contexts = with_lane(contexts, lane, chosen[lane])
    return contexts


def remember(history: History, byte: int, size: int) -> None:
    """Take note of a byte, which has made the past `size` bytes long."""
    notes, pair = history.notes, history.notes[_RECENT] & 0xFFFF
    history.followers[pair] = history.followers[pair] << 8 | byte
    notes[_RECENT] = notes[_RECENT] << 8 | byte
    if BINARY <= history.kind <= SAMPLES:  # these need no more
        return
    traits, word = _TRAITS[byte], notes[_WORD]
    in_word = traits & (_LETTER if history.kind == TEXT else _LETTER | _DIGIT)
    notes[_LAST_WORD] = where((not in_word) & (word != 0), word, notes[_LAST_WORD])
    notes[_WORD] = where(in_word, blend(word, byte | 32 if byte < 128 else byte), 0)
    shape, like = notes[_SHAPE], traits & 255
    notes[_SHAPE] = where(like == (shape & 255), shape, shape << 8 | like)
    plain = (traits & (_LETTER | _DIGIT)) | (byte == _SPACE)
    notes[_PUNCTUATION] = where(plain, notes[_PUNCTUATION], notes[_PUNCTUATION] << 8 | byte)
    notes[_BASES] = where(traits & _LETTER, notes[_BASES] << 2 | (byte >> 1 & 3), notes[_BASES])
    notes[_FIELD_HASH] = blend(notes[_FIELD_HASH], byte)
    if traits & _SEPARATOR:
        field = min(notes[_FIELD] + 1, _MOST_FIELDS - 1)
        if byte == _NEWLINE:
            notes[_LAST_LINE], notes[_LINE], field = notes[_LINE], size, 0
        notes[_FIELD], notes[_FIELD_HASH], notes[_FIELD_START] = field, 0, size
        notes[_FIELD_ABOVE], notes[_FIELD_STARTS + field] = notes[_FIELD_STARTS + field], size
