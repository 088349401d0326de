"""Numbers that may be exact, as fractions or decimals for the eye."""

import math
from collections.abc import Callable, Iterable
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction

_LONGEST_DENOMINATOR = 10**12  # beyond it, decimals are easier to read
_LONGEST_AT_A_GLANCE = 1000
_EXACT = Context(prec=MAX_PREC)
NONE = "–"  # in a cell that has nothing to show


def decimal(value: Fraction | float | None, places: int = 4) -> str:
    """What is too small for the places gets an exponent, unless it is only a float's rounding error."""
    if value is None:
        return NONE
    number = float(value)
    if (0 if isinstance(value, Fraction) else 1e-12) < abs(number) < 0.5 * 10**-places:
        return f"{number:.1e}"
    return f"{number:z.{places}f}".replace("inf", "∞")


def is_short_fraction(value: Fraction | float) -> bool:
    return isinstance(value, Fraction) and value.denominator < _LONGEST_DENOMINATOR


def brief(value: Fraction | float) -> str:
    """The fraction if there is a short one, or else four digits."""
    return str(value) if is_short_fraction(value) else f"{float(value):.4g}"


def short(value: Fraction | float | None) -> str:
    """A fraction that can be taken in at a glance, or else decimals."""
    return str(value) if isinstance(value, Fraction) and value.denominator <= _LONGEST_AT_A_GLANCE else decimal(value)


def decimals(value: Fraction, width: Fraction) -> str:
    """The value to as many places as tell apart the ends of an interval this wide."""
    places = 3 + math.ceil(math.log10(width.denominator) - math.log10(width.numerator))
    whole, part = divmod(round(value * 10**places), 10**places)
    return f"{whole}.{part:0{places}}".rstrip("0").rstrip(".")


def exact_decimal(value: Fraction) -> str:
    """All its decimals if they end, or else the fraction."""
    places = value.denominator.bit_length()
    scaled, rest = divmod(value.numerator * 10**places, value.denominator)
    return str(value) if rest else f"{Decimal(scaled).scaleb(-places, _EXACT).normalize(_EXACT):f}"


def are_decimals(probabilities: Iterable[Fraction | float]) -> bool:
    """Tenths and hundredths compare at a glance as decimals, and stay exact."""
    denominators = {getattr(probability, "denominator", 0) for probability in probabilities}
    terminate = all(denominator and 10**6 % denominator == 0 for denominator in denominators)
    return terminate and any(denominator % 5 == 0 for denominator in denominators)


def notation_for(probabilities: Iterable[Fraction | float]) -> Callable[[Fraction | float], str]:
    """One way to write them and their sums."""
    if are_decimals(probabilities):
        return lambda value: f"{float(value):f}".rstrip("0").rstrip(".")
    return brief


def in_full(value: Fraction | float) -> str:
    """7/4 = 1.75, or 23/11 ≈ 2.0909, or only the decimals."""
    if not isinstance(value, Fraction) or not is_short_fraction(value):
        return decimal(value)
    if value.denominator == 1:
        return str(value)
    return f"{value} = {exact_decimal(value)}" if 10**4 % value.denominator == 0 else f"{value} ≈ {decimal(value)}"
