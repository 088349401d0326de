"""Kernels: plain Python functions, compiled when the package is built.

    @kernel
    def count(data: Span[U8], counts: Out[I64]) -> None:
        for at in range(len(data)):
            counts[data[at]] += 1

A kernel is defined at the top level of its module, where the build finds it. Any function that it names is compiled
with it and inlined. Inside a kernel:

- An int is a signed 64-bit integer that wraps. Constants stay below 2**63, and shifts below 64.
- A float is a double. Arithmetic is never fused or reordered, so + - * / and sqrt agree on every CPU.
- Nothing is allocated or raised, and the GIL is released unless the buffers are tiny. Failure is a negative result.
- The exception is a kernel that appends to a list, which keeps the GIL.
- Calls are positional, to functions imported by name, and `:=` does not compile.
- Indexing is unchecked, unless SHANNONCODE_BOUNDSCHECK=1 turns a stray access into an IndexError.

`scalars`, `spans`, `structs`, `lanes` and `vectors` list what a kernel can say. `compiler/` gives it machine code.
"""
