"""Knowing which keys and pedals are down, and letting go of them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from melodia.formats.midi.codes import (
    ALL_NOTES_OFF,
    CONTROLLER,
    NOTE_OFF,
    NOTE_ON,
    SOFT,
    SOSTENUTO,
    SUSTAIN,
    SYSEX,
)
from melodia.live.signals import signals_as_exceptions, signals_noted
from melodia.live.streams import DisconnectedError, Output

PEDALS = (SUSTAIN, SOSTENUTO, SOFT)


def is_strike(message: bytes) -> bool:
    """Whether a message puts a key down."""
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0


def is_release(message: bytes) -> bool:
    """Whether a message lets a key up, in either of MIDI's two spellings."""
    return message[0] & 0xF0 in (NOTE_OFF, NOTE_ON) and not is_strike(message)


def is_pedal(message: bytes) -> bool:
    """Whether a message moves one of a piano's three pedals."""
    return message[0] & 0xF0 == CONTROLLER and message[1] in PEDALS


def key_of(message: bytes) -> tuple[int, int]:
    """The channel, and the pitch or controller number."""
    return message[0] & 0x0F, message[1]


class Held:
    """The keys and pedals that a stream of messages has left down."""

    def __init__(self) -> None:
        self.keys: Counter[tuple[int, int]] = Counter()  # strikes still to be released
        self.pedals: set[tuple[int, int]] = set()

    def follow(self, message: bytes) -> None:
        """Take one more message into account."""
        if is_strike(message):
            self.keys[key_of(message)] += 1
        elif is_release(message):
            self.keys -= Counter([key_of(message)])
        elif is_pedal(message):
            (self.pedals.add if message[2] else self.pedals.discard)(key_of(message))

    def releases(self) -> list[bytes]:
        """The messages that let everything up: keys, then pedals."""
        keys = [bytes([NOTE_OFF | channel, pitch, 0]) for channel, pitch in self.keys.elements()]
        return keys + [bytes([CONTROLLER | channel, pedal, 0]) for channel, pedal in sorted(self.pedals)]


class TrackedOutput:
    """An output that can undo whatever it has pressed."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._channels: set[int] = set()
        self.held = Held()

    def send(self, message: bytes) -> None:
        if message[0] < SYSEX:
            self._channels.add(message[0] & 0x0F)
        # Noted on the safe side of sending, in case an exception falls between the two.
        presses = is_strike(message) or (is_pedal(message) and message[2] > 0)
        if presses:
            self.held.follow(message)
        self._output.send(message)
        if not presses:
            self.held.follow(message)

    def release(self) -> None:
        """Let up every key and pedal that is down."""
        for message in self.held.releases():
            self.send(message)

    def silence(self) -> None:
        """Release by name, then in general: a Disklavier's All Notes Off leaves pedalled notes sounding."""
        self.release()
        for channel in sorted(self._channels):
            for controller in (*PEDALS, ALL_NOTES_OFF):
                self.send(bytes([CONTROLLER | channel, controller, 0]))


@contextmanager
def releasing(output: Output) -> Iterator[TrackedOutput]:
    """However the block ends (finish, error or signal), every key and pedal is released."""
    tracked = TrackedOutput(output)
    with signals_as_exceptions():
        try:
            yield tracked
        finally:
            with signals_noted(), suppress(DisconnectedError):
                tracked.silence()
