"""How the time and memory of reading a text score grow with its notes.

python benchmarks/text_scores.py
"""

import time
import tracemalloc

from melodia.formats.text import parse_text_score

TWO_BARS = """rh: !phrase !p !< (c5/8 d e f) g/4' 3{a/8 g f} | !f [e5 g c]/2~ [e5 g c]/4 d> |
lh: "C" !ped c3/4 [e3 g] g2 b2 | c3/2 !up g2 |
"""
NOTES_IN_TWO_BARS = 19


def main() -> None:
    parse_text_score(TWO_BARS)
    before = None
    for notes in (2_500, 25_000, 250_000):
        text = TWO_BARS * (notes // NOTES_IN_TWO_BARS)
        start_s = time.process_time()
        count = len(parse_text_score(text).notes)
        cpu_s = time.process_time() - start_s
        tracemalloc.start()
        parse_text_score(text)
        peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        growth = f"  x{cpu_s / before[0]:.1f} time, x{peak_mb / before[1]:.1f} memory" if before else ""
        print(f"{count:>7,} notes: {cpu_s:.3f} s, {peak_mb:.1f} MB{growth}")
        before = cpu_s, peak_mb


if __name__ == "__main__":
    main()
