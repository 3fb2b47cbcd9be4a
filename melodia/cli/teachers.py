"""What `train-net` and `patterns` share: their options, and reading what is to be learnt."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.output import progress, warn
from melodia.errors import MelodiaError
from melodia.wording import counted

if TYPE_CHECKING:
    from melodia.nets.perceptron.teaching import NamedScore
    from melodia.rules import Preset
    from melodia.takes import Piece

FromRules = Annotated[
    bool, typer.Option("--from-rules", help="The teacher is the rule system, and the inputs are scores.")
]
PresetName = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="With --from-rules: the preset. The default is piano.")
]
RuleList = Annotated[
    str | None, typer.Option(metavar="LIST", help="With --from-rules: these rules alone, as for render.")
]
WeightList = Annotated[
    str | None, typer.Option(metavar="LIST", help="With --from-rules: their weights, as for render.")
]
ScoreName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Where a piece has several scores, use only this one: flat.mid, or .mxl."
    ),
]


def rule_teacher(
    from_rules: bool, rules: str | None, weights: str | None, preset: str | None
) -> "Preset | None":
    """The rules that teach, or None if takes do."""
    from melodia.rules import choose_rules

    if from_rules:
        return choose_rules(rules, weights, preset)
    if (rules, weights, preset) != (None, None, None):
        raise MelodiaError(
            "--preset, --rules and --weights choose the teacher for --from-rules; add that option"
        )
    return None


def read_pieces(folders: Sequence[Path], score: str | None, *, every_score: bool = True) -> "list[Piece]":
    """Align the takes in some folders, naming those that are of no use."""
    from melodia.takes import load_pieces

    pieces = []
    for folder in folders:
        if folder.is_file():
            raise MelodiaError(
                f"{folder}: not a folder of scores and takes; for scores alone, add --from-rules"
            )
        with progress("Aligning") as advance:
            loaded = load_pieces(
                folder, advance, prefer=[score] if score else [], every_score=every_score and not score
            )
        _name_skipped(loaded.skipped)
        pieces += loaded.pieces
    if score and not any(piece.score_path.name.lower().endswith(score.lower()) for piece in pieces):
        raise MelodiaError(f"--score {score}: no piece has a usable score of that name")
    warn(f"Aligned {describe(pieces)}")
    return pieces


def read_teaching_scores(sources: Sequence[Path], score: str | None) -> "list[NamedScore]":
    """Read scores, naming the files that are of no use."""
    from melodia.nets.perceptron.teaching import read_scores

    with progress("Reading") as advance:
        scores, skipped = read_scores(sources, advance, score or "")
    _name_skipped(skipped)
    return scores


def describe(pieces: "Sequence[Piece]") -> str:
    """Such as "8 takes of 3 pieces"."""
    takes, names = {take.path for piece in pieces for take in piece.takes}, {piece.name for piece in pieces}
    return f"{counted(len(takes), 'take')} of {counted(len(names), 'piece')}"


def _name_skipped(lines: Sequence[str]) -> None:
    for line in lines:
        warn(f"skipped {line}")
