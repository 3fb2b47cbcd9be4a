"""The renderer: a score and its deviations become a performance that can be played."""

import numpy as np

from melodia.deviations import Deviations
from melodia.level import velocity_to_db
from melodia.notes import POSITION_DECIMALS, Notes
from melodia.pedalling import play_pedal
from melodia.performance import Performance, PlayedNotes
from melodia.runs import distinct, range_max, run_starts, window, window_mean
from melodia.score import Score
from melodia.sostenuto import releases_for_sostenuto
from melodia.table import Bools, Floats
from melodia.timemap import TimeMap

LEAST_TIME_FACTOR = 0.2  # however negative the stretch, time runs forward
LEAST_LENGTH_S = 0.025
RESTRIKE_GAP_S = 0.02
# A passage that would pass the ceiling is squeezed between the knee and the ceiling.
FLOOR_DB, KNEE_DB, CEILING_DB = velocity_to_db([1, 96, 127])
PEAK_REACH_S = 1.0
LEAST_SOLO_BEATS = 8  # so many quarter notes with drum hits, and no new note, are a drum solo
ENDING_QUARTERS = 32  # the most that a final ritardando takes


def render(score: Score, deviations: Deviations, *, keep_tempo: bool = False) -> Performance:
    """Play a score. With `keep_tempo` every bar line stays at its written time."""
    time_map = _time_map(score, deviations, keep_tempo)
    written = _as_written(score.notes, time_map)
    written_s = written.release_s - written.onset_s
    onset_s = np.maximum(written.onset_s + deviations.shift_ms / 1000, np.minimum(written.onset_s, 0))
    length_s = np.maximum(written_s * (1 + deviations.articulation), np.minimum(written_s, LEAST_LENGTH_S))
    kept_s = releases_for_sostenuto(score, time_map, written, onset_s + length_s)
    release_s = _free_keys(score, onset_s, np.maximum(kept_s, onset_s + np.minimum(length_s, LEAST_LENGTH_S)))
    level_db = _under_ceiling(score, written.level_db + deviations.level_db)
    level_db = np.maximum(level_db, written.level_db.min(initial=FLOOR_DB))  # a synthesiser has no floor
    notes = PlayedNotes(onset_s, release_s, written.pitch, level_db, written.part)
    pedal = play_pedal(score, deviations.pedal, time_map, float(release_s.max(initial=0)))
    return Performance(score, time_map, notes, _as_written(score.fixed_notes, time_map), pedal)


def _time_map(score: Score, deviations: Deviations, keep_tempo: bool) -> TimeMap:
    positions, stretch = score.positions_quarters, deviations.stretch
    if np.any(deviations.drum_stretch):
        finer = score.drum_positions_quarters
        positions, stretch = finer, step_values(positions, stretch, finer[:-1]) + deviations.drum_stretch
    if not stretch.any():
        return score.tempo
    edges, is_kept = _bars(score) if keep_tempo else _drum_solos(score)
    knots = distinct(np.concatenate([positions, score.tempo.quarters, edges]))
    knots = np.append(knots, knots[-1] + 1)
    written_s = np.diff(score.tempo.to_seconds(knots))
    played_s = written_s * np.maximum(1 + step_values(positions, stretch, knots[:-1]), LEAST_TIME_FACTOR)
    span = np.searchsorted(edges, knots[:-1], "right")
    to_written = np.bincount(span, written_s)[span] / np.bincount(span, played_s)[span]
    played_s *= np.where(is_kept[span], to_written, 1)
    return TimeMap(knots, score.tempo.to_seconds(knots[0]) + np.append(0, np.cumsum(played_s)))


def _bars(score: Score) -> tuple[Floats, Bools]:
    """Edges, and for the spans before, between and after them whether they keep their written length."""
    return score.bar_lines_quarters, np.ones(len(score.bar_lines_quarters) + 1, bool)


def _drum_solos(score: Score) -> tuple[Floats, Bools]:
    """As `_bars`, for the beats of drum solos. A performer hears a pause there, or the end of the piece."""
    onsets, origin = score.notes.onset_quarters, score.upbeat_quarters % 1
    beats = distinct(np.floor(score.fixed_notes.onset_quarters - origin + 1e-3)) + origin
    gap = np.searchsorted(onsets, beats, "right")
    is_solo = np.bincount(gap)[gap] >= LEAST_SOLO_BEATS
    if is_solo.any() and is_solo[-1] and gap[-1] == len(onsets):
        is_ending = beats >= onsets[-1] - ENDING_QUARTERS
        is_solo, gap = is_solo | is_ending, np.where(is_ending, gap[-1], gap)
    is_solo &= beats >= 0
    return beats[is_solo].round(POSITION_DECIMALS), np.append(~run_starts(gap[is_solo]), False)


def step_values(positions: Floats, values: Floats, places: Floats) -> Floats:
    """For each place, the value of the step between `positions` that it lies in; 0 outside them all."""
    return np.asarray(np.pad(values, 1)[np.searchsorted(positions, places, "right")])


def _as_written(notes: Notes, time_map: TimeMap) -> PlayedNotes:
    onset_s = time_map.to_seconds(notes.sounding_onset_quarters)
    release_s = time_map.to_seconds(notes.sounding_end_quarters)
    return PlayedNotes(onset_s, release_s, notes.pitch, notes.level_db, notes.part)


def _under_ceiling(score: Score, level_db: Floats) -> Floats:
    """Levels that MIDI can hold. Clipping them would drown the melody of a fortissimo in its chords."""
    ceiling_db = score.notes.level_db.max(initial=CEILING_DB)
    if not (level_db > ceiling_db + 1e-6).any():
        return level_db
    onset_s = score.tempo.to_seconds(score.notes.onset_quarters)
    peak_db = range_max(np.maximum(level_db, ceiling_db), *window(onset_s, PEAK_REACH_S, PEAK_REACH_S))
    squeeze = (ceiling_db - KNEE_DB) / (window_mean(onset_s, peak_db, PEAK_REACH_S, PEAK_REACH_S) - KNEE_DB)
    return np.asarray(np.minimum(level_db, KNEE_DB + (level_db - KNEE_DB) * squeeze))


def _free_keys(score: Score, onset_s: Floats, release_s: Floats) -> Floats:
    """Releases moved so that each key comes up before it is struck again."""
    notes = score.notes
    keyboards = [part.outlet if part.is_piano else -1 - index for index, part in enumerate(score.parts)]
    key = np.array(keyboards, np.int64)[notes.part] * 128 + notes.pitch
    order = np.lexsort((release_s, onset_s, key))
    order = order[np.array([part.has_keys for part in score.parts], bool)[notes.part[order]]]
    is_again = ~run_starts(key[order])[1:]
    earlier, later = order[:-1][is_again], order[1:][is_again]
    freed_s = release_s.copy()
    # Of two voices in unison the later stroke is the one that rings, so it must last for both.
    unison = notes.sounding_onset_quarters[earlier] == notes.sounding_onset_quarters[later]
    freed_s[later[unison]] = np.maximum(release_s[earlier], release_s[later])[unison]
    apart_s = onset_s[later] - onset_s[earlier]
    latest_s = onset_s[earlier] + np.maximum(apart_s - np.minimum(RESTRIKE_GAP_S, apart_s / 4), 1e-4)
    clashes = freed_s[earlier] > onset_s[later] + 1e-9
    freed_s[earlier[clashes]] = latest_s[clashes]
    return freed_s
