"""Seeded content of several kinds, the same in every Python release."""

import hashlib
import itertools
import struct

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


def runs(size, seed=0):
    """Runs of random bytes, mostly under 256 long."""
    draws = noise(size // 32 + 2, seed)
    pairs = zip(draws[::2], draws[1::2], strict=False)
    return b"".join(bytes([byte]) * (length + 1) * (1 if byte else 40) for byte, length in pairs).ljust(size)[:size]


def bitmap(size, seed=0):
    """A few kinds of row, with specks."""
    rows = [b"".join(b"\xff" * byte + b"\0" * (byte % 9) + b"grey" for byte in noise(4, row)) for row in range(5)]
    return b"".join(rows[byte % 5] for byte in noise(size // 64 + 1, seed))[:size]


def relatives(size, seed=0):
    """A string of bases, and a copy of it with substitutions, insertions and deletions."""
    first = noise(size // 2 + 1, seed).translate(b"ACGT" * 64)
    edits = {0: b"", 1: b"NN"} | dict.fromkeys(range(2, 18), b"N")
    pairs = zip(first, noise(len(first), seed + 1), strict=True)
    second = (edits.get(draw, b"A") if base == ord("A") else bytes([base]) for base, draw in pairs)
    return (first + b"".join(second)).ljust(size)[:size]


def fasta(size, ending=b"\n", seed=0):
    bases = relatives(size, seed)
    lines = [bases[at : at + 60] for at in range(0, size, 60)]
    lines[len(lines) // 2 : len(lines) // 2] = [b"ACG", b"", b">second " + b"strain " * 9]
    return ending.join([b">first", *lines])[:size]


def symbol_table(size, seed=0):
    """Binary records of 24 bytes, whose addresses grow by small steps."""
    addresses = itertools.accumulate(8 + 8 * (byte < 30) for byte in noise(size // 24 + 1, seed))
    return b"".join(struct.pack("<3q", address, 8, 3 * address) for address in addresses)[:size]


def cells(size, seed=0):
    """A spreadsheet's records: a type, a row, a column and a value that is mostly that of the cell before."""
    values = itertools.accumulate(byte < 40 for byte in noise(size // 12 + 1, seed))
    records = (struct.pack("<4HI", 638, cell // 230, cell % 230, 15, value % 5) for cell, value in enumerate(values))
    return b"".join(records)[:size]


def marked(size, gap, alphabet, seed=0):
    """Noise with the same four bytes after every `gap`. The second row repeats the first, to give their offset away."""
    fill = noise(size + gap, seed).translate(bytes(byte % alphabet for byte in range(256)))
    return b"".join(fill[at : at + gap] + b"WXYZ" for at in (0, *range(0, size, gap)))[:size]
