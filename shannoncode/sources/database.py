"""DuckDB, confined: it has a fixed share of memory, loads no extension, and reaches only the files that it is given."""

import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Protocol

from shannoncode.errors import require

MEMORY = "200MB"
_MOST_THREADS = 2  # each needs buffers of its own, out of that memory


class Run(Protocol):
    """Run a query with named parameters, and give its rows."""

    def __call__(self, query: str, /, **parameters: Any) -> list[Any]: ...


@contextlib.contextmanager
def confined_database(folder: Path, path: str | None) -> Iterator[Run]:
    """What does not fit in memory spills into the folder. Beyond that, it may read only `path`."""
    settings = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": MEMORY,
        "threads": min(os.cpu_count() or 1, _MOST_THREADS),
        "preserve_insertion_order": False,
        "temp_directory": str(folder / "spill"),
    }
    with require("duckdb", "table").connect(config=settings) as database, ThreadPoolExecutor(1) as worker:

        def run(query: str, /, **parameters: Any) -> list[Any]:
            # On the main thread, DuckDB would swallow KeyboardInterrupt and raise a RuntimeError of its own.
            rows = worker.submit(lambda: database.execute(query, parameters).fetchall())
            try:
                return list(rows.result())
            finally:
                while not rows.done():
                    database.interrupt()
                    wait([rows], timeout=0.1)

        run("SET enable_progress_bar = false")
        run("SET allowed_directories = $folders", folders=[str(folder)])
        run("SET allowed_paths = $paths", paths=[path] if path else [])
        run("SET enable_external_access = false")
        run("SET lock_configuration = true")
        yield run
