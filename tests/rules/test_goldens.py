"""The KTH formulas against the numbers that Director Musices gives three melodies."""

import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia.analysis.line import Line
from melodia.notes import Mark
from melodia.rules import kth
from melodia.rules.kth.neighbours import marked

DURATION, LEVEL, OFF = "duration_ms", "level_db", "off_time_ms"
PITCH_CLASSES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
MELODIC_CHARGE = [0, 6.5, 2, 4.5, 4, 2.5, 6, 1, 5.5, 3, 3.5, 5]
HARMONIC_CHARGE = {
    "maj": [0, 7, 4, 3.5, 6, 3, 7.5, 1.5, 4, 6, 3.5, 7],
    "min": [0.3, 8, 2.5, 7, 3, 3.5, 7, 2, 6.5, 1.5, 6, 5.5],
    "dim": [5] * 12,
}


def phrase_arch(line, level, **shape):
    duration_ms, level_db = kth.phrase_arch(line, level, **shape)
    return duration_ms, 2 * level_db * ~line.is_rest


FORMULAS = {
    "phrase_arch_5": (lambda line: phrase_arch(line, 5, higher_end=1.3), DURATION, LEVEL),
    "phrase_arch_6": (lambda line: phrase_arch(line, 6, turn_notes=2, last=0.2), DURATION, LEVEL),
    "punctuation": (kth.punctuation, DURATION, OFF),
    "phrase_articulation": (kth.phrase_articulation, DURATION, OFF),
    "final_ritardando": (kth.final_ritardando, DURATION),
    "high_loud": (kth.high_loud, LEVEL),
    "duration_contrast": (kth.duration_contrast, DURATION, LEVEL),
    "duration_contrast_articulation": (kth.duration_contrast_articulation, OFF),
    "double_duration": (kth.double_duration, DURATION),
    "faster_uphill": (kth.faster_uphill, DURATION),
    "leap_tone_duration": (kth.leap_tone_duration, DURATION),
    "leap_articulation": (kth.leap_articulation, OFF),
    "melodic_charge": (
        lambda line: (kth.melodic_charge_duration(line), kth.melodic_charge_level(line)),
        DURATION,
        LEVEL,
    ),
    "harmonic_charge": (kth.harmonic_charge, DURATION, LEVEL),
    "repetition_articulation": (kth.repetition_articulation, OFF),
    "score_legato": (lambda line: kth.legato(line, marked(line, Mark.SLURRED)), OFF),
    "score_staccato": (kth.staccato, OFF),
    "overall_articulation": (kth.overall_articulation, OFF),
    "inegales": (kth.inegales, DURATION),
    "swing": (kth.swing, DURATION),
    "social_duration_care": (kth.social_duration_care, DURATION),
    "metrical_accent": (kth.metrical_accent, DURATION, LEVEL),
    "melodic_accent": (kth.melodic_accent, DURATION, LEVEL),
}


def pitch_class(name):
    return (PITCH_CLASSES[name[0]] + name.count("#") - name[1:].count("b")) % 12


def read_line(path):
    events, in_force, onset, is_slurred = [], {}, 0.0, False
    for row in csv.DictReader(path.read_text().splitlines()):
        words = row["marks"].split()
        pairs = [word.split("=") for word in words if "=" in word]
        in_force |= dict(pairs)
        is_slurred = (is_slurred or "legato-start" in words) and "legato-end" not in words
        root_name, quality = in_force["chord"].split(":")
        root, (beats, unit) = pitch_class(root_name), map(int, in_force["meter"].split("/"))
        pitch, tempo = 0 if row["pitch"] == "rest" else int(row["pitch"]), float(row["tempo"])
        events.append(
            {
                "onset_quarters": onset,
                "onset_ms": onset * 60_000 / tempo,
                "nominal_ms": float(row["quarters"]) * 60_000 / tempo,
                "is_rest": pitch == 0,
                "pitch": pitch,
                "marks": int(Mark.STACCATO * ("staccato" in words) | Mark.SLURRED * is_slurred),
                "position": len(events),
                "phrase_start": sum(1 << int(level) for kind, level in pairs if kind == "start"),
                "phrase_end": sum(1 << int(level) for kind, level in pairs if kind == "end"),
                "chord_root": root,
                "chord_start": "chord" in dict(pairs),
                "melodic_charge": float(MELODIC_CHARGE[(pitch - root) % 12]),
                "harmonic_charge": float(
                    HARMONIC_CHARGE[quality][(root - pitch_class(in_force["key"])) % 12]
                ),
                "beats": beats,
                "beat_unit": unit,
                "bar_offset_quarters": onset % (4 * beats / unit),
                "metre_offset_quarters": onset,
                "tempo_qpm": tempo,
            }
        )
        onset += float(row["quarters"])
    return Line(**{name: np.array([event[name] for event in events]) for name in events[0]})


@pytest.mark.parametrize("melody", ["song", "waltz", "jig"])
@pytest.mark.parametrize("name", FORMULAS)
def test_formula_gives_the_golden_numbers(shared, melody, name):
    folder = shared / "reference/kth-golden"
    formula, *columns = FORMULAS[name]
    rows = csv.DictReader((folder / f"{melody}.deviations.csv").read_text().splitlines())
    golden = [row for row in rows if row["rule"] == name]

    ours = dict(zip(columns, np.atleast_2d(formula(read_line(folder / f"{melody}.csv"))), strict=True))

    assert golden
    for column in (DURATION, LEVEL, OFF):
        assert_allclose(
            ours.get(column, 0), [float(row[column]) for row in golden], atol=0.01, err_msg=column
        )
