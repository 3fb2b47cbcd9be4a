"""Rules that follow from note values and the metre."""

from random import Random

import numpy as np

from melodia.rules import kth
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule


@rule(
    "Sharpens the contrast between long and short notes: short ones are shorter and softer still.",
    timing=amount(1, "Shortening: up to 16 ms at 1, on notes of 200 ms. Below 0 evens out.", either_way=True),
    loudness=amount(1, "Softening: up to 0.8 dB at 1."),
    detach=amount(0, "Silence after short unslurred notes: up to 50 ms at 1."),
    care=amount(0, "Time that a very short note takes from the one before: 10 ms at 1."),
    broadening=amount(0, "Lengthening of notes twice as long as those around: 10% at 1."),
    braking=amount(0, "Slowing of the last two short notes before one twice as long: 4% and 10% at 1."),
    arrival=amount(0, "Wait before a note that is held over others: about 20 ms a doubling at 1."),
    light_runs=amount(0, "Softening of the quickest notes: 1 dB at 1."),
    busy_loud=amount(0, "Level of a passage with twice as many notes a second: 1 dB at 1."),
)
def duration_contrast(reading: Reading) -> Effects:
    timeline, log_step = reading.attributes.timeline, reading.log_step
    log_longest = np.log2(np.clip(1000 * timeline.longest_s, 40, 3000))
    growth = np.diff(log_step, append=log_step[-1])
    braking, is_even = np.clip(growth, 0, 2), np.abs(growth) < 0.1
    return {
        "timing": reading.lengthening(kth.duration_contrast(reading.lead)[0]),
        "loudness": reading.loudness(reading.of_voices(kth.duration_contrast(reading.voices)[1])),
        "detach": reading.gaps(reading.of_voices(kth.duration_contrast_articulation(reading.voices))),
        "care": reading.lengthening(kth.social_duration_care(reading.lead)),
        "broadening": reading.rubato(0.1 * np.clip(log_step - reading.around(log_step, 12), 0, 2)),
        "braking": reading.rubato(0.1 * (braking + 0.4 * np.append(braking[1:], 0) * is_even)),
        "arrival": reading.waiting(np.clip(log_longest - reading.around(log_step, 2), 0, 3)),
        "light_runs": reading.loudness(-reading.quickness),
        "busy_loud": reading.dynamics(reading.log_rate),
    }


@rule(
    "Evens out a long note and one of half its value.",
    timing=amount(1, "Time moved to the short note: 12% of it at 1.", either_way=True),
)
def double_duration(reading: Reading) -> Effects:
    return {"timing": reading.lengthening(kth.double_duration(reading.lead))}


@rule(
    "Stresses strong beats, melodic peaks and full chords.",
    metrical_timing=amount(0.5, "Lengthening of notes on slow pulses: by up to about 8% at 1."),
    metrical_loudness=amount(0.5, "Stress on them: up to about 3 dB at 1."),
    melodic_timing=amount(0.1, "Lengthening of melodic peaks: about 15% at 1."),
    melodic_loudness=amount(0.2, "Stress on them: about 6 dB at 1."),
    placing=amount(0, "Slowing of the note before a strong beat: 10% before a bar line at 1."),
    dwelling=amount(0, "Slowing of the note on a strong beat: 10% on a bar line at 1."),
    hold=amount(0, "Longer holding of keys struck on strong beats: 10% on a bar line at 1."),
    chords=amount(0, "Wait before a chord twice as full as those around: about 20 ms at 1."),
)
def accent(reading: Reading) -> Effects:
    lead, attributes = reading.lead, reading.attributes
    (metrical_ms, metrical_db), (melodic_ms, melodic_db) = kth.metrical_accent(lead), kth.melodic_accent(lead)
    is_lead = reading.notes.pitch == lead.pitch[attributes.step]
    strength, log_size = attributes.metre.weight, np.log2(np.maximum(attributes.timeline.chord_size, 1))
    return {
        "metrical_timing": reading.slowing(metrical_ms / lead.nominal_ms),
        "metrical_loudness": reading.loudness(reading.of_steps(metrical_db)),
        "melodic_timing": reading.slowing(melodic_ms / lead.nominal_ms),
        "melodic_loudness": reading.loudness(reading.of_steps(melodic_db) * is_lead),
        "placing": reading.rubato(0.1 * np.append(strength[1:], 1)),
        "dwelling": reading.rubato(0.1 * strength),
        "hold": reading.holding(0.1 * (reading.of_steps(strength) - 0.5)),
        "chords": reading.waiting(np.maximum(log_size - reading.around(log_size, 2), 0)),
    }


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
