"""Rules that follow from note values and the metre."""

from random import Random

import numpy as np

from melodia.notes import Mark
from melodia.rules import kth
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule


@rule(
    "Makes short notes shorter and softer still. Negative amounts even the values out.",
    timing=amount(1, "Shortening: up to 16 ms at 1, on notes of 200 ms.", either_way=True),
    loudness=amount(1, "Softening: up to 0.8 dB at 1."),
    detach=amount(0, "Silence after short unslurred notes: up to 50 ms at 1."),
    care=amount(0, "Time that a very short note takes from the one before: 10 ms at 1."),
)
def duration_contrast(reading: Reading) -> Effects:
    return {
        "timing": reading.lengthening(kth.duration_contrast(reading.lead)[0]),
        "loudness": reading.loudness(reading.of_voices(kth.duration_contrast(reading.voices)[1])),
        "detach": reading.gaps(reading.of_voices(kth.duration_contrast_articulation(reading.voices))),
        "care": reading.lengthening(kth.social_duration_care(reading.lead)),
    }


@rule(
    "Evens out a long note and one of half its value.",
    timing=amount(1, "Time moved to the short note: 12% of it at 1.", either_way=True),
)
def double_duration(reading: Reading) -> Effects:
    return {"timing": reading.lengthening(kth.double_duration(reading.lead))}


@rule(
    "Stresses strong beats and melodic peaks.",
    metrical_timing=amount(0.5, "Lengthening on strong beats: up to about 10% at 1."),
    metrical_loudness=amount(0.5, "Stress on them: up to about 3 dB at 1."),
)
def accent(reading: Reading) -> Effects:
    duration_ms, level_db = kth.metrical_accent(reading.lead)
    return {
        "metrical_timing": reading.slowing(duration_ms / reading.lead.nominal_ms),
        "metrical_loudness": reading.loudness(reading.of_steps(level_db)),
    }


@rule(
    "Plays pairs of eighths long-short, leaving the beats where they are.",
    jazz=amount(1, "Jazz swing: at 1 from 3:1 at 110 beats a minute to even at 310."),
    inegales=amount(0, "Baroque notes inégales: 1.56:1 at 1, at any tempo."),
)
def swing(reading: Reading) -> Effects:
    lead = reading.lead
    return {
        "jazz": Effect("stretch", kth.swing(lead) / lead.nominal_ms),
        "inegales": Effect("stretch", kth.inegales(lead) / lead.nominal_ms),
    }


@rule(
    "Plays grace notes lightly: before the beat in quick music, on it in slow music.",
    softening=amount(1, "Softening of grace notes: 2 dB at 1."),
)
def grace(reading: Reading) -> Effects:
    return {"softening": Effect("level_db", -2.0 * reading.notes.has(Mark.GRACE))}


@rule(
    "Adds a player's unsteadiness. The same seed gives the same noise.",
    drift=amount(1, "Wandering of the inner clock: about 9 ms on notes of 500 ms at 1."),
    timing=amount(1, "Error of each onset: 7 ms at 1."),
    loudness=amount(1, "Error of each level: 1 dB at 1."),
)
def noise(reading: Reading) -> Effects:
    random, count = Random(f"noise {reading.seed}"), len(reading.notes)
    steadiness = np.minimum(reading.attributes.nominal_ms / 100, 1)
    return {
        "drift": reading.lengthening(kth.timekeeper(reading.lead, random)),
        "timing": Effect("shift_ms", kth.MOTOR_MS * steadiness * kth.motor(count, random)),
        "loudness": Effect("level_db", kth.motor(count, random)),
    }
