"""Bytes from any source, and the same characters from any common encoding."""

import io
import mmap
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import shannoncode as sc
from shannoncode.sources.streams import chunks, name_of
from shannoncode.sources.text import Decoder, decode, detect_encoding, normalized, with_plain_line_ends

ENGLISH = (Path(__file__).parents[2] / "corpora" / "english.txt").read_text("utf-8")
KOREAN = (Path(__file__).parents[2] / "corpora" / "korean.txt").read_text("utf-8")
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp949"]


def cut(whole, size):
    return [whole[at : at + size] for at in range(0, len(whole), size)]


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 3))


def test_every_kind_of_source_gives_the_same_full_pieces(tmp_path):
    data = bytes(range(20))
    (path := tmp_path / "data").write_bytes(data)
    mapped = mmap.mmap(-1, 20)
    mapped.write(data)
    arrays = [np.frombuffer(data, np.uint16).reshape(2, 5), np.repeat(np.frombuffer(data, np.uint8), 2)[::2]]
    for source in (data, bytearray(data), path, str(path), Trickle(data), mapped, *arrays):
        assert [*map(bytes, chunks(source, 8))] == cut(data, 8)
    assert [*chunks(b"", 8)] == []
    assert (name_of(path), name_of(data)) == (str(path), "<data>")


@pytest.mark.parametrize(("source", "cause"), [(io.StringIO("a"), "open as text"), (3, "not int")])
def test_what_has_no_bytes_is_refused(source, cause):
    with pytest.raises(sc.ArgumentError, match=cause):
        list(chunks(source, 8))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_encoding_is_found_even_in_a_sample_cut_inside_a_character(encoding):
    for shift in range(4):
        text = "x" * shift + 70 * KOREAN
        assert detect_encoding(text.encode(encoding)) == encoding


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("length", [60, 400, 2000])
def test_english_korean_and_mixed_texts_measure_as_they_do_in_utf_8(encoding, length):
    for text in (ENGLISH[:length], KOREAN[:length], ENGLISH[:length] + KOREAN[:length]):
        ours, plain = (sc.measure(text.encode(name), symbols="char") for name in (encoding, "utf-8"))
        assert (ours.symbols, ours.entropy) == (len(text), plain.entropy)


def test_the_choice_waits_for_the_first_text_outside_ascii():
    text, decoder = "plain words\n" * 30_000 + KOREAN, Decoder()
    assert "".join(decoder.decode(cut(text.encode("cp949"), 1 << 16))) == text
    assert decoder.encoding == "cp949"


def test_a_named_encoding_is_obeyed_and_its_bom_dropped():
    assert "".join(Decoder("latin-1").decode(["한".encode()])) == "í\x95\x9c"
    assert "".join(Decoder("utf-8").decode(["한".encode("utf-8-sig")])) == "한"


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (b"abcdefg\xff", "utf-8", "not valid utf-8 at byte 7"),
        ("ab한".encode()[:-1], "utf-8", "at byte 2"),
        (b"a", "zlib", "not a text encoding"),
        (np.random.default_rng(0).bytes(5000), None, "not text"),
    ],
    ids=["stray byte", "cut", "no encoding", "binary"],
)
def test_what_is_not_text_is_refused_with_the_place(data, encoding, cause):
    with pytest.raises(sc.ArgumentError, match=cause):
        list(Decoder(encoding).decode(cut(data, 3 if encoding else len(data))))


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
@pytest.mark.parametrize("size", [1, 2, 7])
def test_normalising_in_pieces_equals_normalising_the_whole(form, size):
    text = unicodedata.normalize("NFD", KOREAN[:60]) + "e\u0301\u0323 ｶﾞ ㄱㅏ ﬁ Å"
    assert "".join(normalized(cut(text, size), form)) == unicodedata.normalize(form, text)


def test_a_line_end_may_be_cut_in_two():
    assert "".join(with_plain_line_ends(["a\r", "\nb\r", "c\r"])) == "a\nb\nc\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("the fee,€5,17.07\n969,2024-01-08,", "utf-8"),
        ("The name of it is 번개, or so they say. " + "And then nothing more was said of it. " * 900, "cp949"),
        (("Nothing more was said of it that day. " * 90 + "They don’t mind. ") * 9, "cp1252"),
        ("a,b\n1,2\n3,4\n", "utf-16-le"),
        ("Plain words, with no mark before them. " * 99, "utf-16-be"),
        ("They don’t mind, and it’s “plain” enough.", "utf-16-le"),
        ("a,b\n✓,2\n", "utf-8"),
        ("½ + ¼ → ¾\n", "utf-8"),
    ],
    ids=range(8),
)
def test_a_character_or_two_is_enough_to_tell_the_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text
