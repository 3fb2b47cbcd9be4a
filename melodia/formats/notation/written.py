"""What stands on the page, in no particular file format. `realise` turns a Sheet of these into a Score.

Offsets are quarter notes from the start of the bar, so a tuplet is just a fraction. Rests are not recorded.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from melodia.score import ChordSymbol, Key, Part

EVERY_PART = -1
LETTERS = "CDEFGAB"
LETTER_INDEX = {letter: index for index, letter in enumerate(LETTERS)}
LETTER_SEMITONES = (0, 2, 4, 5, 7, 9, 11)
SAME_PLACE_QUARTERS = 1e-4


class Figure(Enum):
    """The kinds of ornament."""

    TRILL = auto()
    MORDENT = auto()  # to the note below
    INVERTED_MORDENT = auto()  # to the note above
    TURN = auto()
    INVERTED_TURN = auto()
    DELAYED_TURN = auto()
    DELAYED_INVERTED_TURN = auto()
    TREMOLO = auto()  # on one note or chord
    TREMOLO_FIRST = auto()  # the two halves of an alternation, each written with half of its length
    TREMOLO_SECOND = auto()


TREMOLOS = (Figure.TREMOLO, Figure.TREMOLO_FIRST, Figure.TREMOLO_SECOND)


class Ornament(NamedTuple):
    """An ornament sign."""

    figure: Figure
    above_semitones: int = 0  # 0 takes the neighbour from the key and the bar's accidentals
    below_semitones: int = 0
    stroke_quarters: float = 0.125  # of a tremolo


class Note(NamedTuple):
    """One note head."""

    offset_quarters: float
    duration_quarters: float  # 0 for a grace note
    pitch: int  # MIDI number at sounding pitch
    letter: int  # index into LETTERS at sounding pitch, which ornaments need to find its neighbours
    part: int = 0
    staff: int = 1
    voice: int = 1
    marks: int = 0  # of Mark: STACCATO, TENUTO, ACCENT, FERMATA and ARPEGGIO; the others are worked out
    starts_tie: bool = False  # enough alone to join the next note of this pitch, if that follows at once
    ends_tie: bool = False
    starts_slurs: tuple[int, ...] = ()  # any numbers that tell apart the slurs open together in a voice
    ends_slurs: tuple[int, ...] = ()
    grace_rank: int = 0  # 1, 2, 3 ... along the grace notes before one note, whose offset they share
    ornament: Ornament | None = None
    rolls_down: bool = False  # with ARPEGGIO
    is_drum: bool = False
    # Engravers mute an ornamented note and spell out its ornament in hidden notes.
    is_hidden: bool = False
    is_muted: bool = False
    starts_glissando: int = 0  # any number but 0 that tells apart the lines open together in a part
    ends_glissando: int = 0


class Sign(IntEnum):
    """The kinds of direction, and what `Direction.value` means for each."""

    DYNAMIC = auto()  # level in dB
    SFORZANDO = auto()  # accents the notes that start here
    STRIKE = auto()  # level in dB of the notes that start here alone: the f of fp
    CRESCENDO = auto()  # to its HAIRPIN_END, or else to the next dynamic
    DIMINUENDO = auto()
    HAIRPIN_END = auto()
    TEMPO = auto()  # quarter notes per minute
    TEMPO_WORD = auto()  # beats per minute, roughly; gives way to a TEMPO at the same place
    TEMPO_FACTOR = auto()  # times the tempo so far: più mosso
    GRADUAL_TEMPO = auto()  # the share of the tempo that is reached: under 1 for a ritardando
    A_TEMPO = auto()
    TEMPO_PRIMO = auto()
    FERMATA = auto()  # over a rest of this many quarters, or over a bar line if 0
    BREATH = auto()  # stands where the note before it ends
    CAESURA = auto()  # likewise
    PEDAL_DOWN = auto()  # a change, if it is down already
    PEDAL_UP = auto()
    SOSTENUTO_DOWN = auto()
    SOSTENUTO_UP = auto()
    SOFT_DOWN = auto()
    SOFT_UP = auto()
    PHRASE_START = auto()  # Phrase.level
    PHRASE_END = auto()  # Phrase.level; stands where the last note ends
    RETURN = auto()  # added by unfolding: the place where this bar was first played


class Direction(NamedTuple):
    """A mark that belongs to a place, not a note. `words.directions_in` makes them from "sfz" or "rit."."""

    offset_quarters: float
    sign: Sign
    value: float = 0.0
    part: int = EVERY_PART
    staff: int = 0  # matters only where the staves of a part have different dynamics at one place


class Lyric(NamedTuple):
    """A sung syllable."""

    offset_quarters: float
    text: str
    part: int = 0
    verse: int = 1


@dataclass
class Bar:
    """One bar of all parts. A short first bar is an upbeat; other odd lengths are kept as they are."""

    length_quarters: float = 0.0
    metre: tuple[int, int] | None = None  # beats and beat unit, where they change
    notes: list[Note] = field(default_factory=list)
    directions: list[Direction] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)  # with onsets from the start of the bar
    chords: list[ChordSymbol] = field(default_factory=list)  # likewise
    lyrics: list[Lyric] = field(default_factory=list)
    endings: tuple[int, ...] = ()  # the numbers of the volta bracket over this bar
    # At the start of the bar:
    starts_repeat: bool = False
    segno: bool = False
    coda: bool = False
    # At its end:
    repeat_times: int = 0  # how often the section is played: 2 for a plain repeat sign
    repeats_after_jump: bool = False
    to_coda: bool = False
    fine: bool = False
    da_capo: bool = False
    dal_segno: bool = False


def written_metres(bars: Sequence[Bar]) -> list[tuple[int, int]]:
    """The time signature in force in each bar: 4/4 until one is written."""
    metres = [(4, 4)]
    for bar in bars:
        metres.append(bar.metre or metres[-1])
    return metres[1:]


def pitch_of(letter: int, octave: int, alter: int = 0) -> int:
    """The MIDI number of a spelled note: octave 4 starts at middle C."""
    return 12 * (octave + 1) + LETTER_SEMITONES[letter] + alter


def alter_in_key(letter: int, sharps: int) -> int:
    """The semitones by which a key signature raises a letter."""
    return (sharps - "FCGDAEB".index(LETTERS[letter]) + 6) // 7


def semitones_to_neighbour(letter: int, pitch: int, way: int, alter: int) -> int:
    """How far it is to the next letter up (way 1) or down (-1) with an accidental; 0 if that is no step."""
    distance = way * (pitch_of((letter + way) % 7, 0, alter) - pitch) % 12
    return distance if distance <= 3 else 0


def concert_sharps(sharps: int, transposition_semitones: int) -> int:
    """The key signature at which a transposing instrument sounds."""
    sharps += (7 * transposition_semitones + 6) % 12 - 6
    return sharps if abs(sharps) <= 7 else (sharps + 6) % 12 - 6


def plain_line(text: str) -> str:
    """A title or name as one line without control characters."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


class Sheet(NamedTuple):
    """A whole piece as written."""

    bars: list[Bar]
    parts: tuple[Part, ...] = (Part(),)
    title: str = ""
    notices: tuple[str, ...] = ()
    passages: list[range] | None = None  # the bars in playing order, where a file lists that for its repeats
