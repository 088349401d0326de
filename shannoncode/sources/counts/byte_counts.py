"""Order 0 of bytes or bits: 256 counts, and no NumPy."""

from array import array
from collections import Counter

from shannoncode.sources.counts.levels import Level

# Loading the machine code takes as long as Counter needs for about a megabyte. A process counts a little
# without it, so that a command on a small file never pays, and one that goes on soon has the kernel.
_uncompiled_bytes_left = 1 << 18


class ByteCounts:
    """The small twin of GramCounts, with the same methods."""

    def __init__(self, as_bits: bool = False) -> None:
        self._as_bits = as_bits
        self.counts = array("q", bytes(8 * 256))
        self.leftover = 0

    def add(self, piece: bytes | memoryview) -> None:
        global _uncompiled_bytes_left
        _uncompiled_bytes_left -= len(piece)
        if _uncompiled_bytes_left >= 0:
            for byte, count in Counter(bytes(piece)).items():
                self.counts[byte] += count
        else:
            from shannoncode.sources.histogram import add_byte_counts

            add_byte_counts(piece, self.counts)

    def pool(self, other: "ByteCounts") -> None:
        self.counts = array("q", map(int.__add__, self.counts, other.counts))

    extend = pool

    def symbol_counts(self) -> list[int]:
        if not self._as_bits:
            return self.counts.tolist()
        ones = sum(byte.bit_count() * count for byte, count in enumerate(self.counts))
        return [8 * sum(self.counts) - ones, ones]

    def levels(self) -> tuple[Level]:
        seen = [*filter(None, self.symbol_counts())]
        return (Level(Counter(seen), {sum(seen): 1} if seen else {}),)
