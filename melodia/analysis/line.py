"""Voices as the KTH rules see them: gapless runs of notes, chords and rests."""

from dataclasses import dataclass

from melodia.table import Bools, Floats, Ints, Table

SECTION, PHRASE, SUBPHRASE = 4, 5, 6
PHRASE_LEVELS = (SECTION, PHRASE, SUBPHRASE)


@dataclass(frozen=True, eq=False)
class Line(Table):
    """One voice, one row per event, without grace notes and ornaments. A chord counts as its top note."""

    onset_quarters: Floats
    onset_ms: Floats  # at the written tempo
    nominal_ms: Floats  # written time to the next event
    is_rest: Bools
    pitch: Ints  # 0 for a rest
    marks: Ints  # Mark flags of all the event's notes, written or inferred
    position: Ints  # the step of Score.positions_quarters in which the event starts
    phrase_start: Ints  # bit (1 << level) is set where a phrase of that level starts
    phrase_end: Ints  # the same on a phrase's last note
    chord_root: Ints  # pitch class of the chord in force
    chord_start: Bools  # the first event under a new chord
    melodic_charge: Floats  # of the note over that chord, 0 to 6.5
    harmonic_charge: Floats  # of that chord in the local key, 0 to 8
    beats: Ints  # the time signature's upper number
    beat_unit: Ints  # and its lower number
    bar_offset_quarters: Floats  # since the bar line; an upbeat counts as the end of a full bar
    metre_offset_quarters: Floats  # since the first full bar in this metre; negative in an upbeat
    tempo_qpm: Floats  # written quarter notes per minute
