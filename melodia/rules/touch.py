"""Rules for how one note is joined to the next."""

import numpy as np

from melodia.notes import Mark
from melodia.rules import kth
from melodia.rules.kth.neighbours import marked
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule


@rule(
    "Lets go of a note before the same pitch is played again.",
    gap=amount(1, "Silence before a voice repeats its pitch: 35 ms at 1."),
    release=amount(0, "Early release of any key that is needed again soon: up to 20% at 1."),
    softening=amount(0, "Softening of a key that was struck just before: up to 1 dB at 1."),
)
def repetition(reading: Reading) -> Effects:
    (earlier, later, apart_ms), nominal_ms = reading.key_strokes, reading.attributes.nominal_ms
    urgency, freshness = np.zeros((2, len(reading.notes)))
    urgency[earlier] = np.exp(-np.maximum(apart_ms - nominal_ms[earlier], 0) / 150)
    freshness[later] = np.exp(-apart_ms / 300)
    return {
        "gap": reading.gaps(reading.of_voices(kth.repetition_articulation(reading.voices))),
        "release": reading.gaps(0.2 * urgency * np.minimum(nominal_ms, 1000)),
        "softening": reading.loudness(-freshness),
    }


@rule(
    "Overlaps the notes under a slur, written or inferred.",
    overlap=amount(1, "The overlap: 59 ms on a note of 500 ms at 1."),
    runs=amount(0, "Further holding of the quickest notes: 20% at 1."),
)
def legato(reading: Reading) -> Effects:
    off_ms = kth.legato(reading.voices, marked(reading.voices, Mark.SLURRED))
    return {
        "overlap": reading.gaps(reading.of_voices(off_ms)),
        "runs": reading.holding(0.2 * reading.quickness * ~reading.attributes.is_repeated),
    }


@rule(
    "Shortens staccato notes, written or inferred.",
    written=amount(1, "Marked notes: at 1 a third of the value sounds, however the source shortened it."),
    inferred=amount(1, "The same for short repeated and lone notes, in a score without staccato marks."),
    chords=amount(0, "Shortening of notes struck as a chord in one voice: 10% at 1."),
    overall=amount(0, "Shortening of all notes over 100 ms: a quarter at 1."),
)
def staccato(reading: Reading) -> Effects:
    attributes, notes = reading.attributes, reading.notes
    off_share = reading.of_voices(kth.staccato(reading.voices) / reading.voices.nominal_ms)
    share = np.minimum((1 - off_share) * attributes.nominal_ms / attributes.sounding_ms - 1, 0)
    share *= reading.is_staccato & notes.is_main & ~notes.has(Mark.ORNAMENTED)
    is_written = notes.has(Mark.STACCATO)
    is_in_chord = np.bincount(reading.note_event, notes.is_main)[reading.note_event] > 1
    return {
        "written": Effect("articulation", share * is_written),
        "inferred": Effect("articulation", share * ~is_written),
        "chords": reading.gaps(0.1 * is_in_chord * np.minimum(attributes.nominal_ms, 1000)),
        "overall": reading.gaps(reading.of_voices(kth.overall_articulation(reading.voices))),
    }
