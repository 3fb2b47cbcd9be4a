"""Teaching a perceptron from takes, from the rules or from tables, with some music held out to judge it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats import read_score
from melodia.interpretation import Interpretation
from melodia.nets.net import Net
from melodia.output_names import plan_jobs
from melodia.path_lists import Paths, path_list
from melodia.rules import Preset
from melodia.runs import group_max
from melodia.score import Score
from melodia.table import Bools
from melodia.takes import Piece
from melodia.takes.folder import SCORE_STEMS, is_filed_as_take
from melodia.training.calibration import with_spreads
from melodia.training.disguises import disguised
from melodia.training.folds import step_folds
from melodia.training.gains import WANTED_SPREAD
from melodia.training.patterns import Patterns, rule_patterns

FOLDS = 10  # the first is held out
LEAST_ROWS = 20
RUBATO_GAINS = (0.6, 1.2)
WANTED_NOTES = 250_000
MOST_DISGUISES = 60
TEMPO_DOUBLINGS = 1.0  # either way


class NamedScore(NamedTuple):
    """A score for the rules to play."""

    path: Path
    score: Score

    @property
    def piece(self) -> str:
        """A file called score.mxl or flat.mid is named after its folder."""
        return self.path.resolve().parent.name if self.path.stem.lower() in SCORE_STEMS else self.path.stem


class Split(NamedTuple):
    """Patterns to learn from and patterns to be judged by."""

    taught: list[Patterns]
    held_out: list[Patterns]
    held_steps: list[Bools]  # for each of the patterns that were split

    @property
    def taught_rows(self) -> int:
        """How many rows there are to learn from."""
        return sum(int(np.count_nonzero(each.weight)) for each in self.taught)


def read_scores(
    named: Paths, progress: Callable[[int, int], None], ending: str = ""
) -> tuple[list[NamedScore], list[str]]:
    """The scores among files, folders and examples whose names end so, and a line on each that is none."""
    sources = path_list(named)
    paths = [job.score for job in plan_jobs(sources) if job.score.name.lower().endswith(ending.lower())]
    paths = [
        path for path in paths if path in sources or path.parent in sources or not is_filed_as_take(path)
    ]
    scores, skipped = [], []
    for done, path in enumerate(paths, 1):
        try:
            score = read_score(path)
            if not score.notes.is_main.any():
                raise MelodiaError(f"{path}: has no notes")
            if score.is_performance and path not in sources:
                raise MelodiaError(f"{path}: a performance, not a score")
            scores.append(NamedScore(path, score))
        except MelodiaError as error:
            skipped.append(str(error))
        progress(done, len(paths))
    if not scores:
        raise MelodiaError(skipped[0] if skipped else f"{sources[0]}: holds no score {ending}".strip())
    return scores, skipped


def patterns_of_rules(scores: Sequence[NamedScore], preset: Preset) -> Iterator[Patterns]:
    """Each score as the rules play it."""
    return (rule_patterns(each.piece, str(each.path), each.score, preset) for each in scores)


def with_disguises(scores: Sequence[NamedScore], seed: int) -> list[NamedScore]:
    """The scores and, if they are few, the same in other keys and tempos: the rules can play any of them."""
    random, copies = np.random.default_rng(seed), []
    for each in list(scores) * min(
        WANTED_NOTES // sum(len(each.score.notes) for each in scores), MOST_DISGUISES
    ):
        at_tempo = Interpretation(
            Preset(), tempo=2 ** random.triangular(-TEMPO_DOUBLINGS, 0, TEMPO_DOUBLINGS)
        )
        copies.append(each._replace(score=at_tempo.analyse(disguised(each.score, random)).score))
    return [*scores, *copies]


def with_rubato_of(net: Net, held_out: Sequence[Piece]) -> Net:
    """The net with its timing scaled toward the takes' rubato.

    Patterns know only steps, and the gain that suits those can be too much or too little for whole beats.
    """
    return with_spreads(net, held_out, {"rubato": WANTED_SPREAD}, RUBATO_GAINS)


def split_patterns(patterns: Sequence[Patterns]) -> Split:
    """Hold out a tenth of the works, or of each piece if there are only one or two."""
    first = patterns[0]
    if any(
        (each.teacher, each.rows.inputs.names) != (first.teacher, first.rows.inputs.names)
        for each in patterns
    ):
        raise MelodiaError("the tables differ in their columns, so they cannot teach one net")
    tunes = [
        group_max(
            each.rows.step,
            np.where(np.isnan(each.targets).all(axis=1), -1, each.midi_pitch),
            each.rows.step[-1] + 1,
            -1,
        )
        for each in patterns
    ]
    split = Split([], [], [fold == 0 for fold in step_folds([each.piece for each in patterns], tunes, FOLDS)])
    for each, is_held in zip(patterns, split.held_steps, strict=True):
        for group, is_in in (
            (split.taught, ~is_held[each.rows.step]),
            (split.held_out, is_held[each.rows.step]),
        ):
            is_in &= np.isfinite(each.targets).any(axis=1) & (each.weight > 0)
            if is_in.any():
                group.append(
                    each._replace(
                        targets=np.where(is_in[:, None], each.targets, np.nan), weight=each.weight * is_in
                    )
                )
    if split.taught_rows < LEAST_ROWS:
        raise MelodiaError(f"too little to learn from: fewer than {LEAST_ROWS} notes, once some are held out")
    return split
