import subprocess
import wave

import numpy as np
import pytest
from numpy.testing import assert_allclose

from melodia import perform, render_files
from melodia.errors import MelodiaError
from melodia.formats import read_score, write
from melodia.formats.midi import read_take
from melodia.notes import Notes
from melodia.options import interpret
from melodia.score import Event, PedalMarks, Score
from tests.formats.csound.oracle import needs_csound
from tests.formats.notelist.helpers import csd, played, read, statements

ORCHESTRA = "0dbfs = 1\ninstr 1\nout oscil(p4, cpspch(p5))\nendin\ninstr 9\nout reverb(gaverb, 2)\nendin"
TUNE = "i1 0 1 0.1 8.00\ni1 + . . 8.045 ; a quarter tone\ni1 + . . 8.07\n"


def piece(tmp_path, score, orchestra=ORCHESTRA):
    return read(tmp_path, csd(orchestra, score), "piece.csd")


def test_a_changed_note_does_not_leak_into_those_that_carried_from_it(tmp_path):
    text = played(
        piece(tmp_path, TUNE), tmp_path / "o.csd", level_db=[6.0206, 0, 0], articulation=[-0.25, 0, 0]
    )

    assert statements(text) == [[1, 0, 0.75, 0.2, 8], [1, 1, 1, 0.1, 8.045], [1, 2, 1, 0.1, 8.07]]
    assert "8.045 ; a quarter tone" in text
    assert ORCHESTRA in text


def test_tables_effects_and_the_end_move_with_the_music(tmp_path):
    score = piece(tmp_path, f"t 0 120\nf2 2 16 10 1\ni9 0 5\nq 1 1 1\n{TUNE}e 6")

    text = played(score, tmp_path / "o.csd", stretch=[1, 0, 0])

    assert statements(text, "tfqe") == [[0, 120], [2, 3, 16, 10, 1], [1, 2, 1], [7]]
    assert [note[:3] for note in statements(text)] == [[9, 0, 6], [1, 0, 2], [1, 2, 1], [1, 3, 1]]


def test_a_slower_tempo_scales_every_time(tmp_path):
    write(perform(piece(tmp_path, f"i9 0 5\n{TUNE}"), tempo=0.5, amount=0), tmp_path / "o.sco")

    assert [note[1:3] for note in statements((tmp_path / "o.sco").read_text())] == [
        [0, 10],
        [0, 2],
        [2, 2],
        [4, 2],
    ]


def test_no_note_starts_before_its_table_and_ties_stay_put(tmp_path):
    score = piece(tmp_path, "i1 0 1 .1 8\nf1 1 16 10 1\ni1 1 1\ni1 2 -1\ni1 3 1\ni1 4 1")

    notes = statements(played(score, tmp_path / "o.sco", shift_ms=-20))

    assert [note[1] for note in notes] == [0, 1, 2, 3, 3.98]
    assert notes[2][2] == -1


def test_a_strum_keeps_its_order_and_its_short_notes_stay_short(tmp_path):
    score = piece(tmp_path, "i1 1 .04 .1 8.00\ni1 1.01 . . 8.04\ni1 1.02 . . 8.07\ni1 2 1 . 9.00")

    notes = np.array(statements(played(score, tmp_path / "o.sco", shift_ms=[20, 0, -20, 0], articulation=3)))

    assert_allclose(notes[:3, 1:3], [[1.0045, 0.06], [1.01, 0.06], [1.0155, 0.06]], atol=1e-5)


def test_no_note_moves_into_a_skipped_span(tmp_path):
    notes = statements(played(piece(tmp_path, f"a 0 0 2\n{TUNE}"), tmp_path / "o.sco", shift_ms=-20))

    assert [note[1] for note in notes] == [0, 0.98, 2]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_line_ends_are_kept(tmp_path, line_end):
    text = "i1 0 1 900 8.00\ni1 1 1 900 8.02\n".replace("\n", line_end)

    assert played(read(tmp_path, text), tmp_path / "o.sco") == text


def test_a_staccato_last_note_does_not_bring_the_next_section_in_early(tmp_path):
    notes = statements(played(piece(tmp_path, f"{TUNE}s\n{TUNE}"), tmp_path / "o.sco", articulation=-0.5))

    assert [note[2] for note in notes] == [0.5, 0.5, 1, 0.5, 0.5, 0.5]


@pytest.mark.parametrize(
    ("amplitude", "written", "expected"),
    [
        ("p4", 0.8, [1, 0.6355]),
        ("p4 * 2", 0.4, [0.5, 0.3177]),
        ("ampdbfs(p4)", -20, [-14, -20]),
        ("ampdbfs(p4)", -2, [0, -4]),
        ("p4 / 127", 100, [107, 93]),
    ],
)
def test_amplitudes_keep_their_unit_and_come_down_together_at_full_scale(
    tmp_path, amplitude, written, expected
):
    orchestra = f"0dbfs = 1\ninstr 1\nout oscil({amplitude}, p5)\nendin"
    score = piece(tmp_path, f"i1 0 1 {written} 440\ni1 1 1 . 550", orchestra)

    notes = statements(played(score, tmp_path / "o.sco", level_db=[6, 0]))

    assert_allclose([note[3] for note in notes], expected, atol=0.003)


def test_neither_a_chord_nor_a_new_overlap_passes_full_scale(tmp_path):
    score = piece(tmp_path, "i1 0 1 .4 8.00\ni1 0 1 .4 8.04\ni1 1 1 .4 8.07")

    notes = np.array(statements(played(score, tmp_path / "o.sco", level_db=6, articulation=0.2)))

    assert_allclose(notes[:, 2:4], [[1, 0.5], [1, 0.5], [1.2, 0.634]], atol=0.001)


@pytest.mark.parametrize(
    ("body", "table", "expected"),
    [
        ("out oscil(p4, p5)", "", 0.8),
        ("out oscil(p4 * madsr(.1, .1, 1, .9), p5)", "", 0.5),  # two notes sound at once
        ("p3 = p3 + .9\nout oscil(p4, p5)", "", 0.5),
        ("k1 oscil 1, 5\nout oscil(p4 * (1 - k1), p5)", "", 0.5),  # a tremolo doubles the peak
        ("out butterhp(vco2(p4, p5), 900)", "", 0.4),  # edges overshoot
        ("out oscil(p4 * gkvolume, p5)", "", 0.3565),  # of unknown gain: 1 dB under the written
        ("out reson(oscil(p4, p5), 500, 50)", "", 0.3565),
        ("out oscil(p4, p5, 1)", "f1 0 512 -10 1 1 1", 0.3565),
    ],
)
def test_releases_and_unknown_gains_leave_less_room(tmp_path, body, table, expected):
    score = piece(tmp_path, f"{table}\ni1 0 1 .4 440\ni1 1 1 .4 550", f"0dbfs = 1\ninstr 1\n{body}\nendin")

    notes = statements(played(score, tmp_path / "o.sco", level_db=6.0206))

    assert_allclose([note[3] for note in notes], expected, atol=0.001)


def test_no_note_gets_louder_beside_an_instrument_of_unknown_gain(tmp_path):
    orchestra = ORCHESTRA + "\ninstr 2\nout reson(rand(p4), p5, 10)\nendin"
    score = piece(tmp_path, "i1 0 1 .2 8.00\ni1 1 1 .1 8.04\ni2 1 1 .1 440", orchestra)

    notes = statements(played(score, tmp_path / "o.sco", level_db=3))

    assert_allclose([note[3] for note in notes], np.array([0.2, 0.1, 0.1]) * 10 ** (-1 / 20), rtol=0.001)


def with_effect(effect, send="vincr gasend, a1", header=""):
    voice = f"instr 1\na1 oscil p4, p5\nout a1\n{send}\nendin"
    return f"0dbfs = 1\ngasend init 0\n{header}\n{voice}\ninstr 9\n{effect}\nout a2\nclear gasend\nendin"


@pytest.mark.parametrize(
    ("orchestra", "gain"),
    [
        (with_effect("a2 delay gasend * 2, .01"), 3),
        (with_effect("a2 delayr .01\ndelayw gasend + a2 * .75"), 5),  # 1 + 1 / (1 - 0.75)
        (with_effect("a2 init 0\na2 delay gasend + a2 * .5, .01"), 3),
        (with_effect("a2 reverb gasend * p4, 4", "gasend += a1 * .5"), 1 + 0.5 * 0.4 * 17),
        (with_effect('a1 chnget "bus"\na2 = 3 * a1', 'chnmix a1, "bus"'), 4),
        (with_effect("a1 monitor\na2 delay a1 * 2, .01", ""), 3),
    ],
)
def test_notes_rise_as_far_as_the_gain_of_the_effects_leaves_room(tmp_path, orchestra, gain):
    score = piece(tmp_path, "i9 0 3 .4\ni1 0 1 .18 440\ni1 1 1 . 550", orchestra)

    notes = statements(played(score, tmp_path / "o.sco", level_db=6.0206))

    assert notes[1][3] == pytest.approx(1 / gain, rel=0.01)


def test_a_quiet_piece_with_a_reverb_that_the_orchestra_starts_keeps_its_level(tmp_path):
    orchestra = with_effect("a2, a3 reverbsc gasend, gasend, .8, 9000", header="alwayson 9")
    score = piece(tmp_path, "i1 0 1 .05 440\ni1 1 1 . 550", orchestra)

    notes = statements(played(score, tmp_path / "o.sco", level_db=[6.0206, 0]))

    assert_allclose([note[3] for note in notes], [0.1, 0.05], rtol=0.001)


@pytest.mark.parametrize(("stretch", "loudest"), [(0, 0.9), (0.5, 0.5)])
def test_an_echo_that_moves_from_a_gap_onto_a_note_stays_under_full_scale(tmp_path, stretch, loudest):
    orchestra = with_effect("a2 delay gasend, 1.5")
    score = piece(tmp_path, "i9 0 6\ni1 0 .4 .9 440\ni1 1 . . 550\ni1 2 . . 660", orchestra)

    notes = statements(played(score, tmp_path / "o.sco", stretch=stretch))

    assert max(note[3] for note in notes[1:]) == pytest.approx(loudest, abs=0.001)


def test_one_peak_is_lowered_alone(tmp_path):
    score = piece(tmp_path, "i1 0 1 .5 8.00\n" + "i1 + .\n" * 19)

    notes = statements(played(score, tmp_path / "o.sco", level_db=[12] + [0] * 19))

    assert_allclose([note[3] for note in notes], [1] + [0.5] * 19, atol=0.001)


def test_an_amplitude_from_0_to_1_stays_so_whatever_full_scale_is(tmp_path):
    score = piece(tmp_path, "i1 0 1 .8 440\ni1 1 1 . 550", "instr 1\nout oscil(p4 * 9000, p5)\nendin")

    notes = statements(played(score, tmp_path / "o.sco", level_db=[6, 0]))

    assert_allclose([note[3] for note in notes], [1, 0.6355], atol=0.001)


@pytest.mark.parametrize(
    "envelope",
    [
        "linseg 0, .1, 1, p3 - .1 - p6, 1, p6, 0",
        "transeg 0, .1, 0, 1, ihold, 0, 1, p6, 0, 0",
        "adsr .05, .05, 1, p6",
    ],
)
def test_a_note_is_not_shortened_past_what_its_envelope_needs(tmp_path, envelope):
    orchestra = f"instr 1\nihold = p3 - (p6 + .1)\nk1 {envelope}\nout oscil(k1 * p4, p5)\nendin"
    score = piece(tmp_path, "i1 0 .5 900 440 .3\ni1 1 . . . .1\ni1 2 . . . .4\ni1 3 . . . .6", orchestra)

    notes = statements(played(score, tmp_path / "o.sco", articulation=-0.5))

    assert_allclose([note[2] for note in notes], [0.4, 0.25, 0.5, 0.25], atol=0.001)


def test_an_unsure_instrument_changes_only_its_timing(tmp_path):
    score = piece(tmp_path, TUNE, "instr 1\nout foscil(900, cpspch(p5), 1, 1, p4, 1)\nendin")

    notes = statements(played(score, tmp_path / "o.sco", level_db=5, stretch=0.5))

    assert [note[1:4] for note in notes] == [[0, 1.5, 0.1], [1.5, 1.5, 0.1], [3, 1.5, 0.1]]
    assert "only its timing changes" in score.notices[0]


def test_the_orchestra_and_its_includes_follow_the_score_but_replace_nothing(tmp_path):
    (tmp_path / "piece.orc").write_bytes(orchestra := b'#include "voice.inc" ; caf\xe9\r\n')
    (tmp_path / "voice.inc").write_text(ORCHESTRA)
    score, out = read(tmp_path, TUNE), tmp_path / "out"

    assert orchestra.decode("latin-1") in played(score, out / "both.csd")
    played(read_score(out / "both.csd"), out / "apart.sco")
    assert (out / "apart.orc").read_bytes().strip() == orchestra.strip()
    assert (out / "voice.inc").read_text() == ORCHESTRA

    (out / "mine.orc").write_text("mine")
    assert "mine.orc was left as it is" in write(perform(score, amount=0), out / "mine.sco").notices[-1]
    assert (out / "mine.orc").read_text() == "mine"


def test_a_shared_orchestra_serves_every_score_of_a_batch_written_beside_it(tmp_path):
    (tmp_path / "band.orc").write_text(ORCHESTRA)
    read(tmp_path, TUNE, "a.sco")
    read(tmp_path, TUNE, "b.sco")

    outcomes = render_files([tmp_path], None, interpret(amount=0))

    assert [outcome.notices[-1].endswith("from the orchestra") for outcome in outcomes] == [True, True]


def test_an_included_score_is_never_overwritten(tmp_path):
    (tmp_path / "part.sco").write_text(TUNE)

    with pytest.raises(MelodiaError, match="is an input"):
        played(read(tmp_path, '#include "part.sco"'), tmp_path / "part.sco")


def test_a_batch_leaves_out_the_parts_that_a_score_includes_unless_they_are_named(tmp_path):
    (folder := tmp_path / "exports" / "parts").mkdir(parents=True)
    (folder / "verse.sco").write_text('#include "bar.sco"')
    (folder / "bar.sco").write_text(TUNE)
    (folder / "spare.sco").write_text(TUNE)
    read(folder.parent, csd(ORCHESTRA, '#include "parts/verse.sco"\n; #include "parts/spare.sco"'), "all.csd")

    outcomes = render_files([folder.parent, folder / "bar.sco"], f"{tmp_path}/out/", interpret(amount=0))

    assert [outcome.job.score.name for outcome in outcomes] == ["all.csd", "spare.sco", "bar.sco"]


def test_a_batch_reports_a_score_that_includes_itself(tmp_path):
    (tmp_path / "round.sco").write_text('#include "round.sco"')
    (tmp_path / "tune.sco").write_text(TUNE)

    outcomes = render_files([tmp_path], None, interpret(amount=0))

    assert ["nest deeper" in outcome.error for outcome in outcomes] == [True, False]


def test_a_batch_keeps_names_and_formats(tmp_path):
    (folder := tmp_path / "exports").mkdir()
    read(folder, TUNE, "a.sco")
    read(folder, csd(ORCHESTRA, TUNE), "b.csd")
    read(folder, " NOT 0 1 1 900 440;\n TER 2;", "c.sco")

    render_files([folder], f"{tmp_path}/out/", interpret())

    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.sco", "b.csd", "c.sco"]
    assert "NOT" in (tmp_path / "out" / "c.sco").read_text()


def test_to_midi_each_instrument_has_a_channel_and_effects_have_none(tmp_path):
    orchestra = ORCHESTRA + "\ninstr 2\nout oscil(p4, p5)\nendin"
    score = piece(tmp_path, "i9 0 9\ni1 0 1 .1 8.00\ni1 1 1 .2 8.04\ni2 2 1 .1 440", orchestra)

    write(perform(score, amount=0), tmp_path / "o.mid")

    take = read_take(tmp_path / "o.mid")
    assert take.notes.pitch.tolist() == [60, 64, 69]
    assert take.notes.velocity.tolist() == [73, 93, 73]
    assert [take.score.parts[part].channel for part in take.notes.part] == [0, 0, 1]


PEDALLED = Score(
    Notes.build([0, 1, 2, 4], 0.5, [69, 64, 69, 72]), pedal=PedalMarks.build([0, 3], 0, [127, 0])
)


def test_an_export_rings_until_the_pedal_lifts_or_the_key_is_struck_again(tmp_path):
    notes = np.array(statements(played(PEDALLED, tmp_path / "o.sco")))

    assert_allclose(notes[:, 1] + notes[:, 2], [1, 1.5, 1.5, 2.25], atol=0.03)
    assert read_score(tmp_path / "o.sco").notes.pitch.tolist() == [69, 64, 69, 72]


def test_an_export_holds_only_the_note_that_the_sostenuto_pedal_caught(tmp_path):
    pedal = (Event(1.1, 1, bytes([0xB0, 66, 127])), Event(4, 1, bytes([0xB0, 66, 0])))
    score = Score(Notes.build([0, 1, 2, 4], 1, [47, 36, 60, 62]), events=pedal)

    notes = np.array(statements(played(score, tmp_path / "o.sco")))

    assert_allclose(notes[:, 1] + notes[:, 2], [0.5, 2, 1.5, 2.5])


def test_an_export_says_that_it_leaves_keyswitches_out(tmp_path):
    score = Score(Notes.build([0, 1], 1, [60, 62]), fixed_notes=Notes.build([0], 1, [12]))

    written = write(perform(score, amount=0), tmp_path / "o.sco")

    assert (written.notes, written.notices) == (2, ("keyswitches left out: 1",))


@needs_csound
@pytest.mark.parametrize("source", ["notes", "a score with no orchestra"])
def test_csound_plays_an_exported_csd_at_the_right_pitch(tmp_path, source):
    score = PEDALLED if source == "notes" else read(tmp_path, "i1 0 1 5000 8.09\ni1 1 1 5000 8.04\n")
    played(score, tmp_path / "o.csd")

    command = ["csound", "-d", "-W", "-s", "-o", "o.wav", "o.csd"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=60)

    with wave.open(str(tmp_path / "o.wav")) as file:
        left = np.frombuffer(file.readframes(file.getnframes()), np.int16)[::2] / 32768
    assert 0.03 < np.abs(left).max() < 0.99
    assert np.abs(np.fft.rfft(left[:17640])).argmax() / 0.4 == pytest.approx(440, abs=3)
