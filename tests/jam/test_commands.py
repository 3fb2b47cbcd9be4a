import json
import signal
from pathlib import Path

import mido
import numpy as np
import pytest

from melodia import jam, perform, read_score
from melodia.errors import MelodiaError
from melodia.formats.midi import read_take
from melodia.jam.solo import Solo
from melodia.jam.training import Examples
from melodia.notes import Notes
from melodia.score import Score
from tests.jam.players import LICKS, ODE, licks, new_partner, phrase, tracks_in, write_take
from tests.jam.test_solo_table import TABLE

LEAD_SHEET = (
    'tempo: 100\nrh: "C" e5/4 e f g | "G7" g/8 f e/4 r d | "C" 3{c/8 d e} c/4 d e | "G7" e/4. d/8 d/2 |'
)


@pytest.fixture
def melodia(run):
    Path("tune.melodia").write_text("rh: c5/4 d e f | g/1 |\nlh: c3/1 | g2 |")
    pedal = [(0.1, bytes([0xB0, 64, 127])), (2, bytes([0xB0, 64, 0]))]
    write_take("take.mid", phrase(ODE, 0.5, velocity=71) + phrase([40], 1) + pedal)
    return lambda line, *more: run(*line.split(), *more)


def remembered(folder):
    return jam.MemoryFile(folder / "memory.npz").load()[0].repertoire.playing.pitch.tolist()


def test_a_duet_holds_the_take_as_played_and_an_answer(melodia, data_folder):
    code, output, _ = melodia("jam --from take.mid -o duet.mid")
    assert code == 0 and output.startswith("Wrote duet.mid: your 16 notes")
    take, duet = read_take(Path("take.mid")), read_take(Path("duet.mid"))
    own, answer = (duet.notes.take(duet.notes.part == part) for part in (0, 1))
    for column in ("onset_s", "release_s", "pitch", "level_db"):
        assert getattr(own, column) == pytest.approx(getattr(take.notes, column), abs=2e-3)
    assert duet.pedal.time_s == pytest.approx([0.1, 2], abs=2e-3)
    assert answer.onset_s[0] == pytest.approx(5.2, abs=2e-3)
    assert remembered(data_folder) == ODE


def test_a_take_of_several_instruments_keeps_each_on_its_channel_and_no_pedal_stays_down(melodia):
    bass = [(0, bytes([0xC1, 32])), (0, bytes([0xB1, 7, 20])), (1, b"\x91\x40\x50"), (3, b"\x81\x40\0")]
    drums = [(1, b"\x99\x46\x50"), (9, b"\x89\x46\0")]
    pedals = [(0, bytes([0xB0, pedal, 127])) for pedal in (64, 66, 67)]
    write_take("band.mid", phrase(ODE, 0.9) + bass + drums + pedals)
    assert melodia("jam --from band.mid -o duet.mid")[0] == 0

    duet = read_take(Path("duet.mid"))
    assert list(tracks_in("duet.mid").values())[:3] == [ODE, [64], [70]]
    assert [part.channel for part in duet.score.parts] == [0, 1, 9, 15]
    assert duet.notes.release_s[duet.notes.part == 1] == pytest.approx([3], abs=2e-3)
    assert duet.notes.onset_s[duet.notes.part == 3][0] == pytest.approx(5.6, abs=2e-3)
    messages = list(mido.MidiFile("duet.mid"))
    programs = {each.channel: each.program for each in messages if each.type == "program_change"}
    controls = {(each.channel, each.control): each.value for each in messages if each.is_cc()}
    assert (programs[0], programs[1], programs[15]) == (0, 32, 0)
    assert controls == {(1, 7): 20, (0, 64): 0, (0, 66): 0, (0, 67): 0}


def test_a_take_on_every_channel_leaves_room_for_the_band(melodia):
    keys = [
        (channel / 4 + up / 8, bytes([0x90 | channel, 70, 80 - 80 * up]))
        for channel in range(16)
        for up in (0, 1)
    ]
    write_take("all.mid", keys)
    melodia("jam --from all.mid -o duet.mid --trade 4")
    tracks = tracks_in("duet.mid")
    assert sum(len(pitches) for name, pitches in tracks.items() if name.startswith("Player")) == 16
    channels = [part.channel for part in read_take(Path("duet.mid")).score.parts]
    assert sorted(channels) == sorted([*range(16), 9])


def test_the_seed_decides_and_no_memory_keeps_nothing(melodia, data_folder):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        melodia(f"jam --from take.mid -o {name}.mid --no-memory --seed {seed}")
    assert Path("a.mid").read_bytes() == Path("b.mid").read_bytes() != Path("c.mid").read_bytes()
    assert not data_folder.exists()


def test_trading_takes_the_files_tempo_and_answers_the_last_turn(melodia):
    write_take("fours.mid", licks(2, 12.8), tempo_bpm=150)
    summary = json.loads(melodia("jam --from fours.mid -o duet.mid --trade 4 --chords blues --json")[1])
    assert (summary["player_notes"], summary["answers"]) == (24, 2)
    assert list(tracks_in("duet.mid")) == ["Player", "melodia", "Bass", "Chords", "Drums"]
    assert len(tracks_in("duet.mid")["Bass"]) == 64
    assert mido.MidiFile("duet.mid").length == pytest.approx(25.6, abs=0.1)


def test_priming_from_a_folder_learns_each_file_once(melodia, data_folder):
    Path("mine").mkdir()
    write_take("mine/LICK.MID", phrase(LICKS[0]))
    for _ in range(2):
        assert melodia("jam --prime mine --prime take.mid")[1] == "The memory holds 27 notes\n"
    assert remembered(data_folder) == LICKS[0] + ODE


def test_a_take_below_the_split_is_explained(melodia):
    assert "--split" in melodia("jam --from take.mid -o duet.mid --split C7")[2]


def test_evaluate_prints_json_and_the_shown_rewards_can_be_read_back(melodia):
    Path("solos.csv").write_text(TABLE)
    result = json.loads(melodia("jam --evaluate solos.csv")[1])
    assert result["notes"] == 1 and 0 < result["bits_per_note"] < 7
    Path("mine.toml").write_text(melodia("jam --show-rewards")[1])
    assert jam.read_rewards(Path("mine.toml")) == jam.read_rewards()


def test_a_tune_is_learned_played_back_and_recomposed(melodia):
    Path("ode.melodia").write_text(LEAD_SHEET)
    assert "17 of the tune's 17" in melodia("train-jam ode.melodia --tune -o ode.npz")[1]
    melodia("render ode.melodia --amount 0 -o written.mid")
    melodia("jam --recite --improviser ode.npz --amount 0 -o back.mid")
    melodia("jam --recite --improviser ode.npz --amount 0 -o new.mid --chords Ebm7|Ab7")
    written, back, new = (read_take(Path(f"{name}.mid")).notes for name in ("written", "back", "new"))
    assert back.pitch.tolist() == written.pitch.tolist()
    assert back.release_s == pytest.approx(written.release_s, abs=2e-3)
    assert new.onset_s == pytest.approx(written.onset_s, abs=2e-3) == back.onset_s
    assert np.mean(new.pitch != written.pitch) > 0.5


def test_a_leap_too_wide_to_learn_costs_only_its_own_note(melodia):
    write_take("leap.mid", phrase([76, 79, 84, 43, 72, 74, 71, 72]))
    assert "7 of the tune's 8" in melodia("train-jam leap.mid --tune -o leap.npz")[1]
    melodia("jam --recite --improviser leap.npz -o back.mid")
    assert read_take(Path("back.mid")).notes.pitch.tolist() == [76, 79, 84, 67, 72, 74, 71, 72]


def test_a_retrained_model_jams(melodia):
    assert melodia("train-jam take.mid --chords blues --epochs 2 -o mine.npz")[0] == 0
    assert not np.array_equal(jam.load_model("mine.npz").weights["move"], jam.load_model().weights["move"])
    assert json.loads(melodia("jam --from take.mid -o d.mid --improviser mine.npz --json")[1])["answers"] == 1


@pytest.mark.parametrize(
    ("line", "work"),
    [
        ("train-jam take.mid -o old.npz", "training.learn_from"),
        ("train-jam take.mid --tune -o old.npz", "tunes.recite"),
        ("jam --from take.mid -o old.mid", "partner.with_expression"),
        ("vary take.mid -o old.mid", "varying.match_notes"),
    ],
)
def test_ctrl_c_leaves_every_file_as_it_was(melodia, monkeypatch, line, work):
    monkeypatch.setattr(f"melodia.jam.{work}", lambda *_: signal.raise_signal(signal.SIGINT))
    (old := Path(line.split()[-1])).write_text("earlier")
    assert melodia(line)[:2] == (130, "")
    assert old.read_text() == "earlier" and len(list(Path().iterdir())) == 3


def test_training_and_takes_have_limits():
    with pytest.raises(MelodiaError, match="1,000,000 notes"):
        Examples([Solo.build(np.arange(1001))] * 1000)
    day_long = perform(Score(Notes.build([0, 2 * 24 * 3600], 1, 60)), preset="piano", amount=0)
    with pytest.raises(MelodiaError, match="24 hours"):
        jam.jam_with_take(new_partner(), jam.Settings(), day_long)


def test_vary_keeps_the_notes(melodia):
    assert melodia("vary tune.melodia --freedom 1")[1].startswith("Wrote tune-varied.mid: moved")
    assert sorted(read_take(Path("tune-varied.mid")).notes.pitch) == [43, 48, 72, 74, 76, 77, 79]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("jam", "choose one of"),
        ("jam --from take.mid", "-o duet.mid"),
        ("jam --from take.mid -o take.mid", "is an input"),
        ("jam --from take.mid -o d.mid --memory d.mid", "a file each"),
        ("jam --from take.mid -o d.mid --mode eco", "'echo'"),
        ("jam --from take.mid -o d.mid --trade 4 --mode echo", "do not go with trading"),
        ("jam --from take.mid -o d.mid --trade 0", "from 1 to 32"),
        ("jam --from take.mid -o d.mid --tempo nan", "tempo must be"),
        ("jam --from take.mid -o d.mid --tempo 0.9", "beats a minute, not 0.9; a jam takes no factor"),
        ("train-jam take.mid --improviser absent.npz -o m.npz", "absent.npz: cannot read"),
        ("jam --from tune.pdf -o d.mid", "not a kind of score"),
        ("jam --port x -o take.mid", "replaces nothing"),
        ("jam --prime take.mid -o d.mid", "--out does not go with --prime"),
        ("jam --evaluate take.mid --prime take.mid", "--prime does not go with"),
        ("train-jam solos.csv --chords blues -o m.npz", "its own chords"),
        ("jam --recite -o d.mid", "knows no tune"),
        ("train-jam take.mid tune.melodia --tune -o m.npz", "exactly one"),
        ("jam --from take.mid -o d.mid --beats 3", "--beats needs"),
        ("jam --from take.mid -o take.mid/d.mid --memory m.npz", "cannot write"),
        ("jam --from take.mid -o d.mid --memory take.mid/m.npz", "cannot write"),
        ("train-jam take.mid --epochs 10000 -o take.mid/m.npz", "cannot write"),
        ("vary take.mid -o take.mid", "is an input"),
        ("vary tune.melodia --freedom 2", "from 0 to 1"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(melodia, line, message):
    code, _, errors = melodia(line)
    assert code == 1 and message in errors and errors.count("\n") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["take.mid", "tune.melodia"]


def test_a_varied_score_is_still_a_score_and_a_varied_performance_is_not(melodia):
    melodia("render tune.melodia -o played.mid")
    for name, is_performance in (("tune.melodia", False), ("played.mid", True)):
        assert "moved 0" not in melodia(f"vary {name} --freedom 1 -o varied.mid")[1]
        assert read_score("varied.mid").is_performance == is_performance


def test_a_score_in_any_format_is_answered(melodia):
    assert melodia("jam --from tune.melodia -o duet.mid")[0] == 0

    yours, answer = tracks_in("duet.mid").values()
    assert sorted(yours) == [43, 48, 72, 74, 76, 77, 79] and answer
