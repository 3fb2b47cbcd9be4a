"""Dividing music into folds, so that each can be judged by what was learnt from the others."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from melodia.table import Bools, Ints
from melodia.takes import Piece, work_name

LEAST_WORKS = 3  # with fewer, each piece is cut into passages
FIGURE_STEPS = 8  # this many steps with the same intervals are taken for a repeat


def step_folds(names: Sequence[str], tunes: Sequence[Ints], count: int) -> list[Ints]:
    """For each piece, the fold of each step. `tunes` has each step's top pitch, or -1 if it is unplayed.

    Versions of a work share a fold, and so do a passage and its repeats.
    """
    works = sorted({work_name(name) for name in names})
    if len(works) < LEAST_WORKS:
        return [_passages(tune, count) for tune in tunes]
    fold = dict(zip(works, np.random.default_rng(0).permutation(len(works)) % count, strict=True))
    return [np.full(len(tune), fold[work_name(name)]) for name, tune in zip(names, tunes, strict=True)]


def only_in(piece: Piece, is_chosen: Bools) -> Piece | None:
    """The piece with its takes aligned in the chosen steps alone; None if none of them plays there."""
    score = piece.score
    is_inside = is_chosen.take(score.note_positions, mode="clip")
    takes = tuple(
        take._replace(
            alignment=take.alignment._replace(played=np.where(is_inside, take.alignment.played, -1))
        )
        for take in piece.takes
        if (take.alignment.is_matched & is_inside & score.notes.is_main).any()
    )
    return replace(piece, takes=takes) if takes else None


def _passages(tune: Ints, count: int) -> Ints:
    """Equal shares of the new material. A repeat goes where it was first heard."""
    is_known = tune >= 0
    if not is_known.any():
        return np.zeros(len(tune), np.int64)
    moves = np.pad(np.diff(tune[is_known]), (FIGURE_STEPS // 2, FIGURE_STEPS // 2))
    figures = np.lib.stride_tricks.sliding_window_view(moves, FIGURE_STEPS)
    _, first, figure = np.unique(figures, axis=0, return_index=True, return_inverse=True)
    fold = (count * np.argsort(np.argsort(first)) // len(first))[figure]
    return np.asarray(fold[np.maximum(np.cumsum(is_known) - 1, 0)])
