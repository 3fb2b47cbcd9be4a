"""Where live MIDI messages come from and go to. A message is its bytes, status byte first."""

from collections import deque
from collections.abc import Iterable
from typing import Protocol

from melodia.errors import MelodiaError
from melodia.live.clock import Clock

Timed = tuple[float, bytes]  # seconds, message


class DisconnectedError(MelodiaError):
    """What was behind an output has gone."""


class Output(Protocol):
    """A port, a synthesiser or a list."""

    def send(self, message: bytes) -> None:
        """Send one message now."""


class Input(Protocol):
    """A port or a list."""

    def receive(self, deadline_s: float) -> Timed | None:
        """The next message and when it arrived, or None once the clock reaches the deadline."""


class ListOutput:
    """Keeps each message with the time at which it was sent."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.sent: list[Timed] = []

    def send(self, message: bytes) -> None:
        self.sent.append((self._clock.now_s(), message))


class ListInput:
    """Delivers each message when the clock reaches its time."""

    def __init__(self, messages: Iterable[Timed], clock: Clock) -> None:
        self._clock = clock
        self.waiting = deque(messages)

    def receive(self, deadline_s: float) -> Timed | None:
        is_due = bool(self.waiting) and self.waiting[0][0] <= deadline_s
        self._clock.sleep_until(self.waiting[0][0] if is_due else deadline_s)
        return self.waiting.popleft() if is_due else None
