"""The rule for swung eighths, the only one that drums follow by themselves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from melodia.analysis.line import Line
from melodia.rendering import step_values
from melodia.rules import kth
from melodia.rules.reading import Effect, Reading
from melodia.rules.rule import Effects, amount, rule
from melodia.score import Score
from melodia.table import Floats


@rule(
    "Plays pairs of eighths long-short, leaving the beats where they are.",
    jazz=amount(1, "Jazz swing: at 1 from 3:1 at 110 beats a minute to even at 310."),
    inegales=amount(0, "Baroque notes inégales: 1.56:1 at 1, at any tempo."),
    offbeat_loudness=amount(0, "Stress on the swung offbeats: 1 dB at 1."),
)
def swing(reading: Reading) -> Effects:
    jazz = _swung(reading, kth.swing)
    return {
        "jazz": jazz,
        "offbeat_loudness": reading.loudness(reading.of_steps(jazz.values) < 0),
        "inegales": _swung(reading, kth.inegales),
    }


def _swung(reading: Reading, durations_ms: Callable[[Line], Floats]) -> Effect:
    """The pitched parts' swing. Between their notes the drums keep their beats and swing their offbeats."""
    score, lead = reading.score, reading.lead
    added_ms = durations_ms(lead)
    stretch = added_ms / lead.nominal_ms
    if not len(score.fixed_notes):
        return Effect("stretch", stretch)
    line, places = _with_drums(score, lead), score.drum_positions_quarters
    delay_ms = np.r_[0, np.cumsum(durations_ms(line))]
    pitched = np.searchsorted(places, score.positions_quarters)
    delay_ms[pitched] = np.r_[0, np.cumsum(added_ms)]
    # A hit off the eighths has no swing of its own, and stays in proportion between its neighbours.
    is_anchor = np.r_[np.abs((2 * line.bar_offset_quarters + 0.5) % 1 - 0.5) < 1e-4, True]
    is_anchor[pitched] = True
    delay_ms = np.interp(places, places[is_anchor], delay_ms[is_anchor])
    evenly = step_values(score.positions_quarters, stretch, line.onset_quarters)
    return Effect("stretch", stretch, drum_stretch=np.diff(delay_ms) / line.nominal_ms - evenly)


def _with_drums(score: Score, lead: Line) -> Line:
    """The rhythm of the lead, cut at every drum hit."""
    places = score.drum_positions_quarters
    onset, place_ms = places[:-1], 1000 * score.tempo.to_seconds(places)
    line = lead.take(np.maximum(np.searchsorted(lead.onset_quarters, onset, "right") - 1, 0))
    return replace(
        line,
        onset_quarters=onset,
        onset_ms=place_ms[:-1],
        nominal_ms=np.diff(place_ms),
        bar_offset_quarters=line.bar_offset_quarters + onset - line.onset_quarters,
        tempo_qpm=score.tempo.tempo_at(onset),
    )
