"""Bytes as characters. A text gives the same characters in UTF-8, -16, -32 or CP949, with or without a BOM."""

import codecs
import io
import itertools
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal

from shannoncode.errors import ArgumentError
from shannoncode.runtime import lazy

_SAMPLE_BYTES = 1 << 18
_MOST_ACCENTS = 256  # on one letter; the stream-safe form of Unicode allows 30
_MOST_CHAOS = 0.5
# Each further code page wins some short texts by chance, so the others must be asked for by name.
_COMMON = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be", "cp949", "cp1252"]


def _sample(data: bytes) -> bytes:
    """Whole characters, from shortly before the first byte outside ASCII."""
    step = _SAMPLE_BYTES // 2
    start = next((at for at in range(0, len(data), step) if not data[at : at + step].isascii()), 0)
    sample = data[start : start + _SAMPLE_BYTES]
    if len(sample) < _SAMPLE_BYTES:
        return sample
    # A space, a line end or a UTF-8 lead starts a character in every encoding.
    for starts in (range(0x21), range(0xC2, 0xF5)):
        for at in range(len(sample) - 4 & -4, len(sample) // 2, -4):
            if sample[at] in starts and not 0xDC <= sample[at + 1] <= 0xDF:  # not half of a UTF-16 surrogate pair
                return sample[:at]
    return sample


def detect_encoding(data: bytes) -> str:
    """Python's name for the encoding of a text, or of its first 256 KiB or more, cut anywhere."""
    sample = _sample(data)
    matches = lazy.charset_normalizer.from_bytes(
        sample,
        steps=1,
        chunk_size=len(sample),  # all of it: a few spots would miss a word or two among ASCII
        threshold=4,  # a short text of signs looks this untidy
        cp_isolation=["ascii", *_COMMON],  # once it has tried ASCII, it settles for UTF-8 that looks like text
        preemptive_behaviour=False,
        language_threshold=2,  # no guess at a language, which takes a few Korean words in English for accents
    )
    # Valid UTF-8 is hardly ever chance, so it wins however untidy, unless it has zeros as UTF-16 does.
    utf_8 = () if b"\0" in sample else ("ascii", "utf_8")
    match = min(matches, key=lambda match: (match.encoding not in utf_8, match.chaos), default=None)
    if match is None or (match.encoding not in utf_8 and match.chaos >= _MOST_CHAOS):
        raise ArgumentError("the bytes are not text in a common encoding. If they are text, name it with --encoding.")
    if match.encoding in ("ascii", "utf_8"):
        return "utf-8-sig" if match.bom else "utf-8"
    return codecs.lookup(match.encoding).name


def canonical(encoding: str) -> str:
    try:
        "".encode(encoding)  # unlike codecs.lookup, this refuses zlib, hex and the like
    except (LookupError, ValueError):
        raise ArgumentError(f"{encoding!r} is not a text encoding. Try utf-8, utf-16 or cp949.") from None
    return codecs.lookup(encoding).name


class Decoder:
    """Turns the pieces of one text into characters. Afterwards, `encoding` names what they were read as."""

    def __init__(self, encoding: str | None = None) -> None:
        self.encoding = canonical(encoding or "utf-8")
        self._settled = encoding is not None

    def decode(self, pieces: Iterable[bytes | memoryview]) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)()
        offset = 0
        for piece, following in itertools.pairwise(itertools.chain(map(bytes, pieces), [b"", b""])):
            # Plain ASCII reads the same in all of them, so the choice waits for the first piece with more in it.
            if not self._settled and (not piece.isascii() or b"\0" in piece):
                self.encoding, self._settled = detect_encoding(piece + following), True
                decoder = codecs.getincrementaldecoder(self.encoding)()
            try:
                text = decoder.decode(piece, final=not piece)
            except UnicodeError as error:
                at = offset + len(piece)
                if isinstance(error, UnicodeDecodeError):
                    at -= len(error.object) - error.start
                raise ArgumentError(
                    f"the text is not valid {self.encoding} at byte {at:,}. Name its encoding with --encoding."
                ) from None
            yield text if offset else text.removeprefix("\ufeff")
            offset += len(piece)


def decode(data: bytes) -> str:
    """The characters of a whole text, without its BOM."""
    return "".join(Decoder().decode([data] if data else []))


def _stands_alone(character: str) -> bool:
    """Whether normalising can never join the character to the one before: it is no accent, vowel jamo or final."""
    first = unicodedata.normalize("NFKD", character)[0]
    return not unicodedata.category(first).startswith("M") and not "\u1160" <= first <= "\u11ff"


def normalized(texts: Iterable[str], form: Literal["NFC", "NFD", "NFKC", "NFKD"]) -> Iterator[str]:
    """Unicode normalisation of a text in pieces. Each piece's last letter waits for any accents in the next."""
    waiting = ""
    for piece in texts:
        text = waiting + piece
        recent = range(len(text) - 1, max(len(text) - _MOST_ACCENTS, -1), -1)
        cut = next((at for at in recent if _stands_alone(text[at])), recent.stop + 1)
        yield unicodedata.normalize(form, text[:cut])
        waiting = text[cut:]
    yield unicodedata.normalize(form, waiting)


def with_plain_line_ends(texts: Iterable[str]) -> Iterator[str]:
    """Windows' and old Macs' line ends become one newline, as when Python reads a text file."""
    decoder = io.IncrementalNewlineDecoder(None, translate=True)
    yield from map(decoder.decode, texts)
    yield decoder.decode("", final=True)
