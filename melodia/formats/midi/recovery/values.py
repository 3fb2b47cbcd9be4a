"""The written values of notes that an export shortened."""

import numpy as np

from melodia.formats.midi.recovery.draft import Draft
from melodia.notes import Mark
from melodia.runs import run_starts
from melodia.table import Bools, Floats, Ints

LEAST_GATE = 0.7  # a note held for less of its value is staccato
STACCATISSIMO = 0.33
_PLAIN_VALUES = np.sort(np.outer(2.0 ** np.arange(-4, 4), [1, 4 / 3, 3 / 2]).ravel())


def restore_values(draft: Draft) -> None:
    """Lengthen notes that were cut by a tick, by a share of their value, for staccato or for a grace note."""
    rows = np.flatnonzero(draft.is_main)
    onset, end = draft.onset[rows], draft.end[rows]
    length = end - onset
    room = _next_onset(draft, rows, onset + draft.slack) - onset
    gate, is_usual = _gate(length, room, draft.slack)

    whole, is_whole = _written_end(draft, rows, end, draft.cut)
    ungated, is_ungated = _written_end(
        draft, rows, onset + (length + draft.slack / 2) / gate, draft.slack / gate
    )
    is_ungated &= (gate < 1) & (is_usual | ~is_whole)
    written = np.where(is_ungated, ungated, np.where(is_whole, whole, _rounded_up(draft, rows)))

    is_staccato = _staccato(draft, rows, room, np.where(is_whole | is_ungated, written - onset, np.nan))
    # Staccatissimo is a third of the value, which shows even before a rest.
    tripled = _PLAIN_VALUES[np.searchsorted(_PLAIN_VALUES[:-1], length / STACCATISSIMO)]
    is_third = (
        (tripled * STACCATISSIMO - length <= draft.cut)
        & (tripled <= 1)
        & ~(is_whole | is_ungated)
        & (length < room / 2)
    )
    draft.end[rows] = np.select([is_third, is_staccato], [onset + tripled, onset + room], written)
    draft.marks[rows[is_staccato | is_third]] |= Mark.STACCATO
    _give_back_time_of_graces(draft, rows, end)


def _staccato(draft: Draft, rows: Ints, room: Floats, value: Floats) -> Bools:
    """Which notes are staccato rather than followed by a rest. `value` is NaN where a length is no written one."""
    share = (draft.end - draft.onset)[rows] / room
    is_detached = (share > 0.15) & (share < LEAST_GATE) & (room <= 1 + draft.slack) & ~(value > 0.99 * room)
    is_undotted = np.abs(np.log2(room[:, None] * [1, 3]).clip(-9, 9) % 1 - 0.5).max(axis=1) > 0.47
    might_be = is_detached & is_undotted & (share > 0.3)

    # Half a value sounds the same either way, but composers write a row of such notes with dots.
    order = np.lexsort((draft.onset[rows], draft.part[rows]))
    part = draft.part[rows][order]
    row = np.cumsum(run_starts(part, might_be[order])) - 1
    chords_in_row = np.empty(len(rows))
    chords_in_row[order] = np.bincount(row, run_starts(part, draft.onset[rows][order]))[row]
    is_eighth = np.abs(room - 0.5) <= draft.slack
    is_likely = (chords_in_row >= 4) | draft.is_export & ((chords_in_row >= 2) | is_eighth)
    return np.asarray(is_detached & np.isnan(value) | might_be & is_likely)


def _next_onset(draft: Draft, rows: Ints, places: Floats) -> Floats:
    """The first onset in each row's part from its place on, or infinity."""
    found = draft.first_from(rows, places, draft.part, draft.part[rows])
    return np.where(found >= 0, draft.onset[found], np.inf)


def _gate(length: Floats, room: Floats, slack: float) -> tuple[float, bool]:
    """The share of their value for which this file holds notes that it shortens, and whether it shortens most."""
    share = (length + slack / 2) / room
    shortened = share[(share >= LEAST_GATE) & (length < room - slack)]
    counts = np.bincount(np.rint(shortened * 100).astype(np.int64), minlength=1)
    full = np.count_nonzero(np.abs(length - room) <= slack)
    if counts.max() < max(3, full / 10):
        return 1.0, False
    return int(counts.argmax()) / 100, bool(counts.max() > full)


def _written_end(draft: Draft, rows: Ints, end: Floats, within: float) -> tuple[Floats, Bools]:
    """Ends moved to a nearby onset, plain value or simple place, and which of them have one."""
    onset = draft.onset[rows]
    following = _next_onset(draft, rows, np.maximum(end - within, onset + draft.rounding))
    plain = onset + _PLAIN_VALUES[np.searchsorted(_PLAIN_VALUES[:-1], end - onset - within)]
    gridded = draft.nearest(end)
    is_near = [
        np.abs(following - end) <= within,
        np.abs(plain - end) <= within,
        (draft.division(end, within) <= 8) & (gridded > onset + draft.rounding),
    ]
    return np.select(is_near, [following, plain, gridded], end), np.logical_or.reduce(is_near)


def _rounded_up(draft: Draft, rows: Ints) -> Floats:
    """For ends at no written place: the part's next onset if it is near, or else the next place on a fitting grid."""
    onset, end = draft.onset[rows], draft.end[rows]
    length = end - onset
    step = np.clip(2 ** np.floor(np.log2(length)) / 2, 1 / 16, 1)
    gridded = onset + np.ceil(length / step - 0.2).clip(1) * step
    following = _next_onset(
        draft, rows, onset + np.maximum(length - np.minimum(length / 8, 1 / 8), draft.rounding)
    )
    return np.where(
        (following - end <= np.minimum(length * (1 / LEAST_GATE - 1), 1)) | (following < gridded),
        following,
        gridded,
    )


def _give_back_time_of_graces(draft: Draft, rows: Ints, end: Floats) -> None:
    """A note that stops for a grace note before the beat is written to last until that beat."""
    struck = draft.sounding.onset_quarters
    graces = np.flatnonzero((draft.marks == Mark.GRACE) & (struck < draft.onset - draft.slack))
    if len(graces):
        grace = graces[np.searchsorted(struck[graces][:-1], end - draft.slack)]
        stops = (np.abs(struck[grace] - end) <= draft.slack) & (draft.division(end, draft.slack) > 4)
        stops &= draft.onset[grace] > draft.onset[rows]
        draft.end[rows[stops]] = draft.onset[grace[stops]]
