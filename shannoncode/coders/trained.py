"""`arithmetic` and `ans` under a trained model with contexts, in one lane: its rows are too many to vectorise."""

from typing import NamedTuple

from shannoncode.coders.account import Account
from shannoncode.coders.ans_steps import LOWEST, get_states, put_states, put_symbol, take_symbol
from shannoncode.coders.bits import SLACK
from shannoncode.coders.interval import (
    decode_share,
    encode_share,
    finish_encoding,
    quantile,
    start_decoding,
    start_encoding,
)
from shannoncode.coders.stack import top
from shannoncode.errors import CorruptDataError
from shannoncode.jit.kernel import Kernel, kernel
from shannoncode.jit.scalars import I32, U8
from shannoncode.jit.spans import Out, Span, copy, fill, stack
from shannoncode.models.backoff import HALF, PRECISION, row_after, rows_in, share_at, symbol_at
from shannoncode.models.trained import ByteModel


@kernel
def _encode_arithmetic(table: Span[U8], order: int, block: Span[U8], out: Out[U8]) -> int:
    rows, coder = rows_in(table, order), start_encoding(out, 1)
    for at in range(len(block)):
        share = share_at(rows, block, at)
        coder = encode_share(out, coder, share & 0xFFFF, share >> HALF, PRECISION)
    end = finish_encoding(out, coder)
    copy(out, out[1:end])  # there is no header for the coder to start after
    return max(end - 1, -1)


@kernel
def _decode_arithmetic(table: Span[U8], order: int, packed: Span[U8], out: Out[U8]) -> int:
    rows, coder, history = rows_in(table, order), start_decoding(packed, 0), 0
    for at in range(len(out)):
        row = row_after(rows, history, at)
        symbol = symbol_at(rows, row, quantile(coder, PRECISION))
        share = rows.shares[row << 8 | symbol]
        coder = decode_share(packed, coder, share & 0xFFFF, share >> HALF, PRECISION)
        out[at], history = symbol, history << 8 | symbol
    return 0


@kernel
def _encode_ans(table: Span[U8], order: int, block: Span[U8], out: Out[U8]) -> int:
    rows, state, end = rows_in(table, order), stack(I32, 1), 0
    fill(state, LOWEST)
    for at in range(len(block) - 1, -1, -1):
        if end > len(out) - SLACK:
            return -1
        state[0], end = put_symbol(out, end, state[0], share_at(rows, block, at), PRECISION)
    return put_states(out, end, state)


@kernel
def _decode_ans(table: Span[U8], order: int, packed: Span[U8], out: Out[U8]) -> int:
    rows, state, history = rows_in(table, order), stack(I32, 1), 0
    end = get_states(packed, state)
    if end < 0:
        return -1
    for at in range(len(out)):
        row = row_after(rows, history, at)
        symbol = symbol_at(rows, row, top(state[0], PRECISION))
        state[0], end = take_symbol(packed, end, state[0], rows.shares[row << 8 | symbol], PRECISION)
        out[at], history = symbol, history << 8 | symbol
    return end


class _Coder(NamedTuple):
    encoder: Kernel[int]
    decoder: Kernel[int]

    def encode(self, block: memoryview, out: memoryview, model: ByteModel) -> int:
        return self.encoder(model.table, model.order, block, out)

    def decode(self, packed: memoryview, out: memoryview, model: ByteModel) -> None:
        if self.decoder(model.table, model.order, packed, out):
            raise CorruptDataError("its stream is not valid")

    def account(self, block: memoryview, out: memoryview, model: ByteModel) -> tuple[int, Account]:
        bits = model.bits(block)
        return self.encode(block, out, model), Account(0, 0, bits, bits)


CODERS = {"arithmetic": _Coder(_encode_arithmetic, _decode_arithmetic), "ans": _Coder(_encode_ans, _decode_ans)}
