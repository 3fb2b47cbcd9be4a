"""Scores, settings and places that are far from the usual."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import mido
import pytest

import melodia
from melodia.notes import Notes
from melodia.score import Metre, Part, Score
from melodia.timemap import TimeMap
from tests.scores import assert_playable

SCALE = [(step / 2, 0.5, 60 + (0, 2, 4, 5, 7, 9, 11, 12)[step % 8], 0) for step in range(32)]
DRUMS = Part("Drums", channel=9, is_piano=False)


def score(rows, parts=None, qpm=120, metres=(), drums=()):
    """Of rows that hold an onset, a length, a pitch and a part."""

    def notes(rows):
        *columns, part = zip(*rows, strict=True) if rows else [()] * 4
        return Notes.build(*columns, part=part)

    tempo = TimeMap.from_tempos([0], [qpm])
    return Score(notes(rows), tuple(parts or [Part()]), tempo, metres, fixed_notes=notes(drums))


SCORES = {
    "empty": score([]),
    "one note": score([(0, 1, 60, 0)]),
    "only drums": score([], [DRUMS], drums=[(beat, 0.25, 36 + beat % 2 * 2, 0) for beat in range(16)]),
    "orchestra": score(
        [(onset, length, key - 24 + 3 * part, part) for part in range(15) for onset, length, key, _ in SCALE],
        [Part(f"Part {n}", n + 1, n + (n >= 9), 40 + n, is_piano=False) for n in range(15)],
    ),
    "cluster": score(
        [(0, 4, key, part) for key in range(21, 121) for part in (0, 1)],
        [Part(), Part("Organ", 1, 1, 19, is_piano=False)],
    ),
    "hour-long bar": score([(0, 254, 60, 0), (254, 1, 62, 0)], qpm=4.25, metres=(Metre(0, 255, 4),)),
    "60,000 beats a minute": score(SCALE, qpm=60_000),
    "4 beats a minute": score(SCALE, qpm=4),
}
PERFORMERS = [
    *({"net": name} for name in ("pianist", "feed-forward", "ecological", "ecological-predictive")),
    {"preset": "piano"},
    {"preset": "kth"},
    {"fuzzy": True, "mood": "sad"},
    {"rules": "all=10"},
    {"rules": "all=-10"},
    {"amount": 10, "variation": 10},
    {"amount": -10},
    {"tempo": 1000},
    {"tempo": 0.05, "keep_tempo": True},
]


@pytest.fixture(scope="module")
def interpretations():
    return [melodia.interpret(**options) for options in PERFORMERS]


def struck_and_released(path):
    keys = [each for track in mido.MidiFile(path).tracks for each in track if each.type[:5] == "note_"]
    struck = sum(each.type == "note_on" and each.velocity > 0 for each in keys)
    return struck, len(keys) - struck


@pytest.mark.parametrize("name", SCORES)
def test_every_note_of_an_odd_score_sounds_whoever_plays_it(name, interpretations, tmp_path):
    count = len(SCORES[name].notes) + len(SCORES[name].fixed_notes)
    for interpretation in interpretations:
        performance = interpretation.perform(SCORES[name])

        assert_playable(performance)
        for fixed_tempo in (False, True):
            melodia.write(performance, tmp_path / "out.mid", fixed_tempo=fixed_tempo)
            assert struck_and_released(tmp_path / "out.mid") == (count, count)
        melodia.write(performance, tmp_path / "out.sco")
        amplitudes = re.findall(r"^i\d \S+ \S+ (\S+)", (tmp_path / "out.sco").read_text(), re.MULTILINE)
        assert [0 < float(amplitude) <= 1 for amplitude in amplitudes] == [True] * count


@pytest.mark.parametrize(
    "stem",
    [
        "Für Elise",
        "月光",
        "a b  c",
        "-dash",
        "[red]x",
        'it\'s "so"',
        "$(x);&",
        "50%",
        "op.9.2",
        "a\nb",
        "\udcff",
    ],
    ids=ascii,
)
def test_any_file_name_is_taken(run, stem):
    Path(f"{stem}.MELODIA").write_text("c4 d e")

    code, out, _ = run("render", f"./{stem}.MELODIA")

    assert (code, out.count("\n")) == (0, 1)
    assert struck_and_released(f"{stem}.performed.mid") == (3, 3)


@pytest.fixture
def no_root():
    """Root may write anywhere."""
    user = os.geteuid()

    def give_up():
        os.seteuid(user or 65534)

    yield give_up
    os.seteuid(user)


def test_a_read_only_folder_is_named(tmp_path, monkeypatch, no_root):
    performance = melodia.perform(SCORES["one note"], amount=0)
    melodia.write(performance, tmp_path / "locked/first.mid")
    monkeypatch.chdir(tmp_path / "locked")
    Path().chmod(0o555)
    no_root()

    with pytest.raises(melodia.MelodiaError, match=r"^out.mid: cannot write it: Permission denied$"):
        melodia.write(performance, "out.mid")


def start(*words, **options):
    command = [sys.executable, "-m", "melodia", "render", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("name", ["out.mid", "out.csd", "out.m5"])
def test_a_disk_that_fills_leaves_the_earlier_output_whole(tmp_path, name):
    def leave_room_for_1000_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / name).write_text("earlier")

    process = start("fur-elise", "-o", tmp_path / name, preexec_fn=leave_room_for_1000_bytes)
    _, errors = process.communicate()

    assert (process.returncode, errors) == (1, f"error: {tmp_path / name}: cannot write it: File too large\n")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "earlier")]


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_in_a_batch_leaves_only_whole_files(tmp_path, jobs):
    out = tmp_path / "out"
    for number in range(400):
        (tmp_path / f"{number}.melodia").write_text("c4/16 d e f " * 100)
    process = start(tmp_path, "-o", out, "--jobs", jobs, start_new_session=True)
    while process.poll() is None and len(list(out.glob("[0-9]*"))) < 3:
        time.sleep(0.01)

    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    said, errors = process.communicate(timeout=60)  # the pipes close only when every worker has gone

    assert (process.returncode, errors) == (130, "Interrupted.\n")
    assert re.search(r"Rendered \d+ of 400 scores", said)
    assert {(path.name[0] != ".", *struck_and_released(path)) for path in out.iterdir()} == {(True, 400, 400)}
