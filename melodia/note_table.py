"""What a performance does to each note, as a table for people to read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from melodia.performance import Performance


def note_table(performance: Performance) -> dict[str, NDArray[Any]]:
    """One row per note: its place in the score, how it is played, and the differences in ms and dB."""
    score, played, time_map = performance.score, performance.notes, performance.time_map
    notes, written_s = score.notes, score.tempo.to_seconds
    bar = score.bar_at(notes.onset_quarters + 1e-7).astype(np.int64)
    bar_line = score.bar_lines_quarters[bar - (score.upbeat_quarters == 0)]
    start_s = written_s(notes.sounding_onset_quarters)
    nominal_s = written_s(notes.end_quarters) - written_s(notes.onset_quarters)
    value_s = time_map.to_seconds(notes.end_quarters) - time_map.to_seconds(notes.onset_quarters)
    return {
        "bar": bar,
        "quarters_into_bar": notes.onset_quarters - bar_line,
        "onset_quarters": notes.onset_quarters,
        "duration_quarters": notes.duration_quarters,
        "pitch": notes.pitch,
        "part": notes.part + 1,
        "onset_s": played.onset_s,
        "release_s": played.release_s,
        "velocity": played.velocity,
        "nominal_ms": 1000 * nominal_s,
        "duration_deviation_ms": 1000 * (value_s - nominal_s),
        "onset_deviation_ms": 1000 * (played.onset_s - start_s),
        "shift_ms": 1000 * (played.onset_s - time_map.to_seconds(notes.sounding_onset_quarters)),
        "off_time_ms": 1000 * (time_map.to_seconds(notes.sounding_end_quarters) - played.release_s),
        "level_deviation_db": played.level_db - notes.level_db,
    }
