"""Measuring, for all the benchmarks."""

import time
import tracemalloc
from collections.abc import Callable


def cpu_s(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time that the work took."""
    times = []
    for _ in range(repeats):
        start_s = time.process_time()
        work()
        times.append(time.process_time() - start_s)
    return min(times)


def peak_mb(work: Callable[[], object]) -> float:
    """The most memory that the work had allocated at once."""
    tracemalloc.start()
    work()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes / 2**20
