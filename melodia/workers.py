"""Sharing work among processes that Ctrl-C ends without a traceback."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_workers(
    work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int | None = None
) -> Iterator[Result]:
    """Each task's result, in order, from `jobs` processes or else one for each core."""
    workers = Parallel(min(jobs or cpu_count(), len(tasks)), return_as="generator", max_nbytes=None)
    # Workers inherit this, so that Ctrl-C draws no traceback from one that is starting or idle.
    with _on_ctrl_c(signal.SIG_IGN):
        results: Iterator[Result] = workers(delayed(_interruptible)(work, task) for task in tasks)
    return results


def _interruptible(work: Callable[[Task], Result], task: Task) -> Result:
    with _on_ctrl_c(signal.default_int_handler):  # so that it can remove a half-written file
        return work(task)


@contextmanager
def _on_ctrl_c(handler: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only that one may handle signals
        yield
        return
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
