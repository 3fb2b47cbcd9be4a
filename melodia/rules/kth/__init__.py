"""The formulas of KTH's rule system at weight 1, as pure functions of one gapless line.

Each returns one value per event: milliseconds added to the time until the next onset (duration), decibels
(level), or milliseconds by which the key comes up before the next onset (off-time).
"""

from melodia.rules.kth.accents import melodic_accent, metrical_accent
from melodia.rules.kth.articulation import (
    duration_contrast_articulation,
    leap_articulation,
    legato,
    overall_articulation,
    repetition_articulation,
    staccato,
)
from melodia.rules.kth.contour import DB_PER_SEMITONE, faster_uphill, high_loud, leap_tone_duration
from melodia.rules.kth.gestures import punctuation
from melodia.rules.kth.noise import MOTOR_MS, motor, timekeeper
from melodia.rules.kth.phrasing import final_ritardando, phrase_arch, phrase_articulation
from melodia.rules.kth.rhythm import double_duration, duration_contrast, inegales, social_duration_care, swing
from melodia.rules.kth.tension import harmonic_charge, melodic_charge_duration, melodic_charge_level

__all__ = [
    "DB_PER_SEMITONE",
    "MOTOR_MS",
    "double_duration",
    "duration_contrast",
    "duration_contrast_articulation",
    "faster_uphill",
    "final_ritardando",
    "harmonic_charge",
    "high_loud",
    "inegales",
    "leap_articulation",
    "leap_tone_duration",
    "legato",
    "melodic_accent",
    "melodic_charge_duration",
    "melodic_charge_level",
    "metrical_accent",
    "motor",
    "overall_articulation",
    "phrase_arch",
    "phrase_articulation",
    "punctuation",
    "repetition_articulation",
    "social_duration_care",
    "staccato",
    "swing",
    "timekeeper",
]
