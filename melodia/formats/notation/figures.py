"""The notes of one ornament or glissando, at speeds that a hand can manage."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from melodia.formats.notation.limits import check_size
from melodia.formats.notation.strokes import Stroke
from melodia.formats.notation.written import (
    LETTER_SEMITONES,
    Bar,
    Figure,
    Note,
    Ornament,
    alter_in_key,
    pitch_of,
)
from melodia.score import Part
from melodia.timemap import TimeMap

ORNAMENT_NOTE_S = 0.075
SHORTEST_ORNAMENT_NOTE_S = 0.04
REPEATED_KEY_S = 0.1
LONG_NOTE_S = 0.7  # a turn on a longer note comes at its end
SHORTEST_GLIDE_S, LONGEST_GLIDE_S = 0.02, 0.1  # from key to key
HARP_PROGRAM = 46

# Steps from the written note: 1 is its upper neighbour.
_SHAPES = {
    Figure.MORDENT: (0, -1, 0),
    Figure.INVERTED_MORDENT: (0, 1, 0),
    Figure.TURN: (1, 0, -1, 0),
    Figure.INVERTED_TURN: (-1, 0, 1, 0),
}
_DELAYED = {Figure.DELAYED_TURN: Figure.TURN, Figure.DELAYED_INVERTED_TURN: Figure.INVERTED_TURN}

Played = list[tuple[int, float, float]]  # pitch, onset and end in seconds


class Accidentals:
    """Finds the neighbours of ornamented notes from what stands before them in their bars."""

    def __init__(self, bars: Sequence[Bar]) -> None:
        self._bars = bars
        self._offsets: dict[int, dict[tuple[int, int, int, int], list[float]]] = {}

    def neighbours(self, note: Note, ornament: Ornament, bar: int, sharps: int) -> dict[int, int]:
        """The pitches one step below, at and one step above a note."""
        pitches, in_bar = {0: note.pitch}, self._in_bar(bar)
        for way, written in ((1, ornament.above_semitones), (-1, ornament.below_semitones)):
            letter = (note.letter + way) % 7
            latest = -1.0, pitch_of(letter, 0, alter_in_key(letter, sharps))
            for pitch in range(note.pitch - 3, note.pitch + 4):
                offsets = in_bar.get((note.part, note.staff, letter, pitch))
                if offsets and (count := bisect_right(offsets, note.offset_quarters)):
                    latest = max(latest, (offsets[count - 1], pitch))
            semitones = (way * (latest[1] - note.pitch) + 6) % 12 - 6
            pitches[way] = note.pitch + way * (written or min(max(semitones, 1), 2))
        return pitches

    def _in_bar(self, bar: int) -> dict[tuple[int, int, int, int], list[float]]:
        """Where each spelled pitch of each staff stands."""
        if bar not in self._offsets:
            offsets = self._offsets[bar] = defaultdict(list)
            for note in sorted(self._bars[bar].notes, key=lambda note: note.offset_quarters):
                offsets[note.part, note.staff, note.letter, note.pitch].append(note.offset_quarters)
        return self._offsets[bar]


def ornament_notes(
    figure: Figure, pitches: dict[int, int], start_s: float, stop_s: float, *, is_held: bool
) -> Played:
    """A trill, mordent or turn. `is_held` if the note was struck before, and is tied to the sign."""
    length_s = stop_s - start_s
    if figure is Figure.TRILL:
        check_size(played_notes=round(length_s / ORNAMENT_NOTE_S))
        shape = (0, 1) * max(round((length_s / ORNAMENT_NOTE_S - 1) / 2), 1) + (0,)
        step_s = length_s / len(shape)
    else:
        shape = _SHAPES[_DELAYED.get(figure, figure)]
        step_s = min(ORNAMENT_NOTE_S, length_s / (len(shape) + 0.5))
    onsets = [start_s + step_s * index for index in range(len(shape))]
    if shape[0] and (figure in _DELAYED or is_held or length_s > LONG_NOTE_S):
        step_s = min(1.3 * ORNAMENT_NOTE_S, length_s / 6)
        shape, onsets = (0, *shape), [start_s, *(stop_s - step_s * left for left in (4, 3, 2, 1))]
    if step_s < SHORTEST_ORNAMENT_NOTE_S / 2:
        return []
    return [(pitches[step], a, b) for step, a, b in zip(shape, onsets, [*onsets[1:], stop_s], strict=True)]


def glissando_notes(first: int, goal: int, part: Part, sharps: int, start_s: float, stop_s: float) -> Played:
    """The first note and the keys between it and the goal. With time to spare, the first note waits."""
    scale = set(range(12))
    if part.is_piano:
        black = scale - set(LETTER_SEMITONES)
        scale = black if {first % 12, goal % 12} <= black else scale - black
    elif part.program == HARP_PROGRAM:
        scale = {pitch_of(letter, 0, alter_in_key(letter, sharps)) % 12 for letter in range(7)}
    keys = [key for key in range(first, goal, 1 if goal > first else -1)[1:] if key % 12 in scale]
    count = min(len(keys), int((stop_s - start_s) / SHORTEST_GLIDE_S) - 1)
    keys = [keys[(2 * index + 1) * len(keys) // (2 * count)] for index in range(count)]
    step_s = min((stop_s - start_s) / (len(keys) + 1), LONGEST_GLIDE_S)
    edges = [start_s, *(stop_s - step_s * left for left in range(len(keys), -1, -1))]
    return [(key, *span) for key, span in zip([first, *keys], pairwise(edges), strict=True)]


def measured_notes(strokes: Sequence[Stroke], tempo: TimeMap) -> list[Played]:
    """For strokes with a tremolo or a spelled-out ornament, the notes, which follow the tempo."""
    spans = np.array([_tremolo_span(stroke) for stroke in strokes]).reshape(-1, 2)
    written, count = [], 0
    for stroke, span, span_s in zip(strokes, spans.tolist(), tempo.to_seconds(spans).tolist(), strict=True):
        if stroke.ornament and not stroke.spelled_out:
            written.append(_tremolo(stroke.note.pitch, stroke.ornament, span, span_s[1] - span_s[0]))
        else:
            written.append(_as_spelled(stroke))
        check_size(played_notes=(count := count + len(written[-1])))
    notes = [note for own in written for note in own]
    seconds = tempo.to_seconds([note[1:] for note in notes]).tolist()
    played = [(note[0], onset_s, end_s) for note, (onset_s, end_s) in zip(notes, seconds, strict=True)]
    return [played[first:stop] for first, stop in pairwise(accumulate(map(len, written), initial=0))]


def _as_spelled(stroke: Stroke) -> Played:
    """In quarters: the hidden notes, after the note itself if they start later."""
    notes = [(hidden.note.pitch, hidden.onset, hidden.end) for hidden in stroke.spelled_out]
    if notes[0][1] > stroke.onset:
        notes.insert(0, (stroke.note.pitch, stroke.onset, notes[0][1]))
    return notes


def _tremolo_span(stroke: Stroke) -> tuple[float, float]:
    """Each half of an alternation sounds over both."""
    figure, length = stroke.ornament and stroke.ornament.figure, stroke.end - stroke.figure_from
    start = max(stroke.figure_from - length * (figure is Figure.TREMOLO_SECOND), 0)
    return start, stroke.end + length * (figure is Figure.TREMOLO_FIRST)


def _tremolo(pitch: int, ornament: Ornament, span: list[float], length_s: float) -> Played:
    """In quarters: strokes of the written value, or of the next longer one that can be played."""
    start, stop = span
    turns = 1 if ornament.figure is Figure.TREMOLO else 2
    count = max(round((stop - start) / ornament.stroke_quarters / turns), 1)
    while count > 1 and length_s / count < REPEATED_KEY_S:
        count //= 2
    check_size(played_notes=count)
    step = (stop - start) / (count * turns)
    own = range(ornament.figure is Figure.TREMOLO_SECOND, count * turns, turns)
    return [(pitch, start + step * index, start + step * (index + 1)) for index in own]
