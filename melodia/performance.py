"""The Performance: key strokes and pedal movements in seconds."""

from dataclasses import dataclass

from melodia.level import db_to_velocity
from melodia.score import Score
from melodia.table import Floats, Ints, Table
from melodia.timemap import TimeMap


@dataclass(frozen=True, eq=False)
class PlayedNotes(Table):
    """One row per key stroke."""

    onset_s: Floats
    release_s: Floats
    pitch: Ints
    level_db: Floats
    part: Ints

    @property
    def velocity(self) -> Ints:
        """MIDI velocities."""
        return db_to_velocity(self.level_db)


@dataclass(frozen=True, eq=False)
class PlayedPedal(Table):
    """Movements of the sustain pedal, in time order."""

    time_s: Floats
    part: Ints
    value: Ints  # as MIDI controller 64: down from 64


@dataclass(frozen=True, eq=False)
class Performance:
    """A score as played. Its notes match the score's row for row, so they are only nearly in time order."""

    score: Score
    time_map: TimeMap  # where the score's positions fall, and so its events too
    notes: PlayedNotes
    fixed_notes: PlayedNotes
    pedal: PlayedPedal

    @property
    def all_notes(self) -> PlayedNotes:
        """The notes, followed by the drums and keyswitches."""
        return PlayedNotes.join([self.notes, self.fixed_notes])

    @property
    def duration_s(self) -> float:
        """When the last key or pedal comes up."""
        return float(max(self.all_notes.release_s.max(initial=0), self.pedal.time_s.max(initial=0)))
