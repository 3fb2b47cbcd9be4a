"""Bands and orchestras as DAWs export them: all tracks on one channel, with names and no programs."""

import pytest

import melodia
from melodia.formats.midi import midi_bytes
from tests.formats.midi.smf import load, name, notes, scale, smf, strokes


def band(*names, opening=()):
    return smf(*([name(each), *opening, *notes(*scale())] for each in names))


def lengths_quarters(data, track):
    file, now, struck, lengths = load(data), 0, {}, []
    for message in file.tracks[track]:
        now += message.time
        if message.type == "note_on":
            struck[message.note] = now
        elif message.type == "note_off":
            lengths.append((now - struck.pop(message.note)) / file.ticks_per_beat)
    return lengths


@pytest.mark.parametrize(
    ("names", "pianos"),
    [
        (["Piano", "Bass"], ["Piano"]),
        (["Treble", "Bass"], ["Treble", "Bass"]),
        (["Moonlight", "Piano"], ["Moonlight", "Piano"]),
        (["Steinway", "Serum", "Gtr"], ["Steinway"]),
        (["Soprano", "Alto", "Tenor", "Bass"], []),
        (["Track 1", "Track 2", "Track 3"], ["Track 1", "Track 2", "Track 3"]),
    ],
)
def test_which_tracks_are_pianos(read, names, pianos):
    assert [part.name for part in read(band(*names)).parts if part.is_piano] == pianos


@pytest.mark.parametrize(
    "names", [["Violin 1", "Violin 2"], ["Piano", "Strings"], ["Serum", "Diva", "Vital"]]
)
def test_instruments_that_double_each_other_on_one_channel_keep_their_notes(read, names):
    data = midi_bytes(melodia.perform(read(band(*names)), amount=0))

    assert [lengths_quarters(data, track) for track in range(len(names))] == [[1] * 8] * len(names)


def test_tracks_with_one_program_on_one_channel_share_its_keys(read):
    score = read(band("Violin 1", "Violin 2", opening=[(0, "c0 28")]))

    assert len(strokes(midi_bytes(melodia.perform(score, amount=0)))) == 16


@pytest.mark.parametrize(
    ("track", "channel", "is_drums"),
    [
        ("Drums", 0, True),
        ("808 Core Kit", 0, True),
        ("Hand Claps", 2, True),
        ("Steel Drums", 0, False),
        ("Bass Drum", 9, True),
        ("Congas", 9, True),
        ("Viola", 9, False),
    ],
)
def test_drums_are_known_by_name_on_any_channel(read, track, channel, is_drums):
    score = read(smf([name("Piano"), *notes((0, 40, 480))], [name(track), *notes(*scale(), channel=channel)]))

    assert len(score.fixed_notes) == 8 * is_drums


def test_the_title_of_a_type_0_file_names_no_instrument(read):
    track = [name("Violin Sonata"), (0, "c0 28"), *notes(*scale()), *notes(*scale(), channel=1)]

    assert [part.is_piano for part in read(smf(track, file_type=0)).parts] == [False, True]


@pytest.mark.parametrize(
    ("instrument", "tune", "others", "keyswitches"),
    [
        ("Violin", [55, 57, 60, 62], [36, 48], [36, 48]),
        ("Cello", [36, 43, 48, 50], [24, 26], [24, 26]),
        ("Double Bass", [28, 33, 40, 45], [84, 86], [84, 86]),
        ("Violin", [55, 57, 60, 62], [53], []),
        ("Violin", [36, 43, 48], [60], []),
        ("Organ", [60, 64, 67, 72], [36], []),
    ],
)
def test_keyswitches_lie_outside_an_instruments_range(read, instrument, tune, others, keyswitches):
    rows = [(480 * beat, pitch, 400) for line in (tune, others) for beat, pitch in enumerate(line)]

    assert read(smf([name(instrument), *notes(*rows)])).fixed_notes.pitch.tolist() == keyswitches


def test_three_piano_tracks_are_given_to_hands_by_name(read):
    tracks = {"Left hand": 40, "RH lower": 55, "RH upper": 72}

    score = read(smf(*([name(each), *notes((0, pitch, 480))] for each, pitch in tracks.items())))

    assert score.notes.staff.tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    ("pitches", "staves"),
    [
        ([76, 45, 64], [2, 1, 1]),
        ([55, 76, 43], [2, 2, 1]),
        ([72, 65, 57, 48], [2, 2, 1, 1]),
        ([60, 62, 64], [0, 0, 0]),
    ],
    ids=["tune and chords", "bass and chords", "chorale", "one register"],
)
def test_unnamed_piano_tracks_join_the_hand_nearest_their_register(read, pitches, staves):
    assert read(smf(*(notes((0, pitch, 480)) for pitch in pitches))).notes.staff.tolist() == staves


def test_an_ossia_above_two_hands_goes_to_the_right(read):
    hands = [notes(*[(480 * beat, pitch, 480) for beat in range(20)]) for pitch in (48, 64)]

    played = read(smf(notes((0, 96, 480)), *hands)).notes

    assert dict(zip(played.pitch.tolist(), played.staff.tolist(), strict=True)) == {48: 2, 64: 1, 96: 1}


def pedal_values(data):
    return [[message.value for message in track if message.is_cc(64)] for track in load(data).tracks]


def test_pianos_on_two_ports_are_both_pedalled(read):
    tracks = ([(0, f"ff 21 01 0{port}"), *notes((0, 48, 1920), (0, 64, 1920))] for port in (0, 1))

    data = midi_bytes(melodia.perform(read(smf(*tracks)), preset="piano"))

    assert pedal_values(data) == [[127, 0], [127, 0]]


def test_another_instruments_pedal_does_not_keep_the_pianos_up(read):
    pad = [(0, "c1 58"), (0, "b1 40 7f"), (3840, "b1 40 00"), *notes((0, 60, 3840), channel=1)]

    data = midi_bytes(melodia.perform(read(smf(notes((0, 48, 3840), (0, 64, 3840)), pad)), preset="piano"))

    assert pedal_values(data) == [[127, 0], [127, 0]]
