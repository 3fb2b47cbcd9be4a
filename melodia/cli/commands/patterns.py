"""melodia patterns"""

from pathlib import Path
from typing import Annotated

import typer

from melodia.cli import teachers
from melodia.cli.output import progress, say
from melodia.files import refuse_unwritable, require_suffix
from melodia.wording import counted


def command(
    sources: Annotated[
        list[Path], typer.Argument(help="Scores and takes, as files or folders. With --from-rules, scores.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The table to write, such as patterns.csv.")],
    from_rules: teachers.FromRules = False,
    preset: teachers.PresetName = None,
    rules: teachers.RuleList = None,
    weights: teachers.WeightList = None,
    score: teachers.ScoreName = None,
) -> None:
    """Write the inputs and targets that a net learns from as a CSV table, which train-net also reads."""
    from melodia.training.pattern_table import write_patterns
    from melodia.training.patterns import take_patterns
    from melodia.training.teaching import patterns_of_rules

    require_suffix(out, ".csv", "table")
    refuse_unwritable(out)
    if teacher := teachers.rule_teacher(from_rules, rules, weights, preset):
        scores = teachers.read_teaching_scores(sources, score)
        patterns, total = patterns_of_rules(scores, teacher), len(scores)
    else:
        pieces = teachers.read_pieces(sources, score)
        patterns, total = map(take_patterns, pieces), len(pieces)
    with progress("Writing") as advance:
        rows = write_patterns(patterns, out, lambda done: advance(done, total))
    say(f"Wrote {out} ({counted(rows, 'row')} from {counted(total, 'score')})")
