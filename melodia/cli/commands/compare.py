"""melodia compare"""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import say, warn
from melodia.cli.teachers import name_skipped

LEGEND = """\
rubato: how beats stretch and shrink. timing: how notes fall early or late within a beat.
Figures are correlations (1 is alike, 0 unrelated); pedal is the share of agreement.
spread: how much the performance varies, over how much the takes do; 1 is as much.
mean r: the mean of the four correlations with the takes.
likeness: mean r over the same between takes; 1 is as close as another pianist."""


def command(
    performance: Annotated[Path, typer.Argument(help="The MIDI file to judge: a rendering or a recording.")],
    takes: Annotated[
        list[Path], typer.Argument(help="MIDI recordings of the same piece, or a folder of them.")
    ],
    score: Annotated[Path, typer.Option(help="The score that they all play.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Say how close a performance comes to pianists' takes."""
    from melodia.formats import read_score
    from melodia.formats.midi import read_take
    from melodia.takes import Piece, Take, align, compare
    from melodia.takes.comparing import MEASURES
    from melodia.takes.figures import figure, figure_lines
    from melodia.takes.folder import takes_among

    written = read_score(score, fields=fields, allow_includes=allow_includes)
    for notice in written.notices:
        warn(f"{score}: {notice}")
    paths, skipped = takes_among(takes, score, performance)
    name_skipped(skipped)
    played = {path: read_take(path) for path in paths}
    aligned = tuple(Take(path, take, align(written, take, str(path))) for path, take in played.items())
    result = compare(read_take(performance), Piece(score.stem, score, written, aligned), str(performance))
    if as_json:
        say(
            json.dumps(
                {name: None if math.isnan(value) else value for name, value in result.as_dict().items()}
            )
        )
        return
    rows = {"with the takes": result.agreement, "take with take": result.pianists, "spread": result.spread}
    for line in figure_lines(MEASURES, {label: row.values() for label, row in rows.items()}):
        say(line)
    likeness = "needs two takes" if len(aligned) == 1 else figure(result.likeness)
    say(f"mean r {figure(result.mean_r)}, likeness {likeness}, {result.found:.1%} of the score's notes found")
    for line in ("", *LEGEND.splitlines()):
        say(line)


command.__doc__ = "\n\n".join([command.__doc__ or "", *LEGEND.splitlines()])
