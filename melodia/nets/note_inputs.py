"""What a net is told about each main note. Model files store the names, so none may change its meaning."""

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.harmony import KEY_PROFILES
from melodia.analysis.voices import LEFT, RIGHT
from melodia.nets.columns import Columns, Inputs, log_seconds, shifted, soft_interval
from melodia.notes import Mark
from melodia.runs import group_max, group_mean, range_max, range_sum, run_ends, run_starts, window
from melodia.table import Floats, Ints

CLASSIC_INPUTS = (
    "nominal_duration",
    "melodic_charge",
    "has_leap",
    "leap_semitones",
    "starts_phrase",
    "ends_phrase",
    "is_repeated",
    "leap_articulation",
)
_BLACK_KEYS = np.array([0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 1, 0])


def note_inputs(attributes: Attributes) -> Inputs:
    """One row for each note of `attributes.timeline.main`."""
    groups = (_classic, _in_chord, _in_voice, _in_hand, _same_key, _in_harmony, _written)
    columns = (column for group in groups for column in group(attributes))
    return Inputs.collect(columns, len(attributes.timeline.main))


def _classic(attributes: Attributes) -> Columns:
    rows = attributes.timeline.main_rows
    yield "nominal_duration", log_seconds(attributes.timeline.length_s)
    yield "melodic_charge", attributes.melodic_charge[rows] / 3 - 1
    yield "has_leap", attributes.has_leap[rows]
    yield "leap_semitones", soft_interval(attributes.leap_semitones[rows])
    yield "starts_phrase", attributes.starts_phrase[rows]
    yield "ends_phrase", attributes.ends_phrase[rows]
    yield "is_repeated", attributes.is_repeated[rows]
    yield "leap_articulation", attributes.leap_articulation_ms[rows] / 40


def _in_chord(attributes: Attributes) -> Columns:
    timeline, rows = attributes.timeline, attributes.timeline.main_rows
    pitch, step, hand = timeline.main.pitch, timeline.first, attributes.hand[rows]
    length = log_seconds(timeline.length_s)
    is_lowest, is_highest = run_starts(step), run_ends(step)
    yield "pitch", (pitch - 64) / 14
    yield "is_black_key", _BLACK_KEYS[pitch % 12]
    yield "is_left_hand", hand == LEFT
    yield "is_melody", attributes.is_melody[rows]
    yield "is_bass", attributes.is_bass[rows]
    yield "is_chord_top", is_highest
    yield "is_chord_bottom", is_lowest
    yield "is_sounding_top", pitch == timeline.top_pitch[step]
    yield "below_top", soft_interval(timeline.top_pitch[step] - pitch)
    yield "above_bass", soft_interval(pitch - timeline.bass_pitch[step])
    yield "to_note_above", soft_interval(~is_highest * (shifted(pitch, 1) - pitch))
    yield "to_note_below", soft_interval(~is_lowest * (pitch - shifted(pitch, -1)))
    struck = step * 256 + pitch
    for name, octave in (("is_doubled_above", 12), ("is_doubled_below", -12)):
        yield name, _contains(struck, struck + octave)
    yield "duration_quarters", np.log(np.clip(timeline.main.duration_quarters, 0.03, 16) * 2)
    yield "duration_over_step", length - log_seconds(timeline.step_s)[step]
    yield "duration_over_longest", length - log_seconds(timeline.longest_s)[step]
    yield "duration_over_chord", length - group_mean(step, length, timeline.step_count)[step]
    yield "steps_held", np.log(timeline.stop - step)
    end = np.minimum(timeline.stop, timeline.step_count - 1)
    yield "weight_at_end", attributes.metre.weight[end]
    yield "is_silent_at_end", timeline.top_pitch[end] < 0


def _in_voice(attributes: Attributes) -> Columns:
    timeline, rows = attributes.timeline, attributes.timeline.main_rows
    sounding = np.flatnonzero(~attributes.events.is_rest)
    event = np.searchsorted(sounding, attributes.note_event[rows])
    voice, pitch = attributes.event_voice[sounding], attributes.events.pitch[sounding]
    onset_s = attributes.events.onset_ms[sounding] / 1000
    length = log_seconds(attributes.events.nominal_ms[sounding] / 1000)
    for ahead, name in ((-2, "two_before"), (-1, "before"), (1, "after"), (2, "two_after")):
        is_near = (shifted(voice, ahead) == voice) & (np.abs(shifted(onset_s, ahead) - onset_s) < 4)
        interval = is_near * (shifted(pitch, ahead) - pitch)
        yield f"voice_interval_{name}", soft_interval(interval)[event]
        yield f"voice_distance_{name}", soft_interval(np.abs(interval))[event]
        yield f"voice_same_pitch_{name}", (is_near & (interval == 0))[event]
        yield f"voice_length_{name}", (is_near * (shifted(length, ahead) - length))[event]
    rest_s = attributes.rest_after_ms[rows] / 1000
    yield "has_rest_after", rest_s > 0
    yield "rest_after", np.log1p(rest_s / 0.25)
    yield "has_rest_before", shifted(attributes.events.is_rest, -1)[attributes.note_event[rows]]
    yield "is_voice_top", timeline.main.pitch == pitch[event]


def _in_hand(attributes: Attributes) -> Columns:
    """Each hand's chords in turn, whatever voices they were given to."""
    timeline, hand = attributes.timeline, attributes.hand[attributes.timeline.main_rows]
    order = np.argsort(hand, kind="stable")
    keys, pitch = (hand[order], timeline.first[order]), timeline.main.pitch
    lowest, highest = order[run_starts(*keys)], order[run_ends(*keys)]
    chord = np.empty(len(hand), np.int64)
    chord[order] = np.cumsum(run_starts(*keys)) - 1
    top, bottom, size = pitch[highest], pitch[lowest], np.bincount(chord)
    # Both hands on one clock, far enough apart that no window holds notes of both.
    apart_s = timeline.position_s[-1] - timeline.position_s[0] + 100
    note_s = timeline.onset_s[timeline.first] + apart_s * (hand == LEFT)
    other_s = timeline.onset_s[timeline.first] + apart_s * (hand == RIGHT)
    chord_s = note_s[lowest]
    yield "is_hand_top", pitch == top[chord]
    yield "is_hand_bottom", pitch == bottom[chord]
    yield "hand_chord_size", np.log(size)[chord]
    yield "hand_span", (top - bottom)[chord] / 8
    pace = log_seconds(np.diff(chord_s, append=np.inf))
    for ahead in (-2, -1, 0, 1):
        yield f"hand_pace_{ahead:+}", (shifted(pace, ahead) - pace * (ahead != 0))[chord]
    for ahead in (-1, 1):
        to_top, to_bottom = shifted(top, ahead)[chord] - pitch, shifted(bottom, ahead)[chord] - pitch
        yield f"hand_top_{ahead:+}", soft_interval(to_top)
        yield f"hand_bottom_{ahead:+}", soft_interval(to_bottom)
        yield f"hand_reach_{ahead:+}", np.minimum(np.maximum(np.abs(to_top), np.abs(to_bottom)), 30) / 10
        yield f"hand_size_{ahead:+}", np.log(shifted(size, ahead))[chord]
    end_s = note_s + timeline.length_s
    for name, start_s in (("own", note_s), ("other", other_s)):
        during = np.searchsorted(chord_s, start_s + timeline.length_s - 1e-4) - np.searchsorted(
            chord_s, start_s + 1e-4
        )
        yield f"{name}_hand_chords_during", np.log1p(np.maximum(during, 0))
        yield (
            f"{name}_hand_density",
            np.log1p(np.searchsorted(chord_s, start_s + 1.001) - np.searchsorted(chord_s, start_s - 1.001))
            - 2,
        )
    after = np.minimum(np.searchsorted(chord_s, end_s - 1e-4), len(chord_s) - 1)
    yield "hand_gap_after", np.log1p(np.minimum(np.abs(chord_s[after] - end_s), 5) / 0.1) / 2
    yield (
        "hand_move_after",
        soft_interval(np.minimum(np.abs(top[after] - pitch), np.abs(bottom[after] - pitch))),
    )
    length = log_seconds(timeline.length_s)
    for reach_s in (0.4, 1.5, 5):
        near = window(chord_s, reach_s, reach_s)
        count = near[1] - near[0]
        yield f"below_hand_peak_{reach_s}s", soft_interval(range_max(top, *near)[chord] - pitch)
        yield f"above_hand_floor_{reach_s}s", soft_interval(pitch + range_max(-bottom, *near)[chord])
        yield (
            f"over_hand_mean_{reach_s}s",
            (pitch - (range_sum(top + bottom, *near) / (2 * count))[chord]) / 7,
        )
        yield f"longer_than_hand_{reach_s}s", length - (range_sum(length[highest], *near) / count)[chord]


def _same_key(attributes: Attributes) -> Columns:
    """A key that keeps returning is accompaniment, and must come up before it can be struck again."""
    timeline, metre = attributes.timeline, attributes.metre
    pitch, step = timeline.main.pitch, timeline.first
    key_s = timeline.onset_s[step] + pitch * (timeline.position_s[-1] - timeline.position_s[0] + 100)
    order = np.argsort(key_s)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    strikes_s = key_s[order]
    until_s = np.diff(strikes_s, append=np.inf)[rank]
    yield "since_same_key", log_seconds(np.diff(strikes_s, prepend=-np.inf)[rank]) / 2
    yield "until_same_key", log_seconds(until_s) / 2
    yield "is_struck_again_at_end", until_s < timeline.length_s + 1e-3
    first, stop = window(strikes_s, 2, 2)
    yield "same_key_count", np.log(stop - first)[rank]
    struck = _ticks(timeline.main.onset_quarters) * 128 + pitch
    for name, period in (("beat", metre.pulse_quarters[step]), ("bar", metre.bar_quarters[step])):
        yield f"same_a_{name}_before", _contains(struck, struck - 128 * _ticks(period))
        yield f"same_a_{name}_after", _contains(struck, struck + 128 * _ticks(period))


def _in_harmony(attributes: Attributes) -> Columns:
    timeline, harmony = attributes.timeline, attributes.harmony
    step, pitch_class = timeline.first, timeline.main.pitch % 12
    degree = (pitch_class - harmony.tonic[step]) % 12
    yield "is_chord_tone", harmony.chord_tones[step] >> pitch_class & 1
    yield "fits_key", 3 * KEY_PROFILES[harmony.is_minor[step].astype(np.int64), degree] - 1
    yield "is_tonic", degree == 0
    yield "is_leading_note", degree == 11
    for name, reach in (("past", (3, -1e-3)), ("near", (0.5, 0.5)), ("future", (-0.3, 2))):
        heard = range_sum(timeline.chroma_s, *window(timeline.onset_s, *reach))
        yield (
            f"fits_{name}",
            2 * np.sqrt(np.abs(heard[step, pitch_class]) / (heard.sum(axis=1)[step] + 1e-3)) - 0.7,
        )
    sounding = timeline.chroma > 0
    for name, semitones in (("semitone", 1), ("tone", 2), ("tritone", 6)):
        yield (
            f"clashes_by_{name}",
            (np.roll(sounding, semitones, 1) | np.roll(sounding, -semitones, 1))[step, pitch_class],
        )


def _written(attributes: Attributes) -> Columns:
    timeline, notes = attributes.timeline, attributes.notes
    main, step = timeline.main, timeline.first
    for mark in Mark:
        if mark not in Mark.GRACE | Mark.ORNAMENT:
            yield f"marked_{str(mark.name).lower()}", main.has(mark)
    graces = attributes.principal[notes.has(Mark.GRACE)]
    yield "grace_notes", np.log1p(np.bincount(graces, minlength=len(main)))
    yield "written_level", (main.level_db - main.level_db.mean()) / 4
    yield (
        "written_level_in_chord",
        (main.level_db - group_max(step, main.level_db, timeline.step_count, -99)[step]) / 4,
    )
    yield "written_shortening", np.where(timeline.sounding_share < 0.85, 1 - timeline.sounding_share, 0)


def _ticks(quarters: Floats) -> Ints:
    return np.rint(quarters * 96).astype(np.int64)


def _contains(rising: Ints, wanted: Ints) -> Ints:
    return np.asarray(rising.take(np.searchsorted(rising, wanted), mode="clip") == wanted)
