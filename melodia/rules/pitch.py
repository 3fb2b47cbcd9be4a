"""Rules that follow from pitch: contour, tension, and the balance of voices."""

import numpy as np

from melodia.rules import kth
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule
from melodia.runs import group_mean
from melodia.table import Bools

MOST_LEAP_SHARE = 0.1  # the formula's milliseconds would take most of a quick note between wide leaps


@rule(
    "Plays higher notes louder.",
    loudness=amount(1, "3 dB an octave at 1."),
    treble=amount(0, "The same from middle C up an octave and a half only, where melodies lie."),
    spread=amount(0, "Level of a passage whose hands lie an octave further apart: 1 dB at 1."),
)
def high_loud(reading: Reading) -> Effects:
    below_top = reading.notes.pitch - reading.voices.pitch[reading.note_event]
    level_db = reading.of_voices(kth.high_loud(reading.voices)) + kth.DB_PER_SEMITONE * below_top
    return {
        "loudness": reading.loudness(level_db),
        "treble": reading.loudness(np.interp(reading.notes.pitch, [60, 78], [0, 4.5])),
        "spread": reading.dynamics(reading.hand_spread),
    }


@rule(
    "Hurries a little up a rising line.",
    timing=amount(1, "Time taken from each note of the run: 2 ms at 1."),
)
def uphill(reading: Reading) -> Effects:
    return {"timing": reading.lengthening(kth.faster_uphill(reading.lead))}


@rule(
    "Leans on the upper note of a leap, and leaves a gap before the jump.",
    timing=amount(1, "Time moved to the upper note: 15 ms for an octave at 1, up to 10%."),
    gap=amount(1, "Silence before the leap: up to 36 ms after a note of 500 ms at 1."),
    travel=amount(0, "Time for the hand to reach beyond a fifth: 10% for each further octave at 1."),
    release=amount(0, "Early release before a leap beyond a fourth: up to 20% at 1."),
)
def leap(reading: Reading) -> Effects:
    attributes = reading.attributes
    size, reach = np.abs(attributes.leap_semitones), np.clip(reading.reach_semitones - 7, 0, 17) / 12
    most_ms = MOST_LEAP_SHARE * reading.lead.nominal_ms
    return {
        "timing": reading.lengthening(kth.leap_tone_duration(reading.lead).clip(-most_ms, most_ms)),
        "gap": reading.gaps(reading.of_voices(kth.leap_articulation(reading.voices))),
        "travel": reading.rubato(0.1 * np.append(reach[1:], 0)),
        "release": reading.gaps(
            0.2 * np.clip((size - 5) / 12, 0, 1) * np.minimum(attributes.nominal_ms, 1000)
        ),
    }


@rule(
    "Leans on notes that are remote from the root of their chord.",
    timing=amount(1, "Lengthening: up to 4% at 1."),
    loudness=amount(1, "Stress: up to 1.3 dB at 1."),
)
def melodic_charge(reading: Reading) -> Effects:
    return {
        "timing": reading.slowing(kth.melodic_charge_duration(reading.lead) / reading.lead.nominal_ms),
        "loudness": reading.loudness(reading.of_voices(kth.melodic_charge_level(reading.voices))),
    }


@rule(
    "Grows and broadens toward chords that are remote from the key.",
    timing=amount(1, "Slowing: up to 4%, and 28 ms on the new chord, at 1."),
    loudness=amount(1, "Crescendo: up to 4 dB at 1."),
    surprise=amount(0, "Slowing where the notes of the next two seconds are new: up to 10% at 1."),
)
def harmonic_charge(reading: Reading) -> Effects:
    duration_ms, level_db = kth.harmonic_charge(reading.lead)
    return {
        "timing": reading.lengthening(duration_ms),
        "loudness": reading.loudness(reading.of_steps(level_db)),
        "surprise": reading.rubato(0.1 * reading.novelty),
    }


@rule(
    "Brings the tune out: louder than its accompaniment, and slightly ahead of it.",
    loudness=amount(1, "The tune above the other notes: 3 dB at 1."),
    lead=amount(1, "The tune ahead of the notes struck with it: 15 ms at 1."),
    inner=amount(0.5, "Softening of the notes inside a chord, but not of the bass: 1 dB at 1."),
    octaves=amount(0, "Stress on notes doubled at the octave: 1 dB at 1."),
    voicing=amount(0, "The top note of each hand's chord ahead of the others: 10 ms at 1."),
    hold=amount(0, "The tune held longer than the other notes: by 10% at 1."),
)
def melody(reading: Reading) -> Effects:
    attributes, is_top = reading.attributes, reading.is_hand_top
    step, is_melody, is_main = attributes.step, attributes.is_melody, reading.notes.is_main

    def leading(is_ahead: Bools, by_ms: float) -> Effect:
        """The chord as a whole stays in its place, so that lone notes keep time with it."""
        share_ahead = group_mean(step[is_main], is_ahead[is_main], len(reading.lead))
        return Effect("shift_ms", by_ms * (share_ahead[step] - is_ahead) * is_main)

    return {
        "loudness": reading.loudness(np.where(is_melody, 3.0, 0)),
        "lead": leading(is_melody, 15),
        "inner": reading.loudness(is_top | attributes.is_bass | ~is_main),
        "octaves": reading.loudness(reading.is_doubled),
        "voicing": leading(is_top, 10),
        "hold": reading.holding(0.1 * (is_melody - 0.5)),
    }
