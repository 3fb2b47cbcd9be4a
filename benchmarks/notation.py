"""How fast MusicXML is read, beside parsing the XML alone, and how that grows with the notes.

python benchmarks/notation.py
"""

import tempfile
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from timing import cpu_s, peak_mb, with_growth

from melodia.formats.notation.musicxml import read_musicxml

NOTES_IN_BAR = 10


def note(step: str, octave: int, duration: int, staff: int, signs: str = "") -> str:
    pitch = f"<pitch><step>{step}</step><octave>{octave}</octave></pitch>"
    notations = f"<notations>{signs}</notations>" if signs else ""
    return f"<note>{pitch}<duration>{duration}</duration><staff>{staff}</staff>{notations}</note>"


def score_text(notes: int) -> str:
    slur = {0: '<slur type="start"/>', 7: '<slur type="stop"/>'}
    bar = "<direction><direction-type><dynamics><p/></dynamics></direction-type></direction>"
    bar += "".join(note(step, 5, 1, 1, slur.get(index, "")) for index, step in enumerate("CDEFGFED"))
    bar += "<backup><duration>8</duration></backup>" + note("C", 3, 4, 2) + note("G", 3, 4, 2)
    opening = "<attributes><divisions>2</divisions></attributes>"
    bars = "".join(f"<measure>{'' if n else opening}{bar}</measure>" for n in range(notes // NOTES_IN_BAR))
    return f'<score-partwise><part id="P1">{bars}</part></score-partwise>'


def main() -> None:
    before = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "score.musicxml"
        for notes in (2_500, 25_000, 250_000):
            path.write_text(score_text(notes))
            read = partial(read_musicxml, path)
            cost, parse_s = (cpu_s(read, 2), peak_mb(read)), cpu_s(partial(ElementTree.parse, path), 2)
            print(f"{notes:>7,} notes: {with_growth(cost, before)}, x{cost[0] / parse_s:.1f} the XML alone")
            before = cost


if __name__ == "__main__":
    main()
