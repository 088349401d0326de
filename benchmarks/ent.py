"""The whole `shannoncode ent -t` command, against the ent program: `python -m benchmarks.ent [FILE]`.

Without a file, it is run on 400 MB of random bytes.
"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MEGABYTES = 400


def run(command: list[str]) -> tuple[float, bytes]:
    started = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return time.perf_counter() - started, output


def compare(path: str) -> None:
    for flags in ("-t", "-tf"):
        ours, output = min(run([sys.executable, "-m", "shannoncode", "ent", flags, path]) for _ in range(3))
        theirs, expected = run(["ent", flags, path])
        print(f"ent {flags:4}{theirs / ours:6.1f}x ent, {'the same' if output == expected else 'DIFFERENT'} output")


def main() -> None:
    if not shutil.which("ent"):
        print("ent is not installed")
    elif sys.argv[1:]:
        compare(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as folder:
            path, generator = Path(folder, "random"), random.Random(0)
            with path.open("wb") as file:
                file.writelines(generator.randbytes(10**6) for _ in range(MEGABYTES))
            compare(str(path))


if __name__ == "__main__":
    main()
