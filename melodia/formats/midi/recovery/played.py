"""Files that were played in rather than written."""

import numpy as np

from melodia.formats.midi.recovery.draft import Draft
from melodia.runs import distinct, group_mean, run_ends, run_starts
from melodia.table import Bools, Floats, Ints

CHORD_SPREAD_S = 0.045  # pianists' chords spread over about 30 ms, and their fastest runs take 50 ms a note
LEAST_ONSETS = 8
LEAST_REGULAR_SHARE = 0.55
LEAST_SWUNG_SHARE = 0.15


def is_played(draft: Draft) -> bool:
    """Whether most onsets neither lie on a grid, straight or swung, nor continue an exactly even rhythm."""
    places = distinct(draft.onset)
    if len(places) < LEAST_ONSETS:
        return False
    steps = np.diff(places)
    is_even = (np.abs(np.diff(steps)) <= draft.rounding) & (steps[1:] > 1 / 20)
    is_regular = draft.division(places, draft.rounding / 2) <= 12
    is_regular[1:-1] |= is_even
    is_regular[1:] |= (np.abs(steps - np.rint(steps * 4) / 4) <= draft.rounding / 2) & (steps > 1 / 8)
    is_regular |= _is_swung(places, draft.rounding / 2)
    return bool(is_regular[np.searchsorted(places, draft.onset)].mean() < LEAST_REGULAR_SHARE)


def _is_swung(places: Floats, within: float) -> Bools:
    """The places at a point of the beat that many share exactly, as a DAW's swing puts them."""
    phase = places % 1
    ordered = np.sort(phase)
    alike = np.searchsorted(ordered, phase + within, "right") - np.searchsorted(ordered, phase - within)
    return np.asarray(alike >= max(LEAST_SWUNG_SHARE * len(places), LEAST_ONSETS / 2))


def gather_chords(draft: Draft) -> None:
    """Give notes struck together one written onset, on the grid if the player followed a click."""
    chord = _chords(draft.score.tempo.to_seconds(draft.onset))
    places = group_mean(chord, draft.onset, int(chord[-1]) + 1)
    if divisions := _click_divisions(places):
        snapped = draft.nearest(places, divisions)
        is_alone = run_starts(snapped) & run_ends(snapped)
        places = np.where(is_alone, snapped, places)
    draft.onset = places[chord]

    # A key let go near the next chord was written to last until it.
    reach = np.append(places, max(draft.end.max(), places[-1] + draft.slack))
    after = np.clip(np.searchsorted(reach, draft.end), chord + 1, len(places))
    before = np.maximum(after - 1, chord + 1)
    nearest = np.where(
        draft.end - reach[before] < (reach[after] - draft.end) / 2, reach[before], reach[after]
    )
    is_before_rest = (nearest - draft.end) * draft.quarter_s > 0.5
    draft.end = np.where(is_before_rest, np.maximum(draft.end, draft.onset + 1 / 8), nearest)


def _chords(onset_s: Floats) -> Ints:
    """Each note's chord number. The spread counts from a chord's first note, so a glissando is no chord."""
    starts, first_s = np.zeros(len(onset_s), bool), -np.inf
    for row, time_s in enumerate(onset_s.tolist()):
        if time_s - first_s > CHORD_SPREAD_S:
            starts[row], first_s = True, time_s
    return np.asarray(np.cumsum(starts) - 1)


def _click_divisions(places: Floats) -> int:
    """The coarsest division of the quarter that the places crowd around, or 0."""
    chance = 2 / np.sqrt(len(places))
    crowding = {
        divisions: np.cos(2 * np.pi * divisions * places).mean() for divisions in (1, 2, 3, 4, 6, 8, 12)
    }
    best = max(crowding, key=lambda divisions: crowding[divisions])
    return best if crowding[best] > max(0.5, chance) else 0
