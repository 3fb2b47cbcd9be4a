"""How fast MusicXML, MEI and kern are read, and how that grows with the notes.

python benchmarks/notation.py
"""

import tempfile
from functools import partial
from pathlib import Path

from timing import cpu_s, peak_mb, with_growth

from melodia.formats import read_score

NOTES_IN_BAR = 10
TUNE = "CDEFGFED"


def note(step: str, octave: int, duration: int, staff: int, signs: str = "") -> str:
    pitch = f"<pitch><step>{step}</step><octave>{octave}</octave></pitch>"
    notations = f"<notations>{signs}</notations>" if signs else ""
    return f"<note>{pitch}<duration>{duration}</duration><staff>{staff}</staff>{notations}</note>"


def score_text(notes: int) -> str:
    """MusicXML: in each bar, a dynamic and eight slurred eighths over two half notes."""
    slur = {0: '<slur type="start"/>', 7: '<slur type="stop"/>'}
    bar = "<direction><direction-type><dynamics><p/></dynamics></direction-type></direction>"
    bar += "".join(note(step, 5, 1, 1, slur.get(index, "")) for index, step in enumerate(TUNE))
    bar += "<backup><duration>8</duration></backup>" + note("C", 3, 4, 2) + note("G", 3, 4, 2)
    opening = "<attributes><divisions>2</divisions></attributes>"
    bars = "".join(f"<measure>{'' if n else opening}{bar}</measure>" for n in range(notes // NOTES_IN_BAR))
    return f'<score-partwise><part id="P1">{bars}</part></score-partwise>'


def mei_text(notes: int) -> str:
    """The same music as MEI."""

    def measure(n: int) -> str:
        tune = "".join(
            f'<note xml:id="n{n}-{index}" pname="{step.lower()}" oct="5" dur="8"/>'
            for index, step in enumerate(TUNE)
        )
        bass = '<note pname="c" oct="3" dur="2"/><note pname="g" oct="3" dur="2"/>'
        staves = f'<staff n="1"><layer>{tune}</layer></staff><staff n="2"><layer>{bass}</layer></staff>'
        signs = f'<dynam staff="1" tstamp="1">p</dynam><slur startid="#n{n}-0" endid="#n{n}-7"/>'
        return f"<measure>{staves}{signs}</measure>"

    opening = '<scoreDef><staffGrp symbol="brace"><staffDef n="1"/><staffDef n="2"/></staffGrp></scoreDef>'
    bars = "".join(map(measure, range(notes // NOTES_IN_BAR)))
    music = f"<music><body><mdiv><score>{opening}<section>{bars}</section></score></mdiv></body></music>"
    return f'<mei xmlns="http://www.music-encoding.org/ns/mei">{music}</mei>'


def kern_text(notes: int) -> str:
    """The same music as kern."""
    bar = "2C\t(8cc\tp\n.\t8dd\t.\n.\t8ee\t.\n.\t8ff\t.\n"
    bar += "2G\t8gg\t.\n.\t8ff\t.\n.\t8ee\t.\n.\t8dd)\t.\n=\t=\t=\n"
    return f"**kern\t**kern\t**dynam\n{bar * (notes // NOTES_IN_BAR)}*-\t*-\t*-\n"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for suffix, text in ((".musicxml", score_text), (".mei", mei_text), (".krn", kern_text)):
            path, before = Path(folder) / f"score{suffix}", None
            for notes in (2_500, 25_000, 250_000):
                path.write_text(text(notes))
                read = partial(read_score, path)
                cost = cpu_s(read, 2), peak_mb(read)
                print(f"{suffix:9} {notes:>7,} notes: {with_growth(cost, before)}")
                before = cost


if __name__ == "__main__":
    main()
