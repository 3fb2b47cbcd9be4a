import re
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from melodia.errors import MelodiaError
from melodia.formats import read_score
from tests.formats.music5.test_music5 import LIST
from tests.formats.notelist.helpers import csd, played, read

ORCHESTRA = """0dbfs = 1
gi1 ftgen 2, 0, 4, -2, 8, 8.04
opcode V, a, ii
ia, ib xin
xout oscil(ia, ib)
endop
instr 1, Bell
iamp = ampdb(p4)
if p5 > 15 goto on
ip table p6, gi1
on: k1 linseg 0, .1, iamp, p3, 0
a1 V k1, (p5 < 15 ? cpspch(p5) : p5)
ia, ib passign 4
ikeys[] fillarray 60, 64
k2 madsr .1, .1, p(4), ikeys[p5]
p3 = p3 + 1
schedule 2, 0, 1
outs a1, a1
vincr gasend, a1
endin
alwayson 9
instr 9
a1 delayr .3
delayw gasend + a1 * .5
out reverb(a1, 2)
clear gasend
endin"""
SCORE = """#define N(a'b) #i1 $a 1 -9 $b#
t 0 60 4 120
f1 0 16 -2 1 2
{ 3 I
$N([$I * 2]'8.0$I)
}
i1 + -1 < np5 1
i"Bell" ^+1 . -6 440 "x" !
i1 9 1 -3 9.00
s 12
m a
r 2 R
i2 $R 1 0.5 60
s
n a
e"""
SAMPLES = {
    "piece.csd": csd(ORCHESTRA, SCORE),
    "piece.sco": SCORE,
    "piece.m5": " SV2 0 2 50; SV2 0 50 0 60 4 90;" + LIST,
}
JUNK = [
    *"\n;,.+-*<(~![]{}#$\"'()=?:z0\\",
    "",
    "-1",
    "1e300",
    "1e-300",
    "99999999",
    "\ni1 ",
    "\ns\n",
    "p4",
    "é",
    "²",
]


def damaged(text, edits):
    tokens = re.findall(r"[\w.]+|\s|.", text)
    for place, junk in edits:
        tokens[place % len(tokens)] = junk
    return "".join(tokens)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 10_000), st.sampled_from(JUNK)), max_size=5))
def test_a_damaged_list_gives_a_result_or_our_own_error(name, edits):
    with tempfile.TemporaryDirectory() as folder:
        score, out = None, Path(folder) / f"out-{name}"
        with suppress(MelodiaError):
            score = read(Path(folder), damaged(SAMPLES[name], edits), name)
        assert score or edits
        if score:
            played(score, out)
            assert len(read_score(out).notes) == len(score.notes)
