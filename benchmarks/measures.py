"""`entropy` and `kl_divergence` against SciPy's `entropy`, from three values to millions."""

import functools

import numpy as np
import scipy.stats

import shannoncode as sc
from benchmarks.timing import header, race, row

CASES = [((3,), "f8"), ((256,), "f8"), ((10_000,), "f8"), ((4_000_000,), "f8"), ((4_000_000,), "f4")]
CASES += [((10_000, 256), "f8"), ((500_000, 3), "f8")]


def main() -> None:
    random = np.random.default_rng(0)
    header(["array", "`entropy` over SciPy", "`kl_divergence` over SciPy"], 1)
    for shape, dtype in CASES:
        p, q = random.dirichlet(np.ones(shape[-1]), (2, *shape[:-1])).astype(dtype)
        ratios = []
        for ours, arguments in ((sc.entropy, (p,)), (sc.kl_divergence, (p, q))):
            ours(*arguments)
            peer = functools.partial(scipy.stats.entropy, *arguments, base=2, axis=-1)
            own, other = race(functools.partial(ours, *arguments), peer)
            ratios.append(f"{other / own:.1f}×")
        row([f"{' × '.join(f'{size:,}' for size in shape)} {p.dtype.name}", *ratios])


if __name__ == "__main__":
    main()
