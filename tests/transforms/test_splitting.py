import random

import numpy as np
import pytest

from shannoncode.transforms import splitting, transpose
from shannoncode.transforms.splitting import CHUNK, RECORDS, Extent
from tests.samples import noise, prose
from tests.trust.contents import symbol_table


@pytest.mark.parametrize("width", [1, 2, 7, 24, 128])
def test_a_transposed_table_holds_the_differences_down_each_column(width):
    block, columns = noise(600 * width + width // 2), bytearray(600 * width + width // 2)
    transpose.forward(block, width, columns)
    records = np.frombuffer(block, np.uint8, 600 * width).reshape(-1, width)
    assert columns == np.diff(records, axis=0, prepend=np.uint8(0)).T.tobytes() + block[600 * width :]


def test_any_text_comes_back_under_any_extents():
    chooser = random.Random(0)
    for _ in range(100):
        extents = [Extent(chooser.choice([0, 1, 9, 128, 151, 255]), chooser.randint(1, 3)) for _ in range(6)]
        text = memoryview(chooser.randbytes(CHUNK * sum(chunks for _, chunks in extents) - chooser.randrange(CHUNK)))
        gathered, restored = memoryview(bytearray(len(text))), memoryview(bytearray(len(text)))
        splitting.forward(text, extents, gathered)
        splitting.inverse(gathered, extents, restored)
        assert restored == text
        assert len(splitting.parts(extents, len(text))) == len({kind for kind, _ in extents})


def test_like_chunks_are_gathered_and_tables_are_found():
    text = prose(3 * CHUNK) + noise(2 * CHUNK) + symbol_table(260 * CHUNK) + prose(CHUNK + 5, 1)
    assert splitting.likely_extents(text, False) == [(0, 3), (1, 2), (RECORDS + 24, 256), (RECORDS + 24, 4), (0, 2)]


def test_a_text_of_one_kind_is_left_whole():
    assert splitting.likely_extents(prose(100_000), False) == []


def test_kinds_that_alternate_often_stay_together_unless_they_are_code_or_tables():
    text = b"".join(prose(3 * CHUNK, seed) + noise(2 * CHUNK) for seed in range(50))
    assert splitting.likely_extents(text, False) == []
    assert splitting.likely_extents(text, True) == [(0, 3), (1, 2)] * 50
    assert len(splitting.likely_extents((prose(3 * CHUNK) + symbol_table(2 * CHUNK)) * 50, False)) == 100
