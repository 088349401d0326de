"""Files that were written once open for ever, and what is written today follows the specification."""

import functools
import hashlib

import pytest

import shannoncode as sc
from tests.golden import samples
from tests.reference import frames
from tests.reference.models import Model
from tests.trust import arrays
from tests.trust.contents import noise


@functools.cache  # while the encoder is unchanged, today's file is the golden one
def opened_by_the_reference(file, model_file):
    return frames.decompress(file, model_file and Model(model_file))


@pytest.mark.parametrize("name", samples.hashes())
def test_both_decoders_open_the_golden_file_and_todays(name):
    content = sc.decompress(samples.file(name), samples.model(name))
    assert hashlib.sha256(content).hexdigest() == samples.hashes()[name]
    assert opened_by_the_reference(samples.file(name), samples.model_file(name)) == content
    assert opened_by_the_reference(samples.written_today(name), samples.model_file(name)) == samples.content(name)


def test_ans_with_128_lanes_follows_the_specification():
    """Only a payload that is too large for a golden file has so many."""
    content = noise(310_001).translate(bytes(range(128)) * 2)
    file = sc.compress(content, "ans")
    assert [block.payload[0] >> 2 & 7 for block in frames.blocks(file)] == [7]
    assert frames.decompress(file) == sc.decompress(file) == content


@pytest.mark.parametrize("name", samples.MODELS)
def test_a_model_saved_today_follows_the_specification(name):
    model = samples.MODELS[name]()
    saved = Model(model.to_bytes())
    assert (saved.identity, saved.order, saved.weights) == (model.identity, model.order, list(model.weights))


def test_no_golden_file_is_missing_or_unlisted():
    assert {path.stem for path in samples.FOLDER.glob("*.shz")} == samples.hashes().keys() == samples.SAMPLES.keys()


@pytest.mark.parametrize("name", [name for name in samples.SAMPLES if name.startswith("bwt")])
def test_a_bwt_block_that_the_first_release_cannot_read_has_a_number_that_it_does_not_know(name):
    for file in (samples.file(name), samples.written_today(name)):
        (block,) = frames.blocks(file)
        assert file[5] & 63 == (4 if block.payload[0] <= 9 else 9)


def first_bytes(method):
    blocks = (block for name in samples.hashes() for block in frames.blocks(samples.file(name)))
    return {block.payload[0] for block in blocks if block.method == method and not block.identity}


@pytest.mark.parametrize("name", arrays.CHOICES)
def test_the_golden_arrays_hold_every_choice(name):
    choices = " ".join(sc.inspect(samples.file(f"array-{name}")).blocks[0].choices)
    assert all(words in choices for words in arrays.CHOICES[name][1])


def test_the_golden_files_hold_what_their_names_say():
    for name in samples.hashes():
        method = name.replace(".", "-").partition("-")[0]
        if method in frames.METHODS:
            assert {block.method for block in frames.blocks(samples.file(name))} == {method}
    assert first_bytes("arithmetic") == {byte & 3 for byte in first_bytes("ans")} == {0, 1, 2}
    assert {2 ** (byte >> 2 & 7) for byte in first_bytes("ans")} == {1, 2, 16, 32, 64}
    assert {10 + (byte >> 5) for byte in first_bytes("ans")} >= {10, 12, 15}
    assert first_bytes("bwt") == {0, 3, 9, 10, 11, 16, 16 + 32}  # filters and flags
    assert {byte & 7 for byte in first_bytes("mix")} == set(range(7))  # kinds
    assert {byte >> 3 & 7 for byte in first_bytes("mix")} >= {0, 1, 2, 5}  # plain, a tree, BCJ, and several types
