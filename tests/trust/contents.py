"""Seeded content of several kinds, the same in every Python release."""

import hashlib
import itertools

WORDS = b"entropy is the least length of a code , and a model gives each symbol its share of an interval .\n".split(
    b" "
)


def noise(size, seed=0):
    return hashlib.shake_128(b"%d" % seed).digest(size)


def prose(size, seed=0):
    """Words in random order."""
    return b" ".join(WORDS[byte % len(WORDS)] for byte in noise(size // 2 + 1, seed))[:size]


def skewed(size, common=b"e", rare=b"tao", seed=0):
    """One byte, but for one in 256 of each rare byte: long, and yet small when coded."""
    return noise(size, seed).translate(rare + common * (256 - len(rare)))


def periodic(size, seed=0):
    """A phrase over and over with a slip now and then, in which two bytes of context say more than one."""
    phrases = [b"abracadabra, ", b"a barbaric cadaver; "]
    return b"".join(phrases[byte < 8] for byte in noise(size // 13 + 1, seed))[:size]


def fibonacci(symbols):
    """The counts that make the deepest Huffman tree."""
    counts = [1, 1]
    while len(counts) < symbols:
        counts.append(counts[-1] + counts[-2])
    return b"".join(bytes([65 + byte]) * count for byte, count in enumerate(counts))


def walk(size, stride=1, seed=0):
    """`stride` interleaved signals, each of which moves by small steps, as sound and pictures do."""
    steps, content = noise(size, seed), bytearray(size)
    for channel in range(stride):
        levels = itertools.accumulate(step % 3 - 1 for step in steps[channel::stride])
        content[channel::stride] = bytes((level + 85 * channel) % 256 for level in levels)
    return bytes(content)


def machine_code(size, seed=0):
    """Like x86 code: calls from many places to a few, each written as a distance."""
    content = bytearray()
    for byte in noise(size // 8 + 1, seed):
        content += b"\x48\x89" + bytes([0xC0 + byte % 8]) + b"\xe8"
        content += (64 * (byte >> 6) - len(content) - 4).to_bytes(4, "little", signed=True)
    return bytes(content[:size])


def table(size, seed=0):
    rows = enumerate(noise(size // 8 + 1, seed))
    return b"".join(b"%d,%s,%d.5\n" % (1900 + row, WORDS[byte % 5], byte >> 5) for row, byte in rows)[:size]


def sound(size, seed=0):
    """16-bit samples whose slope moves by small steps."""
    slopes = itertools.accumulate(step % 7 - 3 for step in noise(size // 2 + 1, seed))
    return b"".join((level % 2**16).to_bytes(2, "little") for level in itertools.accumulate(slopes, initial=9000))[
        :size
    ]
