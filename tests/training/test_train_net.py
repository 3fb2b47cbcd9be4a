"""`melodia train-net` and `melodia patterns`, on real files."""

import csv

import pytest

import melodia
from melodia.errors import MelodiaError
from melodia.nets.net import load_net
from melodia.note_table import note_table
from melodia.training import adapting, perceptrons, teaching
from tests.training.player import correlation, run, write_takes


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = write_takes(tmp_path_factory.mktemp("takes"), 3)
    (folder / "piece0" / "broken.mid").write_bytes(b"MThd")
    return folder


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    monkeypatch.setattr(adapting, "TREES", dict.fromkeys(adapting.TREES, 20))
    monkeypatch.setattr(adapting, "PEDAL_TREES", 5)
    monkeypatch.setattr(teaching, "MOST_DISGUISES", 5)
    monkeypatch.setattr(perceptrons, "LEAST_LEARNT_ROWS", 0)
    monkeypatch.setitem(perceptrons.RECIPES, "rules", perceptrons.RECIPES["rules"]._replace(passes=15))


def mean_r(output, label):
    return float(next(line for line in output.splitlines() if line.startswith(label)).split()[-1])


def test_takes_adapt_the_default_which_keeps_its_credit(takes, tmp_path):
    result = run("train-net", takes, "-o", tmp_path / "me.npz", "--credit", "Played by me")

    default, mine = load_net("pianist").metadata, load_net(tmp_path / "me.npz").metadata
    assert "broken.mid" in result.stderr and "3 takes of 3 pieces" in result.stderr
    assert mean_r(result.stdout, "adapted") > mean_r(result.stdout, "default") + 0.1
    assert (mine["credit"], mine["terms"]) == (default["credit"] + "; Played by me", default["terms"])


def test_one_piece_trains_a_net_from_scratch_and_the_same_seed_the_same_net(takes, tmp_path):
    for name in ("a.npz", "b.npz"):
        result = run("train-net", takes / "piece1", "--arch", "Ecological", "-o", tmp_path / name)

    first, second = (load_net(tmp_path / name) for name in ("a.npz", "b.npz"))
    assert -1 <= mean_r(result.stdout, "default") <= 1
    assert first.architecture == "ecological"
    assert all((first.arrays[name] == second.arrays[name]).all() for name in first.arrays)


def test_a_net_taught_by_rules_plays_a_new_piece_like_them(tmp_path):
    rules, out = "high-loud,duration-contrast,repetition,leap", tmp_path / "rules.npz"
    scores = ("bach-prelude", "entertainer", "chopin-prelude", "gymnopedie", "petzold-minuet")
    run("train-net", "--from-rules", "--rules", rules, *scores, "-o", out)

    wanted, played = (
        note_table(melodia.perform("fur-elise", **each)) for each in ({"rules": rules}, {"net": out})
    )

    for column in ("duration_deviation_ms", "level_deviation_db", "off_time_ms"):
        assert correlation(wanted[column], played[column]) > 0.6
    with pytest.raises(MelodiaError, match="taught by the rules"):
        run("train-net", tmp_path, "--net", out, "-o", tmp_path / "other.npz")


def test_the_table_of_a_rule_holds_its_values(tmp_path):
    (tmp_path / "octave.melodia").write_text("rh: c4/2 c5 |")
    run(
        "patterns",
        "--from-rules",
        "--rules",
        "high-loud",
        tmp_path / "octave.melodia",
        "-o",
        tmp_path / "t.csv",
    )

    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))

    assert [(row["midi_pitch"], float(row["level_change_db"])) for row in rows] == [("60", -1.5), ("72", 1.5)]


def test_the_rules_play_the_scores_in_a_folder_called_takes(tmp_path):
    (tmp_path / "takes").mkdir()
    (tmp_path / "takes" / "octave.melodia").write_text("rh: c4/2 c5 |")

    assert "2 rows" in run("patterns", "--from-rules", tmp_path / "takes", "-o", tmp_path / "t.csv").stdout


def test_a_table_of_takes_trains_a_net(takes, tmp_path):
    assert "480 rows from 3 scores" in run("patterns", takes, "-o", tmp_path / "t.csv").stdout

    result = run("train-net", tmp_path / "t.csv", "-o", tmp_path / "t.npz")

    assert mean_r(result.stdout, "log_stretch") > 0.6
    assert load_net(tmp_path / "t.npz").architecture == "feed-forward"


def test_the_net_to_adapt_is_never_overwritten(takes, tmp_path):
    run("train-net", takes, "--arch", "feed-forward", "-o", tmp_path / "a.npz")

    with pytest.raises(MelodiaError, match="is an input"):
        run("train-net", takes, "--net", tmp_path / "a.npz", "-o", tmp_path / "a.npz")


def test_an_output_that_cannot_be_written_is_refused_before_any_take_is_read(tmp_path):
    (tmp_path / "file").touch()

    with pytest.raises(MelodiaError, match="cannot write it"):
        run("train-net", tmp_path / "no takes", "-o", tmp_path / "file" / "new" / "me.npz")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o x.mid", "must end in .npz"),
        ("-o x.npz --arch fuzzy", "must end in .fuzzy"),
        ("-o x.npz --arch ecologic", "did you mean 'ecological'"),
        ("-o x.npz --preset baroque", "--from-rules"),
        ("-o x.npz --arch ecological --net pianist", "no --arch"),
        ("-o x.npz t.csv", "tables hold their own targets"),
        ("-o x.npz --score flat.mid", "no piece has a usable score of that name"),
    ],
)
def test_options_that_do_not_go_together_are_refused(words, cause, takes):
    with pytest.raises(MelodiaError, match=cause):
        run("train-net", takes, *words.split())


@pytest.mark.parametrize(
    "words",
    [
        "played --score scores/air.mid",
        "played/monday.mid --score scores/air.mid",
        "scores played",
        "scores/air.mid played/monday.mid",
        "played scores/air.mid",
    ],
)
def test_scores_and_takes_may_be_named_apart(words, takes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for old, new in (("score.mid", "scores/air.mid"), ("take.mid", "played/monday.mid")):
        (tmp_path / new).parent.mkdir()
        (tmp_path / new).write_bytes((takes / "piece1" / old).read_bytes())

    result = run("patterns", *words.split(), "-o", "t.csv")

    assert result.stderr == "Aligned 1 take of 1 piece\n"
    assert "160 rows" in result.stdout
