"""A chart: everything that a picture of a performance shows, with nothing about how it is drawn."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.interpretation import Interpretation
from melodia.performance import Performance
from melodia.score import Score
from melodia.table import Floats
from melodia.takes import align
from melodia.timemap import TimeMap
from melodia.views.bars import Bars
from melodia.views.curves import ARTICULATION, LOUDNESS, SPREAD, TEMPO, TIME, Curves, Ruler, Spans
from melodia.views.roll import Roll, phrase_spans
from melodia.views.trace import Line, Trace, usual_range

MAX_SHARES = 20  # in one panel; a fuzzy rule base may have a hundred


class Role(Enum):
    """What a trace stands for. Later ones are drawn over earlier ones."""

    WRITTEN = "written"
    OTHER_ACCOMPANIMENT = "other accompaniment"
    ACCOMPANIMENT = "accompaniment"
    OTHER = "other"
    PLAYED = "played"


class Measure(NamedTuple):
    """What a panel shows."""

    name: str
    unit: str
    meaning: str
    baseline: float | None  # the score as written
    least_range: float
    ceiling: float = math.inf  # the most that the scale shows, unless most values lie above it


MEASURES = (
    Measure(TEMPO, "qpm", "quarters a minute", None, 10),
    Measure(TIME, "ms", "ms added before the next onset", 0, 20),
    Measure(LOUDNESS, "dB", "dB above the written level", 0, 2),
    Measure(ARTICULATION, "%", "% of its value that a key is held", 100, 20, ceiling=200),
    Measure(SPREAD, "ms", "ms after the middle of the chord", 0, 10),
)


class Panel(NamedTuple):
    """The traces of one measure, and each rule's share of it."""

    measure: Measure
    traces: dict[Role, Trace]
    shares: dict[str, Trace]

    def lines(self, bars: Bars, most: int) -> dict[Role, Line]:
        """The traces in drawing order, thinned to `most` points."""
        return {role: self.traces[role].line(bars, most) for role in Role if role in self.traces}

    def limits(self, columns: Iterable[Floats]) -> tuple[float, float]:
        """Round ends for a scale that holds the baseline and the usual range of each column."""
        least, baseline = self.measure.least_range, self.measure.baseline
        ends: list[float] = []
        for column in columns:
            is_over = column > self.measure.ceiling  # a quick note held on reaches ten times its value
            is_usual = 2 * np.count_nonzero(is_over) > np.count_nonzero(np.isfinite(column))
            ends += usual_range(column if is_usual else np.minimum(column, self.measure.ceiling), least)
        ends += [] if baseline is None and ends else [baseline or 0]
        room = max(least - (max(ends) - min(ends)), 0) / 2
        low, high = min(ends) - room, max(ends) + room
        low = max(low, 0) if self.measure.name == TEMPO else low
        step = 10 ** math.floor(math.log10((high - low) / 4) + 1e-9)
        return math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step

    def lane_limits(self, line: Line) -> tuple[float, float]:
        """The ends of a scale for one rule's share. It holds 0."""
        ends = [0, *usual_range(np.append(line.low, line.high), self.measure.least_range)]
        return min(ends), max(ends) if any(ends) else 1

    def largest_shares(self, bars: Bars) -> list[tuple[str, float, Trace]]:
        """The rules that act in some bars, each with its root mean square there, largest first."""
        seen = {name: trace.within(bars) for name, trace in self.shares.items()}
        sized = [(name, _size(trace), trace) for name, trace in seen.items() if trace.value.any()]
        sized.sort(key=lambda share: -share[1])
        if len(sized) > MAX_SHARES:
            sized, rest = sized[: MAX_SHARES - 1], [trace for *_, trace in sized[MAX_SHARES - 1 :]]
            together = Trace(rest[0].bar, np.sum([trace.value for trace in rest], axis=0))
            sized.append((f"{len(rest)} others", _size(together), together))
        return sized


class Chart(NamedTuple):
    """Make one with `chart_of`, and draw it with `figure.write_figure` or `terminal.draw`."""

    title: str
    caption: str
    bars: Bars
    roll: Roll
    phrase_levels: tuple[Spans, ...]
    panels: tuple[Panel, ...]
    pedals: dict[Role, Spans]
    other_name: str = ""  # of the traces in the role OTHER

    def phrases(self, most: int) -> Spans:
        """The phrases in view, or the sections if those are over `most`, or else none."""
        for start, end in self.phrase_levels:
            is_seen = (end > self.bars.first) & (start < self.bars.last + 1)
            if np.count_nonzero(is_seen) <= most:
                return Spans(start[is_seen], end[is_seen])
        return Spans(np.zeros(0), np.zeros(0))

    def beside(self, name: str, share: Mapping[str, Trace]) -> "Chart":
        """This chart with one rule's share drawn over it."""
        panels = []
        for panel in self.panels:
            if (trace := share.get(panel.measure.name)) is not None:
                raised = Trace(trace.bar, trace.value + (panel.measure.baseline or 0))
                panel = panel._replace(traces={**panel.traces, Role.OTHER: raised})
            panels.append(panel)
        return self._replace(panels=tuple(panels), other_name=name)


def chart_of(
    score: Score,
    interpretation: Interpretation,
    *,
    bars: str | None = None,
    by_rule: bool = False,
    against: Performance | None = None,
    against_name: str = "the take",
) -> Chart:
    """Perform a score and chart it. `against` is a take of it, as `formats.midi.read_take` gives one."""
    check_has_notes(score)
    chosen = Bars.of(score) if bars is None else Bars.of(score).choose(bars)
    attributes = interpretation.analyse(score)
    performance = interpretation.render(attributes, interpretation.deviations(attributes))
    shares = interpretation.shares(attributes) if by_rule else {}
    chart = chart_performance(attributes, performance, score.tempo, shares, against, against_name)
    return chart._replace(bars=chosen)


def chart_performance(
    attributes: Attributes,
    performance: Performance,
    written_tempo: TimeMap,
    shares: Mapping[str, Deviations] | None = None,
    take: Performance | None = None,
    take_name: str = "",
) -> Chart:
    """The chart of a finished rendering of the analysed score."""
    score, ruler = attributes.score, Ruler(attributes)
    played = ruler.of_performance(performance)
    players: list[tuple[Role, Role, Curves]] = [(Role.PLAYED, Role.ACCOMPANIMENT, played)]
    if take is not None:
        taken = ruler.of_take(take, align(score, take, take_name), played.pace)
        players.append((Role.OTHER, Role.OTHER_ACCOMPANIMENT, taken))
    measured = {name: ruler.of_share(share) for name, share in (shares or {}).items()}
    panels = []
    for measure in MEASURES:
        name = measure.name
        traces = {Role.WRITTEN: ruler.tempo_of(written_tempo)} if name == TEMPO else {}
        for leading, accompanying, curves in players:
            traces[leading] = curves.leading[name]
            if name in curves.accompanying:
                traces[accompanying] = curves.accompanying[name]
        values = np.concatenate([trace.value for trace in traces.values()])
        if (np.abs(values) > 1).any() if name == SPREAD else len(values):
            own = {rule: each[name] for rule, each in measured.items() if name in each}
            panels.append(Panel(measure, traces, own))
    roll, pedals = Roll.of(attributes, performance), {role: curves.pedal for role, _, curves in players}
    other_name = "" if take is None else take_name
    return Chart(
        score.title, "", Bars.of(score), roll, phrase_spans(attributes), (*panels,), pedals, other_name
    )


def check_has_notes(score: Score) -> None:
    """Raise unless there is something to chart."""
    if not score.notes.is_main.any():
        raise MelodiaError("has no pitched notes to show")


def short_number(value: float) -> str:
    """Two digits of a small number, and all the whole ones of a large."""
    return f"{value:.0f}" if abs(value) >= 9.95 else f"{round(value, 2) + 0:.2g}"


def _size(trace: Trace) -> float:
    return float(np.sqrt(np.mean(trace.value**2)))
