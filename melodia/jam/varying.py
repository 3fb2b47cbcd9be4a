"""Varying a melody's rhythm by reinforcement learning, for as long as the aligner still knows the tune."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.jam.solo_files import melody_rows
from melodia.notes import Mark
from melodia.performance import Performance
from melodia.rendering import render
from melodia.runs import run_ends, window_mean
from melodia.score import Metre, Score
from melodia.table import Bools, Floats, Ints
from melodia.takes import match_notes

MAX_EPISODES = 40
PLANNED_NOTES = 4  # how far ahead the tables look at the start
CONTEXT_NOTES = 12  # of the melody, that the aligner hears on either side of a change
SHIFTS = np.array([0, -1, 1, -2, 2, -0.5, 0.5])  # in halves of a beat, or thirds of a dotted one
LEARNING_RATE, DISCOUNT = 0.6, 0.9
LOST_NOTE_REWARD = -3.0
BLAME_GROWTH = 1.2  # an episode: the shift that loses a note may lie far from it
LEAST_GAP_S = 0.11
_NEAR = 1e-4


class Variation(NamedTuple):
    """A tune with another rhythm."""

    performance: Performance
    melody_notes: int
    moved_notes: int

    @property
    def as_score(self) -> Performance:
        """The same strokes as their own score, so that a MIDI file of them is not marked as performed."""
        score, played = self.performance.score, self.performance.notes
        onset, end = score.tempo.to_quarters([played.onset_s, played.release_s])
        notes = replace(score.notes, sounding_onset_quarters=onset, sounding_end_quarters=end)
        return replace(self.performance, score=replace(score, notes=notes))


def vary_rhythm(
    score: Score,
    freedom: float = 0.5,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Variation:
    """Move the melody's notes earlier and later, so that the aligner still finds each one's place."""
    if not 0 <= freedom <= 1:
        raise MelodiaError(f"freedom must be from 0 to 1, not {freedom:g}")
    tune = _Tune(score)
    appeal = tune.appeal(freedom, np.random.default_rng(seed))
    notes, discount = np.arange(len(appeal)), DISCOUNT * ~run_ends(tune.bar)

    def outlook(tables: Floats, rows: Ints) -> Floats:
        """(rows, shifts): what the rest of the bar is worth after each shift."""
        best = tables[(rows + 1) % len(notes)].max(axis=2)
        return np.asarray(discount[rows, None] * np.where(np.isfinite(best), best, 0))

    # A bar's table is its notes' rows: the value of each shift, given the shift of the note before. They
    # start as if nothing were ever lost, so only the few places where the aligner objects need more trials.
    tables = np.zeros(tune.is_playable.shape)
    for _ in range(PLANNED_NOTES):
        tables = np.where(tune.is_playable, (appeal + outlook(tables, notes))[:, None, :], -np.inf)
    choice = _follow(tables)
    is_lost = tune.lost(choice)
    for episode in range(MAX_EPISODES):
        if not is_lost.any():
            break
        blamed = np.flatnonzero(_near(is_lost, BLAME_GROWTH**episode) & (choice > 0))
        tried = blamed, slice(None), choice[blamed]  # whatever shift came before
        target = LOST_NOTE_REWARD + np.take_along_axis(outlook(tables, blamed), choice[blamed, None], 1)
        tables[tried] = (1 - LEARNING_RATE) * tables[tried] + LEARNING_RATE * target
        earlier, choice = choice, _follow(tables)
        is_lost = tune.lost(choice, is_lost | (choice != earlier))
        progress(episode + 1, MAX_EPISODES)

    reach = 2  # what still fails in the whole tune goes back to as written, ever more widely
    while (is_lost := tune.lost(choice)).any():
        tables[_near(is_lost, reach), :, 0] += 1e6
        choice, reach = _follow(tables), 4 * reach
    return Variation(tune.performance(choice), len(notes), int(np.count_nonzero(choice)))


def _near(flags: Bools, reach: float) -> Bools:
    """Which notes have a flagged one within so many notes."""
    return window_mean(np.arange(len(flags), dtype=np.float64), flags, reach, reach) > 0


def _follow(tables: Floats) -> Ints:
    """Each note's best shift, after the one chosen for the note before."""
    best, shift = tables.argmax(axis=2).astype(np.uint8).tobytes(), 0
    return np.array([shift := best[row + shift] for row in range(0, len(best), len(SHIFTS))])


class _Tune:
    """A score's melody, the shifts open to its notes, and the aligner's verdict on a choice of them."""

    def __init__(self, score: Score) -> None:
        self._score = score
        attributes = Attributes(score)
        self._rows = rows = melody_rows(attributes)
        if len(rows) < 2:
            raise MelodiaError(f"a tune to vary needs at least 2 melody notes, not {len(rows)}")
        notes = score.notes
        self._onset = onset = notes.onset_quarters[rows]
        self.bar = np.searchsorted(score.bar_lines_quarters, onset, "right") - 1
        metres = [Metre(), *score.metres]
        current = np.searchsorted([metre.onset_quarters for metre in metres], onset, "right") - 1
        self._beat = np.array(
            [min(metre.pulse_quarters, 1.5) if metre.beat_unit > 2 else 1 for metre in metres]
        )[current]
        self._step = self._beat / np.where(self._beat % 0.375 == 0, 3, 2)
        self._places = onset[:, None] + self._step[:, None] * SHIFTS
        self.is_playable = self._playable()

        # A melody note takes along its grace notes, and those that the same hand strikes and lifts with it.
        self._leader = leader = np.minimum(np.searchsorted(onset, notes.onset_quarters), len(rows) - 1)
        hand = attributes.hand
        is_alike = (
            (notes.onset_quarters == onset[leader])
            & (notes.part == notes.part[rows][leader])
            & (hand == hand[rows][leader])
        )
        self._is_moving = is_alike & (
            ~notes.is_main | (notes.end_quarters == notes.end_quarters[rows][leader])
        )
        self._is_judged = self._is_recognised(np.zeros(len(rows), np.int64), slice(None))

    def _playable(self) -> Bools:
        """(notes, shift before, shift): whether the notes stay in order, apart, and on the grid."""
        score, onset, places = self._score, self._onset, self._places
        gap = np.diff(onset)
        quickest = np.maximum(self._step[1:] / 2, LEAST_GAP_S * score.tempo.tempo_at(onset[1:]) / 60)
        least_gap = np.minimum(np.maximum(quickest, np.minimum(gap / 2, self._step[1:])), gap) - _NEAR
        divisions = (onset - score.bar_lines_quarters[self.bar]) / self._step * 2
        is_ornamented = score.notes.has(Mark.ORNAMENTED)[self._rows]
        is_free = (abs(divisions - divisions.round()) < 0.01) | score.is_performance
        is_quick = np.minimum(np.r_[gap, np.inf], np.r_[np.inf, gap]) <= self._step + _NEAR
        is_open = (
            (is_free & ~is_ornamented)[:, None] & (places >= 0) & (is_quick[:, None] | (SHIFTS % 1 == 0))
        )
        is_open[1:] &= ~(is_ornamented[:-1, None] & (SHIFTS < 0))
        is_open[-1] &= places[-1] < score.notes.end_quarters[self._rows[-1]] - _NEAR
        is_open[:, 0] = True
        is_apart = places[1:, None, :] - places[:-1, :, None] >= least_gap[:, None, None]
        for note in reversed(range(len(gap))):  # a shift must leave room for every note after it
            is_open[note] &= (is_apart[note] & is_open[note + 1]).any(axis=1)
        return np.asarray(np.concatenate([np.ones_like(is_apart[:1]), is_apart]) & is_open[:, None, :])

    def appeal(self, freedom: float, random: np.random.Generator) -> Floats:
        """(notes, shifts): the reward while the tune is recognised: most for small syncopations."""
        in_bar = self._onset - self._score.bar_lines_quarters[self.bar]
        was_on_beat = abs((in_bar + _NEAR) % self._beat) < 2 * _NEAR
        syncopates = was_on_beat[:, None] * np.where(SHIFTS == -1, 0.35, np.where(SHIFTS == 1, 0.15, 0))
        whim = random.normal(0, 0.3, self._places.shape)
        appeal = 2 * freedom - 1.3 + syncopates + whim - 0.3 * (abs(SHIFTS) != 1) if freedom else whim * 0 - 9
        return np.where(SHIFTS == 0, 0, appeal)

    def performance(self, choice: Ints, rows: Bools | slice = slice(None)) -> Performance:
        """The score's rows with these shifts. A note that was joined to the next one stays joined to it."""
        score, notes, seconds = self._score, self._score.notes, self._score.tempo.to_seconds
        place = self._places[np.arange(len(choice)), choice]
        end, next_onset, next_place = (
            notes.end_quarters[self._rows],
            np.r_[self._onset[1:], np.inf],
            np.r_[place[1:], np.inf],
        )
        is_joined = end >= next_onset - _NEAR
        new_end = np.where(
            is_joined,
            end + np.r_[(place - self._onset)[1:], 0],
            np.minimum(end + np.maximum(place - self._onset, 0), next_place),
        )
        shift_ms = 1000 * (seconds(place) - seconds(self._onset))
        growth = (seconds(new_end) - seconds(place)) / (seconds(end) - seconds(self._onset)) - 1
        excerpt = replace(score, notes=notes.take(rows))
        deviations = replace(
            Deviations.none(excerpt),
            shift_ms=(shift_ms[self._leader] * self._is_moving)[rows],
            articulation=(growth[self._leader] * self._is_moving * notes.is_main)[rows],
        )
        return render(excerpt, deviations)

    def lost(self, choice: Ints, is_in_doubt: Bools | None = None) -> Bools:
        """For each melody note, whether the aligner now misplaces it or a note that leads up to it.

        If only some are in doubt, it hears only the passages around them.
        """
        heard = slice(None) if is_in_doubt is None else _near(is_in_doubt, CONTEXT_NOTES)[self._leader]
        is_lost = self._is_judged[heard] & ~self._is_recognised(choice, heard)
        return np.bincount(self._leader[heard], is_lost, len(choice)) > 0

    def _is_recognised(self, choice: Ints, rows: Bools | slice) -> Bools:
        take = self.performance(choice, rows)
        played = match_notes(take.score, take).played
        return np.asarray(played == np.arange(len(played)))
