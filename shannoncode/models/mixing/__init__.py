"""Context mixing: ask many small models about each decision, and learn whom to believe.

No one context is best. A long one is sharp but seldom seen before, a short one is always there but vague, and
a table's columns matter more than either. So a byte is taken as a few yes-or-no decisions, sixteen experts give
odds for each, and a small neural network, trained as it goes, weighs them.

    tree      the decisions that spell a byte
    contexts  what each expert looks at
    matches   two experts that expect a repeat of something earlier
    counters  what has followed each context
    slots     the hash table where counters are kept
    mixer     from the experts' states to one probability
    model     all of these, a byte at a time, for encoding and decoding alike
    calls     a rewriting of x86 code that makes it more predictable
    survey    which tree and contexts suit a block

Expert i is lane i of a vector throughout. docs/format-mix.md defines every step.
"""
