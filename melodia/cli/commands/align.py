"""melodia align"""

from pathlib import Path
from typing import Annotated

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import say, warn
from melodia.errors import MelodiaError


def command(
    score: Annotated[Path, typer.Argument(help="The score, in any format that melodia reads.")],
    take: Annotated[Path, typer.Argument(help="A MIDI recording of it, or of a part of it.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="CSV file to write, with a row for each written note.")
    ],
    fields: Fields = None,
    allow_includes: AllowIncludes = False,
) -> None:
    """Match a take to its score, note by note."""
    from melodia.csv_table import csv_bytes
    from melodia.files import refuse_overwrite, write_bytes
    from melodia.formats import MIDI_SUFFIXES, read_score
    from melodia.formats.midi import read_take
    from melodia.takes import align
    from melodia.takes.pairs import describe, pair_columns

    refuse_overwrite(out, score, take)
    if out.suffix.lower() != ".csv":  # which also keeps it off another take or score
        raise MelodiaError(f"{out}: a table's name must end in .csv")
    written, played = read_score(score, fields=fields, allow_includes=allow_includes), read_take(take)
    is_swapped = written.is_performance and score.suffix.lower() in MIDI_SUFFIXES
    remarks = ["this is someone's playing; the score comes first"] if is_swapped else written.notices
    for path, notices in ((score, remarks), (take, played.score.notices)):
        for notice in notices:
            warn(f"{path}: {notice}")
    alignment = align(written, played, str(take))
    write_bytes(out, csv_bytes(pair_columns(written, played, alignment)))
    say(f"Wrote {out}: {describe(written, played, alignment)}")
