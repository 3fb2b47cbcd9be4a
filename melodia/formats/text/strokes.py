"""Works out each typed note, chord and rest: its pitches, length and marks."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from melodia.formats.notation.written import LETTER_SEMITONES, LETTERS, Ornament
from melodia.formats.text.tokens import PITCH, MistakeAt, Token, quoted
from melodia.formats.text.words import FIGURES, MARKS, is_jump
from melodia.notes import Mark
from melodia.score import MAX_NOTES

MAX_NESTING = 8
MAX_SIGNS = 3 * MAX_NOTES
MAX_CHORD_NOTES = 128
SHORTEST_QUARTERS = 1 / 256
NOTE_VALUES = (1, 2, 4, 8, 16, 32, 64, 128)

_HEAD = re.compile(rf"{PITCH}(~?)")
_FIRST_STEP = {"r": 7 * 4 + 3, "l": 7 * 3 + 3}  # F, whose nearest C to B all lie in its own octave


class Head(NamedTuple):
    """One pitch of a note or chord."""

    pitch: int
    step: int  # white keys above C0
    is_tied: bool


class Stroke(NamedTuple):
    """A note, a chord, or without heads a rest."""

    token: Token
    heads: tuple[Head, ...]
    quarters: float | None  # 0 for a grace note; None rests until the bar is full
    marks: int = 0
    ornament: Ornament | None = None
    is_tied: bool = False  # as a whole


class _Group(NamedTuple):
    """An open pair of braces."""

    token: Token
    first_item: int
    scale: float  # of lengths, with the groups around it; 0 for grace notes
    quarters_before: float


def with_strokes(tokens: Iterable[Token]) -> list[Token | Stroke]:
    """The tokens with notes, marks and groups turned into strokes, and each *N written out."""
    reader = _StrokeReader()
    for token in tokens:
        reader.read(token)
    reader.finish_voice()
    return reader.items


def note_value_quarters(text: str, token: Token) -> float:
    """The length of a value such as "8" or "4.."."""
    number = text.rstrip(".")
    if int(number) not in NOTE_VALUES:
        raise MistakeAt(
            token, f"/{number} is no note value: use 1, 2, 4 ... 128, and 3{{c d e}} for a triplet"
        )
    return 4 / int(number) * (2 - 0.5 ** (len(text) - len(number)))


class _StrokeReader:
    def __init__(self) -> None:
        self.items: list[Token | Stroke] = []
        self.note_count = self.sign_count = 0
        self.voice = "rh"
        self.step, self.quarters = _FIRST_STEP["r"], 1.0  # what the voice's next note goes by
        self.other_voices: dict[str, tuple[int, float]] = {}
        self.groups: list[_Group] = []
        self.waiting: list[Token] = []  # words for the next note
        self.last_stroke: int | None = None  # the item that a mark would belong to
        self.repeatable: int | None = None  # the first item that *N would repeat
        self.stroke_end = (0, 0)  # line and column just past the last stroke and what touches it

    def read(self, token: Token) -> None:
        kind = token.kind
        touches = self.last_stroke is not None and (token.line, token.column) == self.stroke_end
        if kind == "stroke":
            self._add_stroke(token)
        elif kind == "mark":
            self._mark(token)
        elif kind == "word":
            self._add_word(token, touches)
        elif kind == "times":
            self._repeat(token)
        elif kind == "open":
            self._open(token)
        elif kind == "close":
            self._close(token)
        else:
            if kind == "voice":
                self._change_voice(token.text.lower().removesuffix("1"))
                token = token._replace(text=self.voice)
            if token.text != ")":
                self.last_stroke = self.repeatable = None
            self.items.append(token)
        if kind == "stroke" or touches:
            self.stroke_end = token.line, token.column + len(token.text)
        self.sign_count += 1
        self._check_size(token)

    def finish_voice(self) -> None:
        if self.groups:
            raise MistakeAt(self.groups[-1].token, "this { is never closed: add a }")
        if self.waiting:
            raise MistakeAt(self.waiting[0], f"{self.waiting[0].text} needs a note after it")

    def _change_voice(self, name: str) -> None:
        self.finish_voice()
        self.other_voices[self.voice] = self.step, self.quarters
        self.voice = name
        self.step, self.quarters = self.other_voices.get(name, (_FIRST_STEP[name[0]], 1.0))

    def _check_size(self, token: Token) -> None:
        if self.note_count > MAX_NOTES or self.sign_count > MAX_SIGNS:
            raise MistakeAt(token, f"more than the limit of {MAX_NOTES:,} notes or {MAX_SIGNS:,} signs")

    def _add_stroke(self, token: Token) -> None:
        text = token.text.lower()
        names, value = (text, "") if text.endswith("]") or "/" not in text else text.rsplit("/", 1)
        if value:
            self.quarters = note_value_quarters(value, token)
        try:
            heads = () if names in ("r", "_") else _heads(names, self.step)
        except ValueError as error:
            raise MistakeAt(token, error) from None
        quarters = self.quarters * (self.groups[-1].scale if self.groups else 1)
        if heads:
            self.step = heads[0].step
        elif not quarters:
            raise MistakeAt(token, "a rest cannot be a grace note")
        if 0 < quarters < SHORTEST_QUARTERS:
            raise MistakeAt(token, "shorter than the limit of 1/256 of a quarter note")
        self.note_count += len(heads)
        self.last_stroke = self.repeatable = len(self.items)
        self.items.append(Stroke(token, heads, None if names == "_" else quarters))
        while self.waiting:
            self._mark(self.waiting.pop())

    def _mark(self, token: Token) -> None:
        stroke = None if self.last_stroke is None else self.items[self.last_stroke]
        if self.last_stroke is None or not isinstance(stroke, Stroke):
            advice = "a hairpin is !>" if token.text == ">" else f"write c{token.text}"
            raise MistakeAt(token, f"{token.text} must follow its note: {advice}")
        sign = token.text.lower()
        if not stroke.heads and MARKS.get(sign) != Mark.FERMATA:
            raise MistakeAt(token, f"{token.text} cannot stand on a rest")
        if sign == "~":
            stroke = stroke._replace(is_tied=True)
        elif sign in FIGURES:
            stroke = stroke._replace(ornament=Ornament(FIGURES[sign]))
        else:
            stroke = stroke._replace(marks=stroke.marks | int(MARKS[sign]))
        self.items[self.last_stroke] = stroke

    def _add_word(self, token: Token, touches_stroke: bool) -> None:
        is_for_note = token.text.lower() in MARKS or token.text.lower() in FIGURES
        if is_for_note and touches_stroke:
            self._mark(token)
        elif is_for_note:
            self.waiting.append(token)
        elif touches_stroke and self.last_stroke is not None and not is_jump(token.text):
            self.items.insert(self.last_stroke, token)
            self.last_stroke = self.repeatable = self.last_stroke + 1
        else:
            self.items.append(token)
            self.last_stroke = self.repeatable = None

    def _open(self, token: Token) -> None:
        if len(self.groups) == MAX_NESTING:
            raise MistakeAt(token, f"groups lie deeper than the limit of {MAX_NESTING}")
        scale = _group_scale(token) * (self.groups[-1].scale if self.groups else 1)
        self.groups.append(_Group(token, len(self.items), scale, self.quarters))
        self.last_stroke = self.repeatable = None

    def _close(self, token: Token) -> None:
        if not self.groups:
            raise MistakeAt(token, "this } closes nothing: remove it, or add a {")
        group = self.groups.pop()
        self.repeatable = group.first_item
        if not group.scale:  # a grace note's value does not carry on to its main note
            self.quarters = group.quarters_before

    def _repeat(self, token: Token) -> None:
        if self.repeatable is None:
            raise MistakeAt(token, "* must follow a note, a chord or a {group}")
        again, passage = int(token.text[1:]) - 1, self.items[self.repeatable :]
        if again < 0:
            raise MistakeAt(token, "*0 plays nothing: use 1 or more")
        self.note_count += again * sum(len(item.heads) for item in passage if isinstance(item, Stroke))
        self.sign_count += again * len(passage)
        self._check_size(token)
        self.items += passage * again
        self.repeatable = None
        if self.last_stroke is not None:
            self.last_stroke += again * len(passage)


def _group_scale(token: Token) -> float:
    """What a group does to lengths: 3{ } fits three notes in the time of two, and 2{ } two in three."""
    label = token.text[:-1]
    if not label[:1].isdigit():
        return 0.0 if label else 1.0
    count, *given = (int(number) for number in label.split(":"))
    if count < 2 or given == [0]:
        raise MistakeAt(token, f"{label} is no tuplet: write 3{{c d e}} or 5:4{{c d e f g}}")
    below = 1 << (count.bit_length() - 1)
    return (given[0] if given else below if below < count else max(3, count * 3 // 4)) / count


@lru_cache(maxsize=4096)
def _heads(names: str, step: int) -> tuple[Head, ...]:
    """The pitches of a note or chord. The first lies nearest to `step`, and each other one above the last."""
    words = names.strip("[]").replace(",", " ").split()
    if not 0 < len(words) <= MAX_CHORD_NOTES:
        raise ValueError(f"a chord holds from 1 to {MAX_CHORD_NOTES} notes, as in [c e g]")
    heads = []
    lowest = step - 3
    for word in words:
        match = _HEAD.fullmatch(word)
        if not match or not word.isascii():
            raise ValueError(
                f"{quoted(word)} is no pitch: write a chord like [c4 eb g]/4, with marks after it"
            )
        name, sign, octave, tie = match.groups("")
        letter = LETTERS.index(name.upper())
        step = 7 * int(octave) + letter if octave else lowest + (letter - lowest) % 7
        pitch = 12 * (step // 7 + 1) + LETTER_SEMITONES[letter] + sign.count("#") - sign.count("b")
        if not 0 <= pitch <= 127:
            raise ValueError(f"{name}{sign}{step // 7} is outside MIDI's range: give its octave, as in c4")
        heads.append(Head(pitch, step, bool(tie)))
        lowest = step + 1
    return tuple(heads)
