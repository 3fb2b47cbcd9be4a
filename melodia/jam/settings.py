"""How a jam is set up."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from melodia.chord_symbols import pitch_class
from melodia.errors import MelodiaError, unknown_name
from melodia.jam.band import BAND_PARTS
from melodia.jam.changes import Changes

MODES = ("gaps", "echo", "mirror")
LEAST_TEMPO_BPM, MAX_TEMPO_BPM = 30, 360
MAX_TRADE_BARS = 32
MIDDLE_C = 60


class ControlKeys(NamedTuple):
    """The keys that give orders instead of being learned."""

    save: int
    play_back: int
    bad: int
    good: int
    call: int


@dataclass(frozen=True)
class Settings:
    """With `changes` the two trade turns over a band. Without, the partner plays in the gaps."""

    changes: Changes | None = None
    trade_bars: int = 4
    count_in_bars: int = 0
    mode: str = "gaps"
    tempo_bpm: float = 120
    swing: float = 1  # the first eighth's length over the second's
    wait_beats: float = 2
    is_manual: bool = False  # answer only when called
    split_pitch: int = MIDDLE_C
    keys: ControlKeys | None = ControlKeys(21, 22, 106, 107, 108)  # noqa: RUF009
    channel: int = 1  # as instruments number them
    seed: int = 0

    def __post_init__(self) -> None:
        if self.mode not in MODES:
            raise unknown_name("mode", self.mode, MODES)
        if not LEAST_TEMPO_BPM <= self.tempo_bpm <= MAX_TEMPO_BPM:
            raise MelodiaError(
                f"tempo must be from {LEAST_TEMPO_BPM} to {MAX_TEMPO_BPM} beats a minute, not"
                f" {self.tempo_bpm:g}; a jam takes no factor, as it keeps your notes at their own speed"
            )
        for name, value, lowest, highest in (
            ("bars to trade", self.trade_bars, 1, MAX_TRADE_BARS),
            ("swing", self.swing, 1, 4),
            ("beats to wait", self.wait_beats, 0.5, 32),
            ("channel", self.channel, 1, 16),
        ):
            if not lowest <= value <= highest:
                raise MelodiaError(f"{name} must be from {lowest} to {highest}, not {value:g}")
        if self.changes and (self.mode != "gaps" or self.is_manual):
            raise MelodiaError("--mode and --manual are for playing in the gaps, and do not go with trading")
        if self.changes and self.channel - 1 in (part.channel for part in BAND_PARTS):
            raise MelodiaError(f"the band plays on channel {self.channel}; choose another for the answers")

    @property
    def beat_s(self) -> float:
        """The length of a beat."""
        return 60 / self.tempo_bpm


def read_pitch(typed: str) -> int:
    """A key, as a MIDI number or a name such as C4, which is middle C."""
    match = re.fullmatch(
        r"([0-9]{1,3})|([a-g][#b]?)([0-9])", typed.strip().lower().replace("♯", "#").replace("♭", "b")
    )
    if match and match[1]:
        pitch = int(match[1])
    elif match:  # the sign is added apart, since Cb4 lies in the octave below
        pitch = pitch_class(match[2][0]) + {"#": 1, "b": -1, "": 0}[match[2][1:]] + 12 * (int(match[3]) + 1)
    if not match or pitch > 127:
        raise MelodiaError(f"{typed!r} is not a key; write a name such as C4, or a MIDI number up to 127")
    return pitch


def read_control_keys(typed: str) -> ControlKeys | None:
    """The two lowest and three highest keys of a keyboard such as "C2-C7", or None for "none"."""
    if typed.strip().lower() == "none":
        return None
    ends = [read_pitch(end) for end in re.split(r"[-–,:\s]+", typed.strip())]
    if len(ends) != 2 or ends[1] - ends[0] < 12:
        raise MelodiaError(
            f"keyboard {typed!r} is not understood; write its lowest and highest keys, as in C2-C7"
        )
    return ControlKeys(ends[0], ends[0] + 1, ends[1] - 2, ends[1] - 1, ends[1])
