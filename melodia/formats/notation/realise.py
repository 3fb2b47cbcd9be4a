"""Unfolds a Sheet and works out what its signs mean, giving a Score."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import ceil

import numpy as np

from melodia.errors import MelodiaError
from melodia.formats.midi.codes import DRUM_CHANNEL, END_OF_TRACK_BYTES, meta
from melodia.formats.notation.dynamics import with_levels
from melodia.formats.notation.form import playing_order
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.ornaments import play_out
from melodia.formats.notation.pauses import with_breaths, with_caesuras
from melodia.formats.notation.pedals import other_pedals, sustain_pedal
from melodia.formats.notation.strokes import Stroke, strokes_of
from melodia.formats.notation.tempo import written_tempo
from melodia.formats.notation.written import (
    SAME_PLACE_QUARTERS,
    Bar,
    Direction,
    Sheet,
    Sign,
    written_metres,
)
from melodia.notes import POSITION_DECIMALS, Notes
from melodia.score import Event, Key, Metre, Part, Phrase, Score
from melodia.table import Bools

MAX_QUARTERS = 2_000_000
_LYRIC = 0x05
_Played = list[tuple[int, Bar, float]]  # each bar as played: its index, itself and where it starts


def realise(sheet: Sheet) -> Score:
    """The Score of a written piece. Errors do not name the file, which the caller knows."""
    check_size(parts=len(sheet.parts))
    order = playing_order(sheet.bars, sheet.passages)
    edges = list(accumulate((sheet.bars[index].length_quarters for index in order), initial=0.0))
    if not edges[-1] <= MAX_QUARTERS:
        raise MelodiaError(f"longer than the limit of {MAX_QUARTERS:,} quarter notes")
    played = [(index, sheet.bars[index], start) for index, start in zip(order, edges, strict=False)]
    signatures, metres, upbeat = _metres(sheet.bars, played)
    keys, directions = _keys(sheet.bars, played), _directions(played)

    strokes = strokes_of(sheet.bars, order, edges)
    notes, drums = _table(strokes), np.array([stroke.note.is_drum for stroke in strokes], bool)
    strokes = [strokes[row] for row in notes.source_index.tolist()]
    notes = with_levels(notes, directions, sheet.parts)
    notes, tempo = with_caesuras(notes, directions, written_tempo(directions, notes, signatures))
    notes, tempo = play_out(with_breaths(notes, directions, tempo), strokes, tempo, sheet, keys)
    is_drum = drums[notes.source_index]
    fixed_notes, parts = _on_drum_parts(notes, is_drum, sheet.parts)
    events = [*_lyrics(played), *other_pedals(directions, parts, edges, notes, tempo)]
    if _place(edges[-1]) > notes.end_quarters.max(initial=0) + SAME_PLACE_QUARTERS:  # a closing rest
        events.append(Event(_place(edges[-1]), 0, END_OF_TRACK_BYTES))
    return Score(
        notes.take(~is_drum),
        parts,
        tempo,
        metres,
        upbeat,
        keys,
        chords=tuple(
            chord._replace(onset_quarters=_place(start + chord.onset_quarters))
            for _, bar, start in played
            for chord in sorted(set(bar.chords))
        ),
        phrases=_phrases(directions),
        pedal=sustain_pedal(directions, parts, edges),
        fixed_notes=fixed_notes,
        events=tuple(sorted(events, key=lambda event: event.onset_quarters)),
        title=sheet.title,
        notices=sheet.notices,
    )


def _place(quarters: float) -> float:
    return round(max(quarters, 0.0), POSITION_DECIMALS)


def _table(strokes: Sequence[Stroke]) -> Notes:
    return Notes.build(
        [stroke.onset for stroke in strokes],
        [stroke.end - stroke.onset for stroke in strokes],
        [stroke.note.pitch for stroke in strokes],
        part=[stroke.note.part for stroke in strokes],
        staff=[stroke.note.staff for stroke in strokes],
        voice=[stroke.note.voice for stroke in strokes],
        marks=[stroke.marks for stroke in strokes],
    )


def _on_drum_parts(notes: Notes, is_drum: Bools, parts: Sequence[Part]) -> tuple[Notes, tuple[Part, ...]]:
    """The drum notes, and parts with them on the drum channel. One that also has pitches is split in two."""
    drums, pitched, result = notes.take(is_drum), set(notes.part[~is_drum].tolist()), list(parts)
    moved = np.arange(len(parts))
    for index in sorted(set(drums.part.tolist())):
        kit = parts[index]._replace(channel=DRUM_CHANNEL, program=0, is_piano=False)
        if index in pitched:
            moved[index] = len(result)
            result.append(kit)
        else:
            result[index] = kit
    return replace(drums, part=moved[drums.part]), tuple(result)


def _directions(played: _Played) -> list[Direction]:
    """The directions in playing order, with offsets from the start of the piece."""
    directions = []
    first_played: dict[int, float] = {}
    previous = -1
    for index, bar, start in played:
        if index <= previous and index in first_played:
            directions.append(Direction(_place(start), Sign.RETURN, first_played[index]))
        first_played.setdefault(index, _place(start))
        directions += [
            Direction(_place(start + direction[0]), *direction[1:]) for direction in bar.directions
        ]
        previous = index
    return sorted(directions, key=lambda direction: direction.offset_quarters)


def _metres(bars: Sequence[Bar], played: _Played) -> tuple[list[Metre], tuple[Metre, ...], float]:
    """The written signatures, the metres that put every bar line in its place, and the upbeat."""
    in_force = written_metres(bars)
    signatures: list[Metre] = []
    spans: list[tuple[Metre, float]] = []
    for index, bar, start in played:
        length = bar.length_quarters
        if length <= 0:
            continue
        metre = Metre(_place(start), *in_force[index])
        if not signatures or signatures[-1][1:] != metre[1:]:
            signatures.append(metre)
        follows_same = len(spans) > 1 and spans[-1][0][1:] == metre[1:]
        if follows_same and abs(spans[-1][1] + length - metre.bar_quarters) < SAME_PLACE_QUARTERS:
            spans[-1] = spans[-1][0], spans[-1][1] + length  # one bar, split by a repeat sign
        else:
            spans.append((metre, length))
    upbeat = 0.0
    if len(spans) > 1 and spans[0][1] < spans[0][0].bar_quarters - SAME_PLACE_QUARTERS:
        upbeat = _place(spans[0][1])
    metres: list[Metre] = []
    was_odd = False
    for number, (metre, length) in enumerate(spans):
        is_short_end = length < metre.bar_quarters and number in (0, len(spans) - 1)
        is_odd = abs(length - metre.bar_quarters) > SAME_PLACE_QUARTERS and not is_short_end
        metre = _metre_of_length(metre, length) if is_odd else metre
        if not metres or is_odd or was_odd or metres[-1][1:] != metre[1:]:
            metres.append(metre)
        was_odd = is_odd
    return signatures or [Metre()], tuple(metres), upbeat


def _metre_of_length(metre: Metre, length_quarters: float) -> Metre:
    """A signature for an irregular bar: exact if one can be, or else a little too long."""
    unit = metre.beat_unit
    while unit < 64 and abs((beats := length_quarters * unit / 4) - round(beats)) > SAME_PLACE_QUARTERS:
        unit *= 2
    return Metre(metre.onset_quarters, max(ceil(length_quarters * unit / 4 - SAME_PLACE_QUARTERS), 1), unit)


def _keys(bars: Sequence[Bar], played: _Played) -> tuple[Key, ...]:
    none: list[Key] = []
    before = list(
        accumulate((sorted(bar.keys)[-1:] for bar in bars), lambda old, new: new or old, initial=none)
    )
    at_place = {}
    for index, bar, start in played:
        for key in [*(key._replace(onset_quarters=0) for key in before[index]), *sorted(bar.keys)]:
            at_place[_place(start + key.onset_quarters)] = key[1:]
    keys: list[Key] = []
    for place, signature in at_place.items():
        if not keys or keys[-1][1:] != signature:
            keys.append(Key(place, *signature))
    return tuple(keys)


def _phrases(directions: Sequence[Direction]) -> tuple[Phrase, ...]:
    signs = [d for d in directions if d.sign in (Sign.PHRASE_START, Sign.PHRASE_END)]
    opened, phrases = {}, set()
    for place, sign, level, part, staff in sorted(signs, key=lambda d: (d[0], d.sign is Sign.PHRASE_START)):
        if sign is Sign.PHRASE_START:
            opened[level, part, staff] = place
        elif (level, part, staff) in opened:
            phrases.add(Phrase(opened.pop((level, part, staff)), place, int(level)))
    return tuple(sorted(phrases))


def _lyrics(played: _Played) -> list[Event]:
    """MIDI lyric events, in the tracks after the conductor's: the next verse each time through a bar."""
    events = []
    visits: dict[int, int] = {}
    for index, bar, start in played:
        visits[index] = visits.get(index, 0) + 1
        verses = sorted({lyric.verse for lyric in bar.lyrics})
        for lyric in sorted(bar.lyrics):
            if lyric.verse == verses[(visits[index] - 1) % len(verses)]:
                data = meta(_LYRIC, lyric.text.encode())
                events.append(Event(_place(start + lyric.offset_quarters), lyric.part + 1, data))
    return events
