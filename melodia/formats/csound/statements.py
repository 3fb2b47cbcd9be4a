"""A score's statements, with carry, offsets and marked sections worked out as Csound does."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.files import MAX_FILE_BYTES
from melodia.formats.csound.arithmetic import Dice, number_of
from melodia.formats.csound.macros import MAX_LINES, Line
from melodia.formats.csound.references import resolve_references
from melodia.formats.csound.splitting import FIELD_START, refuse_macro, split_fields
from melodia.formats.csound.statement import Statement
from melodia.formats.notelist.tempo import TempoCurve

MAX_NOTE_FIELDS = 2_000
MAX_WARNINGS = 5

_PLAIN_NOTE = re.compile(r"i[ \t]*+[0-9]{1,9}+(?:[ \t]++-?+(?:[0-9]{1,12}+(?:\.[0-9]*+)?+|\.[0-9]++)){2,99}+")


class Section(NamedTuple):
    """The statements up to an `s` or `e`, in the order written."""

    statements: list[Statement]
    tempo: TempoCurve


def read_sections(lines: list[Line]) -> tuple[list[Section], list[str]]:
    """The sections of an unrolled score, and warnings about text that Csound ignores."""
    reader = _Reader(lines)
    reader.read()
    warnings = list(reader.warnings)
    if warnings and not any(
        s.letter in ("i", "f") for section in reader.sections for s in section.statements
    ):
        line, cause = warnings[0]
        raise line.error(f"not a Csound score: {cause}")
    notices = [f"line {line.number} of {line.path.name}: {cause}" for line, cause in warnings[:MAX_WARNINGS]]
    if len(warnings) > MAX_WARNINGS:
        notices.append(f"and {len(warnings) - MAX_WARNINGS} more such lines")
    return reader.sections, notices


def _check_time(statement: Statement, line: Line) -> None:
    if not abs(statement.start) + abs(statement.length) < 1e15:
        raise line.error("a time is too large")


class _Reader:
    def __init__(self, lines: list[Line]) -> None:
        self.sections: list[Section] = []
        self.warnings: dict[tuple[Line, str], None] = {}
        self._lines = lines
        self._at = 0
        self._dice = Dice()
        self._marks: dict[str, int] = {}
        self._resume_at: int | None = None  # where to go on after a marked section has been replayed
        self._replayed = self._copied = 0
        self._carries = True
        self._offset, self._scale, self._last_start = 0.0, 1.0, -1.0
        self._open_section()

    def _open_section(self) -> None:
        self._statements: list[Statement] = []
        self._tempo: TempoCurve | None = None
        self._latest: dict[int | str, Statement] = {}  # by instrument, for carry
        self._previous: Statement | None = None
        self._carried_from: Statement | None = None

    def read(self) -> None:
        while self._at < len(self._lines):
            self._take_plain_notes()
            line = self._lines[self._at]
            self._at += 1
            letter = line.text[:1]
            if not letter:
                self._remark(line.comment)
            elif letter in "ifaqd":
                self._event(letter, line)
            elif letter in "se":
                self._close_section(letter, line)
                if letter == "e":
                    return
            elif letter in "tbBvCy":
                self._setting(letter, line)
            elif letter in "mnx":
                self._jump(letter, line)
            elif letter == "w":
                raise line.error("this score has been sorted by Csound; give the score it was made from")
            else:
                self._ignore(line, line.text)
                self._remark(f"; {line.text} {line.comment}".replace("\n", " ").rstrip())
        if self._statements:
            self._close_section("", self._lines[-1])

    def _take_plain_notes(self) -> None:
        """A short cut through notes that spell out every field, as most of a long score does."""
        if self._offset or self._scale != 1 or not self._carries:
            return
        lines, latest = self._lines, self._latest
        for at in range(self._at, len(lines) - 1):
            text, comment = lines[at][:2]
            if lines[at + 1].text[:1] != "i" or not _PLAIN_NOTE.fullmatch(text):
                return
            fields = text[1:].split()
            earlier = latest.get(instrument := int(fields[0]))
            if earlier and len(earlier.fields) > len(fields):
                return
            note = self._previous = latest[instrument] = Statement("i", fields, comment)
            note.start, note.length = float(fields[1]), float(fields[2])
            self._statements.append(note)
            self._at, self._last_start, self._carried_from = at + 1, note.start, earlier

    def _remark(self, comment: str) -> None:
        self._statements.append(Statement("", [], comment))

    def _ignore(self, line: Line, text: str) -> None:
        refuse_macro(line, text)
        self.warnings[line, f"Csound ignores {text[:30]!r}, and so does melodia"] = None

    def _fields(self, line: Line, text: str) -> tuple[list[str], bool]:
        """The fields of some text, and whether they are all that it holds."""
        fields, rest = split_fields(line, text, self._dice)
        if rest:
            self._ignore(line, rest)
        return fields, not rest

    def _statement(self, letter: str, line: Line) -> Statement:
        """The statement that starts on a line, with any lines that continue it."""
        fields, is_open = self._fields(line, line.text[1:])
        statement = Statement(letter, fields, line.comment)
        lines, ahead = self._lines, self._at
        while is_open and ahead < len(lines) and fields[-1:] != ["!"]:
            text = lines[ahead].text
            ahead += 1
            if text and not FIELD_START.match(text):
                break
            if text:
                more, is_open = self._fields(lines[ahead - 1], text)
                fields += more
                statement.comment += "".join(f"\n{x.comment}" for x in lines[self._at : ahead] if x.comment)
                self._at = ahead
        return statement

    def _event(self, letter: str, line: Line) -> None:
        event = self._statement(letter, line)
        fields = event.fields
        if letter == "i":
            self._note(event, line)
        else:
            self._carried_from = None
            fields[:] = ["0" if field in (".", "+") else field for field in fields if field != "!"]
            if len(fields) > 1:
                self._last_start = event.start = self._scale * number_of(fields[1]) + self._offset
            if len(fields) > 2 and letter == "a":
                event.length = number_of(fields[2])
            if letter == "d" and fields:
                self._latest[event.instrument] = event
        _check_time(event, line)
        self._statements.append(event)
        self._previous = event

    def _note(self, note: Statement, line: Line) -> None:
        fields = note.fields
        if "!" in fields:
            del fields[fields.index("!") :]
            note.is_closed = True
        note.is_closed |= not self._carries
        # For a bare `i` Csound copies the note that the one before it carried from.
        copied = None if fields else self._carried_from
        if copied:
            fields += copied.fields[:1]
        elif fields[:1] in ([], ["."]):
            follows_note = self._previous is not None and self._previous.letter == "i"
            fields[:1] = self._previous.fields[:1] if self._previous and follows_note else ["0"]
        instrument = note.instrument
        self._carried_from = self._latest.get(instrument)
        earlier = copied or self._carried_from
        old = earlier.fields if earlier else []
        fields += ["."] * ((min(len(old), 3) if note.is_closed else len(old)) - len(fields))
        if len(fields) > MAX_NOTE_FIELDS or len(fields) < 3 - note.stops_note:
            raise line.error(
                f"a note needs an instrument, a start and a length, and at most {MAX_NOTE_FIELDS:,} fields"
            )
        if len(fields) > len(old) > 2 and fields[len(old) - 1] == ".":
            # Csound copies the earlier note's line end along with its last field.
            cause = (
                f"Csound drops the fields after p{len(old)}, the earlier note's last, when that is carried"
            )
            self.warnings[line, cause] = None
            del fields[len(old) :]
        self._time(note, earlier)
        if "." in fields or "+" in fields:
            for index, field in enumerate(fields):
                if field == "." and index < len(old):
                    fields[index] = old[index]
                elif field == "." or (field == "+" and (index != 1 or not earlier)):
                    fields[index] = "0"
            self._spend(fields, line)
        self._latest[instrument] = note
        if isinstance(instrument, str):
            named = self._latest.get("")
            if named and not note.is_closed:
                note.spare = [*named.fields, *named.spare][len(fields) :]
                self._spend(note.spare, line)
            self._latest[""] = note

    def _time(self, note: Statement, earlier: Statement | None) -> None:
        start, length = [*note.fields[1:3], "0"][:2]  # a note that stops another needs no length
        if start == "." or start == "+":
            if earlier:
                follows = start == "+" or earlier.fields[1:2] == ["+"]
                note.start = earlier.start + follows * abs(earlier.length)
        elif start[0] == "^":
            note.start = max(self._last_start, 0) + self._scale * number_of(start[1:])
        else:
            note.start = self._scale * number_of(start) + self._offset
        self._last_start = note.start
        note.length = earlier.length if length == "." and earlier else self._scale * number_of(length)

    def _spend(self, fields: Sequence[str], line: Line) -> None:
        self._copied += sum(map(len, fields))
        if self._copied > MAX_FILE_BYTES:
            raise line.error(f"carried fields expand past the limit of {MAX_FILE_BYTES >> 20} MB")

    def _setting(self, letter: str, line: Line) -> None:
        if letter == "t":
            self._set_tempo(self._statement(letter, line), line)
            return
        fields, _ = self._fields(line, line.text[1:])
        value = number_of(fields[0]) if fields else 0.0
        if not abs(value) < 1e15:
            raise line.error("a number is too large")
        if line.comment:
            self._remark(line.comment)
        if letter in "bB":
            self._offset = value + (self._offset if letter == "B" else 0)
        elif letter == "v":
            self._scale = value
        elif letter == "C":
            self._carries = value != 0
        elif fields:
            self._dice.state = int(value)
        else:
            self.warnings[line, "y would seed ~ from the clock; the output holds one fixed draw"] = None

    def _set_tempo(self, statement: Statement, line: Line) -> None:
        self._statements.append(statement)
        self._previous = statement
        if self._tempo:
            self.warnings[line, "a section has one t statement; melodia follows the first"] = None
            return
        values = [number_of(field) for field in statement.fields]
        try:
            self._tempo = TempoCurve(values[0::2], values[1::2])
        except MelodiaError as error:
            self.warnings[line, f"this t statement is ignored: {error}"] = None

    def _jump(self, letter: str, line: Line) -> None:
        name = "".join(line.text[1:].split()[:1])
        if letter == "m":
            self._marks[name] = self._at
            self._remark(line.comment or f"; {name}")
        elif letter == "x":
            while self._at < len(self._lines) and not self._lines[self._at].text.startswith(("s", "m", "e")):
                self._remark(f"; {self._lines[self._at].text}")
                self._at += 1
        elif name not in self._marks:
            self._ignore(line, line.text)
        elif self._resume_at is not None:
            raise line.error(f"section {name!r} is replayed inside a replayed section; end each with s")
        else:
            self._resume_at, self._at = self._at, self._marks[name]

    def _close_section(self, letter: str, line: Line) -> None:
        fields = self._fields(line, line.text[1:])[0][:1] if FIELD_START.match(line.text[1:].lstrip()) else []
        is_empty = letter == "s" and not any(statement.letter for statement in self._statements)
        if letter:
            if line.comment:
                self._remark(line.comment)
            end = Statement(letter, [] if is_empty else fields, "")  # Csound skips an empty section
            end.start = number_of(end.fields[0]) if end.fields else 0.0
            _check_time(end, line)
            self._statements.append(end)
        section = Section(self._statements, self._tempo or TempoCurve())
        self._spend(resolve_references(section.statements, section.tempo, self._dice), line)
        self.sections.append(section)
        if self._resume_at is None:
            self._offset, self._scale, self._last_start = 0.0, 1.0, -1.0
        else:
            self._replayed += len(self._statements)
            self._spend([text for s in self._statements for text in (s.comment, *s.fields)], line)
            if self._replayed > MAX_LINES:
                raise line.error(f"replayed sections expand past the limit of {MAX_LINES:,} lines")
            self._at, self._resume_at = self._resume_at, None
        self._open_section()
