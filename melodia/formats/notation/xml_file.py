"""Parses XML from a plain file or an .mxl archive, fetching nothing and expanding no entities."""

import math
import zlib
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from melodia.errors import MelodiaError

MAX_UNPACKED_BYTES = 128 * 2**20
MAX_ELEMENTS = 5_000_000
MAX_NESTING = 100
MAX_NUMBER = 1e9


def parse_xml(data: bytes) -> Element:
    """The root element. Tags have no namespace, and the tree is never much larger than the file.

    Expat is used directly because ElementTree's parser cannot refuse declarations, and copies a namespace's
    address, however long, into every tag. Expat itself opens no file and no connection.
    """
    if data.count(b"<") - data.count(b"</") > MAX_ELEMENTS:
        raise MelodiaError(f"more XML elements than the limit of {MAX_ELEMENTS:,}")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise MelodiaError(f"not well-formed XML: {error}") from error
    root = builder.close()
    _check_nesting(root)
    if ":" in root.tag:
        for element in root.iter():
            element.tag = element.tag.rpartition(":")[2]
    return root


def _refuse_declaration(name: str, *_: object) -> None:
    raise MelodiaError(f"its DOCTYPE declares {name[:40]!r}; attribute lists and entities are not read")


def _check_nesting(root: Element) -> None:
    parents = [root]
    for _ in range(MAX_NESTING - 1):
        parents = [child for parent in parents for child in parent[:] if len(child)]
    if parents:
        raise MelodiaError(f"elements are nested deeper than the limit of {MAX_NESTING}")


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
                listed = [root.get("full-path", "") for root in container.iter("rootfile")]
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


@lru_cache(maxsize=1024)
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
