"""What an adaptive model asks of the range coder: bits, nibbles, and numbers as Elias gamma codes with learnt bits.

Each step encodes the value that it is given, or decodes one in its place, so that what calls it is written once.
"""

import math
from typing import NamedTuple

from shannoncode.coders.range_coder import Coder, code_bit, decode_interval, encode_interval, quantile
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import Pattern
from shannoncode.runtime.scalars import F64, U8, U16, bit_length, count_ones, divide, where
from shannoncode.runtime.spans import Out
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, mask_bits, multiply_high, reinterpret, shuffle, store

_PRECISION = 16
_LAST = Pattern([15] * 16)

_LEARNT_BITS = 6  # a number's later bits are as good as random
_SIZE_BITS = 5


class _Counter(Struct):
    zeros: int = field(U8)
    ones: int = field(U8)


class Tree(Struct):
    nodes: Out[_Counter] = field(_Counter, 1 << _LEARNT_BITS)


class NumberModel(Struct):
    """All zeros at first. Tree 0 is for a number's size in bits, and each other for the bits of that size."""

    trees: Out[Tree] = field(Tree, 1 << _SIZE_BITS)


class Stream(NamedTuple):
    data: Out[U8]
    decoding: bool
    bits: Out[F64]  # if it is not empty, the sum of -log2 of each probability goes here


def _charge(stream: Stream, frequency: int) -> None:
    if len(stream.bits):
        stream.bits[0] += _PRECISION - math.log2(float(frequency))


def code_flag(stream: Stream, coder: Coder, probability: int, bit: int) -> tuple[Coder, int]:
    coder, bit = code_bit(stream.data, coder, probability, bit, stream.decoding)
    _charge(stream, where(bit, probability, (1 << _PRECISION) - probability))
    return coder, bit


def code_nibble(stream: Stream, coder: Coder, cdf: Vector, nibble: int, room: Out[U16]) -> tuple[Coder, int, int]:
    """Give the nibble and its frequency too. cdf grows in every lane, and room[15] is 0.

    An interval ends at ceil(cdf * 2**16 / total). Rounding up lets the decoder scale the quantile, not the CDF.
    """
    store(room, 16, cdf)
    if stream.decoding:
        scaled = multiply_high(shuffle(cdf, cdf, _LAST), quantile(coder, _PRECISION))
        passed = reinterpret(where(cdf <= scaled, cdf | 0xFFFF, 0), U8)  # a mask of bytes is quicker to read out
        nibble = count_ones(mask_bits(passed > 127)) >> 1
    scale = divide(1 << 48, room[31])  # so fine that the two products below round as the true quotients do
    start = (room[15 + nibble] * scale + 0xFFFFFFFF) >> 32
    frequency = ((room[16 + nibble] * scale + 0xFFFFFFFF) >> 32) - start
    _charge(stream, frequency)
    if stream.decoding:
        return decode_interval(stream.data, coder, start, frequency, _PRECISION), nibble, frequency
    return encode_interval(stream.data, coder, start, frequency, _PRECISION), nibble, frequency


@outlined
def code_digits(stream: Stream, coder: Coder, tree: Tree, size: int, value: int) -> tuple[Coder, int]:
    """The low `size` bits of the value, highest first. They come back with a 1 above them."""
    node = 1
    for place in range(size - 1, -1, -1):
        if node >> _LEARNT_BITS:
            coder, bit = code_flag(stream, coder, 1 << 15, value >> place & 1)
        else:
            counter = tree.nodes[node]
            zeros, ones = counter.zeros, counter.ones
            probability = divide((2 * ones + 1) << 15, zeros + ones + 1)
            coder, bit = code_flag(stream, coder, probability, value >> place & 1)
            halve = int(zeros + ones >= 120)
            counter.zeros, counter.ones = (zeros >> halve) + 1 - bit, (ones >> halve) + bit
        node = 2 * node + bit
    return coder, node


def code_number(stream: Stream, coder: Coder, model: NumberModel, value: int) -> tuple[Coder, int]:
    """A number from 1 to 2**32 - 1: how many bits follow its leading 1, then those bits."""
    coder, size = code_digits(stream, coder, model.trees[0], _SIZE_BITS, bit_length(value) - 1)
    size -= 1 << _SIZE_BITS
    return code_digits(stream, coder, model.trees[size], size, value)
