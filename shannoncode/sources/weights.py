"""A distribution written by hand, on the command line or in a file.

Whole numbers are counts. Anything else is a probability, and those must sum to 1. Either way the result is exact.
"""

import json
import math
import re
import string
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from shannoncode.errors import ArgumentError
from shannoncode.measures import Distribution
from shannoncode.measures.checks import rounding_allowance
from shannoncode.sources.delimited import QUOTED, SEPARATORS, Row, find_separators, rows
from shannoncode.sources.streams import Source, chunks, name_of
from shannoncode.sources.text import decode
from shannoncode.sources.typed_numbers import is_number, may_be_thousands, parse_number

LARGEST_FILE = 16 << 20
MOST_DENOMINATOR_BITS = 4096  # enough for any mix of doubles written out in decimal

_SPELLED = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "␣": " "}
_PAIR = re.compile(r"(.[^=]*?)\s*=\s*([^\s=;]+?)(?:[,;]\s*(?=\D|\d+=|$)|,?\s+|$)", re.DOTALL)
_JSON = re.compile(r"""\s*(\{\s*["'}/]|\[\s*[\[{"\d])""")
WEIGHT_TITLE = re.compile(r"\W*([pqnw]\b(?!/a)|prob|count|freq|weight|share|percent|occurrence)", re.IGNORECASE)
_SYMBOL_TITLE = re.compile(r"\W*(sym|char|letter|token|word|outcome|byte)", re.IGNORECASE)
_NOT_A_TITLE = re.compile(r".*\d.*|\W*(nan?|n/a|null|none|inf|infinity)\W*|\W+", re.IGNORECASE | re.DOTALL)


class SumError(ArgumentError):
    """Probabilities that do not sum to 1. A caller that can normalise them adds how to ask for that."""


def wrong_sum(name: str, total: Fraction) -> SumError:
    shown = f"{float(total):.7g}" if total < 1e300 else "far more"
    return SumError(f"{name} sum to {shown}, not 1. Correct them (1/3 is exact), or give whole-number counts.")


class _Entry(NamedTuple):
    symbol: str
    weight: str


def _weight(entry: _Entry) -> Fraction:
    weight = parse_number(entry.weight)
    if weight is None or weight < 0:
        raise ArgumentError(
            f"symbol {entry.symbol[:40]!r} has the weight {entry.weight[:40]!r}, but needs a number of 0 or more,"
            " such as 3, 0.25, 1/4 or 25%."
        )
    return weight


def common_denominator(weights: Iterable[Fraction]) -> int:
    common = 1
    for each in {weight.denominator for weight in weights}:
        if (common := math.lcm(common, each)).bit_length() > MOST_DENOMINATOR_BITS:
            raise ArgumentError(f"the common denominator needs over {MOST_DENOMINATOR_BITS} bits. Write decimals.")
    return common


def _distribution(entries: Sequence[_Entry], normalize: bool) -> Distribution:
    if not entries:
        raise ArgumentError("there are no weights. Give each symbol a probability or a count.")
    weights: dict[str, Fraction] = {}
    for entry in entries:
        if entry.symbol in weights:
            raise ArgumentError(f"symbol {entry.symbol!r} is listed twice. Give each symbol one weight.")
        weights[entry.symbol] = _weight(entry)
    denominator = common_denominator(weights.values())
    counts = {symbol: weight.numerator * denominator // weight.denominator for symbol, weight in weights.items()}
    total = Fraction(sum(counts.values()), denominator)
    if abs(total - 1) > rounding_allowance(len(entries)):
        decimals = any(weights[symbol].denominator > 1 and not may_be_thousands(text) for symbol, text in entries)
        for symbol, text in entries:
            if may_be_thousands(text) and not (normalize and decimals):
                raise ArgumentError(
                    f"symbol {symbol!r} has the weight {text.strip()}, whose point may mark decimals or thousands."
                    " Write counts without a point, or probabilities that sum to 1."
                )
        if not normalize and (denominator > 1 or any("%" in text for _, text in entries)):
            raise wrong_sum("the probabilities", total)
    return Distribution.from_counts(counts)


def _symbol(text: str) -> str:
    """Spaces around a symbol are padding, unless they are all there is."""
    text = text.strip(" \t\xa0") or text[:1]
    return _SPELLED.get(text, text)


def _pairs(word: str) -> Iterator[_Entry]:
    at = 0
    while at < len(word):
        pair = _PAIR.match(word, at)
        if pair is None:
            raise ArgumentError(f"{word[at : at + 40]!r} is not SYMBOL=WEIGHT. Write it like a=1/2, a=0.5 or a=50%.")
        yield _Entry(_symbol(pair[1]), pair[2])
        at = pair.end()


def default_names(count: int) -> list[str]:
    return list(string.ascii_lowercase[:count]) if count <= 26 else [f"x{number + 1}" for number in range(count)]


def parse_weights(words: Iterable[str] | str, normalize: bool = False) -> Distribution:
    """The distribution that `a=1/2 b=0.25 c=25%` or `a=2 b=1 c=1` means. Bare numbers are named a, b, c, ...

    With `normalize`, probabilities that do not sum to 1 are divided by their sum.
    """
    words = [words] if isinstance(words, str) else list(words)
    if any("=" in word for word in words):
        return _distribution([entry for word in words for entry in _pairs(word)], normalize)
    bare = [text.rstrip(",") for word in words for text in word.replace(";", " ").split()]
    if len(bare) == 1 and parse_number(bare[0]) != 1:  # one weight is no distribution, so its commas part a list
        bare = bare[0].split(",")
    return _distribution([*map(_Entry, default_names(len(bare)), bare)], normalize)


def _columns(titles: Sequence[str]) -> tuple[int, int] | None:
    """Where the symbols and the weights are, if these titles say so. A count is more exact than a probability."""
    weights = [at for at, title in enumerate(titles) if WEIGHT_TITLE.match(title)]
    others = [at for at in range(len(titles)) if at not in weights]
    if not weights or not others:
        return None
    symbols = [at for at in others if _SYMBOL_TITLE.match(titles[at])]
    if not symbols and any(is_number(titles[at]) for at in others):
        return None  # the letter p or the word "count", with its weight
    symbols = symbols or [at for at in others if titles[at].strip()] or others
    return symbols[0], next((at for at in weights if "count" in titles[at].lower()), weights[0])


def _json_entry(item: Any) -> _Entry:
    """An object is a tuple of pairs here, so that a repeated key is seen."""
    if isinstance(item, tuple) and (columns := _columns([key for key, _ in item])):
        item = [item[at][1] for at in columns]
    if not (isinstance(item, list) and len(item) == 2 and isinstance(item[0], str)) or isinstance(item[1], tuple):
        raise ArgumentError('the JSON is not a table of weights. Write it like {"a": 0.5, "b": 0.5}.')
    return _Entry(item[0], item[1] if isinstance(item[1], str) else json.dumps(item[1]))


def _json_entries(text: str) -> list[_Entry]:
    try:
        table = json.loads(text, object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f'it is not valid JSON ({error}). Write it like {{"a": 0.5, "b": 0.5}}.') from None
    if isinstance(table, tuple):
        inner = [value for key, value in table if isinstance(value, tuple | list) and WEIGHT_TITLE.match(key)]
        table = inner[0] if len(inner) == 1 else table
    if isinstance(table, tuple):
        return [_json_entry(list(pair)) for pair in table]
    return [*map(_json_entry, table if isinstance(table, list) else [table])]


def _entry(row: Row, separator: str, columns: tuple[int, int], width: int) -> _Entry:
    cells = row.cells
    if cells[:2] == ["", ""] and (separator != " " or len(cells) == 3):  # the separator itself, without quotes
        cells = [separator, *cells[2:]]
    elif separator == " ":
        cells = [cell for cell in cells if cell]
    if any(map(str.strip, cells[width:])):
        raise ArgumentError(
            f"line {row.line:,} has {len(cells)} cells, not {width}. Title the columns symbol and weight,"
            " and put a number with a decimal comma in double quotes."
        )
    symbol, weight = columns
    if len(cells) <= max(columns) or not cells[symbol]:
        raise ArgumentError(
            f"line {row.line:,}, {separator.join(row.cells)[:40]!r}, needs a symbol and a weight. Remove it if it is"
            " not a row of the table, and put a space or a quote in double quotes."
        )
    return _Entry(_symbol(cells[symbol]), cells[weight])


def _is_heading(cells: Sequence[str]) -> bool:
    """A title or a header has words where a row of the table has its weight."""
    if len(cells[0].strip()) == 1 and not any(map(str.strip, cells[2:])):  # a symbol, whatever became of its weight
        return False
    return not any(_NOT_A_TITLE.fullmatch(cell) for cell in cells[1:] if cell.strip())


def _table_entries(text: str) -> list[_Entry]:
    separator = [*find_separators(text, SEPARATORS + "=:"), " "][0]
    table = list(rows(text, separator))
    if any("\n" in cell and separator in cell for row in table for cell in row.cells):  # two symbols with a quote each
        table = list(rows(text, separator, "none"))
    table = [row for row in table if not re.match(r"#\s*[^\W\d]", separator.join(row.cells))]
    header = next((at for at, row in enumerate(table[:20]) if _columns(row.cells)), None)
    if header is None:
        start = next((at for at, row in enumerate(table) if not _is_heading(row.cells)), len(table))
        if start == len(table) - 1 > 0 and all(map(is_number, table[start].cells)):
            across = table[start - 1].cells, table[start].cells  # a row of symbols over a row of weights
            if len(across[0]) == len(across[1]) > 1:
                return [*map(_Entry, map(_symbol, across[0]), across[1])]
        columns, width, table = None, 2, table[start:]
    else:
        columns, width, table = _columns(table[header].cells), len(table[header].cells), table[header + 1 :]
        if columns and all(row.text.startswith(QUOTED) and len(row.cells) == width + 1 for row in table):
            columns, width = (columns[0] + 1, columns[1] + 1), width + 1  # R's row names
    entries = [_entry(row, separator, columns or (0, 1), width) for row in table]
    if len(entries) > 2 and entries[-1].symbol.casefold() in ("total", "sum"):
        rest, total = sum(map(_weight, entries[:-1])), _weight(entries[-1])
        return entries[:-1] if abs(rest - total) <= Fraction(rounding_allowance(len(entries))) else entries
    return entries


def table_text(path: Source) -> str:
    data = bytes(next(chunks(path, LARGEST_FILE + 1), b""))
    if len(data) > LARGEST_FILE:
        raise ArgumentError(f"a table of weights can take at most {LARGEST_FILE >> 20} MiB.")
    return decode(data)


def read_weights(path: Source, normalize: bool = False) -> Distribution:
    """The distribution in a JSON object, or in a table with a symbol and a weight on each line."""
    try:
        text = table_text(path)
        is_json = name_of(path).lower().endswith(".json") or _JSON.match(text)
        return _distribution(_json_entries(text) if is_json else _table_entries(text), normalize)
    except ArgumentError as error:
        raise type(error)(f"{name_of(path)}: {error}") from None
