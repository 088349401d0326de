"""`--scheduler`, which moves a command's work to a Dask cluster."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import click

option = click.option(
    "--scheduler", "address", metavar="ADDRESS", help="Work on the Dask cluster at ADDRESS. Then a FILE may be a URL."
)


@contextlib.contextmanager
def connected(address: str | None, files: Sequence[str]) -> Iterator[tuple[Any, Sequence[str]]]:
    """The client, or None without an address; and the files, with those at file:// URLs as their paths."""
    if address is None:
        yield None, files
        return
    import logging
    import warnings

    from shannoncode.container.converting import local_name
    from shannoncode.integrations.dask.cluster import connect
    from shannoncode.integrations.dask.ranges import unsplittable

    if not files or "-" in files:
        raise unsplittable("standard input")
    logging.disable()  # Dask logs a traceback for each failure that the command reports in a line
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.closing(connect(address)) as client:
            yield client, [*map(local_name, files)]
    finally:
        logging.disable(logging.NOTSET)
