import csv
import subprocess
import sys
from pathlib import Path

import mido
import pytest

import melodia
from melodia.formats.midi import read_take

TUNE = "rh: c5/4 d e f | g/1 |\nlh: c3/1 | g2 |"


@pytest.fixture
def run(run):
    """With tune.melodia in the folder."""
    Path("tune.melodia").write_text(TUNE)
    return run


def pitches(path):
    return sorted(
        message.note for message in mido.MidiFile(path) if message.type == "note_on" and message.velocity
    )


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))


def test_without_an_output_it_writes_beside_the_score(run):
    assert run("render", "tune.melodia")[0] == 0
    assert pitches("tune.performed.mid") == [43, 48, 72, 74, 76, 77, 79]


def test_the_same_command_gives_the_same_bytes_and_another_seed_others(run):
    for name, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        run("render", "tune.melodia", "--rules", "noise", "--seed", seed, "-o", f"{name}.mid")

    assert Path("a.mid").read_bytes() == Path("b.mid").read_bytes() != Path("c.mid").read_bytes()


def test_the_table_gives_places_and_deviations(run):
    Path("octave.melodia").write_text("c4/2 c5 |")

    run("render", "octave.melodia", "--rules", "high-loud", "--preset", "kth", "--table", "notes.csv")

    rows = list(csv.DictReader(Path("notes.csv").read_text().splitlines()))
    assert [(row["bar"], row["quarters_into_bar"], row["level_deviation_db"]) for row in rows] == [
        ("1", "0.0", "-1.5"),
        ("1", "2.0", "1.5"),
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.mid"], "absent.mid: cannot read it"),
        (["fur-elis"], "did you mean 'fur-elise'"),
        (["tune.melodia", "-o", "out.mp3"], "out.mp3: not a kind of file"),
        (["tune.melodia", "--table", "tune.melodia"], "would be overwritten"),
        (["tune.melodia", "fur-elise", "-o", "out.mid"], "need a folder"),
        (["tune.melodia", "--rules", "frase"], "did you mean 'phrase'"),
        (["tune.melodia", "-o", "tune.melodia/out.mid"], "cannot write it"),
        (["tune.melodia", "--preset", "piano", "--table", "mine.toml"], "must end in .csv"),
        (["tune.melodia", "--table", "."], "must end in .csv"),
        (["tune.melodia", "-o", "x" * 300 + ".mid"], "cannot write it"),
        (["x" * 300], "unknown file or example"),
        (["\x1b[2J.mid"], "\\x1b[2J.mid"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(run, words, cause):
    code, out, errors = run("render", *words)

    assert (code, out, errors.count("\n")) == (1, "", 1)
    assert cause in errors
    assert files(".") == ["tune.melodia"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["out.mid"], "write -o out.mid"),
        (["--weights", "melody=2"], "--net pianist --rules melody=2"),
        (["--rules", "melody=2"], "--net pianist --rules melody=2"),
        (["--seed", "3"], "add --variation 1"),
    ],
)
def test_a_likely_slip_gets_advice(run, words, advice):
    assert advice in run("render", "tune.melodia", *words)[2]


def test_the_count_is_of_the_notes_that_a_device_got(run):
    Path("high.melodia").write_text("[c8 c9]")  # C9 is folded onto the piano's top key

    assert "(1 note, " in run("render", "high.melodia", "--device", "disklavier")[1]


def test_a_finished_performance_goes_to_a_device_as_it_is_unless_it_is_steered(run):
    def onsets_s(path):
        return read_take(Path(path)).notes.onset_s.tolist()

    run("render", "tune.melodia", "-o", "played.mid")
    run("render", "played.mid", "--device", "disklavier", "-o", "kept.mid")
    run("render", "played.mid", "--device", "disklavier", "--amount", "1", "-o", "again.mid")

    assert onsets_s("kept.mid") == pytest.approx(onsets_s("played.mid"), abs=0.002)
    assert onsets_s("again.mid") != pytest.approx(onsets_s("played.mid"), abs=0.002)


def test_the_library_takes_one_name_as_one_score(run):
    [outcome] = melodia.render_files("gymnopedie", "out", melodia.interpret())

    assert (outcome.error, files("out")) == ("", ["gymnopedie.mid"])


def test_the_library_takes_a_device_by_name(run):
    Path("high.melodia").write_text("c9")

    melodia.write(melodia.perform("high.melodia"), "out.mid", device="disklavier")

    assert pitches("out.mid") == [108]


def test_documented_modules_need_no_import_of_their_own():
    subprocess.run([sys.executable, "-c", "import melodia; melodia.takes.align"], check=True)

    assert not hasattr(melodia, "absent")


def test_an_input_is_never_overwritten_under_another_name(run):
    run("render", "tune.melodia", "--amount", "0", "-o", "in.mid")
    Path("link.mid").symlink_to("in.mid")
    before = Path("in.mid").read_bytes()

    assert run("render", "link.mid", "-o", "in.mid")[0] == 1
    assert run("render", "in.mid", "-o", ".")[0] == 0
    assert Path("in.mid").read_bytes() == before


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_batch_goes_on_after_a_bad_file(run, jobs):
    Path("in/deep").mkdir(parents=True)
    for name, text in {
        "a.mid": "no MIDI",
        "b.melodia": TUNE,
        "deep/b.melodia": "c d",
        "notes.txt": "hello",
    }.items():
        Path("in", name).write_text(text)

    code, out, errors = run("render", "in", "-o", "out", "--jobs", jobs)

    assert (code, files("out")) == (1, ["b.mid", "deep/b.mid"])
    assert "Rendered 2 of 3 scores; 1 failed" in out
    assert "a.mid" in errors


def test_a_batch_goes_on_after_names_that_lead_nowhere(run):
    Path("empty").mkdir()
    Path("loop.mid").symlink_to("loop.mid")
    Path("x" * 246 + ".melodia").write_text(TUNE)  # its output's name is too long

    code, out, errors = run("render", "fur-elis", "empty", ".")

    assert (code, errors.count("error: ")) == (1, 4)
    assert "Rendered 1 of 5 scores; 4 failed" in out
    assert pitches("tune.performed.mid")


@pytest.mark.parametrize(
    ("mishap", "code", "summary"),
    [
        (MemoryError, 1, "Rendered 2 of 3 scores; 1 failed"),
        (KeyboardInterrupt, 130, "Rendered 1 of 3 scores"),
    ],
)
def test_a_batch_says_what_it_wrote_whatever_happens(run, monkeypatch, mishap, code, summary):
    def read(path, **_):
        if path.stem == "gymnopedie":
            raise mishap
        return melodia.read_score(path)

    monkeypatch.setattr("melodia.batch.read_score", read)

    done = run("render", "tune.melodia", "gymnopedie", "fur-elise", "--rules", "leap", "-o", "out")

    assert (done[0], done[1].splitlines()[-1]) == (code, summary)


def test_a_folder_may_have_a_dot_in_its_name(run):
    run("render", "tune.melodia", "-o", "Op. 10")

    assert pitches("Op. 10/tune.mid")


def test_the_library_never_overwrites_the_score_that_it_read(run, monkeypatch):
    run("render", "tune.melodia", "-o", "in.mid")
    performance = melodia.perform("in.mid")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")

    with pytest.raises(melodia.MelodiaError, match="would be overwritten"):
        melodia.write(performance, "../in.mid")


def test_scores_of_one_name_get_outputs_of_their_own(run):
    for folder, text in (("x", "c4"), ("y", "d4")):
        Path(folder).mkdir()
        Path(folder, "score.melodia").write_text(text)

    outcomes = melodia.render_files(["x/score.melodia", "y/score.melodia"], "out", melodia.interpret())

    assert [pitches(outcome.job.output) for outcome in outcomes] == [[60], [62]]


def test_rendering_a_folder_again_leaves_out_its_performances(run):
    run("render", ".")
    run("render", ".")

    assert files(".") == ["tune.melodia", "tune.performed.mid"]


@pytest.mark.parametrize(
    ("words", "absent"),
    [
        (["--help"], {"numpy", "mido", "matplotlib", "textual", "sklearn", "joblib"}),
        (["render", "fur-elise"], {"rich", "mido", "scipy", "matplotlib", "sklearn", "joblib", "torch"}),
    ],
)
def test_heavy_libraries_stay_unloaded(tmp_path, words, absent):
    words = [*words, "-o", str(tmp_path / "out.mid")] if words[0] == "render" else words
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "melodia", *words],
        capture_output=True,
        text=True,
        check=True,
    )

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & absent
