"""compress() and decompress(), for data that is in memory."""

import functools
from collections.abc import Iterator
from typing import Any

from shannoncode.container.blocks import pack, unpack
from shannoncode.container.decoding import Decoder
from shannoncode.container.encoding import encode_stream
from shannoncode.container.frames import LONG_EXCESS, LONGEST_HEADER, Chain, Header, cut_short
from shannoncode.container.history import History
from shannoncode.container.pipeline import Job, Stalled
from shannoncode.container.placing import Placer, for_holder
from shannoncode.container.settings import Settings
from shannoncode.errors import LimitError, WrongTypeError, whole_number
from shannoncode.methods.protocol import ROOM_BEYOND
from shannoncode.methods.registry import LONG, STORED
from shannoncode.runtime.large_bytes import blank
from shannoncode.runtime.machine import checked_threads
from shannoncode.runtime.machine import memory_limit as machine_memory
from shannoncode.sources.streams import bytes_of


def as_bytes(data: Any) -> memoryview:
    if isinstance(data, str):
        raise WrongTypeError("expected bytes, not str. Encode the text, or open a file with shannoncode.open().")
    return bytes_of(data)


def _encode_in_place(data: memoryview, settings: Settings, out: memoryview) -> int:
    """On this thread, each payload straight into its place, which saves a fast method a twentieth of its time."""
    chain, place, at = Chain(), Placer(settings), 0
    for first in range(0, len(data) or 1, settings.block_size):  # empty input has one, empty block
        block, last = data[first : first + settings.block_size], first + settings.block_size >= len(data)
        start = at + chain.likely_length(len(block), settings.model is not None)
        header, payload, _ = pack(place(block), block, last, out[start : start + len(block) + ROOM_BEYOND])
        fields = chain.write(header)
        if header.method is STORED or at + len(fields) != start:
            start = at + len(fields)
            out[start : start + len(payload)] = payload
        out[at:start], at = fields, start + len(payload)
    return at


def compress(data: Any, settings: Settings, threads: int | None) -> bytes:
    held = as_bytes(data)
    data, settings = held, for_holder(settings, data)
    out = blank(
        len(data) + (LONGEST_HEADER + LONG_EXCESS) * (len(data) // settings.block_size + 1) + ROOM_BEYOND, at_most=True
    )
    alone = checked_threads(threads) == 1 or len(data) <= settings.block_size
    if alone and not settings.window and not settings.method.is_slow(min(len(data), settings.block_size)):
        out.seek(_encode_in_place(data, settings, out.getbuffer()))
    else:
        encode_stream(data, settings, out.write, threads)
    try:
        out.truncate()
    except BufferError:  # a debugger, a signal handler or a traceback has kept a frame, and its views with it
        return bytes(out.getbuffer()[: out.tell()])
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


def check_length(size: int, max_length: int | None) -> None:
    limit = machine_memory() if max_length is None else whole_number(max_length, "max_length", 0)
    if size > limit:
        raise LimitError(
            f"the content is {size:,} bytes, but the limit is {limit:,}. Stream it with shannoncode.open()."
        )


def decompress(blob: Any, decoder: Decoder, max_length: int | None) -> bytes:
    blocks, size = [], 0
    for header, payload in _blocks(as_bytes(blob)):
        decoder.admit(header)
        blocks.append((header, payload, size))
        size += header.size
    check_length(size, max_length)
    out = blank(size)
    if len(blocks) == 1 and header.method is not LONG and not header.method.is_slow(size):
        unpack(header, payload, out.getbuffer(), decoder.model).release()  # a pipeline would slow a short call
        return out.getvalue()
    if all(header.method is LONG and header.last == (at + header.size == size) for header, _, at in blocks):
        history = History(decoder.memory_limit, out.getbuffer())  # one frame, which is decoded in place
        for content in decoder.contents((block[:2] for block in blocks), history=history):
            content.release()
        history.ring.release()
        return out.getvalue()
    if any(header.method is LONG for header, _, _ in blocks):
        out.writelines(decoder.contents(block[:2] for block in blocks))
        return out.getvalue()
    try:
        _fill(out.getbuffer(), blocks, decoder)
    except Stalled:
        return b"".join(map(bytes, decoder.contents(block[:2] for block in blocks)))
    return out.getvalue()


def _fill(out: memoryview, blocks: list[tuple[Header, memoryview, int]], decoder: Decoder) -> None:
    def job(header: Header, payload: memoryview, at: int) -> Job[memoryview]:
        run = functools.partial(unpack, header, payload, out[at : at + header.size], decoder.model)
        return Job(run, header.method, header.size, at + header.size == len(out), in_place=True)

    for content in decoder.run(job(*block) for block in blocks):
        content.release()  # getvalue() copies while any view is alive
