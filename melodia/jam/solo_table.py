"""Reading solos from a CSV table with a row for each note, as in the Weimar Jazz Database."""

import gzip
import io
import zlib
from pathlib import Path

import numpy as np

from melodia.csv_table import cell_number, column_name, reading_table
from melodia.errors import MelodiaError
from melodia.files import MAX_FILE_BYTES, read_bytes
from melodia.jam.harmony import NO_CHORD, named_chord
from melodia.jam.solo import MAX_SOLO_NOTES, NO_METRE, TICKS_PER_BEAT, Solo
from melodia.table import Floats

TABLE_SUFFIXES = (".csv", ".tsv", ".gz")
_RANGES = {
    "tempo_bpm": (1, 1000),
    "beats_per_bar": (1, 64),
    "bar": (-1000, 1_000_000),
    "beat": (0, 64),
    "duration_s": (0, 3600),
    "pitch": (0, 127),
}
_COLUMNS = ("solo_id", "chord", *_RANGES)


def read_solo_table(path: Path) -> list[Solo]:
    """The solos of a .csv or .csv.gz file, in order of their first rows."""
    text = _text(path)
    if text.count("\n") > MAX_SOLO_NOTES + 1:
        raise MelodiaError(f"{path}: has more rows than the limit of {MAX_SOLO_NOTES:,}")
    rows: dict[str, list[list[float]]] = {}
    with reading_table(iter(text.split("\n")), path, "a table of solos", "solo_id") as (titles, table):
        header = [column_name(title) for title in titles]
        if missing := [name for name in _COLUMNS if header.count(name) != 1]:
            raise MelodiaError(f"needs exactly one column named {missing[0]}")
        places = [header.index(name) for name in _COLUMNS]
        for cells in table:
            name, chord, *numbers = (cells[place].strip() for place in places)
            row = [named_chord(chord) if chord else NO_CHORD, *map(_number, _RANGES, numbers)]
            rows.setdefault(name, []).append(row)
    if not rows:
        raise MelodiaError(f"{path}: has no notes")
    return [_solo(np.array(notes, np.float64)) for notes in rows.values()]


def _text(path: Path) -> str:
    data = read_bytes(path)
    if path.suffix.lower() == ".gz":
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise MelodiaError(f"{path}: not a gzip file, or a damaged one") from error
        if len(data) > MAX_FILE_BYTES:
            raise MelodiaError(f"{path}: unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MB")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()


def _number(column: str, cell: str) -> float:
    lowest, highest = _RANGES[column]
    if lowest <= (number := cell_number(cell)) <= highest:
        return number
    raise MelodiaError(f"{column} must be a number from {lowest:,} to {highest:,}, not {cell[:20]!r}")


def _solo(rows: Floats) -> Solo:
    chord, tempo_bpm, beats_per_bar, bar, beat, duration_s, pitch = rows[
        np.lexsort((rows[:, 4], rows[:, 3]))
    ].T
    beats = np.r_[0, np.cumsum(np.diff(bar) * beats_per_bar[:-1])] + beat
    held_ticks = duration_s * tempo_bpm / 60 * TICKS_PER_BEAT
    beat_of_bar = np.where(beats_per_bar > 1, beat // 1, NO_METRE)
    return Solo.build(beats * TICKS_PER_BEAT, held_ticks, pitch, chord, beat_of_bar, tempo_bpm)
