"""Writing a performance to a file, within a device's limits if one is named."""

from pathlib import Path
from typing import TYPE_CHECKING

from melodia import formats
from melodia.performance import Performance

if TYPE_CHECKING:
    from melodia.devices import Device


def write(
    performance: Performance,
    path: str | Path,
    *,
    fixed_tempo: bool = False,
    device: "Device | str | Path | None" = None,
    soundfont: str | Path | None = None,
) -> formats.Written:
    """Write a performance in the format of the path's suffix. `device` may be a profile's name or file."""
    if isinstance(device, str | Path):
        from melodia.devices import load_device

        device = load_device(device)
    return formats.write(
        device.adapt(performance) if device else performance,
        path,
        fixed_tempo=fixed_tempo or bool(device and device.fixed_tempo),
        single_track=bool(device and device.single_track),
        soundfont=None if soundfont is None else Path(soundfont),
    )
