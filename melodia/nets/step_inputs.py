"""What a net is told about each step. Names are stored in model files, so none may change its meaning."""

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.line import PHRASE_LEVELS
from melodia.analysis.voices import LEFT, RIGHT
from melodia.nets.columns import Columns, Inputs, log_seconds, shifted, soft_interval
from melodia.notes import Mark
from melodia.pedalling import DOWN_FROM
from melodia.runs import group_max, group_mean, range_sum, run_ends, run_starts, window, window_mean
from melodia.table import Floats

REACHES_S = (0.5, 1.5, 4, 12)
PATTERN_STEPS = 8


def step_inputs(attributes: Attributes) -> Inputs:
    """One row for each step of `attributes.timeline`."""
    groups = (_chord, _metre, _surroundings, _standing, _harmony, _form, _written, _whole_piece)
    columns = (column for group in groups for column in group(attributes))
    return Inputs.collect(columns, attributes.timeline.step_count)


def _chord(attributes: Attributes) -> Columns:
    timeline, steps = attributes.timeline, attributes.timeline.step_count
    pace, quarters = log_seconds(timeline.step_s), np.diff(attributes.score.positions_quarters)
    is_silent, size = timeline.top_pitch < 0, np.log1p(timeline.chord_size)
    heard = np.maximum.accumulate(np.where(is_silent, 0, np.arange(steps)))
    top, bass = timeline.top_pitch[heard], timeline.bass_pitch[heard]
    hand = attributes.hand[timeline.main_rows]
    new_bass = np.bincount(timeline.first, timeline.main.pitch == bass[timeline.first], steps) > 0
    yield "step_length", pace
    yield "step_quarters", np.log(np.clip(quarters, 0.02, 8) * 4)
    yield "is_tuplet", np.abs((quarters * 16 + 0.5) % 1 - 0.5) > 0.02
    yield "is_silent", is_silent
    yield "chord_size", size - 1
    yield "sounding_count", np.log1p(timeline.chroma.sum(axis=1)) - 1
    yield "longest_note", log_seconds(timeline.longest_s)
    yield "top_pitch", (top - 72) / 12
    yield "bass_pitch", (bass - 52) / 12
    yield "has_new_bass", new_bass
    yield "has_melody", np.bincount(timeline.first, attributes.is_melody[timeline.main_rows], steps) > 0
    for name, side in (("right", RIGHT), ("left", LEFT)):
        yield f"{name}_hand_notes", np.log1p(np.bincount(timeline.first, hand == side, steps))
    graces = np.log1p(np.bincount(attributes.step, attributes.notes.has(Mark.GRACE), steps))
    yield "step_graces", graces
    yield "graces_next", shifted(graces, 1)
    yield "is_silent_next", shifted(is_silent, 1)
    yield "has_new_bass_next", shifted(new_bass, 1)
    for ahead in (-2, -1, 1, 2):
        yield f"step_length_{ahead:+}", shifted(pace, ahead) - pace
        yield f"chord_size_{ahead:+}", shifted(size, ahead) - size
        yield f"top_move_{ahead:+}", soft_interval(shifted(top, ahead) - top)
        yield f"bass_move_{ahead:+}", soft_interval(shifted(bass, ahead) - bass)


def _metre(attributes: Attributes) -> Columns:
    metre = attributes.metre
    quarter_s = 60 / attributes.score.tempo.tempo_at(attributes.score.positions_quarters[:-1])
    for name, weight in (("bar", 1), ("half_bar", 0.75), ("beat", 0.5), ("half_beat", 0.25)):
        yield f"on_{name}", metre.weight >= weight
        yield f"before_{name}", shifted(metre.weight, 1) >= weight
    for name, period in (("bar", metre.bar_quarters), ("beat", metre.pulse_quarters)):
        phase = (metre.bar_offset_quarters / period + 1e-4) % 1
        yield f"{name}_phase", 2 * phase - 1
        yield f"{name}_sine", np.sin(2 * np.pi * phase)
        yield f"{name}_cosine", np.cos(2 * np.pi * phase)
        yield f"{name}_length", log_seconds(period * quarter_s) - 1
    yield "is_triple", np.rint(metre.bar_quarters / metre.pulse_quarters) % 3 == 0
    yield "is_compound", metre.pulse_quarters * metre.beat_unit > 4.5
    yield "is_even_bar", metre.bar % 2 == 0
    yield "is_fourth_bar", metre.bar % 4 == 0
    yield "is_first_of_four_bars", metre.bar % 4 == 1


def _texture(attributes: Attributes) -> Floats:
    """For each step, its count of notes and the sums of their pitches and log lengths."""
    timeline = attributes.timeline
    values = (None, (timeline.main.pitch - 64) / 10, log_seconds(timeline.length_s))
    return np.column_stack([np.bincount(timeline.first, each, timeline.step_count) for each in values])


def _surroundings(attributes: Attributes) -> Columns:
    timeline, texture = attributes.timeline, _texture(attributes)
    usual = texture.sum(axis=0)[1:] / len(timeline.main)
    for reach_s in REACHES_S:
        for side, reach in (("past", (reach_s, 0)), ("next", (0, reach_s))):
            first, stop = window(timeline.onset_s, *reach)
            count, pitch, length = range_sum(texture, first, stop).T
            yield f"{side}_{reach_s}s_density", np.log((count + 1) / reach_s / 12)
            yield f"{side}_{reach_s}s_thickness", np.log((count + 1) / (stop - first + 1))
            yield f"{side}_{reach_s}s_pitch", (pitch + usual[0]) / (count + 1) - usual[0]
            yield f"{side}_{reach_s}s_length", (length + usual[1]) / (count + 1) - usual[1]


def _standing(attributes: Attributes) -> Columns:
    """How a passage compares with the rest of its piece, since a climax is only loud by comparison."""
    timeline = attributes.timeline
    is_heard = timeline.top_pitch >= 0
    top, bass = np.where(is_heard, timeline.top_pitch, 66), np.where(is_heard, timeline.bass_pitch, 60)
    qualities = {
        "rate": np.log((timeline.chord_size + 0.5) / np.maximum(timeline.step_s, 0.05)),
        "fullness": np.log1p(timeline.chroma.sum(axis=1)),
        "top": top,
        "bass": bass,
        "octaves": (timeline.chroma > 1).any(axis=1),
        "leaping": np.minimum(np.abs(shifted(bass, 1) - bass), 24),
    }
    values = np.column_stack(list(qualities.values()))
    for reach_s in (1, 4):
        local = window_mean(timeline.onset_s, values, reach_s, reach_s)
        standard = (local - local.mean(axis=0)) / (local.std(axis=0) + 0.1 * values.std(axis=0) + 0.02)
        for name, column in zip(qualities, standard.T, strict=True):
            yield f"{name}_in_piece_{reach_s}s", column
    yield "below_piece_peak", soft_interval(top.max() - top) - 1
    yield "above_piece_floor", soft_interval(bass - bass.min()) - 1


def _harmony(attributes: Attributes) -> Columns:
    timeline, harmony = attributes.timeline, attributes.harmony
    steps, degree = np.arange(timeline.step_count), (harmony.chord_root - harmony.tonic) % 12
    yield "chord_starts", harmony.chord_start
    yield "chord_starts_next", shifted(harmony.chord_start, 1)
    chord = np.cumsum(harmony.chord_start) - 1
    yield (
        "since_chord_start",
        log_seconds(timeline.onset_s - timeline.onset_s[harmony.chord_start][chord]) / 2,
    )
    yield (
        "until_chord_end",
        log_seconds(timeline.position_s[1:][run_ends(chord)][chord] - timeline.onset_s) / 2,
    )
    is_chord_tone = harmony.chord_tones[timeline.first] >> timeline.main.pitch % 12 & 1
    purity = group_mean(timeline.first, is_chord_tone, len(steps), empty=1)
    yield "chord_purity", 4 * window_mean(timeline.onset_s, purity, 0.5, 0.5) - 3
    yield "harmonic_charge", harmony.harmonic_charge / 3 - 1
    yield "is_minor_key", harmony.is_minor
    yield "on_tonic", degree == 0
    yield "on_dominant", degree == 7
    following = np.minimum(np.flatnonzero(run_ends(chord)) + 1, steps[-1])
    yield (
        "root_falls_a_fifth",
        (harmony.chord_root[following][chord] - harmony.chord_root) % 12 == 5,
    )
    near = range_sum(timeline.chroma_s, *window(timeline.onset_s, 0.15, 0.35))
    near = np.sqrt(np.abs(near) / (near.sum(axis=1, keepdims=True) + 1e-6))
    for semitones in range(12):
        yield f"above_bass_{semitones}", 2 * near[steps, (timeline.bass_pitch + semitones) % 12]
    for semitones in range(1, 7):
        yield f"interval_class_{semitones}", 3 * (near * np.roll(near, semitones, 1)).sum(axis=1)
    for reach_s in REACHES_S[:3]:
        first, stop = window(timeline.onset_s, reach_s, reach_s)
        past, coming = (
            range_sum(timeline.chroma_s, np.minimum(first, np.maximum(steps - 1, 0)), steps),
            range_sum(timeline.chroma_s, steps, stop),
        )
        likeness = (past * coming).sum(axis=1) / np.sqrt(
            (past**2).sum(axis=1) * (coming**2).sum(axis=1) + 1e-9
        )
        yield f"harmony_change_{reach_s}s", 2 - 3 * likeness
        yield f"harmony_change_next_{reach_s}s", 2 - 3 * shifted(likeness, 1)


def _form(attributes: Attributes) -> Columns:
    timeline, phrases = attributes.timeline, attributes.phrases
    onset_s, end_s = timeline.onset_s, timeline.position_s[1:]
    yield "boundary", phrases.boundary_strength / 2
    yield "boundary_next", shifted(phrases.boundary_strength, 1) / 2
    for level in PHRASE_LEVELS:
        number = phrases.number[level]
        phrase = np.cumsum(run_starts(number)) - 1
        since_s, until_s = (
            onset_s - onset_s[run_starts(number)][phrase],
            end_s[run_ends(number)][phrase] - onset_s,
        )
        yield f"phrase_{level}_place", 2 * since_s / (since_s + until_s + 1e-9) - 1
        yield f"phrase_{level}_opening", np.exp(-since_s)
        yield f"phrase_{level}_closing", np.exp(-until_s)
    yield "piece_place", 2 * (onset_s - onset_s[0]) / (end_s[-1] - onset_s[0]) - 1
    for reach_s in (1, 4, 16):
        yield f"near_start_{reach_s}s", 2 * np.exp((onset_s[0] - onset_s) / reach_s)
        yield f"near_end_{reach_s}s", 2 * np.exp((onset_s - onset_s[-1]) / reach_s)
    # Passages that recur show where sections start and end.
    signature = (timeline.top_pitch * 131 + timeline.bass_pitch) * 17 + timeline.chord_size
    pattern = np.zeros(len(signature), np.int64)
    for ahead in range(PATTERN_STEPS):
        pattern = pattern * 1_000_003 + shifted(signature, ahead)
    order = np.argsort(pattern, kind="stable")
    was_heard, comes_again = np.zeros((2, len(order)), bool)
    was_heard[order], comes_again[order] = ~run_starts(pattern[order]), ~run_ends(pattern[order])
    yield "was_heard_before", was_heard
    yield "comes_again", comes_again
    is_opening = pattern == pattern[0]
    reprises_s = np.append(onset_s[is_opening], np.inf)
    yield "before_reprise", 2 * np.exp((onset_s - reprises_s[np.cumsum(is_opening)]) / 2)
    yield "after_reprise", 2 * np.exp((reprises_s[np.cumsum(is_opening) - 1] - onset_s) / 2)


def _written(attributes: Attributes) -> Columns:
    timeline, score = attributes.timeline, attributes.score
    main, onset_s, places = timeline.main, timeline.onset_s, score.positions_quarters
    heard = np.maximum.accumulate(np.where(timeline.chord_size > 0, np.arange(len(onset_s)), 0))
    level = group_mean(timeline.first, main.level_db - main.level_db.mean(), len(onset_s))[heard] / 4
    for name, values in (("written_level", level), ("written_slowness", 3 * timeline.slowness)):
        yield f"{name}_change", values - shifted(values, -1)
        yield f"{name}_change_next", shifted(values, 1) - values
        for reach_s in (1.5, 8):
            yield f"{name}_over_past_{reach_s}s", values - window_mean(onset_s, values, reach_s, 0)
            yield f"{name}_under_next_{reach_s}s", window_mean(onset_s, values, 0, reach_s) - values
    yield "step_written_level", level
    yield "written_level_range", main.level_db.std() / 4
    yield "has_written_staccato", main.has(Mark.STACCATO).any()
    yield "has_written_slurs", main.has(Mark.SLURRED).any()
    yield "step_has_fermata", group_max(timeline.first, main.marks & Mark.FERMATA, len(onset_s)) > 0
    moves = np.searchsorted(score.pedal.onset_quarters, (places[:-1] + places[1:]) / 2)
    yield "written_pedal_down", np.append(0, score.pedal.value)[moves] >= DOWN_FROM
    yield "has_written_pedal", min(np.log1p(len(score.pedal) / len(onset_s) * 100) / 2, 2)
    yield "written_pedal_moves", np.diff(moves, prepend=0) > 0


def _whole_piece(attributes: Attributes) -> Columns:
    timeline = attributes.timeline
    main, seconds = timeline.main, timeline.position_s[-1] - timeline.position_s[0]
    yield "piece_density", float(np.log(len(main) / seconds / 10))
    yield "piece_thickness", float(2 * np.log(len(main) / timeline.step_count) - 1)
    yield "piece_pitch_spread", main.pitch.std() / 3 - 4
    yield "piece_rhythm_spread", 3 * log_seconds(timeline.length_s).std() - 2
    yield "piece_octaves", 5 * (timeline.chroma > 1).any(axis=1).mean() - 1.5
    yield "piece_range", np.ptp(main.pitch) / 10 - 6
    yield (
        "piece_stepwise",
        8 * (np.abs(np.diff(timeline.bass_pitch)).clip(0, 3) % 3 > 0).sum() / timeline.step_count - 1.5,
    )
    yield "piece_bass_leaps", 8 * (np.abs(np.diff(timeline.bass_pitch)) > 12).sum() / timeline.step_count - 1
