"""The entropy of data: count its symbols, then read the figures off the counts.

The two steps are apart so that counts can be merged between them. Segments that were counted separately give
exactly the figures of the whole:

    counted = SymbolCounts(first_half, order=2)
    counted.extend(SymbolCounts(second_half, order=2))
    counted.measurement()
"""

import copy
import dataclasses
import errno
import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from shannoncode import analysis, counting, sources
from shannoncode.analysis.achievable import Code, SampleFindings, looks_compressed, shortest_code
from shannoncode.analysis.estimates import Order, best_of, min_entropy, orders_of
from shannoncode.counting.byte_counts import ByteCounts
from shannoncode.counting.levels import AnyLevel
from shannoncode.counting.systematic_sample import SystematicSample
from shannoncode.errors import ArgumentError, NoSuchFileError, ShannonError, whole_number
from shannoncode.models.protocol import HIGHEST_ORDER
from shannoncode.records import Record
from shannoncode.sources.streams import Source, files_in, is_folder, name_of
from shannoncode.sources.symbols import Reading, Symbols, is_npy

AS_IT_COMES = Reading()
_LONGEST_NAME = 1024  # characters that an error repeats


def _on_first_use(compute: Callable[["Measurement"], Any]) -> Any:
    """A field that costs nothing until it is read. The estimates take longer than counting a megabyte does."""
    return field(init=False, compare=False, default=functools.cached_property(compute))


@dataclass(frozen=True)
class Measurement(Record):
    path: str
    symbols: int
    distinct: int
    order: int
    entropy: float  # the plug-in figure, over the positions that have a full context
    unit: str
    total_bits: float
    symbol: str  # what was counted, such as "word"
    input_bytes: int
    encoding: str | None
    leftover: int  # what came after the last whole symbol: bytes, or for n-grams their parts
    levels: tuple[AnyLevel, ...] = field(repr=False)
    possible: int | None = field(repr=False)
    spelling_bytes: int = field(repr=False)  # at most, in a list of the distinct words or lines
    compressed: Code | None = field(repr=False)  # by the strongest method, if the rate was asked for
    sample: SampleFindings = field(repr=False, compare=False)
    orders: tuple[Order, ...] = _on_first_use(
        lambda self: orders_of(self.levels, self.possible, self.sample.settled().dependence)
    )
    best_order: int = _on_first_use(lambda self: best_of(self.orders, self.symbols))
    achievable: float = _on_first_use(lambda self: shortest_code(self).bits / max(self.symbols, 1))
    achievable_by: str = _on_first_use(lambda self: shortest_code(self).name)
    min_entropy: float = _on_first_use(lambda self: min_entropy(self.levels[0]))
    looks_compressed: bool = _on_first_use(looks_compressed)
    profile: "analysis.profile.Profile | None" = None


@dataclass(frozen=True)
class FileMeasurements(Record):
    """Several files. The total pools their counts, and is None if their symbols are of different kinds."""

    files: tuple[Measurement, ...]
    total: Measurement | None


class SymbolCounts:
    """The counts of a source. They can be merged, and sent to another process."""

    def __init__(
        self,
        source: Source,
        order: int = 0,
        reading: Reading = AS_IT_COMES,
        window: int | None = None,
        rate: bool = False,
        start: int = 0,
    ) -> None:
        """start: where in the whole this segment lies, in bytes of symbols."""
        _check(order, window)
        profiler = None if window is None else analysis.profile.Profiler(window)
        symbols = Symbols(source, reading, profiler.add if profiler else None, in_bulk=order == 0)
        coder = analysis.rate.RateCoder(symbols) if rate else None
        self.sample = SystematicSample(symbols.width * int(reading.ngram), symbols.name == "bit", start)
        self._counts, count = _counter_for(symbols, int(order), int(reading.ngram))
        for piece in symbols.pieces:
            count(piece)
            self.sample.add(piece)

        self.compressed = coder.finish() if coder else None
        self._lengths, self._ngram = symbols.lengths, int(reading.ngram)
        self.order, self.path, self.size, self.encoding = int(order), name_of(source), symbols.size, symbols.encoding
        self.symbol = symbols.name if reading.ngram == 1 else f"{symbols.name} {reading.ngram}-gram"
        self._part_width = symbols.width if reading.ngram > 1 else 1
        self._possible = symbols.possible and symbols.possible**reading.ngram
        self._profile = profiler.finish() if profiler else None

    def extend(self, following: "SymbolCounts") -> None:
        """Add the segment that comes next. The cut lies between two symbols, and contexts reach across it."""
        self._join(following)
        self._counts.extend(following._counts)

    def pool(self, other: "SymbolCounts") -> None:
        """Add a separate source. No context reaches from one into the other."""
        self._join(other)
        self._counts.pool(other._counts)

    def _join(self, other: "SymbolCounts") -> None:
        if (self.symbol, self.order) != (other.symbol, other.order):
            raise ArgumentError(
                f"counts of {other.symbol}s at order {other.order} cannot join those of {self.symbol}s at order "
                f"{self.order}. Count both in one way."
            )
        self.size += other.size
        self.sample = copy.copy(self.sample)  # a measurement may hold it
        self.sample.extend(copy.copy(other.sample))
        if self._lengths and other._lengths:
            self._lengths.counts += other._lengths.counts
        if self.compressed and other.compressed:
            self.compressed = self.compressed._replace(bits=self.compressed.bits + other.compressed.bits)
        self.encoding = self.encoding if self.encoding == other.encoding else None
        self._profile = None

    def measurement(self) -> Measurement:
        levels = self._counts.levels()
        symbols, entropy = levels[0].positions, levels[-1].entropy
        return Measurement(
            path=self.path,
            symbols=symbols,
            distinct=levels[0].distinct,
            order=self.order,
            entropy=entropy,
            unit=f"bits per {self.symbol}",
            total_bits=entropy * symbols,
            symbol=self.symbol,
            input_bytes=self.size,
            encoding=self.encoding,
            leftover=self._counts.leftover // self._part_width,
            levels=levels,
            possible=self._possible,
            spelling_bytes=self._lengths.of_longest(levels[0].distinct * self._ngram) if self._lengths else 0,
            compressed=self.compressed,
            sample=SampleFindings(self.sample, self.order),
            profile=self._profile,
        )


# SymbolCounts, or something that counts elsewhere and gives one.
Count = Callable[[Source, int, Reading, int | None], SymbolCounts]


def _check(order: int, window: int | None) -> None:
    if window is not None:
        analysis.profile.check_window(window)
    whole_number(order, "order", 0, HIGHEST_ORDER)


def _counter_for(symbols: Symbols, order: int, ngram: int) -> tuple[Any, Callable[[Any], None]]:
    """The counts, and what adds a piece to them."""
    as_bits = symbols.name == "bit"
    if (order, ngram, symbols.width) == (0, 1, 1):
        of_bytes = ByteCounts(as_bits)
        return of_bytes, of_bytes.add
    counts = counting.gram_counts.GramCounts(symbols.width * ngram, order)
    return counts, (lambda piece: counts.add(sources.arrays.bits(piece))) if as_bits else counts.add


def refuse_text(source: Source, call: str) -> None:
    """Whoever passes a str that names no file may have meant the text itself."""
    if isinstance(source, str) and source != "-" and "://" not in source:
        try:
            os.lstat(source)
        except (OSError, ValueError) as error:
            if getattr(error, "errno", errno.EINVAL) in (errno.ENOENT, errno.ENAMETOOLONG, errno.EINVAL):
                advice = f"a str is a path. For the text itself, call {call}. There is no file"
                raise NoSuchFileError(errno.ENOENT, advice, source[:_LONGEST_NAME]) from None


def _reraise(error: Exception, path: str | None = None) -> None:
    raise ArgumentError(f"{path}: {error}") if isinstance(error, ArgumentError) else error


def measure_files(
    paths: Iterable[str | os.PathLike[str]],
    order: int = 0,
    reading: Reading = AS_IT_COMES,
    window: int | None = None,
    on_error: Callable[..., None] = _reraise,
    count: Count = SymbolCounts,
) -> FileMeasurements:
    """Measure files and folders. `on_error(error, path)` hears of each file that fails, which is then left out."""
    _check(order, window)
    files = [file for path in paths for file in files_in(path, on_error)]
    if reading.kind is None and not all(map(is_npy, files)):
        reading = dataclasses.replace(reading, kind="byte")
    measurements: list[Measurement] = []
    pooled: SymbolCounts | None = None
    for file in files:
        try:
            counted = count(file, order, reading, window)
            measurements.append(counted.measurement())
            measurements[-1].sample.settled()  # or the samples of a folder's files would fill the memory
        except (ShannonError, OSError) as error:
            on_error(error, name_of(file))
            continue
        if pooled is None:
            pooled = counted
        elif pooled.symbol == counted.symbol:
            pooled.pool(counted)
        del counted  # before the next file's table is made
    total = None
    if pooled and all(measurement.symbol == pooled.symbol for measurement in measurements):
        total = measurements[0] if len(measurements) == 1 else pooled.measurement()
        total = dataclasses.replace(total, path="total", leftover=0, profile=None)
    return FileMeasurements(tuple(measurements), total)


def measure(
    source: Source,
    order: int = 0,
    reading: Reading = AS_IT_COMES,
    window: int | None = None,
    count: Count = SymbolCounts,
) -> Measurement:
    """One source's figures, or the total of a folder."""
    if not is_folder(source):
        refuse_text(source, 'sc.measure(text.encode(), symbols="char")')
        return count(source, order, reading, window).measurement()
    if window is not None:
        raise ArgumentError(f"{name_of(source)} is a folder, and a profile is of one file. Name the file.")
    total = measure_files([source], order, reading, count=count).total
    if total is None:
        raise ArgumentError(f"{name_of(source)} holds no files, or arrays of different types. Measure single files.")
    return dataclasses.replace(total, path=name_of(source))
