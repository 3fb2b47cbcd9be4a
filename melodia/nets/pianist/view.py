"""A score as the recurrent net sees it: inputs, and which notes and steps are linked."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Matrix, shifted
from melodia.nets.note_inputs import note_inputs
from melodia.nets.step_inputs import step_inputs
from melodia.runs import group_max
from melodia.table import Ints


class View(NamedTuple):
    """Notes are the main notes, in order of step and pitch."""

    notes: Matrix
    steps: Matrix
    note_step: Ints
    end_step: Ints  # the last step in which each note sounds
    before: Ints  # the top note of the previous chord in each note's voice, or else of its own
    after: Ints

    def notes_in(self, first: int, stop: int) -> slice:
        """The notes that start in a range of steps."""
        return slice(*np.searchsorted(self.note_step, [first, stop]).tolist())

    def crop(self, first: int, stop: int) -> "View":
        """A range of steps. A link that leads out of it leads to the note itself."""
        rows = self.notes_in(first, stop)
        before, after = (
            np.where((link >= rows.start) & (link < rows.stop), link - rows.start, np.arange(len(link)))
            for link in (self.before[rows], self.after[rows])
        )
        end_step = np.minimum(self.end_step[rows], stop - 1) - first
        return View(
            self.notes[rows], self.steps[first:stop], self.note_step[rows] - first, end_step, before, after
        )


def view_of(attributes: Attributes, note_names: Sequence[str], step_names: Sequence[str]) -> View:
    """An analysed score with the named inputs."""
    timeline = attributes.timeline
    sounding = np.flatnonzero(~attributes.events.is_rest)
    event = np.searchsorted(sounding, attributes.note_event[timeline.main_rows])
    top, voice = group_max(event, np.arange(len(event)), len(sounding)), attributes.event_voice[sounding]
    before, after = (np.where(shifted(voice, way) == voice, shifted(top, way), top)[event] for way in (-1, 1))
    notes, steps = note_inputs(attributes).select(note_names), step_inputs(attributes).select(step_names)
    return View(notes, steps, timeline.first, timeline.stop - 1, before, after)
