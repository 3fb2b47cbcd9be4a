"""The 19 rules by name."""

from melodia.rules import grace, phrasing, pitch, rhythm, swing, touch
from melodia.rules.rule import Rule

RULES: dict[str, Rule] = {
    "phrase": phrasing.phrase,
    "punctuation": phrasing.punctuation,
    "ritardando": phrasing.ritardando,
    "high-loud": pitch.high_loud,
    "duration-contrast": rhythm.duration_contrast,
    "double-duration": rhythm.double_duration,
    "uphill": pitch.uphill,
    "leap": pitch.leap,
    "melodic-charge": pitch.melodic_charge,
    "harmonic-charge": pitch.harmonic_charge,
    "accent": rhythm.accent,
    "swing": swing.swing,
    "repetition": touch.repetition,
    "legato": touch.legato,
    "staccato": touch.staccato,
    "rest": phrasing.rest,
    "grace": grace.grace,
    "melody": pitch.melody,
    "noise": rhythm.noise,
}
