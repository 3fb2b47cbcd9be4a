"""Instruments with limits, such as a player piano, and fitting a performance to them."""

from melodia.devices.device import Device
from melodia.devices.profile import load_device

__all__ = ["Device", "load_device"]
