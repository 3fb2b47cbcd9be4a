"""Places the strokes and signs of each voice in the bars, giving a Sheet."""

from collections.abc import Iterable

from melodia.chord_symbols import parse_chord
from melodia.errors import MelodiaError
from melodia.formats.notation.words import mark_jumps
from melodia.formats.notation.written import (
    LETTER_SEMITONES,
    LETTERS,
    Bar,
    Direction,
    Sheet,
    Sign,
)
from melodia.formats.text.bars import Bars
from melodia.formats.text.phrases import close_phrases
from melodia.formats.text.settings import (
    name_and_value,
    parse_key,
    parse_metre,
    parse_tempo,
    signature_letters,
)
from melodia.formats.text.strokes import Stroke
from melodia.formats.text.tokens import MistakeAt, Token, blaming, quoted
from melodia.formats.text.voice import Voice
from melodia.formats.text.words import is_jump, signs_of
from melodia.score import ChordSymbol, Part

PIANO_KEYS = range(21, 109)


def lay_out(items: Iterable[Token | Stroke]) -> Sheet:
    """The written piece, with every bar checked."""
    page = _Page()
    for item in items:
        if isinstance(item, Stroke):
            page.place(item)
        else:
            page.read(item)
    return page.finish()


class _Page:
    def __init__(self) -> None:
        self.bars = Bars()
        self.voice = Voice("rh", self.bars)
        self.voices = {"rh": self.voice}
        self.title = ""
        self.waiting: list[Token] = []  # settings, which take effect at the next note
        self.off_keyboard: Token | None = None

    def place(self, stroke: Stroke) -> None:
        for token in self.waiting:
            self._apply_setting(token)
        self.waiting.clear()
        self.voice.place(stroke)
        for head in stroke.heads:
            if head.pitch not in PIANO_KEYS:
                self.off_keyboard = self.off_keyboard or stroke.token

    def read(self, token: Token) -> None:
        if token.kind == "bar":
            self.voice.pass_bar_line(token)
        elif token.kind == "slur":
            self.voice.slur(token)
        elif token.kind == "goto":
            self.voice.go_to(token)
        elif token.kind == "voice":
            if token.text not in self.voices:
                self.voices[token.text] = Voice(token.text, self.bars)
            self.voice = self.voices[token.text]
        elif token.kind == "word":
            with blaming(token):
                self._add_word(token)
        elif token.kind == "symbol":
            with blaming(token):
                chord = parse_chord(token.text[1:-1])
            symbol = ChordSymbol(self.voice.offset_quarters, chord.root, chord.intervals)
            self.voice.bar(token).chords.append(symbol)
        else:
            name, value = name_and_value(token)
            if name == "title":
                self.title = value
            elif name != "composer":
                self.waiting.append(token)

    def finish(self) -> Sheet:
        for voice in self.voices.values():
            voice.finish()
        bars = self.bars.finish()
        if not any(bar.notes for bar in bars):
            raise MelodiaError("holds no notes; a score can be as short as: c d e f | g/1")
        if self.waiting:
            raise MistakeAt(
                self.waiting[0], "no note follows this setting: put it before the music it is for"
            )
        close_phrases(bars)
        notices = [*self._uneven_hands(), *_unused_signature(bars)]
        if token := self.off_keyboard:
            notices.append(
                f"{quoted(token.text)} at line {token.line}, column {token.column} is off the piano: "
                "check its octave (c4 is middle C, and c/8 an eighth note)"
            )
        return Sheet(bars, (Part("Piano"),), self.title, tuple(notices))

    def _apply_setting(self, token: Token) -> None:
        name, value = name_and_value(token)
        self.voice.leave_full_bar(token)
        offset = self.voice.offset_quarters
        with blaming(token):
            if name == "key":
                self.voice.bar(token).keys.append(parse_key(value, offset))
            elif name == "tempo":
                self.voice.bar(token).directions += parse_tempo(value, token, offset)
            elif offset:
                raise MelodiaError("the metre can change only at the start of a bar")
            else:
                self.bars.set_metre(self.voice.index, parse_metre(value), token)

    def _add_word(self, token: Token) -> None:
        word, voice = token.text.lower(), self.voice
        if word in ("!segno", "!coda"):
            voice.leave_full_bar(token)
            if voice.offset_quarters:
                raise MelodiaError(f"put {word} at the start of a bar; || makes a bar line anywhere")
            voice.bar(token).segno |= word == "!segno"
            voice.bar(token).coda |= word == "!coda"
        elif is_jump(word):
            mark_jumps(word, self.bars.at(max(voice.index - (not voice.offset_quarters), 0), token))
        else:
            voice.bar(token).directions += [
                Direction(voice.offset_quarters, sign, value)
                if sign is Sign.PHRASE_START
                else Direction(voice.offset_quarters, sign, value, 0, voice.staff)
                for sign, value in signs_of(word)
            ]

    def _uneven_hands(self) -> list[str]:
        ends = {name: voice.last_index for name, voice in self.voices.items() if name in ("rh", "lh")}
        if len(ends) < 2 or min(ends.values()) < 0 or ends["rh"] == ends["lh"]:
            return []
        return [f"rh ends in bar {self.bars.number(ends['rh'])} but lh in bar {self.bars.number(ends['lh'])}"]


def _unused_signature(bars: list[Bar]) -> list[str]:
    """A reminder for those who expect the key to supply the sharps and flats."""
    keys = [key for bar in bars for key in bar.keys]
    if len(keys) != 1:
        return []
    altered = {LETTERS.index(letter.upper()) for letter in signature_letters(keys[0])}
    notes = [note for bar in bars for note in bar.notes if note.letter in altered]
    if not notes or any(note.pitch % 12 != LETTER_SEMITONES[note.letter] for note in notes):
        return []
    letter = LETTERS[notes[0].letter].lower()
    wanted = letter + ("#" if keys[0].sharps > 0 else "b")
    return [f"every {letter} is natural, since the key alters no note: type {wanted} where you mean it"]
