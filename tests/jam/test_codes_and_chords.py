import numpy as np
import pytest

from melodia.errors import MelodiaError
from melodia.jam.band import Band
from melodia.jam.changes import read_changes
from melodia.jam.codes import DURATION_BITS_96THS, circles_of_thirds, duration_code
from melodia.jam.harmony import chord_of_keys, is_chord_tone, is_in_scale, named_chord
from melodia.jam.playing import swung_beats, written_beats
from melodia.jam.settings import read_control_keys, read_pitch

OCTAVE = np.arange(12)


def by_beat(changes):
    return changes.chord_at(np.arange(0, changes.length_ticks, 12)).tolist()


def chords(text, beats=1):
    return [named_chord(symbol) for symbol in text.split() for _ in range(beats)]


@pytest.mark.parametrize(
    ("pitch", "bits"), [(60, "1000100"), (64, "1000010"), (67, "0001010"), (70, "0010010")]
)
def test_circles_of_thirds(pitch, bits):
    assert circles_of_thirds(pitch).tolist() == list(map(int, bits))


def test_the_duration_code_takes_the_largest_values_first_and_is_exact():
    assert np.compress(duration_code(55), DURATION_BITS_96THS).tolist() == [48, 6, 1]
    assert (duration_code(np.arange(1322)) @ DURATION_BITS_96THS).tolist() == list(range(1322))


@pytest.mark.parametrize(
    ("symbol", "tones", "scale"),
    [
        ("C13", [0, 4, 7, 10], [0, 2, 4, 5, 7, 9, 10]),
        ("Dm7/G", [0, 2, 5, 9], [0, 2, 4, 5, 7, 9, 11]),
        ("Bm7b5", [2, 5, 9, 11], [0, 2, 4, 5, 7, 9, 11]),
        ("C7sus4", [0, 5, 7, 10], [0, 2, 4, 5, 7, 9, 10]),
        ("C7b9", [0, 4, 7, 10], [0, 1, 3, 4, 6, 7, 9, 10]),
    ],
)
def test_chord_tones_leave_out_tensions_and_the_bass(symbol, tones, scale):
    chord = np.full(12, named_chord(symbol))
    assert OCTAVE[is_chord_tone(OCTAVE, chord)].tolist() == tones
    assert OCTAVE[is_in_scale(OCTAVE, chord)].tolist() == scale


@pytest.mark.parametrize("typed", ["blues in F", "F blues", " Blues-in-f ", "BLUES F"])
def test_a_blues_in_a_key(typed):
    assert by_beat(read_changes(typed)) == chords("F7 Bb7 F7 F7 Bb7 Bb7 F7 F7 C7 Bb7 F7 C7", 4)


@pytest.mark.parametrize(
    "typed",
    ["Dm7 G7 | Cmaj7 | %", "||: Dm7 / G7 / | Cmaj7 |\n| Cmaj7 :||", "Dm7 G7, Cmaj7; Cmaj7", "D-7 G7|CΔ7|CM7"],
)
def test_bars_as_people_type_them(typed):
    assert by_beat(read_changes(typed)) == chords("Dm7 G7", 2) + chords("Cmaj7", 8)


def test_without_bar_lines_each_chord_has_a_bar_and_the_first_of_two_gets_the_spare_beat():
    assert by_beat(read_changes("Am7 - D7(b9, #11)", 3)) == chords("Am7 D7b9#11", 3)
    assert by_beat(read_changes("|Am7 D7|", 3)) == chords("Am7 Am7 D7")


@pytest.mark.parametrize(
    ("typed", "plainly"),
    [
        ("12-bar blues", "blues"),
        ("Twelve bar blues in F major", "blues in F"),
        ("Bbm blues", "minor blues in Bb"),
        ("blues in G minor", "minor blues in G"),
        ("2-5-1 in Eb", "Fm7 Bb7 Ebmaj7 Ebmaj7"),
        ("Am-F-C-7-G", "Am F Cm7 G"),
        ("E7 |: C7 | F7 :| G7", "E7 C7 F7 C7 F7 G7"),
        ("C7 :||: F7 :|: G7 :|", "C7 C7 F7 F7 G7 G7"),
        ("A: C7 | F7\n[Bridge] G7 | A:|", "C7 F7 G7 A"),
        ("|: C7 | F7\nG7: |\nB2: D7", "C7 F7 G7 D7"),
        ("Dm7 G7\tC6\nA7\tD7", "Dm7 G7 | C6 | A7 | D7"),
        ('"Dm7 G7","C6"', "Dm7 G7 | C6"),
        ("C7-N.C.-F7", "C7 NC F7"),
        ("C7 (N.C.) | n. c. | No chord | N/C | tacet | %", "C7 NC | NC | NC | NC | NC | NC"),
    ],
)
def test_other_ways_to_write_a_progression(typed, plainly):
    assert by_beat(read_changes(typed)) == by_beat(read_changes(plainly))


@pytest.mark.parametrize(
    ("keys", "symbol"),
    [
        ([52, 55, 60], "C"),
        ([43, 53, 59], "G7"),
        ([45, 48, 52, 55], "Am7"),
        ([48, 55], "NC"),
        ([48, 49, 50], "NC"),
    ],
)
def test_the_chord_that_a_left_hand_spells(keys, symbol):
    assert [chord_of_keys(keys)] == chords(symbol)


@pytest.mark.parametrize("name", ["tune.TXT", "changes"])
def test_chords_from_a_file_with_a_comment(tmp_path, name):
    (path := tmp_path / name).write_bytes(b"\xef\xbb\xbf# My tune\r\nDm7 | G7\r\n\r\nC6 | C6\r\n")
    assert by_beat(read_changes(str(path))) == chords("Dm7 G7 C6 C6", 4)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("C7 | H7", "bar 2"),
        ("bluse", "name a progression"),
        ("| |", "from 1 to"),
        ("C C C C C |", "more chords"),
        ("Key: F | C7", "'Key'"),
        pytest.param("C |" * 1001, "1,000 bars", id="bars"),
        pytest.param("C |" * 70_000, "200,000 characters", id="characters"),
    ],
)
def test_bad_chords_name_their_bar(typed, message):
    with pytest.raises(MelodiaError, match=message):
        read_changes(typed)


def band_pitches(typed, bar):
    """The pitch classes of the bass line and of the comping, and the number of drum strokes."""
    strokes = Band(read_changes(typed), 120, 2, 4, 0).bar(bar)
    bass, comping, drums = ((strokes.pitch[strokes.part == part] % 12).tolist() for part in range(3))
    return bass, set(comping), len(drums)


def test_under_a_slash_chord_the_bass_has_its_note_and_the_comping_the_root():
    assert band_pitches("Dm7/G", 0)[:2] == ([7, 7, 7, 7], {2, 5, 9, 0})
    assert band_pitches("Dm7", 0)[1] == {5, 9, 0}
    bass = band_pitches("C C/E | F/A", 0)[0]
    assert bass[::2] == [0, 4] and bass[1] in (3, 5) and bass[3] in (8, 10)


def test_no_chord_leaves_only_the_drums():
    assert band_pitches("C7 | N.C.", 1) == ([], set(), 8)
    bass = band_pitches("N.C. F7 | F7", 0)[0]
    assert len(bass) == 2 and bass[0] == 5


def test_only_eighths_swing():
    written = written_beats(np.array([0, 8, 12, 16, 20, 24, 27, 30, 33, 45]))
    assert written == pytest.approx([0, 0.5, 1, 4 / 3, 5 / 3, 2, 2.25, 2.5, 2.75, 3.5])
    assert swung_beats(written, 3) == pytest.approx([0, 0.75, 1, 4 / 3, 5 / 3, 2, 2.25, 2.5, 2.75, 3.75])


def test_keys_by_name_or_number():
    assert [read_pitch(typed) for typed in ("C4", "bb0", " F#3", "Cb4", "72")] == [60, 22, 54, 59, 72]
    assert read_control_keys("C2-C7") == (36, 37, 94, 95, 96)
    assert read_control_keys("None") is None
    for typed in ("C7-C2", "C2", "H2-C7", "0-200"):
        with pytest.raises(MelodiaError):
            read_control_keys(typed)
