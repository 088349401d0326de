"""Any model's steps in a loop, with one kernel for each kind of model, which runs both ways.

Without a decoder, it turns the symbols in `source` into CDF intervals in `target`. With one, it turns the payload in
`source` into symbols. It gives their count, or −1 − at if it could not get past the symbol at that place.
"""

from typing import Any

from shannoncode.coders.interleaved_streams import interleaved
from shannoncode.coders.single_stream import Reader, State, coder_of, overran, peek, save, take
from shannoncode.models.adaptive.counts import Counts, decode_symbol, encode_symbol, find_context, learn
from shannoncode.models.categorical.cdf import Rows, Trees, decode_by_row, decode_by_tree, encode_by_row, encode_by_tree
from shannoncode.models.intervals import learn_nothing
from shannoncode.models.markov.rows import Chain, decode_state, encode_state, enter_state
from shannoncode.models.parametric.bins import Bins, Parameters, curves_of, decode_by_curve, encode_by_curve
from shannoncode.models.parametric.tails import (
    Components,
    FarCurves,
    decode_by_far_curve,
    decode_by_tails,
    encode_by_far_curve,
    encode_by_tails,
)
from shannoncode.models.trained.backoff import NGram, decode_by_context, encode_by_context, remember
from shannoncode.models.trained.order_0 import Order0, decode_byte, encode_byte, fill_order_0
from shannoncode.runtime.kernel import kernel
from shannoncode.runtime.scalars import I64, U8, U32, rarely
from shannoncode.runtime.spans import Out, Span, stack, view


def _loop(
    source: Span[U8], target: Out[U8], decoder: Out[State], kind: Any, model: Any, encode: Any, decode: Any, update: Any
) -> int:
    """`kind` is the element that holds a symbol."""
    if not len(decoder):
        symbols, intervals, count = view(source, kind), view(target, I64), 0
        for at in range(len(symbols)):
            symbol = symbols[at]
            count = encode(model, at, symbol, intervals, count)
            if rarely(count < 0):
                return -1 - at
            update(model, symbol)
        return count
    symbols, reader = view(target, kind), Reader(source, decoder[0].rans != 0, coder_of(decoder[0]), 0)
    for at in range(len(symbols)):
        reader, symbol, found = decode(model, at, reader, peek, take)
        if rarely(not found):
            return -1 - at
        symbols[at] = symbol
        update(model, symbol)
    save(decoder[0], reader.coder)
    return -len(symbols) if overran(source, decoder[0]) else len(symbols)


@kernel
def rows(source: Span[U8], target: Out[U8], decoder: Out[State], model: Rows) -> int:
    return _loop(source, target, decoder, I64, model, encode_by_row, decode_by_row, learn_nothing)


@kernel
def trees(source: Span[U8], target: Out[U8], decoder: Out[State], model: Trees) -> int:
    return _loop(source, target, decoder, I64, model, encode_by_tree, decode_by_tree, learn_nothing)


@kernel
def curves(source: Span[U8], target: Out[U8], decoder: Out[State], given: Parameters) -> int:
    model = curves_of(given, stack(Bins, 1)[0])
    return _loop(source, target, decoder, I64, model, encode_by_curve, decode_by_curve, learn_nothing)


@kernel
def far_curves(source: Span[U8], target: Out[U8], decoder: Out[State], given: Parameters) -> int:
    families = stack(U8, 1)
    families[0] = given.family
    alone = Components(families, given.low, given.high, given.means, given.scales, given.scales)  # any weight will do
    model = FarCurves(curves_of(given, stack(Bins, 1)[0]), alone)
    return _loop(source, target, decoder, I64, model, encode_by_far_curve, decode_by_far_curve, learn_nothing)


@kernel
def mixtures(source: Span[U8], target: Out[U8], decoder: Out[State], model: Components) -> int:
    return _loop(source, target, decoder, I64, model, encode_by_tails, decode_by_tails, learn_nothing)


@kernel
def order_0(source: Span[U8], target: Out[U8], decoder: Out[State], weights: Span[U32]) -> int:
    model = stack(Order0, 1)[0]
    fill_order_0(model, weights, len(decoder) > 0)
    return _loop(source, target, decoder, U8, model, encode_byte, decode_byte, learn_nothing)


@kernel
def n_gram(source: Span[U8], target: Out[U8], decoder: Out[State], model: NGram) -> int:
    return _loop(source, target, decoder, U8, model, encode_by_context, decode_by_context, remember)


@kernel
def markov(source: Span[U8], target: Out[U8], decoder: Out[State], model: Chain) -> int:
    return _loop(source, target, decoder, I64, model, encode_state, decode_state, enter_state)


@kernel
def adaptive(source: Span[U8], target: Out[U8], decoder: Out[State], model: Counts) -> int:
    find_context(model)
    return _loop(source, target, decoder, I64, model, encode_symbol, decode_symbol, learn)


_LOOPS = rows, trees, curves, far_curves, mixtures, order_0, n_gram, markov, adaptive, interleaved
KERNELS = {loop.function.__name__: loop for loop in _LOOPS}
NO_DECODER = bytearray()
