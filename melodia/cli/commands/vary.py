"""`melodia vary`."""

from pathlib import Path
from typing import Annotated

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import progress, say, warn
from melodia.errors import MelodiaError
from melodia.files import refuse_overwrite, refuse_unwritable


def command(
    tune: Annotated[Path, typer.Argument(help="A score in any format, or the name of an example.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="File to write.", show_default="TUNE-varied.mid")
    ] = None,
    freedom: Annotated[float, typer.Option(help="From 0, as written, to 1, moving all that can move.")] = 0.5,
    seed: Annotated[int, typer.Option(min=0, help="Each seed gives another variation.")] = 0,
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Vary a melody's rhythm, as far as it can still be recognised note for note."""
    from melodia.formats import MIDI_SUFFIXES, check_output, find_score, read_score, write
    from melodia.jam.varying import vary_rhythm

    path = find_score(tune)
    out = out or Path(f"{path.stem}-varied.mid")
    check_output(out)
    refuse_overwrite(out, path)
    refuse_unwritable(out)
    score = read_score(path, fields=fields, allow_includes=allow_includes)
    try:
        with progress("Varying") as report:
            variation = vary_rhythm(score, freedom, seed, report)
    except MelodiaError as error:
        raise MelodiaError(f"{tune}: {error}") from error
    # A note list is edited in place, by how far each note lies from the original score.
    varied = variation.as_score if out.suffix.lower() in MIDI_SUFFIXES else variation.performance
    for notice in write(varied, out).notices:
        warn(f"{tune}: {notice}")
    say(f"Wrote {out}: moved {variation.moved_notes} of the melody's {variation.melody_notes} notes")
