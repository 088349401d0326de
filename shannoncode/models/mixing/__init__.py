"""Context mixing: ask many small models about each decision, and learn whom to believe.

No one context is best. A long one is sharp but seldom seen before, a short one is always there but vague, and
a table's columns matter more than either. So a byte is taken as a few yes-or-no decisions, eight contexts and a
match give odds for each, and one artificial neuron, trained as it goes, weighs them.

    tree      the decisions that spell a byte
    contexts  what each context looks at, for each kind of data
    matches   the expectation of a repeat of something earlier
    counters  what has followed each context
    slots     the hash table where counters are kept
    mixer     from counters to one probability
    model     the memory of all these
    turns     the walk through a block, for encoding and decoding alike
    header    what the decoder is told
    calls     a rewriting of x86 code that makes it more predictable
    noise     whether a block is worth modelling at all
    survey    which kinds of data a block holds
    passages  where it pays to code two stretches at once

Context i is lane i of a vector throughout. docs/format-mix.md defines every step.
"""
