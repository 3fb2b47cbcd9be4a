"""Rules that show where music begins and ends."""

import numpy as np

from melodia.analysis.line import PHRASE, SECTION, SUBPHRASE
from melodia.rules import kth
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, Parameter, amount, rule

LEAST_BREATH_MS = 150


@rule(
    "Starts and ends each phrase slowly and softly, with an arch of speed and sound between.",
    section_timing=amount(0, "Slowing at the ends of sections: 20% at 1."),
    section_loudness=amount(0, "Softening there: 1 dB at 1."),
    timing=amount(1, "Slowing at the ends of phrases: 20% at 1."),
    loudness=amount(2, "Softening there: 1 dB at 1."),
    subphrase_timing=amount(1, "Slowing toward the ends of subphrases: 20% at 1."),
    subphrase_loudness=amount(2, "Softening there: 1 dB at 1."),
    breath=amount(0, "Time added after each phrase: 40 ms at 1."),
    lift=amount(0, "Silence before each new phrase or subphrase: 80 ms at 1."),
    turn=Parameter(0.3, 0.05, 0.95, "Where a phrase or section is quickest and loudest, as a share of it."),
    power=Parameter(2, 0.5, 8, "The curve: 1 is straight, and more keeps the slowing near the ends."),
    by_style=Parameter(
        0, 0, 1, "At 1 the slowing follows the style: less in counterpoint, more in full chords."
    ),
    opening=Parameter(1, 0, 4, "How slow and soft the start is: half as much as the end at 1."),
)
def phrase(reading: Reading, turn: float, power: float, by_style: float, opening: float) -> Effects:
    lead, effects, freedom = reading.lead, {}, 1 + by_style * (reading.freedom - 1)
    arches = {
        "section_": kth.phrase_arch(lead, SECTION, turn=turn, power=power, opening=opening),
        "": kth.phrase_arch(lead, PHRASE, turn=turn, power=power, opening=opening, higher_end=1.3),
        "subphrase_": kth.phrase_arch(lead, SUBPHRASE, turn_notes=2, power=power, opening=opening, last=0.2),
    }
    for prefix, (duration_ms, level_db) in arches.items():
        effects[prefix + "timing"] = reading.slowing(freedom * duration_ms / lead.nominal_ms)
        effects[prefix + "loudness"] = reading.loudness(reading.of_steps(level_db))
    effects["breath"] = reading.lengthening(kth.phrase_articulation(lead)[0])
    effects["lift"] = reading.gaps(reading.of_voices(kth.phrase_articulation(reading.voices)[1]))
    return effects


@rule(
    "Finds small melodic gestures and puts a comma after each.",
    timing=amount(1, "Time added to a gesture's last note: 9 to 27 ms at 1."),
    gap=amount(1, "Silence after it: 20 to 60 ms at 1."),
    wait=amount(0, "Wait before a note that sounds like a new start: up to about 80 ms at 1."),
)
def punctuation(reading: Reading) -> Effects:
    return {
        "timing": reading.lengthening(kth.punctuation(reading.lead)[0]),
        "gap": reading.gaps(reading.of_voices(kth.punctuation(reading.voices)[1])),
        "wait": reading.waiting(np.minimum(reading.attributes.phrases.boundary_strength, 4)),
    }


@rule(
    "Slows down at the end of the piece, as a runner comes to a stop.",
    timing=amount(1, "The slowing: down to end_tempo at 1."),
    hold=amount(0, "Time added to the last chord: half its length at 1, and a second at most."),
    span_ms=Parameter(1300, 200, 30_000, "How long before the last onset it begins; half the piece at most."),
    end_tempo=Parameter(0.25, 0.1, 0.95, "The last tempo, as a share of the written one."),
)
def ritardando(reading: Reading, span_ms: float, end_tempo: float) -> Effects:
    lead = reading.lead
    span_ms = min(span_ms, max((lead.onset_ms[-1] - lead.onset_ms[0]) / 2, 1300))
    duration_ms = kth.final_ritardando(lead, span_ms=span_ms, end_tempo=end_tempo)
    hold = np.zeros(len(lead))
    hold[-1] = min(0.5, 1000 / lead.nominal_ms[-1])
    stretch = np.minimum(duration_ms / lead.nominal_ms, 1 / end_tempo - 1)  # a short last chord stays short
    return {"timing": Effect("stretch", stretch), "hold": Effect("stretch", hold)}


@rule(
    "Breathes at rests: eases into them, lets go of the note before, and waits a little before going on.",
    timing=amount(1, "Time added to a rest in all parts: a tenth of it at 1, and 100 ms at most."),
    approach=amount(0.5, "Slowing over the last second before such a rest: up to 10% at 1."),
    release=amount(1, "Early release of a note before a rest in its voice: 15% at 1, and 150 ms at most."),
    softening=amount(1, "Softening of that note: 1 dB at 1."),
)
def rest(reading: Reading) -> Effects:
    lead, before_rest = reading.lead, reading.attributes.rest_after_ms > 0
    rests_ms = np.append(lead.onset_ms[lead.is_rest & (lead.nominal_ms >= LEAST_BREATH_MS)], np.inf)
    until_rest_ms = rests_ms[np.searchsorted(rests_ms, lead.onset_ms, "right")] - lead.onset_ms
    nearness = np.maximum(1 - (until_rest_ms - lead.nominal_ms / 2) / 1000, 0)
    return {
        "timing": reading.lengthening(np.minimum(0.1 * lead.nominal_ms, 100) * lead.is_rest),
        "approach": reading.rubato(0.1 * nearness * ~lead.is_rest),
        "release": reading.gaps(np.minimum(0.15 * reading.attributes.nominal_ms, 150) * before_rest),
        "softening": reading.loudness(~before_rest),
    }
