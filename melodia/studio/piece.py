"""An open score. It keeps what is slow to work out, so that a change redoes only what it touches."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.errors import MelodiaError
from melodia.formats import find_score, read_score
from melodia.interpretation import Amount, Interpretation
from melodia.performance import Performance
from melodia.rules import Preset
from melodia.studio.settings import Settings
from melodia.views.bars import Bars
from melodia.views.chart import Chart, chart_performance, check_has_notes
from melodia.views.curves import Ruler
from melodia.wording import counted

MOST_NOTES_IN_VIEW = 200  # at first: about what a terminal can show one by one

Kept = TypeVar("Kept")


class Reading(NamedTuple):
    """The options of `read_score`, for note lists."""

    fields: str | None = None
    allow_includes: bool = False

    @property
    def arguments(self) -> list[str]:
        """The same as words of a command line."""
        return [
            *(["--fields", self.fields] if self.fields else []),
            *["--allow-includes"] * self.allow_includes,
        ]


USUAL_READING = Reading()


class Wish(NamedTuple):
    """What is to be shown and heard."""

    settings: Settings
    is_flat: bool = False
    rule: str = ""  # whose share is drawn over the curves


class Result(NamedTuple):
    """A wish carried out."""

    wish: Wish
    performance: Performance
    heard: Performance  # the same, or the flat score
    chart: Chart


class Piece:
    """A score, its settings, and the place and zoom at which it was left."""

    def __init__(self, named: Path, settings: Settings, reading: Reading = USUAL_READING) -> None:
        self.named, self.path = named, find_score(named)
        self.score = read_score(self.path, **reading._asdict())
        self._read_at = self.path.stat().st_mtime_ns
        self._kept: dict[str, tuple[object, Any]] = {}
        try:
            check_has_notes(self.score)
            self.bars = Bars.of(self.score)
            # A finished performance is opened to be heard as it is.
            self.wish = Wish(settings, is_flat=self.score.is_performance)
            self.result = self.carry_out(self.wish)
        except MelodiaError as error:
            raise MelodiaError(f"{self.path}: {error}") from error
        self.saved = settings
        self.earlier: list[Settings] = []
        self.bar = self.bars.first
        self.view = self.bars
        notes_per_bar = len(self.score.notes) / self.bars.length
        while self.view.length > 4 and notes_per_bar * self.view.length > MOST_NOTES_IN_VIEW:
            self.zoom(self.bar, closer=True)

    @property
    def title(self) -> str:
        """The written title, or the file's name."""
        return self.score.title or str(Path(*self.named.parts[-2:]))

    @property
    def introduction(self) -> str:
        """What to say when it opens."""
        lines = [f"Opened {self.named}: {counted(len(self.score.notes), 'note')}, {self.bars}."]
        if self.score.is_performance:
            lines.append("It is a performance already, so it is shown as it is; f performs it again.")
        return " ".join([*lines, *self.score.notices])

    @property
    def is_unsaved(self) -> bool:
        """Whether the settings have changed since the piece was opened or last saved."""
        return self.wish.settings != self.saved

    @property
    def is_outdated(self) -> bool:
        """Whether the file has been written since it was read."""
        return self.path.exists() and self.path.stat().st_mtime_ns != self._read_at

    @property
    def bar_quarters(self) -> float:
        """Where the chosen bar starts."""
        return float(self.score.bar_lines_quarters[self.bar - self.bars.first])

    def turn_to(self, bar: int) -> bool:
        """Turn the page if a bar is out of view, and say whether it was."""
        before = self.view
        if not before.first <= bar <= before.last:
            self._show(bar, before.length)
        return self.view != before

    def zoom(self, bar: int, *, closer: bool) -> None:
        """Halve or double the bars in view around one, in powers of two."""
        length = self.view.length
        self._show(bar, 1 << max(round(math.log2(length)) - 1, 0) if closer else 2 * length)

    def carry_out(self, wish: Wish) -> Result:
        """Perform and chart. This touches only what is kept, so it may run beside the screen's thread."""
        settings = wish.settings
        interpretation = self._keep("interpretation", settings, lambda: settings.interpretation)
        pace = (settings.tempo, interpretation.manner.tempo_factor if interpretation.manner else 1)
        attributes = self._keep("attributes", pace, lambda: interpretation.analyse(self.score))
        performance = heard = self._keep(
            "performance", settings, lambda: self._perform(settings, interpretation, attributes)
        )
        shown = attributes
        if wish.is_flat:
            shown, heard = self._keep("flat", settings.tempo, lambda: self._flat(settings.tempo))
        chart = self._keep("chart", heard, lambda: chart_performance(shown, heard, self.score.tempo))
        if (weight := settings.rules.weights.get(wish.rule)) and not wish.is_flat:
            share = interpretation.scaled(weight * self._units(settings, attributes)[wish.rule], self.score)
            chart = chart.beside(wish.rule, Ruler(attributes).of_share(share))
        return Result(wish, performance, heard, chart)

    def _perform(
        self, settings: Settings, interpretation: Interpretation, attributes: Attributes
    ) -> Performance:
        """The same sums, in the same order, as the interpretation's own performer."""
        rules, seed = settings.rules, settings.seed
        shares = [weight * self._units(settings, attributes)[name] for name, weight in rules.weights.items()]
        if settings.base:
            base = settings.base.by_pedal[settings.pedal]
            played = self._keep(
                "base",
                (attributes, settings.base, settings.pedal, seed),
                lambda: base.deviations(attributes, seed),
            )
            played += sum(shares, Deviations.none(self.score))
        else:
            pedal = self._keep("pedal", (attributes, rules.pedal), lambda: rules.pedal_deviations(attributes))
            played = sum(shares, pedal)
        return interpretation.render(attributes, interpretation.shape(played, attributes))

    def _units(self, settings: Settings, attributes: Attributes) -> dict[str, Deviations]:
        preset, seed = settings.preset, settings.seed
        key = (attributes, preset.parameters, seed)
        return self._keep("units", key, lambda: preset.unit_deviations(attributes, seed))

    def _flat(self, tempo: float) -> tuple[Attributes, Performance]:
        plain = Interpretation(Preset(), Amount(0, 0, 0), tempo)
        attributes = plain.analyse(self.score)
        return attributes, plain.render(attributes, plain.deviations(attributes))

    def _keep(self, name: str, key: object, work: Callable[[], Kept]) -> Kept:
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, work()
        kept: Kept = self._kept[name][1]
        return kept

    def _show(self, bar: int, length: int) -> None:
        """The page of that many bars on which a bar lies. Pages start from bar 1, or from an upbeat."""
        if length >= self.bars.last:
            self.view = self.bars
        else:
            first = min(bar - (bar - 1) % length if bar else 0, self.bars.last + 1 - length)
            self.view = Bars(first, first + length - 1)
