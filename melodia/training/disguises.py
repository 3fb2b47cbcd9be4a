"""One score made into many, so that a net learns the music and not the file."""

from dataclasses import replace

import numpy as np

from melodia.notes import Mark
from melodia.score import PedalMarks, Score
from melodia.timemap import TimeMap

_STRUCTURAL_MARKS = Mark.GRACE | Mark.ORNAMENT | Mark.ORNAMENTED


def disguised(score: Score, random: np.random.Generator, boldness: int = 1) -> Score:
    """The notes in another key and tempo, with some of what was written hidden, as users' files do."""
    notes, semitones = score.notes, int(random.integers(-4 * boldness, 4 * boldness + 1))
    hides = random.random(6) < (0.12, 0.5, 0.15, 0.15, 0.3, 0.06)
    hide_staves, hide_voices, hide_marks, hide_levels, hide_pedal, hide_metre = hides.tolist()
    notes = replace(
        notes,
        pitch=np.clip(notes.pitch + semitones, 0, 127),
        staff=notes.staff * (not hide_staves),
        voice=notes.voice * (not (hide_voices or hide_staves)),
        marks=notes.marks & (_STRUCTURAL_MARKS.value if hide_marks else -1),
        level_db=notes.level_db * (not hide_levels) * random.uniform(0.7, 1.4),
    )
    return replace(
        score,
        notes=notes,
        tempo=TimeMap(score.tempo.quarters, score.tempo.seconds * np.exp(random.normal(0, 0.1 * boldness))),
        keys=tuple(key._replace(sharps=(key.sharps + 7 * semitones + 5) % 12 - 5) for key in score.keys),
        chords=(),
        pedal=PedalMarks.build() if hide_pedal else score.pedal,
        metres=() if hide_metre else score.metres,
    )
