import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from melodia import perform
from melodia.errors import MelodiaError
from melodia.formats import read_score, write
from tests.formats.csound.oracle import needs_csound, rounded, score_of, scsort
from tests.formats.notelist.helpers import played, read

pytestmark = needs_csound

PIECES = """Aurora CloudStrata Owllight ResonPluck_Cucchi TheElectricPriest_Enhus TimewaveCanon leftbrace
    mandel squinewave tbvcf trapped xanadu xscanmap""".split()  # noqa: SIM905
PREAMBLE = "#define A #3#\n#define SUM(x'y) #[$x + $y.]#\n#define NOTE(t) #i2 $t 1 $A 8.02 5\n#\n"


@st.composite
def expressions(draw):
    term = st.sampled_from(["1", "2", "0.5", "3", "~", "$A", "(1+2)", "[2*2]", "@5", "@@5", "2^2"])
    parts = [draw(term)]
    for _ in range(draw(st.integers(0, 3))):
        parts += [draw(st.sampled_from("+-*/%")), draw(term)]
    return "[" + draw(st.sampled_from(["", " "])).join(parts) + "]"


@st.composite
def notes(draw, counter=""):
    start = draw(st.sampled_from(["+", ".", "^+1", "^+0.25", "0", "1.5", "$SUM(1'$A)", "7", f"[1{counter}]"]))
    length = draw(st.sampled_from([".", "1", ".5", "2.25", "-1", "0", "[1/3]"]))
    field = st.one_of(st.sampled_from([".", "8.09", "-6", "1e3", '"a;bc"', "$A", "0.25"]), expressions())
    fields = [start, length, *draw(st.lists(field, max_size=3))][: draw(st.integers(1, 5))]
    closing = " !" if len(fields) > 1 and draw(st.booleans()) else ""
    ending = draw(st.sampled_from(["", "", " ; a comment", " // i1 0 1", " /* x */"]))
    return f"i{draw(st.sampled_from(['1', ' 1', '2', '1.1']))} {' '.join(fields)}{closing}{ending}"


@st.composite
def ramps(draw):
    """Notes at different times, since Csound orders exact ties by chance."""
    symbol = draw(st.sampled_from("<>()~"))
    values = ["100", *draw(st.lists(st.sampled_from([symbol, symbol, "50", "400"]), max_size=5)), "200"]
    references = st.sampled_from(["np4", "pp4", "pp3", "pp5", "np6", "7"])
    lines = [f"i3 {at * 1.5} 1 {value} {draw(references)} {at}" for at, value in enumerate(values)]
    return draw(st.permutations(lines))


@st.composite
def sections(draw):
    others = st.sampled_from(
        ["f1 2 16 10 1\n .5 .25", "b 4", "B 1.5", "v 2", "C 0", "C 1", "$NOTE(3)", "", "c words", "a 0 1 2"]
    )
    loop = st.lists(notes("+$I"), min_size=1, max_size=2).map(lambda body: "\n".join(["{ 3 I", *body, "}"]))
    lines = draw(st.sampled_from([[], [], ["r 2 N"]]))
    lines = lines + draw(st.sampled_from([[], ["t 0 90"], ["t 0 60 4 120"], ["t0 100 2 50 2 200 9 70"]]))
    lines += [*draw(st.one_of(st.just([]), ramps())), "i1 0 1 5", "i2 1 2 6 7"]
    lines += draw(st.lists(st.one_of(notes(), notes(), others, loop), max_size=8))
    return "\n".join([*lines, draw(st.sampled_from(["s", "s 30"]))])


scores = st.lists(sections(), min_size=1, max_size=3).map(lambda parts: PREAMBLE + "\n".join(parts) + "\ne\n")


@settings(max_examples=60, phases=[Phase.generate])
@given(scores, st.sampled_from(["\n", "\r\n", "\r"]))
def test_generated_scores_mean_what_scsort_says(text, line_end):
    with tempfile.TemporaryDirectory() as name:
        score = read(Path(name), text.replace("\n", line_end))
        written = played(score, Path(name) / "out.sco")
    # What later notes carry from a line that Csound has cut is stray memory.
    assume(not any("drops the fields" in notice for notice in score.notices))
    expected = scsort(text)

    assert rounded(scsort(written)) == rounded(expected)
    timeline = score.source.piece.timeline
    ours = timeline.start_s - timeline.section_s[timeline.section]
    assert np.sort(ours) == pytest.approx(sorted(event.start_s for event in expected), abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "m verse\ni1 0 1 [~]\ni1 + 2\ns\ni2 0 1\ns\nn verse\ns\ni3 0 1\ne\n",
        "i1 0 1 2\nx\ni1 1 1 3\ns\ni1 0 2 4\ne\ni1 9 9 9\n",
        "y 42\ni1 0 1 [~] [7 & 3] [4 | 1] [6 # 3] [2^3^2] [-2^2] [1-2*3+4]\n",
        "#define X #1#\n#ifdef X\ni1 0 1\n#else\ni2 0 1\n#end\n#undef X\n#ifndef X\ni3 0 1\n#end\n",
        'i "Bell" 0 1 5 <\ni "Bell" + . 6\ni . 4 1\nq 1 2 0\ni1 0 z\nf0 9\n',
        "{ 2 ROW\n{ 3 col\ni1 [$ROW * 3 + $col.] 1 $col\n}\n}\ni1 9 \\\n 1 4\n",
        "junk here\ni1 0 1 4 5 loud 6\ni1 1 1 2\n/* i1 2 1\ni1 3 1 */\n",
        "i1 0 1 5\ni1 1 1 . 8\n",
        "i1 0 -1 5\ni-1 2\n",
        "i1 0 .5 100\ni . +\ni . . . !\ni\n",
        'i1 0 1 "my file; take 2.wav" 5\n',
        "i1.1 0 -1 5\ni1.2 0 -1 6\ni-1.1 2 0\ni1.2 3 1 7\n",
    ],
)
def test_rarer_statements_mean_what_scsort_says(tmp_path, text):
    expected = rounded(scsort(text))

    assert expected
    assert rounded(scsort(played(read(tmp_path, text), tmp_path / "out.sco"))) == expected


@pytest.mark.parametrize("name", [*(f"{name}.csd" for name in PIECES), "Westkreuz28.sco"])
def test_real_pieces_keep_all_but_time_and_amplitude(shared, tmp_path, name):
    source, out = shared / "csound" / name, tmp_path / name
    score, expected = read_score(source), scsort(score_of(source))
    amplitude_fields = {
        player.instrument.name: player.reading.amplitude.number - 4
        for player in score.source.piece.players
        if player.reading.amplitude
    }

    def unperformed(event):
        instrument = event.p1.strip('"') if isinstance(event.p1, str) else str(int(event.p1))
        skipped = amplitude_fields.get(instrument) if event.letter == "i" else None
        rest = tuple(value for index, value in enumerate(event.rest) if index != skipped)
        return event._replace(start_s=0, length_s=np.sign(event.length_s), rest=rest)

    write(perform(score, amount=0), out)
    assert rounded(scsort(score_of(out))) == rounded(expected)

    write(perform(score), out)
    found = scsort(score_of(out))
    assert rounded(found) != rounded(expected)
    assert rounded(map(unperformed, found)) == rounded(map(unperformed, expected))
    if source.suffix == ".csd":
        assert out.read_bytes().replace(score_of(out), b"") == source.read_bytes().replace(
            score_of(source), b""
        )


def test_the_real_piece_for_another_program_is_refused(shared):
    with pytest.raises(MelodiaError, match="never runs"):
        read_score(shared / "csound" / "csbeats.csd")
