"""The rule performer: 19 habits of musicians, each with a weight, added up."""

from melodia.rules.catalogue import RULES
from melodia.rules.choosing import choose_rules
from melodia.rules.preset import Preset
from melodia.rules.preset_file import load_preset, save_preset, shipped_presets

__all__ = ["RULES", "Preset", "choose_rules", "load_preset", "save_preset", "shipped_presets"]
