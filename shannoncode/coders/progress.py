"""How a slow method says how far it is through a block, and learns that it should stop."""

import contextvars
from collections.abc import Callable

listener: contextvars.ContextVar[Callable[[int], None]] = contextvars.ContextVar("listener")


def advance(size: int) -> None:
    """Say that `size` more bytes of the block are done. The listener raises if the work is no longer wanted."""
    if notify := listener.get(None):
        notify(size)
