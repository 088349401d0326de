"""compress() and decompress(), for data that is in memory."""

from collections.abc import Iterator
from typing import Any

from shannoncode.container.decoding import Decoder
from shannoncode.container.encoding import encode_stream
from shannoncode.container.frames import LONGEST_HEADER, Chain, Header, cut_short
from shannoncode.container.machine import memory_limit as machine_memory
from shannoncode.container.methods import choose
from shannoncode.errors import ArgumentError, LimitError, whole_number
from shannoncode.jit.memory import blank
from shannoncode.sources.streams import bytes_of


def as_bytes(data: Any) -> memoryview:
    if isinstance(data, str):
        raise ArgumentError("expected bytes, not str. Encode the text, or open a file with shannoncode.open().")
    return bytes_of(data)


def compress(
    data: Any,
    method: str | None = None,
    order: int = 0,
    model: object = None,
    threads: int | None = None,
    *,
    level: int | None = None,
) -> bytes:
    """The bytes of any buffer as one .shz frame.

    method: "huffman", "ans", "arithmetic", "bwt" or "mix". The default is "bwt"; with a model it is
        "arithmetic", and with an order "ans".
    order: how many earlier bytes "ans" and "arithmetic" may use as context, up to 2.
    model: a Q to code under, as shannoncode.models.load() takes it. decompress() needs the same one.
    threads: by default, as many as fit the machine. The result does not depend on it.
    level: 1 (fastest) to 9 (smallest), in place of a method.
    """
    settings, data = choose(method, order, model, level), as_bytes(data)
    out = blank(len(data) + LONGEST_HEADER * (len(data) // settings.block_size + 1))
    encode_stream(data, settings, out.write, threads)
    out.truncate()
    return out.getvalue()


def _blocks(blob: memoryview) -> Iterator[tuple[Header, memoryview]]:
    chain = Chain()
    while blob and (found := chain.read(blob)):
        header, start = found
        end = start + header.packed_size
        if end > len(blob):
            raise cut_short()
        yield header, blob[start:end]
        blob = blob[end:]
    chain.finish(len(blob))


def decompress(
    blob: Any,
    model: object = None,
    threads: int | None = None,
    max_length: int | None = None,
    *,
    memory_limit: int | None = None,
) -> bytes:
    """The content of one or more frames. Any damage, cut or trailing byte raises CorruptDataError.

    Content longer than max_length bytes, or a block that needs more than memory_limit bytes to decode, raises
    LimitError before anything is allocated. Both default to the machine's memory.
    """
    decoder, blob, size = Decoder(model, threads, memory_limit), as_bytes(blob), 0
    blocks = []
    for header, payload in _blocks(blob):
        decoder.admit(header)
        blocks.append((header, payload, size))
        size += header.size
    limit = machine_memory() if max_length is None else whole_number(max_length, "max_length", 0)
    if size > limit:
        raise LimitError(
            f"the content is {size:,} bytes, but the limit is {limit:,}. Stream it with shannoncode.open()."
        )
    out = blank(size)
    _fill(out.getbuffer(), blocks, decoder)
    return out.getvalue()


def _fill(out: memoryview, blocks: list[tuple[Header, memoryview, int]], decoder: Decoder) -> None:
    jobs = (
        decoder.job(head, payload, out[at : at + head.size], at + head.size == len(out)) for head, payload, at in blocks
    )
    for content in decoder.run(jobs):
        content.release()  # getvalue() copies while any view is alive
