"""Sharing work among processes that Ctrl-C ends without a traceback."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from melodia.errors import MelodiaError

Task = TypeVar("Task")
Result = TypeVar("Result")
MOST_WORKERS = 61  # Windows allows no more
_work: Callable[[Any], Any] | None = None  # in a worker, until it is interrupted


@contextmanager
def in_workers(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None = None
) -> Iterator[Iterator[Result]]:
    """Each task's result, in order, from `jobs` processes or else one for each core."""
    if not jobs:
        from joblib import cpu_count  # os.cpu_count ignores a container's quota and a cluster job's cores

        jobs = cpu_count()
    pool = ProcessPoolExecutor(min(jobs, len(tasks), MOST_WORKERS), initializer=_take_on, initargs=(work,))
    try:
        with on_ctrl_c(signal.SIG_IGN):
            results = pool.map(_do, tasks)
        yield results
    except BrokenProcessPool as error:
        raise MelodiaError("a worker process was killed, perhaps for lack of memory; try --jobs 1") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_ctrl_c(handler: Any) -> Iterator[None]:
    """Workers inherit SIG_IGN, so that Ctrl-C draws no traceback from one that is starting or idle."""
    if threading.current_thread() is not threading.main_thread():  # only that one may handle signals
        yield
        return
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _take_on(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    threadpool_limits(1)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a broken pool ends its workers by this


def _do(task: object) -> Any:
    global _work
    work, _work = _work, None
    if work is None:  # a few tasks are already queued when the rest are cancelled
        raise KeyboardInterrupt
    with on_ctrl_c(signal.default_int_handler):  # so that it can remove a half-written file
        result = work(task)
    _work = work
    return result
