"""The bars that all voices share: their lengths, the bar checks, repeat signs and endings."""

import re
from itertools import pairwise
from math import isclose

from melodia.formats.notation.written import SAME_PLACE_QUARTERS, Bar
from melodia.formats.text.tokens import MistakeAt, Token
from melodia.score import MAX_BARS


class Bars:
    """Bars come into being as the first voice reaches them, and the later voices must agree."""

    def __init__(self) -> None:
        self.bars: list[Bar] = []
        self._metres: list[tuple[int, int]] = []  # in force in each bar
        self._filled_quarters: list[float] = []  # by the voice that got furthest
        self._endings: dict[int, Token] = {}  # by their first bar
        self._unless_last: tuple[int, MistakeAt] | None = None  # a short bar, wrong if music follows

    def at(self, index: int, token: Token) -> Bar:
        """The bar with this index, made if no voice has reached it yet."""
        if index >= MAX_BARS:
            raise MistakeAt(token, f"more bars than the limit of {MAX_BARS:,}")
        while len(self.bars) <= index:
            self._metres.append(self._metres[-1] if self._metres else (4, 4))
            self._filled_quarters.append(0.0)
            self.bars.append(Bar(self._full_quarters(-1)))
        return self.bars[index]

    def number(self, index: int) -> int:
        """The number that a musician gives a bar: an upbeat is bar 0."""
        return index + (not self.bars or not self._lacking_quarters(0))

    def fill(self, index: int, quarters: float) -> None:
        """Record how far into a bar a voice has got."""
        if self._unless_last:
            short, mistake = self._unless_last
            if (index, quarters) > (short, self.bars[short].length_quarters + SAME_PLACE_QUARTERS):
                raise mistake
        self._filled_quarters[index] = max(self._filled_quarters[index], quarters)

    def set_metre(self, index: int, metre: tuple[int, int], token: Token) -> None:
        """Start a metre with a bar."""
        bar = self.at(index, token)
        if metre != self._metres[index]:
            if self._is_passed(index, 0.0):
                raise MistakeAt(
                    token, f"another voice has passed bar {self.number(index)}: change the metre in that one"
                )
            self._metres[index] = metre
            bar.length_quarters = self._full_quarters(index)
        bar.metre = metre

    def check(self, index: int, typed_quarters: float, line: Token) -> None:
        """Compare what a voice typed before a bar line with its bar, and shorten a bar that may be short."""
        excess = typed_quarters - self.bars[index].length_quarters
        if abs(excess) < SAME_PLACE_QUARTERS:
            return
        mistake = MistakeAt(line, self._wrong_length(index, typed_quarters))
        if excess > 0 or self._is_passed(index, typed_quarters):
            raise mistake
        is_second_half = index > 1 and isclose(self._lacking_quarters(index - 1), typed_quarters)
        if index > 0 and not is_second_half:
            self._unless_last = index, mistake
        self.bars[index].length_quarters = typed_quarters

    def mark(self, index: int, line: Token) -> tuple[int, ...]:
        """Record a repeat sign or double bar that stands before a bar, and return its ending's numbers."""
        if self._unless_last and self._unless_last[0] == index - 1:
            self._unless_last = None  # a repeat sign or a double bar may split a bar
        closes, times, opens, numbers = _signs(line.text)
        if closes:
            if index == 0 or times < 2:
                raise MistakeAt(line, "a repeat needs music before it, played at least twice")
            self.bars[index - 1].repeat_times = max(times, self.bars[index - 1].repeat_times)
        if opens:
            self.at(index, line).starts_repeat = True
        if 0 in numbers:
            raise MistakeAt(line, "endings count from 1")
        if numbers:
            self.at(index, line).endings = numbers
            self._endings[index] = line
        return numbers

    def finish(self) -> list[Bar]:
        """The bars that hold music, with each ending drawn up to the next."""
        count = max((index + 1 for index, filled in enumerate(self._filled_quarters) if filled), default=0)
        starts = sorted(self._endings)
        for before, index in pairwise([-1, *starts]):
            if 1 in self.bars[index].endings:
                continue
            if before < 0 or not self.bars[index - 1].repeat_times:
                raise MistakeAt(self._endings[index], "write endings like |1 c d :|2 e f |")
            for bar in self.bars[before:index]:
                bar.endings = self.bars[before].endings
        if starts and not any(bar.repeat_times for bar in self.bars[max(starts[-1] - 1, 0) :]):
            raise MistakeAt(self._endings[starts[-1]], "this ending needs a :| after it")
        return self.bars[:count]

    def _is_passed(self, index: int, quarters: float) -> bool:
        """Whether some voice has gone beyond a place."""
        return len(self.bars) > index + 1 or self._filled_quarters[index] > quarters + SAME_PLACE_QUARTERS

    def _wrong_length(self, index: int, typed_quarters: float) -> str:
        (beats, unit), length = self._metres[index], self.bars[index].length_quarters
        wanted = "another voice has" if self._lacking_quarters(index) else f"{beats}/{unit} needs"
        advice = "shorten a note or add a |" if typed_quarters > length else "add notes, or fill it with _"
        held = f"{typed_quarters:.4g} quarter note{'' if isclose(typed_quarters, 1) else 's'}"
        return f"bar {self.number(index)} holds {held}, but {wanted} {length:.4g}: {advice}"

    def _full_quarters(self, index: int) -> float:
        beats, unit = self._metres[index]
        return 4 * beats / unit

    def _lacking_quarters(self, index: int) -> float:
        return self._full_quarters(index) - self.bars[index].length_quarters


def _signs(text: str) -> tuple[bool, int, bool, tuple[int, ...]]:
    """Whether a bar line closes a repeat, how often that is played, whether it opens one, and its ending."""
    count = re.search(r"x(\d+)", text.lower())
    after = text[count.end() :] if count else text
    numbers = tuple(int(digit) for digit in after if digit.isdigit())
    return text[0] == ":", int(count[1]) if count else 2, ":" in text[1:], numbers
