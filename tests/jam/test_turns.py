import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melodia import jam
from melodia.jam.harmony import is_chord_tone, root_of
from melodia.jam.riffs import freshest
from melodia.live.clock import SimulatedClock
from melodia.live.held import is_strike
from melodia.live.streams import ListInput, ListOutput
from tests.jam.players import LICKS, ODE, keys_down, licks, new_partner, phrase, run, strikes

ODE_ENDS_S = 14 * 0.25 + 0.2
CALL, PLAY_BACK = 108, 22


@pytest.mark.parametrize(("how", "wait_s"), [({}, 1), ({"tempo_bpm": 60}, 2), ({"wait_beats": 3}, 1.5)])
def test_it_enters_after_two_silent_beats_and_answers_once(how, wait_s):
    engine, sent = run(phrase(ODE), 30, **how)
    assert strikes(sent)[0, 0] == pytest.approx(ODE_ENDS_S + wait_s)
    assert len(engine.turns.answers) == 1 and sent[-1][0] < 14


def test_comping_below_the_split_neither_delays_it_nor_stops_it_nor_is_learned():
    comping = phrase([48, 55] * 20, gap_s=0.4, held_s=0.35)
    assert strikes(run(phrase(ODE) + comping, 16)[1]) == pytest.approx(strikes(run(phrase(ODE), 16)[1]))


@pytest.mark.parametrize("gap_s", [0, 0.2])
def test_an_answer_follows_a_left_hand_that_leaves_the_key(gap_s):
    a_flat = [timed for bar in range(8) for timed in phrase([44, 48, 51], 3 + bar, gap_s, held_s=0.55)]
    answers = [strikes(run(phrase(ODE) + a_flat, 11, new_partner(seed))[1])[:, 1] for seed in range(4)]
    assert np.isin(np.concatenate(answers) % 12, [4, 9, 11]).mean() < 0.15  # E, A and B clash with it


def test_a_held_note_is_no_silence_but_a_stuck_one_is():
    assert strikes(run(phrase([72], held_s=5), 8)[1])[0, 0] == pytest.approx(6)
    assert strikes(run(phrase([72], held_s=99), 12)[1])[0, 0] == pytest.approx(9)


def test_it_yields_at_once_and_leaves_no_key_down():
    back_s = strikes(run(phrase(ODE), 9)[1])[3, 0] + 0.02
    _, sent = run(phrase(ODE) + phrase(ODE, back_s), back_s + 4)
    assert keys_down(sent, back_s - 1e-3) and not keys_down(sent, back_s + 1e-6)
    assert len(strikes(sent)) == 4


def test_riffs_recombine_the_players_notes_starting_from_the_last_phrase():
    engine, _ = run(licks(8, 10), 80)
    played = np.ravel(LICKS * 2).astype(np.uint8).tobytes()
    riffs = [(turn, each.line.pitch) for turn, each in enumerate(engine.turns.answers) if each.is_riff]
    assert len(riffs) >= 5
    for turn, pitch in riffs:
        assert bytes(pitch[:2].tolist()) in bytes(LICKS[turn % 4])
        assert set(pitch) <= set(played)
        line, run_length = bytes(pitch.tolist()), len(pitch) // 2 + 1
        assert not any(
            line[at : at + run_length] in played[: 12 * turn + 12] for at in range(len(line) - run_length + 1)
        )


def test_the_line_that_copies_less_is_preferred():
    played = bytes(range(1, 20))
    most, half, motif = (np.r_[1 : copied + 1, np.zeros(14 - copied, int)] for copied in (8, 7, 5))
    assert [freshest(lines, played) for lines in ([most, half, motif], [most, half], [most])] == [2, 1, 0]


def test_it_learns_to_finish_within_the_room_that_it_is_left():
    playing = [timed for turn in range(6) for timed in phrase(ODE * 2, 12.5 * turn)]
    lengths_s = [each.playing.gap_s.sum() for each in run(playing, 75)[0].turns.answers]
    assert lengths_s[0] > 4 > max(lengths_s[-2:])


@pytest.mark.parametrize(("velocity", "gap_s"), [(40, 0.4), (100, 0.12)])
def test_an_answer_has_the_players_level_and_pace(velocity, gap_s):
    answer = strikes(run(phrase(ODE * 2, gap_s=gap_s, held_s=0.1, velocity=velocity), 25)[1])
    assert answer[:, 2].mean() == pytest.approx(velocity, abs=3)
    assert np.median(np.diff(answer[:, 0])) == pytest.approx(gap_s, rel=0.15)


def test_the_performer_gives_answers_their_expression():
    flat, shaped = (strikes(run(phrase(ODE), 12, new_partner(amount=amount))[1]) for amount in (0, 2))
    assert flat[:, 1].tolist() == shaped[:, 1].tolist()
    assert np.ptp(flat[:, 2]) == 0 and np.ptp(shaped[:, 2]) > 3
    assert abs(flat[:, 0] - shaped[:, 0]).max() > 0.005


def test_echo_repeats_the_phrase_with_its_chords():
    playing = phrase([64, 67, 72], gap_s=0.3, velocity=90) + phrase([67], 0.6, velocity=90)
    echo = strikes(run(playing, 5, mode="echo")[1])
    assert echo[:, :2] == pytest.approx(np.array([[1.8, 64], [2.1, 67], [2.4, 67], [2.4, 72]]), abs=1e-3)
    assert echo[0, 2] == 90


def test_mirror_turns_the_phrase_over_within_its_key():
    scale = [60, 62, 64, 65, 67, 69, 71]
    assert strikes(run(phrase(scale), 6, mode="mirror")[1])[:, 1].tolist() == [76, 74, 72, 71, 69, 67, 65]


def test_the_top_key_calls_for_an_answer_and_is_not_learned():
    engine, sent = run(phrase(ODE) + phrase([CALL], 7), 15, is_manual=True)
    assert strikes(sent)[0, 0] == pytest.approx(7)
    assert strikes(sent)[:, 1].tolist() == engine.turns.answers[0].line.pitch.tolist()
    assert not keys_down(sent, 14)
    assert engine.partner.repertoire.solo.pitch.tolist() == ODE


def test_a_call_is_answered_even_with_nothing_in_memory():
    assert len(strikes(run(phrase([CALL]), 5)[1])) > 2


def test_a_low_key_plays_back():
    played = strikes(run(phrase(ODE) + phrase([PLAY_BACK], 4), 12)[1])
    assert played[:, 1].tolist() == ODE
    assert played[:, 0] == pytest.approx(4 + 0.25 * np.arange(15), abs=1e-3)


@pytest.mark.parametrize("typed", ["blues", "Ebm7 Ab7 | Dbmaj7 | Cm7b5 F7b9 | Bbm6"])
def test_trading_fours(typed):
    changes = jam.read_changes(typed)
    engine, sent = run(
        licks(10, 12.8, gap_s=0.2), 128, changes=changes, tempo_bpm=150, swing=2, split_pitch=0
    )
    time_s, pitch, _ = strikes(sent).T
    beat = time_s / 0.4
    assert set((beat + 0.1) // 16) == set(range(1, 20, 2))
    assert abs(beat[:, None] % 1 - [0, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1]).min(axis=1).max() <= 0.051
    assert np.mean(abs(beat % 1 - 2 / 3) < 0.06) > 0.25

    on_beat = abs(beat - beat.round()) < 0.06
    tones = is_chord_tone(
        pitch[on_beat].astype(int), changes.chord_at(beat[on_beat].round().astype(int) * 12)
    )
    assert 0.44 <= tones.mean() <= 0.65
    summary = jam.summary(engine)
    assert summary["on_beat_chord_tones"] == pytest.approx(tones.mean(), abs=1e-3)
    assert summary["chosen_reward"] > summary["unchosen_reward"] + 0.15

    bass = strikes(sent, channel=3)
    assert bass[:320, 0] == pytest.approx(0.4 * np.arange(320), abs=1e-3)
    assert (bass[:320:4, 1] % 12).tolist() == root_of(changes.chord_at(48 * np.arange(80))).tolist()
    assert len(strikes(sent, channel=4)) and len(strikes(sent, channel=9))
    assert not keys_down(sent, 129)


def test_a_count_in_comes_before_the_first_bar_and_a_silent_turn_is_still_answered():
    _, sent = run([], 8, changes=jam.read_changes("C7", 3), trade_bars=2, count_in_bars=1)
    assert strikes(sent, channel=9)[:3, :2].tolist() == [
        [pytest.approx(at_s, abs=1e-3), 37] for at_s in (0, 0.5, 1)
    ]
    assert strikes(sent, channel=3)[0, 0] == pytest.approx(1.5)
    assert strikes(sent)[0, 0] > 4.47 and strikes(sent)[-1, 0] < 7.5


def test_an_instrument_that_sends_notes_back_is_not_taken_for_the_player():
    clock, note, other = SimulatedClock(), bytes([0x90, 60, 70]), bytes([0x90, 60, 71])
    both = jam.WithoutOwnEcho(
        ListInput([(0.002, note), (0.003, other), (1, note)], clock), ListOutput(clock), clock
    )
    both.send(note)
    assert [both.receive(2) for _ in range(3)] == [(0.003, other), (1, note), None]


def test_an_echoed_program_or_release_is_not_the_players_either():
    clock, own = SimulatedClock(), [bytes([0xC3, 32]), bytes([0x90, 60, 70]), bytes([0x80, 60, 64])]
    playing = [(0.01, bytes([0x90, 60, 90])), (0.02, own[2])]
    heard = [(0.001, own[0]), (0.002, own[1]), playing[0], (0.011, own[2]), playing[1]]
    both = jam.WithoutOwnEcho(ListInput(heard, clock), ListOutput(clock), clock)
    for message in own:
        both.send(message)
    assert [both.receive(2) for _ in range(3)] == [*playing, None]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.floats(0, 6),
            st.sampled_from([0x90, 0x90, 0x80, 0xB0, 0x91, 0x93, 0x99]),
            st.sampled_from([0, 21, 22, 60, 61, 64, 90, 107, 108, 127]),
            st.integers(0, 127),
        ),
        max_size=25,
    ),
    st.sampled_from(
        [{"mode": "gaps"}, {"mode": "mirror"}, {"changes": jam.read_changes("C7 | N.C."), "trade_bars": 1}]
    ),
)
def test_whatever_is_played_no_key_hangs_and_every_note_is_in_the_duet(playing, how):
    messages = [(at_s, bytes(message)) for at_s, *message in playing]
    engine, sent = run(messages, 8, split_pitch=0, **how)
    assert not keys_down(sent, 9)
    duet = engine.duet.performance(8)
    names = [duet.score.parts[part].name.split()[0] for part in duet.notes.part]
    assert names.count("Player") == sum(is_strike(message) for _, message in messages)
    assert names.count("melodia") == len(strikes(sent))
