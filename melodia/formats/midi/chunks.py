"""Finding the header and the tracks in a MIDI file, whatever is wrapped around them or wrongly counted."""

import struct
from typing import NamedTuple

from melodia.errors import MelodiaError
from melodia.formats.midi.codes import END_OF_TRACK_BYTES

MAX_TRACKS = 4096
MOST_UNKNOWN_CHUNKS = 64  # in a row; past them, the next track is searched for
MAX_WRAPPER_BYTES = 4096  # RIFF takes 20 and MacBinary 128


class Chunks(NamedTuple):
    """A file's header fields and the bytes of each track."""

    file_type: int
    division: int
    tracks: list[bytes]


def split_chunks(data: bytes, notices: list[str]) -> Chunks:
    """Split a file. Unknown chunks, wrappers and trailing bytes are passed over."""
    header = data.find(b"MThd", 0, MAX_WRAPPER_BYTES)
    if header < 0:
        raise MelodiaError(
            "not a Standard MIDI file: " + ("it has no MThd header" if data else "it is empty")
        )
    if len(data) < header + 14:
        raise MelodiaError("the file is incomplete: it stops inside its header")
    file_type, promised, division = struct.unpack_from(">HHH", data, header + 8)

    tracks: list[bytes] = []
    end = header + 14
    while (start := _next_track(data, end)) >= 0:
        if len(tracks) == MAX_TRACKS:
            raise MelodiaError(f"more tracks than the limit of {MAX_TRACKS:,}")
        stated_end = start + int.from_bytes(data[start - 4 : start])
        end = _track_end(data, start, stated_end)
        tracks.append(data[start:end])
        lacks_only_its_end = len(tracks) >= promised and stated_end - end <= 1 + len(END_OF_TRACK_BYTES)
        if end == len(data) < stated_end and not (
            tracks[-1].endswith(END_OF_TRACK_BYTES) or lacks_only_its_end
        ):
            raise _incomplete(len(tracks), promised)
        if end != stated_end:
            notices.append(f"track {len(tracks)} states a wrong length; read it to its real end")

    stops_in_chunk_header = 0 < len(data) - end < 8 and b"MTrk".startswith(data[end : end + 4])
    if not tracks or (len(tracks) < promised and stops_in_chunk_header):
        raise _incomplete(len(tracks) + 1, promised)
    if len(tracks) != promised:
        notices.append(f"the header counts {promised} tracks but the file holds {len(tracks)}; read those")
    return Chunks(file_type, division, tracks)


def _incomplete(track: int, promised: int) -> MelodiaError:
    return MelodiaError(f"the file is incomplete: it stops in track {track} of {max(track, promised)}")


def _next_track(data: bytes, place: int) -> int:
    """Where the events of the next track start, or -1."""
    for _ in range(MOST_UNKNOWN_CHUNKS):
        if not data[place : place + 4].isalnum() or data.startswith((b"MTrk", b"MThd"), place):
            break
        after_unknown_chunk = place + 8 + int.from_bytes(data[place + 4 : place + 8])
        if after_unknown_chunk > len(data):
            break
        place = after_unknown_chunk
    found = data.find(b"MTrk", place, len(data) - 4)
    return found + 8 if found >= 0 else -1


def _track_end(data: bytes, start: int, stated_end: int) -> int:
    """The stated end if the bytes around it bear it out, else the last end-of-track before the next track."""
    if data.startswith(b"MTrk", stated_end):
        return stated_end
    following = data.find(b"MTrk", start)
    limit = following if following >= 0 else len(data)
    if stated_end <= limit and data.endswith(END_OF_TRACK_BYTES, start, stated_end):
        return stated_end
    marked = data.rfind(END_OF_TRACK_BYTES, start, limit)
    if marked >= 0:
        return marked + len(END_OF_TRACK_BYTES)
    return limit if following >= 0 else min(stated_end, limit)
