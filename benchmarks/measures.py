"""`entropy` and `kl_divergence` against SciPy's `entropy`, from three values to millions."""

import functools
import timeit
from collections.abc import Callable

import numpy as np
import scipy.stats

import shannoncode as sc

CASES = [((3,), "f8"), ((256,), "f8"), ((10_000,), "f8"), ((4_000_000,), "f8"), ((4_000_000,), "f4")]
CASES += [((10_000, 256), "f8"), ((500_000, 3), "f8")]


def seconds(call: Callable[[], object], size: int) -> float:
    call()
    number = max(1, 100_000 // max(size, 2_000))
    return min(timeit.repeat(call, number=number, repeat=5)) / number


def main() -> None:
    random = np.random.default_rng(0)
    for shape, dtype in CASES:
        p, q = random.dirichlet(np.ones(shape[-1]), (2, *shape[:-1])).astype(dtype)
        for ours, arguments in ((sc.entropy, (p,)), (sc.kl_divergence, (p, q))):
            our_time = seconds(functools.partial(ours, *arguments), p.size)
            peer_time = seconds(functools.partial(scipy.stats.entropy, *arguments, base=2, axis=-1), p.size)
            print(
                f"{ours.__name__:14} {shape!s:14} {p.dtype.name:8} {our_time * 1e6:9,.1f} µs"
                f" {p.size / our_time / 1e6:7,.1f} M values/s {peer_time / our_time:6.2f}× SciPy"
            )


if __name__ == "__main__":
    main()
