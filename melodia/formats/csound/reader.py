"""Reading a .sco or a .csd."""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.formats.csound.arithmetic import number_of
from melodia.formats.csound.document import Document, Passage, split_document
from melodia.formats.csound.effects import with_effects
from melodia.formats.csound.loops import unrolled
from melodia.formats.csound.macros import Line, Preprocessor
from melodia.formats.csound.orchestra import may_read, split_orchestra
from melodia.formats.csound.probing import probe
from melodia.formats.csound.sketch import Studio
from melodia.formats.csound.statement import Statement
from melodia.formats.csound.statements import MAX_NOTE_FIELDS, Section, read_sections
from melodia.formats.music5.reader import is_music5, parse_music5
from melodia.formats.notelist.fields import Instrument, Reading
from melodia.formats.notelist.guessing import guess_from_values, guess_full_scale
from melodia.formats.notelist.overrides import Overrides, read_overrides
from melodia.formats.notelist.piece import Piece, describe, find_players
from melodia.formats.notelist.scoring import build_score
from melodia.formats.notelist.tempo import SLOWEST_BPM, TempoCurve
from melodia.formats.notelist.text import plain_lines, read_source
from melodia.formats.notelist.timeline import Timeline
from melodia.score import Score
from melodia.table import Bools, Floats

FIRST_FREE_FIELD = 4
FIELD_JOINT = "\0"  # no score holds one


class CsoundText(NamedTuple):
    """A score's statements in columns, which take little memory, and what surrounds them."""

    document: Document
    letters: list[str]
    fields: list[str]  # joined by FIELD_JOINT
    endings: list[str]  # any closing ! and comment
    is_timed: list[bool]  # these are the timeline's rows
    after_end: list[Line]
    score_includes: list[Path]
    orchestra_includes: list[Path]


@collector_paused()
def read_csound(path: Path, *, fields: str | None = None, allow_includes: bool = False) -> Score:
    """Read a .csd, or a .sco with the .orc beside it. A .sco that holds a MUSIC V list is read as one.

    `fields` overrides the guesses at pitch and amplitude. `allow_includes` lets #include leave the folder.
    """
    text, overrides = read_source(path), read_overrides(fields)
    if not text.strip():
        raise MelodiaError(f"{path}: is empty")
    if is_music5(text):
        return parse_music5(path, text, overrides)
    piece, notices, source = _understood(split_document(path, text), overrides, allow_includes)
    return build_score(piece, path.stem, notices, source)


def _understood(
    document: Document, overrides: Overrides, allow_includes: bool
) -> tuple[Piece, list[str], CsoundText]:
    path = document.score.path
    preprocessor = Preprocessor(path, document.macros("smacro"), is_score=True, allow_includes=allow_includes)
    lines, after_end = unrolled(_expanded(preprocessor, document.score))
    score_includes = preprocessor.included
    sections, notices = read_sections(lines)
    del lines  # a sixth of the peak memory
    timeline, timed = _timeline(sections, document.forced_tempo)

    preprocessor = Preprocessor(
        path, document.macros("omacro"), is_score=False, allow_includes=allow_includes
    )
    with np.errstate(all="ignore"):
        studio = _studio(preprocessor, document, timed, notices)

        def guess(instrument: Instrument) -> Reading:
            if studio is None or instrument.name not in studio.orchestra.instruments:
                return guess_from_values(instrument)
            try:
                reading = probe(studio, instrument)
            except RecursionError:
                return Reading()
            return reading if studio.steps_left >= 0 else Reading()

        fields_by_row, rows_by_name = [statement.fields for statement in timed], _rows_by_name(timed)
        players = find_players(timeline, fields_by_row, rows_by_name, FIRST_FREE_FIELD, guess, overrides)
        players, echoes_s = with_effects(studio, players) if studio else (players, [])
    full_scale = studio.full_scale if studio else guess_full_scale(players, 32768)
    piece = Piece(timeline, players, full_scale, *_holds(timeline, timed), echoes_s)
    unread = _ignoring_spare(studio, timed)
    for note in timed if unread else ():
        note.fields += note.spare if note.fields[0] in unread else ()
    statements = [statement for section in sections for statement in section.statements]
    source = CsoundText(
        document,
        [s.letter for s in statements],
        [FIELD_JOINT.join(s.fields) for s in statements],
        [" !" * s.is_closed + (s.comment and " " * bool(s.letter) + s.comment) for s in statements],
        [s.letter == "i" or s.is_timed for s in statements],
        after_end,
        score_includes,
        preprocessor.included,
    )
    return piece, notices + describe(players, overrides), source


def included_files(path: Path) -> list[Path]:
    """The files in its folder that a score includes, however deeply, up to any error."""
    included: list[Path] = []
    with suppress(MelodiaError, OSError):  # rendering it will say why
        if path.is_file() and "#include" in (text := read_source(path)):
            document = split_document(path, text)
            preprocessor = Preprocessor(path, document.macros("smacro"), is_score=True, allow_includes=False)
            included = preprocessor.included
            _expanded(preprocessor, document.score)
    is_circle = any(part.resolve() == path.resolve() for part in set(included))
    return [] if is_circle else included


def _expanded(preprocessor: Preprocessor, passage: Passage) -> list[Line]:
    return preprocessor.lines(plain_lines(passage.text).rstrip("\0\x1a"), passage.path, passage.first_line)


def _timeline(sections: list[Section], forced_bpm: float) -> tuple[Timeline, list[Statement]]:
    rows = [[s for s in section.statements if s.letter == "i" or s.is_timed] for section in sections]
    tempos = [
        TempoCurve([0], [forced_bpm]) if forced_bpm >= SLOWEST_BPM else section.tempo for section in sections
    ]
    timed = [*chain.from_iterable(rows)]
    section = np.repeat(np.arange(len(rows)), [*map(len, rows)])
    return Timeline(tempos, section, [s.start for s in timed], [s.length for s in timed]), timed


def _rows_by_name(timed: list[Statement]) -> dict[str, list[int]]:
    """The rows of each instrument's notes."""
    by_name: dict[str, list[int]] = {}
    by_p1: dict[str, list[int]] = {}
    for row, statement in enumerate(timed):
        if statement.letter == "i":
            if (p1 := statement.fields[0]) not in by_p1:
                name = str(statement.instrument).strip('"')
                by_p1[p1] = [] if statement.stops_note else by_name.setdefault(name, [])
            by_p1[p1].append(row)
    return by_name


def _studio(
    preprocessor: Preprocessor, document: Document, timed: list[Statement], notices: list[str]
) -> Studio | None:
    """The orchestra, ready to be probed. One that cannot be read only costs the better guess."""
    if document.orchestra is None:
        return None
    if document.orchestra.path.stem.lower() != document.score.path.stem.lower():
        notices.append(
            f"taking {document.orchestra.path.name}, the folder's only orchestra, for this score's"
        )
    tables = {
        number_of(s.fields[0]): np.array([*map(number_of, s.fields[4:])] if routine == -2 else [])
        for s in timed
        if s.letter == "f" and len(s.fields) > 3 and (routine := number_of(s.fields[3])) < 0
    }
    try:
        orchestra = split_orchestra([line.text for line in _expanded(preprocessor, document.orchestra)])
        return Studio(orchestra, tables, document.forced_full_scale)
    except (MelodiaError, RecursionError) as error:
        notices.append(f"the orchestra was not read: {error}")
        return None


def _holds(timeline: Timeline, timed: list[Statement]) -> tuple[Floats, Bools]:
    """How many beats each row sounds, and which rows are held notes or take one over."""
    left = np.diff(timeline.section_beats)[timeline.section] - timeline.start_beats
    beats = np.where(timeline.has_end, np.abs(timeline.length_beats), np.maximum(left, 1))
    is_tied = timeline.length_beats < 0
    if not is_tied.any():
        return beats, is_tied
    beats[is_tied] = np.maximum(beats, left)[is_tied]
    holding: dict[tuple[int, float | str], int] = {}
    stops_first = np.array([not statement.stops_note for statement in timed])
    for row in np.lexsort((stops_first, timeline.start_s)).tolist():
        event = timed[row]
        if event.letter in "id":
            voice = (int(timeline.section[row]), event.voice)
            if (held := holding.pop(voice, None)) is not None:
                beats[held], is_tied[row] = event.start - timed[held].start, True
            if event.length < 0 and not event.stops_note:
                holding[voice] = row
    return beats, is_tied


def _ignoring_spare(studio: Studio | None, timed: list[Statement]) -> frozenset[str]:
    """The named instruments that would ignore their notes' spare fields."""
    fewest: dict[str, int] = {}
    for note in timed:
        if note.spare:
            fewest[note.fields[0]] = min(len(note.fields), fewest.get(note.fields[0], len(note.fields)))
    bodies = studio.orchestra.instruments if studio else {}
    return frozenset(
        name
        for name, count in fewest.items()
        if (body := bodies.get(name.strip('"'))) and not may_read(body, range(count + 1, MAX_NOTE_FIELDS + 1))
    )
