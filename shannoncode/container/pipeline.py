"""Blocks on several threads, with their results in order and only a few of them in memory."""

import collections
import contextvars
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from shannoncode.coders.progress import listener
from shannoncode.container.machine import checked_threads, threads_that_fit
from shannoncode.container.methods import Method
from shannoncode.errors import ShannonError

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T")

_BRIEF = 1 << 16  # bytes: not worth waking a thread for


class Job(NamedTuple, Generic[T]):
    run: Callable[[], T]
    method: Method
    size: int
    last: bool  # no other job is known to follow


@functools.lru_cache(4)
def _pool(threads: int) -> "ThreadPoolExecutor":
    """Threads are kept, and their scratch memory with them, because a fast method is done in a millisecond."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(threads, "shannoncode")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class _Abandoned(Exception):
    """Ends a job whose result nobody waits for."""


class Pipeline(Generic[T]):
    """Progress goes to the listener (coders/progress.py) that is set where a job is put, in bytes of blocks."""

    def __init__(self, threads: int | None, memory_limit: int | None = None) -> None:
        self._threads, self._memory_limit = checked_threads(threads), memory_limit
        self._running: collections.deque[Future[T]] = collections.deque()
        self._abandoned, self._process = False, 0  # the process whose threads have the running jobs

    def put(self, job: Job[T]) -> Iterator[T]:
        """Start a job, and give the results that must be taken to make room for the next."""
        # The main thread hands on a slow job even when it is alone, to stay free to take a Ctrl-C.
        handed_on = job.method.adaptive and threading.current_thread() is threading.main_thread()
        if not self._running and (job.size <= _BRIEF or ((job.last or self._threads == 1) and not handed_on)):
            yield self._run(job, listener.get(None))
            return
        self._process = self._process if self._running else os.getpid()
        threads = self._threads or threads_that_fit(job.method.memory(job.size), self._memory_limit)
        try:
            self._running.append(_pool(threads).submit(self._run, job, listener.get(None)))
        except RuntimeError:  # the interpreter is exiting, or can start no more threads
            yield from self.drain()
            yield job.run()
        # Jobs that wait keep several threads busy. For one thread, they would only add to its memory.
        yield from self._until(0 if threads == 1 else threads if job.method.adaptive else 2 * threads)

    def drain(self) -> Iterator[T]:
        return self._until(0)

    def _until(self, most: int) -> Iterator[T]:
        while len(self._running) > most:
            if self._process != os.getpid():
                raise ShannonError("this stream was in use when the process forked. Open it in the child instead.")
            yield self._running[0].result()
            self._running.popleft()

    def abandon(self) -> None:
        self._abandoned = True
        while self._running:
            self._running.pop().cancel()

    def map(self, jobs: Iterable[Job[T]]) -> Iterator[T]:
        """All the results. If the jobs themselves run into an error, it comes after the results before it."""
        failure: list[Exception] = []

        def guarded() -> Iterator[Job[T]]:
            try:
                yield from jobs
            except (ShannonError, OSError) as error:
                failure.append(error)

        try:
            for job in guarded():
                yield from self.put(job)
            yield from self.drain()
        finally:
            self.abandon()
        if failure:
            raise failure.pop()

    def _run(self, job: Job[T], notify: Callable[[int], Any] | None) -> T:
        if notify is None and not job.method.adaptive:
            return job.run()
        left = job.size

        def advance(size: int) -> None:
            nonlocal left
            if self._abandoned:
                raise _Abandoned
            size = min(size, left)
            left -= size
            if notify:
                notify(size)

        context = contextvars.Context()
        context.run(listener.set, advance)
        result = context.run(job.run)
        advance(left)
        return result
