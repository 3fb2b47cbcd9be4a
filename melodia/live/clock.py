"""Time for live work: the real thing, or a simulation that never waits."""

import time
from typing import Protocol


class Clock(Protocol):
    """Seconds from an arbitrary origin. Deadlines are absolute, so lateness does not add up."""

    def now_s(self) -> float:
        """The present time."""

    def sleep_until(self, deadline_s: float) -> None:
        """Return at the deadline, or at once if it has passed."""


class RealClock:
    """The system's monotonic clock. All instances agree."""

    def now_s(self) -> float:
        return time.perf_counter()

    def sleep_until(self, deadline_s: float) -> None:
        while (remaining_s := deadline_s - self.now_s()) > 0:
            time.sleep(remaining_s)


class SimulatedClock:
    """Starts at 0 and moves only when slept on."""

    def __init__(self) -> None:
        self._now_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    def sleep_until(self, deadline_s: float) -> None:
        self._now_s = max(self._now_s, deadline_s)
