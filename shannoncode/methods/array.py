"""The `array` method: predict each number from its neighbours, and pay only for the entropy of what is left.

A block is cut into columns of one type. Each is represented as integers, predicted, and coded as bins under rANS, by
choices made on a sample. docs/format/array.md specifies the bytes.
"""

import functools

from shannoncode.coders.residuals import decoding, encoding
from shannoncode.errors import CorruptDataError
from shannoncode.methods import columns
from shannoncode.methods.columns.planning import Piece, plan
from shannoncode.methods.columns.reading import Reader, read_columns
from shannoncode.methods.columns.writing import represent, start_column, store_column, write_column
from shannoncode.methods.protocol import Account, Request
from shannoncode.models.arrays.choice import choose, choose_for_ranks
from shannoncode.models.arrays.column import MOST_COUNT, Column
from shannoncode.models.arrays.filters import Regression, predict
from shannoncode.models.arrays.sample import Sample
from shannoncode.runtime.workspace import Workspace
from shannoncode.sources.layouts import FLOAT
from shannoncode.transforms.arrays.dictionary import MOST_ENTRIES, Dictionary, rank_words
from shannoncode.transforms.arrays.prediction import CHUNK

_FEWEST_BYTES = 48  # worth more than storing
_ROOM = max(Sample.nbytes, Regression.nbytes)
_COSTS, _ENCODER, _READER, _COLUMN = encoding.Costs.nbytes, encoding.Encoder.nbytes, Reader.nbytes, Column.nbytes


def _encoder_needs(count: int, size: int) -> tuple[int, ...]:
    """For columns of up to so many elements, of up to this size."""
    words = max(size, 4) * (count + CHUNK)
    return words, words, 2 * count + 32 + 2 * _COLUMN, encoding.scratch_bytes(count), _ROOM


class _Writer:
    """The buffers for one column at a time."""

    def __init__(self, count: int, size: int, out: memoryview, encoder: memoryview, work: Workspace) -> None:
        self.out, self.encoder, self.work, self.count = out, encoder, work, count
        self.words, self.latents, small, self.scratch, self.room = map(work.take, _encoder_needs(count, size))
        self.column, self.ranked = small[:_COLUMN], small[_COLUMN : 2 * _COLUMN]
        self.is_fill, self.widths = small[-2 * count - 32 : -count - 16], small[-count - 16 :]
        self.kept, self.kept_length = self.words[:0], 0

    def write(self, block: memoryview, piece: Piece, at: int, predicted: bool) -> int:
        """Code a column at out[at], or store it if that is no longer. Give its end, or -1 if it does not fit."""
        source, costs, size = block[piece.start :], bytes(self.encoder[:_COSTS]), piece.length * piece.number.size
        if size >= _FEWEST_BYTES and 0 <= (end := self._code(source, piece, at, predicted, False)) < at + size:
            return end
        self.encoder[:_COSTS], self.kept_length = costs, 0
        start_column(self.column, piece.length, piece.stride, *piece.number, False)
        return store_column(self.column, source, self.encoder, self.out, at)

    def _code(self, source: memoryview, piece: Piece, at: int, predicted: bool, is_dictionary: bool) -> int:
        column, (_, length, stride, number, row, plane, followed) = self.column, piece
        start_column(column, length, stride, *number, is_dictionary)
        bits = choose(source, column, self.words, self.is_fill, row, plane, predicted, self.room)
        if bits and not is_dictionary and (end := self._try_dictionary(piece, bits, at, predicted)) >= 0:
            column, at = self.ranked, end
        represent(column, self.words, self.is_fill, self.latents, self.widths)
        if followed and not self.kept:
            self.kept = self.work.take(4 * (self.count + 16))
        if predicted:
            has_kept = self.kept_length == length
            kept = predict(column, self.latents, self.is_fill, row, plane, self.kept, has_kept, followed, self.room)
            self.kept_length = length * kept
        return write_column(
            column, self.latents, self.words, self.widths, self.is_fill, self.encoder, self.scratch, self.out, at
        )

    def _try_dictionary(self, piece: Piece, plain_bits: float, at: int, predicted: bool) -> int:
        """Rank the words and write their entries. Give the end of those if they pay, or else -1."""
        _, length, _, number, row, plane, _ = piece
        with Workspace() as work:
            dictionary, costs = work.take(Dictionary.nbytes), bytes(self.encoder[:_COSTS])
            is_fill = self.is_fill[: length * Column(self.column).has_fill]
            entries = rank_words(
                self.words, length, number.size, number.kind >= FLOAT, plain_bits, is_fill, self.latents, dictionary
            )
            if not entries:
                return -1
            self.ranked[:] = self.column
            bits = choose_for_ranks(self.ranked, self.latents, self.is_fill, row, plane, predicted, self.room)
            saved = (0.98 * plain_bits - bits) * length / 8
            if saved > 0:
                listed = Piece(0, entries, 8, number._replace(big_endian=False))
                end = _Writer(entries, number.size, self.out, self.encoder, work)._code(
                    dictionary, listed, at, True, True
                )
                if 0 <= end < at + saved:
                    return end
            self.encoder[:_COSTS] = costs
            return -1


def _encode(block: memoryview, out: memoryview, request: Request, predicted: bool) -> Account | None:
    (pieces, longest, widest), encoder, at = plan(block, request.layout), request.work.take(_ENCODER), 0
    encoder[:_COSTS] = request.itemised.to_bytes(_COSTS, "little")
    writer = _Writer(longest, widest, out, encoder, request.work)
    for piece in pieces:
        if (at := writer.write(block, piece, at, predicted)) < 0:
            return None
    if not request.itemised:
        return Account(at)
    costs = encoding.Encoder(encoder).costs
    return Account(at, costs.model_bytes, costs.framing_bytes, costs.ideal_bits, costs.table_bits)


def encode(block: memoryview, out: memoryview, request: Request) -> Account | None:
    """To itemise, it codes the block again with no prediction."""
    account = _encode(block, out, request, True)
    if account and request.itemised:
        plain = _encode(block, request.work.take(len(out)), request, False)
        saved = (plain.ideal_bits if plain else 8 * len(block)) - account.ideal_bits
        return account._replace(prediction_bits=max(saved, 0.0))
    return account


def decode(packed: memoryview, out: memoryview, request: Request) -> None:
    count, take = min(len(out), MOST_COUNT), request.work.take
    scratch, history = take(2 * decoding.scratch_bytes(count)), take(4 * (count + CHUNK))
    if not read_columns(packed, out, take(_READER), scratch, history, take(4 * (count + 16))):
        raise CorruptDataError("its columns are not valid")


def choices(packed: memoryview) -> tuple[str, ...]:
    return columns.describing.choices(packed)


@functools.lru_cache(16)
def memory(size: int) -> int:
    """Of encoding. Decoding takes under half."""
    count = min(size, MOST_COUNT)
    dictionary = Dictionary.nbytes + sum(_encoder_needs(min(count // 2, MOST_ENTRIES), 8))
    return _ENCODER + sum(_encoder_needs(count, min(size // max(count, 1), 8))) + 4 * count + dictionary
