"""Keeping what a jam makes."""

from collections.abc import Callable
from pathlib import Path

from melodia.formats import write
from melodia.jam.engine import Engine
from melodia.jam.partner import Partner
from melodia.jam.repertoire import MemoryFile


class Keeper:
    """Saves the duet and adds to the memory."""

    def __init__(self, partner: Partner, memory: MemoryFile | None) -> None:
        self._partner = partner
        self._memory = memory
        self._saved_events = 0
        self._saved_taste = partner.critic.taste

    def saving(self, engine: Engine | None, out: Path | None) -> Callable[[], None]:
        """A task that saves things as they are now. Any thread may run it, one task at a time."""
        events, taste = self._partner.events_heard, self._partner.critic.taste
        repertoire = self._partner.repertoire

        def save() -> None:
            try:
                if self._memory:
                    self._memory.add(repertoire.last(events - self._saved_events), taste - self._saved_taste)
                    self._saved_events, self._saved_taste = events, taste
            finally:
                if engine and out and (len(engine.duet.player) or len(engine.duet.partner)):
                    write(engine.duet.performance(engine.clock.now_s()), out, fixed_tempo=True)

        return save
