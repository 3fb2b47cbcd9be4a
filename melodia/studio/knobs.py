"""The rows of the studio's list. Each reads one thing from the settings, and gives changed settings."""

from collections.abc import Callable
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.interpretation import LEAST_TEMPO_QPM, MAX_AMOUNT, MAX_TEMPO_QPM
from melodia.rules import RULES, Preset
from melodia.rules.preset import MAX_WEIGHT
from melodia.studio.settings import Settings


class Dial(NamedTuple):
    """A number."""

    name: str
    meaning: str
    read: Callable[[Settings], float]
    write: Callable[[Settings, float], Settings]
    lowest: float
    highest: float
    usual: float
    step: float = 0.1

    def turned(self, settings: Settings, steps: int) -> Settings:
        """Moved by some steps, as far as its range allows."""
        now, step, lowest, highest = self.read(settings), self.step, self.lowest, self.highest
        if self.name == "tempo":  # a factor below 10, and quarters a minute from there
            is_factor = now < LEAST_TEMPO_QPM
            step, lowest, highest = (step, lowest, 4) if is_factor else (2, LEAST_TEMPO_QPM, highest)
        return self.write(settings, min(max(round(now + steps * step, 4), lowest), highest))

    def typed(self, settings: Settings, text: str) -> Settings:
        """Set to a typed number."""
        try:
            value = float(text.replace(",", ".").replace("−", "-"))
        except ValueError:
            raise MelodiaError(f"{text!r:.30} is not a number") from None
        if not self.lowest <= value <= self.highest:
            raise MelodiaError(f"{self.name} must be from {self.lowest:g} to {self.highest:g}, not {value:g}")
        return self.write(settings, value)

    def switched(self, settings: Settings) -> Settings:
        """A rule goes on or off, and keeps its weight. Any other number goes back to the usual one."""
        if self.name not in RULES:
            return self.write(settings, self.usual)
        if self.name in settings.rules.weights:
            return settings._replace(muted=settings.muted | {self.name})
        return self.write(settings, self.read(settings) or self.usual)


class Switch(NamedTuple):
    """A setting that is on or off."""

    name: str
    meaning: str

    def read(self, settings: Settings) -> bool:
        """Whether it is on."""
        return bool(getattr(settings, self.name.replace(" ", "_")))

    def switched(self, settings: Settings) -> Settings:
        """The other way."""
        return settings._replace(**{self.name.replace(" ", "_"): not self.read(settings)})  # type: ignore[arg-type]


class Menu(NamedTuple):
    """A choice by name."""

    name: str
    meaning: str
    read: Callable[[Settings], str]


Knob = Dial | Switch | Menu


def _amount(name: str, meaning: str) -> Dial:
    def write(settings: Settings, value: float) -> Settings:
        return settings._replace(amount=settings.amount._replace(**{name: value}))

    return Dial(name, meaning, lambda now: getattr(now.amount, name), write, -MAX_AMOUNT, MAX_AMOUNT, 1)


def _mood_axis(axis: int, name: str, meaning: str) -> Dial:
    def write(settings: Settings, value: float) -> Settings:
        return settings._replace(mood=(settings.mood[0], value) if axis else (value, settings.mood[1]))

    return Dial(name, meaning, lambda now: now.mood[axis], write, -1, 1, 0)


def _rule(name: str) -> Dial:
    def write(settings: Settings, weight: float) -> Settings:
        preset: Preset = settings.preset.with_weights({name: weight})
        return settings._replace(preset=preset, muted=settings.muted - {name})

    summary = RULES[name].summary
    return Dial(name, summary, lambda now: now.preset.weights.get(name, 0), write, -MAX_WEIGHT, MAX_WEIGHT, 1)


PERFORMER = Menu("play by", "A net, a preset of rules, or a fuzzy rule base.", lambda now: now.performer_name)
MOOD = Menu(
    "mood", "Steers tempo, level, touch and rules, on top of any performer.", lambda now: now.mood_name
)
RULE_KNOBS = tuple(_rule(name) for name in RULES)
OTHER_KNOBS: tuple[Knob, ...] = (
    _mood_axis(0, "energy", "The mood's energy, from calm (-1) to lively (1)."),
    _mood_axis(1, "valence", "The mood's valence, from dark (-1) to bright (1)."),
    _amount("timing", "How much rubato: 0 is none, 1 usual."),
    _amount("loudness", "How much shaping of loudness: 0 is none, 1 usual."),
    _amount("articulation", "How much shaping of touch: 0 is none, 1 usual."),
    Dial(
        "tempo",
        "A factor of the written tempo, or from 10 up quarters a minute.",
        lambda now: now.tempo,
        lambda now, value: now._replace(tempo=value),
        *(0.05, MAX_TEMPO_QPM, 1, 0.05),
    ),
    Dial(
        "variation",
        "How much each seed changes the phrasing: 0 is not at all, 1 usual.",
        lambda now: now.variation,
        lambda now, value: now._replace(variation=value),
        *(0, MAX_AMOUNT, 0),
    ),
    Dial(
        "seed",
        "Chooses the variation and the noise. The same seed plays the same.",
        lambda now: now.seed,
        lambda now, value: now._replace(seed=round(value)),
        *(0, 2**53, 0, 1),
    ),
    Switch("pedal", "Adds sustain pedal. A score's own is always kept."),
    Switch("keep tempo", "Keeps bar lines at their written times, in sync with other tracks."),
)
