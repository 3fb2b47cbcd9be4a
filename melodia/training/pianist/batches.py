"""Random passages of disguised pieces, laid end to end for one step of learning."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from melodia.analysis import Attributes
from melodia.nets.pianist.view import View, view_of
from melodia.takes.comparing import CURVES
from melodia.training.disguises import disguised
from melodia.training.pianist.lessons import Lesson

PASSAGES, PASSAGE_STEPS = 16, 128
READINGS_PER_DISGUISE = 3  # how often, on average, a piece is gone through before it gets a new one
PLAIN_SCORE_WEIGHT = 1.6  # a score without dynamics is the hardest kind, so it is drawn more often
_CACHED: DTypeLike = np.float16  # halves the memory of the disguises in use

Columns = dict[str, NDArray[Any]]


class Batch(NamedTuple):
    """Each passage has PASSAGE_STEPS steps: a short piece is padded with steps whose targets are unknown."""

    view: View
    passages: Columns  # reliability, and the variation of each curve
    steps: Columns  # the lessons' columns, with "passage" for each row
    notes: Columns  # and "beat", a row of `beats`
    beats: Columns  # and "step", a row of `steps`


def batches(
    lessons: Sequence[Lesson],
    note_names: Sequence[str],
    step_names: Sequence[str],
    random: np.random.Generator,
    boldness: int,
) -> Iterator[Batch]:
    """Endless batches. A long piece is drawn more often than a short one, but less than in proportion."""
    lengths = np.array([len(lesson.steps["length_s"]) for lesson in lessons])
    is_plain = [np.ptp(lesson.score.notes.level_db) == 0 for lesson in lessons]
    chances = np.sqrt(lengths) * np.where(is_plain, PLAIN_SCORE_WEIGHT, 1)
    views: dict[int, View] = {}
    while True:
        passages = []
        for place, index in enumerate(random.choice(len(lessons), PASSAGES, p=chances / chances.sum())):
            if index not in views or random.random() < PASSAGE_STEPS / lengths[index] / READINGS_PER_DISGUISE:
                view = view_of(
                    Attributes(disguised(lessons[index].score, random, boldness)), note_names, step_names
                )
                notes, steps = (np.ascontiguousarray(each, _CACHED) for each in (view.notes, view.steps))
                views[index] = View(notes, steps, *view[2:])
            # Drawn past both ends and clipped, so that openings and endings are seen often enough.
            last = max(lengths[index] - PASSAGE_STEPS, 0)
            first = int(np.clip(random.integers(-PASSAGE_STEPS // 3, last + PASSAGE_STEPS // 3), 0, last))
            passages.append(passage_of(lessons[index], views[index], first, place))
        yield _joined(passages)


def passage_of(lesson: Lesson, view: View, first: int, place: int = 0) -> Batch:
    """A batch of one passage, with its steps counted as if `place` others came before it."""
    stop = min(first + PASSAGE_STEPS, len(view.steps))
    padding, offset = (0, first + PASSAGE_STEPS - stop), place * PASSAGE_STEPS
    note_rows, beat_rows = (
        view.notes_in(first, stop),
        slice(*np.searchsorted(lesson.beat_step, [first, stop])),
    )
    steps = {
        name: np.pad(each[first:stop], padding, constant_values=np.nan) for name, each in lesson.steps.items()
    }
    notes = {name: each[note_rows] for name, each in lesson.notes.items()}
    beats: Columns = {name: each[beat_rows].copy() for name, each in lesson.beats.items()}
    steps["length_s"] = np.nan_to_num(steps["length_s"])
    beats["step"] = lesson.beat_step[beat_rows] - first + offset
    beats["rubato"][-1:] = np.nan  # the last beat ends outside the passage
    beat = lesson.note_beat[note_rows] - beat_rows.start
    is_inside = (beat >= 0) & (beat < len(beats["step"]) - 1)
    notes["beat"], notes["timing_s"] = beat * is_inside, np.where(is_inside, notes["timing_s"], np.nan)
    for columns in (steps, notes, beats):
        columns["passage"] = np.full(len(next(iter(columns.values()))), place)
    part = view.crop(first, stop)
    part = part._replace(
        steps=np.pad(part.steps, (padding, (0, 0))),
        note_step=part.note_step + offset,
        end_step=part.end_step + offset,
    )
    about = {"reliability": lesson.reliability} | {name: lesson.variation[name] for name in CURVES}
    return Batch(part, {name: np.array([value]) for name, value in about.items()}, steps, notes, beats)


def _joined(passages: Sequence[Batch]) -> Batch:
    views, notes_before, beats_before = [], 0, 0
    for view, _, _, notes, beats in passages:
        views.append(view._replace(before=view.before + notes_before, after=view.after + notes_before))
        notes["beat"] += beats_before
        notes_before, beats_before = notes_before + len(view.notes), beats_before + len(beats["step"])
    _, *tables = zip(*passages, strict=True)
    return Batch(
        View(*map(np.concatenate, zip(*views, strict=True))),
        *({name: np.concatenate([each[name] for each in table]) for name in table[0]} for table in tables),
    )
