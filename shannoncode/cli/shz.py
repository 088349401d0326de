"""`shz`, the filter in the style of gzip, xz and zstd."""

import os
import sys
from typing import Any

from shannoncode.cli.running import Log, UsageError, run

_USAGE_STATUS = 1  # as for gzip, whose 2 is a warning

# click takes longer to import than a small file takes to code, so a line with only these flags and a level goes
# without it. shz_command.py has every option, and a test holds the two to the same result.
PLAIN_FLAGS: dict[str, dict[str, object]] = {
    "c": {"stdout": True},
    "d": {"mode": "decompress"},
    "f": {"force": True},
    "k": {"keep": True},
    "t": {"test": True},
    **{digit: {"level": int(digit)} for digit in "123456789"},
}
_EXPANDED_ON_WINDOWS = frozenset("*?[~$%")  # by click, as the shell there does not


def plain_options(words: list[str]) -> dict[str, Any] | None:
    """The options of a plain command line, or None for any other."""
    files = tuple(word for word in words if word == "-" or not word.startswith("-"))
    flags = "".join(word[1:] for word in words if word.startswith("-"))
    if (
        not {*flags} <= PLAIN_FLAGS.keys()
        or sum(map(str.isdigit, flags)) > 1
        or _EXPANDED_ON_WINDOWS & {*"".join(files)}
    ):
        return None
    return {"files": files} | {name: value for flag in flags for name, value in PLAIN_FLAGS[flag].items()}


def run_with(
    files: tuple[str, ...],
    mode: str | None = None,
    test: bool = False,
    listing: bool = False,
    recover: bool = False,
    level: int | None = None,
    long: int | None = None,
    dtype: str | None = None,
    output: str | None = None,
    stdout: bool = False,
    force: bool = False,
    remove: bool = False,
    keep: bool = False,
    recursive: bool = False,
    suffix: str = ".shz",
    synchronous: bool = False,
    model: str | None = None,
    threads: int = 0,
    memory_limit: int | None = None,
    quiet: int = 0,
    verbose: bool = False,
    progress: bool = True,
    name: bool = False,
    memlimit_compress: int | None = None,
    memlimit_decompress: int | None = None,
) -> int:
    """Give the exit status."""
    from shannoncode.cli import filtering
    from shannoncode.container import converting
    from shannoncode.container.decoding import Decoder
    from shannoncode.container.settings import choose

    to = filtering.Destination(output, stdout, force, remove and not keep, suffix, synchronous)
    log = Log(quiet, verbose, progress)
    compressing = not (mode == "decompress" or test or listing or recover)
    if recover and (listing or mode == "compress"):
        raise UsageError("--recover decompresses. Give it with -d or -t.")
    if not to.suffix or "/" in to.suffix or "\\" in to.suffix:
        raise UsageError(f"the suffix {to.suffix!r} cannot end a file's name. Give one such as .shz.")
    if name:
        log.warn("-N has no effect: .shz data holds no name or time. Each output file takes them from its source.")
    if recursive and files:
        files = filtering.descend(files, compressing, to, log)
        if not files:
            return log.status
    if listing:
        return filtering.list_files(files, log)
    if compressing:
        conversion = converting.compression(
            choose(model=model, level=level, long=long, dtype=dtype), threads, memlimit_compress or memory_limit
        )
    else:
        decoder = Decoder(model, threads, memlimit_decompress or memory_limit)
        conversion = converting.recovery(decoder, log.damage) if recover else converting.decompression(decoder)
    if test:
        return filtering.test_files(conversion, files, log)
    to = to._replace(pass_through=to.force and not (compressing or recover))
    return filtering.convert(conversion, files, to, model, log)


def _job() -> int:
    if "_SHZ_COMPLETE" not in os.environ and (options := plain_options(sys.argv[1:])):
        return run_with(**options)
    from shannoncode.cli.parsing import invoke
    from shannoncode.cli.shz_command import shz

    return invoke(shz, "shz", _USAGE_STATUS)


def main() -> None:
    run(_job, _USAGE_STATUS)
