import random
import struct

import pytest

from shannoncode.transforms import long_distance
from shannoncode.transforms.long_distance import NEAR, SHORTEST, Match
from tests.samples import noise


def matched(blocks, window):
    """The bytes of each block that are matched. Each comes back from its matches, its literals and the window."""
    ring, table, position = bytearray(window), bytearray(8 << 12), 0
    for block in blocks:
        entries, novel = memoryview(bytearray(len(block) + 8)), bytearray(len(block) + 8)
        entries = entries[: 8 * long_distance.find_anchors(block, position, entries, novel)]
        records = bytearray(Match.nbytes * (len(block) // SHORTEST + 1))
        count = long_distance.forward(block, position, ring, window, NEAR, entries, novel, table, records)
        long_distance.enter(entries, table)
        records = records[: count * Match.nbytes]
        literals, restored = bytearray(len(block) - long_distance.matched_bytes(records)), bytearray(len(block))
        long_distance.gather_literals(block, records, literals)
        assert long_distance.inverse(records, literals, position, ring, window, restored)
        assert restored == block
        for at, byte in enumerate(block, position):
            ring[at % window] = byte
        position += len(block)
        yield len(block) - len(literals)


@pytest.mark.parametrize("window", [5000, 1 << 15, 1 << 20])
def test_any_blocks_come_back(window):
    chooser, total = random.Random(window), 0
    for _ in range(20):
        pieces = [chooser.randbytes(chooser.choice([1, 30, 900, 3000])) for _ in range(6)]
        total += sum(matched([b"".join(chooser.choices(pieces, k=chooser.randrange(8))) for _ in range(8)], window))
    assert total > 10_000


@pytest.mark.parametrize(("window", "expected"), [(1 << 16, 10_000), (1 << 14, 0)])
def test_a_block_matches_an_earlier_one_only_within_the_window(window, expected):
    assert list(matched([noise(10_000), noise(20_000, 1), noise(10_000)], window)) == [0, 0, expected]


@pytest.mark.parametrize("match", [(10, 40, 111), (10, 41, 100), (11, 39, 100), (10, 40, 0), (10, 40, -5)])
def test_a_match_that_reaches_outside_is_refused(match):
    def accepts(*record):
        return long_distance.inverse(struct.pack("<IIq", *record), bytes(10), 200, bytes(100), 100, bytearray(50))

    assert accepts(10, 40, 110)
    assert not accepts(*match)
