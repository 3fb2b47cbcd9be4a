"""What is drawn, measured in the same way from a performance, a take or one rule's share."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations, Pedalling
from melodia.notes import Mark
from melodia.pedalling import DOWN_FROM
from melodia.performance import Performance
from melodia.runs import group_mean, run_starts
from melodia.table import Bools, Floats
from melodia.takes import Alignment
from melodia.takes.clock import Clock, read_clock, step_pedal
from melodia.timemap import TimeMap
from melodia.views.trace import Trace

TEMPO, TIME, SPREAD, LOUDNESS, ARTICULATION = "Tempo", "Time", "Chord spread", "Loudness", "Articulation"
LEAST_VALUE_S = 0.01  # a shorter interval gives no tempo and no articulation worth showing


class Spans(NamedTuple):
    """Stretches of the bar axis."""

    start: Floats
    end: Floats


class Curves(NamedTuple):
    """One way of playing a score, by the name of each panel."""

    leading: dict[str, Trace]  # of the melody, or of all parts together
    accompanying: dict[str, Trace]
    pedal: Spans
    pace: float  # the usual played over written time


class Ruler:
    """Measures playing against an analysed score that has at least one main note."""

    def __init__(self, attributes: Attributes) -> None:
        self.attributes, self.score = attributes, attributes.score
        notes = self.score.notes
        self._is_main = notes.is_main
        self._note_bar = self.score.bar_at(notes.onset_quarters)
        self._due_s = self.score.tempo.to_seconds(notes.onset_quarters)
        self._is_held = self._is_main & ~notes.has(Mark.ORNAMENTED)

    def of_performance(self, performance: Performance) -> Curves:
        """The curves of a rendering of the score."""
        time_map, notes, pedal = performance.time_map, performance.notes, performance.pedal
        written = self.score.notes
        # A written roll, or a file's own unsteadiness, is no deviation.
        shift_s = notes.onset_s - time_map.to_seconds(written.sounding_onset_quarters)
        onset_s = time_map.to_seconds(written.onset_quarters) + shift_s
        quarters, seconds = self._chords(onset_s)
        end = written.end_quarters.max()
        last_s = max(float(np.diff(time_map.to_seconds([quarters[-1], end]))[0]), 0)
        clock = Clock(
            np.append(quarters, end), np.append(seconds, seconds[-1] + last_s), np.ones(len(seconds))
        )
        own = pedal.take(pedal.part == np.bincount(pedal.part, minlength=1).argmax())
        moves_s = own.time_s[np.diff(own.value >= DOWN_FROM, prepend=False)]
        moves = self.score.bar_at(time_map.to_quarters(moves_s))
        spans = Spans(moves[:-1:2], moves[1::2])
        return self._curves(clock, onset_s, notes.release_s - notes.onset_s, notes.level_db, spans)

    def of_take(self, take: Performance, alignment: Alignment, pace: float) -> Curves:
        """The curves of a take. Its time deviations are those it would have at the usual pace given."""
        score, notes = self.score, take.notes
        clock = read_clock(score, take, alignment)
        is_down, was_lifted = step_pedal(score, take.pedal, clock)
        pedal = np.where(is_down == 1, np.where(was_lifted == 1, Pedalling.CHANGE, Pedalling.HOLD), 0)
        presses = (pedal == Pedalling.CHANGE) | ((pedal > 0) & (np.append(0, pedal[:-1]) == 0))
        lifts = (pedal > 0) & (np.append(pedal[1:], 0) != Pedalling.HOLD)
        edges = score.bar_at(score.positions_quarters)
        spans = Spans((edges[:-1] + 0.3 * np.diff(edges))[presses], edges[1:][lifts])
        onset_s = alignment.pick(notes.onset_s) + self._due_s
        onset_s -= score.tempo.to_seconds(score.notes.sounding_onset_quarters)
        clock = clock._replace(seconds=self._chords(onset_s)[1])
        held_s, level_db = alignment.pick(notes.release_s - notes.onset_s), alignment.pick(notes.level_db)
        return self._curves(clock, onset_s, held_s, level_db, spans, pace)

    def of_share(self, share: Deviations) -> dict[str, Trace]:
        """What one rule adds to each panel in which it does anything."""
        score, notes = self.score, self.score.notes
        step_s = np.diff(score.tempo.to_seconds(score.positions_quarters))
        added_ms = 1000 * np.append(0, np.cumsum(share.stretch * step_s))
        onset_ms = added_ms[score.note_positions] + share.shift_ms
        quarters, chord_ms = self._chords(onset_ms)
        held = (notes.sounding_end_quarters - notes.sounding_onset_quarters) / np.where(
            self._is_held, notes.duration_quarters, np.nan
        )
        traces = {
            TIME: Trace.of(score.bar_at(quarters[:-1]), np.diff(chord_ms)),
            SPREAD: self._of_notes(self._spread(onset_ms, quarters, chord_ms), self._is_main),
            LOUDNESS: self._of_notes(share.level_db, self._is_main),
            ARTICULATION: self._of_notes(100 * share.articulation * held, self._is_held),
        }
        return {name: trace for name, trace in traces.items() if trace.value.any()}

    def tempo_of(self, time_map: TimeMap) -> Trace:
        """The tempo curve of a written tempo map."""
        quarters = self._chords(self._due_s)[0]
        return self._tempo(Clock(quarters, time_map.to_seconds(quarters), np.ones(len(quarters) - 1)))

    def _curves(
        self,
        clock: Clock,
        onset_s: Floats,
        held_s: Floats,
        level_db: Floats,
        pedal: Spans,
        wanted_pace: float | None = None,
    ) -> Curves:
        score, notes = self.score, self.score.notes
        value_s = clock.seconds_between(notes.onset_quarters, notes.end_quarters)
        chords = np.searchsorted(clock.quarters, notes.onset_quarters[self._is_main][-1], "right")
        clock = Clock(
            clock.quarters[:chords], clock.seconds[:chords], clock.pace[: chords - 1]
        )  # onsets only
        played_s = np.where(np.isnan(clock.pace), np.nan, np.diff(clock.seconds))
        written_s = np.diff(score.tempo.to_seconds(clock.quarters))
        pace = _usual(played_s / written_s, written_s)
        time_ms = 1000 * (played_s * (wanted_pace or pace) / pace - written_s)
        by_note = {
            SPREAD: 1000 * self._spread(onset_s, clock.quarters, clock.seconds),
            LOUDNESS: level_db - notes.level_db,
            ARTICULATION: 100 * held_s / np.where(self._is_held & (value_s > LEAST_VALUE_S), value_s, np.nan),
        }
        leading, accompanying = (
            {name: self._of_notes(values, self._is_main & is_chosen) for name, values in by_note.items()}
            for is_chosen in (self.attributes.is_melody, ~self.attributes.is_melody)
        )
        leading |= {TEMPO: self._tempo(clock), TIME: Trace.of(score.bar_at(clock.quarters[:-1]), time_ms)}
        return Curves(leading, accompanying, pedal, pace)

    def _tempo(self, clock: Clock) -> Trace:
        """From the first chord of each beat to that of the next, so that swing is no change of tempo."""
        step = np.searchsorted(self.score.positions_quarters, clock.quarters)
        quarters = clock.quarters[run_starts(self._step_beat[step])]
        taken_s = clock.seconds_between(quarters[:-1], quarters[1:])
        tempo = 60 * np.diff(quarters) / np.where(taken_s > LEAST_VALUE_S, taken_s, np.nan)
        return Trace.of(self.score.bar_at((quarters[:-1] + quarters[1:]) / 2), tempo, is_rate=True)

    @cached_property
    def _step_beat(self) -> Floats:
        metre = self.attributes.metre
        beat = np.floor(metre.bar_offset_quarters / metre.pulse_quarters + 1e-4)
        return np.cumsum(run_starts(metre.bar, beat), dtype=np.float64)

    def _chords(self, onset: Floats) -> tuple[Floats, Floats]:
        """The places where main notes were played, and the mean onset at each."""
        rows = np.flatnonzero(self._is_main & np.isfinite(onset))
        quarters = self.score.notes.onset_quarters[rows]
        starts = run_starts(quarters)
        return quarters[starts], group_mean(np.cumsum(starts) - 1, onset[rows], int(starts.sum()))

    def _spread(self, onset: Floats, quarters: Floats, chord_onset: Floats) -> Floats:
        """How far each note is from its chord's mean onset. A note struck alone has no value."""
        position = self.score.note_positions
        is_in_chord = np.bincount(position, self._is_main)[position] > 1
        spread = onset - np.interp(self.score.notes.onset_quarters, quarters, chord_onset)
        return np.where(is_in_chord, spread, np.nan)

    def _of_notes(self, values: Floats, is_chosen: Bools) -> Trace:
        return Trace.of(self._note_bar[is_chosen], values[is_chosen])


def _usual(values: Floats, weights: Floats) -> float:
    """The weighted median of the positive values, or 1."""
    values, weights = values[values > 0], weights[values > 0]
    if not len(values):
        return 1.0
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    return float(values[order][np.searchsorted(total, total[-1] / 2)])
