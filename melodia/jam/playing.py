"""Playing: a line as it sounded, in seconds, and its conversion to and from the grid of ticks."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from melodia.jam.changes import NO_CHANGES
from melodia.jam.solo import MAX_GAP_TICKS, TICKS_PER_BEAT, Solo
from melodia.performance import PlayedNotes
from melodia.runs import group_max, run_starts
from melodia.table import Floats, Ints, Table

TOGETHER_S = 0.04  # keys struck within this time are one chord
CHORD_SPAN = 16  # semitones: what one hand holds below its top note
LONGEST_GAP_S = 10.0
PULSE_EVENTS = 48
_UNDER_HELD_NOTE = 10  # semitones: a note this far under one that still sounds is accompaniment
_PLAIN_GAPS_TICKS = np.array([3, 6, 9, 12, 18, 24, 36, 48, 72, MAX_GAP_TICKS])


@dataclass(frozen=True, eq=False)
class Playing(Table):
    """One row per event: a note, with any others struck beneath it."""

    gap_s: Floats  # since the event before
    held_s: Floats
    pitch: Ints
    velocity: Ints
    beneath: Ints  # bit n flags a note n semitones lower

    @classmethod
    def build(
        cls,
        gap_s: ArrayLike = (),
        held_s: ArrayLike = 0.2,
        pitch: ArrayLike = 60,
        velocity: ArrayLike = 80,
        beneath: ArrayLike = 0,
    ) -> "Playing":
        """Events from columns or single values."""
        size = len(np.atleast_1d(gap_s))
        gap, held = (np.full(size, column, np.float64) for column in (gap_s, held_s))
        return cls(
            gap, held, *(np.full(size, np.rint(each), np.int64) for each in (pitch, velocity, beneath))
        )

    @property
    def onset_s(self) -> Floats:
        """When each event starts. The first gap counts from time 0."""
        return np.cumsum(self.gap_s)

    def entering_after(self, wait_s: float) -> "Playing":
        """The same events with another first gap."""
        return replace(self, gap_s=np.r_[wait_s, self.gap_s[1:]][: len(self)])

    def keys(self) -> tuple[Ints, Ints]:
        """The event and the pitch of every key struck."""
        event, depth = np.nonzero((self.beneath[:, None] | 1) >> np.arange(CHORD_SPAN + 1) & 1)
        pitch = self.pitch[event] - depth
        return event[pitch >= 0], pitch[pitch >= 0]


def top_line(notes: PlayedNotes, lowest_pitch: int) -> Playing:
    """The upper line of some key strokes, of which those below `lowest_pitch` are no part."""
    notes = notes.take(notes.pitch >= lowest_pitch)
    notes = notes.take(np.argsort(notes.onset_s, kind="stable"))
    gap_s = np.diff(notes.onset_s, prepend=-np.inf)
    event = np.cumsum(gap_s > TOGETHER_S) - 1
    order = np.lexsort((-notes.pitch, event))
    top = notes.take(order[run_starts(event[order])])
    depth = top.pitch[event] - notes.pitch
    beneath = np.zeros(len(top), np.int64)
    np.bitwise_or.at(
        beneath, event, np.where(depth <= CHORD_SPAN, 1 << np.minimum(depth, CHORD_SPAN), 0) & ~1
    )

    is_line, sounding_pitch, sounding_until_s = np.ones(len(top), bool), 0, -np.inf
    strokes = zip(top.onset_s.tolist(), top.release_s.tolist(), top.pitch.tolist(), strict=True)
    for row, (onset_s, release_s, pitch) in enumerate(strokes):
        if pitch <= sounding_pitch - _UNDER_HELD_NOTE and onset_s + 0.1 < sounding_until_s:
            is_line[row] = False
        else:
            sounding_pitch, sounding_until_s = pitch, release_s
    top = top.take(is_line)
    held_s = np.clip(top.release_s - top.onset_s, 0.01, LONGEST_GAP_S)
    return Playing.build(
        np.diff(top.onset_s, prepend=0).clip(0), held_s, top.pitch, top.velocity, beneath[is_line]
    )


def usual_gap_s(gap_s: Floats) -> float:
    """The median gap within phrases."""
    flowing = np.sort(gap_s[(gap_s > TOGETHER_S) & (gap_s < 1.5)])
    return float(flowing[len(flowing) // 2]) if len(flowing) else 0.25


def pulse_bpm(gap_s: Floats) -> float:
    """A tempo at which the usual gap is an eighth, or a sixteenth if it is quick and a beat if it is slow."""
    usual_s = usual_gap_s(gap_s)
    return 60 / (usual_s * (4 if usual_s < 0.13 else 2 if usual_s < 0.45 else 1))


def on_free_grid(playing: Playing, tempo_bpm: float | Floats, after_tick: int = 0) -> Solo:
    """Playing with no band as plain note values. Each breath starts again on a beat."""
    ticks_per_s = tempo_bpm / 60 * TICKS_PER_BEAT
    bounds = np.sqrt(_PLAIN_GAPS_TICKS[1:] * _PLAIN_GAPS_TICKS[:-1])
    gap = _PLAIN_GAPS_TICKS[np.searchsorted(bounds, playing.gap_s * ticks_per_s)]
    gap[:1] *= playing.gap_s[:1] > 0
    tick = after_tick + np.cumsum(gap)
    breaths = np.flatnonzero(gap > TICKS_PER_BEAT)
    gap[breaths] += -np.diff(tick[breaths], prepend=0) % TICKS_PER_BEAT
    return NO_CHANGES.under(
        after_tick + np.cumsum(gap), playing.held_s * ticks_per_s, playing.pitch, tempo_bpm
    )


def local_pulse_bpm(gap_s: Floats) -> Floats:
    """For each event, the pulse of the stretch that it lies in."""
    stretches = np.array_split(gap_s, max(len(gap_s) // PULSE_EVENTS, 1))
    return np.concatenate([np.full(len(stretch), pulse_bpm(stretch)) for stretch in stretches])


def written_beats(tick: Ints) -> Floats:
    """Places as a musician would write them: a beat's only off-beat, if it comes late, is an eighth."""
    beat, place = np.divmod(tick, TICKS_PER_BEAT)
    is_lone = np.r_[True, (np.diff(beat) > 0) | (place[:-1] == 0)] & np.r_[np.diff(beat) > 0, True]
    return beat + np.where(is_lone & (place >= 5) & (place <= 9), 0.5, place / TICKS_PER_BEAT)


def swung_beats(written: Floats, swing: float) -> Floats:
    """Written places with the eighths played long-short, except in beats that hold quicker notes."""
    beat, share = np.divmod(written, 1)
    group = np.cumsum(run_starts(beat)) - 1
    is_quick = group_max(group, (share % 0.5 > 0) * 1, len(written))[group] > 0
    return np.asarray(beat + np.where((share == 0.5) & ~is_quick, swing / (1 + swing), share))


def as_played(line: Solo, start_tick: int, swing: float, velocity: float) -> Playing:
    """A line from the grid in seconds after `start_tick`, at the tempo of its first note."""
    beat_s = 60 / float(line.tempo_bpm[0])
    onset_s = (swung_beats(written_beats(line.tick), swing) - start_tick / TICKS_PER_BEAT) * beat_s
    held_s = line.held_ticks / TICKS_PER_BEAT * beat_s
    next_gap_s = np.diff(onset_s)
    # Horn players tongue their notes; a pianist joins them unless a rest is meant.
    is_joined = (line.held_ticks[:-1] >= 0.5 * np.diff(line.tick)) | (next_gap_s < 0.2)
    held_s[:-1] = np.where(is_joined, 0.95 * next_gap_s, np.maximum(held_s[:-1], 0.12))
    return Playing.build(np.diff(onset_s, prepend=0), held_s, line.pitch, velocity)
