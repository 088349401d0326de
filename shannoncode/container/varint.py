"""Unsigned LEB128: seven bits a byte, lowest first. The top bit says that more follow."""

from typing import Any

LONGEST_VARINT = 9


def varint(number: int) -> bytes:
    return b"%c" % number if number < 0x80 else b"%c%b" % (number & 0x7F | 0x80, varint(number >> 7))


def varint_length(number: int) -> int:
    return (number.bit_length() + 6) // 7 or 1


def varint_at(data: Any, at: int) -> tuple[int, int]:
    """The number, or -1 if it is cut short or too long, and where it ends. The search for headers compiles it too."""
    number = shift = 0
    while at < len(data) and shift < 7 * LONGEST_VARINT:
        byte = data[at]
        if byte < 0x80:
            return number | byte << shift, at + 1
        number, shift, at = number | (byte & 0x7F) << shift, shift + 7, at + 1
    return -1, at
