"""A chart as lines of text, for the terminal and the studio."""

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from melodia.table import Bools
from melodia.views.canvas import BLANK_BRAILLE, Canvas
from melodia.views.chart import Chart, Panel, Role, short_number
from melodia.views.curves import LOUDNESS, SPREAD, TIME
from melodia.views.roll import pitch_name
from melodia.views.trace import Line
from melodia.wording import plain

Row = list[Segment]

MARGIN = 6  # columns, for the numbers of the scales
LEAST_WIDTH = 20
PRINTED_HEIGHT = 42
# Middle tones, which show on both dark and light terminals.
STYLES = {
    Role.WRITTEN: Style(color="grey46"),
    Role.PLAYED: Style(color="deep_sky_blue1"),
    Role.ACCOMPANIMENT: Style(color="steel_blue"),
    Role.OTHER: Style(color="dark_orange"),
}
MUTED, BOLD, SHARE = Style(color="grey54"), Style(bold=True), Style(color="green3")
_LETTERS = {Role.OTHER: "x", Role.ACCOMPANIMENT: "·"}  # where there is no colour to tell them by
_ASCII = str.maketrans(dict(zip("╭╮─━╸╺╵┤│·…±", "/\\-===|||.~~", strict=True))) | {
    BLANK_BRAILLE + bits: "|"
    if bits & 0x09 and bits & 0xC0
    else "'"
    if not bits & 0xE4
    else "."
    if not bits & 0x1B
    else "-"
    for bits in range(1, 256)
}


def print_chart(chart: Chart, console: Console) -> None:
    """Draw to the console's width, with as much colour and Unicode as it has."""
    width = max(console.width, LEAST_WIDTH)
    rows = [[Segment(fitted(chart.title, width), BOLD)], [Segment(fitted(chart.caption, width), MUTED)]]
    rows += draw(chart, width, PRINTED_HEIGHT, has_colour=bool(console.color_system) and not console.no_color)
    segments = [segment for row in rows for segment in (*row, Segment.line())]
    if console.options.ascii_only:
        texts = (text.translate(_ASCII).encode("ascii", "replace").decode() for text, *_ in segments)
        segments = [Segment(text, segment.style) for text, segment in zip(texts, segments, strict=True)]
    console.print(Segments(segments), end="", crop=False)


def draw(chart: Chart, width: int, height: int, *, has_colour: bool = True) -> list[Row]:
    """At most `height` rows, and more for any rules' shares. What has no room is left out, least first."""
    return _Drawing(chart, max(width, LEAST_WIDTH), has_colour).rows(height)


def fitted(text: str, width: int) -> str:
    """Users' text as one harmless line of at most `width` columns."""
    text = plain(text)
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"


class _Drawing:
    def __init__(self, chart: Chart, width: int, has_colour: bool) -> None:
        self.chart, self.bars, self.has_colour = chart, chart.bars, has_colour
        self.width, self.columns = width, width - MARGIN

    def rows(self, height: int) -> list[Row]:
        room = height - 2 - len(self.chart.pedals)
        panels = [panel for panel in self.chart.panels if panel.measure.name != SPREAD or room >= 34]
        chief = [panel for panel in panels if panel.measure.name in (TIME, LOUDNESS)]
        if room < 3 * len(panels):
            panels = chief
        each = max((room - len(panels)) // (len(panels) + 1), 1 if room < 3 * len(panels) else 2)
        roll_rows = max(room - len(panels) * (each + 1), 0)
        # Rows left over go to the roll, and then to time and loudness.
        extra = {panel.measure.name: 1 for panel in chief if roll_rows >= each + 2 or roll_rows == 2}
        rows = [self._phrases(), *self._roll(roll_rows - len(extra)), *self._pedals()]
        for panel in panels:
            rows += self._panel(panel, each + extra.get(panel.measure.name, 0))
            if panel.shares:
                rows += [*self._lanes(panel), *([] if panel is panels[-1] else [self._axis()])]
        return [*rows, self._axis()]

    def _phrases(self) -> Row:
        letters = [" "] * self.columns
        for start, end in zip(*self.chart.phrases(self.columns // 3), strict=True):
            first, stop = self.bars.columns([start, end], self.columns).tolist()
            stop += end >= self.bars.last + 1 - 1e-6
            if stop - first >= 2:
                letters[first:stop] = "─" * (stop - first)
                letters[first] = "╭" if start >= self.bars.first else "─"
                letters[stop - 1] = "╮" if end <= self.bars.last + 1 else "─"
        return [Segment(" " * MARGIN + "".join(letters), MUTED)]

    def _roll(self, height: int) -> list[Row]:
        if height < 2:
            return []
        canvas, roll = Canvas(self.columns, height), self.chart.roll.within(self.bars)
        image = roll.image(1 + roll.is_melody, self.bars, canvas.width, canvas.height)
        canvas.paint(image > 0, STYLES[Role.ACCOMPANIMENT])
        has_melody = (image == 2).reshape(height, 4, self.columns, 2).any(axis=(1, 3))
        canvas.paint((image > 0) & has_melody.repeat(4, axis=0).repeat(2, axis=1), STYLES[Role.PLAYED])
        low, high = roll.pitch_range
        return _labelled(canvas, {height - 1: pitch_name(low), 0: pitch_name(high)})

    def _pedals(self) -> list[Row]:
        rows = []
        for role, spans in self.chart.pedals.items():
            halves = (
                self.bars.first + (np.arange(2 * self.columns) + 0.5) * self.bars.length / 2 / self.columns
            )
            presses, lifts = (np.searchsorted(moves, halves) for moves in spans)
            is_down = presses > lifts
            if lifts[-1] - lifts[0] < self.columns / 2:  # there is room to show even a short lift
                is_down &= np.diff(lifts, prepend=lifts[0]) == 0
            letters = np.array(list(" ╸╺━"))[is_down[::2] + 2 * is_down[1::2]]
            label = "pedal" if role is Role.PLAYED else "take"
            rows.append([Segment(f"{label:>{MARGIN - 1}} ", MUTED), Segment("".join(letters), STYLES[role])])
        return rows

    def _panel(self, panel: Panel, height: int) -> list[Row]:
        canvas, measure = Canvas(self.columns, height), panel.measure
        lines = {role: line for role, line in panel.lines(self.bars, self.columns).items() if role in STYLES}
        if Role.OTHER in lines or height < 3:
            lines.pop(Role.ACCOMPANIMENT, None)
        low, high = panel.limits(line.mean for line in lines.values())
        labels = {}
        if measure.baseline is not None:
            level = np.full(self.columns, (measure.baseline - low) / (high - low))
            canvas.paint(canvas.between(2 * np.arange(self.columns), level, level), STYLES[Role.WRITTEN])
            labels[round((1 - level[0]) * (canvas.height - 1)) // 4] = short_number(measure.baseline)
        for role, line in lines.items():
            is_filled = role is Role.PLAYED and measure.name == TIME and Role.OTHER not in lines
            dots = self._dots(canvas, line, low, high, is_filled)
            if role is Role.WRITTEN:
                dots[:, 1::2] = False
            canvas.paint(dots, STYLES[role], "" if self.has_colour else _LETTERS.get(role, ""))
        labels |= {height - 1: short_number(low), 0: short_number(high)}
        return [self._heading(panel, lines, (low, high)), *_labelled(canvas, labels)]

    def _heading(self, panel: Panel, lines: dict[Role, Line], limits: tuple[float, float]) -> Row:
        """The name, and as room allows the key to the colours, the meaning and what runs off the scale."""
        measure, played = panel.measure, lines[Role.PLAYED].mean
        names = {Role.OTHER: fitted(self.chart.other_name, 20), Role.ACCOMPANIMENT: "accompaniment"}
        keys = [
            Segment(f"  {'━' if self.has_colour else _LETTERS[role]} {name}", STYLES[role])
            for role, name in names.items()
            if role in lines and len(lines[role].bar)
        ]
        beyond = [
            f"{word} to {short_number(pick(played[is_off]))}"
            for word, pick, is_off in (
                ("down", np.min, played < limits[0] - 1e-6),
                ("up", np.max, played > limits[1] + 1e-6),
            )
            if is_off.any()
        ]
        name = Segment(" " * MARGIN + measure.name, BOLD)
        remarks = [Segment(f"  ({', '.join(beyond)})", MUTED)] if beyond else []
        meaning, unit = (Segment(f" {text}", MUTED) for text in (measure.meaning, measure.unit))
        wishes = (
            [name, meaning, *remarks, *keys],
            [name, unit, *remarks, *keys],
            [name, unit, *keys],
            [name, unit],
        )
        return next((row for row in wishes if Segment.get_line_length(row) <= self.width), [name])

    def _lanes(self, panel: Panel) -> list[Row]:
        """Each rule's share. Eight dots are too few for a common scale, so each fills its own."""
        rows = []
        for name, size, trace in panel.largest_shares(self.bars):
            canvas, line = Canvas(self.columns, 2), trace.line(self.bars, self.columns)
            low, high = panel.lane_limits(line)
            below, above = (
                self._dots(canvas, line._replace(mean=edge), low, high, True) for edge in line[2:]
            )
            canvas.paint(below | above, SHARE)
            amount = f" {short_number(size)} {panel.measure.unit}"
            heading = [
                Segment(" " * MARGIN + fitted(name, self.columns - len(amount)), SHARE),
                Segment(amount, MUTED),
            ]
            rows += [heading, *_labelled(canvas, {0: short_number(high), 1: short_number(low)})]
        return rows

    def _dots(self, canvas: Canvas, line: Line, low: float, high: float, is_filled: bool) -> Bools:
        column = self.bars.columns(np.nan_to_num(line.bar), canvas.width).astype(np.float64)
        return canvas.through(
            column, (line.mean - low) / (high - low), low / (low - high) if is_filled else None
        )

    def _axis(self) -> Row:
        text = ""
        for bar in self.bars.ticks(self.columns // (len(str(self.bars.last)) + 3)):
            column, label = int(self.bars.columns(bar, self.columns)), f"╵{bar}"
            if column >= len(text) and column + len(label) <= self.columns:
                text = text.ljust(column) + label
        return [Segment(f"{'bar':>{MARGIN - 1}} {text}", MUTED)]


def _labelled(canvas: Canvas, labels: dict[int, str]) -> list[Row]:
    return [
        [
            Segment(
                f"{fitted(labels.get(index, ''), MARGIN - 1):>{MARGIN - 1}}{'┤' if index in labels else '│'}",
                MUTED,
            ),
            *row,
        ]
        for index, row in enumerate(canvas.rows())
    ]
