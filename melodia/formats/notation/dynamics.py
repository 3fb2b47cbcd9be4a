"""The written level of each note: dynamics, hairpins and accents."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melodia.formats.notation.written import EVERY_PART, SAME_PLACE_QUARTERS, Direction, Sign
from melodia.level import ACCENT_DB
from melodia.notes import Mark, Notes
from melodia.score import Part
from melodia.table import Floats

HAIRPIN_DB = 2.5  # one dynamic step, where no mark says how far a hairpin goes
FURTHEST_FROM_MARK_DB = 5.0  # so that a row of hairpins does not drift away
GOAL_WITHIN_QUARTERS = 4.0  # a dynamic this soon after a hairpin is its goal
LONGEST_WORD_QUARTERS = 32.0  # how far "cresc." looks for its goal
OPEN_WORD_QUARTERS = 8.0  # and how long it lasts without one

_GRADUAL = {Sign.CRESCENDO: 1, Sign.DIMINUENDO: -1}
# At one place, a hairpin ends, then a level is set, then the next hairpin starts from it.
_ORDER = {Sign.RETURN: 0, Sign.HAIRPIN_END: 1, Sign.DYNAMIC: 2, Sign.CRESCENDO: 3, Sign.DIMINUENDO: 3}


def with_levels(notes: Notes, directions: Sequence[Direction], parts: Sequence[Part]) -> Notes:
    """The notes at their written levels. A piano part without dynamics takes those of the other hand."""
    by_part = defaultdict(list)
    for direction in directions:
        if direction.sign in _ORDER or direction.sign in (Sign.SFORZANDO, Sign.STRIKE):
            by_part[direction.part].append(direction)
    for_all = by_part.pop(EVERY_PART, [])
    marked = [part for part, own in by_part.items() if any(d.sign is Sign.DYNAMIC for d in own)]
    of_piano = next((by_part[part] for part in marked if parts[part].is_piano), [])
    level, marks = np.zeros(len(notes)), notes.marks.copy()
    for part, staff in set(zip(notes.part.tolist(), notes.staff.tolist(), strict=True)):
        rows = np.flatnonzero((notes.part == part) & (notes.staff == staff))
        onset = notes.onset_quarters[rows]
        borrowed = of_piano if parts[part].is_piano and part not in marked else []
        own = _for_staff([*for_all, *borrowed, *by_part[part]], staff)
        level[rows] = np.interp(onset + SAME_PLACE_QUARTERS / 2, *_curve(own)).round(2)
        for direction in dict.fromkeys(own):
            if direction.sign in (Sign.SFORZANDO, Sign.STRIKE):
                around = direction.offset_quarters + np.array([-SAME_PLACE_QUARTERS, SAME_PLACE_QUARTERS])
                struck = rows[slice(*np.searchsorted(onset, around))]
                struck = struck[marks[struck] & int(Mark.GRACE) == 0]
                marks[struck] |= int(Mark.ACCENT)
                if direction.sign is Sign.STRIKE:
                    level[struck] = direction.value - ACCENT_DB
    return replace(notes, level_db=level + ACCENT_DB * (marks & int(Mark.ACCENT) != 0), marks=marks)


def _for_staff(directions: list[Direction], staff: int) -> list[Direction]:
    """All of a part's directions, except where this staff has a dynamic of its own at the same place."""
    taken = {d.offset_quarters for d in directions if d.staff == staff and d.sign is Sign.DYNAMIC}
    return [
        d
        for d in directions
        if d.staff == staff or d.sign is not Sign.DYNAMIC or d.offset_quarters not in taken
    ]


def _curve(directions: list[Direction]) -> tuple[Floats, Floats]:
    """Knots of the level in dB. A step is two knots at one place."""
    signs = sorted(
        (d for d in directions if d.sign in _ORDER), key=lambda d: (d.offset_quarters, _ORDER[d.sign])
    )
    places, levels, marked = [0.0], [0.0], 0.0
    for index, direction in enumerate(signs):
        place, level = max(direction.offset_quarters, places[-1]), levels[-1]
        if direction.sign in _GRADUAL and place == direction.offset_quarters:  # not a twin on another staff
            way = _GRADUAL[direction.sign]
            end, goal = _reach(direction, signs[index + 1 : index + 9])
            if goal is None or (goal - level) * way <= 0:
                goal = min(
                    max(level + way * HAIRPIN_DB, marked - FURTHEST_FROM_MARK_DB),
                    marked + FURTHEST_FROM_MARK_DB,
                )
            if end > place:
                places += [place, end]
                levels += [level, goal]
        elif direction.sign in (Sign.DYNAMIC, Sign.RETURN):
            is_return = direction.sign is Sign.RETURN
            marked = levels[bisect_right(places, direction.value) - 1] if is_return else direction.value
            places += [place, place]
            levels += [level, marked]
    return np.array(places), np.array(levels)


def _reach(start: Direction, following: list[Direction]) -> tuple[float, float | None]:
    """Where a gradual change ends, and the level written there, if any."""
    place = start.offset_quarters
    following = [d for d in following if d.offset_quarters > place]
    if not following or (
        following[0].sign is not Sign.HAIRPIN_END
        and following[0].offset_quarters - place > LONGEST_WORD_QUARTERS
    ):
        return place + OPEN_WORD_QUARTERS, None
    end = following[0].offset_quarters
    after = next((d for d in following if d.sign is not Sign.HAIRPIN_END), None)
    if after and after.sign is Sign.DYNAMIC and after.offset_quarters - end <= GOAL_WITHIN_QUARTERS:
        return end, after.value
    return end, None
