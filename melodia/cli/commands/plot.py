"""`melodia plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import say, warn
from melodia.cli.performer_options import takes_interpretation
from melodia.errors import MelodiaError
from melodia.files import refuse_overwrite

if TYPE_CHECKING:
    from melodia.interpretation import Interpretation


@takes_interpretation
def command(
    context: typer.Context,
    score: Annotated[Path, typer.Argument(help="A score, or an example's name.", readable=False)],
    interpretation: "Interpretation",
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="A .png, .svg or .pdf file. Default: draw in the terminal."),
    ] = None,
    bars: Annotated[
        str | None,
        typer.Option("--bars", "--bar", metavar="RANGE", help="Show only these bars: 1-16, 17- or 5."),
    ] = None,
    by_rule: Annotated[
        bool, typer.Option("--by-rule", help="Show each rule's share. With no performer: the piano preset's.")
    ] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="TAKE", help="Overlay a pianist's MIDI file, or an earlier rendering."),
    ] = None,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Draw a performance: tempo, timing, loudness, articulation, pedal and a piano roll."""
    from dataclasses import replace

    from melodia.collector import collector_paused
    from melodia.formats import find_score, read_score
    from melodia.formats.midi import read_take
    from melodia.views.arguments import BASE_OPTIONS, RULE_OPTIONS, as_arguments
    from melodia.views.chart import chart_of

    path = find_score(score)
    if out is not None:
        with collector_paused():  # matplotlib makes many objects, all to keep
            from melodia.views.figure import check_figure_path, write_figure

        check_figure_path(out)
        refuse_overwrite(out, path, against or path)
    options = dict(context.params)
    if by_rule and not any(options[name] for name in (*BASE_OPTIONS, *RULE_OPTIONS)):
        from melodia.rules.choosing import DEFAULT_PRESET, choose_rules

        warn(f"The default performer is a net and has no rules, so this is --preset {DEFAULT_PRESET}.")
        interpretation, options["preset"] = replace(interpretation, performer=choose_rules()), DEFAULT_PRESET

    written = read_score(path, fields=fields, allow_includes=allow_includes)
    take = None if against is None else read_take(against)
    for notice in interpretation.notices(written):
        warn(f"{path}: {notice}")
    try:
        chart = chart_of(
            written,
            interpretation,
            bars=bars,
            by_rule=by_rule,
            against=take,
            against_name=against.name if against else "",
        )
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error
    manner = " ".join(as_arguments(options)) or "the default performer"
    chart = chart._replace(
        title=chart.title or str(Path(*score.parts[-2:])), caption=f"{str(chart.bars).capitalize()}, {manner}"
    )
    if out is None:
        from rich.console import Console

        from melodia.views.terminal import print_chart

        print_chart(chart, Console())
    else:
        write_figure(chart, out)
        say(f"Wrote {out} ({chart.bars})")
