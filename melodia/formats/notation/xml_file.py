"""Parses XML from a plain file or an .mxl archive, fetching nothing and expanding no entities."""

import math
import zlib
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from melodia.errors import MelodiaError

MAX_UNPACKED_BYTES = 128 * 2**20
MAX_ELEMENTS = 5_000_000
MAX_NUMBER = 1e9
_PROLOG_CHUNK_BYTES = 1024


def parse_xml(data: bytes) -> Element:
    """The root element."""
    if data.count(b"<") > 2 * MAX_ELEMENTS or data.count(b"/>") > MAX_ELEMENTS:
        raise MelodiaError(f"more XML elements than the limit of {MAX_ELEMENTS:,}")
    try:
        _refuse_entities(data)
        return ElementTree.fromstring(data)
    except (ElementTree.ParseError, expat.ExpatError, ValueError, LookupError) as error:
        raise MelodiaError(f"not well-formed XML: {error}") from error


def _refuse_entities(data: bytes) -> None:
    """Read up to the root element, since entities can only be declared before it."""

    def refuse(name: str, *_: object) -> None:
        raise MelodiaError(f"declares the XML entity {name[:40]!r}; entities are not read")

    elements = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda name, _: elements.append(name)
    start, size = 0, _PROLOG_CHUNK_BYTES
    while start < len(data) and not elements:
        parser.Parse(data[start : start + size])
        start, size = start + size, size * 2


def unpack_mxl(data: bytes) -> bytes:
    """The score inside a compressed MusicXML file."""
    from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

    def member(name: str) -> bytes:
        entry = archive.getinfo(name)
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise MelodiaError("an .mxl archive must be compressed with deflate")
        if entry.file_size > MAX_UNPACKED_BYTES:
            raise MelodiaError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB")
        with archive.open(entry) as file:
            return file.read(entry.file_size)

    try:
        with ZipFile(BytesIO(data)) as archive:
            names = archive.namelist()
            listed = []
            if "META-INF/container.xml" in names:
                container = parse_xml(member("META-INF/container.xml"))
                listed = [root.get("full-path", "") for root in container.iterfind(".//{*}rootfile")]
            scores = [name for name in listed[:1] if name in names] or [
                name
                for name in names
                if Path(name).suffix.lower() in (".xml", ".musicxml")
                and not name.startswith(("META-INF", "__MACOSX"))
            ]
            if not scores:
                raise MelodiaError("the archive holds no MusicXML file")
            return member(scores[0])
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        raise MelodiaError("the .mxl archive is damaged or locked with a password") from error


def number(text: str | None, what: str, default: float = 0.0) -> float:
    """The number in an element or attribute, or the default if it is missing or empty."""
    if not text or text.isspace():
        return default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= MAX_NUMBER:
        raise MelodiaError(f"{what} must be a number, not {text.strip()[:20]!r}")
    return value
