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


def with_growth(now: tuple[float, float], before: tuple[float, float] | None) -> str:
    """Seconds and megabytes, and their ratios to those of the size before."""
    growth = f" (x{now[0] / before[0]:.1f} time, x{now[1] / before[1]:.1f} memory)" if before else ""
    return f"{now[0]:.3f} s, {now[1]:.1f} MB{growth}"
