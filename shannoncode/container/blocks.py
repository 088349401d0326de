"""One block, between its bytes and its payload."""

from typing import TYPE_CHECKING

from xxhash import xxh3_64_digest, xxh3_64_intdigest

from shannoncode.coders.account import Account, ideal_bits
from shannoncode.container.frames import Header
from shannoncode.container.machine import memory_limit
from shannoncode.container.methods import MIB, STORED, Settings, coder_for, takes
from shannoncode.errors import ArgumentError, CorruptDataError, LimitError

if TYPE_CHECKING:
    from shannoncode.models.trained.byte_model import ByteModel

ROOM_BEYOND = 64  # a method's output buffer is this much longer than the block


def _digest(content: memoryview, payload: memoryview) -> bytes:
    """Of both forms, so that even a bit that the decoder ignores cannot change unnoticed."""
    return xxh3_64_digest(payload, 0 if payload is content else xxh3_64_intdigest(content))


def _packed(
    settings: Settings, block: memoryview, last: bool, room: memoryview, size: int
) -> tuple[Header, memoryview]:
    method, payload = (settings.method, room[:size]) if 0 <= size < len(block) else (STORED, block)
    identity = settings.model.identity if settings.model else b""
    return Header(method, len(block), len(payload), identity, _digest(block, payload), last), payload


def pack(settings: Settings, block: memoryview, last: bool, room: memoryview) -> tuple[Header, memoryview]:
    """The payload is in `room`, or is the block itself where coding would not shrink it."""
    if settings.model:
        settings.model.check_can_code(block)
    size = coder_for(settings.method, settings.model).encode(block, room, **settings.options) if block else -1
    return _packed(settings, block, last, room, size)


def pack_and_account(settings: Settings, block: memoryview, last: bool, room: memoryview) -> tuple[Header, Account]:
    """Code the block as pack does, and say where the bits went. A stored block is a code of 8 bits a byte."""
    import numpy as np

    from shannoncode.sources.histogram import count_bytes

    size, account = -1, Account(0, 0, 0, 0)
    if block:
        size, account = coder_for(settings.method, settings.model).account(block, room, **settings.options)
    header, _ = _packed(settings, block, last, room, size)
    if header.method is STORED:
        counts = np.array([count_bytes(block)])
        account = Account(
            0, 0, settings.model.bits(block) if settings.model else ideal_bits(counts, counts), 8 * len(block)
        )
    return header, account


def admit(header: Header, model: "ByteModel | None", limit: int | None) -> None:
    """Refuse a block that cannot be decoded with this model and this much memory, before any is allocated."""
    if header.model and (model is None or model.identity != header.model):
        given = f"{model.name} is the model {model.identity.hex()}" if model else "none was given"
        raise ArgumentError(
            f"the data needs the model {header.model.hex()}, but {given}. Give the one that compressed it."
        )
    if header.model and model and header.method is not STORED and not takes(header.method, model):
        raise CorruptDataError(f"a {header.method.name} block names a model that the method cannot use.")
    need, limit = header.method.memory(header.size), memory_limit() if limit is None else limit
    if need > limit:
        raise LimitError(f"a block needs {-(-need // MIB):,} MiB of memory, but the limit is {limit // MIB:,} MiB.")


def unpack(header: Header, payload: memoryview, out: memoryview, model: "ByteModel | None") -> memoryview:
    """Decode an admitted block into out, and give out."""
    try:
        if header.method is STORED:
            out[:] = payload
        elif header.model:
            coder_for(header.method, model).decode(payload, out, model=model)
        else:
            coder_for(header.method, None).decode(payload, out)
        if _digest(out, out if header.method is STORED else payload) != header.digest:
            raise CorruptDataError("its checksum does not match")
    except CorruptDataError as error:
        raise CorruptDataError(f"a block is damaged: {str(error).rstrip('.')}.") from None
    return out
