"""A score as the recurrent net sees it: inputs, and which notes and steps are linked."""

from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Inputs, shifted
from melodia.nets.note_inputs import note_inputs
from melodia.nets.step_inputs import step_inputs
from melodia.runs import group_max
from melodia.table import Ints


class View(NamedTuple):
    """Notes are the main notes, in order of step and pitch."""

    notes: Inputs
    steps: Inputs
    note_step: Ints
    end_step: Ints  # the last step in which each note sounds
    before: Ints  # the top note of the previous chord in each note's voice; at the ends, its own chord's
    after: Ints


def view_of(attributes: Attributes) -> View:
    """The net's view of an analysed score."""
    timeline = attributes.timeline
    sounding = np.flatnonzero(~attributes.events.is_rest)
    event = np.searchsorted(sounding, attributes.note_event[timeline.main_rows])
    top, voice = group_max(event, np.arange(len(event)), len(sounding)), attributes.event_voice[sounding]
    before, after = (np.where(shifted(voice, way) == voice, shifted(top, way), top)[event] for way in (-1, 1))
    return View(
        note_inputs(attributes), step_inputs(attributes), timeline.first, timeline.stop - 1, before, after
    )
