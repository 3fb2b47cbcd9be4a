"""The record of a jam: what each player's messages amount to, and all of them as one performance."""

from array import array
from dataclasses import replace

import numpy as np

from melodia.formats.midi import codes
from melodia.jam.band import BAND_PARTS
from melodia.jam.expression import as_performance
from melodia.level import velocity_to_db
from melodia.live.held import is_release, is_strike
from melodia.live.streams import Timed
from melodia.notes import Notes
from melodia.performance import Performance, PlayedNotes
from melodia.score import Event, Metre, Part, PedalMarks, Score
from melodia.timemap import TimeMap

_PARTS = (Part("Player", channel=0), Part("melodia", channel=1), *BAND_PARTS)
_STILL_DOWN = np.inf
_FIELDS = 4  # onset, release, pitch, velocity


class Track:
    """One player's key strokes, and the other messages that came with them."""

    def __init__(self) -> None:
        self._strokes = array("d")  # flat, so that a thread that saves it can copy it in one step
        self.down: dict[int, int] = {}  # the row of each key that is down
        self.others: list[Timed] = []

    def __len__(self) -> int:
        return len(self._strokes) // _FIELDS

    def follow(self, time_s: float, message: bytes) -> None:
        """Take one more message into account."""
        if not (is_strike(message) or is_release(message)):
            self.others.append((time_s, message))
            return
        if (row := self.down.pop(message[1], None)) is not None:
            self._strokes[row * _FIELDS + 1] = time_s
        if is_strike(message):
            self._strokes.extend(array("d", (time_s, _STILL_DOWN, message[1], message[2])))
            self.down[message[1]] = len(self) - 1

    def strokes(self, now_s: float, first: int = 0, part: int = 0) -> PlayedNotes:
        """The strokes from the `first` on. Keys that are still down come up now."""
        onset_s, release_s, pitch, velocity = (
            np.array(self._strokes[first * _FIELDS :]).reshape(-1, _FIELDS).T
        )
        release_s = np.asarray(np.where(release_s == _STILL_DOWN, np.maximum(now_s, onset_s), release_s))
        return PlayedNotes(
            onset_s, release_s, pitch.astype(np.int64), velocity_to_db(velocity), np.full(len(pitch), part)
        )


class Duet:
    """A track each for the player, the partner and the band's three."""

    def __init__(self, tempo_bpm: float, beats_per_bar: int) -> None:
        self._tracks = [Track() for _ in _PARTS]
        self.player, self.partner, *self.band = self._tracks
        self._tempo = TimeMap.from_tempos([0], [tempo_bpm])
        self._metre = Metre(0, beats_per_bar)

    @property
    def size(self) -> int:
        """A number that grows with every stroke, release and pedal movement."""
        return sum(2 * len(track) - len(track.down) + len(track.others) for track in self._tracks)

    def performance(self, now_s: float) -> Performance:
        """All that has been played."""
        tracks = self._tracks if any(self.band) else self._tracks[:2]
        strokes = PlayedNotes.join([track.strokes(now_s, part=part) for part, track in enumerate(tracks)])
        others = self.player.others[:]
        places = self._tempo.to_quarters([time_s for time_s, _ in others]).tolist()
        pedal, events = [], []
        for place, (_, message) in zip(places, others, strict=True):
            if message[0] & 0xF0 == codes.CONTROLLER and message[1] == codes.SUSTAIN:
                pedal.append((place, message[2]))
            else:
                events.append(Event(place, 1, bytes([message[0] & 0xF0, *message[1:]])))
        if pedal and pedal[-1][1]:
            pedal.append((max(float(self._tempo.to_quarters(now_s)), pedal[-1][0]), 0))
        place, value = np.reshape(pedal, (-1, 2)).T
        empty = Score(Notes.build(), _PARTS[: len(tracks)], self._tempo, (self._metre,), is_performance=True)
        return as_performance(
            strokes, replace(empty, pedal=PedalMarks.build(place, 0, value), events=tuple(events))
        )
