"""`melodia explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import say, warn
from melodia.cli.performer_options import takes_interpretation
from melodia.errors import MelodiaError

if TYPE_CHECKING:
    from melodia.interpretation import Interpretation


@takes_interpretation
def command(
    score: Annotated[Path, typer.Argument(help="A score, or an example's name.", readable=False)],
    interpretation: "Interpretation",
    bars: Annotated[
        str | None,
        typer.Option(
            "--bars",
            "--bar",
            metavar="RANGE",
            help="Explain these bars: 5 or 1-4, with repeats counted. Default: the first.",
        ),
    ] = None,
    show_all: Annotated[
        bool, typer.Option("--all", help="List every cause of each change, not only the largest.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Show how render plays each note of a bar and, with --preset or --fuzzy, which rules made it so."""
    from melodia.explanation import explain_bars
    from melodia.explanation.text import as_list, as_table
    from melodia.formats import read_score

    written = read_score(score, fields=fields, allow_includes=allow_includes)
    try:
        explanation = explain_bars(written, interpretation, bars)
    except MelodiaError as error:
        raise MelodiaError(f"{score}: {error}") from error
    for notice in interpretation.notices(written):
        warn(f"{score}: {notice}")
    tempo_factor = interpretation.manner.tempo_factor if interpretation.manner else 1.0
    if as_json:
        typer.echo(json.dumps({"mood_tempo_factor": tempo_factor, **_as_json(explanation)}))
        return
    say(
        f"{written.title or score.name}, {explanation.bars}"
        + ": nothing starts there" * (not explanation.moments)
    )
    if not explanation.moments:
        return
    if tempo_factor != 1:
        say(f"The mood sets the tempo to {tempo_factor:.0%}, before all that follows.")
    if interpretation.keep_tempo:
        say("After all that follows, each bar is brought back to its written length.")
    say()
    with_parts = (
        not all(part.is_piano for part in written.parts) and len(set(written.notes.part.tolist())) > 1
    )
    for line in (as_list if show_all else as_table)(explanation, with_parts=with_parts):
        say(line)
    say()
    say("Changes are from the score: + is slower, louder, longer or later.")
    if not explanation.has_rules:
        say("A net gives no reasons. To see rules at work, add --preset piano or --fuzzy.")
    elif not show_all:
        say("Beside each is its largest cause; --all lists every one.")


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return {name: _as_json(field) for name, field in value._asdict().items()}  # type: ignore[attr-defined]
    if isinstance(value, list):
        return [_as_json(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value
