"""The sizes of a notated score beyond which it is refused. Readers check them before the work."""

from melodia.errors import MelodiaError
from melodia.score import MAX_BARS, MAX_NOTES

MAX_PARTS = 256
MOST_STAVES = 8  # of a part; any further ones count as the last


def check_size(*, parts: int = 0, bars: int = 0, notes: int = 0, played_notes: int = 0) -> None:
    """Raise if a count is over its limit."""
    if parts > MAX_PARTS:
        raise MelodiaError(f"more parts than the limit of {MAX_PARTS}")
    if bars > MAX_BARS:
        raise MelodiaError(f"more bars than the limit of {MAX_BARS:,}")
    if notes > MAX_NOTES:
        raise MelodiaError(f"more notes than the limit of {MAX_NOTES:,}")
    if played_notes > MAX_NOTES:
        raise MelodiaError(f"with its ornaments, longer than the limit of {MAX_NOTES:,} notes")
