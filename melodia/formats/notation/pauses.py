"""Breath marks and caesuras. Both become rests, so that no performer joins the notes across them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melodia.formats.notation.tempo import lengthened
from melodia.formats.notation.written import EVERY_PART, Direction, Sign
from melodia.notes import POSITION_DECIMALS, Mark, Notes
from melodia.runs import distinct
from melodia.table import Bools, Floats
from melodia.timemap import TimeMap

BREATH_S = 0.2
MOST_BREATH_SHARE = 1 / 3
CAESURA_S = 0.5
CAESURA_QUARTERS = 1 / 16  # the rest that is drawn out


def with_caesuras(notes: Notes, directions: Sequence[Direction], tempo: TimeMap) -> tuple[Notes, TimeMap]:
    """A caesura adds a silence for all parts."""
    stops = distinct(np.array([d[0] for d in directions if d.sign is Sign.CAESURA and d[0] > 0]))
    if not len(stops):
        return notes, tempo
    places = distinct(np.r_[0, notes.onset_quarters, stops])
    room = stops - places[np.searchsorted(places, stops) - 1]
    starts = (stops - np.minimum(CAESURA_QUARTERS, room / 2)).round(POSITION_DECIMALS)
    following = np.searchsorted(stops, notes.end_quarters).clip(max=len(stops) - 1)
    notes = _ended(notes, stops[following] == notes.end_quarters, starts[following])
    return notes, lengthened(tempo, starts, stops, np.full(len(stops), CAESURA_S))


def with_breaths(notes: Notes, directions: Sequence[Direction], tempo: TimeMap) -> Notes:
    """A breath takes its time from the notes of its staff that end at it."""
    marked = {(d.offset_quarters, d.part, d.staff) for d in directions if d.sign is Sign.BREATH}
    if not marked:
        return notes
    end = notes.end_quarters
    ends = zip(end.tolist(), notes.part.tolist(), notes.staff.tolist(), strict=True)
    breathes = np.array([each in marked or (each[0], EVERY_PART, 0) in marked for each in ends], bool)
    early = tempo.to_quarters(tempo.to_seconds(end) - BREATH_S)
    return _ended(notes, breathes, np.maximum(early, end - MOST_BREATH_SHARE * notes.duration_quarters))


def _ended(notes: Notes, is_cut: Bools, end_quarters: Floats) -> Notes:
    is_cut = is_cut & notes.is_main
    end = end_quarters.round(POSITION_DECIMALS)
    return replace(
        notes,
        duration_quarters=np.where(is_cut, end - notes.onset_quarters, notes.duration_quarters),
        sounding_end_quarters=np.where(is_cut, end, notes.sounding_end_quarters),
        marks=np.where(is_cut, notes.marks & ~int(Mark.SLURRED), notes.marks),
    )
