import numpy as np
import pytest

from melodia import jam
from melodia.array_file import load_arrays, save_arrays
from melodia.errors import MelodiaError
from melodia.live.clock import SimulatedClock
from melodia.live.streams import ListInput, ListOutput
from tests.jam.players import LICKS, ODE, new_partner, phrase, run, tracks_in


@pytest.fixture
def memory(tmp_path):
    return jam.MemoryFile(tmp_path / "memory.npz")


def play_and_save(memory, pitches):
    partner = new_partner(remembered=memory.load()[0])
    keeper = jam.Keeper(partner, memory)
    run(phrase(pitches), 4, partner)
    return keeper.saving(None, None)


def pitches_in(memory):
    return memory.load()[0].repertoire.playing.pitch.tolist()


def test_two_jams_at_once_keep_each_others_notes_and_add_them_once(memory):
    first, second = play_and_save(memory, ODE), play_and_save(memory, LICKS[0])
    first(), second(), first()
    assert pitches_in(memory) == ODE + LICKS[0]


def test_what_was_remembered_is_played_from_in_the_next_run(memory):
    play_and_save(memory, ODE)()
    engine, _ = run(phrase([108]), 6, new_partner(remembered=memory.load()[0]))
    assert engine.turns.answers[0].is_riff and set(engine.turns.answers[0].line.pitch) <= set(ODE)


def test_taste_is_remembered(memory):
    partner = new_partner()
    keeper = jam.Keeper(partner, memory)
    run(phrase(ODE) + phrase([107], 6), 7, partner)
    keeper.saving(None, None)()
    assert partner.critic.taste.any() and memory.load()[0].taste == pytest.approx(partner.critic.taste)


@pytest.mark.parametrize("kept_bytes", [0, 100])
def test_a_damaged_memory_is_kept_aside_and_its_backup_takes_over(memory, kept_bytes):
    play_and_save(memory, ODE)()
    play_and_save(memory, LICKS[0])()
    memory.path.write_bytes(damaged := memory.path.read_bytes()[:kept_bytes])
    assert "damaged" in memory.load()[1][0]
    assert pitches_in(memory) == ODE
    assert memory.path.with_name("memory.npz.damaged-1").read_bytes() == damaged


def test_impossible_values_count_as_damage(memory):
    play_and_save(memory, ODE)()
    arrays = load_arrays(memory.path, "jam memory", 1).arrays
    save_arrays(memory.path, "jam memory", 1, {}, arrays | {"pitch": arrays["pitch"] + 100})
    assert pitches_in(memory) == ODE


def test_a_newer_memory_and_a_file_of_another_kind_are_left_alone(memory):
    memory.path.write_text("my diary")
    with pytest.raises(MelodiaError, match="move it away"):
        memory.load()
    assert memory.path.read_text() == "my diary"

    memory.path.unlink()
    save = play_and_save(memory, ODE)
    play_and_save(memory, ODE)()
    save_arrays(memory.path, "jam memory", 2, {}, {"new": np.zeros(1)})
    newer = memory.path.read_bytes()
    with pytest.raises(MelodiaError, match="newer"):
        save()
    assert memory.path.read_bytes() == newer


def test_a_live_jam_saves_as_it_goes_and_when_it_is_interrupted(memory, tmp_path):
    clock, partner, lines = SimulatedClock(), new_partner(), []
    playing = phrase(ODE) + phrase([21], 4) + phrase(LICKS[0], 4.5)
    engine = jam.Engine(partner, jam.Settings(), clock, ListInput(playing, clock), ListOutput(clock))

    def go_on():
        if clock.now_s() > 7.6:
            raise KeyboardInterrupt
        return True

    with pytest.raises(KeyboardInterrupt):
        jam.jam_live(engine, jam.Keeper(partner, memory), tmp_path / "duet.mid", go_on, lines.append)
    assert lines == [f"Saved {tmp_path / 'duet.mid'}"]
    assert pitches_in(jam.MemoryFile(memory.backup)) == ODE
    assert pitches_in(memory) == ODE + LICKS[0]
    assert tracks_in(tmp_path / "duet.mid")["Player"] == [*ODE, 21, *LICKS[0]]


def test_unbroken_playing_reaches_the_disk_unasked(memory, tmp_path):
    clock, partner = SimulatedClock(), new_partner()
    engine = jam.Engine(partner, jam.Settings(), clock, ListInput(phrase(ODE * 4), clock), ListOutput(clock))
    jam.jam_live(
        engine, jam.Keeper(partner, memory), tmp_path / "duet.mid", lambda: clock.now_s() < 14.9, print
    )
    at_ten_seconds = pitches_in(jam.MemoryFile(memory.backup))
    assert at_ten_seconds[:15] == ODE and len(at_ten_seconds) <= 40
    assert pitches_in(memory) == ODE * 4
