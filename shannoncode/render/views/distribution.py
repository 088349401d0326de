"""A distribution: each symbol's probability and ideal code length."""

import itertools

from shannoncode.measures import Distribution, entropy, information
from shannoncode.render.document import Paragraph, Part, Table, view
from shannoncode.render.text import symbol_label

_MOST_ROWS = 50
_LONGEST_FRACTION = 10**9  # beyond this denominator, decimals are easier to read


@view.register
def _(distribution: Distribution) -> list[Part]:
    rows = [
        (
            symbol_label(symbol),
            str(p) if getattr(p, "denominator", _LONGEST_FRACTION) < _LONGEST_FRACTION else f"{float(p):.6g}",
            f"{information(min(p, 1)):.4f}",
        )
        for symbol, p in itertools.islice(distribution.items(), _MOST_ROWS)
    ]
    shown = f"The first {_MOST_ROWS} of {len(distribution):,} symbols. " if len(distribution) > _MOST_ROWS else ""
    return [
        Table(("Symbol", "Probability", "Information\nbits"), rows, "<>>"),
        Paragraph(f"{shown}Entropy: {entropy(distribution):.4f} bits per symbol."),
    ]
