"""The latest content of a frame, which long-distance matches copy from. It takes memory only as the content grows."""

from shannoncode.errors import LimitError
from shannoncode.methods.registry import MIB
from shannoncode.runtime.machine import memory_limit
from shannoncode.runtime.memory import moved

_FIRST_CAPACITY, _GROWTH = 64 * MIB, 4  # pages that are never written take no memory
_NOTHING = memoryview(b"")


class History:
    """A ring buffer: position p is at ring[p % len(ring)]."""

    def __init__(self, limit: int | None = None, whole: memoryview = _NOTHING) -> None:
        """whole: where all the content of the only frame lies, or is to be put. It then serves as the ring."""
        self._limit, self._whole = memory_limit() if limit is None else limit, whole
        self.window, self.end, self.ring = 0, 0, whole
        self.next_position: int | None = 0  # that a long block must state. None after content of another kind

    def start(self, window: int) -> None:
        """For another frame."""
        self.window, self.end, self.ring = window, 0, self._whole

    def admit(self, end: int, beside: int) -> None:
        """Refuse to grow as far as `end` if that, and `beside` bytes for a block, would pass the limit."""
        if (need := min(end, self.window) + beside) > self._limit:
            raise LimitError(
                f"with its window of {-(-self.window // MIB):,} MiB, the data needs {-(-need // MIB):,} MiB of memory"
                f" or more, but the limit is {self._limit // MIB:,} MiB."
            )

    def room(self, size: int) -> memoryview:
        """Where the next content can be written in place. Nothing if the ring would have to grow or wrap."""
        return self.ring[self.end : self.end + size] if self.end + size <= len(self.ring) else _NOTHING

    def append(self, content: memoryview) -> None:
        self.skip_to(self.end + len(content))
        if content.obj is not self.ring.obj:  # or it is in place already
            content = content[-self.window :]
            at = (self.end - len(content)) % self.window
            first = min(len(content), self.window - at)
            self.ring[at : at + first], self.ring[: len(content) - first] = content[:first], content[first:]

    def skip_to(self, end: int) -> None:
        """Pass over content without writing it. The ring may hold anything in its place."""
        if len(self.ring) < min(end, self.window):
            self.ring = moved(self.ring, self.end, min(max(_GROWTH * end, _FIRST_CAPACITY), self.window))
        self.end = end

    def recent(self, back: int) -> memoryview:
        """Content from so many bytes before the end, as far as it lies in one piece. Nothing if it is not held."""
        if back > min(self.end, self.window):
            return self.ring[:0]
        return self.ring[(self.end - back) % self.window :][:back]
