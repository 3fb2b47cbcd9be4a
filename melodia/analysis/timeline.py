"""The score cut into steps: what starts and what sounds between one position and the next."""

from functools import cached_property

import numpy as np

from melodia.runs import covering_max, group_max
from melodia.score import Score
from melodia.table import Floats, Ints


class Timeline:
    """A score's steps, and its main notes (no grace notes or added ornament notes) placed on them."""

    def __init__(self, score: Score) -> None:
        self.score = score
        positions = score.positions_quarters
        self.step_count = len(positions) - 1
        self.position_s = score.tempo.to_seconds(positions)
        self.onset_s = self.position_s[:-1]  # of each step
        self.step_s = np.diff(self.position_s)
        self.note_step = np.minimum(score.note_positions, self.step_count - 1)  # for every row of the score
        self.main_rows = np.flatnonzero(score.notes.is_main)
        self.main = score.notes.take(self.main_rows)
        self.first = self.note_step[self.main_rows]  # each main note sounds over steps [first, stop)
        self.stop = np.clip(
            np.searchsorted(positions, self.main.end_quarters), self.first + 1, self.step_count
        )
        self.length_s = score.tempo.to_seconds(self.main.end_quarters) - self.onset_s[self.first]

    @cached_property
    def chord_size(self) -> Ints:
        """How many notes start in each step."""
        return np.bincount(self.first, minlength=self.step_count)

    @cached_property
    def top_pitch(self) -> Ints:
        """The highest note sounding in each step; -1 in silence."""
        return covering_max(self.first, self.stop, self.main.pitch, self.step_count, -1)

    @cached_property
    def bass_pitch(self) -> Ints:
        """The lowest note sounding in each step; 128 in silence."""
        return -covering_max(self.first, self.stop, -self.main.pitch, self.step_count, -128)

    @cached_property
    def longest_s(self) -> Floats:
        """The length of the longest note that starts in each step."""
        return group_max(self.first, self.length_s, self.step_count)

    @cached_property
    def slowness(self) -> Floats:
        """For each step, the log of the seconds that a quarter note takes as written."""
        return np.asarray(np.log(np.maximum(self.step_s, 1e-9) / np.diff(self.score.positions_quarters)))

    @cached_property
    def sounding_share(self) -> Floats:
        """For each main note, the share of its written value for which the source holds it."""
        return (
            self.main.sounding_end_quarters - self.main.sounding_onset_quarters
        ) / self.main.duration_quarters

    @cached_property
    def chroma(self) -> Floats:
        """How many notes of each pitch class sound in each step: a column per class."""
        size, pitch_class = 12 * (self.step_count + 1), self.main.pitch % 12
        changes = np.bincount(12 * self.first + pitch_class, minlength=size)
        changes -= np.bincount(12 * self.stop + pitch_class, minlength=size)
        return np.cumsum(changes.reshape(-1, 12)[:-1], axis=0, dtype=np.float64)

    @cached_property
    def chroma_s(self) -> Floats:
        """The seconds for which each pitch class sounds in each step, with doublings counting less."""
        return np.asarray(np.sqrt(self.chroma) * self.step_s[:, None])

    def principal(self) -> Ints:
        """For each row of the score, the main note that it is or decorates: the nearest at its place."""
        notes = self.score.notes
        if len(self.main) == len(notes):
            return np.arange(len(notes))
        span = 512 * (self.step_count + 1)
        place = notes.part * span + self.note_step * 512 + notes.pitch
        order = np.argsort(place[self.main_rows], kind="stable")
        places = place[self.main_rows][order]
        above = np.minimum(np.searchsorted(places, place), len(places) - 1)
        below = np.maximum(above - 1, 0)
        nearest = order[
            np.where(np.abs(places[above] - place) <= np.abs(places[below] - place), above, below)
        ]
        nearest[self.main_rows] = np.arange(len(self.main))
        return np.asarray(nearest)
