"""The bytes of a saved model, as docs/format/README.md specifies them."""

import itertools
import math
import struct
import zlib
from array import array
from collections.abc import Sequence

from xxhash import xxh3_64_digest

from shannoncode.errors import CorruptDataError
from shannoncode.models.trained.backoff import MOST_CONTEXTS, MOST_ORDER, ROOT, Contexts

Fields = tuple[Sequence[float], float | None, int, Contexts]  # probabilities, smoothing, order and contexts

MAGIC, VERSION, SUFFIX = b"\x89SHM", 1, ".shm"
_HEAD = struct.Struct("<BIId256d")  # order, contexts, entries, smoothing (-1 for none), probabilities
LARGEST = _HEAD.size + MOST_CONTEXTS * (8 + 1 + 256 * (1 + 4))
_CHECK_BYTES = 8


def _planes(data: bytes, width: int) -> bytes:
    """The lowest byte of every number, then the next of every number, and so on, which compresses far better."""
    return b"".join(data[at::width] for at in range(width))


def _numbers(planes: bytes, width: int) -> bytes:
    data, count = bytearray(len(planes)), len(planes) // width
    for at in range(width):
        data[at::width] = planes[at * count : (at + 1) * count]
    return bytes(data)


def pack(fields: Fields) -> bytes:
    probabilities, smoothing, order, (keys, sizes, symbols, counts) = fields
    head = _HEAD.pack(order, len(sizes), len(symbols), -1 if smoothing is None else smoothing, *probabilities)
    content = (
        MAGIC + bytes([VERSION]) + zlib.compress(head + _planes(keys, 8) + sizes + symbols + _planes(counts, 4), 9)
    )
    return content + xxh3_64_digest(content)


def unpack(content: bytes, name: str) -> Fields | None:
    """None if neither the content nor the name is that of a saved model."""
    if not (content.startswith(MAGIC) or name.lower().endswith(SUFFIX)):
        return None
    damaged = CorruptDataError(f"the model {name} is damaged.")
    content, check = content[:-_CHECK_BYTES], content[-_CHECK_BYTES:]
    if len(content) <= len(MAGIC) or not content.startswith(MAGIC) or xxh3_64_digest(content) != check:
        raise damaged
    if (version := content[len(MAGIC)]) != VERSION:
        raise CorruptDataError(f"the model {name} has format version {version}, which needs a newer shannoncode.")
    try:
        body = zlib.decompressobj().decompress(content[len(MAGIC) + 1 :], LARGEST + 1)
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
    return probabilities, smoothing if smoothing >= 0 else None, order, contexts
