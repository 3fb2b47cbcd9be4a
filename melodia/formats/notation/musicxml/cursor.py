"""The place in a MusicXML bar, which notes, <backup> and <forward> move."""

from melodia.notes import POSITION_DECIMALS


class Cursor:
    """Follows a file's own count, which rounds tuplets, and knows the exact place that it stands for."""

    def __init__(self) -> None:
        self.at = 0.0  # quarters from the start of the bar
        self.reach = 0.0  # the furthest so far
        self.overshoot = 0.0  # how far the latest backup went past the start of the bar
        self._counted = 0.0
        self._exact_places: dict[float, float] = {}

    def advance(self, counted_quarters: float, exact_quarters: float) -> None:
        """Go past a note."""
        if counted_quarters < 0:  # a fault of some exports, whose backups still count on it
            self.move(counted_quarters)
            return
        self.at += exact_quarters
        self._counted += counted_quarters
        self._exact_places[round(self._counted, POSITION_DECIMALS)] = self.at
        self.reach = max(self.reach, self.at)

    def move(self, counted_quarters: float) -> None:
        """Go back or forward without a note."""
        counted = self._counted + counted_quarters
        if counted > self.reach:  # an export that backs up too far comes forward by as much
            counted -= self.overshoot
        self._counted, self.overshoot = max(counted, 0.0), max(-round(counted, POSITION_DECIMALS), 0.0)
        self.at = self._exact_places.get(round(self._counted, POSITION_DECIMALS), self._counted)
        self.reach = max(self.reach, self.at)
