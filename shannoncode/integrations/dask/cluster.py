"""Work on byte ranges, done by workers and given back in order, with only a few results in existence at a time.

A task is a pure function of its range, so Dask can repeat it when a worker is lost.
"""

import asyncio
import collections
import contextlib
import functools
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, Generic, NamedTuple, TypeVar

from xxhash import xxh3_128_digest

import shannoncode
from shannoncode.errors import ArgumentError, ShannonError, require
from shannoncode.integrations.dask.ranges import Held, Ranges, Stored, unsplittable

T = TypeVar("T")

CONNECT_SECONDS = 4
WORKERLESS_SECONDS = 30  # time for a lost worker to be restarted, or for an adaptive cluster to start one
SMALLEST_RANGE, LARGEST_RANGE = 1 << 18, 8 << 20
_TASKS_PER_THREAD = 2  # one running, and one waiting so that the thread never does
_POLL_SECONDS = 1


class Task(NamedTuple, Generic[T]):
    start: int
    end: int
    work: Callable[[memoryview], T]


class _Outcome(NamedTuple):
    """An expected error travels as the result, because a difference in the source may be its real cause."""

    result: Any
    version: dict[str, Any] | None
    digest: bytes


def _run(place: Stored | Held, start: int, end: int, work: Callable[[memoryview], Any], release: str) -> _Outcome:
    """On a worker. The version is taken after the read, so if it is still the client's, so were the bytes."""
    if release != shannoncode.__version__:
        problem = f"a worker has shannoncode {shannoncode.__version__}, not {release}. Install the same everywhere."
        return _Outcome(ShannonError(problem), None, b"")
    try:
        data, version = place.read(start, end), place.version()
    except (ShannonError, OSError) as error:
        problem = f"a worker cannot read the source ({error}). Put it where every machine can."
        return _Outcome(ShannonError(problem), None, b"")
    try:
        if len(data) != end - start:
            raise unsplittable("a file that is not of the size it claims")
        result = work(memoryview(data))
    except ShannonError as error:
        result = error.with_traceback(None)
    return _Outcome(result, version, xxh3_128_digest(data))


def _verified(outcome: _Outcome, ranges: Ranges, start: int, end: int) -> Any:
    """A worker that sees another version may still have a faithful copy. Then the bytes themselves are compared."""
    if outcome.version != ranges.version:
        differs = outcome.version is not None and (
            outcome.version["size"] != ranges.size or outcome.digest != xxh3_128_digest(ranges.read(start, end))
        )
        ranges.check_unchanged()
        if differs:
            raise ShannonError(f"{ranges.name} differs between this machine and a worker. Give all the same file.")
    if isinstance(outcome.result, ShannonError):
        raise outcome.result
    return outcome.result


async def _identity(distributed: Any, address: str) -> Any:
    security = distributed.Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS), distributed.rpc(address, connection_args=security) as server:
        return await server.identity()


def connect(address: str) -> Any:
    """A client for the scheduler at an address. It is asked first, for a Client waits forever on a silent port."""
    distributed = require("distributed", "dask")
    if not address.rpartition("://")[2]:
        raise ArgumentError("the scheduler's address is empty. Give one such as tcp://HOST:8786.")
    cause = ""
    try:
        if asyncio.run(_identity(distributed, address))["type"] != "Worker":
            return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        cause = " (a worker does)"
    except OSError:
        pass
    except Exception as error:  # whatever answers at a wrong address can make Dask raise anything
        cause = f" ({_brief(error)})"
    raise ArgumentError(f"no Dask scheduler answers at {address}{cause}. Check the address, such as tcp://HOST:8786.")


def _brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"


class Cluster:
    def __init__(self, client: Any) -> None:
        self._distributed, self._client = require("distributed", "dask"), client
        if not isinstance(client, self._distributed.Client) or client.asynchronous:
            raise ArgumentError(f"client must be a blocking dask.distributed.Client, not {client!r}.")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """Dask's failures, as one line each."""
        try:
            yield
        except ShannonError:
            raise
        except self._distributed.KilledWorker as error:
            raise ShannonError("each worker that took one of the ranges died. Give the workers more memory.") from error
        except Exception as error:
            if self._client.status != "running" or isinstance(error, CancelledError | OSError):
                raise ShannonError("the scheduler was lost, or cancelled the work. Connect and run again.") from error
            raise ShannonError(
                f"the cluster failed ({_brief(error)}). The scheduler and workers need this release of shannoncode."
            ) from error

    def _threads(self) -> int:
        with self._explained():
            return sum(self._client.nthreads().values())

    def range_size(self, total: int, multiple_of: int = 1, growth: int = 1) -> int:
        """Small enough to keep every thread busy, and large enough to be worth a task.

        growth says that a result may be so many times larger than usual, which makes the largest range smaller.
        """
        share = total // (_TASKS_PER_THREAD * max(self._threads(), 1))
        return max(min(max(share, SMALLEST_RANGE), LARGEST_RANGE // growth) // multiple_of, 1) * multiple_of

    def _submit(self, ranges: Ranges, task: Task[T]) -> Any:
        call = functools.partial(_run, ranges.place.portable(task.start, task.end), *task, shannoncode.__version__)
        # Dask would have a buffer scattered instead, but scattered data is gone for good with its worker.
        quiet = require("dask", "dask").config.set({"distributed.admin.large-graph-warning-threshold": "1GiB"})
        with quiet, self._explained():
            return self._client.submit(call, key=f"shannoncode-{uuid.uuid4().hex}")

    def _outcome(self, future: Any) -> Any:
        done, workers_seen = threading.Event(), time.monotonic()
        with self._explained():
            future.add_done_callback(lambda _: done.set())
            while not (future.done() or done.wait(_POLL_SECONDS)):
                if self._threads():
                    workers_seen = time.monotonic()
                elif time.monotonic() - workers_seen > WORKERLESS_SECONDS:
                    raise ShannonError(f"the scheduler has had no workers for {WORKERLESS_SECONDS} s. Start some.")
            return future.result()

    def map(self, ranges: Ranges, tasks: Iterable[Task[T]]) -> Iterator[T]:
        """Each task's result. An error in planning the tasks comes after the results before it, as it does locally."""
        running: collections.deque[tuple[Any, int, int]] = collections.deque()
        planned, failure, most, counted = iter(tasks), None, 0, -float("inf")
        try:
            while True:
                if time.monotonic() - counted > _POLL_SECONDS:  # a cluster may grow and shrink
                    most, counted = _TASKS_PER_THREAD * max(self._threads(), 1), time.monotonic()
                try:
                    while not failure and len(running) < most and (task := next(planned, None)):
                        running.append((self._submit(ranges, task), task.start, task.end))
                except ShannonError as error:
                    failure = error
                if not running:
                    break
                result = _verified(self._outcome(running[0][0]), ranges, *running[0][1:])
                running.popleft()[0].release()
                yield result
        finally:
            for future, _, _ in running:
                future.release()
        ranges.check_unchanged()
        if failure:
            raise failure
