"""Patterns as a CSV table: a row for each note or rest, with its place, its targets and its inputs."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from melodia.analysis import Attributes
from melodia.csv_table import cell_number, column_name, csv_blocks, reading_table
from melodia.errors import MelodiaError
from melodia.files import replacing
from melodia.nets.columns import Inputs, Matrix
from melodia.nets.perceptron.rows import Rows, rows_of
from melodia.notes import Notes
from melodia.runs import run_starts
from melodia.score import Score
from melodia.training.patterns import TARGETS, Patterns

TABLE_SUFFIXES = (".csv", ".tsv")
FORMAT_VERSION = 1
MAX_TABLE_BYTES = 4 * 2**30
MAX_LINE_LETTERS = 100_000
_PLACES: dict[str, tuple[float, float]] = {"step": (0, 1e7), "voice": (-1, 1e6), "midi_pitch": (0, 127)}
_DEFAULTS = {"version": FORMAT_VERSION, "weight": 1}
_RANGES = {**_PLACES, "version": (1, FORMAT_VERSION), "weight": (0, 1000)}
_TARGET_RANGE, _PEDAL_RANGE, _INPUT_RANGE = (-1e4, 1e4), (0.0, 1.0), (-4.0, 4.0)


class PatternTable(NamedTuple):
    """A table's patterns, and the names of its columns that mean nothing to melodia."""

    patterns: list[Patterns]
    ignored: list[str]


def write_patterns(
    patterns: Iterable[Patterns], path: Path, progress: Callable[[int], None] | None = None
) -> int:
    """Write one piece after another, telling `progress` how many are done. Returns the number of rows."""
    count = 0
    with replacing(path) as scratch, scratch.open("wb") as file:
        for done, each in enumerate(patterns, 1):
            rows, size = each.rows, len(each.weight)
            blocks = csv_blocks(
                {
                    "version": np.full(size, FORMAT_VERSION),
                    "piece": np.full(size, each.piece),
                    "score": np.full(size, each.score),
                    **dict(zip(_PLACES, (rows.step, rows.voice, each.midi_pitch), strict=True)),
                    "weight": each.weight,
                    **dict(zip(TARGETS[each.teacher], each.targets.T, strict=True)),
                    **dict(zip(rows.inputs.names, rows.inputs.values.T, strict=True)),
                }
            )
            file.writelines(islice(blocks, 1 if count else 0, None))  # the header comes once
            count += size
            if progress:
                progress(done)
    return count


def read_patterns(path: Path) -> PatternTable:
    """Read a table, whatever its order of rows and columns. It may leave out any inputs."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise MelodiaError(f"{path}: larger than the limit of {MAX_TABLE_BYTES >> 30} GB")
        with path.open(encoding="utf-8-sig") as file:
            return _parse(_lines(file), path)
    except OSError as error:
        raise MelodiaError(f"{path}: cannot read it: {error.strerror}") from error
    except csv.Error as error:  # above the header
        raise MelodiaError(f"{path}: {error}") from error
    except UnicodeDecodeError as error:
        raise MelodiaError(f"{path}: not UTF-8 text; save the file as UTF-8") from error


class _Layout:
    """What a header says."""

    def __init__(self, cells: Sequence[str]) -> None:
        known = rows_of(Attributes(Score(Notes.build([0], 1, [60])))).inputs.names
        usable = (*_RANGES, "piece", "score", *chain(*TARGETS.values()), *known)
        spelling = {column_name(name): name for name in usable}
        self.header = [spelling.get(column_name(cell), "") for cell in cells]
        self.ignored = [cell.strip() for cell in cells if cell.strip() and column_name(cell) not in spelling]
        self.teacher = min(TARGETS, key=lambda teacher: len(set(TARGETS[teacher]) - set(self.header)))
        for name in ("piece", *_PLACES, *TARGETS[self.teacher], *filter(None, self.header)):
            if self.header.count(name) != 1:
                raise MelodiaError(f"needs exactly one column named {name}")
        self.inputs = tuple(name for name in known if name in self.header)
        if not self.inputs:
            raise MelodiaError("has no column of inputs")
        ranges = {name: each for name, each in _RANGES.items() if name in self.header}
        ranges |= {name: _PEDAL_RANGE if "pedal" in name else _TARGET_RANGE for name in TARGETS[self.teacher]}
        ranges |= dict.fromkeys(self.inputs, _INPUT_RANGE)
        self.numeric, self.places = list(ranges), [self.header.index(name) for name in ranges]
        self.name_places = [self.header.index(name) for name in ("piece", "score") if name in self.header]
        self.version = self.numeric.index("version") if "version" in ranges else None
        self.lowest, self.highest = np.array(list(ranges.values())).T
        self.may_be_unknown = np.isin(self.numeric, TARGETS[self.teacher])

    def numbers(self, cells: list[str]) -> Matrix:
        """One row's numbers, in the order of `numeric`."""
        chosen = [cells[place] or "nan" for place in self.places]
        try:
            numbers = np.array(chosen, np.float64)
        except ValueError:
            numbers = np.array([cell_number(cell) for cell in chosen])
        if self.version is not None and FORMAT_VERSION < numbers[self.version] < np.inf:
            raise MelodiaError(
                f"saved by a newer melodia (version {numbers[self.version]:g}); upgrade to open it"
            )
        is_sound = (numbers >= self.lowest) & (numbers <= self.highest)
        is_sound |= np.isnan(numbers) & self.may_be_unknown
        is_sound[: len(_PLACES)] &= numbers[: len(_PLACES)] == numbers[: len(_PLACES)].round()
        if not is_sound.all():
            at = int(is_sound.argmin())
            kind = "a whole number" if at < len(_PLACES) else "a number"
            wanted = f"{self.numeric[at]} must be {kind} from {self.lowest[at]:.0f} to {self.highest[at]:.0f}"
            raise MelodiaError(f"{wanted}, not {cells[self.places[at]][:20]!r}")
        return numbers.astype(np.float32)

    def patterns(self, names: Sequence[str], numbers: Matrix) -> Patterns:
        """One piece's rows, put in order."""
        numbers = numbers[np.lexsort((numbers[:, 2], numbers[:, 0]))]
        column = {name: np.full(len(numbers), value) for name, value in _DEFAULTS.items()}
        column |= dict(zip(self.numeric, numbers.T, strict=True))
        inputs = Inputs(self.inputs, numbers[:, -len(self.inputs) :].astype(np.float16))
        step, voice, pitch = (column[name].astype(np.int64) for name in _PLACES)
        rows, targets = Rows(inputs, np.cumsum(run_starts(step)) - 1, voice), numbers[:, self.may_be_unknown]
        return Patterns(
            names[0], names[-1], self.teacher, rows, targets, column["weight"].astype(float), pitch
        )


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE_LETTERS + 1):
        if len(line) > MAX_LINE_LETTERS:
            raise csv.Error(f"a line is longer than the limit of {MAX_LINE_LETTERS:,} characters")
        yield line


def _parse(lines: Iterator[str], path: Path) -> PatternTable:
    pieces: dict[tuple[str, ...], list[Matrix]] = defaultdict(list)
    with reading_table(lines, path, "a table from `melodia patterns`", "midi_pitch") as (header, rows):
        layout = _Layout(header)
        for cells in rows:
            names = tuple(" ".join(cells[place].split()) for place in layout.name_places)
            pieces[names].append(layout.numbers(cells))
    if not pieces:
        raise MelodiaError(f"{path}: has no rows")
    return PatternTable(
        [layout.patterns(key, np.array(pieces.pop(key))) for key in sorted(pieces)], layout.ignored
    )
