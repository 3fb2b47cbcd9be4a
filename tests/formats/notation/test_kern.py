import pytest
from numpy.testing import assert_allclose

from melodia.errors import MelodiaError
from melodia.formats.notation.kern import read_kern
from melodia.notes import Mark

# Two or more spaces stand for a tab.
MINUET = """!!!OTL: Little piece
**kern   **kern   **dynam
*Ipiano  *Ipiano  *
*k[f#]   *k[f#]   *
*e:      *e:      *
*M3/4    *M3/4    *
*MM90    *MM90    *
4r       4d       p
=1       =1       =1
2G 2B    (8gL     .
.        8f#J     .
.        8qa      .
.        4g)      .
4D'      [4b      .
=2       =2       =2
*        *^       *
2.GG     4b]      2.d  f
.        12a      .    .
.        12b-     .    .
.        12cc     .    .
.        4ddM     .    .
*        *v       *v   *
==       ==       ==
*-       *-       *-
"""


@pytest.fixture
def read(tmp_path):
    def read(text, ending="\n"):
        path = tmp_path / "piece.krn"
        lines = ["\t".join(filter(None, map(str.strip, line.split("  ")))) for line in text.splitlines()]
        path.write_bytes(ending.join(lines).encode())
        return read_kern(path)

    return read


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n\n"])
def test_notes_through_a_split_spine(read, ending):
    score = read(MINUET, ending)
    notes = score.notes.take(score.notes.is_main)

    assert notes.pitch.tolist() == [62, 55, 59, 67, 66, 67, 50, 71, 43, 62, 69, 70, 72, 74]
    assert_allclose(notes.onset_quarters, [0, 1, 1, 1, 1.5, 2, 3, 3, 4, 4, 5, 16 / 3, 17 / 3, 6], atol=1e-6)
    assert notes.duration_quarters[notes.pitch == 71] == 2
    assert notes.staff.tolist() == [1, 2, 2, 1, 1, 1, 2, 1, 2, 1, 1, 1, 1, 1]


def test_marks_and_settings(read):
    score = read(MINUET)
    notes = score.notes

    assert (score.title, score.upbeat_quarters, score.keys) == ("Little piece", 1, ((0, 1, True),))
    assert score.tempo.tempo_at(0) == pytest.approx(90)
    assert set(notes.level_db[notes.onset_quarters < 4]) == {-2.5}
    assert set(notes.level_db[notes.onset_quarters >= 4]) == {5}
    assert notes.pitch[notes.has(Mark.STACCATO)].tolist() == [50]
    assert notes.pitch[notes.has(Mark.SLURRED)].tolist() == [67, 66, 69]
    assert notes.pitch[notes.has(Mark.ORNAMENT)].tolist() == [74, 76]


def test_repeat_signs(read):
    assert read("**kern\n1c\n=!|:\n1d\n=:|!|:\n1e\n==:|!\n*-").notes.pitch.tolist() == [60, 62, 62, 64, 64]


def test_an_expansion_list_replaces_the_repeat_signs(read):
    text = "**kern\n*>[A,A1,A,A2]\n*>norep[A,A2]\n*>A\n1c\n=\n*>A1\n1d\n=:|!\n*>A2\n1e\n==\n*-"
    assert read(text).notes.pitch.tolist() == [60, 62, 60, 64]


def test_instruments_are_parts_from_the_top_down(read):
    score = read("**kern  **kern\n*Icello  *Ivioln\n0C  0ee\n*-  *-")
    assert [part.program for part in score.parts] == [40, 42]
    assert (score.notes.part.tolist(), score.notes.duration_quarters.tolist()) == ([1, 0], [8, 8])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c d e", "not a kern score"),
        ("**kern **kern\n4c 4d", ":1: columns must be separated by tabs"),
        ("**kern  **kern\n4c", ":2: 1 columns where 2 are open"),
        ("**kern\nc", ":2: 'c' has no length"),
        ("**kern\n4cccccccc", ":2: .* outside the MIDI range"),
    ],
)
def test_mistakes_name_their_line(read, text, message):
    with pytest.raises(MelodiaError, match=message):
        read(text)


def test_glissando_breath_and_soft_pedal(read):
    score = read("**kern\n*MM60\n4cH\n!LO:TX:a:t=una corda\n4gh,\n2a\n*-")

    assert score.notes.pitch.tolist() == [60, 62, 64, 65, 67, 69]
    assert score.notes.sounding_end_quarters[4] == pytest.approx(1.8)
    assert [(place, *data[1:]) for place, _, data in score.events] == [(1, 67, 127), (4, 67, 0)]
