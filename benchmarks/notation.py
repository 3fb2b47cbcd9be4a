"""How fast MusicXML is read, beside parsing the XML alone, and how that grows with the notes.

python benchmarks/notation.py
"""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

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


def cpu_s(read: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(2):
        start_s = time.process_time()
        read(path)
        times.append(time.process_time() - start_s)
    return min(times)


def main() -> None:
    before = None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "score.musicxml"
        for notes in (2_500, 25_000, 250_000):
            path.write_text(score_text(notes))
            read_s, parse_s = cpu_s(read_musicxml, path), cpu_s(ElementTree.parse, path)
            tracemalloc.start()
            read_musicxml(path)
            peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
            growth = f"  x{read_s / before[0]:.1f} time, x{peak_mb / before[1]:.1f} memory" if before else ""
            print(f"{notes:>7,} notes: {read_s:.3f} s, x{read_s / parse_s:.1f} XML, {peak_mb:.0f} MB{growth}")
            before = read_s, peak_mb


if __name__ == "__main__":
    main()
