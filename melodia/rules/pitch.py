"""Rules that follow from pitch: contour, tension, and the balance of voices."""

from melodia.rules import kth
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule


@rule(
    "Plays higher notes louder.",
    loudness=amount(1, "3 dB an octave at 1."),
)
def high_loud(reading: Reading) -> Effects:
    return {"loudness": reading.loudness(0.25 * reading.notes.pitch)}


@rule(
    "Hurries a little up a rising line.",
    timing=amount(1, "Time taken from each note of the run: 2 ms at 1."),
)
def uphill(reading: Reading) -> Effects:
    return {"timing": reading.lengthening(kth.faster_uphill(reading.lead))}


@rule(
    "Leans on the upper note of a leap, and leaves a gap before the jump.",
    timing=amount(1, "Time moved to the upper note: 15 ms for an octave at 1.", either_way=True),
    gap=amount(1, "Silence before the leap: up to 36 ms after a note of 500 ms at 1."),
)
def leap(reading: Reading) -> Effects:
    return {
        "timing": reading.lengthening(kth.leap_tone_duration(reading.lead)),
        "gap": reading.gaps(reading.of_voices(kth.leap_articulation(reading.voices))),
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
)
def harmonic_charge(reading: Reading) -> Effects:
    duration_ms, level_db = kth.harmonic_charge(reading.lead)
    return {
        "timing": reading.lengthening(duration_ms),
        "loudness": reading.loudness(reading.of_steps(level_db)),
    }


@rule(
    "Brings the tune out: louder than its accompaniment, and slightly ahead of it.",
    loudness=amount(1, "The tune above the rest: 3 dB at 1."),
    lead=amount(1, "The tune ahead of the notes struck with it: 15 ms at 1."),
)
def melody(reading: Reading) -> Effects:
    is_melody = reading.attributes.is_melody
    return {"loudness": reading.loudness(3.0 * is_melody), "lead": Effect("shift_ms", -15.0 * is_melody)}
