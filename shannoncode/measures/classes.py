"""Labels beside predictions over classes: lined up, checked, and priced a batch at a time."""

import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shannoncode import measures
from shannoncode.errors import ArgumentError, whole_number
from shannoncode.measures.arrays import Floats, require_all, row_name
from shannoncode.measures.checks import allowance_for, checked_probabilities
from shannoncode.measures.floats import quiet_floats
from shannoncode.measures.inputs import Mask, masked_numbers, require_same_columns

_VALUES_AT_ONCE = 1 << 17  # a batch of doubles that stays in the cache, however large the logits are
_ANOTHER_AXIS = "If the classes are not along that axis, pass axis."


class _Default(int): ...


LAST_AXIS = _Default(-1)  # as a default, it can be told from a caller's own −1


def weighted(weights: Any, nats: Any) -> Any:
    """What never happens costs nothing, even at an infinite price."""
    return weights * np.where(weights > 0, nats, 0)


def _table(batch: NDArray[Any]) -> NDArray[Any]:
    """Where the classes lie far apart in memory they stay so, as a transposing copy is slower than the softmax."""
    if batch.strides[-1] <= batch.strides[-2]:
        return batch.reshape(-1, batch.shape[-1])
    return np.moveaxis(batch, -1, 0).reshape(batch.shape[-1], -1).T


def _tables(array: NDArray[Any], most: int) -> Iterator[NDArray[Any]]:
    """The rows along the last axis, in batches. Whatever the layout, only a batch is ever copied."""
    if array.ndim == 1:
        yield array[np.newaxis]
    elif array.size:
        step = most // array[0].size
        for at in range(0, len(array), max(step, 1)):
            yield from [_table(array[at : at + step])] if step else _tables(array[at], most)


class Predictions:
    """With the classes moved to the last axis. `shape` is that of the observations, and `kept` says which count."""

    def __init__(self, labels: Any, predictions: Any, axis: int, ignore_index: int | None, from_logits: bool) -> None:
        require_same_columns(labels, predictions, "labels and predictions")
        predicted, no_prediction = masked_numbers(predictions, "predictions", -math.inf if from_logits else 0)
        truth, no_label = masked_numbers(labels, "labels", 0)
        if not predicted.ndim or not predicted.shape[whole_number(axis, "axis", -predicted.ndim, predicted.ndim - 1)]:
            raise ArgumentError("predictions must have a value for each class, along `axis`.")
        self._predicted, self._from_logits = np.moveaxis(predicted, axis, -1), from_logits
        self.shape, self.classes = self._predicted.shape[:-1], self._predicted.shape[-1]
        self._given = {"labels": labels, "predictions": predictions}
        self.soft = truth.shape == predicted.shape
        self.masked = np.zeros(self.shape, bool)
        self._leave_out(no_prediction, axis)
        ignored = np.zeros(self.shape, bool)
        if ignore_index is not None:
            ignore_index = whole_number(ignore_index, "ignore_index", -(2**63))
        if self.soft:
            if ignore_index is not None and 0 <= ignore_index < self.classes:
                raise ArgumentError("ignore_index needs labels that are class indices. Give the class a weight of 0.")
            self._leave_out(no_label, axis)
            self.labels = np.moveaxis(truth, axis, -1)
        else:
            self._require_indices(truth.shape, predicted.shape, axis)
            truth = truth.reshape(self.shape)
            self._leave_out(None if no_label is None else no_label.reshape(*self.shape, 1), -1)
            if ignore_index is not None:
                ignored = truth == ignore_index
            is_class = (truth >= 0) & (truth < self.classes)
            if truth.dtype.kind == "f":
                is_class &= np.floor(truth) == truth
            need = f"a class from 0 to {self.classes - 1}, or ignore_index"
            require_all(is_class | ignored, truth, "labels", need)
            self.labels = np.where(ignored, 0, truth).astype(np.intp, order="C")
        self.kept = np.asarray(~(self.masked | ignored), order="C")

    def _leave_out(self, mask: Mask, axis: int) -> None:
        if mask is not None:
            self.masked |= mask.all(axis=axis)

    def _require_indices(self, labels: tuple[int, ...], whole: tuple[int, ...], axis: int) -> None:
        """PyTorch has its classes along axis 1. Predictions can show that by their sums, but logits cannot."""
        ours = axis % len(whole)
        fitting = [
            at
            for at in range(len(whole))
            if labels in (whole[:at] + whole[at + 1 :], (*whole[:at], 1, *whole[at + 1 :]))
        ]
        if ours not in fitting:
            hint = f" If the classes are along axis {fitting[-1]}, pass axis={fitting[-1]}." if fitting else ""
            raise ArgumentError(
                f"labels have shape {labels}, but must be {self.shape} for indices or {whole} for probabilities.{hint}"
            )
        if axis is LAST_AXIS and self._from_logits and ours > 1 and 1 in fitting:
            warnings.warn(
                f"logits of shape {whole} could have their classes along axis 1, as in PyTorch, but the last was "
                "taken. Pass axis=1 or axis=-1.",
                stacklevel=4,
            )

    def _require_distributions(self, table: NDArray[Any], rows: slice, name: str, hint: str) -> None:
        allowance = allowance_for(self._given[name], self.classes)
        sound = (np.abs(table.sum(axis=1, dtype=np.float64) - 1) <= allowance) & (table.min(axis=1) >= 0)
        for row in np.flatnonzero(self.kept.reshape(-1)[rows] & ~sound).tolist():
            place = row_name(name, rows.start + row, self.shape)
            checked_probabilities(range(self.classes), table[row].tolist(), place, allowance, f"{hint} {_ANOTHER_AXIS}")

    def _surprisal(self, table: NDArray[Any], rows: slice, *wanted: NDArray[Any]) -> list[Floats]:
        """−log q for some or all of each row's predictions."""
        if not self._from_logits:
            hint = "For logits, pass from_logits=True."
            self._require_distributions(table, rows, "predictions", hint)
            return [-np.log(np.minimum(values, 1), dtype=np.float64) for values in wanted]
        greatest, others = measures.softmax.log_sum_exp(table)
        if (unsound := np.isnan(others) & self.kept.reshape(-1)[rows]).any():
            place = row_name("predictions", rows.start + int(unsound.argmax()), self.shape)
            raise ArgumentError(f"{place} has no softmax. Its greatest logit must be finite, and none may be NaN.")
        return [greatest[:, None] - values + others[:, None] for values in wanted]

    def nats(self, weights: Floats, smoothing: float) -> Floats:
        """Σ w·y·(−log q) for each observation, after `smoothing` of y is spread over all classes. 0 if not kept."""
        nats, done = np.empty(math.prod(self.shape)), 0
        in_place = self._predicted.flags.c_contiguous and self.classes > 64 and not (self.soft or smoothing)
        most = _VALUES_AT_ONCE * (16 if in_place else 1)  # with no doubles to keep in the cache, fewer calls are better
        soft_labels = _tables(self.labels, most)
        with quiet_floats():
            for table in _tables(self._predicted, most):
                rows, done = slice(done, done + len(table)), done + len(table)
                if self.soft:
                    truth, hint = next(soft_labels), "For class indices, leave out the class axis."
                    self._require_distributions(truth, rows, "labels", hint)
                    shares, values = truth * weights, table
                else:
                    indices = self.labels.reshape(-1, 1)[rows]
                    shares, values = weights[indices], table[np.arange(len(table))[:, None], indices]
                surprisals = self._surprisal(table, rows, values, *[table] * bool(smoothing))
                nats[rows] = weighted(shares * (1 - smoothing), surprisals[0]).sum(axis=1)
                if smoothing:
                    nats[rows] += weighted(weights, surprisals[1]).mean(axis=1) * smoothing
        return np.where(self.kept, nats.reshape(self.shape), 0.0)
