import pytest

from melodia.formats import read_score
from tests.formats.notelist.helpers import csd, read


def reading(tmp_path, body, fields, header=""):
    notes = "".join(f"i1 {start} 1 {values}\n" for start, values in enumerate(fields.split(",")))
    score = read(tmp_path, csd(f"{header}\ninstr 1\n{body}\nendin", notes), "piece.csd")
    return score.source.piece.players[0].reading, score.notes.pitch.tolist()


@pytest.mark.parametrize(
    ("body", "fields", "pitch", "amplitude"),
    [
        ("a1 oscil p4, cpspch(p5), 1\nout a1", "900 8.00, 800 8.09", (5, "pch"), (4, "linear")),
        ("i1 = p4\ni2 cpsoct i1\nout oscili(ampdb(p5), i2)", "8 70, 8.75 60", (4, "oct"), (5, "db")),
        ("outs(poscil:a(ampdbfs(p4), mtof:i(p5)), a(0))", "-12 60, 0 69", (5, "key"), (4, "dbfs")),
        ("a1 vco2 p5 / 127, 440 * 2 ^ ((p4 - 69) / 12)\nout a1", "60 90, 69 80", (4, "key"), (5, "velocity")),
        ("noteondur 1, p4, p5, p3", "60 90, 69 80", (4, "key"), (5, "velocity")),
        (  # a pan, a vibrato depth and a reverb send come before the amplitude
            "kv oscil p5, 6\nk1 linseg 0, .1, p7, p3, 0\na1 oscil k1, p8 + kv\nouts a1 * p4, a1 * (1 - p4)\n"
            "gaverb += a1 * p6",
            ".5 4 .2 .3 261.6, .9 4 .2 .4 440",
            (8, "hz"),
            (7, "linear"),
        ),
        (
            "if p4 < 15 then\nihz = cpspch(p4)\nelse\nihz = p4\nendif\na1 pluck p5, ihz, ihz, 0, 1\nout a1",
            "8.00 900, 440 900",
            (4, "computed"),
            (5, "linear"),
        ),
        ("iamp = p4\na1 unheardof iamp, cpspch(p5)\nout a1", "900 8.00, 800 8.09", (5, "pch"), (4, "linear")),
        (
            "iamp = p4\na1 unheardof ampdb(iamp), cpspch(p5)\nout a1",
            "70 8.00, 60 8.09",
            (5, "pch"),
            (4, "db"),
        ),
        ("ia, ib passign 4\nout oscil(ia, ib)", "900 261.6, 800 440", (5, "hz"), (4, "linear")),
        ("out oscil(p(4), cpsxpch(p(5), 12, 2, 1.022))", "9 8.00, 8 8.09", (5, "pch"), (4, "linear")),
        ("out oscil(ampmidid(p5, 20), mtof(p4))", "60 90, 69 80", (4, "key"), (5, "velocity")),
        (
            "ikeys[] fillarray 60, 64, 69\nilevel[0] = p5\nout oscil(ilevel[0], mtof(ikeys[p4]))",
            "0 900, 2 800",
            (4, "computed"),
            (5, "linear"),
        ),
        (  # the drive of a distortion comes before the amplitude
            "a1 oscil 900, cpspch(p5)\na2 distort1 a1 * p4, 2, .5, 0, 0\nout a2 * p6",
            "2 8.00 .3, 8 8.09 .2",
            (5, "pch"),
            (6, "linear"),
        ),
        ("iamp = p4\nk1 oscil iamp, 5\nout oscil(900, cpspch(p5) + k1)", "3 8.00, 5 8.09", (5, "pch"), None),
        ("out oscil(p4, cpspch(p5) * (.9 + p4 / 9000))", "900 8.00, 900 8.09", (5, "pch"), None),
        ("iamp = p4\nout oscil(table(iamp, 1), cpspch(p5))", "3 8.00, 5 8.09", (5, "pch"), None),
        ("a1 foscil 900, cpspch(p5), 1, 1, p4, 1\nout a1", "5 8.00, 7 8.09", (5, "pch"), None),
        ("a1 oscil 900, cpspch(p5)\na2 tone a1, p4\nout a2", "900 8.00, 800 8.09", (5, "pch"), None),
    ],
)
def test_fields_are_followed_through_the_orchestra(tmp_path, body, fields, pitch, amplitude):
    found, pitches = reading(tmp_path, body, fields)

    assert (found.pitch, found.amplitude) == (pitch, amplitude)
    assert pitches == [60, 69]


def test_user_opcodes_macros_and_tables_are_followed(tmp_path):
    header = (
        "#define LOUD #p5#\ngiscale ftgen 0, 0, 4, -2, 8.00, 8.04, 8.07\n"
        "opcode Voice, a, ii\nia, ib xin\nax oscil ampdb(ia), cpspch(ib)\nxout ax\nendop"
    )

    found, pitches = reading(
        tmp_path, "ip table p4, giscale\na1 Voice $LOUD, ip\nout a1", "0 70, 2 70", header
    )

    assert (found.amplitude, pitches) == ((5, "db"), [60, 67])


def test_a_reverb_is_no_voice(tmp_path):
    found, pitches = reading(tmp_path, "a1 reverb gaverb, p5\nout a1 * p4\ngaverb = 0", "0.5 3")

    assert found.is_fixed
    assert pitches == []


def test_the_orchestra_beside_a_score_is_used_and_the_guess_shown(tmp_path):
    (tmp_path / "Piece.ORC").write_text("instr 1\nout oscil(ampdb(p5), p4)\nendin")

    score = read(tmp_path, "i1 0 1 80 70\n")

    assert score.notices == ("instrument 1: pitch p4 (Hz), amplitude p5 (dB), from the orchestra",)


def test_amplitude_differs_by_instrument_in_a_real_piece(shared):
    players = read_score(shared / "csound" / "trapped.csd").source.piece.players

    found = {p.instrument.name: p.reading.amplitude.number for p in players if not p.reading.is_fixed}

    assert found == {str(number): 6 for number in range(1, 14)} | {"6": 9, "7": 4, "8": 4}


@pytest.mark.parametrize(
    ("options", "orchestra"), [("", "0dbfs = 1"), ("--0dbfs=1", ""), ("--0dbfs=1", "0dbfs = 9")]
)
def test_full_scale_comes_from_the_options_or_the_orchestra(tmp_path, options, orchestra):
    assert read(tmp_path, csd(orchestra, "i1 0 1", options), "piece.csd").source.piece.full_scale == 1


def test_a_pitch_behind_an_unknown_opcode_comes_from_the_values(tmp_path):
    found, pitches = reading(tmp_path, "ihz cpstuni p5, 2\nout oscil(p4, ihz)", "900 60, 900 62, 900 69")

    assert (found.amplitude, pitches) == ((4, "linear"), [60, 62, 69])
