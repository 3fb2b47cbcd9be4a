"""`melodia render`."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from melodia.cli.file_options import AllowIncludes, DeviceName, Fields, Soundfont
from melodia.cli.output import fail, progress, say, warn
from melodia.cli.performer_options import is_steered, takes_interpretation
from melodia.errors import MelodiaError
from melodia.wording import counted, minutes_and_seconds

if TYPE_CHECKING:
    from melodia.batch import Outcome
    from melodia.interpretation import Interpretation


@takes_interpretation
def command(
    context: typer.Context,
    scores: Annotated[
        list[Path],
        typer.Argument(
            help="MIDI, MusicXML, MEI, kern, text, Csound or MUSIC V files, folders, or an example's name.",
            readable=False,
            show_default=False,
        ),
    ],
    interpretation: "Interpretation",
    out: Annotated[
        str | None,
        typer.Option(
            "--out",
            "-o",
            metavar="PATH",
            help="A .mid, .wav, .sco, .csd or .m5 file, or a folder. Default: NAME.performed.mid.",
        ),
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option("--format", metavar="SUFFIX", help="What a batch writes: mid, wav, sco, csd or m5."),
    ] = None,
    table: Annotated[
        Path | None, typer.Option(help="Also write each note's deviations to this CSV file.")
    ] = None,
    fixed_tempo: Annotated[
        bool,
        typer.Option("--fixed-tempo", help="Write one tempo and move the notes, instead of a tempo map."),
    ] = False,
    device: DeviceName = None,
    soundfont: Soundfont = None,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes for a batch. Default: one per core.")
    ] = None,
) -> None:
    """Perform scores, and write them as MIDI, audio or Csound."""
    from melodia.batch import FileOptions, run_jobs
    from melodia.output_names import plan_jobs

    for path in scores:
        if path.suffix.lower() == ".fuzzy" and not path.is_dir():  # the rest would play by the wrong base
            raise MelodiaError(f"{path}: a rule base is not a score; write --fuzzy-rules {path}")
    options = FileOptions(
        fixed_tempo, None, soundfont, table, fields, allow_includes, not is_steered(context)
    )
    if device is not None:
        from melodia.devices import load_device

        options = options._replace(device=load_device(device))
    planned = plan_jobs(scores, out, file_format and "." + file_format.lower().lstrip("."))
    last = scores[-1]
    if out is None and len(scores) == 2 and last.suffix and not os.path.lexists(last):
        planned[-1] = planned[-1]._replace(error=f"{last}: no such file; to name the output, write -o {last}")
    batch, outcomes = run_jobs(planned, interpretation, options, jobs), []
    bar = progress("Rendering") if len(planned) > 1 else nullcontext(lambda *_: None)
    try:
        with batch as running, bar as advance:  # workers are forked before the bar starts its thread
            for outcome in running:
                outcomes.append(outcome)
                advance(len(outcomes), len(planned))
    finally:  # after Ctrl-C too
        _report(outcomes, len(planned))
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


def _report(outcomes: "list[Outcome]", planned: int) -> None:
    written = [outcome for outcome in outcomes if not outcome.error]
    for outcome in written:
        for notice in outcome.notices:
            warn(f"{outcome.job.score}: {notice}")
        length = minutes_and_seconds(outcome.duration_s)
        say(f"Wrote {outcome.job.output} ({counted(outcome.notes, 'note')}, {length})")
    for outcome in outcomes:
        if outcome.error:
            fail(outcome.error)
    failed = len(outcomes) - len(written)
    if planned > 1:
        say(f"Rendered {len(written)} of {planned} scores" + (f"; {failed} failed" if failed else ""))
