"""The statistics of ent, against their definitions and against the program itself."""

import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from click.testing import CliRunner

from shannoncode.analysis.randomness import chi_square_tail, randomness
from shannoncode.cli import shannoncode

RANDOM = random.Random(0).randbytes(400_003)  # more than one piece
INPUTS = {
    "random": RANDOM,
    "english": (Path(__file__).parents[2] / "corpora" / "english.txt").read_bytes(),
    "every byte": bytes(range(255, -1, -1)) + bytes(range(192, 223)),
    "all ones": b"\xff" * 50_000,
    "seven": RANDOM[:7],
}


@pytest.mark.skipif(not shutil.which("ent"), reason="the ent program is not installed")
@pytest.mark.parametrize("flags", ["-t", "-tb", "-tcf", "-tbcf"])
@pytest.mark.parametrize("name", INPUTS)
def test_terse_output_equals_ents(name, flags):
    expected = subprocess.run(["ent", flags], input=INPUTS[name], capture_output=True, check=True).stdout
    assert CliRunner().invoke(shannoncode, ["ent", flags], INPUTS[name]).stdout == expected.decode()


@pytest.mark.parametrize("bits", [False, True])
def test_the_statistics_match_their_definitions(bits):
    result, data = randomness(RANDOM, bits), np.frombuffer(RANDOM, np.uint8)
    values = np.unpackbits(data) if bits else data
    x, y = (data[: len(data) // 6 * 6].reshape(-1, 2, 3) @ np.array([1 << 16, 1 << 8, 1])).T
    assert (result.chi_square, result.p_value) == pytest.approx(tuple(scipy.stats.chisquare(np.bincount(values))))
    assert result.mean == pytest.approx(values.mean())
    assert result.monte_carlo_pi == pytest.approx(4 * np.mean(x * x + y * y <= (2**24 - 1) ** 2))
    assert result.serial_correlation == pytest.approx(np.corrcoef(values, np.roll(values, 1))[0, 1])


@pytest.mark.parametrize("chi_square", [0, 1e-9, 150, 255, 400, 1e9])
def test_the_chi_square_tail(chi_square):
    assert chi_square_tail(chi_square, 255) == pytest.approx(scipy.stats.chi2.sf(chi_square, 255))


def test_what_is_undefined_says_so():
    assert "1,0,0.000000,-nan,-nan,-nan,-100000.000000\n" in CliRunner().invoke(shannoncode, ["ent", "-t"], b"").stdout
    assert CliRunner().invoke(shannoncode, ["ent", "-c"], b"a").stdout.count("undefined") == 2


@pytest.mark.parametrize("size", [0, 20, 1000, 100_000])
def test_no_saving_is_drawn_from_an_undersampled_entropy(size):
    output = CliRunner().invoke(shannoncode, ["ent", "-"], input=RANDOM[:size]).output
    assert ("0.0% of the size" if size == 100_000 else "too few symbols to tell") in output


def test_one_symbol_is_not_a_plural():
    assert " 1 byte\n" in CliRunner().invoke(shannoncode, ["ent"], b"a").stdout
