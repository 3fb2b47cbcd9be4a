"""One voice's way through the bars, with its open ties and slurs."""

from melodia.formats.notation.written import SAME_PLACE_QUARTERS, Bar, Direction, Figure, Note, Sign
from melodia.formats.text.bars import Bars
from melodia.formats.text.strokes import MAX_NESTING, Stroke
from melodia.formats.text.tokens import MistakeAt, Token
from melodia.notes import Mark

VOICES_PER_HAND = 9


class Voice:
    """Stays in a full bar until a bar line or another note comes, so that signs can stand at its end."""

    def __init__(self, name: str, bars: Bars) -> None:
        self.bars = bars
        self.staff = 1 if name[0] == "r" else 2
        self.number = (self.staff - 1) * VOICES_PER_HAND + int(name[2:] or 1)
        self.index, self.offset_quarters = 0, 0.0
        self.last_index = -1  # the bar of the last note or rest
        self._typed_from, self._typed_quarters = 0, 0.0  # the bar and the length since the last bar line
        self._line = 0
        self._last_bar_line: Token | None = None
        self._grace_count = 0
        self._grace: Token | None = None
        self._tied: set[int] = set()
        self._tie: Token | None = None  # where the tied pitches were typed
        self._slurs: list[Token] = []  # open ones, each numbered by its depth
        self._started_slurs = 0  # how many of them have their first note
        self._last_head: tuple[list[Note], int] | None = None
        self._before_endings: tuple[set[int], int] = set(), 0  # ties and slurs that lead into each ending
        self._from_ending: tuple[set[int], int] = set(), 0

    def bar(self, token: Token) -> Bar:
        """The bar that the voice is in."""
        return self.bars.at(self.index, token)

    def leave_full_bar(self, token: Token) -> None:
        """Move on to the bar in which the next note will start."""
        while self.offset_quarters > (length := self.bar(token).length_quarters) - SAME_PLACE_QUARTERS:
            over = self.offset_quarters - length
            self.index, self.offset_quarters = self.index + 1, over if over > SAME_PLACE_QUARTERS else 0.0

    def place(self, stroke: Stroke) -> None:
        """Add a note, chord or rest."""
        token = stroke.token
        self.leave_full_bar(token)
        if token.line != self._line and not self.offset_quarters:  # a line's end may stand for a bar line
            self._typed_from, self._typed_quarters = self.index, 0.0
        bar = self.bars.bars[self.index]
        quarters = bar.length_quarters - self.offset_quarters if stroke.quarters is None else stroke.quarters
        self._grace_count = 0 if quarters else self._grace_count + 1
        self._grace = None if quarters else token
        self._add_heads(stroke, quarters, bar.notes)
        if not stroke.heads and stroke.marks == Mark.FERMATA:
            bar.directions.append(Direction(self.offset_quarters, Sign.FERMATA, quarters))
        self.offset_quarters += quarters
        self._typed_quarters += quarters
        self.bars.fill(self.index, self.offset_quarters)
        self._line, self._last_bar_line, self.last_index = token.line, None, self.index

    def slur(self, token: Token) -> None:
        """Open a slur on the next note, or close one on the last."""
        if token.text == "(":
            if len(self._slurs) == MAX_NESTING:
                raise MistakeAt(self._slurs[0], f"this slur has {MAX_NESTING} more open inside it: add a )")
            self._slurs.append(token)
            return
        if not self._last_head or not (self._slurs or self._from_ending[1]):
            raise MistakeAt(token, "this ) closes no slur in its voice: remove it, or add a (")
        if len(self._slurs) > self._started_slurs:
            raise MistakeAt(token, "this slur holds no note")
        if self._slurs:
            self._slurs.pop()
            number = self._started_slurs = len(self._slurs)
        else:
            number = self._from_ending[1] - 1
            self._from_ending = self._from_ending[0], number
        notes, row = self._last_head
        notes[row] = notes[row]._replace(ends_slurs=(*notes[row].ends_slurs, number))

    def pass_bar_line(self, token: Token) -> None:
        """Check the bar that ends here, and record any repeat signs."""
        last = self._last_bar_line
        if self._typed_quarters:
            self.bars.check(self._typed_from, self._typed_quarters, token)
            self.index, self.offset_quarters = self._typed_from + 1, 0.0
        elif last and last.line == token.line and last.text == token.text == "|":
            raise MistakeAt(token, "this bar is empty: write _ for a bar's rest")
        self._typed_from, self._typed_quarters, self._last_bar_line = self.index, 0.0, token
        endings = () if token.text == "|" else self.bars.mark(self.index, token)
        if 1 in endings:
            self._before_endings = self._tied, self._started_slurs
        elif endings:
            self._from_ending = self._before_endings

    def go_to(self, token: Token) -> None:
        """Rest until the bar that "@12" names."""
        self.leave_full_bar(token)
        index = int(token.text[1:]) - self.bars.number(0)
        if (index, 0) < (self.index, self.offset_quarters):
            raise MistakeAt(token, f"this voice is in bar {self.bars.number(self.index)} already")
        if index > self.index:
            self._end_ties(set())
            self.bars.fill(index - 1, self.bars.at(index - 1, token).length_quarters)
        self.index = self._typed_from = index
        self.offset_quarters = self._typed_quarters = 0.0

    def finish(self) -> None:
        """Refuse whatever is still open at the end of the text."""
        self._end_ties(set())
        if self._slurs:
            raise MistakeAt(self._slurs[-1], "this slur is never closed: add a ) after its last note")
        if self._grace:
            raise MistakeAt(self._grace, "a grace note needs a main note after it")

    def _end_ties(self, pitches: set[int]) -> None:
        if self._tie and self._tied and not self._tied & pitches:
            raise MistakeAt(self._tie, "a tie needs the same pitch next in its voice; a slur is (c d)")

    def _add_heads(self, stroke: Stroke, quarters: float, notes: list[Note]) -> None:
        if self._tied:
            self._end_ties({head.pitch for head in stroke.heads})
        tied_into = self._tied | self._from_ending[0]
        self._from_ending = set(), self._from_ending[1]
        self._tied = {head.pitch for head in stroke.heads if head.is_tied or stroke.is_tied}
        self._tie = stroke.token
        for head in stroke.heads:
            self._last_head = notes, len(notes)
            is_top = head is stroke.heads[-1]
            notes.append(
                Note(
                    self.offset_quarters,
                    quarters,
                    head.pitch,
                    head.step % 7,
                    staff=self.staff,
                    voice=self.number,
                    marks=stroke.marks,
                    starts_tie=head.is_tied or stroke.is_tied,
                    ends_tie=head.pitch in tied_into,
                    starts_slurs=tuple(range(self._started_slurs, len(self._slurs))) if is_top else (),
                    grace_rank=self._grace_count,
                    ornament=stroke.ornament if is_top or _is_tremolo(stroke) else None,
                )
            )
        if stroke.heads:
            self._started_slurs = len(self._slurs)


def _is_tremolo(stroke: Stroke) -> bool:
    return stroke.ornament is not None and stroke.ornament.figure is Figure.TREMOLO
