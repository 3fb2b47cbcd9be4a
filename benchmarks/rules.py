"""The 19 rules beside the analysis that they need, and how their cost grows with the notes.

python benchmarks/rules.py
"""

from functools import partial

import numpy as np
from timing import cpu_s

from melodia.analysis import Attributes
from melodia.notes import Notes
from melodia.rules import choose_rules
from melodia.score import Score


def two_hands(count: int) -> Score:
    """A wandering tune in mixed values over a bass note on every second one."""
    random = np.random.default_rng(0)
    values = np.repeat(random.choice([0.25, 0.25, 0.5, 1], count // 6), 4)
    onsets = np.cumsum(values) - values
    tune = 66 + np.abs(np.cumsum(random.integers(-3, 4, len(values))) % 36 - 18)
    bass = random.integers(36, 55, len(values) // 2)
    return Score(Notes.build(np.r_[onsets, onsets[::2]], np.r_[values, 2 * values[::2]], np.r_[tune, bass]))


def main() -> None:
    preset, previous_s = choose_rules("all"), None
    for count, repeats in ((2_500, 9), (25_000, 3), (250_000, 2)):
        score = two_hands(count)
        both_s = cpu_s(lambda score=score: preset.deviations(Attributes(score)), repeats)
        # From its second run on, this finds the analysis done.
        rules_s = cpu_s(partial(preset.deviations, Attributes(score)), repeats + 1)
        growth = f", {rules_s / previous_s:.1f} times the size before" if previous_s else ""
        share = rules_s / (both_s - rules_s)
        print(f"{count:7} notes: rules {1000 * rules_s:.1f} ms, {share:.2f} of the analysis{growth}")
        previous_s = rules_s


if __name__ == "__main__":
    main()
