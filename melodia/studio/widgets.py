"""The two halves of the studio's screen: the list of knobs, and the chart."""

from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from melodia.studio.knobs import MOOD, OTHER_KNOBS, PERFORMER, RULE_KNOBS, Dial, Knob, Menu, Switch
from melodia.studio.settings import Settings
from melodia.views.chart import Chart
from melodia.views.terminal import MARGIN, draw, fitted

ROW_WIDTH = 26
_ROWS: tuple[Knob | None, ...] = (PERFORMER, MOOD, *OTHER_KNOBS, None, *RULE_KNOBS)  # None heads the rules


class KnobList(OptionList):
    """Every setting, one to a row."""

    DEFAULT_CSS = f"""
    KnobList, KnobList:focus {{ width: {ROW_WIDTH + 2}; height: 100%; max-height: 100%;
                               border: none; padding: 0; scrollbar-size-vertical: 1; text-wrap: nowrap; }}
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "app.turn(-1)"),
        Binding("right", "app.turn(1)"),
        Binding("shift+left", "app.turn(-5)"),
        Binding("shift+right", "app.turn(5)"),
        Binding("enter", "app.enter"),
        Binding("tab,shift+tab", "other_half"),
    ]

    def __init__(self, settings: Settings) -> None:
        self._shown = [_row(knob, settings) for knob in _ROWS]
        super().__init__(
            *(Option(text, disabled=knob is None) for text, knob in zip(self._shown, _ROWS, strict=True))
        )

    @property
    def knob(self) -> Knob:
        """The one under the cursor."""
        return _ROWS[self.highlighted or 0] or PERFORMER

    def show(self, settings: Settings) -> None:
        """Bring the rows up to date."""
        for index, knob in enumerate(_ROWS):
            if (text := _row(knob, settings)) != self._shown[index]:
                self._shown[index] = text
                self.replace_option_prompt_at_index(index, text)

    def action_other_half(self) -> None:
        """Jump between the settings and the rules."""
        heading = _ROWS.index(None)
        self.highlighted = 0 if self.knob in RULE_KNOBS else heading + 1
        self.scroll_to(y=self.highlighted and heading, animate=False)


class ChartView(Widget):
    """The curves, with a cursor at the chosen bar or at the place being played."""

    DEFAULT_CSS = "ChartView { width: 1fr; height: 100%; }"
    _CURSOR = Style(bgcolor="grey27")

    class BarClicked(Message):
        """The mouse chose a bar."""

        def __init__(self, bar: int) -> None:
            super().__init__()
            self.bar = bar

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None
        self._cursor = 0  # its column
        self._strips: list[Strip] | None = None

    def show(self, chart: Chart) -> None:
        """Draw another chart."""
        self.chart, self._strips = chart, None
        self.refresh()

    def point_at(self, bar: float) -> None:
        """Move the cursor."""
        columns, before = max(self.size.width - MARGIN, 1), self._cursor
        self._cursor = MARGIN + int(self.chart.bars.columns(bar, columns)) if self.chart else 0
        if self._cursor != before:
            self.refresh(*(Region(column, 0, 1, self.size.height) for column in (before, self._cursor)))

    def render_line(self, y: int) -> Strip:
        if not self._strips or y >= len(self._strips):  # it may have grown before its resize event
            self._strips = self._drawn()
        strip, column = self._strips[y], self._cursor
        if self.chart is None:
            return strip
        under = Strip(Segment.apply_style(strip.crop(column, column + 1), post_style=self._CURSOR))
        return Strip.join([strip.crop(0, column), under, strip.crop(column + 1)])

    def on_resize(self) -> None:
        self._strips = None

    def on_click(self, event: events.Click) -> None:
        if self.chart and event.x >= MARGIN:
            share = (event.x - MARGIN + 0.99) / (self.size.width - MARGIN)
            self.post_message(self.BarClicked(int(self.chart.bars.first + share * self.chart.bars.length)))

    def _drawn(self) -> list[Strip]:
        (width, height), style = self.size, self.rich_style
        if self.chart is None:
            rows = [*[[]] * (height // 2), [Segment("Press o to open a score.".center(width))]]
        else:
            rows = draw(self.chart, width, height, has_colour=not self.app.no_color)
        rows += [[]] * (height - len(rows))
        return [Strip(row).adjust_cell_length(width).apply_style(style) for row in rows]


def _row(knob: Knob | None, settings: Settings) -> Text:
    if knob is None:
        return Text((" Rules on top " if settings.base else " Rules ").center(ROW_WIDTH, "─"))
    if isinstance(knob, Menu):
        return _spaced(f" {knob.name}", knob.read(settings))
    if isinstance(knob, Switch):
        return _spaced(f" {knob.name}", "on" if knob.read(settings) else "off")
    return _dial_row(knob, settings)


def _dial_row(knob: Dial, settings: Settings) -> Text:
    value = knob.read(settings)
    number = f"{value:.0f}" if knob.step == 1 or abs(value) >= 10 else f"{value:.2f}"
    if knob not in RULE_KNOBS:
        return _spaced(f" {knob.name}", number)
    if value and knob.name not in settings.muted:
        return _spaced(f" ● {knob.name}", number)
    return _spaced(f" ○ {knob.name}", f"({number})" if value else "off", "dim")


def _spaced(name: str, value: str, style: str = "") -> Text:
    room = ROW_WIDTH - len(name)
    return Text.assemble((name + fitted(value, room - 1).rjust(room), style))
