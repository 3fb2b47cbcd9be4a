"""Playing in the background, under the control of another thread."""

import threading
from typing import Self

from melodia.live.clock import Clock, RealClock
from melodia.live.held import TrackedOutput
from melodia.live.playback import Playback
from melodia.live.schedule import Schedule
from melodia.performance import Performance


class Player:
    """Plays one performance at a time. Use it in a `with` block inside the one that opened the output."""

    def __init__(self, output: TrackedOutput, clock: Clock | None = None) -> None:
        self._output, self._clock = output, clock or RealClock()
        self._lock = threading.Lock()
        self._playback: Playback | None = None
        self._thread: threading.Thread | None = None
        self._stopped_at_quarters = 0.0
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    @property
    def is_playing(self) -> bool:
        """False after the end, a stop or an error. `wait` and `stop` raise that error."""
        return self._playback is not None

    @property
    def position_quarters(self) -> float:
        """The place reached in the score, or where playing stopped."""
        with self._lock:
            return self._playback.position_quarters if self._playback else self._stopped_at_quarters

    def play(self, performance: Performance, from_quarters: float = 0.0) -> None:
        """Stop whatever is playing, start at a score position, and return at once."""
        schedule = Schedule.of_performance(performance)
        self.stop()
        self._playback = Playback(schedule, self._output, self._clock, from_quarters)
        self._thread = threading.Thread(target=self._run, name="melodia player", daemon=True)
        self._thread.start()

    def swap(self, performance: Performance) -> None:
        """If playing, go on without a stop in another performance of the same score."""
        if self.is_playing:
            schedule = Schedule.of_performance(performance)
            with self._lock:
                if self._playback:
                    self._playback.swap(schedule)

    def stop(self) -> None:
        """Stop, and release every key and pedal."""
        self._finish()
        self.wait()

    def wait(self) -> None:
        """Return when playing has ended. Raises the error that ended it, if any."""
        if self._thread:
            self._thread.join()
        error, self._error = self._error, None
        if error:
            raise error

    def _run(self) -> None:
        try:
            try:
                while (wake_s := self._send_due()) is not None:
                    self._clock.sleep_until(wake_s)
            finally:
                self._finish()
        except Exception as error:
            self._error = error

    def _send_due(self) -> float | None:
        with self._lock:
            return self._playback.send_due() if self._playback else None

    def _finish(self) -> None:
        with self._lock:
            if self._playback:
                self._stopped_at_quarters, self._playback = self._playback.position_quarters, None
                self._output.release()
