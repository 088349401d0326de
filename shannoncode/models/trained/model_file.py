"""Where a ByteModel comes from: a model file, a hand-written table, a sample, or probabilities in memory."""

import itertools
import math
import struct
import zlib
from array import array
from collections.abc import Hashable, Mapping
from typing import Any

from xxhash import xxh3_64_digest

from shannoncode.errors import ArgumentError, CorruptDataError
from shannoncode.models.trained.backoff import MOST_CONTEXTS, MOST_ORDER, ROOT
from shannoncode.models.trained.byte_model import ByteModel, Contexts, train
from shannoncode.sources.streams import chunks, is_path, name_of

MAGIC, VERSION, SUFFIX = b"\x89SHM", 1, ".shm"
TABLE_SUFFIXES = (".json", ".csv", ".tsv")
_HEAD = struct.Struct("<BIId256d")  # order, contexts, entries, smoothing (-1 for none), probabilities
_LARGEST = _HEAD.size + MOST_CONTEXTS * (8 + 1 + 256 * (1 + 4))
_CHECK_BYTES = 8


def _planes(data: bytes, width: int) -> bytes:
    """The lowest byte of every number, then the next of every number, and so on, which compresses far better."""
    return b"".join(data[at::width] for at in range(width))


def _numbers(planes: bytes, width: int) -> bytes:
    data, count = bytearray(len(planes)), len(planes) // width
    for at in range(width):
        data[at::width] = planes[at * count : (at + 1) * count]
    return bytes(data)


def serialise(model: ByteModel) -> bytes:
    keys, sizes, symbols, counts = model.contexts
    smoothing = -1 if model.smoothing is None else model.smoothing
    head = _HEAD.pack(model.order, len(sizes), len(symbols), smoothing, *model.probabilities)
    content = (
        MAGIC + bytes([VERSION]) + zlib.compress(head + _planes(keys, 8) + sizes + symbols + _planes(counts, 4), 9)
    )
    return content + xxh3_64_digest(content)


def _parse(content: bytes, name: str) -> ByteModel:
    damaged = CorruptDataError(f"the model {name} is damaged.")
    content, check = content[:-_CHECK_BYTES], content[-_CHECK_BYTES:]
    if len(content) <= len(MAGIC) or not content.startswith(MAGIC) or xxh3_64_digest(content) != check:
        raise damaged
    if (version := content[len(MAGIC)]) != VERSION:
        raise CorruptDataError(f"the model {name} has format version {version}, which needs a newer shannoncode.")
    try:
        body = zlib.decompressobj().decompress(content[len(MAGIC) + 1 :], _LARGEST + 1)
        order, context_count, entries, smoothing, *probabilities = _HEAD.unpack_from(body)
    except (zlib.error, struct.error):
        raise damaged from None
    ends = list(itertools.accumulate([_HEAD.size, 8 * context_count, context_count, entries, 4 * entries]))
    if ends[-1] != len(body) or order > MOST_ORDER or context_count > MOST_CONTEXTS:
        raise damaged
    keys, sizes, symbols, counts = (body[start:end] for start, end in itertools.pairwise(ends))
    contexts = Contexts(_numbers(keys, 8), sizes, symbols, _numbers(counts, 4))
    if not (
        all(0 <= q <= 1 for q in probabilities)
        and math.isclose(sum(probabilities), 1, abs_tol=1e-3)
        and sum(sizes) + context_count == entries
        and 0 not in array("I", contexts.counts)
        and all(a < b for a, b in itertools.pairwise([ROOT, *array("q", contexts.keys), 2 << 8 * order]))
        and all(key.bit_length() % 8 == 1 for key in array("q", contexts.keys))
    ):
        raise damaged
    return ByteModel(probabilities, smoothing if smoothing >= 0 else None, order, contexts, name)


def _byte(symbol: Any, numbered: bool) -> int:
    if isinstance(symbol, str) and (numbered or symbol.lower().startswith("0x")):
        try:
            symbol = int(symbol, 16 if "x" in symbol.lower() else 10)
        except ValueError:
            raise _not_a_byte(symbol) from None
    if isinstance(symbol, str | bytes) and len(symbol) == 1 and (isinstance(symbol, bytes) or symbol.isascii()):
        return ord(symbol)
    if hasattr(symbol, "__index__") and 0 <= symbol < 256:
        return int(symbol)
    raise _not_a_byte(symbol)


def _not_a_byte(symbol: Hashable) -> ArgumentError:
    return ArgumentError(
        f"the model's symbol {symbol!r} is not one byte. Use ASCII characters, or byte values such as 0xE9."
    )


def _from_mapping(table: Mapping[Any, Any], name: str) -> ByteModel:
    """Digits are characters, unless every symbol is a number and some number has two digits."""
    words = [symbol for symbol in table if isinstance(symbol, str)]
    numbered = all(word.isdecimal() for word in words) and any(len(word) > 1 for word in words)
    probabilities, named = [0.0] * 256, dict[int, Hashable]()
    for symbol, probability in table.items():
        byte = _byte(symbol, numbered)
        if named.setdefault(byte, symbol) != symbol:
            raise ArgumentError(f"the model's symbols {named[byte]!r} and {symbol!r} are the same byte.")
        probabilities[byte] = float(probability)
    return ByteModel(probabilities, None, 0, Contexts(), name)


def _from_path(path: Any) -> ByteModel:
    name = name_of(path)
    if name.lower().endswith(TABLE_SUFFIXES):
        from shannoncode.sources.weights import read_weights

        try:
            return _from_mapping(read_weights(path), name)
        except ArgumentError as error:
            raise ArgumentError(f"{error} To count {name} as a sample, run `shannoncode train` on it.") from None
    pieces = chunks(path, _LARGEST)
    first = bytes(next(pieces, b""))
    if first.startswith(MAGIC) or name.lower().endswith(SUFFIX):
        return _parse(first, name)
    model = train(itertools.chain([first], pieces) if first else path, order=0)
    model.name = name
    return model


def load(model: Any) -> ByteModel:
    """A model for compress(), decompress() and report(), from any of:

    - a ByteModel, or the path or the bytes of a saved one;
    - the path of a JSON, CSV or TSV table of probabilities or counts;
    - the path or the bytes of a sample, which is counted at order 0;
    - "uniform";
    - a Distribution, a mapping or a sequence of probabilities over byte values or ASCII characters.
    """
    if isinstance(model, ByteModel):
        return model
    if isinstance(model, str) and model == "uniform":
        return ByteModel([1 / 256] * 256, None, 0, Contexts(), "uniform")
    if is_path(model):
        return _from_path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return _parse(bytes(model), "<data>") if model[: len(MAGIC)] == MAGIC else train(model, order=0)
    from shannoncode.measures import Distribution

    return _from_mapping(Distribution(model), "<probabilities>")
