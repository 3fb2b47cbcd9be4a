"""What the commands that learn share: their options, and reading what is to be learnt."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.output import progress, warn
from melodia.errors import MelodiaError
from melodia.wording import counted

if TYPE_CHECKING:
    from melodia.rules import Preset
    from melodia.takes import Piece
    from melodia.training.patterns import Patterns
    from melodia.training.teaching import NamedScore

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
        metavar="FILE|NAME",
        help="The score that the takes play. Or which of each piece's scores to use: flat.mid, or .mxl.",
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


def read_pieces(sources: Sequence[Path], score: str | None, *, every_score: bool = True) -> "list[Piece]":
    """Align the takes among files and folders, naming those that are of no use."""
    from melodia.takes import load_pieces

    file = _score_file(sources, score) if score else None
    with progress("Aligning") as advance:
        pieces, skipped = load_pieces(
            sources, advance, score=file, prefer=score or (), every_score=every_score and not score
        )
    name_skipped(skipped)
    if score and not file and not any(_ends_in(piece.score_path, score) for piece in pieces):
        raise MelodiaError(f"--score {score}: no piece has a usable score of that name")
    warn(f"Aligned {describe(pieces)}")
    return pieces


def _score_file(sources: Sequence[Path], score: str) -> Path | None:
    """The file or example that --score names, or None where it chooses among the pieces' own scores."""
    from melodia.formats import find_score
    from melodia.takes import find_pieces

    if any(_ends_in(path, score) for piece in find_pieces(sources)[0] for path in piece.scores):
        return None
    with suppress(MelodiaError, OSError):
        if (file := find_score(score)).is_file():
            return file
    raise MelodiaError(f"--score {score}: no such file, and no piece has a usable score of that name")


def _ends_in(path: Path, ending: str) -> bool:
    return path.name.lower().endswith(ending.lower())


def read_teaching_scores(sources: Sequence[Path], score: str | None) -> "list[NamedScore]":
    """Read scores, naming the files that are of no use."""
    from melodia.training.teaching import read_scores

    with progress("Reading") as advance:
        scores, skipped = read_scores(sources, advance, score or "")
    name_skipped(skipped)
    return scores


def read_tables(paths: Sequence[Path]) -> "list[Patterns]":
    """Read pattern tables, naming the columns that are of no use."""
    from melodia.training.pattern_table import read_patterns

    patterns = []
    for path in paths:
        table = read_patterns(path)
        if table.ignored:
            warn(f"{path}: ignored the unknown columns {', '.join(table.ignored):.200}")
        patterns += table.patterns
    return patterns


def describe(pieces: "Sequence[Piece]") -> str:
    """Such as "8 takes of 3 pieces"."""
    takes, names = {take.path for piece in pieces for take in piece.takes}, {piece.name for piece in pieces}
    return f"{counted(len(takes), 'take')} of {counted(len(names), 'piece')}"


def name_skipped(lines: Sequence[str]) -> None:
    """Tell why each file was left out."""
    for line in lines:
        warn(f"skipped {line}")
