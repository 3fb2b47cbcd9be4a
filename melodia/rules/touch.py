"""Rules for how one note is joined to the next."""

import numpy as np

from melodia.notes import Mark
from melodia.rules import kth
from melodia.rules.kth.neighbours import marked
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule


@rule(
    "Lets go of a note before the same pitch is played again.",
    gap=amount(1, "The silence: 35 ms at 1."),
)
def repetition(reading: Reading) -> Effects:
    return {"gap": reading.gaps(reading.of_voices(kth.repetition_articulation(reading.voices)))}


@rule(
    "Overlaps the notes under a slur, written or inferred.",
    overlap=amount(1, "The overlap: 59 ms on a note of 500 ms at 1."),
)
def legato(reading: Reading) -> Effects:
    off_ms = kth.legato(reading.voices, marked(reading.voices, Mark.SLURRED))
    return {"overlap": reading.gaps(reading.of_voices(off_ms))}


@rule(
    "Shortens staccato notes, written or inferred.",
    shortening=amount(1, "At 1 a third of the written value sounds."),
)
def staccato(reading: Reading) -> Effects:
    attributes = reading.attributes
    wanted_ms = 0.335 * attributes.nominal_ms
    share = np.minimum(wanted_ms / attributes.sounding_ms - 1, 0)
    return {"shortening": Effect("articulation", share * reading.is_staccato)}
