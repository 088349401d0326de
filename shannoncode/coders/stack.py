"""Asymmetric numeral systems: a message is one number, which grows by a factor of 1/p with each symbol.

The number is a stack, so symbols come off in the reverse of the order in which they went on. Its low bits
are a quantile, which names the symbol on top. These steps serve Python's integers, a kernel's, and vectors.
"""

from typing import Any

State = Any


def push(state: State, quotient: State, start: State, frequency: State, precision: int) -> State:
    """Put a symbol on, given quotient = state // frequency: each coder has its own fastest way to divide."""
    return state + start + quotient * ((1 << precision) - frequency)


def top(state: State, precision: int) -> State:
    """The quantile of the symbol on top."""
    return state & ((1 << precision) - 1)


def pop(state: State, offset: State, frequency: State, precision: int) -> State:
    """The inverse of push, given offset = top(state) - start."""
    return frequency * (state >> precision) + offset
