"""The one place where an argument becomes an array, and where its mask is read.

np.asarray alone would drop a mask, take a mapping for its keys, and wrap a sparse matrix or a generator as one object.
A masked element is a missing value: among symbols it is the missing symbol, and among numbers it is left out.
"""

import functools
import math
from collections.abc import Iterator, Mapping, ValuesView
from typing import Any

import numpy as np
import numpy.ma  # now, as a call could interrupt NumPy's own import on first use
from numpy.typing import NDArray

from shannoncode.errors import ArgumentError, LimitError
from shannoncode.measures.kinds import is_data_frame, is_missing, require_ordered

Mask = NDArray[np.bool_] | None  # None where nothing is masked

FEWEST_SAMPLES = 10  # of a continuous variable
_MOST_SPARSE_CELLS = 1 << 27


def _is_tensor(values: Any) -> bool:
    """Whether it is one of PyTorch's."""
    return hasattr(type(values), "detach") and hasattr(values, "requires_grad")


def _dense(values: Any, name: str) -> Any:
    """The values in a form that NumPy reads as they are meant."""
    if hasattr(type(values), "toarray"):  # the type is asked, as a Series gives its rows as attributes
        if math.prod(values.shape) > _MOST_SPARSE_CELLS:
            raise LimitError(
                f"{name} is a sparse matrix of {math.prod(values.shape):,} cells, and the limit is "
                f"{_MOST_SPARSE_CELLS:,}. Pass it some rows at a time."
            )
        return values.toarray()
    if _is_tensor(values):  # NumPy has no bfloat16, and float32 holds it exactly
        return values.detach().float() if str(values.dtype).endswith("bfloat16") else values.detach()
    if isinstance(values, list | tuple) and values and _is_tensor(values[0]):
        return [_dense(value, name) for value in values]
    if isinstance(values, Mapping):
        raise ArgumentError(f"{name} must be a sequence or an array, not a mapping. Pass its values, in order.")
    require_ordered(values, name)
    return list(values) if isinstance(values, Iterator | ValuesView) else values


def unmasked(values: Any, name: str) -> tuple[NDArray[Any], Mask]:
    """A plain array, and which of its elements are masked. A record is masked if any of its fields is."""
    if type(values) is np.ndarray:
        return values, None
    values = _dense(values, name)
    try:
        if isinstance(values, list | tuple) and np.ma.MaskedArray in map(type, values):
            values = np.ma.stack(values)
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{name} cannot be read as an array, with rows of equal length: {error}") from error
    if not isinstance(values, np.ma.MaskedArray):
        return array, None
    mask = np.ma.getmaskarray(values)
    mask = mask != np.zeros((), mask.dtype)
    return array, np.asarray(mask) if mask.any() else None


def masked_numbers(values: Any, name: str, fill: float) -> tuple[NDArray[Any], Mask]:
    """Real numbers, in the precision that they came in, with `fill` in place of those that are masked."""
    array, mask = unmasked(values, name)
    if array.dtype.kind == "V" and np.can_cast(array.dtype, np.float32):  # bfloat16 and its kin, from ml_dtypes or JAX
        array = array.astype(np.float32)
    if mask is not None and array.dtype.kind in "biufO":
        array = np.where(mask, fill, array)
    if array.dtype.kind == "O" and not any(isinstance(value, str | bytes) for value in array.flat):
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError, OverflowError) as error:
            raise ArgumentError(f"{name} must be numbers, in rows of equal length: {error}") from error
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"{name} must be real numbers, but holds {array.dtype.name} values.")
    return array, mask


def numbers(values: Any, name: str) -> NDArray[Any]:
    """Real numbers, of which none can be left out."""
    array, mask = masked_numbers(values, name, 0)
    if mask is not None:
        raise ArgumentError(f"{name} cannot have masked values: each one is needed. Fill them in, or leave them out.")
    return array


def weights(values: Any, name: str) -> NDArray[Any]:
    """Probabilities or counts. To leave a symbol out is to give it 0."""
    return masked_numbers(values, name, 0)[0]


def _is_margin(label: Any, rows: NDArray[Any]) -> bool:
    """Whether the last row is the total of the others, and says so, as in a crosstab with margins."""
    name = str(label[0] if isinstance(label, tuple) else label).lower()
    return (
        name in ("all", "total", "sum") and rows.dtype.kind in "iuf" and np.allclose(rows[:-1].sum(0), rows[-1], 1e-9)
    )


def cells(table: Any, name: str) -> tuple[list[Any], NDArray[Any]]:
    """The labels along each axis of a table of weights, and its cells. Fractions stay as they are."""
    array, mask = unmasked(table, name)
    if array.ndim < 2:
        raise ArgumentError(f"{name} has shape {array.shape}, but needs rows and columns.")
    values = array if mask is None else np.where(mask, 0, array)
    axes = list(getattr(table, "axes", map(range, array.shape)))
    for axis, labels in enumerate(axes):
        if len(labels) > 1 and _is_margin(labels[-1], np.moveaxis(values, axis, 0)):
            axes[axis], values = labels[:-1], np.delete(values, -1, axis)
    return axes, values


def remasked(values: Any, *masks: Mask) -> Any:
    """Results, masked wherever one of the arguments that they came from was."""
    present = [np.broadcast_to(mask, np.shape(values)) for mask in masks if mask is not None]
    return np.ma.array(values, mask=functools.reduce(np.logical_or, present), copy=True) if present else values


def _record(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(map(_record, value)) if isinstance(value, tuple | list) else None if is_missing(value) else value


def symbols(values: Any, name: str) -> NDArray[Any]:
    """An array whose elements are equal where the observations are. A masked one is None, and a record a tuple."""
    array, mask = unmasked(values, name)
    if array.dtype.names:
        records = (values if mask is not None else array).ravel().tolist()
        return np.fromiter(map(_record, records), object, array.size).reshape(array.shape)
    if array.dtype.kind == "f" and "int" in str(getattr(values, "dtype", getattr(values, "type", ""))).lower():
        # A column of whole numbers with gaps comes as floats, which would merge large neighbours.
        return np.array(values.to_pylist() if hasattr(values, "to_pylist") else list(values), object)
    return array if mask is None else np.where(mask, None, array.astype(object))  # type: ignore[call-overload]


def require_same_columns(first: Any, second: Any, names: str) -> None:
    """Columns are paired by position, which is a mistake where two tables name the same ones in different orders."""
    if is_data_frame(first) and is_data_frame(second):
        ours, theirs = (list(getattr(table, "column_names", table.columns)) for table in (first, second))
        if ours != theirs and set(ours) == set(theirs):
            raise ArgumentError(f"{names} have their columns in different orders. Put them in the same one.")
