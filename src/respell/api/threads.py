"""How many threads to use, and spreading a stream over them or over processes."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from threading import Thread, current_thread, main_thread
from typing import Any, TypeVar

from respell.errors import RespellError

_In = TypeVar("_In")
_Out = TypeVar("_Out")

_may_fork = ContextVar("may_fork", default=False)
_work: list[Callable[[Any], Any]] = []
"""In a worker process, what it does with each item."""


def usable_threads(wanted: int | None) -> int:
    """Return `wanted`, but by default and at most the cores that this process may use."""
    if wanted is not None and wanted < 1:
        raise RespellError(f"the number of threads is {wanted}", fix="Use 1 or more.")
    # A scheduler or `taskset` may allow fewer cores than the machine has. Only Linux tells.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(wanted or cores or 1, cores or 1)


@contextmanager
def forking() -> Iterator[None]:
    """Let a block use `map_forked`. Only the program that owns the process knows that it is safe.

    It is so only on Linux. Elsewhere each worker would have to hold a model of its own.
    """
    before = _may_fork.set(sys.platform == "linux")
    try:
        yield
    finally:
        _may_fork.reset(before)


def may_fork() -> bool:
    """Tell whether this is within a block of `forking`."""
    return _may_fork.get()


def map_ahead(work: Callable[[_In], _Out], items: Iterable[_In], threads: int) -> Iterator[_Out]:
    """Yield each item's result in order. `Executor.map` would read all of a stream at once."""
    yield from _in_order(ThreadPoolExecutor(threads), work, items, threads)


def map_forked(work: Callable[[_In], _Out], items: Iterable[_In], workers: int) -> Iterator[_Out]:
    """Do the same in copies of this process, which share its memory but not its GIL."""
    from concurrent.futures import ProcessPoolExecutor  # A short text is not to wait for these.
    from multiprocessing import get_context

    try:
        pool = ProcessPoolExecutor(workers, get_context("fork"), _start_worker, (work,))
    except (NotImplementedError, OSError):  # Some containers have no /dev/shm for its locks.
        yield from map_ahead(work, items, workers)
        return
    try:
        with pool:
            with _signals_put_off():
                pool.submit(int)  # The first task starts all the processes.
            yield from _in_order(pool, _do_work, items, workers)
    except BrokenExecutor:
        cause = "a worker process was ended, perhaps for lack of memory"
        raise RespellError(cause, fix="Use fewer with --threads.") from None


@contextmanager
def _signals_put_off() -> Iterator[None]:
    """Answer Ctrl-C only after a block. Around a fork, Python prints an exception and drops it."""
    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    caught: list[int] = []
    handlers = {x: signal.signal(x, lambda number, _: caught.append(number)) for x in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def _in_order(
    pool: Executor, work: Callable[[_In], _Out], items: Iterable[_In], workers: int
) -> Iterator[_Out]:
    pending = deque[Future[_Out]]()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    _work.append(work)
    gc.freeze()  # A collection would write to every object, and so copy the parent's pages.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(OSError):  # A progress bar's thread may have held the old one's lock.
        sys.stderr = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do_work(item: Any) -> Any:
    return _work[-1](item)
