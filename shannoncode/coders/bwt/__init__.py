"""Block sorting: bring together the bytes that have like contexts, so that a simple, quick model predicts them.

A block goes through three steps. `repeats` cuts out long repeats, `transform` sorts what is left, and `runs` codes
the result under an adaptive model. docs/format-bwt.md specifies the bytes.
"""

import struct

from shannoncode.coders.account import Account
from shannoncode.coders.bwt.noise import SMALLEST_JUDGED, is_noise
from shannoncode.coders.bwt.repeats import SHORTEST, cut_repeats, paste_repeats
from shannoncode.coders.bwt.runs import MODEL_BYTES, account_runs, decode_runs, encode_runs
from shannoncode.coders.bwt.transform import MOST_WALKS, SAMPLE_BITS, restore, transform
from shannoncode.coders.bwt.valleys import PADDING
from shannoncode.errors import CorruptDataError
from shannoncode.jit.memory import scratch

_FIELD_BYTES = 3
_SPARE_BYTES = 1024  # kernels read and write whole vectors, and look a few entries ahead
WORTH = [64, 128, 256, 384]


def _needs(size: int) -> dict[str, int]:
    """The bytes in each buffer for a block of that size. At most half of a block's suffixes are valleys."""
    needs = {
        "text": size + PADDING,
        "copies": 12 * (size // SHORTEST),
        "marks": size // 8,
        "samples": 4 * (size >> SAMPLE_BITS),
        "names": 2 * size,
        "words": max(4 * size, 4 << 16),
        "spare": 4 * size,
    }
    return {name: (need + _SPARE_BYTES) & ~63 for name, need in needs.items()} | {"model": MODEL_BYTES}


def _buffers(size: int, *names: str) -> list[memoryview]:
    needs = _needs(size)
    return [scratch(needs[name], f"bwt {name}") for name in names]


def memory(size: int) -> int:
    """The most bytes that a thread needs to encode a block of that size. Decoding takes about half."""
    return sum(_needs(size).values())


def _walks(size: int) -> tuple[int, int]:
    """How many walks restore a text, and how many bytes each gives.

    An odd number of 256-byte pieces keeps the walks from writing to the same lines of the cache.
    """
    stride = ((size // min(1 + (size >> 15), MOST_WALKS) >> SAMPLE_BITS) + 1 | 1) << SAMPLE_BITS
    return -(-size // stride), stride


def _encode(block: memoryview, out: memoryview, bits: memoryview | None) -> tuple[int, int]:
    """Give the size, or -1, and how much of it is fields."""
    text, copies, words, model = _buffers(len(block), "text", "copies", "words", "model")
    size = cut_repeats(block, text, copies, words, *WORTH)
    copied = len(block) - size
    if size >= SMALLEST_JUDGED and copied < size >> 7 and is_noise(text[:size], words):
        return -1, 0
    marks, column, spare, samples = _buffers(size, "marks", "names", "spare", "samples")
    transform(text, size, marks[: (size + 128) // 64 * 8], column, words, spare, samples)
    walks, stride = _walks(size)
    fields = [copied, *samples.cast("I")[:: stride >> SAMPLE_BITS][:walks]]
    start = _FIELD_BYTES * len(fields)
    out[:start] = b"".join(field.to_bytes(_FIELD_BYTES, "little") for field in fields)
    job = out, start, copies, copied, column, size, model
    end = encode_runs(*job) if bits is None else account_runs(*job, bits)
    return end if end < len(block) else -1, start


def encode(block: memoryview, out: memoryview) -> int:
    """Code 1 byte to 16 MiB into out, which is 64 bytes longer. Give the bytes written, or -1 if it saves nothing."""
    return _encode(block, out, None)[0]


def account(block: memoryview, out: memoryview) -> tuple[int, Account]:
    """Encode, and say where the bits went."""
    bits = memoryview(bytearray(8))
    size, field_bytes = _encode(block, out, bits)
    ideal_bits: float = struct.unpack("d", bits)[0]
    return size, Account(0, field_bytes, ideal_bits, ideal_bits)


def _field(packed: memoryview, index: int, limit: int) -> int:
    field = packed[_FIELD_BYTES * index :][:_FIELD_BYTES]
    if len(field) < _FIELD_BYTES or (value := int.from_bytes(field, "little")) >= limit:
        raise CorruptDataError("a bwt block is damaged: its fields do not fit its size")
    return value


def decode(packed: memoryview, out: memoryview) -> None:
    """Fill out, which has the block's size. Damage gives CorruptDataError or other bytes, for a checksum to catch."""
    copied = _field(packed, 0, len(out))
    size = len(out) - copied
    walks, stride = _walks(size)
    starts = struct.pack(f"{walks}I", *(_field(packed, 1 + walk, size) for walk in range(walks)))
    text, copies, links, model = _buffers(len(out), "text", "copies", "words", "model")
    decode_runs(packed, _FIELD_BYTES * (1 + walks), copies, copied, text, size, model)
    restore(text[:size], starts, stride, links, text[:size] if copied else out)
    if copied and paste_repeats(text[:size], copies, out) < 0:
        raise CorruptDataError("a bwt block is damaged: a copy in it reaches outside it")
