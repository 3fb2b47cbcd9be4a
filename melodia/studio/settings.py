"""Everything that can be set for one score, and the command line that says the same."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from melodia.deviations import Performer
from melodia.files import shipped
from melodia.fuzzy.mood import MOODS
from melodia.interpretation import Amount, Interpretation
from melodia.nets.net import DEFAULT_NET, SHIPPED_NETS
from melodia.options import interpret
from melodia.performers import Layered
from melodia.rules import Preset, load_preset, shipped_presets
from melodia.views.arguments import BASE_OPTIONS

PERFORMER_KINDS = {".npz": "net", ".fuzzy": "fuzzy_rules", ".toml": "preset"}


class Base:
    """A net or a fuzzy rule base, read when it is chosen. Choosing an edited file again makes a new one."""

    def __init__(self, **options: Any) -> None:
        self.options = options  # of `interpret`
        self.by_pedal = {pedal: interpret(**options, pedal=pedal).performer for pedal in (True, False)}


class Settings(NamedTuple):
    """The rules play alone, or on top of the base. A rule that is off remembers its weight."""

    base: Base | None = None
    preset: Preset = Preset()
    preset_name: str = ""
    muted: frozenset[str] = frozenset()
    amount: Amount = Amount()
    mood: tuple[float, float] = (0.0, 0.0)
    tempo: float = 1.0
    variation: float = 0.0
    seed: int = 0
    keep_tempo: bool = False
    pedal: bool = True

    @classmethod
    def of(cls, interpretation: Interpretation, options: Mapping[str, Any]) -> "Settings":
        """The settings of an interpretation that `interpret` made from these options."""
        performer = interpretation.performer
        top = performer.top if isinstance(performer, Layered) else performer
        base = {name: options[name] for name in BASE_OPTIONS if options.get(name)}
        return cls(
            None if isinstance(performer, Preset) else Base(**base or {"net": DEFAULT_NET}),
            top if isinstance(top, Preset) else Preset(),
            str(options.get("preset") or ""),
            amount=interpretation.amount,
            mood=interpretation.mood or (0.0, 0.0),
            tempo=interpretation.tempo or 1.0,
            variation=interpretation.variation,
            seed=interpretation.seed,
            keep_tempo=interpretation.keep_tempo,
            pedal=interpretation.pedal,
        )

    def with_performer(self, kind: str, name: str) -> "Settings":
        """These settings with a preset, or with a net or a fuzzy rule base and no rules on top."""
        if kind == "preset":
            return self._replace(base=None, preset=load_preset(name), preset_name=name, muted=frozenset())
        return self._replace(base=Base(**{kind: name}), preset=Preset(), preset_name="", muted=frozenset())

    @property
    def rules(self) -> Preset:
        """The preset without the rules that are off."""
        weights = self.preset.weights.items()
        return replace(self.preset, weights={name: k for name, k in weights if k and name not in self.muted})

    @property
    def interpretation(self) -> Interpretation:
        """What `melodia render` would play with these settings."""
        performer: Performer = self.rules
        if self.base:
            performer = Layered(self.base.by_pedal[self.pedal], performer)
        steering = (self.tempo, self.seed, self.variation, self.keep_tempo, self.pedal, self.mood)
        return Interpretation(performer, self.amount, *steering)

    @property
    def performer_name(self) -> str:
        """Such as "net pianist" or "preset baroque"."""
        return ", ".join(performer_label(*each) for each in self._named.items()) or "rules"

    @property
    def mood_name(self) -> str:
        """The mood's name, or "custom" between the named ones."""
        return next((name for name, point in MOODS.items() if point == self.mood), "custom")

    @property
    def files(self) -> list[Path]:
        """The files that the performer may have been read from."""
        return [Path(name) for name in (self.preset_name, *self._named.values()) if isinstance(name, str)]

    def options(self, preset_path: Path) -> dict[str, Any]:
        """The options of `melodia render`, once the rules are saved as a preset."""
        amounts = [f"{name}={amount:g}" for name, amount in self.amount._asdict().items() if amount != 1]
        point = "energy={:g},valence={:g}".format(*self.mood)
        return {
            **self._asdict(),
            **self._named,
            "preset": str(preset_path),
            "amount": ",".join(amounts) or 1.0,
            "mood": {"neutral": None, "custom": point}.get(self.mood_name, self.mood_name),
            "tempo": None if self.tempo == 1 else self.tempo,
        }

    @property
    def _named(self) -> dict[str, Any]:
        return self.base.options if self.base else {"preset": self.preset_name} if self.preset_name else {}


def shipped_performers() -> list[tuple[str, str]]:
    """The kind and name of each performer that comes with melodia."""
    nets = [name for name in SHIPPED_NETS if name in shipped("models", ".npz")]
    names = {"net": nets, "preset": list(shipped_presets()), "fuzzy_rules": list(shipped("rules", ".fuzzy"))}
    return [(kind, name) for kind in names for name in names[kind]]


def performer_label(kind: str, name: str | bool) -> str:
    """A performer in a word or two."""
    word = kind.removesuffix("_rules").replace("_", " ")
    return f"{word} {Path(name).name}" if isinstance(name, str) else word
