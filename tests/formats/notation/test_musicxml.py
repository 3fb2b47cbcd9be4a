import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import melodia
from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.formats.midi import midi_bytes
from melodia.formats.notation.musicxml import read_musicxml
from melodia.level import ACCENT_DB, DYNAMICS_DB
from melodia.notes import Mark
from melodia.rendering import render
from tests.formats.midi.smf import load
from tests.formats.notation.musicxml import (
    BACKWARD,
    FORWARD,
    PIANO,
    START,
    STOP,
    attributes,
    backup,
    direction,
    document,
    dynamic,
    ending,
    letters,
    note,
    played,
    tune,
    words,
)

GLIDE, LAND = '<glissando type="start"/>', '<glissando type="stop"/>'
BREATH, CAESURA = (f"<articulations><{sign}/></articulations>" for sign in ("breath-mark", "caesura"))
AT_60 = '<sound tempo="60"/>'


def pedal(kind, more="", staff=1):
    return direction(f'<pedal type="{kind}" {more}/>', f"<staff>{staff}</staff>")


def moves(score, controller):
    return [(round(place, 2), data[2]) for place, _, data in score.events if data[1] == controller]


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "piece.musicxml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_musicxml(path)

    return read


@pytest.fixture
def piano(read):
    return lambda first, *bars, **settings: read(document((PIANO, [attributes(**settings) + first, *bars])))


def test_chords_voices_and_staves(piano):
    left = note("C3", 16, "<voice>5</voice><staff>2</staff>")
    notes = piano(note("E", 8) + note("G", 8, "<chord/>") + note("r") + note("F#") + backup(16) + left).notes

    assert notes.pitch.tolist() == [48, 64, 67, 66]
    assert notes.onset_quarters.tolist() == [0, 0, 0, 3]
    assert notes.duration_quarters.tolist() == [4, 2, 2, 1]
    assert notes.staff.tolist() == [2, 1, 1, 1]


def test_a_volta_for_two_turns(piano):
    first = ending("1, 2", tune("D"), '<repeat direction="backward" times="3"/>')
    assert letters(piano(FORWARD + tune("C"), first, ending(3, tune("E")), metre="1/4")) == "CDCDCE"


@pytest.mark.parametrize(
    ("segno", "to_coda", "jump", "coda"),
    [
        ('<sound segno="s"/>', '<sound tocoda="c"/>', '<sound dalsegno="s"/>', '<sound coda="c"/>'),
        (direction("<segno/>"), words("To Coda"), words("D.S. al Coda"), direction("<coda/>")),
        (words("\ue047"), direction("<coda/>"), words("Dal segno al coda"), direction("<coda/>")),
    ],
)
def test_dal_segno_from_playback_attributes_or_from_signs_alone(piano, segno, to_coda, jump, coda):
    score = piano(tune("C"), segno + tune("D") + to_coda, tune("E") + jump, coda + tune("F"), metre="1/4")
    assert letters(score) == "CDEDF"


def test_a_tie_reaches_into_both_endings(piano):
    first = ending(1, note("C", 4, STOP), '<repeat direction="backward"/>')
    notes = piano(tune("G"), note("C", 4, START), first, ending(2, note("C", 4, STOP)), metre="1/4").notes
    assert notes.duration_quarters.tolist() == [1, 2, 1, 2]


def test_ties_across_voices_and_ties_that_never_end(piano):
    score = piano(
        note("C", 8, START) + note("C", 8, STOP + "<voice>2</voice>"),
        note("D", 4, START) + tune("D") + note("E", 4, START) + tune("F"),
    )
    assert (letters(score), score.notes.duration_quarters.tolist()) == ("CDEF", [4, 2, 1, 1])


def test_bar_lines_through_an_upbeat_a_split_bar_and_a_cadenza(piano):
    score = piano(
        tune("G"),
        tune("C C C"),
        tune("D D") + BACKWARD,
        tune("E"),
        tune("F F F F F"),
        tune("C C C"),
        metre="3/4",
    )
    assert score.upbeat_quarters == 1
    assert score.bar_lines_quarters[:8].tolist() == [0, 1, 4, 7, 10, 13, 18, 21]


def test_tuplets_that_the_divisions_round_are_exact(piano):
    triplet = (
        "<type>eighth</type><time-modification><actual-notes>3</actual-notes>"
        "<normal-notes>2</normal-notes></time-modification>"
    )
    bar = note("C", 85, triplet) + note("D", 85, triplet) + note("E", 85, triplet)
    assert_allclose(
        piano(bar, tune("F", 256), metre="1/4", divisions=256).notes.onset_quarters,
        [0, 1 / 3, 2 / 3, 1],
        atol=1e-6,
    )


def test_a_backup_past_the_bar_leaves_no_hole(piano):
    broken = tune("C", 16) + backup(9000) + "<forward><duration>8992</duration></forward>" + tune("E", 8)
    assert piano(broken, tune("G", 16)).notes.onset_quarters.tolist() == [0, 2, 4]


def test_a_clarinet_sounds_a_tone_lower_and_takes_no_cues(read):
    in_b_flat = attributes(
        sharps=2, more="<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    )
    entry = (
        "<part-name>Cl.</part-name><midi-instrument><midi-channel>3</midi-channel>"
        "<midi-program>72</midi-program></midi-instrument>"
    )
    score = read(document((entry, [in_b_flat + tune("D F#") + note("A", 8, "<cue/>")])))

    assert score.notes.pitch.tolist() == [60, 64]
    assert score.keys[0].sharps == 0
    assert (score.parts[0].program, score.parts[0].channel, score.parts[0].is_piano) == (71, 2, False)


def test_small_notes_in_a_piano_solo_are_played(piano):
    assert letters(piano(tune("C") + note("D", 4, "<cue/>"))) == "CD"


def test_drums_are_fixed_notes_and_leave_pitched_percussion_off_their_channel(read):
    entry = (
        '<part-name>Timpani</part-name><midi-instrument id="kick">'
        "<midi-unpitched>37</midi-unpitched></midi-instrument>"
    )
    hit = '<note><unpitched/><duration>4</duration><instrument id="kick"/></note>'
    score = read(document((entry, [attributes() + hit + tune("G2")])))

    assert (score.fixed_notes.pitch.tolist(), score.notes.pitch.tolist()) == ([36], [43])
    assert score.parts[score.fixed_notes.part[0]].channel == 9
    assert (score.parts[score.notes.part[0]].channel, score.parts[0].program) == (0, 47)


def test_dynamics_hold_for_both_staves_unless_each_has_its_own(piano):
    hands = note("C5", 16) + backup(16) + note("C3", 16, "<staff>2</staff>")
    notes = piano(dynamic("p") + hands, dynamic("f") + dynamic("pp", 2) + hands).notes
    assert notes.level_db.tolist() == [DYNAMICS_DB[mark] for mark in ("p", "p", "pp", "f")]


def test_a_hairpin_leads_to_the_next_dynamic(piano):
    wedge, stop = direction('<wedge type="crescendo"/>'), direction('<wedge type="stop"/>')
    notes = piano(dynamic("p") + wedge + tune("C D E") + stop + dynamic("f") + tune("F")).notes
    assert notes.level_db.tolist() == [-2.5, 0, 2.5, 5]


def test_sforzando_and_fortepiano_touch_one_note(piano):
    notes = piano(dynamic("mf") + dynamic("sfz") + tune("C D") + dynamic("fp") + tune("E F")).notes
    assert notes.level_db.tolist() == [2.5 + ACCENT_DB, 2.5, 5, -2.5]


def test_a_slur_and_a_chords_staccato(piano):
    slurred = note("C", signs='<slur type="start"/>') + tune("D") + note("E", signs='<slur type="stop"/>')
    notes = piano(
        slurred + note("F", signs="<articulations><staccato/></articulations>") + note("A", 4, "<chord/>")
    ).notes

    assert notes.marks.tolist() == [
        Mark.SLUR_START | Mark.SLURRED,
        Mark.SLURRED,
        Mark.SLUR_END,
        Mark.STACCATO,
        Mark.STACCATO,
    ]
    assert notes.sounding_end_quarters[-1] == 4


@pytest.mark.parametrize(
    "mark",
    [
        direction(
            "<metronome><beat-unit>quarter</beat-unit><beat-unit-dot/>"
            "<per-minute>c. 56-64</per-minute></metronome>"
        ),
        words("Adagio", '<sound tempo="90"/>'),
        words("Andante (q. = 60)"),
        words("♪ = 180"),
    ],
)
def test_metronome_marks_outrank_words(piano, mark):
    assert piano(mark + tune("C D E"), metre="6/8").tempo.tempo_at(0) == pytest.approx(90)


def test_a_fermata_in_both_hands_is_held_once(piano):
    held = note("C5", signs="<fermata/>") + backup(4) + note("C3", 4, "<staff>2</staff>", "<fermata/>")
    score = piano('<sound tempo="60"/>' + held + tune("D") + note("r", signs="<fermata/>") + tune("E"))
    assert_allclose(score.tempo.to_seconds([1, 2, 3, 4]), [2, 3, 5, 6])


def test_pedal_changes_lift_and_press(piano):
    down, change, up = (direction(f'<pedal type="{kind}"/>') for kind in ("start", "change", "stop"))
    pedal = piano(down + tune("C") + change + tune("D") + up + tune("E")).pedal
    assert (pedal.onset_quarters.tolist(), pedal.value.tolist()) == ([0, 1, 1, 2], [127, 0, 127, 0])


@pytest.mark.parametrize(
    ("sign", "pitches"),
    [
        ("<mordent/>", [67, 66, 67]),
        ("<inverted-mordent/>", [67, 69, 67]),
        ("<inverted-mordent/><accidental-mark>flat</accidental-mark>", [67, 68, 67]),
        ("<turn/>", [69, 67, 66, 67]),
        ('<turn/><accidental-mark placement="below">natural</accidental-mark>', [69, 67, 65, 67]),
        ("<delayed-turn/>", [67, 69, 67, 66, 67]),
        ("<trill-mark/>", [67, 69, 67, 69, 67, 69, 67]),
        ('<tremolo type="single">2</tremolo>', [67] * 4),
    ],
)
def test_ornaments_in_g_major(piano, sign, pitches):
    score = piano('<sound tempo="120"/>' + note("G", signs=f"<ornaments>{sign}</ornaments>"), sharps=1)
    assert played(score) == pitches
    assert score.notes.marks[score.notes.is_main].tolist() == [Mark.ORNAMENTED]


def test_an_ornament_follows_an_accidental_earlier_in_the_bar(piano):
    assert played(piano(tune("Bb") + note("A", signs="<ornaments><inverted-mordent/></ornaments>"))) == [
        70,
        69,
        70,
        69,
    ]


def test_two_notes_alternate_over_their_joint_length(piano):
    first, second = (
        f'<ornaments><tremolo type="{kind}">1</tremolo></ornaments>' for kind in ("start", "stop")
    )
    assert played(piano(note("C", signs=first) + note("G", signs=second))) == [60, 67, 60, 67]


def test_hidden_notes_that_spell_out_a_muted_notes_ornament_replace_it(piano):
    muted = note("C", signs="<ornaments><trill-mark/></ornaments>", attributes='dynamics="0.00"')
    hidden = "".join(
        note(name, 1, "<cue/><voice>2</voice>", attributes='print-object="no"')
        for name in ("D", "C", "B3", "C")
    )
    score = piano(muted + backup(4) + hidden)

    assert played(score) == [62, 60, 59, 60]
    assert score.notes.duration_quarters[score.notes.is_main].tolist() == [1]


def test_grace_notes_come_before_their_beat_in_order(piano):
    score = piano(tune("C") + note("G", 0) + note("F", 0) + tune("E"))
    graces = score.notes.take(score.notes.has(Mark.GRACE))

    assert played(score) == [60, 67, 65, 64]
    assert graces.onset_quarters.tolist() == [1, 1]
    assert graces.sounding_end_quarters.max() == pytest.approx(1)


@pytest.mark.parametrize(("way", "pitches"), [("up", [60, 64, 67]), ("down", [67, 64, 60])])
def test_arpeggios(piano, way, pitches):
    roll = f'<arpeggiate direction="{way}"/>'
    score = piano(note("C", signs=roll) + note("E", 4, "<chord/>", roll) + note("G", 4, "<chord/>", roll))
    assert played(score) == pitches
    assert len(set(score.notes.sounding_onset_quarters)) == 3


def test_chord_symbols_lyrics_and_title(read):
    flat_nine = (
        "<degree><degree-value>9</degree-value><degree-alter>-1</degree-alter>"
        "<degree-type>add</degree-type></degree>"
    )
    chord = (
        "<harmony><root><root-step>B</root-step><root-alter>-1</root-alter></root>"
        f"<kind>dominant</kind>{flat_nine}</harmony>"
    )
    verses = '<lyric number="1"><text>one</text></lyric><lyric number="2"><text>two</text></lyric>'
    bars = [attributes() + chord + note("D", 16, verses) + BACKWARD]
    score = read(document((PIANO, bars), head="<work><work-title> A\n song</work-title></work>"))

    assert score.chords == ((0, 10, (0, 4, 7, 10, 13)), (4, 10, (0, 4, 7, 10, 13)))
    assert [event.data for event in score.events] == [b"\xff\x05\x04one ", b"\xff\x05\x04two "]
    assert score.title == "A song"
    voice_track = load(midi_bytes(render(score, Deviations.none(score)))).tracks[1]
    assert [message.text for message in voice_track if message.type == "lyrics"] == ["one ", "two "]


def test_timewise_in_utf_16_with_a_doctype(read):
    bars = "".join(
        f'<measure><part id="P">{music}</part></measure>'
        for music in (attributes() + tune("C", 16), tune("D"))
    )
    prolog = '<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE score-timewise SYSTEM "timewise.dtd">'
    score = read(f"{prolog}<score-timewise>{bars}</score-timewise>".encode("utf-16"))
    assert score.notes.onset_quarters.tolist() == [0, 4]


@pytest.fixture
def archive(tmp_path):
    path = tmp_path / "piece.mxl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("first.xml", "<other/>")
        packed.writestr(
            "META-INF/container.xml",
            '<container><rootfiles><rootfile full-path="s.xml"/></rootfiles></container>',
        )
        packed.writestr("s.xml", document((PIANO, [attributes() + tune("C E G")])))
    return path


def test_an_archive_is_read_through_its_container(archive):
    assert letters(read_musicxml(archive)) == "CEG"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<score-partwise><part>", "not well-formed XML: .*line 1"),
        ("<html/>", "its root element is <html>"),
        ("PK\x03\x04 cut short", "archive is damaged"),
        (document((PIANO, [tune("C"), note("C", "long")])), "part 1, bar '2': a duration must be a number"),
        (document((PIANO, [attributes(divisions=0)])), "divisions must be above zero"),
    ],
)
def test_bad_files_are_named_with_the_cause(read, text, message):
    with pytest.raises(MelodiaError, match=f"piece.musicxml: .*{message}"):
        read(text)


SNIPPETS = [
    *(
        tune("C"),
        note("C", 2, START),
        note("C", 1, STOP),
        note("D", 0, START),
        note("D", 4, STOP),
        note("E", 4, "<chord/>"),
    ),
    *(
        note("F", 1, signs=f"<ornaments>{sign}</ornaments><arpeggiate/>")
        for sign in ("<turn/>", '<tremolo type="stop"/>')
    ),
    *(
        note("r", signs="<fermata/>"),
        backup(7),
        FORWARD,
        BACKWARD,
        ending(1, ""),
        ending(2, ""),
        attributes("3/8", 7, 48),
    ),
    *(note(name, 2, signs=sign) for name in ("C2", "r") for sign in (GLIDE, LAND, BREATH, CAESURA)),
    *map(pedal, ("start", "sostenuto", "stop")),
    *map(words, ("una corda", "rit.", "a tempo", "cresc.", "D.C.", "Fine", "Presto", "fp")),
]


@given(st.lists(st.lists(st.sampled_from(SNIPPETS), max_size=8).map("".join), max_size=5))
def test_any_jumble_of_signs_gives_a_playable_score(tmp_path_factory, bars):
    path = tmp_path_factory.getbasetemp() / "jumble.xml"
    path.write_text(document((PIANO, bars)))
    score = read_musicxml(path)

    assert (score.notes.sounding_end_quarters > score.notes.sounding_onset_quarters).all()
    assert (score.notes.sounding_onset_quarters >= 0).all()
    assert ((score.notes.duration_quarters > 0) == score.notes.is_main).all()
    assert (np.diff(score.tempo.seconds) > 0).all()
    for controller in (66, 67):
        values = [value for _, value in moves(score, controller)]
        assert values == [127, 0] * (len(values) // 2)


def test_a_real_sonata_movement_unfolds_as_the_corpus_lists_it(shared):
    folder = shared / "corpus/train/beethoven-piano-sonatas-1-1"
    onset, pitch, grace = np.loadtxt(
        folder / "alignment.csv.gz", delimiter=",", skiprows=1, usecols=(1, 3, 5)
    ).T
    notes = read_musicxml(folder / "score.mxl").notes
    ours = set(zip(notes.onset_quarters[notes.is_main].round(2), notes.pitch[notes.is_main], strict=True))
    listed = set(zip(onset[grace == 0].round(2), pitch[grace == 0], strict=True))
    assert len(ours & listed) > 0.98 * len(ours | listed)


def test_a_breath_takes_its_time_from_the_note_before(read):
    bar = attributes() + '<sound tempo="60"/>' + note("C", 8, signs=BREATH) + note("D", 1, signs=BREATH)

    notes = read(document(("<part-name>Flute</part-name>", [bar + note("E", 7)]))).notes

    assert_allclose(notes.sounding_end_quarters, [1.8, 2 + 1 / 6, 4], atol=1e-6)
    assert notes.onset_quarters.tolist() == [0, 2, 2.25]


@pytest.mark.parametrize(
    ("text", "tempo"),
    [
        ("medium mallets", 80),
        ("Large Tam-tam", 80),
        ("slow vibrato", 80),
        ("March 1902", 80),
        ("132 BPM", 132),
    ],
)
def test_only_words_about_tempo_change_it(read, text, tempo):
    bars = [attributes() + '<sound tempo="80"/>' + tune("C D E F"), words(text) + tune("C D E F")]

    assert read(document((PIANO, bars))).tempo.tempo_at(4) == pytest.approx(tempo)


def hit(place, more=""):
    shown = f"<display-step>{place[0]}</display-step><display-octave>{place[1]}</display-octave>"
    return f"<note><unpitched>{shown}</unpitched><duration>4</duration>{more}</note>"


@pytest.mark.parametrize(
    ("entry", "music", "keys"),
    [
        ("<part-name>Drum Set</part-name>", hit("F4") + hit("G5", "<chord/>") + hit("C5"), [36, 42, 38]),
        ("<part-name>Triangle</part-name>", hit("F4"), [81]),
        (
            '<score-instrument id="a"><instrument-sound>metal.cowbell</instrument-sound></score-instrument>',
            hit("F4", '<instrument id="a"/>'),
            [56],
        ),
        (
            "<part-name>Drums</part-name><midi-instrument><midi-channel>10</midi-channel></midi-instrument>",
            tune("C2 D2"),
            [36, 38],
        ),
    ],
)
def test_drums_without_midi_keys_go_by_name_or_place(read, entry, music, keys):
    score = read(document((entry, [attributes() + music])))

    assert (score.fixed_notes.pitch.tolist(), len(score.notes), score.parts[0].channel) == (keys, 0, 9)


@pytest.mark.parametrize(
    ("back", "under_sign", "pitches"),
    [(1, "r", [60, 62, 62, 62]), (2, "r", [60, 62, 60, 62]), (1, "E", [60, 62, 64, 64])],
)
def test_a_bar_repeat_sign_over_a_rest_plays_the_bars_before(read, back, under_sign, pitches):
    sign = '<measure-repeat type="{}">{}</measure-repeat>'
    style = f"<attributes><measure-style>{sign}</measure-style></attributes>"
    repeated = note(under_sign, 16)
    bars = [attributes() + note("C", 16), note("D", 16), style.format("start", back) + repeated, repeated]

    score = read(document((PIANO, [*bars, style.format("stop", "") + note("r", 16)])))

    assert score.notes.pitch.tolist() == pitches


@pytest.mark.parametrize(("hint", "tempo"), [("92,5", 92.5), ("nan", 80)])
def test_a_garbled_playback_tempo_does_not_cost_the_score(read, hint, tempo):
    text = document((PIANO, [attributes() + words("♩ = 80", f'<sound tempo="{hint}"/>') + tune("C D E F")]))

    assert read(text).tempo.tempo_at(0) == pytest.approx(tempo)


def test_a_namespace_makes_no_difference(read):
    text = document((PIANO, [attributes() + tune("C D")]))

    assert read(text.replace(">", ' xmlns="urn:music">', 1)).notes.pitch.tolist() == [60, 62]


@pytest.mark.parametrize("sign", ["", pedal("start")])
def test_hands_written_as_two_parts_are_both_pedalled(read, sign):
    hands = [attributes() + note("E5", 16)], [attributes() + sign + note("C3", 16)]
    score = read(document(*((PIANO, bars) for bars in hands)))

    file = load(midi_bytes(melodia.perform(score, preset="piano")))

    assert [[m.value for m in track if m.is_cc(64)] for track in file.tracks[1:]] == [[127, 0], [127, 0]]


@pytest.mark.parametrize(
    ("signs", "sustain", "sostenuto"),
    [
        ((pedal("start"), pedal("sostenuto"), pedal("stop"), pedal("stop")), [0, 3], [1.05, 2]),
        ((pedal("sostenuto"), pedal("start"), pedal("stop"), pedal("stop")), [1, 2], [0.05, 3]),
        (
            (pedal("sostenuto", 'number="2"'), pedal("start"), pedal("stop", 'number="2"'), pedal("stop")),
            [1, 3],
            [0.05, 2],
        ),
        (
            (pedal("start", staff=2), pedal("sostenuto"), pedal("stop", staff=2), pedal("stop")),
            [0, 2],
            [1.05, 3],
        ),
        (('<sound sostenuto-pedal="yes"/>', "", '<sound sostenuto-pedal="no"/>', ""), [], [0.05, 2]),
    ],
)
def test_a_stop_lifts_its_own_pedal_and_the_sostenuto_follows_the_keys(piano, signs, sustain, sostenuto):
    score = piano(AT_60 + "".join(sign + tune("C") for sign in signs))

    assert score.pedal.onset_quarters.tolist() == sustain
    assert moves(score, 66) == list(zip(sostenuto, (127, 0), strict=True))


@pytest.mark.parametrize(
    ("down", "up"),
    [
        (words("dolcissimo, una corda"), words("(tre corde)")),
        (words("u.c."), words("t.c.")),
        (words("una corda"), words("tre corda")),
        (words("avec la sourdine"), words("enlevez la sourdine")),
        (words("soft pedal"), words("soft pedal off")),
        (words("with soft pedal"), words("release the soft pedal")),
        (words("Una Corda"), words("tutte le corde")),
        (words("mit Verschiebung"), words("ohne Verschiebung")),
        ('<sound soft-pedal="yes"/>', '<sound soft-pedal="no"/>'),
        (words("una corda"), dynamic("f")),
    ],
)
def test_soft_pedal(piano, down, up):
    assert moves(piano(tune("C") + down + tune("D E") + up + tune("F")), 67) == [(1, 127), (3, 0)]


def test_a_forte_does_not_lift_a_soft_pedal_whose_end_is_written(piano):
    music = words("una corda") + tune("C") + dynamic("f") + tune("D") + words("tre corde") + tune("E F")
    assert moves(piano(music), 67) == [(0, 127), (2, 0)]


def test_a_repeat_takes_up_the_soft_pedal_of_its_start_and_the_end_lifts_it(piano):
    score = piano(tune("C D") + words("una corda") + tune("E F") + BACKWARD)
    assert moves(score, 67) == [(2, 127), (4, 0), (6, 127), (8, 0)]


def test_soft_pedal_reaches_the_pianos_channel_and_a_violins_una_corda_is_no_pedal(read):
    violin = "<part-name>Violin</part-name>", [attributes() + words("una corda") + tune("G G G G")]
    keys = PIANO, [attributes() + tune("C D") + words("una corda") + tune("E F")]

    file = load(midi_bytes(melodia.perform(read(document(violin, keys)))))

    assert not any(message.is_cc(67) for message in file.tracks[1])
    order = [m for m in file.tracks[2] if m.type == "note_on" or m.is_cc(67)]
    assert [m.value if m.is_cc(67) else m.note for m in order] == [60, 62, 127, 64, 65, 0]
    assert len({message.channel for message in order}) == 1


@pytest.mark.parametrize("pause", [BREATH, CAESURA])
def test_a_glissando_is_whole_before_a_pause(piano, pause):
    score = piano(AT_60 + note("C", 8, signs=GLIDE + pause) + note("G", 8, signs=LAND))
    assert played(score) == [60, 62, 64, 65, 67]


def test_a_caesura_in_both_hands_is_one_silence_of_half_a_second(piano):
    left = note("C3", 8, "<staff>2</staff>", CAESURA)
    score = piano(AT_60 + tune("E") + note("F", signs=CAESURA) + tune("G", 8) + backup(16) + left)

    assert_allclose(score.tempo.to_seconds(score.notes.sounding_onset_quarters), [0, 0, 1, 2.5])
    assert_allclose(score.tempo.to_seconds(score.notes.sounding_end_quarters), [1.9375, 1, 1.9375, 4.5])


@pytest.mark.parametrize("ornament", ["<trill-mark/>", "<tremolo>3</tremolo>"])
def test_an_ornament_stops_for_a_breath(piano, ornament):
    notes = piano(AT_60 + note("C", 16, signs=f"<ornaments>{ornament}</ornaments>{BREATH}")).notes
    assert notes.sounding_end_quarters.max() == pytest.approx(3.8, abs=0.06)


@pytest.mark.parametrize("options", [{}, {"preset": "piano"}, {"mood": "tender"}])
@pytest.mark.parametrize(("name", "sign", "least_s"), [("Flute", BREATH, 0.15), ("Piano", CAESURA, 0.25)])
def test_performers_leave_the_silence(read, options, name, sign, least_s):
    first = note("C", signs='<slur type="start"/>') + tune("D E") + note("F", signs=sign)
    bars = [attributes() + AT_60 + first, tune("G A B") + note("C5", signs='<slur type="stop"/>')]

    notes = melodia.perform(read(document((f"<part-name>{name}</part-name>", bars))), **options).notes

    assert notes.onset_s[4] - notes.release_s[3] > least_s


@pytest.mark.parametrize(
    ("name", "first", "goal", "pitches"),
    [
        ("Piano", "C", "A", [60, 62, 64, 65, 67, 69]),
        ("Piano", "C#5", "C#", [73, 70, 68, 66, 63, 61]),
        ("Harp", "D", "A", [62, 64, 66, 67, 69]),
        ("Trombone", "C", "E", [60, 61, 62, 63, 64]),
    ],
)
def test_glissandi_in_g_major(read, name, first, goal, pitches):
    bar = attributes(sharps=1) + note(first, signs=GLIDE) + note(goal, signs=LAND)
    assert played(read(document((f"<part-name>{name}</part-name>", [bar])))) == pitches


def test_a_short_glissando_comes_at_the_end_of_a_long_note(piano):
    notes = piano(AT_60 + note("C", 8, signs=GLIDE) + note("F", signs=LAND)).notes
    assert_allclose(notes.sounding_onset_quarters, [0, 1.8, 1.9, 2])


def test_a_glissando_with_no_time_for_every_key_skips_some(piano):
    notes = piano(AT_60 + note("C1", 1, signs=GLIDE) + note("C8", signs=LAND)).notes
    assert_allclose(notes.sounding_onset_quarters, np.linspace(0, 0.25, 13), atol=1e-6)


def test_a_glissando_in_octaves_and_one_without_an_end(piano):
    starts = note("C", signs=GLIDE) + note("C5", 4, "<chord/>", GLIDE)
    ends = note("E", signs=LAND) + note("E5", 4, "<chord/>", LAND)
    assert played(piano(note("G2", signs=GLIDE) + starts + ends)) == [43, 60, 72, 62, 74, 64, 76]


@pytest.mark.parametrize(
    ("harmony", "chords"),
    [
        ("<root><root-step>D</root-step></root><kind>none</kind>", ((0, 0, ()),)),
        ('<root><root-step text="">C</root-step></root><kind text="N.C.">none</kind>', ((0, 0, ()),)),
        ('<root><root-step text="">C</root-step></root><kind text="V7">none</kind>', ()),
        ("<function>V</function><kind>none</kind>", ()),
    ],
)
def test_no_chord_is_a_symbol_and_a_roman_numeral_is_not(piano, harmony, chords):
    assert piano(f"<harmony>{harmony}</harmony>" + tune("C", 16)).chords == chords


def test_a_closing_rest_is_part_of_the_file(piano):
    score = piano(AT_60 + tune("C D r r"))
    assert load(midi_bytes(render(score, Deviations.none(score)))).length == pytest.approx(4)
