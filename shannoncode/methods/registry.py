"""Every method that a block can be coded by, with what must be known of it before its module is imported."""

from collections.abc import Callable
from typing import NamedTuple

from shannoncode import methods, models
from shannoncode.methods.protocol import Recipe

MIB = 1 << 20
_NOTICEABLE_SECONDS = 0.05


class Method(NamedTuple):
    name: str
    number: int  # in a block's header
    recipe: Callable[[], Recipe]
    block_sizes: tuple[int, ...]  # the default, for each order that it takes
    largest_block: int
    speed: float  # in bytes a second, roughly
    model_orders: range = range(0)  # of the supplied models that it can code under

    def memory(self, size: int) -> int:
        """The bytes that one thread needs for a block, with the block itself in both forms."""
        return 3 * size + self.recipe().memory(size)

    def is_slow(self, size: int) -> bool:
        return size > self.speed * _NOTICEABLE_SECONDS

    def takes(self, model: "models.ByteModel") -> bool:
        return model.order in self.model_orders

    def __reduce__(self) -> tuple[Callable[[int], "Method"], tuple[int]]:
        """Methods are compared by identity, which must outlast a journey to a cluster's worker."""
        return _numbered, (self.number,)


STORED = Method("stored", 0, lambda: methods.stored, (), 32 * MIB, 1e10, range(256))
METHODS = {
    method.name: method
    for method in (
        Method("huffman", 1, lambda: methods.huffman, (2 * MIB,), 16 * MIB, 1e9, range(1)),
        Method("ans", 2, lambda: methods.ans, (2 * MIB, MIB, 4 * MIB), 16 * MIB, 1e9, range(256)),
        Method("arithmetic", 3, lambda: methods.arithmetic, (MIB, MIB, 4 * MIB), 16 * MIB, 2e8, range(256)),
        Method("lz", 6, lambda: methods.lz, (4 * MIB,), 16 * MIB, 3e8),
        Method("array", 7, lambda: methods.array, (4 * MIB,), 32 * MIB, 5e8),
        Method("bwt", 4, lambda: methods.bwt, (16 * MIB,), 16 * MIB, 2e7),
        Method("mix", 5, lambda: methods.mix, (32 * MIB,), 32 * MIB, 3e6),
    )
}
# Its payload holds an inner block, which has the recipe. container/long_blocks.py does the rest.
LONG = Method("long", 8, lambda: methods.stored, (), 32 * MIB, 1e9)
ARRAY, BWT = METHODS["array"], METHODS["bwt"]
# A reader that lacks bwt's later filters and flags would call a block of number 4 damaged. This one asks it to upgrade.
_LATER_BWT, _LAST_EARLY_FILTER = BWT._replace(number=9), 9
BY_NUMBER = {method.number: method for method in (STORED, LONG, _LATER_BWT, *METHODS.values())}


def as_written(method: Method, payload: memoryview) -> Method:
    """The method that the payload's header names."""
    return _LATER_BWT if method is BWT and payload[0] > _LAST_EARLY_FILTER else method


def _numbered(number: int) -> Method:
    return BY_NUMBER[number]


def label(name: str, order: int) -> str:
    """One word for a method and its order, which is accepted wherever a method's name is."""
    return f"{name}-o{order}" if order else name


LABELS = {label(m.name, order): (m, order) for m in METHODS.values() for order in range(len(m.block_sizes))}
