"""Any performance as plain notes for a synthesiser, which has no pedal and no mixer."""

import re
from typing import NamedTuple

import numpy as np

from melodia.formats.midi.codes import DRUM_CHANNEL
from melodia.formats.notelist.headroom import peaks_dbfs
from melodia.pedalling import DOWN_FROM
from melodia.performance import Performance, PlayedNotes
from melodia.sostenuto import held_by_sostenuto_s
from melodia.table import Bools, Floats

USUAL_DBFS = -20.0  # a mezzo-piano note, unless the loudest chord needs more room
LOUDEST_SUM_DBFS = -1.0
RELEASE_S = 0.15  # how long the instruments sound after a note's end


class PlainNote(NamedTuple):
    """A note as it sounds, with its amplitude from 0 to 1."""

    start_s: float
    length_s: float
    amplitude: float
    key: int
    is_drum: bool


def plain_notes(performance: Performance) -> list[PlainNote]:
    """The notes in time order, each lasting as long as its key or a pedal holds it."""
    is_drum_part, fixed = _is_drum_part(performance), performance.fixed_notes
    notes = PlayedNotes.join([performance.notes, fixed.take(is_drum_part[fixed.part])])
    if not len(notes):
        return []
    notes = notes.take(np.lexsort((notes.pitch, notes.onset_s)))
    start_s, end_s = np.maximum(notes.onset_s, 0), _damped_s(notes, performance)
    dbfs = USUAL_DBFS + notes.level_db
    # Struck notes die away, so only those struck close together add up in full.
    peak_dbfs = peaks_dbfs(dbfs, start_s, np.minimum(end_s + RELEASE_S, start_s + 1.5)).max()
    dbfs -= max(peak_dbfs - LOUDEST_SUM_DBFS, 0)
    columns = (
        start_s,
        np.maximum(end_s - start_s, 0.001),
        10 ** (dbfs / 20),
        notes.pitch,
        is_drum_part[notes.part],
    )
    return [*map(PlainNote, *(column.tolist() for column in columns))]


def keyswitch_count(performance: Performance) -> int:
    """How many notes `plain_notes` leaves out, since they only switch a sampler's sound."""
    return int(np.sum(~_is_drum_part(performance)[performance.fixed_notes.part]))


def _is_drum_part(performance: Performance) -> Bools:
    return np.array([part.channel == DRUM_CHANNEL for part in performance.score.parts], bool)


def safe_title(performance: Performance) -> str:
    """The title without anything that could end a comment or open a tag."""
    return " ".join(re.sub(r"[^\w .,'()-]", " ", performance.score.title).split())[:100] or "A score"


def _damped_s(notes: PlayedNotes, performance: Performance) -> Floats:
    """When each note stops: at the pedal's next lift if it is down, or when its key is struck again."""
    score, pedal, end_s = performance.score, performance.pedal, held_by_sostenuto_s(performance, notes)
    for index, part in enumerate(score.parts):
        sharing = [i for i, other in enumerate(score.parts) if other.is_piano] if part.is_piano else [index]
        own = pedal.part == index
        moves = own if own.any() else np.isin(pedal.part, sharing)
        if not moves.any():
            continue
        time_s, is_down = pedal.time_s[moves], pedal.value[moves] >= DOWN_FROM
        rows = np.flatnonzero(notes.part == index)
        rows = rows[np.append(False, is_down)[np.searchsorted(time_s, end_s[rows], "right")]]
        lifts_s = np.append(time_s[~is_down], performance.duration_s)
        end_s[rows] = lifts_s[np.searchsorted(lifts_s[:-1], end_s[rows], "right")]
    order = np.lexsort((notes.onset_s, notes.pitch, notes.part))
    earlier, later = order[:-1], order[1:]
    is_again = (notes.pitch[earlier] == notes.pitch[later]) & (notes.part[earlier] == notes.part[later])
    earlier, later = earlier[is_again], later[is_again]
    end_s[earlier] = np.minimum(end_s[earlier], np.maximum(notes.onset_s[later], notes.release_s[earlier]))
    return end_s
