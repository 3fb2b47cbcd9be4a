"""`melodia explain`."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import say, warn
from melodia.cli.performer_options import takes_interpretation

if TYPE_CHECKING:
    from melodia.explanation import Change, Moment
    from melodia.interpretation import Interpretation

MOST_CAUSES = 4


@partial(takes_interpretation, usual_preset="piano")
def command(
    score: Annotated[Path, typer.Argument(help="A score file, or an example's name.", readable=False)],
    interpretation: "Interpretation",
    bar: Annotated[int, typer.Option(help="Counted as played, with repeats. An upbeat is bar 0.")] = 1,
    show_all: Annotated[
        bool, typer.Option("--all", help="List every rule that acted, however little.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Say why the notes of a bar are played as they are: which rules acted, and by how much."""
    from melodia.explanation import explain_bar
    from melodia.formats import read_score

    written = read_score(score, fields=fields, allow_includes=allow_includes)
    moments = explain_bar(written, interpretation, bar)
    for notice in written.notices:
        warn(f"{score}: {notice}")
    tempo_factor = interpretation.manner.tempo_factor if interpretation.manner else 1.0
    if as_json:
        described = {"bar": bar, "mood_tempo_factor": tempo_factor, "moments": _as_json(moments)}
        typer.echo(json.dumps(described, indent=2))
        return
    say(f"Bar {bar} of {written.title or score.name}" + ("" if moments else ": nothing starts in it"))
    if tempo_factor != 1:
        say(f"The mood sets the tempo to {tempo_factor:.0%}, before all that follows.")
    if interpretation.keep_tempo:
        say("After the rules, the bar is brought back to its written length.")
    for moment in moments:
        _say_moment(moment, len(written.parts) > 1, show_all)


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return {name: _as_json(field) for name, field in value._asdict().items()}  # type: ignore[attr-defined]
    if isinstance(value, list):
        return [_as_json(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value


def _say_moment(moment: "Moment", has_parts: bool, show_all: bool) -> None:
    from melodia.views.roll import pitch_name

    pedal = {"up": "", "hold": ", pedal held", "change": ", new pedal"}[moment.pedal]
    times = f"{moment.written_ms:.0f} ms to the next, played in {moment.played_ms:.0f}"
    say()
    say(f"Beat {moment.beat:g}{'' if moment.notes else ', a rest'}: {times}{pedal}")
    _say_change("  timing", moment.timing_percent, "%", 0, show_all)
    for note in moment.notes:
        part = f", part {note.part}" if has_parts else ""
        say(f"  {pitch_name(note.pitch)} ({note.role}{part}), velocity {note.velocity}")
        _say_change("    loudness", note.level_db, " dB", 1, show_all)
        _say_change("    length", note.articulation_percent, "%", 0, show_all)
        _say_change("    onset", note.shift_ms, " ms", 0, show_all)


def _say_change(label: str, change: "Change", unit: str, decimals: int, show_all: bool) -> None:
    """The total, and beside it the largest causes and the sum of the others."""
    decimals += show_all
    visible = [cause for cause in change.causes if show_all or round(cause.amount, decimals)]
    shown = visible if show_all or len(visible) <= MOST_CAUSES + 1 else visible[:MOST_CAUSES]
    lines = [(cause.amount, ": ".join(filter(None, (cause.name, cause.detail)))) for cause in shown]
    others = change.causes[len(shown) :]
    if round(rest := sum(cause.amount for cause in others), decimals):
        lines.append((rest, f"{len(others)} smaller"))
    lead = f"{label:13}{f'{change.total:+z.{decimals}f}{unit}':>9}  ="
    for amount, reason in lines:
        say(f"{lead:25}{amount:+z7.{decimals}f}  {reason}")
        lead = ""
