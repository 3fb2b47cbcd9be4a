import io
from collections import defaultdict
from dataclasses import replace

import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from melodia.devices import Device, load_device
from melodia.formats.midi import midi_bytes, read_take
from melodia.formats.midi.codes import END_OF_TRACK_BYTES
from melodia.level import velocity_to_db
from melodia.notes import Notes
from melodia.score import Event, Part, PedalMarks
from melodia.timemap import TimeMap
from tests.live.performances import played

DISKLAVIER = load_device("disklavier")
DUET = (Part("right", channel=0), Part("left", channel=3))


def written(performance):
    data = midi_bytes(
        DISKLAVIER.adapt(performance),
        fixed_tempo=DISKLAVIER.fixed_tempo,
        single_track=DISKLAVIER.single_track,
    )
    return mido.MidiFile(file=io.BytesIO(data))


def assert_within_disklavier_limits(file):
    assert file.type == 0
    assert sum(message.type == "set_tempo" for message in file) == 1
    now_s, state = 0.0, defaultdict(lambda: (False, -np.inf))
    for message in file:
        now_s += message.time
        assert getattr(message, "channel", 0) == 0
        if message.type in ("note_on", "note_off"):
            control, is_down = message.note, message.type == "note_on"
            assert 21 <= message.note <= 108 and 25 <= message.velocity <= 100
            assert is_down != state[control][0]
            least_s = 0.020 if is_down else 0.035
        elif message.type == "control_change":
            control, is_down, least_s = -message.control, message.value >= 64, 0.1
        else:
            continue
        if is_down != state[control][0]:
            assert now_s - state[control][1] >= least_s
            state[control] = is_down, now_s
    assert not any(is_down for is_down, _ in state.values())


places = st.integers(0, 200).map(lambda hundredths: hundredths / 100)
notes = st.tuples(
    places,
    st.sampled_from([0.001, 0.05, 0.3, 2]),
    st.sampled_from([9, 21, 60, 108, 120]),
    st.integers(0, 1),
    st.integers(-30, 30),
)
moves = st.lists(st.tuples(places, st.integers(0, 1), st.sampled_from([0, 40, 64, 127])), max_size=20)


@given(st.lists(notes, min_size=1, max_size=40), moves, moves, st.sampled_from([20, 61, 120, 397]))
def test_every_limit_holds_in_the_written_file(notes, sustain, soft, tempo):
    onset, length, pitch, part, level_db = zip(*notes, strict=True)
    performance = played(
        onset,
        length,
        pitch,
        part=part,
        level_db=level_db,
        parts=DUET,
        tempo=TimeMap.from_tempos([0], [tempo]),
        pedal=PedalMarks.build(*zip(*sustain, strict=True)),
        events=tuple(Event(at, part + 1, bytes([0xB0 + 3 * part, 67, value])) for at, part, value in soft),
    )
    assert_within_disklavier_limits(written(performance))


def test_velocities_are_unchanged_in_the_middle_and_eased_at_the_ends():
    performance = played(range(7), level_db=velocity_to_db([1, 25, 40, 64, 85, 100, 127]))
    assert DISKLAVIER.adapt(performance).notes.velocity.tolist() == [25, 31, 40, 64, 85, 94, 100]


def test_a_file_made_for_a_device_is_eased_again_only_if_its_velocities_or_the_curve_have_changed(tmp_path):
    written(played(range(3), level_db=velocity_to_db([1, 64, 127]))).save(tmp_path / "made.mid")
    made = read_take(tmp_path / "made.mid")
    edited = replace(made, notes=replace(made.notes, level_db=velocity_to_db([25, 64, 127])))
    narrow = Device(velocity_curve=((-5, 50), (0, 64), (5, 80)))

    assert DISKLAVIER.adapt(made).notes.velocity.tolist() == [25, 64, 100]
    assert DISKLAVIER.adapt(edited).notes.velocity.tolist() == [31, 64, 100]
    assert narrow.adapt(made).notes.velocity.tolist() == [50, 64, 80]


def test_notes_off_the_keyboard_move_by_octaves_and_the_user_is_told():
    adapted = DISKLAVIER.adapt(played(range(4), 1, [0, 20, 109, 127]))
    assert adapted.notes.pitch.tolist() == [24, 32, 97, 103]
    assert adapted.score.notices == ("for disklavier, notes moved by octaves into keys 21-108: 4",)


def test_a_key_gets_more_time_to_rise_where_the_music_allows():
    notes = DISKLAVIER.adapt(played([0, 1, 1.125], [1, 0.125, 0.01])).notes
    assert notes.onset_s.tolist() == [0, 0.5, 0.5625]
    assert notes.onset_s[1:] - notes.release_s[:2] == pytest.approx([0.080, 0.023], abs=0.003)
    assert notes.release_s[2] - notes.onset_s[2] == pytest.approx(0.080, abs=0.003)


def test_a_unison_of_two_parts_is_one_stroke_as_loud_and_long_as_either():
    adapted = DISKLAVIER.adapt(played([0, 0], [1, 2], part=[0, 1], level_db=[3, -3], parts=DUET))
    assert (adapted.notes.release_s.tolist(), adapted.notes.velocity.tolist()) == ([1], [74])
    assert len(adapted.score.notes) == 1


def test_a_repeat_that_is_a_little_too_quick_waits_for_its_key():
    adapted = DISKLAVIER.adapt(played([0, 0.08, 0.2, 1], 0.08))
    assert adapted.notes.onset_s == pytest.approx([0, 0.057, 0.114, 0.5])
    assert adapted.score.notices == ()


def test_a_tremolo_too_fast_for_the_key_thins_out_and_does_not_drag():
    adapted = DISKLAVIER.adapt(played(np.arange(6) * 0.08, 0.08))
    assert adapted.notes.onset_s == pytest.approx([0, 0.057, 0.12, 0.177])


def test_a_quick_pedal_change_keeps_its_lift_and_delays_its_press():
    marks = PedalMarks.build([0, 2, 2.1, 4, 5, 5.1], 0, [127, 0, 127, 0, 127, 0])
    pedal = DISKLAVIER.adapt(played(range(6), pedal=marks)).pedal
    assert pedal.value.tolist() == [127, 0, 127, 0]  # the last dab is too short to follow
    assert pedal.time_s[1:3] == pytest.approx([1, 1.1], abs=0.003)


def test_a_shared_soft_pedal_stays_down_while_either_part_asks():
    moves = [(0, 0, 127), (1, 1, 127), (2, 0, 0), (4, 1, 0)]
    events = tuple(Event(at, part + 1, bytes([0xB0 + 3 * part, 67, value])) for at, part, value in moves)
    adapted = DISKLAVIER.adapt(played(range(6), parts=DUET, events=events))
    soft = [(at, data[2]) for at, _, data in adapted.score.events if data[:2] == bytes([0xB0, 67])]
    assert next(at for at, value in soft if not value) == 4


def test_an_ensemble_becomes_one_piano_without_drums_programs_or_volume():
    performance = played(
        [0, 1],
        part=[0, 1],
        parts=(Part(), Part(channel=1, program=40, is_piano=False), Part(channel=9, is_piano=False)),
        fixed_notes=Notes.build([0], 1, 36, part=2),
        events=(Event(0, 1, bytes([0xB0, 7, 10])), Event(1, 2, b"\xff\x05\x02la")),
    )
    file = written(performance)
    assert [message.note for message in file if message.type == "note_on"] == [60, 60]
    assert [message.program for message in file if message.type == "program_change"] == [0]
    assert [message.text for message in file if message.type == "lyrics"] == ["la"]
    assert not any(message.type == "control_change" for message in file)


def test_a_device_without_a_piano_channel_keeps_the_parts_apart():
    adapted = Device(least_release_ms=20).adapt(played([0, 0], part=[0, 1], parts=(Part(), Part())))
    assert adapted.notes.part.tolist() == [0, 1]


def test_two_pianos_that_ask_for_one_channel_each_keep_their_soft_pedal():
    moves = [(0, 127), (2, 0)]
    events = tuple(Event(at, track, bytes([0xB0, 67, value])) for at, value in moves for track in (1, 2))
    performance = played([0, 2], part=[0, 1], parts=(Part("primo"), Part("secondo")), events=events)
    file = mido.MidiFile(file=io.BytesIO(midi_bytes(Device("sampler").adapt(performance))))
    soft = [(message.channel, message.value) for message in file if message.is_cc(67)]
    assert soft == [(0, 127), (1, 127), (0, 0), (1, 0)]


def test_a_closing_silence_is_kept():
    two_beats_then_two_rests = played([0, 1], events=(Event(4, 0, END_OF_TRACK_BYTES),))
    assert written(two_beats_then_two_rests).length == pytest.approx(2, abs=0.01)


def test_an_empty_score_stays_empty():
    assert DISKLAVIER.adapt(played([])).duration_s == 0
