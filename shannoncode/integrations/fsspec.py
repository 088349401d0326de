""".shz as one of fsspec's compressions. fsspec has no entry point for those, so it takes a call."""

from shannoncode.container import files
from shannoncode.container.converting import SUFFIX
from shannoncode.errors import require


def register_fsspec() -> None:
    """Let fsspec.open() take compression="shz", and infer it from the suffix .shz. Calling it again is harmless."""
    name = SUFFIX.removeprefix(".")
    require("fsspec.compression", "dask").register_compression(name, files.open, name, force=True)
