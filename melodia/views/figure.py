"""A chart as a PNG, SVG or PDF file."""

import io
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.files import write_bytes
from melodia.views.bars import Bars
from melodia.views.chart import Chart, Panel, Role, short_number
from melodia.views.curves import SPREAD, TIME, Spans
from melodia.views.roll import pitch_name
from melodia.views.trace import Line
from melodia.wording import plain

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
WIDTH_IN, LEFT_IN, RIGHT_IN, TOP_IN, BOTTOM_IN, HEADING_IN = 11.0, 0.75, 0.3, 0.6, 0.5, 0.3
DOTS_PER_INCH = 130
MOST_POINTS = 240  # on a line; beyond that each point is a mean
MOST_DOTS = 240
MOST_OUTLINED_NOTES = 8000  # beyond that the roll is a bitmap
MOST_PHRASES, MOST_PHRASE_LINES = 80, 32
LEAST_LANE_IN, MOST_LANE_IN = 0.19, 0.55

INK, MUTED, FAINT = "#1d2733", "#6b7785", "#e3e7ec"
LANE_LINE, LANE_FILL = "#1f7a63", "#bfe0d6"
COLOURS = {
    Role.WRITTEN: MUTED,
    Role.PLAYED: "#17559c",
    Role.ACCOMPANIMENT: "#7fb2dc",
    Role.OTHER: "#d9631e",
    Role.OTHER_ACCOMPANIMENT: "#f2c19b",
}
VELOCITY_COLOURS = LinearSegmentedColormap.from_list("velocity", ["#b4d3ec", "#3f84c4", "#0b2447"])
STYLE = {
    "font.size": 8.5,
    "text.parse_math": False,  # a title may hold dollar signs
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "melodia",
    "pdf.fonttype": 42,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left", "bottom")},
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "axes.axisbelow": True,
}


def check_figure_path(path: Path) -> None:
    """Raise unless `write_figure` knows the path's suffix."""
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise MelodiaError(f"{path}: not a kind of picture that melodia writes ({' '.join(FIGURE_SUFFIXES)})")


@collector_paused()
def write_figure(chart: Chart, path: Path) -> None:
    """Write the chart in the format of the path's suffix. The same chart gives the same bytes."""
    check_figure_path(path)
    kind, data = path.suffix.lower()[1:], io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # in a title
        _Page(chart).figure.savefig(data, format=kind, dpi=DOTS_PER_INCH, metadata=undated)
    write_bytes(path, data.getvalue())


class _Page:
    """Rows of axes from the top down. They are placed in inches, so the page grows with them."""

    def __init__(self, chart: Chart) -> None:
        self.chart, self.bars, self.figure = chart, chart.bars, Figure()
        self._rows: list[tuple[Axes, float, float]] = []
        self._depth_in = TOP_IN
        _draw_slurs(self._add_row(0.2, gap_in=0.1, has_grid=False), chart.phrases(MOST_PHRASES))
        _draw_roll(self._add_row(1.6, gap_in=0), chart)
        _draw_pedals(self._add_row(0.14 * len(chart.pedals), gap_in=0.05), chart)
        self._depth_in += 0.17  # for bar numbers
        for panel in chart.panels:
            axes = self._add_row(0.6 if panel.measure.name == SPREAD else 0.95)
            _heading(axes, panel.measure.name, panel.measure.meaning)
            _draw_panel(axes, panel, self.bars)
            self._add_lanes(panel)
        self._finish()

    def _add_row(self, height_in: float, gap_in: float = HEADING_IN, has_grid: bool = True) -> Axes:
        axes = self.figure.add_axes(
            (0, 0, 1, 1),
            facecolor="none",
            xlim=(self.bars.first - self.bars.length / 300, self.bars.last + 1),
        )
        self._depth_in += gap_in + height_in
        self._rows.append((axes, self._depth_in, height_in))
        axes.set(xticks=[], yticks=[])
        if has_grid:
            along = axes.get_xaxis_transform()
            axes.vlines(
                self.chart.phrases(MOST_PHRASE_LINES).start,
                0,
                1,
                "#d3d9e0",
                lw=0.6,
                transform=along,
                zorder=0,
            )
        return axes

    def _add_lanes(self, panel: Panel) -> None:
        """Each rule's share in a lane of its own, all on one scale."""
        shares = [
            (name, size, trace.line(self.bars, MOST_POINTS))
            for name, size, trace in panel.largest_shares(self.bars)
        ]
        if not shares:
            return
        extents = [panel.lane_limits(line) for *_, line in shares]
        per_inch = max(high - low for low, high in extents) / MOST_LANE_IN
        heights_in = [max((high - low) / per_inch, LEAST_LANE_IN) + 0.03 for low, high in extents]
        axes = self._add_row(sum(heights_in), gap_in=0.06)
        axes.set_ylim(-sum(heights_in), 0)
        middles = np.array(heights_in) / 2 - np.cumsum(heights_in)
        zeros = middles - np.mean(extents, axis=1) / per_inch
        for (*_, line), extent, zero in zip(shares, extents, zeros, strict=True):
            mean, low, high = (zero + np.clip(values, *extent) / per_inch for values in line[1:])
            axes.fill_between(line.bar, np.minimum(low, zero), np.maximum(high, zero), color=LANE_FILL, lw=0)
            axes.vlines(line.bar, low, high, LANE_FILL, lw=1, zorder=1)  # a lone chord has no width to fill
            axes.plot(line.bar, mean, color=LANE_LINE, lw=0.7)
        unit = panel.measure.unit
        labels = [f"{_shortened(name, 22)}  {short_number(size)} {unit}" for name, size, _ in shares]
        axes.set_yticks(middles, labels, fontsize=7.5)
        axes.hlines(zeros, self.bars.first, self.bars.last + 1, FAINT, lw=0.6, zorder=0)

    def _finish(self) -> None:
        chart, height_in = self.chart, self._depth_in + BOTTOM_IN
        left_in = LEFT_IN + 1.15 * any(panel.shares for panel in chart.panels)
        self.figure.set_size_inches(WIDTH_IN, height_in)
        left, width = left_in / WIDTH_IN, 1 - (left_in + RIGHT_IN) / WIDTH_IN
        for axes, depth_in, own_in in self._rows:
            axes.set_position((left, 1 - depth_in / height_in, width, own_in / height_in))
        for axes in (self._rows[2][0], self._rows[-1][0]):
            ticks = self.bars.ticks(24)
            axes.set_xticks(ticks, [str(tick) for tick in ticks])
            axes.tick_params(axis="x", length=3, width=0.6)
        self._rows[-1][0].set_xlabel("bar", color=MUTED, labelpad=2)
        title, caption = _shortened(chart.title, 80), _shortened(chart.caption, 95)
        self.figure.text(left, 1 - 0.34 / height_in, title, size=13, weight="bold")
        self.figure.text(left, 1 - 0.55 / height_in, caption, color=MUTED)
        self.figure.text(
            left + width, 1 - 0.55 / height_in, "darker notes are louder", color=MUTED, ha="right"
        )
        names = {Role.PLAYED: "melody, or all parts", Role.ACCOMPANIMENT: "accompaniment"}
        names |= {Role.WRITTEN: "written"} | ({Role.OTHER: chart.other_name} if chart.other_name else {})
        self.figure.legend(
            [Line2D([], [], **_pen(role)) for role in names],
            [_shortened(name, 24) for name in names.values()],
            loc="lower right",
            bbox_to_anchor=(left + width, 0),
            ncols=len(names),
            frameon=False,
            fontsize=8,
            labelcolor=MUTED,
            handlelength=1.4,
            columnspacing=1.2,
            borderpad=0,
        )


def _draw_slurs(axes: Axes, phrases: Spans) -> None:
    angle = np.linspace(0, np.pi, 30)
    along, arch = (1 - np.cos(angle)) / 2, np.sin(angle)
    slurs = [
        np.c_[start + (end - start) * (0.01 + 0.98 * along), arch]
        for start, end in zip(*phrases, strict=True)
    ]
    axes.add_collection(LineCollection(slurs, colors=MUTED, linewidths=0.8), autolim=False)
    axes.set_ylim(0, 1.2)
    axes.set_yticks([0.5], ["phrases" if slurs else ""])


def _draw_roll(axes: Axes, chart: Chart) -> None:
    roll, bars = chart.roll.within(chart.bars), chart.bars
    low, high = roll.pitch_range
    softest, loudest = int(roll.velocity.min(initial=127)), int(roll.velocity.max(initial=1))
    shading: dict[str, Any] = {
        "cmap": VELOCITY_COLOURS,
        "norm": Normalize(min(softest, loudest - 20), loudest),
    }
    if len(roll.pitch) > MOST_OUTLINED_NOTES:
        image = np.ma.masked_equal(roll.image(roll.velocity, bars, 1200, high - low + 1), 0)
        extent = (bars.first, bars.last + 1, low - 0.5, high + 0.5)
        axes.imshow(image, extent=extent, aspect="auto", interpolation="nearest", zorder=2, **shading)
    else:
        end = np.maximum(roll.end - bars.length / 2000, roll.start + bars.length / 900)
        half = max(0.45, (high - low) / 110)
        boxes = _boxes(roll.start, end, roll.pitch - half, roll.pitch + half)
        axes.add_collection(PolyCollection(boxes, array=roll.velocity, lw=0, **shading), autolim=False)
    octaves = range(low + -low % 12, high + 1, 12)
    axes.set_yticks(octaves, [pitch_name(pitch) for pitch in octaves])
    axes.set_ylim(low - 1.5, high + 1.5)
    axes.grid(axis="y")


def _draw_pedals(axes: Axes, chart: Chart) -> None:
    for row, (role, (start, end)) in enumerate(chart.pedals.items()):
        is_seen = (end > chart.bars.first) & (start < chart.bars.last + 1)
        level = np.full(np.count_nonzero(is_seen), -row)
        boxes = _boxes(start[is_seen], end[is_seen], level - 0.3, level + 0.3)
        shapes = PolyCollection(boxes, color=COLOURS[role], lw=0, alpha=0.6, snap=False)
        shapes.set_rasterized(len(level) > MOST_OUTLINED_NOTES)
        axes.add_collection(shapes, autolim=False)
    axes.set_ylim(0.5 - len(chart.pedals), 0.5)
    axes.set_yticks([0], ["pedal"])


def _draw_panel(axes: Axes, panel: Panel, bars: Bars) -> None:
    lines, baseline = panel.lines(bars, MOST_POINTS), panel.measure.baseline
    seen = {role: panel.traces[role].within(bars) for role in lines if role is not Role.WRITTEN}
    dots = {role: trace for role, trace in seen.items() if len(trace.bar) <= MOST_DOTS}
    low, high = panel.limits(dots[role].value if role in dots else lines[role].mean for role in lines)
    outliers = []
    for role, line in lines.items():
        colour = COLOURS[role]
        if role not in dots or (role in (Role.PLAYED, Role.OTHER) and panel.measure.name != SPREAD):
            axes.plot(line.bar, line.mean, **_pen(role))
        if role in dots:
            axes.plot(dots[role].bar, dots[role].value, ".", color=colour, ms=4, mew=0.5)
        elif role is Role.PLAYED and Role.OTHER not in lines and panel.measure.name != TIME:
            axes.fill_between(line.bar, line.low, line.high, color=colour, alpha=0.13, lw=0)
        if role is Role.PLAYED and panel.measure.name == TIME:
            axes.fill_between(line.bar, line.mean, color=colour, alpha=0.13, lw=0)
        if role in (Role.PLAYED, Role.OTHER):
            outliers += _outliers(line, low, high, colour)
    _label_outliers(axes, outliers, bars)
    if baseline is not None:
        axes.axhline(baseline, zorder=1, **_pen(Role.WRITTEN))
    axes.set_ylim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], min_n_ticks=3))
    axes.grid(axis="y")


class _Outlier(NamedTuple):
    bar: float
    value: float
    edge: float
    colour: str


def _outliers(line: Line, low: float, high: float, colour: str) -> list[_Outlier]:
    points = zip(line.bar, line.mean, np.clip(line.mean, low, high), strict=True)
    return [_Outlier(bar, value, edge, colour) for bar, value, edge in points if abs(value - edge) > 1e-6]


def _label_outliers(axes: Axes, outliers: list[_Outlier], bars: Bars) -> None:
    """Write the values that run off the scale, the furthest first, where there is room."""
    labelled: list[float] = []
    for bar, value, edge, colour in sorted(outliers, key=lambda each: -abs(each.value - each.edge)):
        if all(abs(bar - other) > bars.length / 25 for other in labelled):
            labelled.append(bar)
            side = 1 if bar < bars.first + bars.length / 20 else -1
            label = axes.annotate(short_number(value), (bar, edge), (5 * side, 0), textcoords="offset points")
            label.set(color=colour, size=7, va="center", ha="left" if side > 0 else "right")
            label.set_bbox({"color": "white", "alpha": 0.8, "pad": 0.3})


def _heading(axes: Axes, name: str, meaning: str) -> None:
    bold = axes.annotate(name, (0, 1), (0, 3), xycoords="axes fraction", textcoords="offset points")
    bold.set(weight="bold", verticalalignment="bottom")
    axes.annotate(
        meaning, (1, 0), (6, 0), xycoords=bold, textcoords="offset points", color=MUTED, va="bottom"
    )


def _pen(role: Role) -> dict[str, Any]:
    if role is Role.WRITTEN:
        return {"color": COLOURS[role], "lw": 0.7, "dashes": (4, 3)}
    return {"color": COLOURS[role], "lw": 1.15 if role in (Role.PLAYED, Role.OTHER) else 0.9}


def _boxes(left: ArrayLike, right: ArrayLike, bottom: ArrayLike, top: ArrayLike) -> Any:
    return np.stack([left, bottom, left, top, right, top, right, bottom], axis=1).reshape(-1, 4, 2)


def _shortened(text: str, most: int) -> str:
    text = plain(text)
    return text if len(text) <= most else text[: most - 1] + "…"
