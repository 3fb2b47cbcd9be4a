import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from melodia.errors import MelodiaError
from melodia.live.clock import SimulatedClock
from melodia.live.held import TrackedOutput, releasing
from melodia.live.playback import Playback
from melodia.live.player import Player
from melodia.live.schedule import Schedule
from melodia.live.streams import ListOutput
from melodia.score import Event, Part, PedalMarks
from tests.live.performances import assert_clean, played, strikes

PEDAL_DOWN, PEDAL_UP = bytes([0xB0, 64, 127]), bytes([0xB0, 64, 0])


class OversleepingClock(SimulatedClock):
    def sleep_until(self, deadline_s):
        super().sleep_until(deadline_s + 0.003)


class GatedClock(SimulatedClock):
    """Holds a player's thread at 1.25 s until the test lets it go."""

    def __init__(self):
        super().__init__()
        self.reached, self.opened = threading.Event(), threading.Event()

    def sleep_until(self, deadline_s):
        if deadline_s > 1.25 and not self.opened.is_set():
            super().sleep_until(1.25)
            self.reached.set()
            assert self.opened.wait(60)
        else:
            super().sleep_until(deadline_s)


def start(performance, from_quarters=0.0, clock=None):
    clock = clock or SimulatedClock()
    output = ListOutput(clock)
    return Playback(Schedule.of_performance(performance), output, clock, from_quarters), clock, output.sent


def play_until(playback, clock, time_s):
    while (wake_s := playback.send_due()) is not None and clock.now_s() < time_s:
        clock.sleep_until(min(wake_s, time_s))


def test_quarters_at_120_are_sent_every_half_second():
    playback, _, sent = start(played([0, 1, 2], 0.5, [60, 62, 64]))
    playback.run()
    assert strikes(sent) == [(0, 60), (0.5, 62), (1, 64)]
    assert sent[-1][0] == 1.25
    assert_clean(sent)


def test_oversleeping_does_not_add_up():
    playback, _, sent = start(played(range(600), 0.5), clock=OversleepingClock())
    playback.run()
    assert strikes(sent)[-1][0] == pytest.approx(299.5, abs=0.0031)


def test_after_a_long_stall_the_music_resumes_instead_of_flooding():
    playback, clock, sent = start(played(range(4), 0.5))
    play_until(playback, clock, 0.3)
    clock.sleep_until(60)
    playback.run()
    assert [time_s for time_s, _ in strikes(sent)] == [0, 60, 60.5, 61]


def test_starting_midway_restores_program_and_pedals_and_keeps_an_early_note():
    soft = [Event(0.5, 1, bytes([0xB0, 67, 30])), Event(1, 1, bytes([0xB0, 67, 90]))]
    performance = played(
        range(4),
        1,
        [60, 62, 64, 65],
        shift_ms=[0, 0, -20, 0],
        parts=(Part(program=4),),
        pedal=PedalMarks.build([0.5, 4], 0, [127, 0]),
        events=tuple(soft),
    )
    playback, _, sent = start(performance, from_quarters=2)
    assert {message for _, message in sent} == {bytes([0xC0, 4]), PEDAL_DOWN, soft[1].data}
    playback.run()
    assert strikes(sent) == [(0, 64), (0.52, 65)]
    assert_clean([*sent, (9, bytes([0xB0, 67, 0]))])


def test_a_swap_goes_on_from_the_same_place_at_the_new_tempo():
    playback, clock, sent = start(played(range(4), 1, [60, 62, 64, 65]))
    play_until(playback, clock, 0.75)
    playback.swap(Schedule.of_performance(played(range(4), 1, [60, 62, 64, 65], stretch=1)))
    assert playback.position_quarters == pytest.approx(1.5)
    playback.run()
    assert strikes(sent) == [(0, 60), (0.5, 62), (1.25, 64), (2.25, 65)]
    assert (1.25, bytes([0x80, 62, 64])) in sent  # held through the swap


@pytest.mark.parametrize("has_pedal_first", [True, False])
def test_a_swap_takes_up_the_pedal_of_the_new_performance(has_pedal_first):
    pair = [played(range(4)), played(range(4), pedal=PedalMarks.build([0.5, 4], 0, [127, 0]))]
    playback, clock, sent = start(pair[has_pedal_first])
    play_until(playback, clock, 0.75)
    playback.swap(Schedule.of_performance(pair[not has_pedal_first]))
    assert sent[-1] == (0.75, PEDAL_UP if has_pedal_first else PEDAL_DOWN)


PITCHES = [60, 64, 60, 64, 60, 62, 62, 62]
renderings = st.builds(
    lambda **changes: played([0, 0, 0.25, 0.25, 0.5, 0.75, 1, 1.25], 0.25, PITCHES, **changes),
    stretch=st.floats(-0.5, 1),
    shift_ms=st.lists(st.integers(-60, 60), min_size=8, max_size=8),
    articulation=st.floats(-0.9, 1),
)


@given(renderings, st.lists(st.tuples(st.floats(0, 0.2), renderings), min_size=1, max_size=6))
def test_however_it_is_swapped_each_note_is_struck_once_and_released(first, swaps):
    playback, clock, sent = start(first)
    for wait_s, performance in swaps:
        play_until(playback, clock, clock.now_s() + wait_s)
        playback.swap(Schedule.of_performance(performance))
    playback.run()
    assert sorted(pitch for _, pitch in strikes(sent)) == sorted(PITCHES)
    assert_clean(sent)


def test_the_background_player_reports_its_place_and_takes_a_swap():
    clock = GatedClock()
    output = ListOutput(clock)
    with Player(TrackedOutput(output), clock) as player:
        player.play(played(range(4)))
        assert clock.reached.wait(60)
        assert (player.is_playing, player.position_quarters) == (True, 2.5)
        player.swap(played(range(4), stretch=1))
        clock.opened.set()
        player.wait()
        assert (player.is_playing, player.position_quarters) == (False, pytest.approx(4))
    assert [time_s for time_s, _ in strikes(output.sent)] == [0, 0.5, 1, 1.75]


def test_stopping_the_background_player_releases_keys_and_pedal():
    clock = GatedClock()
    output = ListOutput(clock)
    player = Player(TrackedOutput(output), clock)
    player.play(played([0], 8, pedal=PedalMarks.build([0, 8], 0, [127, 0])))
    assert clock.reached.wait(60)
    stopper = threading.Thread(target=player.stop)
    stopper.start()
    while player.is_playing:
        stopper.join(0.001)
    clock.opened.set()
    stopper.join()
    assert player.position_quarters == 2.5
    assert [message for _, message in output.sent[-2:]] == [bytes([0x80, 60, 0]), PEDAL_UP]


class FailsOnD(ListOutput):
    def send(self, message):
        if message[:2] == bytes([0x90, 62]):
            raise MelodiaError("broken")
        super().send(message)


def test_an_error_in_the_background_releases_and_is_raised_to_the_caller():
    clock = SimulatedClock()
    output = FailsOnD(clock)
    player = Player(TrackedOutput(output), clock)
    player.play(played([0, 1], 4, [60, 62]))
    with pytest.raises(MelodiaError, match="broken"):
        player.wait()
    assert (0.5, bytes([0x80, 60, 0])) in output.sent


def test_an_error_releases_keys_then_pedals_then_all_notes():
    output = ListOutput(SimulatedClock())
    with pytest.raises(ZeroDivisionError), releasing(output) as tracked:
        tracked.send(bytes([0x92, 60, 80]))
        tracked.send(bytes([0xB2, 67, 40]))
        raise ZeroDivisionError
    ending = [message.hex() for _, message in output.sent[2:]]
    assert ending == ["823c00", "b24300", "b24000", "b24200", "b24300", "b27b00"]
