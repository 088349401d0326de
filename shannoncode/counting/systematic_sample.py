"""A systematic sample of a stream: evenly spaced blocks of its symbols, in which their order can still be studied.

Which bytes are kept depends on the stream's length alone, so segments that were sampled apart join exactly.
"""

MOST_BLOCKS = 64
_BLOCK_SYMBOLS = 4096
_LARGEST_BLOCK = 1 << 15  # bytes


def excerpt(block: memoryview, pieces: int, length: int, unit: int = 1) -> memoryview:
    """Evenly spaced pieces of a block, for an encoder's trial. Each starts at a multiple of the unit."""
    if pieces * length >= len(block):
        return block
    starts = ((len(block) - length) * (2 * index + 1) // (2 * pieces) // unit * unit for index in range(pieces))
    return memoryview(b"".join(block[start : start + length] for start in starts))


class SystematicSample:
    """The first `block` bytes of every `stride`. The stride doubles whenever there would be too many blocks."""

    def __init__(self, width: int, packed: bool = False, start: int = 0) -> None:
        """A symbol is `width` bytes, or bits if they are packed. `start` bytes of the stream precede this segment."""
        self.width, self.packed = width, packed
        self.block = self.stride = width * (
            _BLOCK_SYMBOLS // 8 if packed else min(_BLOCK_SYMBOLS, _LARGEST_BLOCK // width)
        )
        self.start = self.end = start
        self.kept = b""

    def kept_before(self, offset: int) -> int:
        return offset // self.stride * self.block + min(offset % self.stride, self.block)

    def _picked(self, data: memoryview, offset: int, stride: int) -> list[memoryview]:
        """The blocks within data, which lies at this offset."""
        if stride == self.block:
            return [data]
        block, phase = self.block, offset % stride
        whole = [data[at : at + block] for at in range(stride - phase, len(data), stride)]
        return [data[: max(block - phase, 0)], *whole]

    def thin_for(self, length: int) -> None:
        """Keep only what a stream of this length would."""
        factor = 1 << (max(length - 1, 0) // (MOST_BLOCKS * self.stride)).bit_length()
        if factor > 1 and self.kept:
            self.kept = b"".join(self._picked(memoryview(self.kept), self.kept_before(self.start), factor * self.block))
        self.stride *= factor

    def add(self, piece: bytes | memoryview) -> None:
        if len(piece):
            data = memoryview(piece).cast("B")
            self.thin_for(self.end + len(data))
            if not self.kept and self.stride == self.block and type(data.obj) is bytes and len(data.obj) == len(data):
                self.kept = data.obj  # all of it, and it cannot change: a copy would take a third as long as counting
            else:
                self.kept = b"".join([self.kept, *self._picked(data, self.end, self.stride)])
            self.end += len(data)

    def extend(self, following: "SystematicSample") -> None:
        """If the other did not start where this ends, its nearest blocks stand in for those that it did not keep."""
        if not self.packed:  # a separate source may have left part of a symbol
            self.end -= self.end % self.width
            self.kept = self.kept[: len(self.kept) - len(self.kept) % self.width]
        if following.stride == following.block:
            self.add(following.kept)
            return
        end = self.end + following.end - following.start
        self.thin_for(end)
        following.thin_for(end)
        self.kept += (2 * following.kept)[: self.kept_before(end) - self.kept_before(self.end)]
        self.end = end
