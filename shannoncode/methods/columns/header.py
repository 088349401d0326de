"""A column's header: its fields, and then each filter's taps."""

from shannoncode.coders.bits import whole_bytes
from shannoncode.coders.residuals.streams import get_fields, put_fields
from shannoncode.models.arrays.column import COLUMN_FIELDS, MOST_COUNT, Column
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.scalars import I64, U8
from shannoncode.runtime.spans import Out, Span, view
from shannoncode.sources.layouts import BFLOAT, FLOAT
from shannoncode.transforms.arrays.dictionary import MOST_ENTRIES
from shannoncode.transforms.arrays.elements import mantissa_bits
from shannoncode.transforms.arrays.prediction import MOST_ORDER, MOST_TAPS, NEAREST_TAP, SEGMENT, Filter
from shannoncode.transforms.arrays.representation import DICTIONARY, FIXED_POINT, INTEGER, SCALED, STORED

_FILTER_FIELDS = Filter.nbytes // 8
_MOST_STRIDE = _GREATEST_WEIGHT = 1 << 24


@outlined
def put_header(column: Column, out: Out[U8], at: int) -> int:
    fields = view(column, I64)
    writer = put_fields(out, (0, 8 * at), fields[:COLUMN_FIELDS])
    for start in range(COLUMN_FIELDS, len(fields), _FILTER_FIELDS):
        writer = put_fields(out, writer, fields[start : start + 1 + 2 * fields[start]])
    return whole_bytes(writer[1])


def _is_valid_filter(filter_: Filter, nearest: int, farthest: int) -> bool:
    for index in range(filter_.count):
        tap = filter_.taps[index]
        if not (nearest <= tap.lag <= farthest and -_GREATEST_WEIGHT <= tap.weight <= _GREATEST_WEIGHT):
            return False
        farthest = tap.lag - 1
    return True


def _is_valid(column: Column) -> bool:
    elements, representation = column.elements, column.representation
    size, mapping = elements.size, representation.mapping
    flags = elements.big_endian | column.is_dictionary | column.has_fill | column.corrected | column.wide | column.kept
    one_dimensional = column.lpc.count + column.channel.count + column.kept
    return (
        1 <= elements.count <= (MOST_ENTRIES if column.is_dictionary else MOST_COUNT)
        and (size == 1 or size == 2 or size == 4 or size == 8)
        and size <= elements.stride <= _MOST_STRIDE
        and 0 <= elements.kind <= BFLOAT
        and 0 <= flags <= 1
        and 0 <= mapping <= STORED
        and (not INTEGER < mapping < DICTIONARY or (elements.kind >= FLOAT and size >= (4 if mapping == SCALED else 2)))
        and 0 <= representation.shift <= mantissa_bits(elements)
        and 0 <= representation.top < 1 << 11
        and not (mapping == FIXED_POINT and representation.multiple)
        and not (column.is_dictionary and mapping >= DICTIONARY)
        and 0 <= column.raw_bytes <= size * elements.count
        and 0 <= column.order <= MOST_ORDER
        and not (column.wide and (size < 8 or column.rows.count + one_dimensional))
        and not (column.has_fill and one_dimensional)
        and _is_valid_filter(column.rows, NEAREST_TAP, MOST_COUNT)
        and _is_valid_filter(column.lpc, 1, SEGMENT - 1)
        and _is_valid_filter(column.channel, 0, 0)
    )


@outlined
def get_header(packed: Span[U8], at: int, column: Column) -> int:
    """Give the header's end, or -1 if it is not valid."""
    fields = view(column, I64)
    position = get_fields(packed, 8 * at, fields[:COLUMN_FIELDS])
    for start in range(COLUMN_FIELDS, len(fields), _FILTER_FIELDS):
        position = get_fields(packed, position, fields[start : start + 1])
        if not 0 <= fields[start] <= MOST_TAPS:
            return -1
        position = get_fields(packed, position, fields[start + 1 : start + 1 + 2 * fields[start]])
    return whole_bytes(position) if position <= 8 * len(packed) and _is_valid(column) else -1
