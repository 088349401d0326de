"""No damage goes unnoticed, and none takes a kernel out of its bounds."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import shannoncode as sc
from tests.golden import samples
from tests.samples import METHODS, needs_compiler
from tests.trust.targets import TARGETS


def flips_and_cuts(file):
    for bit in range(8 * len(file)):
        yield (int.from_bytes(file) ^ 1 << bit).to_bytes(len(file))
    for length in range(len(file)):
        yield file[:length]


@pytest.mark.parametrize("name", [*METHODS, "empty", "stored", "huffman.order0", "ans.order1", "arithmetic.order6"])
def test_every_flip_and_cut_of_a_file_is_refused(name):
    for file in flips_and_cuts(samples.file(name)):
        with pytest.raises(sc.CorruptDataError):
            sc.decompress(file, samples.model(name))
        with pytest.raises(sc.CorruptDataError):
            sc.open(io.BytesIO(file), model=samples.model(name)).read()


def test_every_flip_and_cut_of_a_saved_model_is_refused(tmp_path):
    for file in flips_and_cuts(samples.model_file("huffman.certain")):
        (tmp_path / "model.shm").write_bytes(file)
        with pytest.raises(sc.CorruptDataError):
            sc.models.load(tmp_path / "model.shm")


def python(*words, **environment):
    options = {"cwd": Path(__file__).parents[2], "env": os.environ | environment, "text": True}
    return subprocess.run([sys.executable, *words], capture_output=True, **options)


@needs_compiler
def test_a_share_of_the_fuzzing():
    shares = {name: 100 * share for name, (_, share) in TARGETS.items()}
    done = python("-m", "tests.trust.fuzz", "--inputs", str(sum(shares.values())), "--targets", *shares)
    assert done.returncode == 0, done.stderr
    counts = {
        name: (int(refused), int(right)) for name, refused, right, _ in map(str.split, done.stdout.splitlines()[1:])
    }
    assert {name: sum(pair) for name, pair in counts.items()} == shares
    assert [name for name, (_, right) in counts.items() if not right] == ["tables"]  # so checksums are truly repaired


@needs_compiler
def test_a_stray_access_would_be_noticed():
    script = "from shannoncode.transforms.transpose import forward; forward(bytes(8), 2, bytearray(7))"
    assert "IndexError: forward left its bounds" in python("-c", script, SHANNONCODE_BOUNDSCHECK="1").stderr
