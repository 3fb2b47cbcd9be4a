"""melodia align"""

from pathlib import Path
from typing import Annotated

import typer

from melodia.cli.file_options import AllowIncludes, Fields
from melodia.cli.output import say, warn
from melodia.files import refuse_overwrite, require_suffix, write_bytes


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
    from melodia.formats import is_midi_performance, read_score
    from melodia.formats.midi import read_take
    from melodia.takes import align
    from melodia.takes.pairs import describe, pair_columns

    refuse_overwrite(out, score, take)
    require_suffix(out, ".csv", "table")
    written, played = read_score(score, fields=fields, allow_includes=allow_includes), read_take(take)
    is_swapped = is_midi_performance(written)
    remarks = ["this is someone's playing; the score comes first"] if is_swapped else written.notices
    for path, notices in ((score, remarks), (take, played.score.notices)):
        for notice in notices:
            warn(f"{path}: {notice}")
    alignment = align(written, played, str(take))
    write_bytes(out, csv_bytes(pair_columns(written, played, alignment)))
    say(f"Wrote {out}: {describe(written, played, alignment)}")
