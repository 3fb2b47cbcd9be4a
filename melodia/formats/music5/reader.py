"""Reading a MUSIC V list."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.formats.music5.cards import TIMED, Card, read_cards
from melodia.formats.music5.wiring import read_wiring
from melodia.formats.notelist.fields import Instrument, Reading
from melodia.formats.notelist.guessing import guess_from_values
from melodia.formats.notelist.overrides import Overrides, read_overrides
from melodia.formats.notelist.piece import Piece, describe, find_players
from melodia.formats.notelist.scoring import build_score
from melodia.formats.notelist.tempo import TempoCurve
from melodia.formats.notelist.text import read_source
from melodia.formats.notelist.timeline import Timeline
from melodia.score import Score

FIRST_FREE_FIELD = 5
USUAL_RATE_HZ = 44100
TWELVE_BITS, SIXTEEN_BITS = 2047, 32767
TEMPO_POINTER, SAMPLE_RATE = 2, 4  # the variables that hold them
_NOTE_CARD = re.compile(r"(?:^|[;\r])[ \t]*+(?:NOT|TER)[A-Z]*+[\s,]++[-+.0-9*][-+.0-9*,\s]*+;", re.I | re.M)
_CSOUND_NOTE = re.compile(r'(?:^|\r)[ \t]*+[if][ \t]*+[-0-9"$]|<CsScore', re.M)


class Music5Text(NamedTuple):
    """A list's statements, and the text after them."""

    cards: list[Card]
    rows: list[int]  # each timeline row's place among the cards
    tail: str
    is_sco: bool


def is_music5(text: str) -> bool:
    """Whether a .sco holds a MUSIC V list: it has NOT or TER statements, and no Csound notes or tables."""
    return not _CSOUND_NOTE.search(text) and bool(_NOTE_CARD.search(text))


def read_music5(path: Path, *, fields: str | None = None) -> Score:
    """Read a MUSIC V list. `fields` overrides the guesses at pitch and amplitude."""
    return parse_music5(path, read_source(path), read_overrides(fields))


@collector_paused()
def parse_music5(path: Path, text: str, overrides: Overrides) -> Score:
    """The score in a MUSIC V list's text."""
    cards, tail = read_cards(path, text)
    rows = [index for index, card in enumerate(cards) if card.code in TIMED and len(card.fields) > 1]
    if not rows:
        raise MelodiaError(f"{path}: not a MUSIC V list: it has no NOT, SEC or TER statement")
    timed = [cards[row] for row in rows]
    variables = _variables(timed, ("SV2",))
    section = np.cumsum([0, *(card.code == "SEC" for card in timed[:-1])])
    lengths = [max(card.number(4), 0) if card.code == "NOT" else 0 for card in timed]
    timeline = Timeline(
        [_tempo(path, variables)] * int(section[-1] + 1), section, [c.number(2) for c in timed], lengths
    )
    rows_by_name: dict[str, list[int]] = {}
    for row, card in enumerate(timed):
        if card.code == "NOT":
            rows_by_name.setdefault(str(int(card.number(3))), []).append(row)
    definitions = _definitions(cards)
    rate_hz = max(_variables(timed, ("SIA", "SI3")).get(SAMPLE_RATE, 0), 0) or USUAL_RATE_HZ

    def guess(instrument: Instrument) -> Reading:
        if instrument.name not in definitions:
            return guess_from_values(instrument)
        listed_at = 10 * int(instrument.name)
        count = min(int(variables.get(listed_at, 0)), 9)
        converted = {int(variables.get(listed_at + 1 + index, 0)) for index in range(count)}
        return read_wiring(definitions[instrument.name], instrument, converted, rate_hz)

    players = find_players(
        timeline, [card.fields for card in timed], rows_by_name, FIRST_FREE_FIELD, guess, overrides
    )
    amplitudes = [p.reading.amplitude.column(p.instrument.values) for p in players if p.reading.amplitude]
    full_scale = (
        SIXTEEN_BITS if any(np.any(column > TWELVE_BITS + 1) for column in amplitudes) else TWELVE_BITS
    )
    piece = Piece(
        timeline, players, full_scale, timeline.length_beats * timeline.has_end, np.zeros(len(timed), bool)
    )
    notices = describe(players, overrides)
    if any(card.code in ("PLF", "PLS") for card in timed):
        notices.append(
            "PLF and PLS call your own Fortran; the notes that it makes or changes are not performed"
        )
    return build_score(
        piece, path.stem, notices, Music5Text(cards, rows, tail, path.suffix.lower() == ".sco")
    )


def _variables(cards: list[Card], codes: tuple[str, ...]) -> dict[int, float]:
    """The variables that some op codes set: P3 is the first one's number, and the values follow."""
    return {
        int(card.number(3)) + offset: float(value)
        for card in cards
        if card.code in codes
        for offset, value in enumerate(card.fields[3:])
    }


def _definitions(cards: list[Card]) -> dict[str, list[Card]]:
    definitions: dict[str, list[Card]] = {}
    units: list[Card] = []
    for card in cards:
        if card.code == "INS":
            units = definitions[str(int(card.number(3)))] = []
        elif card.code == "END":
            units = []
        else:
            units.append(card)
    return definitions


def _tempo(path: Path, variables: dict[int, float]) -> TempoCurve:
    """Times are seconds, unless a variable points at pairs of beat and tempo."""
    at = int(variables.get(TEMPO_POINTER, 0))
    if not at:
        return TempoCurve()
    beats: list[float] = []
    bpm: list[float] = []
    while at + 1 in variables and at in variables and (not beats or variables[at] >= beats[-1]):
        beats.append(variables[at])
        bpm.append(variables[at + 1])
        at += 2
    if beats and beats[0] > 0:
        beats, bpm = [0, *beats], [bpm[0], *bpm]
    # Here the tempo, not the beat's length, changes linearly, so the curve is followed in small steps.
    places = np.arange(8 * len(beats) - 7) / 8
    try:
        return TempoCurve(
            *(np.interp(places, range(len(beats)), c).tolist() if c else [] for c in (beats, bpm))
        )
    except MelodiaError as error:
        raise MelodiaError(f"{path}: cannot follow the tempo table that SV2 points at: {error}") from None
