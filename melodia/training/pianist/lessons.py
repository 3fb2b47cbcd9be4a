"""What the recurrent net learns from a piece: the curves that its takes share."""

from typing import NamedTuple

import numpy as np

from melodia.score import Score
from melodia.table import Floats, Ints
from melodia.takes import Piece, targets
from melodia.takes.clock import TREND_REACH_BEATS
from melodia.takes.comparing import LEAST_BEAT_S, convene
from melodia.takes.series import consensus, running_median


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
