"""A score as the perceptrons see it: a row for each note, and one for each step in which none starts."""

from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Inputs, Matrix, shifted
from melodia.nets.note_inputs import note_inputs
from melodia.nets.perceptron.line_inputs import lead_columns, own_columns
from melodia.nets.step_inputs import step_inputs
from melodia.runs import run_ends, run_starts
from melodia.table import Ints

NONE = -1  # the note and the voice of a rest, and a link that leads nowhere


class Links(NamedTuple):
    """Two rows for each row: the top note of the neighbouring chord in its voice, and in all voices."""

    before: Ints
    after: Ints


class Rows(NamedTuple):
    """In order of step, and within a step in the score's order."""

    inputs: Inputs
    step: Ints
    voice: Ints

    def links(self) -> Links:
        """Which rows are neighbours."""
        in_voice, in_time = (_neighbours(line, self.step) for line in (self.voice, 0 * self.voice))
        return Links(*map(np.column_stack, zip(in_voice, in_time, strict=True)))

    def step_means(self, values: Matrix) -> Matrix:
        """For each step, the mean of its rows."""
        first, size = np.flatnonzero(run_starts(self.step)), np.bincount(self.step)
        sums, wide = values[first], np.arange(len(first))
        for place in range(1, size.max()):  # several times quicker than reduceat down the rows
            wide = wide[size[wide] > place]
            sums[wide] += values[first[wide] + place]
        return np.asarray(sums / size[:, None].astype(np.float32))


def row_notes(attributes: Attributes) -> Ints:
    """For each row, its row of `score.notes` or NONE."""
    rests = np.flatnonzero(np.bincount(attributes.step, minlength=attributes.timeline.step_count) == 0)
    return np.insert(np.arange(len(attributes.notes)), np.searchsorted(attributes.step, rests), NONE)


def rows_of(attributes: Attributes) -> Rows:
    """Every input that there is. A rest has zeros for those of a note."""
    note = row_notes(attributes)
    is_rest = note == NONE
    step = (
        np.cumsum(is_rest | (np.diff(np.where(is_rest, NONE, attributes.step[note]), prepend=NONE) != 0)) - 1
    )
    of_notes = (
        (note_inputs(attributes), attributes.principal[note]),
        (Inputs.collect(own_columns(attributes), len(attributes.notes)), note),
    )
    of_steps = (
        (step_inputs(attributes), step),
        (Inputs.collect(lead_columns(attributes), attributes.timeline.step_count), step),
    )
    names = tuple(name for inputs, _ in of_notes + of_steps for name in inputs.names)
    values, first = np.empty((len(note), len(names)), np.float32), 0
    for inputs, source in of_notes + of_steps:
        values[:, first : first + len(inputs.names)] = inputs.values[source]
        first += len(inputs.names)
    values[is_rest, : sum(len(inputs.names) for inputs, _ in of_notes)] = 0
    return Rows(Inputs(names, values), step, np.where(is_rest, NONE, attributes.voice[note]))


def _neighbours(line: Ints, step: Ints) -> tuple[Ints, Ints]:
    order = np.argsort(line, kind="stable")
    is_top = run_ends(line[order], step[order])
    chord = np.empty_like(order)
    chord[order] = np.cumsum(is_top) - is_top
    top = order[is_top]
    before, after = (
        np.where((line[other] == line[top]) & (other != top), other, NONE)[chord]
        for other in (shifted(top, -1), shifted(top, 1))
    )
    return before, after
