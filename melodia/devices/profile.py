"""Reading a device profile: a TOML file whose settings are the fields of Device."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from melodia.devices.device import Device
from melodia.errors import MelodiaError, unknown_name
from melodia.files import locate
from melodia.toml_file import read_toml

VERSION = 1
PROFILES = Path(__file__).parent / "profiles"

_SWITCHES = ("single_track", "fixed_tempo")
_WHOLE_RANGES = {"piano_channel": (1, 16), "lowest_key": (0, 127), "highest_key": (0, 127)}
_LONGEST_MS = 10_000


def load_device(name_or_path: str | Path) -> Device:
    """A user's profile, or else the shipped one of that name."""
    path = locate(name_or_path, "device", str(PROFILES), ".toml")
    settings = read_toml(path)
    try:
        return _device(path.stem, settings)
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error


def _device(name: str, written: dict[str, Any]) -> Device:
    settings = {key.strip().lower().replace("-", "_"): value for key, value in written.items()}
    if len(settings) < len(written):
        raise MelodiaError("a setting is given twice, in two spellings")
    version = settings.pop("version", VERSION)
    if str(version) != str(VERSION):
        raise MelodiaError(f"profile version {version!r:.40} cannot be read: this melodia reads {VERSION}")
    if not settings:
        raise MelodiaError("the profile has no settings, so it would limit nothing")
    device = Device(name, **{key: _checked(key, value) for key, value in settings.items()})
    if device.highest_key - device.lowest_key < 11:
        raise MelodiaError("lowest_key to highest_key must span at least 12 keys")
    if not device.fixed_tempo and (device.least_note_ms or device.least_release_ms or device.least_pedal_ms):
        raise MelodiaError("least times need fixed_tempo = true: under a tempo map, a tick can outlast them")
    return device


def _checked(key: str, value: Any) -> Any:
    if key not in Device._fields[1:]:
        raise unknown_name("setting", key, Device._fields[1:])
    if key == "velocity_curve":
        return _curve(value)
    if key in _SWITCHES:
        is_valid, expected = isinstance(value, bool), "true or false"
    elif key in _WHOLE_RANGES:
        low, high = _WHOLE_RANGES[key]
        is_valid, expected = type(value) is int and low <= value <= high, f"a whole number, {low} to {high}"
    else:
        is_valid, expected = _is_between(value, 0, _LONGEST_MS), f"a number from 0 to {_LONGEST_MS}"
    if not is_valid:
        raise MelodiaError(f"{key} must be {expected}, got {value!r:.40}")
    return value


def _curve(points: Any) -> tuple[tuple[float, float], ...]:
    if not isinstance(points, list) or len(points) < 2:
        raise MelodiaError("velocity_curve needs two or more points, such as [[-15, 25], [15, 100]]")
    for point in points:
        is_pair = isinstance(point, list) and len(point) == 2
        if not (is_pair and _is_between(point[0], -200, 200) and _is_between(point[1], 1, 127)):
            raise MelodiaError(f"velocity_curve: {point!r:.40} is not [dB, velocity from 1 to 127]")
    curve = sorted((float(level_db), float(velocity)) for level_db, velocity in points)
    for (low_db, low_velocity), (high_db, high_velocity) in pairwise(curve):
        if low_db == high_db or low_velocity > high_velocity:
            raise MelodiaError(f"velocity_curve must rise, but does not from {low_db:g} to {high_db:g} dB")
    return tuple(curve)


def _is_between(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high
