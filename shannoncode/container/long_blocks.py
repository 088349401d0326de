"""The blocks of `--long`: matches with earlier blocks are taken out, and the rest is an ordinary inner block.

Matches are found and copied in order, on the caller's thread. The inner blocks are coded on all threads.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from xxhash import xxh3_64_digest, xxh3_64_intdigest

from shannoncode.container.blocks import Packed, digest_of, pack
from shannoncode.container.frames import DIGEST_BYTES, LONG_EXCESS, Header, checked_method
from shannoncode.container.history import History
from shannoncode.container.settings import LARGEST_WINDOW, Settings
from shannoncode.container.varint import varint, varint_at
from shannoncode.errors import CorruptDataError
from shannoncode.methods.protocol import ROOM_BEYOND, Account
from shannoncode.methods.registry import LONG, MIB, STORED
from shannoncode.runtime.large_bytes import blank
from shannoncode.runtime.memory import zeros
from shannoncode.runtime.workspace import Workspace
from shannoncode.transforms import long_distance
from shannoncode.transforms.long_distance import NEAR, SHORTEST, SPACING, Match
from shannoncode.transforms.long_range import WINDOW

_FEWEST_ENTRIES = 1 << 12
_OUT_OF_REACH = LONG.largest_block  # the slow methods find a block's own repeats at any distance
# Numbers that have been moved are coded as bytes, which may cost half as much again, and is slower. So their matches
# are ignored if they leave more than the first share of a block, and on trial if they leave more than the second.
_MOST_LEFT, _SURELY_LEFT = 3 / 4, 1 / 8
_OUT_OF_PLACE = "it does not follow the block before"


class Place(NamedTuple):
    window: int
    position: int  # of the block, in its frame's content
    matches: int


def _masked(digest: bytes | memoryview, fields: bytes | memoryview) -> bytes:
    """The inner block's digest then vouches for the fields too, even where the earlier blocks are lost."""
    return bytes(a ^ b for a, b in zip(digest, xxh3_64_digest(fields), strict=True))


class Matcher:
    """For the blocks of one frame, in order."""

    def __init__(self, settings: Settings, whole: memoryview | None = None) -> None:
        """whole: what the blocks are cut from. If it cannot change, no copy of the window is kept."""
        self._settings, self._table = settings, zeros(8 * _FEWEST_ENTRIES)
        self._history = History(whole=whole) if whole and type(whole.obj) is bytes else History()
        self._nearest = _OUT_OF_REACH if settings.method.is_slow(2 * MIB) else NEAR
        self._history.start(settings.window)

    def _make_room(self, size: int) -> None:
        history = self._history
        entries = 1 << (min(history.end + size, history.window) // SPACING).bit_length()
        history.admit(history.end + size, 8 * entries + self._settings.method.memory(size))
        if 8 * entries > len(self._table):
            smaller, self._table = self._table, zeros(8 * entries)
            long_distance.enter(smaller, self._table)

    def _without_matches(self, block: memoryview, last: bool) -> tuple[int, memoryview]:
        """How many there are, and the inner block: their records, and then the literals."""
        history = self._history
        self._make_room(len(block))
        with Workspace() as work:
            entries, novel, records = (
                work.take(8 * (len(block) // WINDOW + 1)),
                work.take(4 * (len(block) // WINDOW + 1)),
                work.take(Match.nbytes * (len(block) // SHORTEST + 1)),
            )
            entries = entries[: 8 * long_distance.find_anchors(block, history.end, entries, novel)]
            count = long_distance.forward(
                block, history.end, history.ring, history.window, self._nearest, entries, novel, self._table, records
            )
            if not last:
                long_distance.enter(entries, self._table)
                history.append(block)
            if not count:
                return 0, block
            records = records[: count * Match.nbytes]
            inner = blank(len(records) + len(block) - long_distance.matched_bytes(records))
            inner.write(records)
            long_distance.gather_literals(block, records, inner.getbuffer()[len(records) :])
        return count, memoryview(inner.getvalue())

    def packer(
        self, settings: Settings, block: memoryview, last: bool
    ) -> Callable[[memoryview, Callable[[int], None]], Packed]:
        """What stands in for pack() with this block, on any thread. Its output has LONG_EXCESS more room."""
        if not block or (last and not self._history.end and len(block) <= self._nearest):  # nothing can match
            return functools.partial(pack, settings, block, last)
        block = block if type(block.obj) is bytes else memoryview(bytes(block))  # another thread could change it
        position, size, seed = self._history.end, len(block), xxh3_64_intdigest(block)
        count, rest = self._without_matches(block, last)
        if settings.layout and len(rest) > _MOST_LEFT * size:
            count, rest = 0, block
        if last and not position and not count:
            return functools.partial(pack, settings, block, last)
        on_trial = block if count and settings.layout and len(rest) > _SURELY_LEFT * size else None

        def packed(out: memoryview, advance: Callable[[int], None]) -> Packed:
            recipe, matches = settings._replace(layout=()) if count else settings, count
            inner, payload, _ = pack(recipe, rest, last, out[LONG_EXCESS:][: len(rest) + ROOM_BEYOND], advance)
            if on_trial:
                as_numbers = pack(settings, on_trial, last, zeros(size + ROOM_BEYOND))
                if len(as_numbers.payload) < len(payload):
                    (inner, payload, _), matches = as_numbers, 0
            fields = b"".join(map(varint, (inner.method.number, inner.size, self._settings.window, position, matches)))
            fields += _masked(inner.digest, fields)
            whole = out[LONG_EXCESS - len(fields) : LONG_EXCESS + len(payload)]
            whole[: len(fields)] = fields
            if payload.obj is not out.obj:  # such as a stored block, which has not been copied
                whole[len(fields) :] = payload
            return Packed(
                Header(LONG, size, len(whole), b"", xxh3_64_digest(whole, seed), last), whole, Account(len(whole))
            )

        return packed


def _damaged(why: str) -> CorruptDataError:
    return CorruptDataError(f"a block is damaged: {why}.")


def split(header: Header, payload: memoryview) -> tuple[Header, memoryview, Place]:
    """The inner block's header and payload, or their start. Believe the place once that block has passed its digest."""
    numbers, at = [], 0
    for _ in range(5):
        number, at = varint_at(payload, at)
        numbers.append(number)
    if -1 in numbers or at + DIGEST_BYTES > min(len(payload), header.packed_size) or header.model or not header.size:
        raise _damaged("its fields are not valid")
    size, packed_size, place = numbers[1], header.packed_size - at - DIGEST_BYTES, Place(*numbers[2:])
    if (
        numbers[0] == LONG.number
        or (numbers[0] == STORED.number and size != packed_size)
        or not place.matches * Match.nbytes <= size <= header.size
        or not 0 < place.window <= LARGEST_WINDOW
        or place.position >> 62
    ):
        raise _damaged("its fields are not valid")
    digest = _masked(payload[at : at + DIGEST_BYTES], payload[:at])
    return (
        Header(checked_method(numbers[0], size, packed_size), size, packed_size, b"", digest, header.last),
        payload[at + DIGEST_BYTES :],
        place,
    )


def restore(header: Header, payload: memoryview, inner: memoryview, history: History, work: Workspace) -> memoryview:
    """A block's content, from that of its inner block. It is not yet verified, nor added to the history."""
    inner_header, _, place = split(header, payload)
    if place.position == 0:
        history.start(place.window)
    if (place.position, place.window) != (history.end, history.window):
        raise _damaged(_OUT_OF_PLACE)
    history.admit(history.end + header.size * (not header.last), inner_header.method.memory(len(inner)) + header.size)
    records, content = inner[: place.matches * Match.nbytes], history.room(header.size)
    if not content and not records and len(inner) == header.size:
        return inner
    content = content or work.take(header.size)
    if not long_distance.inverse(records, inner[len(records) :], history.end, history.ring, history.window, content):
        raise _damaged("a match in it reaches outside its window")
    return content


def is_intact(header: Header, payload: memoryview, content: memoryview) -> bool:
    return digest_of(content, payload) == header.digest


def unpack(header: Header, payload: memoryview, inner: memoryview, history: History, work: Workspace) -> memoryview:
    """The block's content, verified, which later blocks may then copy from."""
    if split(header, payload)[2].position != history.next_position:
        raise _damaged(_OUT_OF_PLACE)
    content = restore(header, payload, inner, history, work)
    if not is_intact(header, payload, content):
        raise _damaged("its checksum does not match")
    if not header.last:
        history.append(content)
    return content
