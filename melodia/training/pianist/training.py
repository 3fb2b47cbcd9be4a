"""Training the default performer from scratch. This needs PyTorch.

The corpus is small, so one net learns it by heart before it has learnt all that it could. The mean of several
does better but plays slowly. So several teachers learn from the takes, and one pupil learns their mean.
"""

import signal
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from joblib import Parallel, cpu_count, delayed

from melodia.analysis import Attributes
from melodia.errors import MelodiaError
from melodia.nets.net import Net
from melodia.nets.note_inputs import note_inputs
from melodia.nets.pianist.wiring import Tensor
from melodia.nets.step_inputs import step_inputs
from melodia.takes import Piece, split_pieces
from melodia.training.calibration import with_spreads
from melodia.training.pianist.batches import PASSAGE_STEPS, PASSAGES, Batch, batches
from melodia.training.pianist.learner import Learner
from melodia.training.pianist.lessons import Lesson, lesson_of
from melodia.training.pianist.objective import distance_from_takes, distance_from_teachers
from melodia.workers import on_ctrl_c

TEACHERS, TEACHER_EPOCHS = 6, 26
PUPIL_EPOCHS, PUPIL_BREADTH = 26, 1.3
TEACHER_DECAY, PUPIL_DECAY = 0.75, 0.05
LEARNING_RATE, WARM_UP_UPDATES = 5e-3, 50
HELD_OUT_SHARE = 0.03
LEAST_PIECE_S = 10.0
WANTED_SPREADS = {"rubato": 0.92, "loudness": 0.92, "articulation": 0.88}
GAINS = (0.5, 2.0)


class Trained(NamedTuple):
    """The net, and the pieces that it has not learnt from."""

    net: Net
    held_out: list[Piece]


def train_pianist(
    pieces: Sequence[Piece], seed: int = 0, progress: Callable[[int, int], None] | None = None
) -> Trained:
    """Train on pieces with takes. A piece may be there several times, with different kinds of score."""
    taught, held_out = split_pieces(
        [piece for piece in pieces if _is_long_enough(piece)], HELD_OUT_SHARE, seed
    )
    if not held_out:
        raise MelodiaError("training pianist from scratch needs many pieces; to adapt it, leave out --arch")
    example = Attributes(taught[0].score)
    steps = sum({piece.name: len(piece.score.positions_quarters) for piece in taught}.values())
    course = _Course(
        [lesson_of(piece) for piece in taught],
        note_inputs(example).names,
        step_inputs(example).names,
        steps // (PASSAGES * PASSAGE_STEPS) + 1,
    )
    first_seed, teachers = seed * (TEACHERS + 1), []
    workers = Parallel(min(cpu_count(), TEACHERS), return_as="generator", max_nbytes=None)
    with on_ctrl_c(signal.SIG_IGN):  # joblib's workers, because torch does not survive a fork
        taught_ones = workers(delayed(_teacher)(course, first_seed + number) for number in range(TEACHERS))
    for teacher in taught_ones:
        teachers.append(teacher)
        if progress:
            progress(len(teachers), TEACHERS + 1)
    pupil = _pupil(course, teachers, first_seed + TEACHERS)
    net = Net("pianist", {"note_inputs": course.note_names, "step_inputs": course.step_names}, pupil.arrays())
    # Only scores without dynamics show the net's own spread. The few held out are too few to judge by.
    plain = [piece for piece in taught + held_out if np.ptp(piece.score.notes.level_db) == 0] or taught
    return Trained(with_spreads(net, plain, WANTED_SPREADS, GAINS), held_out)


def _is_long_enough(piece: Piece) -> bool:
    return bool(np.ptp(piece.score.tempo.to_seconds(piece.score.notes.onset_quarters)) > LEAST_PIECE_S)


class _Course(NamedTuple):
    lessons: list[Lesson]
    note_names: tuple[str, ...]
    step_names: tuple[str, ...]
    epoch_updates: int

    def batches(self, seed: int, boldness: int) -> Iterator[Batch]:
        torch.manual_seed(seed)
        return batches(self.lessons, self.note_names, self.step_names, np.random.default_rng(seed), boldness)


def _teacher(course: _Course, seed: int) -> Learner:
    teacher = Learner(course.step_names)

    def loss(batch: Batch) -> Tensor:
        return distance_from_takes(*teacher.outputs(batch.view), batch)

    _learn(teacher, loss, course.batches(seed, 1), TEACHER_EPOCHS * course.epoch_updates, TEACHER_DECAY)
    teacher.is_hindered = False
    teacher.modules.requires_grad_(False)
    return teacher


def _pupil(course: _Course, teachers: Sequence[Learner], seed: int) -> Learner:
    pupil = Learner(course.step_names, PUPIL_BREADTH)
    pupil.is_hindered = False

    def loss(batch: Batch) -> Tensor:
        return distance_from_teachers(
            pupil.outputs(batch.view), [each.outputs(batch.view) for each in teachers]
        )

    # No takes are needed, so the disguises can be bolder.
    _learn(pupil, loss, course.batches(seed, 2), PUPIL_EPOCHS * course.epoch_updates, PUPIL_DECAY)
    return pupil


def _learn(
    learner: Learner, loss: Callable[[Batch], Tensor], lessons: Iterator[Batch], updates: int, decay: float
) -> None:
    torch.set_num_threads(1)  # the layers are too small to gain from more
    learner.outputs(next(lessons).view)  # makes the layers
    weights = list(learner.modules.parameters())
    matrices = [each for each in weights if each.ndim == 2 and min(each.shape) > 8]
    others = [each for each in weights if not any(each is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, LEARNING_RATE, decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0, fused=True),
    ]
    for update, batch in enumerate(islice(lessons, updates)):
        learner.modules.zero_grad()
        loss(batch).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        for optimiser in optimisers:
            share = min((update + 1) / WARM_UP_UPDATES, 1, 1.3 * (1 - update / updates))
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
            optimiser.step()
