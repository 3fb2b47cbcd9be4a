import gzip

import pytest

from melodia.errors import MelodiaError
from melodia.jam import read_solos
from melodia.jam.harmony import named_chord

TABLE = """solo_id,performer,tempo_bpm,beats_per_bar,bar,beat,duration_s,pitch,chord
a,Me,120,4,1,3.6667,0.25,60,Bb79b
a,Me,120,4,2,0.0,0.5,62,NC
b,Me,60,3,1,2,1,70,C-7
"""


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("s.csv", TABLE.encode()),
        ("s.csv.gz", gzip.compress(TABLE.encode())),
        (
            "joined.csv",
            TABLE.replace("b,Me", TABLE.split()[0] + "\nb,Me").replace("solo_id", "Solo ID").encode(),
        ),
        ("s.tsv", TABLE.replace(",", "\t").encode()),
        (
            "S.CSV",
            (
                "\ufeffMy solos\n\n"
                + TABLE.replace(",", "; ").replace(".", ",").replace("pitch", "Pitch")
                + ";;\n"
            )
            .replace("\n", "\r\n")
            .encode(),
        ),
    ],
)
def test_a_table_as_people_save_it(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    first, second = read_solos(tmp_path / name)
    assert (first.tick.tolist(), first.held_ticks.tolist(), first.beat.tolist()) == (
        [44, 48],
        [6, 12],
        [3, 0],
    )
    assert first.chord.tolist() == [named_chord("Bb7b9"), 0]
    assert (second.pitch.tolist(), second.tempo_bpm.tolist()) == ([70], [60])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",62,", ",x,", r"s.csv:3: pitch"),
        ("NC", "H7", "s.csv:3: chord"),
        ("bar,beat,", "bar,when,", "named beat"),
        (",70,C-7", "", "s.csv:4"),
        ("0.25,60,Bb79b", "0,25,60,Bb79b", "s.csv:2: has 10 cells"),
        pytest.param("C-7", "C-7" + "\n" * 10**6, "limit of 1,000,000", id="rows"),
        ("solo_id", "id", "not a table"),
    ],
)
def test_a_bad_table_names_the_place(tmp_path, old, new, message):
    (tmp_path / "s.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(MelodiaError, match=message):
        read_solos(tmp_path / "s.csv")
