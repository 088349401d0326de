"""BCJ (branch, call, jump) filters for x86 code, the idea of LZX's E8 translation and of 7-Zip's and xz's BCJ.

A call names its function by a distance, so no two calls to it look alike. By address, they all do. The formats of
`bwt` and `mix` each fix their own variant. Any bytes survive either, as neither changes what decides where it applies.
"""

from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.lanes import U8x32
from shannoncode.runtime.scalars import GOLDEN, I32, U8, U32, shift_right, swap_bytes, trailing_zeros
from shannoncode.runtime.spans import Out, Span, fill, read, stack, write
from shannoncode.runtime.vectors import load, mask_bits
from shannoncode.transforms.long_range import Match

_CALL, _JUMP = 0xE8, 0xE9  # opcodes, before a distance of four bytes
_LENGTH = 5
_NEAR = 1 << 24  # a real call goes less far than this
_RECENT_BITS = 11
_RECENT = 1 << _RECENT_BITS


def _next_branch(code: Span[U8], at: int, last_opcode: int) -> int:
    """The first near instruction from `at` on whose opcode is from _CALL to last_opcode, or -1."""
    while at <= len(code) - _LENGTH:
        if at + 32 <= len(code):
            found = mask_bits(load(U8x32, code, at) - _CALL <= last_opcode - _CALL)
            at += trailing_zeros(found | 1 << 31)
        if at > len(code) - _LENGTH or not _CALL <= code[at] <= last_opcode:
            at += 1
        elif -_NEAR <= read(code, at + 1, I32) < _NEAR:
            return at
        else:
            at += _LENGTH
    return -1


def _recurs(recent: Out[I32], value: int) -> int:
    slot = shift_right(value * GOLDEN, 64 - _RECENT_BITS)
    seen, recent[slot] = recent[slot] == value, value
    return int(seen)


@kernel
def is_x86(block: Span[U8]) -> int:
    """Whether calls repeat a recent address more often than a recent distance, by at least once in 4 kB."""
    addresses, distances = stack(I32, _RECENT), stack(I32, _RECENT)
    fill(addresses, -_NEAR)
    fill(distances, -_NEAR)
    lead, at = 0, _next_branch(block, 0, _CALL)
    while at >= 0:
        distance = read(block, at + 1, I32)
        lead += _recurs(addresses, distance + at) - _recurs(distances, distance)
        at = _next_branch(block, at + _LENGTH, _CALL)
    return int(lead > len(block) >> 12)


@kernel
def _convert_calls(code: Out[U8], sign: int, matches: Span[Match], matched: int) -> None:
    at = _next_branch(code, 0, _CALL)
    index = literals = missing = 0
    while at >= 0:
        while missing < matched and literals + matches[index].literals <= at:
            index, literals, missing = index + 1, literals + matches[index].literals, missing + matches[index].length
        write(code, at + 1, I32, (read(code, at + 1, I32) + sign * (at + missing) + _NEAR) % (2 * _NEAR) - _NEAR)
        at = _next_branch(code, at + _LENGTH, _CALL)


def forward_calls(code: memoryview, matches: memoryview, matched: int) -> None:
    """`bwt`'s filter, in place: calls get little-endian addresses of 25 bits.

    An address is a position in the whole block, so it counts the `matched` bytes that LZ77 has cut out of `code`.
    """
    _convert_calls(code, 1, matches, matched)


def inverse_calls(code: memoryview, matches: memoryview, matched: int) -> None:
    _convert_calls(code, -1, matches, matched)


def _swap_three(operand: int) -> int:
    return swap_bytes(operand) >> 40 & (_NEAR - 1)


@kernel
def _convert_branches(code: Out[U8], inverse: bool) -> None:
    at = _next_branch(code, 0, _JUMP)
    while at >= 0:
        operand = read(code, at + 1, U32)
        converted = (_swap_three(operand) - at) & (_NEAR - 1) if inverse else _swap_three(operand + at)
        write(code, at + 1, U32, operand & -_NEAR | converted)
        at = _next_branch(code, at + _LENGTH, _JUMP)


def forward_branches(code: memoryview) -> None:
    """`mix`'s filter, in place: calls and jumps get addresses of 24 bits, with the most telling byte first."""
    _convert_branches(code, False)


def inverse_branches(code: memoryview) -> None:
    _convert_branches(code, True)
