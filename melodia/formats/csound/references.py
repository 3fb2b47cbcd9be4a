"""Fields that depend on other notes of a section: ramps, npN and ppN."""

import math
import re
from itertools import chain

import numpy as np

from melodia.formats.csound.arithmetic import Dice, number_of
from melodia.formats.csound.statement import Statement
from melodia.formats.notelist.tempo import TempoCurve
from melodia.formats.notelist.text import number_text

_RAMPS = {"<": "<>", ">": "<>", "(": "()", ")": "()", "~": "~"}
_SYMBOLS = "<>()~np"
_REFERENCE = re.compile(r"([np])p([0-9]{1,2})")


def resolve_references(statements: list[Statement], tempo: TempoCurve, dice: Dice) -> list[str]:
    """Replace each such field by its value, which moving the notes would change. Returns the values."""
    notes = [statement for statement in statements if statement.letter == "i"]
    text = "".join(chain.from_iterable(note.fields for note in notes))
    if not any(symbol in text for symbol in _SYMBOLS):
        return []
    notes.sort(key=lambda note: (note.start, _rank(note.instrument), note.length))
    starts_s = tempo.to_seconds(np.array([note.start for note in notes])).tolist()
    lines: dict[float, _Line] = {}
    found = []
    for note, start_s in zip(notes, starts_s, strict=True):
        # Csound never matches one named note with another, so their ramps and references give 0.
        line = _Line() if note.fields[0][0] == '"' else lines.setdefault(number_of(note.fields[0]), _Line())
        line.rows.append(note.fields)
        line.starts_s.append(start_s)
        columns = [column for column, field in enumerate(note.fields) if column > 2 and field[0] in _SYMBOLS]
        found += [(line, len(line.rows) - 1, column) for column in columns]
    values = [line.value(row, column, dice) for line, row, column in found]
    for (line, row, column), value in zip(found, values, strict=True):
        line.rows[row][column] = value
    return values


def _rank(instrument: int | str) -> int:
    return -1 if isinstance(instrument, str) else instrument


class _Line:
    """The notes of one exact p1, in time order."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []
        self.starts_s: list[float] = []
        self._targets: dict[tuple[int, int], tuple[int, int] | None] = {}
        self._ramp_ends: dict[tuple[int, int], tuple[int, int]] = {}

    def _field(self, row: int, column: int) -> str:
        return (
            self.rows[row][column] if 0 <= row < len(self.rows) and 0 <= column < len(self.rows[row]) else ""
        )

    def value(self, row: int, column: int, dice: Dice) -> str:
        target = self._target(row, column)
        field = self._field(*target) if target else ""
        if target and field in _RAMPS:
            return number_text(self._ramp(*target, dice))
        return "0" if field in ("", "+") or field[0] in _SYMBOLS + "^" else field

    def _target(self, row: int, column: int) -> tuple[int, int] | None:
        """The field at the end of a chain of references; None if the chain is a circle."""
        path = []
        while (row, column) not in self._targets:
            reference = _REFERENCE.fullmatch(self._field(row, column))
            self._targets[row, column] = None if reference else (row, column)
            if reference:
                path.append((row, column))
                row, column = row + (1 if reference[1] == "n" else -1), int(reference[2]) - 1
        self._targets.update(dict.fromkeys(path, self._targets[row, column]))
        return self._targets[row, column]

    def _ramp(self, row: int, column: int, dice: Dice) -> float:
        kind = _RAMPS[self._field(row, column)]
        if (row, column) not in self._ramp_ends:
            before = after = row
            while _RAMPS.get(self._field(before, column)) == kind:
                before -= 1
            while _RAMPS.get(self._field(after, column)) == kind:
                after += 1
            self._ramp_ends.update({(inside, column): (before, after) for inside in range(before + 1, after)})
        before, after = self._ramp_ends[row, column]
        if before < 0 or after == len(self.rows):
            return 0.0
        first, last = (number_of(self._field(end, column)) for end in (before, after))
        if kind == "~":
            value = dice.throw() * (last - first) + first
        elif (span_s := self.starts_s[after] - self.starts_s[before]) <= 0:
            return 0.0
        elif kind == "<>":
            value = (last - first) * (self.starts_s[row] - self.starts_s[before]) / span_s + first
        elif first * last > 0:
            value = first * (last / first) ** ((self.starts_s[row] - self.starts_s[before]) / span_s)
        else:
            return 0.0
        return value if math.isfinite(value) else 0.0
