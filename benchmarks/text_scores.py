"""How the time and memory of reading a text score grow with its notes.

python benchmarks/text_scores.py
"""

from functools import partial

from timing import cpu_s, peak_mb, with_growth

from melodia.formats.text import parse_text_score

TWO_BARS = """rh: !phrase !p !< (c5/8 d e f) g/4' 3{a/8 g f} | !f [e5 g c]/2~ [e5 g c]/4 d> |
lh: "C" !ped c3/4 [e3 g] g2 b2 | c3/2 !up g2 |
"""
NOTES_IN_TWO_BARS = 19


def score_text(notes: int) -> str:
    """A text score of about so many notes."""
    return TWO_BARS * round(notes / NOTES_IN_TWO_BARS)


def main() -> None:
    parse_text_score(TWO_BARS)
    before = None
    for notes in (2_500, 25_000, 250_000):
        read = partial(parse_text_score, score_text(notes))
        cost = cpu_s(read, 2), peak_mb(read)
        print(f"{notes:>7,} notes: {with_growth(cost, before)}")
        before = cost


if __name__ == "__main__":
    main()
