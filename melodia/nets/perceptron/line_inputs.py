"""Further inputs of the perceptrons, which cannot work them out over time as a recurrent net can.

Names are stored in model files, so none may change its meaning.
"""

import numpy as np

from melodia.analysis import Attributes
from melodia.analysis.line import PHRASE_LEVELS
from melodia.nets.columns import Columns, log_seconds, shifted, soft_interval
from melodia.notes import Mark
from melodia.runs import group_max, run_ends, window_mean
from melodia.table import Bools, Floats


def own_columns(attributes: Attributes) -> Columns:
    """For every note, grace and ornament notes included."""
    notes, timeline, step = attributes.notes, attributes.timeline, attributes.step
    early_s = timeline.onset_s[step] - attributes.score.tempo.to_seconds(notes.sounding_onset_quarters)
    chord_size = np.bincount(attributes.note_event, notes.is_main)[attributes.note_event]
    yield "is_grace", notes.has(Mark.GRACE)
    yield "is_ornament", notes.has(Mark.ORNAMENT)
    yield "sounds_early", np.arcsinh(early_s / 0.05)
    yield "above_principal", soft_interval(notes.pitch - timeline.main.pitch[attributes.principal])
    yield "is_lead", notes.pitch == attributes.lead.pitch[step]
    yield "is_in_voice_chord", chord_size > 1
    yield "quickness", np.interp(attributes.nominal_ms, [100, 250], [1, 0])
    for name, mark in (("staccato", Mark.STACCATO), ("slurred", Mark.SLURRED), ("slur_end", Mark.SLUR_END)):
        yield f"seems_{name}", attributes.marks & mark > 0
    for level in PHRASE_LEVELS:
        yield f"voice_ends_phrase_{level}", attributes.events.phrase_end[attributes.note_event] >> level & 1


def lead_columns(attributes: Attributes) -> Columns:
    """For every step: the line that sets the time, and what lies ahead of it."""
    timeline, lead, harmony = attributes.timeline, attributes.lead, attributes.harmony
    onset_s, length = timeline.onset_s, log_seconds(timeline.step_s)
    for ahead in (-2, -1, 0, 1):
        joins = ~(shifted(lead.is_rest, ahead) | shifted(lead.is_rest, ahead + 1))
        move = joins * (shifted(lead.pitch, ahead + 1) - shifted(lead.pitch, ahead))
        yield f"lead_move_{ahead:+}", soft_interval(move)
    yield "lead_melodic_charge", lead.melodic_charge / 3 - 1
    for level in PHRASE_LEVELS:
        yield f"lead_starts_phrase_{level}", lead.phrase_start >> level & 1
        yield f"lead_ends_phrase_{level}", lead.phrase_end >> level & 1
        yield f"near_phrase_end_{level}", _nearness(onset_s, lead.phrase_end >> level & 1 > 0, 2)
    yield "near_rest", _nearness(onset_s, lead.is_rest & (timeline.step_s >= 0.15), 0.7)
    yield "is_last_step", np.arange(len(lead)) == len(lead) - 1

    chord_ends = run_ends(np.cumsum(harmony.chord_start))
    yield "near_chord_end", _nearness(onset_s, chord_ends, 1)
    last = np.flatnonzero(chord_ends)[np.cumsum(chord_ends) - chord_ends]
    yield "next_harmonic_charge", shifted(harmony.harmonic_charge, 1)[last] / 3 - 1

    leap = np.abs(attributes.leap_semitones[timeline.main_rows])
    landing = group_max(np.minimum(timeline.stop, len(lead) - 1), leap, len(lead))
    yield "widest_leap_into_next", np.minimum(shifted(landing, 1), 24) / 12
    yield "longest_note_next", log_seconds(shifted(timeline.longest_s, 1))
    yield "metrical_weight_next", shifted(attributes.metre.weight, 1)
    for reach_s in (0.4, 2, 8):
        yield f"step_over_nearby_{reach_s}s", length - window_mean(onset_s, length, reach_s, reach_s)
    boundary = np.minimum(shifted(attributes.phrases.boundary_strength, 1), 4)
    yield "boundary_nearby", window_mean(onset_s, boundary, 0.4, 0.4)
    span = (timeline.top_pitch >= 0) * (timeline.top_pitch - timeline.bass_pitch) / 12 - 2
    yield "span_nearby", window_mean(onset_s, span, 2, 2)
    yield "span_of_piece", float(span.mean())
    yield "pitch_of_piece", float(timeline.main.pitch.mean() - 64) / 7
    steps_down_or_up = np.bincount(timeline.first, (leap > 0) & (leap <= 2), len(lead))
    texture = {"stepwise": steps_down_or_up, "fullness": np.log1p(timeline.chroma.sum(axis=1)) - 1}
    for name, values in texture.items():
        yield f"{name}_of_passage", 2 * window_mean(onset_s, values, 25, 25)


def _nearness(onset_s: Floats, is_goal: Bools, reach_s: float) -> Floats:
    """1 on a goal, fading with the time that is left until the next one."""
    goals_s = np.append(onset_s[is_goal], np.inf)
    return np.asarray(np.exp((onset_s - goals_s[np.cumsum(is_goal) - is_goal]) / reach_s))
