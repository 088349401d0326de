"""From a block to its sequences, a part at a time."""

from shannoncode.runtime.scalars import U8, U32
from shannoncode.runtime.spans import Out, Span
from shannoncode.transforms.lz77.delta_literals import sampled_bits, subtract_if_cheaper
from shannoncode.transforms.lz77.hashing import CHUNK
from shannoncode.transforms.lz77.parsing import LAZY, READ_AHEAD, Parser, parse
from shannoncode.transforms.lz77.sequences import LITERALS, TOKENS, Sequences, add_literals

# A part ends when its literals, three for each sequence and a quarter for each byte of data come to this. Shorter
# parts follow the data more closely, but their tables take time and room. It keeps within MOST_LITERALS and
# MOST_SEQUENCES.
PART_WEIGHT = 100 << 10
_PRICED_EVERY = 16 << 10  # bytes, between estimates of what a literal costs
_CHEAPEST = 2.0  # bits. A lower estimate would turn down the matches of whatever data comes next
_BY_CHANCE = 8  # bytes of a chunk: even noise has a short match now and then
_LONG = 24  # bytes a match: from here on, the greedy parsers enter half the positions, and from twice this, a quarter


def forward(data: Span[U8], size: int, effort: int, entries: Out[U32], parser: Parser, part: Sequences) -> None:
    """Fill the part that starts at part.at. The block is data[:size], and what follows it in data may be read.

    entries are the hash tables: zeros before the first part.
    """
    stop = min(size, len(data) - READ_AHEAD)
    start = at = priced_at = part.at
    if start == 0:
        parser.misses, parser.literal_cost = 0, 6 * 16
    misses, sparser, weight, priced = parser.misses, 0, 0, 0
    while at < stop and weight < PART_WEIGHT:
        before, literals, tokens = part.at, part.sizes[LITERALS], part.sizes[TOKENS]
        parse(data, at, stop, effort, sparser, entries, parser, part)
        count, matched = part.sizes[TOKENS] - tokens, part.at - before - (part.sizes[LITERALS] - literals)
        sparser = 0 if effort == LAZY else (matched > _LONG * count) + (matched > 2 * _LONG * count)
        if effort == LAZY and at >= priced_at + _PRICED_EVERY:
            parser.literal_cost = int(16 * max(sampled_bits(part, priced, data, False), _CHEAPEST))
            priced_at, priced = at, part.sizes[TOKENS]
        # Data without matches is skipped ever faster. The gaps vary, so that a repeat of it is still found.
        misses = 0 if matched > _BY_CHANCE else misses + 1
        at = max(at + CHUNK + min(max(misses - 8, 0), 24 + misses % 8) * (CHUNK // 2), part.at)
        weight = part.sizes[LITERALS] + at - part.at + 3 * part.sizes[TOKENS] + (at - start) // 4
    parser.misses = misses
    end = at if at < stop else size
    subtract_if_cheaper(part, data, end - part.at)
    add_literals(part, data, end)
