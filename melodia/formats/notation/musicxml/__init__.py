"""Reads MusicXML: plain or compressed, partwise or timewise."""

from pathlib import Path
from xml.etree.ElementTree import Element

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.files import read_bytes
from melodia.formats.notation.limits import check_size
from melodia.formats.notation.musicxml.instruments import instrument_of
from melodia.formats.notation.musicxml.part import PartReader
from melodia.formats.notation.realise import realise
from melodia.formats.notation.written import Bar, Sheet, plain_line, written_metres
from melodia.formats.notation.xml_file import parse_xml, unpack_mxl
from melodia.score import Part, Score

ROUNDING_QUARTERS = 0.03  # under a 128th note


@collector_paused()
def read_musicxml(path: Path) -> Score:
    """The score in a .musicxml, .xml or .mxl file, with its repeats unfolded and its signs played out."""
    data = read_bytes(path)
    try:
        return realise(_sheet(parse_xml(unpack_mxl(data) if data.startswith(b"PK") else data)))
    except MelodiaError as error:
        raise MelodiaError(f"{path}: {error}") from error


def _sheet(root: Element) -> Sheet:
    check_size(notes=sum(1 for _ in root.iter("pitch")))
    measures = _measures_by_part(root)
    listed = {entry.get("id", ""): entry for entry in root.iterfind("part-list/score-part")}
    instruments = [instrument_of(listed.get(name, Element("score-part"))) for name in measures]
    # A cue shows another player's notes. Where a pianist is alone, small notes are a cadenza.
    plays_cues = all(instrument.part.is_piano and not instrument.drum_keys for instrument in instruments)
    bars = [Bar() for _ in range(max(map(len, measures.values()), default=0))]
    parts: list[Part] = []
    notices: list[str] = []
    note_count = 0
    for index, (instrument, own) in enumerate(zip(instruments, measures.values(), strict=True)):
        reader = PartReader(index, instrument, plays_cues=plays_cues)
        for bar, (label, measure) in zip(bars, own, strict=False):
            try:
                note_count += reader.read(measure, bar)
                check_size(notes=note_count)  # bar repeats add to those in the file
            except MelodiaError as error:
                raise MelodiaError(f"part {index + 1}, bar {label[:12]!r}: {error}") from error
        parts.append(instrument.part)
        notices += reader.notices
    _settle_lengths(bars)
    return Sheet(bars, tuple(parts) or (Part(),), _title(root), tuple(dict.fromkeys(notices)))


def _measures_by_part(root: Element) -> dict[str, list[tuple[str, Element]]]:
    """Each part's bars, as the printed number and the element that holds the music."""
    measures: dict[str, list[tuple[str, Element]]] = {}
    if root.tag == "score-partwise":
        for part in root.iterfind("part"):
            name = part.get("id", "")
            own = [(measure.get("number", ""), measure) for measure in part.iterfind("measure")]
            measures[f"{name} {len(measures)}" if name in measures else name] = own
            check_size(parts=len(measures), bars=len(own))
    elif root.tag == "score-timewise":
        for index, measure in enumerate(root.iterfind("measure")):
            for part in measure.iterfind("part"):
                own = measures.setdefault(part.get("id", ""), [])
                check_size(parts=len(measures), bars=index + 1)
                own += [("", Element("part"))] * (index - len(own)) + [(measure.get("number", ""), part)]
    else:
        name = root.tag[:40]
        advice = "; name an MEI file .mei" if name == "mei" else ""
        raise MelodiaError(f"not a MusicXML score: its root element is <{name}>{advice}")
    return measures


def _settle_lengths(bars: list[Bar]) -> None:
    """A bar that is empty, or that only rounding keeps from it, has the length of its metre."""
    for bar, (beats, beat_unit) in zip(bars, written_metres(bars), strict=True):
        full = 4 * beats / beat_unit
        if not (bar.length_quarters or bar.notes) or abs(bar.length_quarters - full) < ROUNDING_QUARTERS:
            bar.length_quarters = full


def _title(root: Element) -> str:
    credited = [
        c.findtext("credit-words") for c in root.iterfind("credit") if c.findtext("credit-type") == "title"
    ]
    named = [root.findtext("work/work-title"), root.findtext("movement-title")]
    titles = [plain_line(text) for text in (named if any(named) else credited[:1]) if text]
    return ": ".join(dict.fromkeys(filter(None, titles)))
