import random
from array import array

import pytest

import shannoncode as sc
from shannoncode.transforms import long_range
from tests.samples import noise
from tests.trust.contents import relatives


def forward(block):
    text, matches = bytearray(len(block)), bytearray(len(block) + long_range.Match.nbytes)
    return text[: long_range.forward(block, text, matches, bytearray(len(block) // 2 + 8))], matches


def test_any_block_comes_back():
    chooser = random.Random(0)
    for _ in range(300):
        pieces = [chooser.randbytes(chooser.choice([1, 3, 40, 200, 900])) * chooser.choice([1, 1, 30]) for _ in "abcd"]
        block = b"".join(chooser.choices(pieces, k=chooser.randrange(12)))
        restored = bytearray(len(block))
        assert long_range.inverse(*forward(block), restored) == 0
        assert restored == block


def test_a_second_occurrence_is_taken_out_whole():
    assert forward(noise(5000) + b"," + noise(5000) + b".")[0] == noise(5000) + b",."


def test_an_edited_copy_is_taken_out_but_for_its_edits():
    block, restored = relatives(100_000), bytearray(100_000)
    text, matches = forward(block)
    assert len(text) < 0.6 * len(block)
    assert (long_range.inverse(text, matches, restored), restored) == (0, block)


@pytest.mark.parametrize(("records", "seed"), [(22, 1123), (30_000, 0)])
def test_an_anchor_is_not_matched_with_itself(records, seed):
    """Where two hashes collide, the padding before the anchors still matches. The search goes on at the same anchor."""
    chooser = random.Random(seed)
    block = b"".join(bytes(150) + chooser.randbytes(32) for _ in range(records))
    restored = bytearray(len(block))
    assert (long_range.inverse(*forward(block), restored), restored == block) == (0, True)
    assert sc.decompress(sc.compress(block)) == block


@pytest.mark.parametrize("count", [1, 2, 50])
def test_no_more_matches_are_listed_than_there_is_room_for(count):
    block, text, matches = relatives(20_000), bytearray(20_000), memoryview(bytearray(10_000))
    size = long_range.forward(block, text, matches[: count * long_range.Match.nbytes], bytearray(20_000))
    restored = bytearray(len(block))
    assert (long_range.inverse(text[:size], matches, restored), restored) == (0, block)
    assert not any(matches[count * long_range.Match.nbytes :])


@pytest.mark.parametrize("match", [(11, 40, 1), (5, 41, 1), (5, 40, 6), (5, 40, 0)])
def test_a_match_that_reaches_outside_is_refused(match):
    assert long_range.inverse(bytes(10), array("I", (5, 40, 5)), bytearray(50)) == 0
    assert long_range.inverse(bytes(10), array("I", match), bytearray(50)) == -1
