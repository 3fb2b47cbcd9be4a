"""What `melodia play` sends, on a clock that does not wait."""

from pathlib import Path

import pytest

from melodia import perform
from melodia.formats.midi import read_take
from melodia.live.clock import SimulatedClock
from melodia.live.held import is_strike, releasing
from melodia.live.streams import ListOutput


@pytest.fixture
def play(run, monkeypatch):
    """Plays to a port, and returns the pitch and velocity of each stroke."""
    clock = SimulatedClock()
    output = ListOutput(clock)
    monkeypatch.setattr("melodia.live.clock.RealClock", lambda: clock)
    monkeypatch.setattr("melodia.live.sound.open_output", lambda _: releasing(output))

    def strokes(*words):
        code, _, err = run("play", *words, "--port", "piano")
        assert code == 0, err
        return sorted(tuple(message[1:]) for _, message in output.sent if is_strike(message))

    return strokes


def strokes_of(performance):
    return sorted(zip(performance.notes.pitch.tolist(), performance.notes.velocity.tolist(), strict=True))


def test_a_fuzzy_base_and_a_mood_play_as_they_render(play):
    assert play("fur-elise", "--fuzzy", "--mood", "sad") == strokes_of(
        perform("fur-elise", fuzzy=True, mood="sad")
    )


def test_a_file_rendered_for_the_device_keeps_its_velocities(play, run):
    run(
        "render",
        "fur-elise",
        "--preset",
        "piano",
        "--mood",
        "sad",
        "--device",
        "disklavier",
        "-o",
        "made.mid",
    )
    made = strokes_of(read_take(Path("made.mid")))

    assert min(velocity for _, velocity in made) < 35  # where the curve bends
    assert play("made.mid", "--device", "disklavier") == made


def test_play_explain_and_plot_read_a_note_list_with_the_options_of_render(play, run):
    Path("notes.inc").write_text("i1 0 1 60 72\ni1 1 1 62 74\n")
    Path("piece").mkdir()
    Path("piece/two.sco").write_text('#include "../notes.inc"\n')
    words = ["piece/two.sco", "--preset", "piano", "--allow-includes", "--fields", "pitch=p5 midi, amp=p4 db"]

    assert [pitch for pitch, _ in play(*words)] == [72, 74]
    assert "D5 melody" in run("explain", *words)[1]
    assert run("plot", *words)[0] == 0
