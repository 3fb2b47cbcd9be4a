"""Loading folders and the two commands, on real files."""

import csv
import json
import pickle

import pytest
import typer
from typer.testing import CliRunner

from melodia.cli.commands import align, compare
from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes
from melodia.rendering import render
from melodia.takes import load_pieces
from tests.takes.playing import expression, in_a_row, music

FIRST_HALF = music(12, 1)
SCORE = in_a_row(FIRST_HALF, music(12, 2))


@pytest.fixture
def folder(tmp_path):
    files = {
        "score.mid": render(SCORE, Deviations.none(SCORE)),
        "whole.mid": render(SCORE, expression(SCORE, 0)),
        "half.mid": render(FIRST_HALF, expression(FIRST_HALF, 1)),
        "other.mid": render(music(12, 3), expression(FIRST_HALF, 1)),
    }
    for name, performance in files.items():
        (tmp_path / name).write_bytes(midi_bytes(performance))
    return tmp_path


def run(module, *arguments):
    app = typer.Typer()
    app.command()(module.command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_loading_names_what_it_skips(folder):
    (folder / "broken.mid").write_text("no music")
    (folder / "copy.mid").write_bytes((folder / "score.mid").read_bytes())
    calls = []

    (piece,), skipped = load_pieces(folder, lambda *call: calls.append(call))

    takes = pickle.loads(pickle.dumps(piece)).takes
    assert {t.path.name: t.alignment.is_matched.sum() for t in takes} == {"half.mid": 120, "whole.mid": 240}
    assert [line.split(":")[0] for line in skipped] == [
        str(folder / name) for name in ("broken.mid", "copy.mid", "other.mid")
    ]
    assert calls == [(1, 1)]


def test_the_caller_chooses_among_scores(folder):
    (folder / "flat.mid").write_bytes((folder / "score.mid").read_bytes())

    def scores(**options):
        return [piece.score_path.name for piece in load_pieces(folder, **options).pieces]

    assert scores() == ["score.mid"]
    assert scores(prefer=["flat.mid"]) == ["flat.mid"]
    assert scores(every_score=True) == ["score.mid", "flat.mid"]
    (folder / "score.mid").write_text("no music")
    assert scores() == ["flat.mid"]


def test_a_folder_of_nothing_usable_is_refused(tmp_path):
    with pytest.raises(MelodiaError, match="holds no score with a usable take"):
        load_pieces(tmp_path)


def test_align_leaves_unplayed_notes_empty(folder):
    said = run(align, folder / "score.mid", folder / "half.mid", "-o", folder / "pairs.csv")

    rows = list(csv.DictReader((folder / "pairs.csv").read_text().splitlines()))
    assert [int(row["pitch"]) for row in rows] == SCORE.notes.pitch.tolist()
    assert [bool(row["played_onset_s"]) for row in rows] == [True] * 120 + [False] * 120
    assert "120 of 240 written notes played, 0 other notes; bars left out: 13-24" in said


def test_align_never_overwrites_the_take(folder):
    with pytest.raises(MelodiaError, match="would be overwritten"):
        run(align, folder / "score.mid", folder / "half.mid", "-o", folder / "half.mid")


def test_align_never_writes_its_table_over_another_take(folder):
    with pytest.raises(MelodiaError, match=r"must end in \.csv"):
        run(align, folder / "score.mid", folder / "whole.mid", "-o", folder / "half.mid")


def test_compare_prints_strict_json(folder):
    said = run(compare, folder / "whole.mid", folder / "whole.mid", "--score", folder / "score.mid", "--json")

    assert json.loads(said)["mean_r"] == pytest.approx(1)
    assert json.loads(said)["likeness"] is None


def test_compare_takes_a_folder_without_the_score_and_the_performance_in_it(folder):
    (folder / "other.mid").unlink()
    first, last = folder / "whole.mid", ("--score", folder / "score.mid", "--json")

    assert run(compare, first, folder, *last) == run(compare, first, folder / "half.mid", *last)


def test_compare_refuses_a_take_of_other_music(folder):
    with pytest.raises(MelodiaError, match=r"other\.mid: not a take of this score"):
        run(compare, folder / "whole.mid", folder / "other.mid", "--score", folder / "score.mid")


def test_compare_explains_its_words_in_its_output_and_its_help(folder):
    said = run(compare, folder / "whole.mid", folder / "half.mid", "--score", folder / "score.mid")

    for text in (said, run(compare, "--help")):
        assert all(f"{word}: " in text for word in ("rubato", "timing", "spread", "likeness"))
