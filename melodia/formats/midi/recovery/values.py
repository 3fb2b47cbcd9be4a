"""The written values of notes that an export shortened."""

import numpy as np

from melodia.formats.midi.recovery.draft import Draft
from melodia.notes import Mark
from melodia.runs import run_starts
from melodia.table import Bools, Floats, Ints

LEAST_GATE = 0.7  # a note held for less of its value is staccato
STACCATISSIMO = 0.33
_UNDOTTED_VALUES = np.array([1 / 8, 1 / 6, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1])
_PLAIN_VALUES = np.sort(np.outer(2.0 ** np.arange(-4, 4), [1, 4 / 3, 3 / 2]).ravel())


def restore_values(draft: Draft) -> None:
    """Lengthen notes that were cut by a tick, by a share of their value, for staccato or for a grace note."""
    rows = np.flatnonzero(draft.is_main)
    onset, end = draft.onset[rows], draft.end[rows]
    length = end - onset
    room = _next_onset(draft, rows, onset + draft.slack) - onset
    gate, is_usual = _gate(length, room, draft.slack)

    whole, is_whole = _written_end(draft, rows, end, draft.cut)
    full_end = onset + (length + draft.slack / 2) / gate
    ungated, is_ungated = _written_end(draft, rows, full_end, draft.slack / gate)
    is_ungated &= (gate < 1) & (is_usual | ~is_whole)
    is_explained = is_whole | is_ungated
    written = np.select([is_ungated, is_whole], [ungated, whole], _rounded_up(draft, rows))
    if draft.is_export:  # some cut every note by the same few ticks
        following = _next_onset(draft, rows, np.maximum(end - draft.slack, onset + draft.rounding))
        written = np.where(following - end <= np.minimum(length / 4, 1 / 20), following, written)

    is_staccato = _staccato(draft, rows, room, is_explained)
    # Staccatissimo is a third of the value, which shows even before a rest.
    tripled = _plain_value_from(length / STACCATISSIMO)
    is_third = (tripled * STACCATISSIMO - length <= draft.cut) & (tripled <= 1) & (length < room / 2)
    is_third &= ~is_explained
    draft.end[rows] = np.select([is_third, is_staccato], [onset + tripled, onset + room], written)
    draft.marks[rows[is_staccato | is_third]] |= Mark.STACCATO
    _give_back_time_of_graces(draft, rows, end)


def _plain_value_from(length: Floats) -> Floats:
    return np.asarray(_PLAIN_VALUES[np.searchsorted(_PLAIN_VALUES[:-1], length)])


def _staccato(draft: Draft, rows: Ints, room: Floats, is_explained: Bools) -> Bools:
    """Which notes are staccato rather than followed by a rest. A length that is no written value must be."""
    share = draft.length[rows] / room
    is_detached = (share > 0.15) & (share < LEAST_GATE) & (room <= 1 + draft.slack)
    is_undotted = (np.abs(room[:, None] - _UNDOTTED_VALUES) <= draft.slack).any(axis=1)
    might_be = is_detached & is_undotted & (share > 0.3)

    # Half a value sounds the same either way, but composers write a row of such notes with dots.
    order = np.lexsort((draft.onset[rows], draft.part[rows]))
    part = draft.part[rows][order]
    row = np.cumsum(run_starts(part, might_be[order])) - 1
    chords_in_row = np.empty(len(rows))
    chords_in_row[order] = np.bincount(row, run_starts(part, draft.onset[rows][order]))[row]
    is_eighth = np.abs(room - 0.5) <= draft.slack
    is_likely = (chords_in_row >= 4) | (draft.is_export & ((chords_in_row >= 2) | is_eighth))
    return np.asarray((is_detached & ~is_explained) | (might_be & is_likely))


def _next_onset(draft: Draft, rows: Ints, places: Floats) -> Floats:
    """The first onset in each row's part from its place on, or infinity."""
    found = draft.first_from(rows, places, draft.part, draft.part[rows])
    return np.where(found >= 0, draft.onset[found], np.inf)


def _gate(length: Floats, room: Floats, slack: float) -> tuple[float, bool]:
    """The share of their value that this file gives the notes it shortens, and whether those are most."""
    held = length + slack / 4  # between a plain share and one that is also cut by a tick
    is_shortened = (held >= LEAST_GATE * room) & (length < room - slack)
    percent = np.rint(100 * held / room).astype(np.int64)
    commonest = np.bincount(percent[is_shortened], minlength=1).argmax()
    alike = is_shortened & (np.abs(percent - commonest) <= 1)
    count, full = np.count_nonzero(alike), np.count_nonzero(np.abs(length - room) <= slack)
    if count < max(3, full / 10):
        return 1.0, False
    return round(float(held[alike].sum() / room[alike].sum()), 2), bool(count > full)


def _written_end(draft: Draft, rows: Ints, end: Floats, within: float) -> tuple[Floats, Bools]:
    """Ends moved to a nearby onset, plain value or simple place, and which of them have one."""
    onset = draft.onset[rows]
    following = _next_onset(draft, rows, np.maximum(end - within, onset + draft.rounding))
    plain = onset + _plain_value_from(end - onset - within)
    gridded = draft.nearest(end)
    is_near = [
        np.abs(following - end) <= within,
        np.abs(plain - end) <= within,
        (draft.division(end, within) <= 8) & (gridded > onset + draft.rounding),
    ]
    return np.select(is_near, [following, plain, gridded], end), np.logical_or.reduce(is_near)


def _rounded_up(draft: Draft, rows: Ints) -> Floats:
    """For ends at no written place: the part's next onset if it is near, or else the next round value."""
    onset, end = draft.onset[rows], draft.end[rows]
    length = end - onset
    step = np.clip(2 ** np.floor(np.log2(length)) / 2, 1 / 16, 1)
    gridded = onset + np.ceil(length / step - 0.2).clip(1) * step
    overlap = np.minimum(length / 8, 1 / 8)
    following = _next_onset(draft, rows, np.maximum(end - overlap, onset + draft.rounding))
    is_near = following - end <= np.minimum(length / LEAST_GATE - length, 1)
    return np.where(is_near, following, np.minimum(following, gridded))


def _give_back_time_of_graces(draft: Draft, rows: Ints, end: Floats) -> None:
    """A note that stops for a grace note before the beat is written to last until that beat."""
    struck = draft.sounding.onset_quarters
    graces = np.flatnonzero((draft.marks == Mark.GRACE) & (struck < draft.onset - draft.slack))
    if len(graces):
        grace = graces[np.searchsorted(struck[graces][:-1], end - draft.slack)]
        stops = (np.abs(struck[grace] - end) <= draft.slack) & (draft.division(end, draft.slack) > 4)
        stops &= draft.onset[grace] > draft.onset[rows]
        draft.end[rows[stops]] = draft.onset[grace[stops]]
