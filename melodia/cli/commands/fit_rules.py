"""`melodia fit-rules`."""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from melodia.cli import teachers
from melodia.cli.output import progress, say
from melodia.files import refuse_overwrite, refuse_unwritable, require_suffix


def command(
    sources: Annotated[
        list[Path], typer.Argument(help="Scores and takes, as files or folders, as for train-net.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The preset to write, such as mine.toml.")],
    preset: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE", help="Start from this preset, which fills in what takes leave open."
        ),
    ] = "piano",
    keep: Annotated[
        str, typer.Option(metavar="LIST", help="Leave these rules as in the starting preset: phrase,grace.")
    ] = "",
    score: teachers.ScoreName = None,
) -> None:
    """Find the rule weights that best describe a player, and write them as a preset."""
    from dataclasses import replace

    from melodia.rules import RULES, load_preset, save_preset
    from melodia.rules.fitting import agreement, fit_rules
    from melodia.rules.preset import rule_name
    from melodia.rules.preset_file import preset_path
    from melodia.takes.comparing import CURVES
    from melodia.takes.figures import figure_lines

    require_suffix(out, ".toml", "preset")
    start, kept = load_preset(preset), [rule_name(name) for name in re.findall(r"[^,;\s]+", keep)]
    refuse_overwrite(out, preset_path(preset))
    refuse_unwritable(out)
    pieces = teachers.read_pieces(sources, score)
    with progress("Fitting") as advance:
        fitted = fit_rules(pieces, start, kept, advance)
    description = f"Fitted to {teachers.describe(pieces)}"
    save_preset(replace(fitted, description=description), out)

    before, after = agreement(pieces, [start, fitted])
    weights = {name: [each.weights.get(name, 0) for each in (start, fitted)] for name in RULES}
    correlations = {curve: [each.agreement[curve] for each in (before, after)] for curve in CURVES}
    for title, rows in (("Weights", weights), ("Correlation with the takes that were fitted", correlations)):
        for line in (title, *figure_lines(["start", "fitted"], rows), ""):
            say(line)
    say(f"{description}. Play with: melodia render SCORE --preset {shlex.quote(str(out))}")
