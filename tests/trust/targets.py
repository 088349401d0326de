"""What the fuzzer tries. A target makes one input from a source of random numbers, and gives it to the package.

It returns if the right content came out, lets a ShannonError pass, and fails an assertion on wrong content.
"""

import functools
import io
import itertools
import zlib

import numpy as np
import xxhash

import shannoncode as sc
from shannoncode.container.varint import varint
from tests.golden import samples
from tests.reference import frames, long
from tests.trust import contents
from tests.trust.arrays import npy, odd_array
from tests.trust.damage import checksummed_frame, checksummed_message, checksummed_model, damaged, model_of, with_digest
from tests.trust.odd_tables import odd_payload

LABELS = ["huffman", "ans", "ans-o1", "ans-o2", "arithmetic", "arithmetic-o1", "arithmetic-o2", "lz", "bwt", "mix"]
LABELS += ["array"]
LONGEST = 1 << 21  # bytes or symbols that a forged size may claim: a longer claim only takes longer
MODEL_HEAD = 17 + 2048


@functools.cache
def golden_blocks(method, under_a_model):
    """Each with its content and model, and how often to take it: a long one is slow, so seldom."""
    found = [
        (block, sc.decompress(checksummed_frame([block]), samples.model(name)), samples.model(name))
        for name in samples.hashes()
        for block in frames.blocks(samples.file(name))
        if block.method != "long" and method in (None, block.method) and bool(block.identity) == under_a_model
    ]
    return found, [(block.size + 4096) ** -0.75 for block, _, _ in found]


def edge_size(random, most_bits):
    """At or near a power of two, where lanes, vectors and buffers change; or any size below one."""
    power = 2 ** min(random.randint(0, most_bits), random.randint(0, 2 * most_bits))
    return max(
        random.choice([power + random.randint(-2, 2), power + random.randint(-70, 70), random.randint(0, power)]), 0
    )


def payloads(method, under_a_model, random):
    ((block, content, model),) = random.choices(*golden_blocks(method, under_a_model))
    if random.random() < 0.9:
        block = block._replace(payload=damaged(random, block.payload))
    if random.random() < 0.2:
        size = random.choice([block.size + random.randint(-70, 70), edge_size(random, block.size.bit_length() + 2)])
        block = block._replace(size=max(size, len(block.payload) + 1))
    if under_a_model and random.random() < 0.1:
        ((other, _, model),) = random.choices(*golden_blocks(None, True))
        block = block._replace(identity=other.identity)
    assert sc.decompress(checksummed_frame([with_digest(block, content)]), model, threads=1) == content


def with_stored_inner(block, inner, place, content):
    fields = b"".join(map(varint, (0, len(inner), *place)))
    fields += (xxhash.xxh3_64_intdigest(inner) ^ xxhash.xxh3_64_intdigest(fields)).to_bytes(8, "big")
    return with_digest(block._replace(payload=fields + inner), content)


@functools.cache
def golden_long_blocks(name):
    """Each with its inner block's content, its place and its own content; and each again, quick to decode."""
    found = []
    for block, (_, content) in zip(frames.blocks(samples.file(name)), samples.SAMPLES[name], strict=True):
        (method, size, digest, payload), place = long.inner_block(block.payload)
        inner = frames.content_of(frames.Block(frames.METHODS[method], size, b"", digest, payload), None)
        found.append((block, inner, place, content))
    return found, [with_stored_inner(*each) for each in found]


def long_blocks(random):
    """The inner block's digest is made to hold, so that damage reaches the matches."""
    found, sound = golden_long_blocks(name := random.choice(["long", "long-wrapped"] * 9 + ["long-inside"]))
    block, inner, (*place,), content = found[number := random.randrange(len(found))]
    if random.random() < 0.8:
        inner = damaged(random, inner[: 16 * place[2]]) + inner[16 * place[2] :]
    else:
        place[random.randrange(3)] = edge_size(random, random.choice([3, 13, 62]))
    block = with_stored_inner(block, inner, place, content)
    if random.random() < 0.1:
        block = with_digest(block._replace(payload=damaged(random, block.payload[:16]) + block.payload[16:]), content)
    file = checksummed_frame([*sound[:number], block, *sound[number + 1 :]])
    source = random.choice([file, io.BytesIO(file)])  # in place, or through a ring
    assert sc.decompress(source, threads=1) == samples.content(name)


def tables(random):
    method, size = random.choice(["huffman", "ans", "ans", "arithmetic"]), edge_size(random, 17) + 1
    payload = odd_payload(random, method, size)
    block = frames.Block(method, max(size, len(payload) + 1), b"", bytes(8), payload)
    sc.decompress(checksummed_frame([block]), threads=1)
    raise AssertionError("a block passed with a digest of zeros")


@functools.cache
def short_blocks():
    return [found[:2] for found in golden_blocks(None, False)[0] if found[0].size < 1000 and found[0].method != "mix"]


def read_in_pieces(random, file):
    decompressor, content, stream = sc.Decompressor(threads=1), b"", io.BytesIO(file)
    while not decompressor.eof:
        piece = stream.read(random.choice([7, 60, 900])) if decompressor.needs_input else b""
        if decompressor.needs_input and not piece:
            raise sc.CorruptDataError("the input has ended, and the frame has not")
        content += decompressor.decompress(piece, random.choice([-1, 300]))
    return content


def read_out_of_order(random, file):
    with sc.open(io.BytesIO(file), threads=1) as opened:
        middle = opened.seek(random.randrange(1000))
        rest = opened.read()
        opened.seek(0)
        return opened.read(middle) + rest


def read_after_listing(random, file):
    size = sc.inspect(file).size
    content = sc.decompress(file, threads=1, max_length=LONGEST)
    assert len(content) == size
    return content


def framing(random):
    blocks, parts = zip(*random.choices(short_blocks(), k=random.randint(1, 4)), strict=True)
    if random.random() < 0.3:
        file = damaged(random, checksummed_frame(blocks))
    else:
        file = checksummed_frame(blocks, lambda fields: damaged(random, fields) if random.random() < 0.4 else fields)
    read = random.choice([read_in_pieces, read_out_of_order, read_after_listing])
    # A header that gets a new checksum as the last makes a valid frame of the blocks so far.
    whole = [b"".join(parts[:count]) for count in range(1 if read is read_in_pieces else len(parts), len(parts) + 1)]
    assert read(random, file) in whole


@functools.cache
def model_bodies():
    return [zlib.decompress(path.read_bytes()[5:-8]) for path in sorted(samples.FOLDER.glob("*.shm"))]


def model_files(random):
    body = random.choice(model_bodies())
    head, rest = body[:MODEL_HEAD], body[MODEL_HEAD:]
    if random.random() < 0.05:
        file = checksummed_model(damaged(random, zlib.compress(body, 1)))
    elif rest and random.random() < 0.7:
        file = model_of(head + damaged(random, rest)[: len(rest)].ljust(len(rest), b"\xff"))
    else:
        file = model_of(damaged(random, head) + rest)
    model = sc.models.load(file)
    content = random.choice([contents.prose(200), contents.periodic(200), contents.skewed(200), b"a" * 200])
    packed = sc.compress(content, random.choice(["ans", "arithmetic"] + ["huffman"] * (not model.order)), model=model)
    assert opens(packed, model) == content


def opens(packed, model):
    """What the package wrote, it may not refuse."""
    try:
        return sc.decompress(packed, model, threads=1)
    except sc.ShannonError as error:
        raise AssertionError("the package refused its own output") from error


@functools.cache
def sound_messages():
    numbers, models = np.arange(40), sc.models
    cases = [
        (numbers % 3 * 2, models.Categorical([0.5, 0, 0.25, 0, 0.25])),
        (numbers * 101, models.Categorical.from_counts(np.arange(1, 4201))),
        (numbers * 7, models.Categorical.from_logits(np.sin(np.arange(40 * 300)).reshape(40, 300) * 30)),
        (numbers.reshape(2, 4, 5) - 20, models.Gaussian(0.5, 6, -128, 127)),
        (numbers**9, models.Gaussian(numbers**9 * 0.999, 3.0 ** (numbers - 9), -(2**50), 2**50)),
        (numbers % 2, models.Laplace(numbers / 40, 0.01, 0, 1)),
        (numbers * -999, models.Laplace(0, 1e4, -(10**6), 10**6)),
        (numbers * 3, models.Logistic(numbers, 9, 0, 255)),
        (numbers // 30 * 700, models.Gaussian(numbers * -99.0, 300, 0, 2**16)),
        (
            numbers**3,
            models.Mixture([models.Logistic(numbers, 2, 0, 2**40), models.Laplace(9, 1e4, 0, 2**40)], [0.5] * 2),
        ),
        (np.arange(4100) % 3 * 2, models.Categorical([0.5, 0, 0.25, 0, 0.25])),
        (np.arange(9001) ** 2 % 5000, models.Categorical.from_counts(np.arange(1, 5001) ** 3)),
        (list("abracadabra"), sc.Distribution.from_samples("abracadabra")),
        (numbers % 7 * 40, models.Adaptive(257, 1)),
        (numbers % 5 * 99_999, models.Adaptive(400_000, 3, 0.01)),
        (numbers % 20, models.Markov(np.full((20, 20), 0.05))),
        (numbers // 2 % 3, models.Markov([[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]])),
        *((b"abracadabra", models.train(b"abracadabra" * 3, order, 0)) for order in (0, 2)),
        (numbers[:4] % 2, lambda so_far: models.Categorical.from_counts([1, 1 + len(so_far)])),
    ]
    return [(sc.encode(*case, coder), *case) for case in cases for coder in ("arithmetic", "ans")]


def messages(random):
    message, symbols, model = random.choice(sound_messages())
    if random.random() < 0.1:
        model = random.choice(sound_messages())[2]
    kept = random.choice([0, 10, 11, 11])  # often the header, or few would get as far as the payload
    message = checksummed_message(message[:kept] + damaged(random, message[kept:]))
    decoded = sc.decode(message, model, max_length=100 if callable(model) else LONGEST)
    assert np.ravel(list(decoded)).tolist() == np.ravel(list(symbols)).tolist()


def odd_content(random, size):
    """One to three segments, each of a kind that some encoder finds hard."""
    seed, alphabet = random.getrandbits(32), random.randbytes(random.choice([1, 2, 3, 17, 200]))
    cuts = sorted([0, size, *(random.randint(0, size) for _ in range(random.choice([0, 0, 1, 2])))])
    kinds = [
        lambda size: random.randbytes(size),
        lambda size: random.randbytes(size).translate((alphabet * 256)[:256]),
        lambda size: (alphabet * (size // len(alphabet) + 1))[:size],
        lambda size: bytes([random.choice([0, 255, 0xE8])]) * size,
        lambda size: np.sort(np.frombuffer(random.randbytes(size), np.uint8))[:: random.choice([1, -1])].tobytes(),
        lambda size: np.random.default_rng(seed).geometric(0.4, size).astype(np.uint8).tobytes(),
        lambda size: contents.skewed(size, alphabet[:1], alphabet[1:4], seed),
        lambda size: contents.prose(size, seed),
        lambda size: contents.walk(size, random.randint(1, 4), seed),
        lambda size: contents.machine_code(size, seed),
        lambda size: contents.table(size, seed),
        lambda size: contents.sound(size, seed),
        lambda size: contents.runs(size, seed),
        lambda size: contents.bitmap(size, seed),
        lambda size: contents.relatives(size, seed),
        lambda size: contents.fasta(size, random.choice([b"\n", b"\r\n"]), seed),
        lambda size: contents.symbol_table(size, seed),
        lambda size: contents.cells(size, seed),
        lambda size: contents.marked(size, random.choice([7, 33, 262]), random.choice([64, 256]), seed),
    ]
    return b"".join(random.choice(kinds)(end - start) for start, end in itertools.pairwise(cuts))


def encoders(random):
    label, model = random.choice(LABELS), None
    most_bits = (15 if label == "mix" else 18) + 3 * (random.random() < 0.05)
    content = odd_content(random, edge_size(random, most_bits))
    if label in ("huffman", "ans", "arithmetic") and content and random.random() < 0.3:
        sample = random.choice([content[:3000], odd_content(random, 1000)])
        model = sc.models.train(sample, 0 if label == "huffman" else random.randint(0, 6), random.choice([1e-9, 0.5]))
    try:
        options = {"level": random.randint(1, 3)} if label == "lz" else {"method": label, "model": model}
        packed = sc.compress(content, threads=1, **options)
    except sc.ShannonError as error:
        raise AssertionError("the package refused content") from error
    assert opens(packed, model) == content


def array_encoder(random):
    odd = odd_array(random, edge_size(random, 17 if random.random() < 0.02 else 11) + 1)
    content = damaged(random, npy(odd)) if random.random() < 0.15 else odd
    try:
        packed = sc.compress(content, "array", threads=1)
    except sc.ShannonError as error:
        raise AssertionError("the package refused content") from error
    assert opens(packed, None) == (odd.tobytes() if content is odd else content)


def array_listing(random):
    """Listing reads a payload's headers and tables before any checksum is known to hold."""
    ((block, content, _),) = random.choices(*golden_blocks("array", False))
    block = block._replace(payload=damaged(random, block.payload)[: block.size - 1])
    assert sc.inspect(checksummed_frame([block])).size == len(content)


def long_encoder(random):
    pieces = [odd_content(random, edge_size(random, 13) + 1)]
    if random.random() < 0.05:  # far enough for matches within the block
        pieces[0] += bytes(2**18 + random.randint(-999, 999)) + damaged(random, pieces[0])
    with sc.open(held := io.BytesIO(), "wb", level=1, long=edge_size(random, 15) + 1024, threads=1) as file:
        for _ in range(random.randint(2, 6)):
            file.write(pieces[-1])
            file.flush()
            pieces.append(damaged(random, b"".join(pieces)[random.randrange(len(pieces[0])) :][:20_000]))
    assert opens(held.getvalue(), None) == b"".join(pieces[:-1])


# Each target, and its share of every hundred inputs.
TARGETS = {
    "frames": (framing, 14),
    "tables": (tables, 6),
    "huffman": (functools.partial(payloads, "huffman", False), 10),
    "ans": (functools.partial(payloads, "ans", False), 16),
    "arithmetic": (functools.partial(payloads, "arithmetic", False), 10),
    "long": (long_blocks, 5),
    "lz": (functools.partial(payloads, "lz", False), 10),
    "array": (functools.partial(payloads, "array", False), 12),
    "array-listing": (array_listing, 1),
    "array-encoder": (array_encoder, 3),
    "bwt": (functools.partial(payloads, "bwt", False), 10),
    "mix": (functools.partial(payloads, "mix", False), 4),
    "under-a-model": (functools.partial(payloads, None, True), 10),
    "model-files": (model_files, 6),
    "messages": (messages, 13),
    "long-encoder": (long_encoder, 1),
    "encoders": (encoders, 1),
}
