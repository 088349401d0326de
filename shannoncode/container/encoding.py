"""From blocks of bytes to a frame."""

import functools
from collections.abc import Callable, Iterable, Iterator

from shannoncode import container
from shannoncode.container.blocks import Packed, pack
from shannoncode.container.frames import LONG_EXCESS, Chain, Header
from shannoncode.container.pipeline import Advance, Job, Pipeline
from shannoncode.container.placing import Placer
from shannoncode.container.settings import Settings
from shannoncode.methods.protocol import ROOM_BEYOND, Account
from shannoncode.runtime.workspace import Workspace
from shannoncode.sources.streams import Source, bytes_of, chunks

Write = Callable[[bytes | memoryview], object]
Observe = Callable[[Header, Account, int], object]  # is told of each block, and of its header's length


def marked_blocks(source: Source, size: int) -> Iterator[tuple[memoryview, bool]]:
    """Each block, and whether it is the last. Empty input has one, empty block."""
    pieces = chunks(source, size)
    block = next(pieces, memoryview(b""))
    for following in pieces:
        yield block, False
        block = following
    yield block, True


class Encoder:
    """Writes one frame. A block must stay unchanged until the last has been added."""

    def __init__(
        self,
        settings: Settings,
        write: Write,
        threads: int | None,
        observe: Observe | None = None,
        whole: memoryview | None = None,
    ) -> None:
        """whole: what the blocks will be cut from, if it is in memory."""
        self.settings, self._write, self._observe, self._chain = settings, write, observe, Chain()
        self._pipeline: Pipeline[tuple[Packed, Workspace]] = Pipeline(threads)
        self._place = Placer(settings)
        self._matcher = container.long_blocks.Matcher(settings, whole) if settings.window else None

    def add(self, block: memoryview, last: bool, wait: bool = False) -> None:
        """wait: until this block has been written, as the last always is."""
        placed = self._place(block)
        code = (
            self._matcher.packer(placed, block, last) if self._matcher else functools.partial(pack, placed, block, last)
        )

        def run(advance: Advance) -> tuple[Packed, Workspace]:
            work = Workspace()
            return code(work.take(len(block) + ROOM_BEYOND + LONG_EXCESS), advance), work

        try:
            self._emit(self._pipeline.put(Job(run, self.settings.method, len(block), last or wait)))
            if last or wait:
                self._emit(self._pipeline.drain())
        except BaseException:
            self._pipeline.abandon()
            raise

    def _emit(self, results: Iterable[tuple[Packed, Workspace]]) -> None:
        for packed, work in results:
            with work:
                self._write(framing := self._chain.write(packed.header))
                self._write(packed.payload)
                if self._observe:
                    self._observe(packed.header, packed.account, len(framing))


def encode_stream(
    source: Source, settings: Settings, write: Write, threads: int | None, observe: Observe | None = None
) -> None:
    """What is passed to write is valid only during the call."""
    whole = bytes_of(source) if isinstance(source, memoryview) else None
    encoder = Encoder(settings, write, threads, observe, whole)
    for block, last in marked_blocks(whole or source, settings.block_size):
        encoder.add(block, last)
        del block  # before the next is read, which can then take its memory
