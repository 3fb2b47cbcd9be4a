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
from melodia.runs import run_ends
from melodia.score import Metre, Score
from melodia.table import Bools, Floats, Ints
from melodia.takes import match_notes

MAX_MELODY_NOTES = 20_000
EPISODES = 40
SHIFTS = np.array([0, -1, 1, -2, 2, -0.5, 0.5])  # in halves of a beat, or thirds of a dotted one
LEARNING_RATE, DISCOUNT = 0.6, 0.9
LOST_NOTE_REWARD = -3.0
LEAST_GAP_S = 0.11
_NEAR = 1e-4


class Variation(NamedTuple):
    """A tune with another rhythm."""

    performance: Performance
    melody_notes: int
    moved_notes: int


def vary_rhythm(
    score: Score,
    freedom: float = 0.5,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Variation:
    """Move the melody's notes earlier and later, so that the aligner still finds each one's place."""
    if not 0 <= freedom <= 1:
        raise MelodiaError(f"freedom must be from 0 to 1, not {freedom:g}")
    random, tune = np.random.default_rng(seed), _Tune(score)
    appeal = tune.appeal(freedom, random)
    # A bar's table is its notes' rows: the value of each shift, given the shift of the note before.
    tables = np.where(tune.is_playable, appeal[:, None, :], -np.inf)
    notes, goes_on = np.arange(len(appeal)), ~run_ends(tune.bar)
    for episode in range(EPISODES):
        exploring = 0.6 * max(1 - episode / (0.7 * EPISODES), 0)
        choice = _follow(tables + exploring * random.gumbel(size=tables.shape))
        before = np.r_[0, choice[:-1]]
        reward = np.where(tune.lost_bars(choice), LOST_NOTE_REWARD * (choice > 0), appeal[notes, choice])
        target = reward + DISCOUNT * np.where(goes_on, tables[np.roll(notes, -1), choice].max(axis=1), 0)
        tables[notes, before, choice] += LEARNING_RATE * (target - tables[notes, before, choice])
        progress(episode + 1, EPISODES)

    choice, reach = _follow(tables), 0
    while (
        is_lost := tune.lost_bars(choice)
    ).any():  # what still fails goes back to as written, ever more widely
        is_written = np.convolve(is_lost, np.ones(2 * reach + 1))[reach : reach + len(notes)] > 0
        tables[is_written, :, 0] += 1e6
        choice, reach = _follow(tables) * (reach < len(notes)), 2 * reach + 1
    return Variation(tune.performance(choice), len(choice), int(np.count_nonzero(choice)))


def _follow(tables: Floats) -> Ints:
    """Each note's best shift, after the one chosen for the note before."""
    choices = [0]
    for best in tables.argmax(axis=2).tolist():
        choices.append(best[choices[-1]])
    return np.array(choices[1:])


class _Tune:
    """A score's melody, the shifts open to its notes, and the aligner's verdict on a choice of them."""

    def __init__(self, score: Score) -> None:
        self._score = score
        self._rows = rows = melody_rows(score)
        if not 2 <= len(rows) <= MAX_MELODY_NOTES:
            raise MelodiaError(
                f"a tune to vary needs from 2 to {MAX_MELODY_NOTES:,} melody notes, not {len(rows):,}"
            )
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
        hand = Attributes(score).hand
        is_alike = (
            (notes.onset_quarters == onset[leader])
            & (notes.part == notes.part[rows][leader])
            & (hand == hand[rows][leader])
        )
        self._is_moving = is_alike & (
            ~notes.is_main | (notes.end_quarters == notes.end_quarters[rows][leader])
        )
        self._is_judged = self._is_recognised(np.zeros(len(rows), np.int64))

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

    def performance(self, choice: Ints) -> Performance:
        """The score with these shifts. A note that was joined to the next one stays joined to it."""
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
        deviations = replace(
            Deviations.none(score),
            shift_ms=shift_ms[self._leader] * self._is_moving,
            articulation=growth[self._leader] * self._is_moving * notes.is_main,
        )
        return render(score, deviations)

    def lost_bars(self, choice: Ints) -> Bools:
        """For each melody note, whether the aligner now misplaces some note of its bar."""
        is_lost = self._is_judged & ~self._is_recognised(choice)
        return np.asarray(np.bincount(self.bar[self._leader], is_lost, self.bar[-1] + 1)[self.bar] > 0)

    def _is_recognised(self, choice: Ints) -> Bools:
        played = match_notes(self._score, self.performance(choice)).played
        return np.asarray(played == np.arange(len(played)))
