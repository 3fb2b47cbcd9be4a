"""Reads Humdrum files with **kern spines."""

import re
from pathlib import Path

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.files import read_text
from melodia.formats.notation.kern.spines import Spine, assign_parts, rearranged
from melodia.formats.notation.kern.tokens import read_chord
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.realise import realise
from melodia.formats.notation.words import directions_in, mark_jumps
from melodia.formats.notation.written import Bar, Direction, Lyric, Note, Sheet, Sign, plain_line
from melodia.score import Key, Part, Score

MAX_SPINES = 256
MAX_CELLS = 10_000_000
_HAIRPINS = {"<": Sign.CRESCENDO, ">": Sign.DIMINUENDO, "[": Sign.HAIRPIN_END, "]": Sign.HAIRPIN_END}
_PEDALS = {"*ped": Sign.PEDAL_DOWN, "*Xped": Sign.PEDAL_UP}
_PHRASE_LEVEL = 5


@collector_paused()
def read_kern(path: Path) -> Score:
    """The score in a .krn file, with its repeats unfolded and its signs played out."""
    text, reader, place = read_text(path), _Reader(), ""
    try:
        if text.count("\n") + text.count("\t") > MAX_CELLS:
            raise MelodiaError(f"more cells than the limit of {MAX_CELLS:,}")
        check_size(notes=re.subn(r"[0-9]\.*[a-gA-G]", "", text)[1])
        for line_number, line in enumerate(text.split("\n"), 1):
            if line := line.strip():
                place = f":{line_number}"
                reader.read(line)
        place = ""
        return realise(reader.sheet())
    except MelodiaError as error:
        raise MelodiaError(f"{path}{place}: {error}") from error


class _Reader:
    def __init__(self) -> None:
        self.spines: list[Spine] = []
        self.parts: list[Part] = []
        self.bars = [Bar()]
        self.title = ""
        self.has_music = False
        self.note_count = 0
        self.key = Key(0.0, 0)
        self.sections: list[tuple[str, int]] = []  # each label and its first bar
        self.expansion: list[str] = []

    @property
    def now(self) -> float:
        """Where in the bar the next note can start."""
        return min((spine.free_at_quarters for spine in self.spines if spine.kind == "**kern"), default=0.0)

    def read(self, line: str) -> None:
        tokens = list(filter(None, map(str.strip, line.split("\t"))))
        if len(tokens) > MAX_SPINES:
            raise MelodiaError(f"more spines than the limit of {MAX_SPINES}")
        if line.startswith("!"):
            self._read_comment(line, tokens)
        elif line.startswith("**") and not self.spines:
            self._start(tokens)
        elif not self.spines:
            return
        elif len(tokens) != len(self.spines):
            raise MelodiaError(
                f"{len(tokens)} columns where {len(self.spines)} are open; separate them with tabs"
            )
        elif line.startswith("*"):
            self._read_interpretations(tokens)
        elif line.startswith("="):
            self._read_bar_line(tokens[0])
        else:
            self._read_data(tokens)

    def sheet(self) -> Sheet:
        if not self.has_music:
            raise MelodiaError("not a kern score: no line starts a **kern spine")
        self._end_bar()
        bars = self.bars[:-1]
        if bars:  # what stands after the last bar line
            bars[-1].directions += [
                d._replace(offset_quarters=bars[-1].length_quarters) for d in self.bars[-1].directions
            ]
        stops = [first for _, first in self.sections[1:]] + [len(bars)]
        spans = {
            label: range(first, stop) for (label, first), stop in zip(self.sections, stops, strict=False)
        }
        order = None
        if self.expansion and set(self.expansion) <= set(spans):
            order = [range(self.sections[0][1]), *(spans[label] for label in self.expansion)]
        return Sheet(bars, tuple(self.parts) or (Part(),), self.title, passages=order)

    def _start(self, tokens: list[str]) -> None:
        if any(token.count("**") != 1 or not token.startswith("**") for token in tokens):
            raise MelodiaError("columns must be separated by tabs")
        if self.parts:
            raise MelodiaError("a second piece starts here; put each in a file of its own")
        self.spines = [Spine(token.lower()) for token in tokens]
        self.has_music |= any(spine.kind == "**kern" for spine in self.spines)

    def _read_comment(self, line: str, tokens: list[str]) -> None:
        bar, text = self.bars[-1], line.partition(":")[2]
        if line.startswith("!!!OTL"):
            self.title = self.title or plain_line(text)
        elif line.startswith("!!!OMD") and (self.spines or not self.parts):
            bar.directions += directions_in(text, self.now)
        for token in tokens:
            if words := re.match(r"!!?LO:(?:TX|HP|DY):(?:.*:)?t=([^:]*)", token):
                bar.directions += directions_in(words[1], self.now)
                mark_jumps(words[1], bar)

    def _read_interpretations(self, tokens: list[str]) -> None:
        if not self.parts and {"*^", "*+", "*x"} & set(tokens):
            self.parts = assign_parts(self.spines)
        if label := next((token[2:] for token in tokens if token.startswith("*>")), ""):
            if label.startswith("["):
                self.expansion = label.strip("[]").replace(" ", "").split(",")
            elif "[" not in label:
                self._end_bar()
                self.sections.append((label, len(self.bars) - 1))
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.kind == "**kern" and token != "*":
                spine.describe(token)
                self._read_interpretation(token, spine)
        if set(tokens) == {"*-"}:
            self._end_bar()
        self.spines = rearranged(self.spines, tokens)

    def _read_interpretation(self, token: str, spine: Spine) -> None:
        bar = self.bars[-1]
        if metre := re.fullmatch(r"\*M([1-9][0-9]{0,2})/([0-9]{1,3})", token):
            beats, unit = int(metre[1]), int(metre[2])
            bar.metre = (beats, unit) if unit else (2 * beats, 1)  # 0 is a breve
        elif tempo := re.match(r"\*MM([1-9][0-9]{0,3}(?:\.[0-9]+)?)", token):
            bar.directions.append(Direction(self.now, Sign.TEMPO, float(tempo[1])))
        elif token in _PEDALS:
            bar.directions.append(Direction(self.now, _PEDALS[token], part=spine.part))
        elif token.startswith("*k[") or re.match(r"\*[a-gA-G][#-]?:", token):
            if token[1] == "k":
                self.key = self.key._replace(sharps=max(min(token.count("#") - token.count("-"), 7), -7))
            else:
                self.key = self.key._replace(is_minor=token[1].islower())
            bar.keys = [self.key._replace(onset_quarters=self.now)]

    def _read_bar_line(self, token: str) -> None:
        self._end_bar()
        if len(self.bars) > 1:
            ended = self.bars[-2]
            ended.repeat_times = 2 if re.search(r":[|!]", token) else ended.repeat_times
            if ";" in token:
                ended.directions.append(Direction(ended.length_quarters, Sign.FERMATA))
        self.bars[-1].starts_repeat |= bool(re.search(r"[|!]:", token))

    def _end_bar(self) -> None:
        """Start a new bar, unless this one is still empty. A note may last beyond the bar line."""
        ends = [spine.free_at_quarters for spine in self.spines if spine.free_at_quarters > 0]
        bar = self.bars[-1]
        if ends:
            latest_onset = bar.notes[-1].offset_quarters if bar.notes else 0.0
            bar.length_quarters = min((end for end in ends if end > latest_onset), default=max(ends))
            for spine in self.spines:
                spine.free_at_quarters = max(round(spine.free_at_quarters - bar.length_quarters, 9), 0.0)
            check_size(bars=len(self.bars))
            self.bars.append(Bar())

    def _read_data(self, tokens: list[str]) -> None:
        self.parts = self.parts or assign_parts(self.spines)
        bar = self.bars[-1]
        given = [(spine, token) for spine, token in zip(self.spines, tokens, strict=True) if token != "."]
        free_at = [spine.free_at_quarters for spine, _ in given if spine.kind == "**kern"]
        at = max(free_at) if free_at else self.now
        for spine, token in given:
            if spine.kind == "**kern":
                self._read_chord(token, spine, at)
            elif spine.kind in ("**dynam", "**dyn"):
                bar.directions += directions_in(token, at, spine.part)
                bar.directions += [
                    Direction(at, _HAIRPINS[s], part=spine.part) for s in token[:20] if s in _HAIRPINS
                ]
            elif spine.kind in ("**text", "**silbe") and token != "|":
                bar.lyrics.append(
                    Lyric(at, token.strip("-") + ("" if token.endswith("-") else " "), spine.part)
                )

    def _read_chord(self, text: str, spine: Spine, at: float) -> None:
        bar = self.bars[-1]
        chord = read_chord(text)
        quarters, notes, opened, closed = chord.quarters, chord.notes, chord.opened_slurs, chord.closed_slurs
        spine.free_at_quarters = at + quarters
        spine.grace_rank = 0 if quarters else spine.grace_rank + 1
        starts, ends = spine.number_slurs(opened, closed) if opened or closed else ((), ())
        for note in notes:
            note = Note._make((at, *note[1:4], spine.part, spine.staff, spine.voice, *note[7:]))
            if starts or ends or spine.grace_rank or note.starts_glissando or note.ends_glissando:
                note = note._replace(
                    grace_rank=spine.grace_rank,
                    starts_slurs=starts,
                    ends_slurs=ends,
                    starts_glissando=spine.voice * note.starts_glissando,
                    ends_glissando=spine.voice * note.ends_glissando,
                )
                starts = ends = ()
            bar.notes.append(note)
        self.note_count += len(notes)
        check_size(notes=self.note_count)
        if ";" in text and not (notes and notes[0].marks):
            bar.directions.append(Direction(at, Sign.FERMATA, quarters))
        if "," in text:
            bar.directions.append(Direction(at + quarters, Sign.BREATH, 0.0, spine.part, spine.staff))
        if "{" in text:
            bar.directions.append(Direction(at, Sign.PHRASE_START, _PHRASE_LEVEL, spine.part, spine.staff))
        if "}" in text:
            bar.directions.append(
                Direction(at + quarters, Sign.PHRASE_END, _PHRASE_LEVEL, spine.part, spine.staff)
            )
