"""What every per-symbol model has: a shape of predictions, and its parameters in parts for the kernels."""

import abc
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shannoncode.errors import ArgumentError
from shannoncode.measures.arrays import numbers

Shape = tuple[int, ...]

SYMBOLS_AT_ONCE = 1 << 14  # few enough that they, their parameters and their shares stay in the cache


class Plan(NamedTuple):
    """A model laid over a message."""

    kind: str  # which kernels read the parameters: "rows", "trees" or "curve"
    step: int  # the most symbols in one part
    part: Callable[[int, int], tuple[Any, ...]]  # the kernels' arguments for the symbols from start to stop


def as_array(values: Any, name: str) -> NDArray[Any]:
    """Real numbers from a list, an array or a CPU tensor, with no copy where there need be none."""
    if hasattr(values, "detach") and hasattr(values, "requires_grad"):
        values = values.detach()
        if str(values.dtype).endswith("bfloat16"):  # NumPy has no such type, and float32 holds it exactly
            values = values.float()
    return numbers(values, name)


def spread(values: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """One of the values for each place in the shape, in a line."""
    if values.size == 1 and len(shape) != values.ndim:
        values = values.reshape(())
    return (values if values.shape == shape else np.broadcast_to(values, shape)).reshape(-1)


class SymbolModel(abc.ABC):
    """Predictions in some shape, which is broadcast over the symbols. The shape () is one prediction for all."""

    shape: Shape

    @abc.abstractmethod
    def plan(self, shape: Shape) -> Plan:
        """For a shape to which the model's own can be broadcast."""

    @abc.abstractmethod
    def check(self, shape: Shape, at: int) -> None:
        """Raise an ArgumentError if the prediction for that place is not a distribution."""

    @abc.abstractmethod
    def objection(self, symbol: int) -> str:
        """Why a sound prediction has no share for the symbol, and the way out."""

    @abc.abstractmethod
    def information(self, symbols: Any) -> NDArray[np.float64]:
        """The ideal code length of each symbol, −log₂ Q(symbol), in bits."""

    def indexes(self, symbols: Any) -> NDArray[Any]:
        """The integers that are coded for the symbols, in their shape."""
        if isinstance(symbols, bytes):
            symbols = memoryview(symbols)
        elif hasattr(symbols, "__next__"):
            symbols = list(symbols)
        try:
            array = as_array(symbols, "the symbols")
        except ArgumentError as error:
            raise ArgumentError(
                f"{str(error).rstrip('.')}. For symbols other than integers, use a Distribution."
            ) from error
        if array.dtype.kind == "f" or (array.dtype.kind == "u" and array.itemsize == 8):
            whole = (np.floor(array) == array) & (np.abs(array) < np.float64(2**63))
            if not whole.all():
                raise ArgumentError(f"symbol {array[~whole][0]} is not a 64-bit integer. Round or rescale the symbols.")
        return array

    def symbols(self, indexes: NDArray[np.int64]) -> Any:
        """The inverse of `indexes`."""
        return indexes if indexes.ndim else int(indexes)

    def identities(self, indexes: NDArray[np.int64]) -> NDArray[np.int64]:
        """What a message's checksum covers: for each symbol, a number that does not depend on the model."""
        return indexes
