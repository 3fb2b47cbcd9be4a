"""What the recurrent net learns from a piece: the curves that its takes share, and disguises of its score."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from melodia.notes import Mark
from melodia.score import PedalMarks, Score
from melodia.table import Floats, Ints
from melodia.takes import Piece, targets
from melodia.takes.clock import TREND_REACH_BEATS
from melodia.takes.comparing import LEAST_BEAT_S, convene
from melodia.takes.series import consensus, running_median
from melodia.timemap import TimeMap

_STRUCTURAL_MARKS = Mark.GRACE | Mark.ORNAMENT | Mark.ORNAMENTED


class Lesson(NamedTuple):
    """Targets are NaN where no take tells. Note columns are for main notes."""

    score: Score
    reliability: float  # grows with the number of takes
    variation: dict[str, float]  # the standard deviation of each curve in a typical take
    steps: dict[str, Floats]
    notes: dict[str, Floats]
    beats: dict[str, Floats]
    beat_step: Ints  # the step in which each beat falls
    note_beat: Ints  # the beat on or before each note; -1 before the first


def lesson_of(piece: Piece) -> Lesson:
    """The lesson of a piece with its takes."""
    score, mean, jury = piece.score, targets(piece), convene(piece)
    positions, main = score.positions_quarters, score.notes.is_main
    written_s = score.tempo.to_seconds(positions)
    pace = float(np.exp(np.nanmedian(mean.log_pace)))
    beat_s = score.tempo.to_seconds(jury.beats)
    beat_step = np.minimum(np.searchsorted(positions, jury.beats, "right") - 1, len(positions) - 2)
    trend = running_median(np.log(np.maximum(pace * np.diff(beat_s), LEAST_BEAT_S)), TREND_REACH_BEATS)
    rubato, timing_s = (consensus([take[name] for take in jury.curves]) for name in ("rubato", "timing"))
    into_beats = (score.notes.onset_quarters[main] - jury.beats[0]) / (jury.beats[1] - jury.beats[0])
    return Lesson(
        score,
        len(piece.takes) / (len(piece.takes) + 1),
        jury.variation,
        steps={
            "length_s": pace * np.diff(written_s),
            "log_stretch": mean.log_stretch,
            "pedal_down": mean.pedal_down,
            "pedal_change": mean.pedal_change,
        },
        notes={
            "into_beat": (into_beats + 1e-6) % 1,
            "level_db": mean.level_db[main] - np.nanmean(mean.level_db[main]),
            "log_articulation": mean.log_articulation[main],
            "shift_ms": mean.shift_ms[main],
            "timing_s": timing_s[main],
        },
        beats={
            "into_step": (beat_s - written_s[beat_step]) / np.diff(written_s)[beat_step],
            "rubato": np.append(rubato, np.nan),
            "trend": np.append(trend, 0),  # the log length of a beat at the passage's written tempo
        },
        beat_step=beat_step,
        note_beat=np.floor(into_beats + 1e-6).astype(np.int64),
    )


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
