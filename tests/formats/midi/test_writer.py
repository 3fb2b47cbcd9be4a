from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes, read_take, timed_messages
from melodia.notes import Notes
from melodia.performance import PlayedPedal
from melodia.rendering import render
from melodia.score import Event, Key, Metre, Part, Score
from melodia.timemap import TimeMap
from tests.formats.midi.smf import (
    END,
    body,
    chunk,
    header,
    heard,
    load,
    name,
    notes,
    pedal,
    scale,
    smf,
    strokes,
)


def perform(score, **deviations):
    none = Deviations.none(score)
    return render(
        score, replace(none, **{key: getattr(none, key) + value for key, value in deviations.items()})
    )


def onset_quarters(data):
    midi = load(data)
    ticks = np.cumsum([message.time for message in midi.merged_track])
    return (
        ticks[[message.type == "note_on" for message in midi.merged_track]] / midi.ticks_per_beat
    ).tolist()


def test_rubato_is_a_tempo_map_unless_the_tempo_is_fixed():
    performance = perform(Score(Notes.build([0, 1, 2], 1, [60, 62, 64])), stretch=np.array([0, 1, 0]))
    mapped, fixed = midi_bytes(performance), midi_bytes(performance, fixed_tempo=True)

    assert onset_quarters(mapped) == [0, 1, 2]
    assert onset_quarters(fixed) == [0, 1, 3]
    for data in (mapped, fixed):
        assert_allclose([stroke[:2] for stroke in strokes(data)], [(0, 0.5), (0.5, 1.5), (1.5, 2)])


def test_bars_stay_on_the_grid_at_a_tempo_that_midi_must_round():
    score = Score(Notes.build([0, 9000]), tempo=TimeMap.from_tempos([0], [72]))

    assert onset_quarters(midi_bytes(perform(score))) == [0, 9000]


def test_a_pause_slower_than_midis_slowest_tempo_keeps_its_length():
    performance = perform(Score(Notes.build([0, 1, 2])), stretch=np.array([79, 0, 0]))

    assert_allclose([stroke[0] for stroke in strokes(midi_bytes(performance))], [0, 40, 40.5], atol=0.02)


def test_every_velocity_comes_back(read):
    track = [event for v in range(1, 128) for event in notes((v * 480, 60, 480), velocity=v)]

    assert [stroke[4] for stroke in strokes(midi_bytes(perform(read(smf(track)))))] == list(range(1, 128))


def test_tracks_and_events_are_kept_and_move_with_the_music(read):
    voice = [
        name("Voice"),
        (0, "c2 34"),
        (480, "ff 05 02 6c61"),
        (960, "b2 0b 50"),
        *notes(*scale(4), channel=2),
    ]
    score = read(smf([(1440, "ff 06 01 42")], voice, notes((960, 36, 10), channel=9)))

    data = midi_bytes(perform(score, stretch=1, level_db=3))

    at = {message.type: now for now, message in heard(data)}
    assert [track.name for track in load(data).tracks] == ["", "Voice", ""]
    assert (at["program_change"], at["lyrics"], at["control_change"], at["marker"]) == (0, 1, 2, 3)
    assert [(stroke[0], stroke[4]) for stroke in strokes(data) if stroke[3] == 9] == [(2, 64)]


@pytest.mark.parametrize("shift_ms", [-40, 700])
def test_a_shifted_note_stays_between_its_program_changes_and_keyswitches(read, shift_ms):
    track = [(0, "c0 28"), (480, "c0 2d"), *notes(*scale(3), (960, 24, 10))]

    data = midi_bytes(perform(read(smf(track)), shift_ms=shift_ms))

    order = [m.bytes()[1] for _, m in heard(data) if m.type in ("program_change", "note_on")]
    assert order == [40, 60, 45, 63, 24, 66]


def test_a_pedal_change_within_one_tick_still_lifts_and_the_pedal_ends_up():
    moves = PlayedPedal(np.array([0, 0.5, 0.5001]), np.zeros(3, int), np.array([127, 0, 127]))

    written = pedal(midi_bytes(replace(perform(Score(Notes.build([0, 1]))), pedal=moves)))

    assert [value for _, value in written] == [127, 0, 127, 0]
    assert written[1][0] < written[2][0] < written[3][0] == pytest.approx(1)


def test_a_notated_score_gets_names_programs_metres_keys_and_its_upbeat(read):
    parts = (Part("Flöte", program=73, is_piano=False), Part("Piano"))
    score = Score(
        Notes.build([0, 0.5], 0.5, [72, 60], part=[0, 1]),
        parts,
        metres=(Metre(0, 6, 8),),
        upbeat_quarters=0.5,
        keys=(Key(0, -2, True),),
        title="Air",
    )

    back = read(midi_bytes(perform(score)))

    assert back.parts == (Part("Flöte", 1, 0, 73, False), Part("Piano", 2, 1, 0, True))
    assert (back.metres, back.upbeat_quarters, back.keys, back.title) == (
        score.metres,
        0.5,
        score.keys,
        "Air",
    )


@pytest.mark.parametrize(("programs", "has_ports"), [([40] * 17 + [41, 42, 43], False), (range(20), True)])
def test_every_part_of_an_orchestra_keeps_its_program_and_avoids_the_drums(read, programs, has_ports):
    parts = tuple(Part(program=program, is_piano=False) for program in programs)

    data = midi_bytes(perform(Score(Notes.build(np.arange(20), part=np.arange(20)), parts)))

    back = read(data)
    assert [part.program for part in back.parts] == list(programs)
    assert len(back.notes) == 20
    assert any(message.type == "midi_port" for _, message in heard(data)) == has_ports


def test_only_an_expressive_rendering_reads_back_as_a_performance(read):
    score = Score(Notes.build(np.arange(12)))

    assert read(midi_bytes(perform(score, stretch=0.1))).is_performance
    assert not read(midi_bytes(perform(score))).is_performance


def test_an_empty_score_is_an_empty_file(read):
    assert strokes(midi_bytes(perform(read(smf([]))))) == []


def test_live_messages_are_channel_messages_in_order():
    timed = timed_messages(perform(Score(Notes.build([0, 1]), title="Air")))

    assert [(time_s, message.hex()) for time_s, message in timed] == [
        (0, "c000"),
        (0, "903c40"),
        (0.5, "803c40"),
        (0.5, "903c40"),
        (1, "803c40"),
    ]


CROWDED = st.lists(
    st.tuples(st.integers(0, 6), st.integers(60, 61), st.integers(0, 4)), min_size=1, max_size=8
)


@given(CROWDED, CROWDED, st.booleans(), st.booleans(), st.floats(-0.01, 0.01))
def test_however_crowded_a_channel_every_note_comes_out_playable(read, upper, lower, fixed, single, shift_s):
    take = read(smf(notes(*upper), notes(*lower)), read_take)
    shifted = replace(take.notes, onset_s=take.notes.onset_s + shift_s)

    data = midi_bytes(replace(take, notes=shifted), fixed_tempo=fixed, single_track=single)

    assert sorted(stroke[2] for stroke in strokes(data)) == sorted(row[1] for row in upper + lower)
    assert load(data).type == (0 if single else 1)


def test_release_velocities_are_kept(read):
    track = [(0, "90 40 40"), (0, "90 3c 40"), (480, "80 3c 11"), (700, "90 40 00")]
    score = read(smf([*track, (720, "99 24 40"), (960, "89 24 7f")]))

    releases = [(m.note, m.velocity) for _, m in heard(midi_bytes(perform(score))) if m.type == "note_off"]

    assert releases == [(60, 17), (64, 64), (36, 127)]


def test_an_early_note_waits_for_the_controller_that_chooses_its_articulation(read):
    data = midi_bytes(perform(read(smf([(480, "b0 20 28"), *notes(*scale(2))])), shift_ms=-40))

    assert [m.bytes()[1] for _, m in heard(data) if m.type in ("control_change", "note_on")] == [60, 32, 63]


def track_quarters(data):
    midi = load(data)
    return [sum(message.time for message in track) / midi.ticks_per_beat for track in midi.tracks]


@pytest.mark.parametrize("single_track", [False, True])
def test_a_loop_that_ends_in_a_rest_keeps_its_length(read, single_track):
    tune = chunk(body([*notes(*scale(2)), (4 * 480, "ff 2f 00")]))
    performance = perform(read(header(2) + chunk(END) + tune), stretch=1.0)

    mapped = midi_bytes(performance, single_track=single_track)
    fixed = midi_bytes(performance, single_track=single_track, fixed_tempo=True)

    assert set(track_quarters(mapped)) == {4}
    assert mapped.count(END[1:]) == len(load(mapped).tracks)
    assert [load(mapped).length, load(fixed).length] == pytest.approx([2 + 1, 2 + 1])


def test_a_loop_keeps_its_length_when_its_last_note_is_played_short(read):
    performance = perform(read(smf(notes(*scale(4)))), articulation=-0.5)

    assert track_quarters(midi_bytes(performance)) == [4]


def test_an_end_beyond_the_length_limit_is_ignored(read):
    score = read(header(1, division=24) + chunk(body([*notes((0, 60, 24)), (2**27, "ff 2f 00")])))

    assert track_quarters(midi_bytes(perform(score))) == [1]


def test_a_notated_parts_controllers_follow_it_to_its_channel():
    soft_pedal = Event(0.0, 2, bytes([0xB0, 67, 127]))
    score = Score(Notes.build([0, 0], part=[0, 1]), (Part(), Part()), events=(soft_pedal,))

    second = load(midi_bytes(perform(score))).tracks[2]

    assert [(message.type, message.channel) for message in second[1:3]] == [
        ("control_change", 1),
        ("note_on", 1),
    ]


@pytest.mark.parametrize(
    ("score", "cause"),
    [
        (Score(Notes.build([0]), (Part(),) * 4096), "limit of 4,095"),
        (Score(Notes.build([0, 300_000])), "pause too long"),
    ],
)
def test_what_midi_cannot_hold_is_refused(score, cause):
    with pytest.raises(MelodiaError, match=cause):
        midi_bytes(perform(score))
