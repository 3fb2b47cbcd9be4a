"""The Score: everything that a source file says, in quarter notes."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from melodia.errors import MelodiaError
from melodia.notes import POSITION_DECIMALS, Notes
from melodia.runs import distinct
from melodia.table import Bools, Floats, Ints, Table
from melodia.timemap import TimeMap

MAX_NOTES = 1_000_000
MAX_BARS = 200_000
DRUM_GRID = 12  # divisions of a quarter note that hold sixteenths and triplets


class Part(NamedTuple):
    """One MIDI track and channel, or one instrument of a notated score."""

    name: str = ""
    track: int = 0
    channel: int = 0  # from 0, so drums are on 9
    program: int = 0  # General MIDI, from 0
    is_piano: bool = True  # only pianos are given pedal, and all piano parts are one player's two hands
    has_keys: bool = True  # False where notes of one pitch may overlap, as in a Csound instrument
    port: int = 0  # as in a MIDI file, or past 255 for a track that drives an instrument of its own

    @property
    def outlet(self) -> int:
        """One number for the port and channel. Pianos on one outlet share their keys and their pedal."""
        return 16 * self.port + self.channel


class Metre(NamedTuple):
    """A time signature. A bar starts at its onset, unless that lies within the upbeat."""

    onset_quarters: float = 0.0
    beats: int = 4
    beat_unit: int = 4

    @property
    def bar_quarters(self) -> float:
        """The length of a bar."""
        return 4 * self.beats / self.beat_unit

    @property
    def pulse_quarters(self) -> float:
        """The length of a felt beat: a dotted one in 6/8, 9/8 and 12/8."""
        return (3 if self.beats > 3 and self.beats % 3 == 0 else 1) * 4 / self.beat_unit


class Key(NamedTuple):
    """A key signature."""

    onset_quarters: float
    sharps: int  # negative for flats
    is_minor: bool = False


class ChordSymbol(NamedTuple):
    """A written chord, valid until the next."""

    onset_quarters: float
    root: int  # pitch class: 0 is C
    intervals: tuple[int, ...]  # semitones above the root, starting (0, third, fifth); none for N.C.


class Phrase(NamedTuple):
    """A written phrase, from its first note's onset to its last note's end."""

    onset_quarters: float
    end_quarters: float
    level: int = 5  # as KTH counts: 4 section, 5 phrase, 6 subphrase


class Event(NamedTuple):
    """A MIDI message that is only carried along: a controller, program, lyric, marker and so on."""

    onset_quarters: float
    track: int
    data: bytes  # as in a MIDI file, with its status byte and without the delta time


@dataclass(frozen=True, eq=False)
class PedalMarks(Table):
    """Written movements of the sustain pedal, in order. A change is a lift and a press at one place."""

    onset_quarters: Floats
    part: Ints
    value: Ints  # as MIDI controller 64: down from 64

    @classmethod
    def build(cls, onset_quarters: ArrayLike = (), part: ArrayLike = 0, value: ArrayLike = 0) -> "PedalMarks":
        """Marks from columns or single values, sorted by onset; those at one place keep their order."""
        onset = np.asarray(onset_quarters, np.float64).round(POSITION_DECIMALS)
        parts, values = (np.broadcast_to(np.asarray(c, np.int64), onset.shape) for c in (part, value))
        return cls(onset, parts, values).take(np.argsort(onset, kind="stable"))


@dataclass(frozen=True, eq=False)
class Score:
    """A piece as written, with repeats unfolded. Position 0 is its start, and no position is negative."""

    notes: Notes
    parts: tuple[Part, ...] = (Part(),)
    tempo: TimeMap = field(default_factory=TimeMap.from_tempos)  # with written ritardandi and fermatas
    metres: tuple[Metre, ...] = ()  # empty where the source has none
    upbeat_quarters: float = 0.0  # where the first full bar starts
    keys: tuple[Key, ...] = ()
    chords: tuple[ChordSymbol, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    pedal: PedalMarks = field(default_factory=PedalMarks.build)
    fixed_notes: Notes = field(default_factory=Notes.build)  # drums and keyswitches: they only keep time
    events: tuple[Event, ...] = ()
    title: str = ""
    is_performance: bool = False  # the source was played in, off the grid
    notices: tuple[str, ...] = ()  # one line each on what the reader repaired or guessed
    source: object = None  # whatever else the format's own writer needs
    path: Path | None = None  # the file that it was read from, which is never overwritten

    def __post_init__(self) -> None:
        if len(self.notes) + len(self.fixed_notes) > MAX_NOTES:
            raise MelodiaError(f"more notes than the limit of {MAX_NOTES:,}")

    @cached_property
    def positions_quarters(self) -> Floats:
        """The timeline: each onset, each place where all parts fall silent, and the end of the last note."""
        if not len(self.notes):
            return np.zeros(1)
        onset, reach = self.notes.onset_quarters, np.maximum.accumulate(self.notes.end_quarters)
        return distinct(np.r_[onset, reach[reach < np.r_[onset[1:], np.inf]]])

    @cached_property
    def drum_positions_quarters(self) -> Floats:
        """The timeline with each drum hit's nearest place on the grid, and a place after the last hit."""
        hits = np.rint(self.fixed_notes.onset_quarters * DRUM_GRID) / DRUM_GRID
        places = np.r_[hits, np.floor(hits[-1:]) + 1].round(POSITION_DECIMALS)
        return distinct(np.r_[self.positions_quarters, places])

    @cached_property
    def note_positions(self) -> Ints:
        """For each note, the index of its onset in `positions_quarters`."""
        return np.searchsorted(self.positions_quarters, self.notes.onset_quarters)

    @cached_property
    def is_piano(self) -> Bools:
        """For each note, whether a piano plays it."""
        return np.array([part.is_piano for part in self.parts], bool)[self.notes.part]

    @cached_property
    def bar_lines_quarters(self) -> Floats:
        """Where each bar starts, from 0 (perhaps an upbeat) to past the last note. 4/4 if unmarked."""
        end = max(self.positions_quarters[-1], self.fixed_notes.end_quarters.max(initial=0))
        metres = [metre for metre in self.metres if metre.onset_quarters <= end]
        if not metres or metres[0].onset_quarters > 0:
            metres.insert(0, Metre())
        starts = [max(metre.onset_quarters, self.upbeat_quarters) for metre in metres]
        stops = [*starts[1:], max(end, starts[-1]) + metres[-1].bar_quarters + 1e-3]
        spans = [(a, b - 1e-4, metre.bar_quarters) for a, b, metre in zip(starts, stops, metres, strict=True)]
        if sum((stop - start) / bar for start, stop, bar in spans) > MAX_BARS:
            raise MelodiaError(f"more bars than the limit of {MAX_BARS:,}")
        lines = np.concatenate([np.arange(*span) for span in spans]).round(POSITION_DECIMALS)
        return np.append(0.0, lines[lines > 0])

    def bar_at(self, quarters: ArrayLike) -> Floats:
        """Bar numbers as played, with the share of the bar gone by as the fraction. An upbeat is bar 0."""
        numbers = np.arange(len(self.bar_lines_quarters)) + (self.upbeat_quarters == 0)
        return np.asarray(np.interp(np.asarray(quarters, np.float64), self.bar_lines_quarters, numbers))
