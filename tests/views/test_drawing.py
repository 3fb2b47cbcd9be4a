import io
import re
from xml.etree import ElementTree

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from rich.style import Style

from melodia import Score, interpret, read_score
from melodia.notes import Notes
from melodia.views.canvas import Canvas
from melodia.views.chart import chart_of
from melodia.views.figure import MOST_OUTLINED_NOTES, write_figure
from melodia.views.terminal import draw, print_chart

ODD_TITLE = r"$\frac{$ [bold red]<b>&amp; 月光"


@pytest.fixture(scope="module")
def chart():
    return chart_of(read_score("fur-elise"), interpret(preset="piano"))


def text_of(rows):
    return ["".join(segment.text for segment in row) for row in rows]


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_a_rising_line_in_braille():
    canvas = Canvas(2, 1)
    canvas.paint(canvas.between(np.arange(4), np.arange(4) / 3, np.arange(4) / 3), Style())

    assert text_of(canvas.rows()) == ["⡠⠊"]


def test_a_line_is_not_joined_across_a_break():
    canvas = Canvas(4, 1)
    canvas.paint(canvas.through(np.array([0.0, 1, 0, 6, 7]), np.array([0, 0, np.nan, 1, 1])), Style())

    assert text_of(canvas.rows()) == ["⣀  ⠉"]


@given(st.integers(20, 200), st.integers(8, 60))
def test_the_drawing_keeps_within_its_room(chart, width, height):
    lines = text_of(draw(chart, width, height))

    assert len(lines) <= height
    assert max(map(cell_len, lines)) <= width
    assert "Loudness" in "".join(lines)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 64), st.integers(1, 40), st.integers(0, 127)), min_size=1, max_size=12)
)
def test_any_few_notes_can_be_drawn(notes):
    onset, duration, pitch = np.array(notes).T
    chart = chart_of(
        Score(Notes.build(onset / 4, duration / 4, pitch)), interpret(preset="piano"), by_rule=True
    )

    assert not re.search(r"\b(nan|inf)\b", "\n".join(text_of(draw(chart, 60, 40))))


def test_a_terminal_without_unicode_gets_ascii(chart):
    file = io.TextIOWrapper(io.BytesIO(), "ascii")
    print_chart(chart, Console(file=file, width=60))

    assert b"F?r Elise" in file.buffer.getvalue()
    assert file.buffer.getvalue().count(b"?") == 1


def test_a_title_stays_text(chart, tmp_path):
    titled, file = chart._replace(title=ODD_TITLE + "\x1b[2J"), io.StringIO()
    write_figure(titled, tmp_path / "a.svg")
    print_chart(titled, Console(file=file, width=80))

    assert ODD_TITLE + r"\x1b[2J" in svg_texts(tmp_path / "a.svg")
    assert file.getvalue().startswith(ODD_TITLE + r"\x1b[2J")


def test_a_long_piece_gives_a_small_vector_file(tmp_path):
    count = 2 * MOST_OUTLINED_NOTES
    score = Score(Notes.build(np.arange(count) / 4, 0.25, 48 + np.arange(count) * 7 % 36))
    write_figure(chart_of(score, interpret(rules="high-loud")), tmp_path / "long.svg")

    assert (tmp_path / "long.svg").stat().st_size < 500_000


def test_plot_draws_in_a_pipe(run):
    code, out, err = run("plot", "fur-elise", "--bars", "5-8", "--preset", "baroque", "--no-pedal")

    assert (code, err) == (0, "")
    assert out.splitlines()[1] == "Bars 5-8, --preset baroque --no-pedal"
    assert re.findall(r"\d+", out.splitlines()[-1]) == ["5", "6", "7", "8"]
    assert "\x1b" not in out


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_plot_writes_pictures_even_of_one_note(run, tmp_path, name, start):
    (tmp_path / "one.melodia").write_text("rh: c4/1 |")

    assert run("plot", "one.melodia", "-o", name) == (0, f"Wrote {name} (bar 1)\n", "")
    assert (tmp_path / name).read_bytes().startswith(start)


def test_by_rule_without_a_performer_shows_the_piano_preset_and_says_so(run, tmp_path):
    run("render", "fur-elise", "-o", "_earlier.mid")
    code, _, err = run("plot", "fur-elise", "--by-rule", "--against", "_earlier.mid", "-o", "a.svg")

    assert code == 0
    assert "--preset piano" in err
    texts = svg_texts(tmp_path / "a.svg")
    assert "_earlier.mid" in texts
    assert any(re.fullmatch(r"high-loud  [\d.]+ dB", text) for text in texts)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["fur-elise", "-o", "a.gif"], "a.gif: not a kind of picture"),
        (["fur-elise", "--bars", "90-99"], "the score has bars 0-44"),
        (["fur-elise", "--against", "none.mid"], "none.mid: cannot read it"),
        (["fur-elise", "--against", "drum.png", "-o", "drum.png"], "is an input"),
        (["drum.mid"], "drum.mid: has no pitched notes"),
    ],
)
def test_plot_refuses_in_one_line(run, words, cause):
    drum = [mido.Message(kind, channel=9, note=36, time=100) for kind in ("note_on", "note_off")]
    for name in ("drum.mid", "drum.png"):
        mido.MidiFile(tracks=[mido.MidiTrack(drum)]).save(name)

    code, out, err = run("plot", *words)

    assert (code, out) == (1, "")
    assert cause in err.splitlines()[-1]
