"""What a rule base may ask about a score. Users' files hold these names, so none may change its meaning."""

from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from melodia.analysis import Attributes
from melodia.analysis.line import PHRASE, SECTION, SUBPHRASE
from melodia.analysis.voices import LEFT
from melodia.notes import Mark
from melodia.rules import kth
from melodia.rules.reading import Reading
from melodia.runs import group_max, group_mean, run_ends, run_starts
from melodia.table import Floats, Ints

NEVER_MS = 60_000.0  # stands for an event that does not come


class Variables(Reading):
    """The variables of one score, each worked out when a rule first names it."""

    def __init__(self, attributes: Attributes, pedal: Ints, seed: int = 0) -> None:
        super().__init__(attributes, seed)
        self.timeline, self.pedal = attributes.timeline, pedal
        self._columns: dict[tuple[str, bool], Floats] = {}

    def per_note(self, name: str) -> Floats:
        """A variable for each note. One of the whole moment is taken where the note starts."""
        if (name, True) not in self._columns:
            column = self.of_steps(self.per_step(name)) if name in OF_MOMENTS else OF_NOTES[name].column(self)
            self._columns[name, True] = np.asarray(column, np.float64)
        return self._columns[name, True]

    def per_step(self, name: str) -> Floats:
        """A variable for each step. One of a note is that of the note which leads there; NaN in a rest."""
        if (name, False) not in self._columns:
            if name in OF_MOMENTS:
                column = OF_MOMENTS[name].column(self)
            else:
                column = np.append(self.per_note(name), np.nan)[self._leading_note]
            self._columns[name, False] = np.asarray(column, np.float64)
        return self._columns[name, False]

    @cached_property
    def _leading_note(self) -> Ints:
        step = self.attributes.step
        rows = np.flatnonzero(self.notes.is_main & (self.notes.pitch == self.lead.pitch[step]))
        return group_max(step[rows], rows, len(self.lead), -1)


class Variable(NamedTuple):
    """A number that the score has at each note or at each moment."""

    meaning: str
    column: Callable[[Variables], NDArray[Any]]


def _next(per_step: NDArray[Any], last: float = 0) -> Floats:
    return np.append(per_step[1:], last)


def _neighbour_ratio(score: Variables, ahead: int) -> Floats:
    events = score.voices
    ratio = np.roll(events.nominal_ms, -ahead) / events.nominal_ms
    return score.of_voices(np.where(np.roll(events.is_rest, -ahead), np.nan, ratio))


def _height(score: Variables) -> Floats:
    height, step, pitch = np.zeros(len(score.notes)), score.attributes.step, score.notes.pitch
    for is_own in (score.attributes.hand == LEFT, score.attributes.hand != LEFT):
        total, count = (score.around(np.bincount(step, is_own * x, len(score.lead)), 3) for x in (pitch, 1.0))
        height += is_own * (pitch - (total / np.maximum(count, 1e-9))[step])
    return height


def _hand_chord(score: Variables) -> Floats:
    chord = 2 * score.attributes.step + (score.attributes.hand == LEFT)
    return np.asarray(np.bincount(chord, score.notes.is_main)[chord])


def _until_stroke(score: Variables) -> Floats:
    (earlier, _, apart_ms), until_ms = score.key_strokes, np.full(len(score.notes), NEVER_MS)
    until_ms[earlier] = np.maximum(apart_ms - score.attributes.nominal_ms[earlier], 0)
    return until_ms


def _since_stroke(score: Variables) -> Floats:
    (_, later, apart_ms), since_ms = score.key_strokes, np.full(len(score.notes), NEVER_MS)
    since_ms[later] = apart_ms
    return since_ms


def _touch(score: Variables) -> Floats:
    return np.where(score.is_staccato, -1.0, score.attributes.marks & (Mark.SLURRED | Mark.TENUTO) > 0)


def _phrase_times(score: Variables, level: int) -> tuple[Floats, Floats]:
    """Milliseconds from the start of its phrase to the middle of each step, and from there to the end."""
    number, position_ms = score.attributes.phrases.number[level], 1000 * score.timeline.position_s
    phrase = np.cumsum(run_starts(number)) - 1
    middle_ms = np.where(number < 0, np.nan, (position_ms[:-1] + position_ms[1:]) / 2)
    start_ms, end_ms = position_ms[:-1][run_starts(number)], position_ms[1:][run_ends(number)]
    return middle_ms - start_ms[phrase], end_ms[phrase] - middle_ms


def _place(score: Variables, level: int) -> Floats:
    since_ms, until_ms = _phrase_times(score, level)
    return np.asarray(since_ms / (since_ms + until_ms))


def _until_silence(score: Variables) -> Floats:
    lead = score.lead
    silences_ms = np.append(lead.onset_ms[lead.is_rest], lead.onset_ms[-1] + lead.nominal_ms[-1] + NEVER_MS)
    following = np.searchsorted(silences_ms, lead.onset_ms, "right")
    return np.asarray(silences_ms[following] - lead.onset_ms - lead.nominal_ms)


def _ending(score: Variables) -> Floats:
    onset_ms = score.lead.onset_ms
    return np.asarray((onset_ms[-1] - onset_ms) * max(1, 15_000 / max(onset_ms[-1] - onset_ms[0], 1)))


def _fullness(score: Variables) -> Floats:
    log_size = np.log2(np.maximum(score.timeline.chord_size, 1))
    return np.exp2(log_size - score.around(log_size, 2))


def _held(score: Variables) -> Floats:
    return np.asarray(1000 * score.timeline.longest_s / np.exp2(score.around(score.log_step, 2)))


def _register(score: Variables, reach_s: float) -> Floats:
    timeline = score.timeline
    sounds, top = timeline.top_pitch >= 0, timeline.top_pitch - timeline.top_pitch[timeline.first].mean()
    return score.around(top * sounds, reach_s) / np.maximum(score.around(sounds, reach_s), 0.1)


def _against_piece(per_step: Floats) -> Floats:
    return np.asarray(per_step - per_step.mean())


def _next_graces(score: Variables) -> Floats:
    return _next(np.bincount(score.attributes.step, score.notes.has(Mark.GRACE), len(score.lead)))


def _next_bass(score: Variables) -> Floats:
    step, steps = score.attributes.step, len(score.lead)
    depth = score.notes.pitch.mean() - score.timeline.bass_pitch
    return _next(np.where(group_mean(step, score.attributes.is_bass, steps) > 0, depth, np.nan), np.nan)


OF_NOTES = {
    "duration": Variable("its written length, ms", lambda s: s.attributes.nominal_ms),
    "next-duration": Variable("the voice's next note over this one", lambda s: _neighbour_ratio(s, 1)),
    "last-duration": Variable("the voice's last note over this one", lambda s: _neighbour_ratio(s, -1)),
    "overlap": Variable("its length over the pace", lambda s: s.per_note("duration") / s.per_note("pace")),
    "pitch": Variable("MIDI number; middle C is 60", lambda s: s.notes.pitch),
    "height": Variable("semitones above its hand's notes nearby", _height),
    "leap": Variable("semitones to the next note, up or down", lambda s: abs(s.attributes.leap_semitones)),
    "motion": Variable("the same, rising positive", lambda s: s.attributes.leap_semitones),
    "arrival": Variable("semitones from the last note", lambda s: s.attributes.arrival_semitones),
    "melodic-charge": Variable("remoteness from the root, 0 to 6.5", lambda s: s.attributes.melodic_charge),
    "role": Variable("2 tune, 1 bass, 0 other", lambda s: 2 * s.attributes.is_melody + s.attributes.is_bass),
    "hand": Variable("1 right, 2 left", lambda s: s.attributes.hand),
    "grip": Variable("notes that its hand strikes at once", _hand_chord),
    "voicing": Variable("1 for the highest of those, else 0", lambda s: s.is_hand_top),
    "doubling": Variable("1 if struck with its octave, else 0", lambda s: s.is_doubled),
    "touch": Variable("-1 staccato, 1 slurred or tenuto, written or inferred", _touch),
    "kind": Variable(
        "0 main, 1 grace, 2 ornament", lambda s: ~s.notes.is_main * 1 + s.notes.has(Mark.ORNAMENT)
    ),
    "rest": Variable("the rest after it in its voice, ms", lambda s: s.attributes.rest_after_ms),
    "repetition": Variable("ms from its end until its key is struck again", _until_stroke),
    "last-stroke": Variable("ms since its key was last struck", _since_stroke),
    "dynamic": Variable("written dB above the piece's mean", lambda s: _against_piece(s.notes.level_db)),
    "chance": Variable(
        "noise from --seed, mostly -2 to 2", lambda s: kth.motor(len(s.notes), Random(f"chance {s.seed}"))
    ),
}
OF_MOMENTS = {
    "pace": Variable("ms until the next onset in any part", lambda s: s.lead.nominal_ms),
    "next-pace": Variable(
        "the next pace over this one", lambda s: np.exp2(_next(s.log_step, np.nan) - s.log_step)
    ),
    "breadth": Variable(
        "the pace over that of 12 s around", lambda s: np.exp2(s.log_step - s.around(s.log_step, 12))
    ),
    "beat": Variable("1 bar line, 0.75 mid-bar, 0.5 beat, 0.25 between", lambda s: s.attributes.metre.weight),
    "next-beat": Variable("the same for the next onset", lambda s: _next(s.attributes.metre.weight, 1)),
    "bar": Variable(
        "share of the bar gone by", lambda s: s.lead.bar_offset_quarters / s.attributes.metre.bar_quarters
    ),
    "subphrase": Variable("share of the subphrase gone by", lambda s: _place(s, SUBPHRASE)),
    "phrase": Variable("share of the phrase gone by", lambda s: _place(s, PHRASE)),
    "section": Variable("share of the section gone by", lambda s: _place(s, SECTION)),
    "phrase-end": Variable("ms until the phrase ends", lambda s: _phrase_times(s, PHRASE)[1]),
    "section-end": Variable("ms until the section ends", lambda s: _phrase_times(s, SECTION)[1]),
    "opening": Variable("ms since the first onset", lambda s: s.lead.onset_ms - s.lead.onset_ms[0]),
    "ending": Variable("ms until the last onset; a shorter piece counts as 15 s", _ending),
    "next-entry": Variable(
        "how much the next note sounds like a new start, 0 to 5",
        lambda s: _next(s.attributes.phrases.boundary_strength),
    ),
    "silence": Variable("ms of a rest in all parts, else 0", lambda s: s.lead.nominal_ms * s.lead.is_rest),
    "next-silence": Variable("ms from the next onset to such a rest", _until_silence),
    "chord": Variable("notes struck over the usual nearby", _fullness),
    "next-chord": Variable("the same for the next onset", lambda s: _next(s.per_step("chord"), np.nan)),
    "longest-note": Variable("the longest note struck over the pace nearby", _held),
    "next-note": Variable("the same for the next onset", lambda s: _next(s.per_step("longest-note"), np.nan)),
    "next-reach": Variable(
        "the widest leap to the next onset, semitones", lambda s: _next(s.reach_semitones)
    ),
    "next-bass": Variable("semitones from the next onset's bass up to the mean pitch", _next_bass),
    "next-graces": Variable("grace notes before the next onset", _next_graces),
    "harmonic-charge": Variable(
        "remoteness from the key, 0 to 8", lambda s: s.around(s.lead.harmonic_charge, 1)
    ),
    "next-harmony": Variable("1 if the next onset brings a new chord", lambda s: _next(s.lead.chord_start)),
    "surprise": Variable("how new the notes of the next 2 s are, 0 to 1", lambda s: s.novelty),
    "texture": Variable("about 0 in lean counterpoint, 1 in full chords", lambda s: s.richness),
    "activity": Variable(
        "notes a second over the piece's usual", lambda s: np.exp2(_against_piece(s.log_rate))
    ),
    "spread": Variable("octaves from bass to top, less the usual", lambda s: _against_piece(s.hand_spread)),
    "register": Variable("semitones of the passage's top above the usual", lambda s: _register(s, 3)),
    "contour": Variable(
        "the top of 1 s around above that of 6 s", lambda s: _register(s, 1) - _register(s, 6)
    ),
    "pedal": Variable("1 while the sustain pedal is down", lambda s: s.pedal > 0),
}
INPUTS = OF_NOTES | OF_MOMENTS
