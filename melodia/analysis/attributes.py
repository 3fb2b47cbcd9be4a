"""The note attributes. Each is worked out when it is first asked for."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from melodia.analysis.events import Events
from melodia.analysis.harmony import MELODIC_CHARGE, Harmony, find_harmony
from melodia.analysis.line import PHRASE, SUBPHRASE, Line
from melodia.analysis.metre import MetricalPlaces, metrical_places
from melodia.analysis.phrases import Phrases, find_phrases
from melodia.analysis.timeline import Timeline
from melodia.analysis.voices import find_hands, find_melody, find_voices
from melodia.notes import Mark
from melodia.runs import run_ends, run_starts
from melodia.score import Score
from melodia.table import Bools, Floats, Ints

LEAST_LEAP_SEMITONES = 3
_PHRASE_BITS = 1 << PHRASE | 1 << SUBPHRASE
_INFERABLE = Mark.STACCATO | Mark.SLURRED | Mark.SLUR_START | Mark.SLUR_END


class Attributes:
    """The analysis of a score that has at least one main note.

    `timeline`, `metre`, `harmony`, `phrases` and `lead` have one value per step. The other columns have one
    per row of `score.notes`, where a grace or ornament note shares the context of the note it decorates.
    """

    def __init__(self, score: Score) -> None:
        self.score = score
        self.notes = score.notes

    @cached_property
    def timeline(self) -> Timeline:
        """The steps, their times and what sounds in them."""
        return Timeline(self.score)

    @cached_property
    def metre(self) -> MetricalPlaces:
        """Each step's place in the bar."""
        return metrical_places(self.timeline)

    @cached_property
    def harmony(self) -> Harmony:
        """Each step's key and chord."""
        return find_harmony(self.timeline, self.metre)

    @cached_property
    def phrases(self) -> Phrases:
        """The section, phrase and subphrase of each step."""
        return find_phrases(self.timeline, self._main_melody, self.metre, self.harmony)

    @cached_property
    def lead(self) -> Line:
        """The one line that sets the time for all parts: an event per step."""
        return self._events.of_lead(self._main_melody)

    @property
    def events(self) -> Line:
        """All voices, one after another."""
        return self._voice_events[0]

    @property
    def event_voice(self) -> Ints:
        """The voice of each row of `events`."""
        return self._voice_events[1]

    @cached_property
    def voices(self) -> tuple[Line, ...]:
        """`events` cut into its voices."""
        edges = [*np.flatnonzero(run_starts(self.event_voice)), len(self.events)]
        return tuple(self.events.take(slice(first, stop)) for first, stop in pairwise(edges))

    @cached_property
    def principal(self) -> Ints:
        """Each note's row in `timeline.main`: its own, or that of the note it decorates."""
        return self.timeline.principal()

    @cached_property
    def note_event(self) -> Ints:
        """Each note's row in `events`."""
        return self._voice_events[2][self.principal]

    @property
    def step(self) -> Ints:
        """The step in which each note starts."""
        return self.timeline.note_step

    @cached_property
    def hand(self) -> Ints:
        """1 for the right hand or a high instrument, 2 for the left or a low one."""
        return self._main_hand[self.principal]

    @property
    def voice(self) -> Ints:
        """Each note's index in `voices`."""
        return self.event_voice[self.note_event]

    @cached_property
    def is_melody(self) -> Bools:
        """Whether a note belongs to the tune."""
        return self._main_melody[self.principal]

    @cached_property
    def is_bass(self) -> Bools:
        """Whether a note is the lowest that sounds, and not the tune."""
        return np.asarray((self.notes.pitch == self.timeline.bass_pitch[self.step]) & ~self.is_melody)

    @cached_property
    def sounding_ms(self) -> Floats:
        """How long the source holds each note."""
        seconds = self.score.tempo.to_seconds
        return 1000 * (
            seconds(self.notes.sounding_end_quarters) - seconds(self.notes.sounding_onset_quarters)
        )

    @cached_property
    def nominal_ms(self) -> Floats:
        """Written values at the written tempo; for grace and ornament notes, their sounding lengths."""
        return np.where(self.notes.is_main, 1000 * self.timeline.length_s[self.principal], self.sounding_ms)

    @cached_property
    def marks(self) -> Ints:
        """Mark flags: the written ones, with staccato and slurs inferred where the score has none."""
        return self.notes.marks | self.events.marks[self.note_event] * self.notes.is_main & int(_INFERABLE)

    @cached_property
    def melodic_charge(self) -> Floats:
        """How remote a note is from the root of its chord: 0 to 6.5."""
        return MELODIC_CHARGE[(self.notes.pitch - self.harmony.chord_root[self.step]) % 12]

    @cached_property
    def rest_after_ms(self) -> Floats:
        """The length of the rest that follows in the note's voice; 0 if there is none."""
        rest_ms = np.roll(self.events.nominal_ms * self.events.is_rest, -1)
        return np.asarray(rest_ms[self.note_event])

    @cached_property
    def leap_semitones(self) -> Ints:
        """The interval to the next note of the voice, rising positive; 0 before a rest and at the end."""
        return self._event_intervals[self.note_event]

    @cached_property
    def arrival_semitones(self) -> Ints:
        """The interval by which a note is reached in its voice; 0 after a rest and at the start."""
        return np.roll(self._event_intervals, 1)[self.note_event]

    @property
    def has_leap(self) -> Bools:
        """Whether the voice leaves the note by a minor third or more."""
        return np.abs(self.leap_semitones) >= LEAST_LEAP_SEMITONES

    @property
    def leap_articulation_ms(self) -> Floats:
        """The silence that KTH's rule puts before a leap."""
        gap_ms = (
            8 * np.minimum(np.abs(self.leap_semitones), 9) * (0.25 + np.minimum(self.nominal_ms, 2000) / 2000)
        )
        return np.where(self.has_leap & (self.nominal_ms > 100), gap_ms, 0)

    @cached_property
    def is_repeated(self) -> Bools:
        """Whether the voice strikes the same pitch again straight after the note."""
        return np.asarray((self._event_joins & (self._event_intervals == 0))[self.note_event])

    @property
    def starts_phrase(self) -> Bools:
        """Whether a note is its voice's first in a phrase or subphrase."""
        return np.asarray(self.events.phrase_start[self.note_event] & _PHRASE_BITS > 0)

    @property
    def ends_phrase(self) -> Bools:
        """Whether a note is its voice's last in a phrase or subphrase."""
        return np.asarray(self.events.phrase_end[self.note_event] & _PHRASE_BITS > 0)

    @cached_property
    def _main_hand(self) -> Ints:
        return find_hands(self.timeline)

    @cached_property
    def _main_melody(self) -> Bools:
        return find_melody(self.timeline, self._main_hand)

    @cached_property
    def _events(self) -> Events:
        return Events(self.timeline, self.metre, self.harmony, self.phrases)

    @cached_property
    def _voice_events(self) -> tuple[Line, Ints, Ints]:
        return self._events.of_voices(find_voices(self.timeline, self._main_hand))

    @cached_property
    def _event_joins(self) -> Bools:
        return ~self.events.is_rest & ~np.roll(self.events.is_rest, -1) & ~run_ends(self.event_voice)

    @cached_property
    def _event_intervals(self) -> Ints:
        return np.where(self._event_joins, np.roll(self.events.pitch, -1) - self.events.pitch, 0)
