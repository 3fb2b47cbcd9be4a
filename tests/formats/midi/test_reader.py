import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.formats.midi import file_messages, midi_bytes, read_take
from melodia.level import db_to_velocity
from melodia.rendering import render
from melodia.score import Key, Metre
from tests.formats.midi.smf import END, body, chunk, header, load, name, notes, scale, smf, strokes

RIGHT, LEFT = body(notes((0, 72, 480), (480, 74, 480))) + END, body(notes((0, 48, 960), channel=1)) + END
PLAIN = header(2) + chunk(RIGHT) + chunk(LEFT)


def sounding(score):
    played = score.notes
    columns = played.sounding_onset_quarters, played.sounding_end_quarters, played.pitch
    return list(zip(*(column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize(
    ("data", "notice"),
    [
        (PLAIN, None),
        (b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN + b"LIST\4\0\0\0INFO", None),
        (b"\0\x05piece".ljust(128, b"\0") + PLAIN + bytes(50), None),
        (PLAIN + b"\x1a" * 9, None),
        (header(2) + chunk(b"MTrk inside", b"XFIH") + chunk(RIGHT) + chunk(b"", b"junk") + chunk(LEFT), None),
        (chunk(header(2)[8:] + b"\0\0", b"MThd") + chunk(RIGHT) + chunk(LEFT), None),
        (header(2) + chunk(RIGHT[:-4]) + chunk(LEFT[:-4]), None),
        (header(2) + chunk(RIGHT + bytes(5)) + chunk(LEFT), None),
        (header(2, file_type=0) + chunk(RIGHT) + chunk(LEFT), None),
        (header(3) + chunk(b"") + chunk(RIGHT) + chunk(LEFT), None),
        (header(1) + chunk(RIGHT) + chunk(LEFT), "counts 1 tracks"),
        (header(5) + chunk(RIGHT) + chunk(LEFT), "counts 5 tracks"),
        (header(2) + chunk(RIGHT, misstated_by=-6) + chunk(LEFT), "track 1 states a wrong length"),
        (header(2) + chunk(RIGHT, misstated_by=900) + chunk(LEFT), "track 1 states a wrong length"),
        (header(2) + chunk(RIGHT) + chunk(LEFT, misstated_by=20), "track 2 states a wrong length"),
        (header(2) + chunk(RIGHT) + chunk(LEFT, misstated_by=-len(LEFT)), "track 2 states a wrong length"),
        (PLAIN[:-4], "track 2 states a wrong length"),
        (header(2) + chunk(b"\0\xf8\0\xf2\1\1" + RIGHT) + chunk(LEFT), "do not belong"),
        (header(2) + chunk(b"\0\xb0\x07\xff" + RIGHT) + chunk(LEFT), "over 127"),
        (header(2) + chunk(b"\0\xff\x51\3\0\0\0" + RIGHT) + chunk(LEFT), "impossible tempo"),
        (header(2) + chunk(b"\0\xff\x58\4\0\2\x18\x08" + RIGHT) + chunk(LEFT), "impossible time signature"),
        (header(2) + chunk(b"\0\xff\x59\2\x0c\0" + RIGHT) + chunk(LEFT), "impossible key signature"),
    ],
    ids=range(22),
)
def test_what_a_player_plays_reads_like_the_clean_file(read, data, notice):
    score = read(data)

    assert sounding(score) == [(0, 2, 48), (0, 1, 72), (1, 2, 74)]
    assert score.tempo.to_seconds(2) == 1
    assert [notice in line for line in score.notices] == ([True] if notice else [])


@pytest.mark.parametrize("size", [10, 14, 19, 30, 14 + 8 + len(RIGHT) + 3, len(PLAIN) - 6])
def test_a_cut_file_is_refused_by_name(read, size):
    with pytest.raises(MelodiaError, match=r"piece\.mid: the file is incomplete"):
        read(PLAIN[:size])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"<html>", "no MThd"),
        (smf([], division=0), "gives a tick no length"),
        (smf(notes((2**27, 60, 1)), division=1), "longer than the limit"),
        (smf(*[[]] * 4097), "more tracks than the limit"),
    ],
    ids=range(5),
)
def test_refusals_name_the_cause(read, data, cause):
    with pytest.raises(MelodiaError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("count", "cause"),
    [(1_000_001, "more notes than the limit"), (4_000_001, "more messages than the limit")],
)
def test_too_many_notes_or_messages_are_refused(read, count, cause):
    with pytest.raises(MelodiaError, match=cause):
        read(header(1) + chunk(b"\0\x90\x3c\x40" + b"\0\x3c\x40" * (count - 1) + END))


def test_odd_messages_take_the_running_status_of_the_message_before(read):
    track = [(0, "90 3c 40"), (0, "b0 07 64"), (0, "0a ff"), (0, "d0 10"), (2**21, "11"), (2**21, "80 3c 00")]

    messages = read(smf(track, division=512), file_messages)

    assert [data.hex() for _, data in messages] == ["903c40", "b00764", "b00a7f", "d010", "d011", "803c00"]
    assert [time_s for time_s, _ in messages] == [0, 0, 0, 0, 2048, 2048]


def test_running_status_outlives_meta_and_sysex_and_velocity_zero_releases(read):
    track = [(0, "90 3c 50"), (0, "ff 01 01 41"), (480, "3c 00"), (480, "f0 02 7d f7"), (480, "3e 50")]

    assert sounding(read(smf([*track, (960, "3e 00")]))) == [(0, 1, 60), (1, 2, 62)]


ON, OFF = "90 3c 40", "80 3c 00"
TICK = round(1 / 480, 6)


@pytest.mark.parametrize(
    ("tracks", "spans"),
    [
        ([[(0, OFF), (480, ON), (960, OFF), (990, OFF)]], [(1, 2)]),
        ([[(0, ON), (480, ON), (480, OFF), (960, OFF)]], [(0, 1), (1, 2)]),
        ([[(0, ON), (480, ON), (960, OFF), (1440, OFF)]], [(0, 2), (1, 3)]),
        ([[(0, ON), (480, ON), (720, OFF), (960, ON), (1440, OFF)]], [(0, 1), (1, 1.5), (2, 3)]),
        ([[(0, ON), (0, OFF), (480, ON), (960, OFF)]], [(0, TICK), (1, 2)]),
        ([[(0, OFF), (0, ON), (480, ON), (960, OFF)]], [(0, TICK), (1, 2)]),
        ([[(0, ON), (1920, "ff 01 00")], [(480, OFF)]], [(0, 1)]),
        ([[(0, ON), (960, "b0 7b 00"), (1920, "ff 01 00")]], [(0, 2)]),
        ([[(0, ON), (1920, "ff 01 00")]], [(0, 4)]),
    ],
)
def test_note_offs_find_their_notes(read, tracks, spans):
    assert [row[:2] for row in sounding(read(smf(*tracks)))] == spans


def test_a_piano_unison_is_one_stroke_as_long_and_as_loud_as_either(read):
    score = read(smf(notes((0, 60, 1), velocity=90), notes((0, 60, 960), velocity=50)))

    assert sounding(score) == [(0, 2, 60)]
    assert db_to_velocity(score.notes.level_db).tolist() == [90]


def test_a_run_of_very_close_repeats_is_no_unison(read):
    assert len(read(smf(notes(*[(2 * index, 60, 1) for index in range(50)]))).notes) == 50


def test_a_unison_of_two_instruments_stays_two_notes(read):
    assert len(read(smf(notes((0, 60, 480)), notes((0, 60, 480), channel=1))).notes) == 2


def test_type_2_tracks_follow_one_another(read):
    assert sounding(read(smf(notes((0, 60, 960)), notes((0, 62, 480)), file_type=2))) == [
        (0, 2, 60),
        (2, 3, 62),
    ]


def test_smpte_ticks_are_fixed_times_whatever_the_tempo(read):
    take = read(smf([(1000, "ff 51 03 0f4240"), *notes((500, 60, 2500))], division=0xE728), read_take)

    assert_allclose([take.notes.onset_s[0], take.notes.release_s[0]], [0.5, 3])


@pytest.mark.parametrize(("division", "ticks_per_s"), [(0xE728, 1000), (480, 960)])
def test_a_file_counted_in_seconds_gets_its_own_beat(read, division, ticks_per_s):
    beats = [0, 1, 1.5, 2, 3, 4, 4.5, 5, 5.5, 6, 7, 8, 9, 10]
    rows = [(round(beat * 60 / 97 * ticks_per_s), 60, 200) for beat in beats]

    score = read(smf(notes(*rows), division=division))

    assert_allclose(score.notes.onset_quarters, beats)
    assert score.tempo.tempo_at(0) == pytest.approx(97, abs=0.02)
    assert not score.is_performance


def test_a_short_first_bar_is_an_upbeat(read):
    conductor = [(0, "ff 58 04 01021808"), (0, "ff 59 02 fd01"), (480, "ff 58 04 03021808")]

    score = read(smf(conductor, notes(*scale())))

    assert (score.metres, score.upbeat_quarters, score.keys) == ((Metre(0, 3, 4),), 1, (Key(0, -3, True),))
    assert score.bar_lines_quarters[:3].tolist() == [0, 1, 4]


def test_hands_are_told_by_register_not_by_track_order(read):
    score = read(smf(notes((0, 40, 480)), notes((0, 80, 480))))

    assert score.notes.staff.tolist() == [2, 1]
    assert read(smf(notes((0, 40, 480), (0, 80, 480)))).notes.staff.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("opening", "is_piano"),
    [
        ([], True),
        ([name("Sonata in A flat, F sharp")], True),
        ([name("Violin I")], False),
        ([name("Piano (cues of horn)")], True),
        ([name("Piano"), (0, "c0 28")], False),
        ([(0, "c0 04")], True),
        ([(0, "c0 06")], False),
    ],
)
def test_pianos_are_known_by_program_or_else_by_name(read, opening, is_piano):
    assert read(smf([*opening, *notes(*scale())])).parts[0].is_piano == is_piano


@pytest.mark.parametrize(
    ("opening", "channel", "is_drums"),
    [
        ([], 9, True),
        ([(0, "b3 00 7f")], 3, True),
        ([(0, "f0 0a 41 10 42 12 40 1a 15 02 0f f7")], 10, True),
        ([(0, "f0 0a 41 10 42 12 40 10 15 00 1b f7")], 9, False),
    ],
)
def test_drum_channels_of_gm_xg_and_gs(read, opening, channel, is_drums):
    score = read(smf([*opening, *notes(*scale(), channel=channel)]))

    assert (len(score.fixed_notes), len(score.notes)) == ((8, 0) if is_drums else (0, 8))


@pytest.mark.parametrize(
    ("program", "low", "keyswitches"),
    [(40, [24, 25], [24, 25]), (0, [12], [12]), (0, [21, 24], []), (0, [20, 27], []), (43, [28, 40, 50], [])],
)
def test_keyswitches_are_not_confused_with_low_notes(read, program, low, keyswitches):
    track = [(0, f"c0 {program:02x}"), *notes(*scale(), *[(0, pitch, 100) for pitch in low])]

    assert read(smf(track)).fixed_notes.pitch.tolist() == keyswitches


def test_a_take_prefers_the_pedal_depths_on_the_disklaviers_third_channel(read):
    pedals = [(0, "b0 40 7f"), (0, "b2 40 46"), (480, "b2 40 20"), (480, "b0 40 00")]

    take = read(smf([*pedals, *notes((7, 60, 473), velocity=33)]), read_take)

    assert (take.pedal.time_s.tolist(), take.pedal.value.tolist()) == ([0, 0.5], [70, 32])
    assert take.notes.velocity.tolist() == [33]
    assert_allclose(take.notes.onset_s, [7 / 960], atol=1e-6)


def test_xp_data_is_left_out_of_a_score_only(read):
    data = smf([(0, "a0 3c 10"), (0, "b0 10 01"), (0, "b0 51 01"), (0, "b0 43 7f"), *notes((0, 60, 480))])

    assert [event.data.hex() for event in read(data).events] == ["b0437f"]
    assert len(read(data, read_take).score.events) == 4


def test_file_messages_are_untouched(read):
    data = smf([(0, "f0 02 7d f7"), name("x"), (0, "c0 05"), (480, "90 3c 40"), (960, "3c 00")])

    timed = [(time_s, message.hex()) for time_s, message in read(data, file_messages)]

    assert timed == [(0, "f07df7"), (0, "c005"), (0.5, "903c40"), (1, "903c00")]


RICH = smf(
    [name("Air"), (0, "ff 51 03 07a120"), (0, "ff 58 04 03021808"), (0, "ff 59 02 0100"), (0, "f0 02 7d f7")],
    [(0, "ff 21 01 01"), (0, "c0 00"), (5, "b0 40 7f"), *notes(*scale(9, 30, 29), (270, 60, 400))],
    notes(*scale(3), channel=9),
)


@settings(max_examples=250)
@given(
    st.lists(st.tuples(st.integers(0, len(RICH) - 1), st.integers(0, 2), st.binary(max_size=3)), max_size=5)
)
def test_damage_gives_a_playable_file_or_our_own_error(read, edits):
    data = bytearray(RICH)
    for place, removed, inserted in edits:
        data[place : place + removed] = inserted
    try:
        score = read(bytes(data))
        written = midi_bytes(render(score, Deviations.none(score)), single_track=True)
    except MelodiaError as error:
        assert "\n" not in str(error)
        return
    assert load(written).type == 0
    assert len(strokes(written)) == len(score.notes) + len(score.fixed_notes)
    assert np.all(score.notes.duration_quarters[score.notes.is_main] > 0)


@pytest.mark.parametrize("swing", [0.54, 0.6, 0.64])
@pytest.mark.parametrize("pair_ticks", [480, 240])
def test_a_file_quantised_with_swing_is_a_score_on_its_own_grid(read, swing, pair_ticks):
    long = round(swing * pair_ticks)
    rows = [*scale(16, pair_ticks, long), *scale(16, pair_ticks, pair_ticks - long, start=long)]

    score = read(smf(notes(*[(tick, 60 + tick % 11, length) for tick, _, length in rows])))

    assert (score.notices, score.tempo.tempo_at(0), score.notes.is_main.all()) == ((), 120, True)
    assert_allclose(score.notes.onset_quarters[::2], np.arange(16) * pair_ticks / 480)
