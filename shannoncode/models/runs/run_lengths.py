"""How long is a run of a BWT output?

Lengths fall into 16 classes, coded in unary: "is it longer than this class?" is asked of each in turn. The logits
of all the answers are one vector, the sum of a row for each context: online logistic regression.
"""

import math
from typing import NamedTuple

from shannoncode.runtime.lanes import Lanes
from shannoncode.runtime.scalars import I16, I32, I64, U8, bit_length, where
from shannoncode.runtime.spans import Out, Table
from shannoncode.runtime.structs import Struct, field
from shannoncode.runtime.vectors import Vector, add_saturating, load, multiply_rounding, store

EXACT = 8  # lengths up to this have a class each; after that a class is an octave
LAST_CLASS = 15  # which has no upper end

_CLASSES = Lanes(I16, 16)
_EACH_CLASS = Table(I16, lambda: range(16))
_LEVELS = Table(U8, lambda: [0, 1, 2, 2, 2] + [3] * 11)
_PRIOR = Table(I16, lambda: [-1000] + [2900] * 7 + [-300] * 8)
_RATES = Table(I16, lambda: (20 + 9000 // (45 + math.isqrt(1 << bits)) for bits in range(32)))


class _Row(Struct):
    logits: Out[I16] = field(I16, 16)


class _History(Struct):
    last: int = field(I32)  # the number of the byte's last run
    levels: int = field(I32)  # of its last three
    mean_class: int = field(I64)  # in 160ths


class LengthModel(Struct):
    """All zeros at first."""

    by_byte: Out[_Row] = field(_Row, 256)
    by_recent: Out[_Row] = field(_Row, 256)
    by_history: Out[_Row] = field(_Row, 1024)
    by_surprise: Out[_Row] = field(_Row, 64)
    by_means: Out[_Row] = field(_Row, 256)
    histories: Out[_History] = field(_History, 256)


Rows = tuple[_Row, _Row, _Row, _Row, _Row]


class Past(NamedTuple):
    runs: int
    levels: int  # of the last three runs, the latest in the low two bits
    mean_age: int  # in 256ths
    bias: Vector


def start_past() -> Past:
    return Past(2, 0, 0, load(_CLASSES, _PRIOR, 0))


def class_of(length: int) -> int:
    return int(where(length <= EXACT, length - 1, min(4 + bit_length(length - 1), LAST_CLASS)))


def _age(history: _History, past: Past) -> int:
    """The size in bits of the number of runs since the byte's last, not counting the one that had to intervene."""
    return min(bit_length(max(past.runs - history.last - 2, 0)), 11)


def rows_for(model: LengthModel, past: Past, byte: int, surprise: int) -> Rows:
    """surprise is about the number of bits that the run's byte cost."""
    history = model.histories[byte]
    age = _age(history, past)
    return (
        model.by_byte[byte],
        model.by_recent[4 * past.levels + min(age, 3)],
        model.by_history[16 * history.levels + age],
        model.by_surprise[4 * min(surprise, 15) + (past.levels & 3)],
        model.by_means[16 * min(history.mean_class >> 6, 15) + min(past.mean_age >> 7, 15)],
    )


def predict_length(past: Past, rows: Rows) -> Vector:
    """For each class, the probability in 2**15 that a run which reaches it goes beyond it."""
    total = past.bias
    for row in rows:
        total = add_saturating(total, load(_CLASSES, row.logits, 0))
    # Squash: (1 - x)**8 is near enough to exp(-8x), and needs no table.
    tail = total ^ (total >> 15) ^ 32767
    for _ in range(3):
        tail = multiply_rounding(tail, tail)
    return ((tail >> 1) + 8) ^ (~total >> 15 & 32767)


def update_length(model: LengthModel, past: Past, rows: Rows, predicted: Vector, byte: int, found: int) -> Past:
    """Move the logit of each question that was asked towards its answer, by less as the runs go by."""
    classes = load(_CLASSES, _EACH_CLASS, 0)
    errors = where(classes > found, 0, where(classes < found, 32767 - predicted, -predicted))
    step = multiply_rounding(errors, _RATES[bit_length(past.runs)])
    for row in rows:
        store(row.logits, 0, add_saturating(load(_CLASSES, row.logits, 0), step))
    history, level = model.histories[byte], _LEVELS[found]
    mean_age = past.mean_age + ((256 * _age(history, past) - past.mean_age) >> 4)
    history.last, history.levels = past.runs, (history.levels << 2 | level) & 63
    history.mean_class += (160 * found - history.mean_class) * 3 >> 4
    return Past(past.runs + 1, (past.levels << 2 | level) & 63, mean_age, add_saturating(past.bias, step))
