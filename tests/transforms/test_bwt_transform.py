import random

from shannoncode.counting.histogram import count_bytes
from shannoncode.runtime.workspace import Workspace
from shannoncode.transforms import bwt
from tests.samples import ENGLISH, noise, prose


def fibonacci_word(size):
    shorter, longer = b"a", b"ab"
    while len(longer) < size:
        shorter, longer = longer, longer + shorter
    return longer[:size]


def texts():
    chooser = random.Random(4)
    for _ in range(400):
        alphabet = chooser.choice([b"\0\1", b"\0\xff", b"\xfe\xff", b"abc", b"\0\1\xfe\xff", bytes(range(256))])
        pieces = [bytes([chooser.choice(alphabet)]) * chooser.choice([1, 1, 1, 2, 9, 40]) for _ in range(6)]
        yield b"".join(chooser.choices(pieces, k=chooser.choice([1, 2, 3, 5, 20, 100])))
    yield from (fibonacci_word(3000), b"ba" * 1500, b"cab" * 999 + b"c", bytes(500), noise(3000), ENGLISH[:3000] * 2)


def forward(text):
    with Workspace() as work:
        padded = memoryview(bytearray(text + b"\xff" * bwt.SPARE_BYTES))
        last, starts = bwt.forward(padded, count_bytes(text), work)
        return bytes(last[: len(text)]), starts


def test_the_transform_is_that_of_a_naive_sort():
    """Runs, periods and Fibonacci words give SA-IS long LMS substrings, and many that are equal."""
    for text in texts():
        order = sorted(range(len(text)), key=lambda at: text[at:])
        assert forward(text) == (bytes(text[at - 1] for at in order), [order.index(0)]), text


def test_the_inverse_restores_the_text_in_any_number_of_segments():
    for text in (*texts(), *map(prose, (2**15 - 1, 2**15, 100_001, 2**20 + 1))):
        (last, starts), restored = forward(text), bytearray(len(text))
        bwt.inverse(last, starts, count_bytes(last), restored, Workspace())
        assert restored == text
    assert len(starts) == 32
