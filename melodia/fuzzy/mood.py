"""Moods: a point of energy and valence, and what it does to any performer's playing."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from melodia.analysis import Attributes
from melodia.deviations import Deviations
from melodia.errors import MelodiaError, unknown_name
from melodia.files import read_text
from melodia.fuzzy.inference import Controller
from melodia.fuzzy.parsing import Language, parse_rule_base
from melodia.notes import Mark
from melodia.rules import RULES, Preset
from melodia.table import Floats

MOODS = {
    "happy": (0.7, 0.8),
    "sad": (-0.85, -0.8),
    "angry": (0.9, -0.8),
    "tender": (-0.65, 0.8),
    "solemn": (-0.4, -0.45),
    "neutral": (0.0, 0.0),
}
SOFTEST_DB, LOUDEST_DB = -14.0, 17.0  # velocities 16 and 122
MAX_OVERLAP_MS = 40
MAX_GAP_MS = 150  # a long note in a lively piece is still long


class Mood(NamedTuple):
    """Both run from -1 to 1, and (0, 0) changes nothing."""

    energy: float = 0.0
    valence: float = 0.0


class Manner(NamedTuple):
    """What a mood asks for."""

    tempo_factor: float
    level_db: float
    articulation: float  # share of each note's length that is added
    weights: Mapping[str, float]  # of rules played on top of the performer

    def by_rule(self, attributes: Attributes) -> dict[str, Deviations]:
        """What each of the rules adds."""
        return {share.name: share.deviations for share in Preset(self.weights).shares(attributes)}

    def touch(self, played: Deviations, attributes: Attributes) -> Deviations:
        """The level and articulation to add to what is played."""
        return replace(
            Deviations.none(attributes.score),
            level_db=self._level_db(attributes.notes.level_db + played.level_db),
            articulation=self._articulation(played.articulation, attributes),
        )

    def _level_db(self, played_db: Floats) -> Floats:
        """Notes that have little room left move less, so that they keep their order and still sound."""
        room_db = LOUDEST_DB - played_db if self.level_db > 0 else played_db - SOFTEST_DB
        return self.level_db * np.clip(room_db / max(2 * abs(self.level_db), 1), 0, 1)

    def _articulation(self, played: Floats, attributes: Attributes) -> Floats:
        notes, sounding_ms = attributes.notes, np.maximum(attributes.sounding_ms, 1e-3)
        held_ms = sounding_ms * np.maximum(1 + played, 0)
        room_ms = np.maximum(attributes.nominal_ms + MAX_OVERLAP_MS - held_ms, 0)
        added_ms = np.clip(self.articulation * held_ms, -MAX_GAP_MS, room_ms)
        is_written_otherwise = notes.has(
            Mark.STACCATO if self.articulation > 0 else Mark.SLURRED | Mark.TENUTO
        )
        is_free = notes.is_main & ~is_written_otherwise & ~notes.has(Mark.ORNAMENTED)
        return np.asarray(is_free * added_ms / sounding_ms)


def read_mood(typed: str | tuple[float, float]) -> Mood:
    """From a name, a pair, "0.5,-0.3" or "energy=0.5,valence=-0.3"."""
    text = typed if isinstance(typed, str) else ",".join(map(str, typed))
    text = re.sub(r"\s*[=:]\s*", "=", text.lower().replace("−", "-")).strip(",;() ")
    if text in MOODS:
        return Mood(*MOODS[text])
    if text.isalpha():
        raise unknown_name("mood", text, MOODS)
    items = [item.rpartition("=")[::2] for item in re.split(r"[,;\s]+", text)]
    if [name for name, _ in items] == ["", ""]:
        items = [(axis, number) for axis, (_, number) in zip(Mood._fields, items, strict=True)]
    with suppress(TypeError, ValueError):
        if len(dict(items)) == len(items):
            return Mood(**{name: float(number) for name, number in items})
    raise MelodiaError(
        f"mood {text!r:.60} is not understood; write a name such as happy, or energy=0.5,valence=-0.3"
    )


def manner_of(mood: Mood) -> Manner:
    """What the fuzzy rules in moods.fuzzy make of a mood."""
    outputs = _controller().outputs(lambda axis: np.array([getattr(mood, axis)], np.float64))
    asked = {name: float(column[0]) for name, column in outputs.items()}
    return Manner(1 + asked.pop("tempo") / 100, asked.pop("loudness"), asked.pop("articulation") / 100, asked)


@cache
def _controller() -> Controller:
    path = Path(__file__).with_name("moods.fuzzy")
    language = Language(Mood._fields, ("tempo", "loudness", "articulation", *RULES))
    return Controller.of(parse_rule_base(read_text(path), language, str(path)))
