"""Patterns: the rows of a piece with the outputs that a teacher wants for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.nets.columns import Matrix
from melodia.nets.perceptron.literal import literal_outputs
from melodia.nets.perceptron.rows import NONE, Rows, row_notes, rows_of
from melodia.nets.prediction import Prediction
from melodia.rules import Preset
from melodia.score import Score
from melodia.table import Floats, Ints
from melodia.takes import Piece, targets

TARGETS = {  # by teacher
    "takes": Prediction._fields,
    "rules": ("stretch", "pedal_down", "pedal_change", "level_change_db", "articulation", "shift_ms"),
}
USUAL_NOTE_S = 0.2


class Patterns(NamedTuple):
    """One version of one piece."""

    piece: str
    score: str  # its path, which tells apart pieces of one name from several folders
    teacher: str
    rows: Rows  # with its inputs in half precision, so that a corpus fits in memory
    targets: Matrix  # a column for each of the teacher's TARGETS; NaN is unknown
    weight: Floats  # how much each row counts
    midi_pitch: Ints  # 0 for a rest


def take_patterns(piece: Piece) -> Patterns:
    """What the takes of a piece have in common."""
    attributes = Attributes(piece.score)
    outputs = take_outputs(piece)
    patterns = _patterns(piece.name, str(piece.score_path), "takes", attributes, outputs)
    return patterns._replace(weight=patterns.weight * len(piece.takes) / (len(piece.takes) + 1))


def take_outputs(piece: Piece) -> Prediction:
    """The Prediction that would match the takes, with a value for every note and NaN for decorations."""
    mean = targets(piece)
    level_db = np.where(piece.score.notes.is_main, mean.level_db, np.nan)
    if np.isfinite(level_db).any():
        level_db -= np.nanmean(level_db)
    return Prediction(*(getattr(mean, name) for name in Prediction._fields))._replace(level_db=level_db)


def rule_patterns(piece: str, score_path: str, score: Score, preset: Preset) -> Patterns:
    """What the rules do to a score, apart from their noise, which nothing can learn."""
    attributes = Attributes(score)
    outputs = literal_outputs(preset.with_weights({"noise": 0}).deviations(attributes))
    return _patterns(piece, score_path, "rules", attributes, outputs)


def _patterns(
    piece: str, score_path: str, teacher: str, attributes: Attributes, outputs: Sequence[Floats]
) -> Patterns:
    rows, note = rows_of(attributes), row_notes(attributes)
    wanted = np.column_stack(
        [*(each[rows.step] for each in outputs[:3]), *(np.append(each, np.nan)[note] for each in outputs[3:])]
    )
    # The same error in a share of time is more milliseconds, and more audible, in a long step.
    weight = np.sqrt(np.clip(attributes.timeline.step_s[rows.step] / USUAL_NOTE_S, 0.25, 16))
    inputs = rows.inputs._replace(values=rows.inputs.values.astype(np.float16))
    pitch = np.where(note == NONE, 0, attributes.notes.pitch[note])
    return Patterns(
        piece, score_path, teacher, rows._replace(inputs=inputs), wanted.astype(np.float32), weight, pitch
    )
