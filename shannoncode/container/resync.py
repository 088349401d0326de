"""Walking a damaged file: the blocks that can be found, and the damage between. docs/recovery.md has the rules."""

import contextlib
from collections.abc import Generator, Iterator
from typing import IO, NamedTuple

from xxhash import xxh3_64_digest

from shannoncode.container import header_search
from shannoncode.container.decoding import Decoder
from shannoncode.container.frames import (
    CHECKSUM_BYTES,
    FRAME_START,
    LONGEST_HEADER,
    VERSION,
    Header,
    header_checksum,
    stored_header_length,
    unverified_header,
)
from shannoncode.container.window import Window
from shannoncode.errors import ArgumentError, CorruptDataError, ShannonError
from shannoncode.methods.registry import BY_NUMBER, MIB, STORED

BAD_BLOCK, BAD_HEADER = "a block is damaged", "a block's header is damaged"
_REACH = max(method.largest_block for method in BY_NUMBER.values()) + 3 * LONGEST_HEADER
_WHOLE_SIZES = [MIB << power for power in range(6)]  # of the blocks before a frame's last, unless it was flushed
_SHORTEST_FRAME = len(FRAME_START) + stored_header_length(0, False)
_NEARBY = 1 << 16  # how far past the damage short blocks are tried by their digests alone


class Found(NamedTuple):
    header: Header
    payload: memoryview
    content: bytes | None  # if it had to be decoded to find the way; of a long block, the inner block's
    corrected: bool  # its header was damaged


class Damage(NamedTuple):
    cause: str
    size: int | None  # of the content that is lost, if that is known
    filled: bool = True  # zeros stand in for it


class _Block(NamedTuple):
    at: int
    header: Header
    fields: bytes
    checksum: int
    start: int  # of the payload
    corrected: bool = False

    @property
    def end(self) -> int:
        return self.start + self.header.packed_size

    @property
    def seed(self) -> int | None:
        """Of the next header."""
        return None if self.header.last else self.checksum

    def follows(self, seed: int | None) -> bool:
        return header_checksum(self.fields, seed) == self.checksum


_Step = Generator[Damage, None, _Block | None]  # the damage on the way to the next block, if there is one


def _parsed(at: int, data: bytes) -> _Block | None:
    found = unverified_header(memoryview(data))
    if not found:
        return None
    header, end = found[0], found[1] - CHECKSUM_BYTES
    return _Block(at, header, data[:end], int.from_bytes(data[end : found[1]], "little"), at + found[1])


def _header_at(end: int, seed: int | None) -> int:
    """Where the header should be that follows a block."""
    return end + len(FRAME_START) * (seed is None)


class Walk:
    def __init__(self, file: IO[bytes], decoder: Decoder) -> None:
        self._window, self._decoder = Window(file), decoder
        self._usual: Header | None = None  # the last that was believed
        self._nested = False  # this frame has been seen to store .shz data
        self._decoded: tuple[_Block, bytes | None] | None = None
        self._wasted = 0  # bytes decoded for headers that were none, less those for headers that were

    def __iter__(self) -> Iterator[Found | Damage]:
        block = yield from self._after(0, None)
        while block:
            self._window.forget(block.at)
            self._usual, stored = block.header, block.header.method is STORED
            following = self._linked(block.end, block.seed)
            # The next header shows that this block has its full length. The next frame does not: it may be one of
            # several that were appended after a cut. But those cannot be told from what a stored block holds.
            bounded = following or (block.header.last and self._window.ends_at(block.end))
            in_place = bounded and (stored or block.seed is not None or not self._admits(block.header))
            content = None if in_place else self._content(block)
            if in_place or content is not None:
                payload = self._window.read(block.start, block.header.packed_size)
                self._nested = not block.header.last and (self._nested or (stored and FRAME_START in payload))
                yield Found(block.header, memoryview(payload), content, block.corrected)
                block = yield from self._after(block.end, block.seed)
            else:
                block = yield from self._after_damaged(block)
        if self._usual is None:
            raise ShannonError("no block of .shz data was found in it.")

    def _block(self, at: int) -> _Block | None:
        return _parsed(at, self._window.read(at, LONGEST_HEADER))

    def _linked(self, end: int, seed: int | None) -> _Block | None:
        """The block that follows one, if its header is sound. It proves itself without the magic number."""
        block = self._block(_header_at(end, seed))
        return block if block and block.follows(seed) else None

    def _corrected(self, end: int, seed: int | None) -> _Block | None:
        """The same, if one byte of its header is wrong."""
        at = _header_at(end, seed)
        data = header_search.corrected(self._window.read(at, LONGEST_HEADER), VERSION if seed is None else seed)
        block = _parsed(at, data) if data else None
        return block and block._replace(corrected=True)

    def _admits(self, header: Header) -> bool:
        with contextlib.suppress(ShannonError):
            self._decoder.admit(header)
            return True
        return False

    def _content(self, block: _Block) -> bytes | None:
        """None unless it matches the digest."""
        if not self._decoded or self._decoded[0] != block:
            self._decoded = block, None
            payload = memoryview(self._window.read(block.start, block.header.packed_size))
            if len(payload) == block.header.packed_size:
                with contextlib.suppress(CorruptDataError, ArgumentError):
                    for _, content, _ in self._decoder.unpacked([(block.header, payload)]):
                        self._decoded = block, bytes(content)
        return self._decoded[1]

    def _passes_trial(self, block: _Block) -> bool:
        """By its digest. Trials that fail are rationed, so that no file takes more than linear time."""
        if block.seed is not None and self._linked(block.end, block.seed):  # a header, then, and no chance match
            return self._content(block) is not None
        if self._wasted > 2 * _REACH + 8 * block.at:
            return False
        passed = self._content(block) is not None
        self._wasted += -block.header.size if passed else max(block.header.size, 256)
        return passed

    def _after(self, end: int, seed: int | None) -> _Step:
        """The next block after one that is known to end here, or at the start of the file."""
        if self._window.ends_at(end):
            if seed is not None:
                yield Damage("the file is cut short", None)
            return None
        block = self._linked(end, seed) or self._corrected(end, seed)
        if not block:
            return (yield from self._after_lost_header(end, seed))
        if seed is None and self._window.read(end, len(FRAME_START)) != FRAME_START:
            yield Damage(f"the magic number at byte {end:,} of the file is damaged", 0)
        return block

    def _after_lost_header(self, end: int, seed: int | None) -> _Step:
        at, usual = _header_at(end, seed), self._usual
        claimed = self._block(at)  # what is left of the header may still be right about its sizes
        claimed = claimed if claimed and claimed.header.size else None
        if claimed and self._passes_trial(claimed):  # either its checksum is wrong, or it is out of place
            mended = claimed._replace(checksum=header_checksum(claimed.fields, seed), corrected=True)
            if mended.seed is not None and self._linked(mended.end, mended.seed):
                return mended
            yield Damage(f"blocks may be missing before byte {end:,} of the file", None)
            return claimed

        # Where the lost blocks were stored, what looks like a block in them is their content.
        if claimed and claimed.header.method is STORED:
            block = self._proven_at(claimed.end) or self._linked(claimed.end, None)
            if block or self._window.ends_at(claimed.end):
                self._usual = claimed.header
                yield Damage(BAD_HEADER, claimed.header.size)
                return block
        if run := self._stored_run(at):
            yield Damage(BAD_HEADER, run[0])
            return run[1]
        inner = at + self._window.read(at, 2 * LONGEST_HEADER).find(FRAME_START)
        rest = len(self._window.view(inner, _REACH)) if inner > at else 0
        for size in [*_WHOLE_SIZES, rest] if rest else []:  # a frame starts so soon that it may be the payload
            block = self._proven_at(inner + size)
            if block or (size == rest and self._has_digest(at, inner, size)):
                self._usual = usual or Header(STORED, size, size, b"", b"", False)
                yield Damage(BAD_HEADER, size)
                return block
        stores_the_rest = not claimed and rest > 0 and inner - at == stored_header_length(rest, False)

        begun = seed is not None or self._window.read(end, 1) == FRAME_START[:1]
        block = self._search(end, seed, at + _REACH if stores_the_rest else 0, may_end_file=not stores_the_rest)
        sizes = [neighbour.size for neighbour in (usual, block and block.header) if neighbour]
        if block and claimed and claimed.end == block.at and claimed.header.size in sizes:
            yield Damage(BAD_HEADER, claimed.header.size)
        elif block or usual:
            yield _gap(end, seed, block, begun)
        return block

    def _stored_run(self, at: int) -> tuple[int, _Block] | None:
        """Whole stored blocks have known lengths. The size of a few that start here, and the block after them."""
        has_model = bool(self._usual and self._usual.model)
        sizes = _WHOLE_SIZES + ([self._usual.size] if self._usual and self._nested else [])
        runs = [(n * (size + stored_header_length(size, has_model)), n * size) for size in sizes for n in (1, 2, 3, 4)]
        for length, size in sorted(runs):
            if length <= _REACH and (block := self._proven_at(at + length)):
                return size, block
        return None

    def _has_digest(self, at: int, start: int, size: int) -> bool:
        """Whether what is left of a header, from `at` to `start`, has the digest of a stored block of this size."""
        return xxh3_64_digest(self._window.view(start, size)) in self._window.read(at, start - at)

    def _proven_at(self, at: int) -> _Block | None:
        """A block in the middle of a frame, whatever came before it."""
        block = self._block(at)
        if not block or block.follows(None):
            return None
        if block.seed is not None and self._linked(block.end, block.seed):
            return block
        bounded = block.header.size in _WHOLE_SIZES or self._window.ends_at(block.end) or self._linked(block.end, None)
        return block if bounded and self._passes_trial(block) else None

    def _after_damaged(self, lost: _Block) -> _Step:
        """The next block after one whose header is sound. It may be nearer or further than that header says."""
        header, cut = lost.header, not self._window.reaches(lost.end)
        damage = Damage(BAD_BLOCK, header.size)
        if lost.seed is not None and (self._corrected(lost.end, lost.seed) or self._stored_run(lost.end)):
            yield damage
            return (yield from self._after(lost.end, lost.seed))
        more = self._window.reaches(lost.end + _SHORTEST_FRAME)
        block = self._search(lost.start, lost.seed, lost.end if header.method is STORED else 0, ended=header.last)
        if cut and not block:
            yield Damage("the file is cut short", header.size if header.last else None, filled=False)
            return None
        yield damage
        if block and block.follows(lost.seed) and not (header.last and block.at >= lost.end + _SHORTEST_FRAME):
            return block
        if block and block.at <= lost.end:
            yield Damage("the blocks after it are missing", None)
        elif block or more or not header.last:
            yield _gap(lost.end, lost.seed, block, True)
        return block

    def _candidate(self, at: int, seed: int | None, nearby: int) -> _Block | None:
        usual = self._usual
        size = usual.size if usual and usual.size >= header_search.SHORT else 0
        while self._window.reaches(at + 1):
            self._window.forget(at)
            method = usual.method.name if usual and usual.size not in _WHOLE_SIZES and at < nearby else None
            with self._window.view(at, _NEARBY + _REACH) as data:
                stop = min(_NEARBY, len(data))
                found = header_search.search(data, stop, VERSION if seed is None else seed, size, method)
            if found >= 0 and (block := self._block(at + found)):
                return block
            at += stop if found < 0 else found + 1
        return None

    def _search(
        self, at: int, seed: int | None, stored_end: int, *, ended: bool = False, may_end_file: bool = True
    ) -> _Block | None:
        """The first block from `at` on that proves itself, and is not the content of a stored block.

        Up to stored_end, the bytes are taken to be such content. ended: it is that of its frame's last block.
        """
        usual, continued = self._usual, self._nested  # then .shz data may run on from the block before
        frames_only_before, nearby = stored_end if ended else 0, at + _NEARBY
        stored_end = max(stored_end, at + _REACH) if continued and not ended else stored_end
        while block := self._candidate(at, seed, nearby):
            at = block.at + 1
            if seed is not None and block.follows(seed):
                return block
            starts_frame, stored = block.follows(None), block.header.method is STORED
            if not starts_frame and not self._passes_trial(block):
                continue
            if block.at >= stored_end and not (starts_frame and self._is_enclosed(block)):
                return block
            if stored and usual and block.header.size == usual.size and self._passes_trial(block):
                return block  # too long to lie within such a block
            stored_end = stored_end if block.at < stored_end else block.at + _REACH
            last = self._run_from(block, stored_end)
            outlasts = last.at >= stored_end or (may_end_file and self._window.ends_at(last.end))
            if outlasts and (starts_frame or (block.at >= frames_only_before and (stored or not continued))):
                return block
            if last.header.last and self._passes_trial(last):  # inserted bytes may have pushed more such frames on
                stored_end = max(stored_end, last.end + _NEARBY)
            at = last.start
        return None

    def _run_from(self, block: _Block, end: int) -> _Block:
        """The last of the blocks that follow one another from this one, up to the first that lies past `end`."""
        while block.at < end and (following := self._linked(block.end, block.seed)):
            block = following
        return block

    def _is_enclosed(self, block: _Block) -> bool:
        """Whether the frame that starts here is whole, and other bytes follow it, as in an archive."""
        end = block.at + STORED.largest_block
        while not block.header.last and block.at < end and (following := self._linked(block.end, block.seed)):
            block = following
        after = self._window.read(block.end, 1)
        if not block.header.last or after in (b"", FRAME_START[:1]) or self._linked(block.end, None):
            return False
        return self._content(block) is not None


def _gap(end: int, seed: int | None, block: _Block | None, begun: bool) -> Damage:
    """What lies between the end of one block and the next that was found. begun: a frame is open there."""
    if block is None:
        return Damage(f"the file is damaged or cut short from byte {end:,} on", None)
    length = block.at - len(FRAME_START) - end
    if block.follows(seed) and (seed is not None or length < (1 if begun else _SHORTEST_FRAME)):
        return Damage(f"the file has stray or missing bytes at byte {end:,}", 0)
    if block.follows(None) and length < _SHORTEST_FRAME:
        return Damage(f"a frame is cut short at byte {end:,} of the file", None)
    return Damage(f"bytes {end:,} to {block.at - 1:,} of the file are damaged", None)
