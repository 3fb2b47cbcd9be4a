"""An improvising partner that learns a player's style and answers it."""

from melodia.jam.changes import read_changes
from melodia.jam.engine import Engine
from melodia.jam.generator import evaluate
from melodia.jam.keeper import Keeper
from melodia.jam.live_session import PortNames, WithoutOwnEcho, jam_live, jam_over_ports, warm_up
from melodia.jam.model import load_model
from melodia.jam.partner import Partner
from melodia.jam.repertoire import MemoryFile, Remembered, data_folder
from melodia.jam.rewards import DEFAULT_REWARDS_FILE, read_rewards
from melodia.jam.session import jam_with_take, stated_tempo_bpm, summary
from melodia.jam.settings import Settings, read_control_keys, read_pitch
from melodia.jam.solo_files import files_in, read_solos
from melodia.jam.tunes import recital

__all__ = [
    "DEFAULT_REWARDS_FILE",
    "Engine",
    "Keeper",
    "MemoryFile",
    "Partner",
    "PortNames",
    "Remembered",
    "Settings",
    "WithoutOwnEcho",
    "data_folder",
    "evaluate",
    "files_in",
    "jam_live",
    "jam_over_ports",
    "jam_with_take",
    "load_model",
    "read_changes",
    "read_control_keys",
    "read_pitch",
    "read_rewards",
    "read_solos",
    "recital",
    "stated_tempo_bpm",
    "summary",
    "warm_up",
]
