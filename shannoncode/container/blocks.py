"""One block, between its bytes and its payload."""

from collections.abc import Callable
from typing import NamedTuple

from xxhash import xxh3_64_digest, xxh3_64_intdigest

from shannoncode import methods, models
from shannoncode.container.frames import Header
from shannoncode.container.settings import Settings
from shannoncode.errors import ArgumentError, CorruptDataError, LimitError
from shannoncode.methods import stored
from shannoncode.methods.protocol import Account, Request, unheard
from shannoncode.methods.registry import MIB, STORED, as_written
from shannoncode.runtime.machine import memory_limit
from shannoncode.runtime.workspace import Workspace


class Packed(NamedTuple):
    header: Header
    payload: memoryview
    account: Account


def digest_of(content: memoryview, payload: memoryview | None) -> bytes:
    """Of both forms, so that even a bit that the decoder ignores cannot change unnoticed."""
    return xxh3_64_digest(content) if payload is None else xxh3_64_digest(payload, xxh3_64_intdigest(content))


def pack(
    settings: Settings, block: memoryview, last: bool, out: memoryview, advance: Callable[[int], None] = unheard
) -> Packed:
    """Code a block into out, which is ROOM_BEYOND longer. If that would not shrink it, the block is stored."""
    method, model = settings.method, settings.model
    with Workspace() as work:
        mutable = type(block.obj) is not bytes
        if mutable:  # another thread could change it between two passes
            block, shared = work.take(len(block)), block
            block[:] = shared
        if model:
            model.check_can_code(block)
        request = Request(
            work, advance, model, settings.order, settings.itemised, settings.effort, settings.layout or ()
        )
        if block and settings.picks and settings.layout:
            method, account = methods.picking.encode(method, block, out, request)
        else:
            account = method.recipe().encode(block, out, request) if block else None
        if account is None or account.size >= len(block):
            out = out if mutable else block
            method, account = STORED, stored.encode(block, out, request)
        payload = out[: account.size]
        method = as_written(method, payload)
        digest = digest_of(block, None if method is STORED else payload)
        header = Header(method, len(block), account.size, model.identity if model else b"", digest, last)
    return Packed(header, payload, account)


def admit(header: Header, model: "models.ByteModel | None", limit: int | None) -> None:
    """Refuse a block that cannot be decoded with this model and this much memory, before any is allocated."""
    if header.model and (model is None or model.identity != header.model):
        given = f"{model.name} is the model {model.identity.hex()}" if model else "none was given"
        raise ArgumentError(
            f"the data needs the model {header.model.hex()}, but {given}. Give the one that compressed it."
        )
    if header.model and model and not header.method.takes(model):
        raise CorruptDataError(f"a {header.method.name} block names a model that the method cannot use.")
    need, limit = header.method.memory(header.size), memory_limit() if limit is None else limit
    if need > limit:
        raise LimitError(f"a block needs {-(-need // MIB):,} MiB of memory, but the limit is {limit // MIB:,} MiB.")


def unpack(
    header: Header,
    payload: memoryview,
    out: memoryview,
    model: "models.ByteModel | None",
    advance: Callable[[int], None] = unheard,
) -> memoryview:
    """Decode an admitted block into out, and give out."""
    try:
        with Workspace() as work:
            header.method.recipe().decode(payload, out, Request(work, advance, model if header.model else None))
        if digest_of(out, None if header.method is STORED else payload) != header.digest:
            raise CorruptDataError("its checksum does not match")
    except CorruptDataError as error:
        raise CorruptDataError(f"a block is damaged: {str(error).rstrip('.')}.") from None
    return out
