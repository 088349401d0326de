"""Canonical Huffman codes for bytes, as the tables that the interleaved coder takes."""

from shannoncode.coders.prefix.code_lengths import merge_lightest, package_merge, parents_to_depths
from shannoncode.runtime.kernel import outlined
from shannoncode.runtime.lanes import I32x32
from shannoncode.runtime.scalars import I32, I64, U32, reverse_bits, shift_right
from shannoncode.runtime.spans import Out, Span, fill, stack
from shannoncode.runtime.vectors import convert, load, splat, total

MOST_BITS = 15
TREE_CELLS = 1280 + 2 * 256 * (MOST_BITS + 2)  # the work of choose_lengths: Huffman's tree, and package-merge's lists


@outlined
def choose_lengths(weights: Span[U32], limit: int, lengths: Out[U32], work: Out[I64]) -> None:
    """The lengths of the best code within the limit, for weights below 2**23. A lone byte gets length 0."""
    keys, ranked, nodes, depths = stack(I32, 288), work[:256], work[256:768], work[768:1280]
    leaves = 0
    for byte in range(256):
        keys[leaves] = weights[byte] << 8 | byte
        leaves += weights[byte] > 0
    fill(lengths, 0)
    if leaves < 2:
        return
    fill(keys[leaves:], 0x7FFFFFFF)
    for leaf in range(leaves):  # sort without a branch to guess: a key's rank is the number of keys below it
        below = splat(I32x32, 0)
        for at in range(0, leaves, 32):
            below += convert(load(I32x32, keys, at) < keys[leaf], I32)
        ranked[total(below)], nodes[total(below)] = keys[leaf] & 255, keys[leaf] >> 8
    parents_to_depths(depths, merge_lightest(nodes, depths, leaves, 2))
    if depths[0] > limit:
        package_merge(nodes, depths, leaves, limit, work[1280:])
    for leaf in range(leaves):
        lengths[ranked[leaf]] = depths[leaf]


@outlined
def assign_codewords(lengths: Span[U32], entries: Out[U32]) -> int:
    """`length << 16 | codeword` for each byte, first bit lowest. Give the longest, or 0 unless the Kraft sum is 1."""
    following = stack(I64, 16)
    fill(following, 0)
    for byte in range(256):
        if lengths[byte]:
            following[lengths[byte]] += 1
    codeword = longest = 0
    for length in range(1, MOST_BITS + 1):
        if following[length]:
            longest = length
        following[length], codeword = codeword, (codeword + following[length]) << 1
    fill(entries, 0)
    for byte in range(256):
        length = lengths[byte]
        if length:
            entries[byte] = length << 16 | shift_right(reverse_bits(following[length]), 64 - length)
            following[length] += 1
    return longest if codeword == 2 << MOST_BITS else 0


@outlined
def index_codewords(lengths: Span[U32], cells: Out[U32]) -> int:
    """`length << 20 | byte` for every string of bits as long as the longest codeword, whose length is given."""
    entries = stack(U32, 256)
    longest = assign_codewords(lengths, entries)
    for byte in range(256 if longest else 0):
        length = lengths[byte]
        if length:
            for cell in range(entries[byte] & 0xFFFF, 1 << longest, 1 << length):
                cells[cell] = length << 20 | byte
    return longest
