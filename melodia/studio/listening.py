"""Hearing a piece, through a port or the synthesiser. The output opens when it is first needed."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from threading import RLock

from melodia.devices import Device
from melodia.errors import MelodiaError
from melodia.live.held import TrackedOutput
from melodia.live.player import Player
from melodia.live.sound import open_sound
from melodia.performance import Performance

Opener = Callable[[str | None, Path | None], AbstractContextManager[TrackedOutput]]


class Listening:
    """Any thread may call it. `close` releases every key and pedal."""

    def __init__(
        self,
        port: str | None = None,
        device: Device | None = None,
        soundfont: Path | None = None,
        opener: Opener = open_sound,
    ) -> None:
        self.port, self.device, self.soundfont = port, device, soundfont
        self._opener, self._opened, self._lock = opener, ExitStack(), RLock()
        self._player: Player | None = None
        self._playing: Performance | None = None

    @property
    def is_playing(self) -> bool:
        """False after the end, a stop or an error. `stop` raises that error."""
        return (player := self._player) is not None and player.is_playing

    @property
    def position_quarters(self) -> float:
        """The place reached in the score."""
        return player.position_quarters if (player := self._player) else 0.0

    def play(self, performance: Performance, from_quarters: float) -> None:
        """Start at a place in the score."""
        with self._lock:
            self.stop()
            if self._player is None:
                output = self._opened.enter_context(self._opener(self.port, self.soundfont))
                self._player = self._opened.enter_context(Player(output))
            self._player.play(self._adapted(performance), from_quarters)
            self._playing = performance

    def follow(self, performance: Performance) -> None:
        """If playing, go on in another performance of the same score."""
        with self._lock:
            if self._player and self.is_playing and performance is not self._playing:
                self._player.swap(self._adapted(performance))
                self._playing = performance

    def stop(self) -> None:
        """Stop. An output that has failed is closed, so that the next `play` opens it afresh."""
        with self._lock:
            try:
                if self._player:
                    self._player.stop()
            except MelodiaError:
                self.close()
                raise

    def use(self, port: str | None) -> None:
        """Change to a port, or to the synthesiser."""
        with self._lock:
            self.close()
            self.port = port

    def close(self) -> None:
        """Stop and let go of the output, even one that is no longer there."""
        with self._lock, suppress(MelodiaError):
            self._player = None
            self._opened.close()

    def _adapted(self, performance: Performance) -> Performance:
        return self.device.adapt(performance) if self.device else performance
