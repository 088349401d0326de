"""A report: the entropy of some bytes, beside what each coder really makes of them."""

import bz2
import lzma
import math
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shannoncode.analysis.estimates import Order
from shannoncode.analysis.ledger import Bounds, Ledger, account_of_file, account_of_message, bounds_of, ledger_of
from shannoncode.analysis.measure import measure
from shannoncode.container.messages.header import CODERS
from shannoncode.container.placing import for_content, for_holder
from shannoncode.container.settings import MODEL_BLOCK, choose
from shannoncode.counting.histogram import add_byte_counts, count_bytes
from shannoncode.errors import ArgumentError, LimitError
from shannoncode.measures.kinds import is_array
from shannoncode.methods.protocol import Account
from shannoncode.methods.registry import ARRAY, LABELS, METHODS, MIB, label
from shannoncode.models.arguments import as_model
from shannoncode.models.protocol import MOST_SYMBOLS, Array, Model
from shannoncode.models.trained.byte_model import ByteModel
from shannoncode.progress import advance
from shannoncode.records import Record
from shannoncode.sources.layouts import HEAD
from shannoncode.sources.streams import Source, chunks, is_file, is_path, name_of, rereadable
from shannoncode.sources.symbols import Reading

COSTLIEST = 8
PEERS: dict[str, Callable[[], Any]] = {
    "gzip -9": lambda: zlib.compressobj(9, wbits=16 + zlib.MAX_WBITS),
    "bzip2 -9": bz2.BZ2Compressor,
    "xz -6": lzma.LZMACompressor,
}
# The most input that a slow one takes on unasked: a few seconds' worth.
UNASKED = {"mix": 8 * MIB, "xz -6": 8 * MIB, "bwt": 32 * MIB, "gzip -9": 32 * MIB, "bzip2 -9": 32 * MIB}
# Order 0 first, which is what H bounds, and then ever more context.
_USUAL = sorted(LABELS, key=lambda name: (not LABELS[name][0].model_orders, LABELS[name][1], name.startswith("ans")))


@dataclass(frozen=True)
class OwnEntropy:
    """The entropy at a coder's own order, which is what bounds it."""

    entropy: float
    by_part: bool  # of each part that has its own table, where that takes the coder below the entropy of the whole
    undersampled: bool


@dataclass(frozen=True)
class Coding(Record):
    """One method's result. Rates are in bits per byte."""

    method: str
    order: int
    average_length: float  # L, of the payload alone
    redundancy: float  # L - H, for H of order 0
    efficiency: float | None  # H / L
    overhead: float | None  # under a supplied Q: L less the entropy at Q's order, which KL predicts
    file_bytes: int
    stored_bytes: int  # of the input, that were left as they are because coding would not shrink them
    ledger: Ledger
    bound: OwnEntropy | None  # None if the context has no fixed length
    # In bits, where a method has LZ77 matches. The ledger's context is their cost less what they saved.
    matches_saved: float | None = None
    matches_cost: float | None = None
    prediction_saved: float | None = None  # in bits, of `array`'s context: against coding each number by itself


@dataclass(frozen=True)
class SuppliedModel:
    name: str
    identity: str | None  # None if no .shz file can name it. The report is then on messages
    order: int | None
    smoothing: float | None


@dataclass(frozen=True)
class SymbolCost:
    byte: int
    count: int
    p: float
    q: float  # under a model with contexts, the geometric mean of what it gave this byte
    bits: float  # what all its occurrences cost under Q
    excess_bits: float  # and how much more that is than under P


@dataclass(frozen=True)
class Peer:
    name: str
    file_bytes: int
    bits_per_byte: float


@dataclass(frozen=True)
class Report(Record):
    """Rates are in bits per byte. What concerns Q is None, or empty, without one."""

    path: str
    symbols: int
    distinct: int
    entropy: float  # of order 0
    unit: str
    undersampled_orders: tuple[int, ...]  # of those up to the highest that a method or Q uses
    model: SuppliedModel | None
    conditional_entropy: float | None  # at Q's order
    cross_entropy: float | None
    kl_divergence: float | None
    costliest: tuple[SymbolCost, ...]
    methods: tuple[Coding, ...]
    peers: tuple[Peer, ...]
    skipped: tuple[str, ...]  # too slow for so much input, and not asked for


def _peer(source: Source, symbols: int, name: str) -> Peer:
    compressor, size = PEERS[name](), 0
    for chunk in chunks(source, MIB // 4):
        size += len(compressor.compress(chunk))
        advance(len(chunk))
    size += len(compressor.flush())
    return Peer(name, size, 8 * size / symbols if symbols else 0.0)


def _whole(source: Source, size: int, model: Model) -> bytes:
    if size > MOST_SYMBOLS:
        raise LimitError(f"the input has {size:,} bytes, and a message under {model!r} holds {MOST_SYMBOLS:,} at most.")
    return b"".join(chunks(source, MODEL_BLOCK))


def model_and_bytes(model: object, source: Source) -> tuple[Model | None, Source]:
    """Under a model, a list or an array of byte values is taken item by item, as encode() takes it.

    The exception is an array under a model that was made from bytes, which may have been those of such arrays.
    """
    if model is None:
        return None, source
    q, of_bytes = as_model(model, over_bytes=True), isinstance(model, ByteModel | bytes) or is_path(model)
    if isinstance(source, list | tuple) or (is_array(source) and not of_bytes):
        items = np.asarray(source)
        if not items.size or (items.dtype.kind in "biu" and 0 <= items.min() <= items.max() < 256):
            return q, items.astype(np.uint8)
        if not (isinstance(q, ByteModel) and is_array(source)):
            raise ArgumentError("a report is on bytes, and the symbols are not integers from 0 to 255. Use sc.itemise.")
    return q, source


def bits_by_byte(data: bytes, model: Model) -> Array:
    return model.information(model.symbols_of_bytes(data)).reshape(-1)


def _symbol_costs(blocks: Iterable[Any], counts: Any, model: Model) -> list[SymbolCost]:
    """Costliest first. Contexts start afresh in each block, as they do when coding."""
    present, costs, n = np.flatnonzero(counts), np.zeros(256), sum(counts)
    if model.order == 0 and not model.stateful:
        costs[present] = np.take(counts, present) * bits_by_byte(bytes(present.tolist()), model)
    else:
        for block in map(bytes, blocks):
            costs += np.bincount(np.frombuffer(block, np.uint8), bits_by_byte(block, model), 256)
    found = [
        SymbolCost(byte, count, count / n, 2 ** (-bits / count), bits, bits - count * math.log2(n / count))
        for byte, (count, bits) in enumerate(zip(counts, costs.tolist(), strict=True))
        if count
    ]
    return sorted(found, key=lambda cost: -(cost.excess_bits if model.order == 0 else cost.bits))


def _methods(asked: Iterable[str] | None, model: Model | None) -> list[str]:
    names = [asked] if isinstance(asked, str) else asked
    if model is None or isinstance(model, ByteModel):
        usual = (name for name in _USUAL if not model or (name in METHODS and METHODS[name].takes(model)))
        chosen = (choose(name, 0, model) for name in (usual if names is None else names))
        return list(dict.fromkeys(label(settings.method.name, settings.order) for settings in chosen))
    names = list(dict.fromkeys(str(name).lower() for name in (CODERS if names is None else names)))
    if unable := set(names) - set(CODERS):
        raise ArgumentError(f"{min(unable)} cannot code under this model. These can: {', '.join(CODERS)}.")
    return names


def _own_order(name: str, model: Model | None) -> int | None:
    """A method that could take a model codes under tables, of one order."""
    if model:
        return model.order
    method, order = LABELS[name]
    return order if method.model_orders else None


def _own_entropy(order: Order, length: float, ideal: float) -> OwnEntropy:
    by_part = max(length, ideal) < order.entropy - 1e-9
    return OwnEntropy(ideal if by_part else order.entropy, by_part, order.undersampled)


def _coding(method: str, order: int, bounds: Bounds, account: Account, stored: int, own: Order | None) -> Coding:
    length = 8 * (account.size - account.model_bytes - account.framing_bytes) / max(bounds.symbols, 1)
    ledger = ledger_of(bounds, account)
    return Coding(
        method=method,
        order=order,
        average_length=length,
        redundancy=length - bounds.entropy,
        efficiency=bounds.entropy / length if length else None,
        overhead=None if bounds.conditional_entropy is None else length - bounds.conditional_entropy,
        file_bytes=account.size,
        stored_bytes=stored,
        ledger=ledger,
        bound=_own_entropy(own, length, max(ledger.ideal, 0) / bounds.symbols) if own else None,
        matches_saved=account.match_bits - ledger.context if account.match_bits else None,
        matches_cost=account.match_bits or None,
        prediction_saved=account.prediction_bits if method == ARRAY.name else None,
    )


def _described(model: Model) -> SuppliedModel:
    if isinstance(model, ByteModel):
        return SuppliedModel(model.name, model.identity.hex(), model.order, model.smoothing)
    return SuppliedModel(repr(model).strip("<>"), None, model.order, None)


def report(
    source: Source,
    model: object = None,
    methods: Iterable[str] | None = None,
    *,
    everything: bool = False,
    threads: int | None = None,
) -> Report:
    """Code a buffer, a path or a binary file, and account for every bit.

    model: a Q to code under, of any kind. Where no .shz file can name it, the sizes are those of messages.
    methods: by default, every method that applies, beside gzip, bzip2 and xz if there is no model.
    everything: run the slow ones however large the input is.
    """
    q, source = model_and_bytes(model, source)
    names, peers = _methods(methods, q), [] if q or methods is not None else list(PEERS)
    with rereadable(source) as data:
        counts = count_bytes(b"")
        for chunk in chunks(data, 4 * MIB):
            add_byte_counts(chunk, counts)
        n = sum(counts)
        typed = choose(ARRAY.name) if is_path(source) or is_file(source) else for_holder(choose(ARRAY.name), source)
        typed = for_content(typed, next(chunks(data, HEAD), memoryview(b"")))
        names = [name for name in names if name != ARRAY.name or typed.layout or methods is not None]
        message = _whole(data, n, q) if q and not isinstance(q, ByteModel) else None
        costs = _symbol_costs(chunks(data, MODEL_BLOCK) if message is None else [message], counts, q) if q else []
        ideal_bits = math.fsum(cost.bits for cost in costs)
        own_orders = {name: _own_order(name, q) for name in names}
        measured = measure(
            data, max(filter(None, [q.order if q else 0, *own_orders.values()]), default=0), Reading("byte")
        )
        bounds = bounds_of(lambda order: measured.orders[order].entropy, counts, q.order if q else None, ideal_bits)
        skipped = [] if everything or methods else [name for name in names + peers if n > UNASKED.get(name, math.inf)]

        def code(name: str) -> Coding:
            order = own_orders[name]
            own = measured.orders[order] if order is not None and n else None
            if q and message is not None:
                return _coding(
                    name, order or 0, bounds, account_of_message(q.symbols_of_bytes(message), q, name)[0], 0, own
                )
            settings = typed if name == ARRAY.name else choose(name, 0, q)
            account, read, stored = account_of_file(data, settings, threads)
            if read != n:
                raise ArgumentError(f"{name_of(source)} changed while it was being read. Report on a copy.")
            return _coding(name, (q and q.order) or settings.order, bounds, account, stored, own)

        return Report(
            path=name_of(source),
            symbols=n,
            distinct=sum(map(bool, counts)),
            entropy=bounds.entropy,
            unit="bits per byte",
            undersampled_orders=tuple(order.order for order in measured.orders if order.undersampled and n),
            model=_described(q) if q else None,
            conditional_entropy=bounds.conditional_entropy,
            cross_entropy=ideal_bits / max(n, 1) if q else None,
            kl_divergence=bounds.kl_divergence,
            costliest=tuple(costs[:COSTLIEST]),
            methods=tuple(code(name) for name in names if name not in skipped and ideal_bits < math.inf),
            peers=tuple(_peer(data, n, name) for name in peers if name not in skipped),
            skipped=tuple(skipped),
        )
