"""Unrolling a score's { } loops and r repeats."""

import re

from melodia.files import MAX_FILE_BYTES
from melodia.formats.csound.arithmetic import Dice, evaluate
from melodia.formats.csound.macros import MAX_LINES, MAX_NESTING, NAME, Line

_HEADER = re.compile(rf"[{{r]\s*+(\[.*\]|[0-9]++)\s*+({NAME})?")
_COUNTER = re.compile(rf"\$({NAME})\.")


def unrolled(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The lines played, with loops written out, up to the closing `e`; and the lines after it."""
    letters = "".join([line.text[:1] or " " for line in lines])
    if not any(letter in letters for letter in "{}r"):
        end = letters.find("e") + 1 or len(lines)
        return lines[:end], lines[end:]
    if any("}" in line.text for line in lines):
        lines = [piece for line in lines for piece in _closers_apart(line)]
    unroller = _Unroller(lines)
    end = unroller.play(0, len(lines), depth=0)
    return unroller.played, lines[end:]


def _closers_apart(line: Line) -> list[Line]:
    """Several loops may close on one line."""
    if not line.text.startswith("}"):
        return [line]
    return [line._replace(text="}")] * line.text.count("}")


class _Unroller:
    def __init__(self, lines: list[Line]) -> None:
        self.played: list[Line] = []
        self._lines = lines
        self._counters: dict[str, int] = {}
        self._steps = self._size = 0

    def play(self, at: int, stop: int, depth: int) -> int:
        """Play lines up to `stop` or an `e`, and return the index after the last one played."""
        while at < stop:
            line = self._lines[at]
            if "$" in line.text:
                line = self._counted(line)
            letter = line.text[:1]
            if letter == "{" or (letter == "r" and _HEADER.match(line.text)):
                at = self._repeat(line, at, stop, depth + 1)
                continue
            if letter == "}":
                raise line.error("this } closes no loop")
            self.played.append(line)
            self._size += len(line.text) + len(line.comment)
            at += 1
            if letter == "e":
                break
        return at

    def _counted(self, line: Line) -> Line:
        def value(use: re.Match[str]) -> str:
            return str(self._counters.get(use[1], use[0]))

        return line._replace(text=_COUNTER.sub(value, line.text))

    def _repeat(self, line: Line, at: int, stop: int, depth: int) -> int:
        if depth > MAX_NESTING:
            raise line.error(f"loops nest deeper than the limit of {MAX_NESTING}")
        count, counter = _count_and_counter(line)
        is_section = line.text[0] == "r"
        end = self._section_end(at + 1, stop) if is_section else self._loop_end(at, stop)
        for turn in range(count):
            steps, size = self._steps, self._size
            self._counters[counter] = turn
            self._steps += end - at
            self.play(at + 1, end, depth)
            if is_section:
                self.played.append(line._replace(text="s", comment=""))
            # Judging the turns to come by this one refuses a runaway loop at once.
            to_come = count - turn - 1
            if (
                self._steps + to_come * (self._steps - steps) > MAX_LINES
                or self._size + to_come * (self._size - size) > MAX_FILE_BYTES
            ):
                raise line.error(
                    f"loops expand past the limit of {MAX_LINES:,} lines or {MAX_FILE_BYTES >> 20} MB"
                )
        return end if end == stop or self._lines[end].text[0] == "r" else end + 1

    def _section_end(self, start: int, stop: int) -> int:
        return next(
            (at for at in range(start, stop) if self._lines[at].text.startswith(("s", "e", "r"))), stop
        )

    def _loop_end(self, start: int, stop: int) -> int:
        nesting = 0
        for at in range(start, stop):
            letter = self._lines[at].text[:1]
            nesting += (letter == "{") - (letter == "}")
            if nesting == 0:
                return at
        raise self._lines[start].error("this loop has no closing } on a line of its own")


def _count_and_counter(line: Line) -> tuple[int, str]:
    header = _HEADER.match(line.text)
    try:
        count = int(evaluate(f"[{header[1]}]", 0, Dice())[0]) if header else 0
    except ValueError as error:
        raise line.error(str(error)) from None
    if not header or count < 1:
        raise line.error("a loop or repeat needs a count of 1 or more")
    return count, header[2] or ""
