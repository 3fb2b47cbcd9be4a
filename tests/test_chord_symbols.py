import csv
import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melodia.chord_symbols import Chord, parse_chord
from melodia.errors import MelodiaError

SPELLINGS = {
    "C Cmaj CM c": (0, 4, 7),
    "Cm C- Cmin CMI C–": (0, 3, 7),
    "Co Cdim C° Cm(b5)": (0, 3, 6),
    "C+ Caug C(#5) C+5": (0, 4, 8),
    "Csus Csus4 C4": (0, 5, 7),
    "Csus2": (0, 2, 7),
    "C5 C(no3)": (0, 12, 7),
    "C6 Cmaj6": (0, 4, 7, 9),
    "C6/9 C69 C6add9": (0, 4, 7, 9, 14),
    "C69#11 C6911#": (0, 4, 7, 9, 14, 18),
    "Cmadd9 Cm(add9)": (0, 3, 7, 14),
    "C7 Cdom7": (0, 4, 7, 10),
    "Cmaj7 CM7 CΔ C△7 Cj7 CMAJ7 Cma7 C^7": (0, 4, 7, 11),
    "Cm7 C-7 CMIN7": (0, 3, 7, 10),
    "CmM7 Cm(maj7) C-j7 C-Δ Cmmaj7": (0, 3, 7, 11),
    "Cm7b5 Cø Cø7 C-7♭5 Cm7-5 Ch7": (0, 3, 6, 10),
    "Co7 Cdim7": (0, 3, 6, 9),
    "C+7 C7+ C7#5 C7+5 Caug7": (0, 4, 8, 10),
    "C7sus C7sus4 Csus7": (0, 5, 7, 10),
    "C9 C79 C7(9)": (0, 4, 7, 10, 14),
    "C7b9 C79b C7(-9)": (0, 4, 7, 10, 13),
    "C7b9b13 C79b13b C7(♭9,♭13)": (0, 4, 7, 10, 13, 20),
    "C13b9 C79b13": (0, 4, 7, 10, 13, 21),
    "C9#11 C7911#": (0, 4, 7, 10, 14, 18),
    "C13 C7913": (0, 4, 7, 10, 14, 21),
    "Cm11 C-7911": (0, 3, 7, 10, 14, 17),
    "Cmaj9 Cj79": (0, 4, 7, 11, 14),
    "C7alt Calt": (0, 4, 7, 10, 13, 15, 18, 20),
}


@pytest.mark.parametrize(("symbols", "intervals"), SPELLINGS.items())
def test_spellings_of_one_chord_agree(symbols, intervals):
    for symbol in symbols.split():
        assert parse_chord(symbol) == Chord(0, intervals, 0), symbol


@pytest.mark.parametrize(
    ("symbol", "root", "bass"),
    [("Bb7/D", 10, 2), ("bb7", 10, 10), ("F♯m", 6, 6), ("Cb", 11, 11), (" A6/9/C# ", 9, 1), ("Abaug", 8, 8)],
)
def test_root_and_bass(symbol, root, bass):
    chord = parse_chord(symbol)
    assert (chord.root, chord.bass) == (root, bass)


@pytest.mark.parametrize("symbol", ["N.C.", "NC", "n.c", "no chord"])
def test_no_chord(symbol):
    assert parse_chord(symbol) == Chord(0, (), 0)


@pytest.mark.parametrize(
    ("symbol", "cause"),
    [("H7", "root from A to G"), ("", "root"), ("C7xyz", "'xyz'"), ("C8", "'8'"), ("C" * 99, "limit of 40")],
)
def test_errors_name_the_cause(symbol, cause):
    with pytest.raises(MelodiaError, match=cause):
        parse_chord(symbol)


@given(st.text("ABCGb#mMajdisuoøΔ+-/()0123456791ſı \n", max_size=10))
def test_any_text_is_a_chord_or_a_clear_error(suffix):
    with suppress(MelodiaError):
        chord = parse_chord("D" + suffix)
        assert chord.intervals[0] == 0
        assert len(set(chord.intervals)) == len(chord.intervals) >= 3


def test_reads_every_weimar_chord(shared):
    with gzip.open(shared / "jazz/train.csv.gz", "rt") as file:
        symbols = {row["chord"] for row in csv.DictReader(file)}
    assert [symbol for symbol in symbols if not parse_chord(symbol).intervals] == ["NC"]
