"""Files that are too large, that ask for too much, or that are damaged."""

import random
import re
import sys
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from melodia.errors import MelodiaError
from melodia.files import MAX_FILE_BYTES
from melodia.formats import read_score
from melodia.formats.notation import kern, limits, xml_file
from melodia.formats.notation.mei import controls
from tests.formats.notation import test_kern, test_musicxml
from tests.formats.notation.musicxml import PIANO, attributes, document, note, tune

NOTE = '<note pname="c" oct="4" dur="4"/>'
MEI_BAR = """<measure right="rptend"><staff n="1"><layer><tuplet num="3" numbase="2">
<note xml:id="a" pname="c" oct="4" dur="8" dots="1" tie="i"/><note pname="c" oct="4" dur="8" grace="acc"/>
<bTrem unitdur="16"><chord dur="4"><note xml:id="b" pname="g" oct="5" accid="s"/></chord></bTrem></tuplet>
<meterSig count="3" unit="8"/><keySig sig="2f"/></layer></staff><gliss startid="#a" endid="#b"/>
<tempo mm="60" mm.unit="2"/><trill staff="1" tstamp="1"/><caesura staff="1" tstamp="2"/>
<hairpin staff="1" tstamp="1" tstamp2="1m+2"/><pedal func="sostenuto" tstamp="1"/></measure>"""


def mei(music):
    return f"<mei><music><score>{music}</score></music></mei>"


def mei_bar(layer, signs=""):
    return f'<measure><staff n="1"><layer>{layer}</layer></staff>{signs}</measure>'


def piano(*bars):
    return document((PIANO, bars))


def repeat(times):
    return f'<barline><repeat direction="backward" times="{times}"/></barline>'


@pytest.fixture
def read(tmp_path):
    def read(suffix, text, encoding="utf-8"):
        path = tmp_path / f"piece{suffix}"
        path.write_text(text, encoding)
        return read_score(path)

    return read


@pytest.fixture(scope="module")
def reached():
    """Every file that Python opens and every use of a socket, as the tests of this module go on."""
    log, is_on = [], True

    def hook(event, details):
        if is_on and event.startswith(("open", "socket.", "urllib.")):
            log.append(f"{event} {details[0]}")

    sys.addaudithook(hook)
    yield log
    is_on = False


TITLED = {
    ".xml": "<score-partwise><movement-title>a&x;b</movement-title></score-partwise>",
    ".mei": "<mei><meiHead><fileDesc><titleStmt><title>a&x;b</title></titleStmt></fileDesc></meiHead>"
    "<music><score/></music></mei>",
}
DOUBLINGS = "".join(f'<!ENTITY x{n} "&x{n + 1};&x{n + 1};">' for n in range(40))


@pytest.mark.parametrize("suffix", TITLED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "declaration",
    [
        '<!ENTITY x SYSTEM "{other}">',
        '<!ENTITY % outside SYSTEM "{other}"> %outside;',
        f'<!ENTITY x "&x0;">{DOUBLINGS}<!ENTITY x40 "ha">',
        '<!ATTLIST note color CDATA "copied into every note">',
    ],
    ids=["file", "parameter", "doubling", "default"],
)
def test_declarations_that_fetch_or_multiply_are_refused(
    read, tmp_path, reached, suffix, encoding, declaration
):
    other = (tmp_path / "other.txt").as_uri()
    reached.clear()
    with pytest.raises(MelodiaError, match="entities are not read"):
        read(suffix, f"<!DOCTYPE a [{declaration.format(other=other)}]>{TITLED[suffix]}", encoding)
    assert not any("other.txt" in line for line in reached)


@pytest.mark.parametrize("suffix", TITLED)
def test_a_dtd_is_not_opened_and_its_entities_stand_for_nothing(read, tmp_path, reached, suffix):
    dtd = tmp_path / "other.dtd"
    dtd.write_text('<!ENTITY x "secret">')
    reached.clear()

    assert read(suffix, f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}" []>{TITLED[suffix]}').title == "ab"
    assert any(f"piece{suffix}" in line for line in reached)
    assert not any("other.dtd" in line or not line.startswith("open") for line in reached)


def test_a_namespace_is_not_copied_into_the_tags():
    root = xml_file.parse_xml(b'<m:mei xmlns:m="urn:one" xmlns="urn:two"><m:music/><body/></m:mei>')
    assert [element.tag for element in root.iter()] == ["mei", "music", "body"]


@pytest.mark.parametrize("suffix", [".xml", ".mxl", ".mei", ".krn"])
def test_a_large_file_is_refused(tmp_path, suffix):
    path = tmp_path / f"piece{suffix}"
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(MelodiaError, match="larger than the limit of 64 MB"):
        read_score(path)


@pytest.mark.parametrize(("stated_bytes", "message"), [(2**27 + 1, "limit of 128 MB"), (100, "damaged")])
def test_an_archive_is_never_unpacked_past_the_limit_or_its_stated_size(tmp_path, stated_bytes, message):
    path = tmp_path / "piece.mxl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("s.xml", piano(tune("C")))
        packed.getinfo("s.xml").file_size = stated_bytes
    with pytest.raises(MelodiaError, match=message):
        read_score(path)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".xml", piano("<a>" * 98 + "</a>" * 98), "nested deeper than the limit of 100"),
        (".mei", mei_bar("<beam>" * 5000 + "</beam>" * 5000), "nested deeper than the limit of 100"),
        (".xml", piano(tune("C") + repeat(1001)), "limit of 1,000 times"),
        (".xml", piano(tune("C " * 1001) + repeat(1000)), "with its repeats.* 1,000,000 notes"),
        (".krn", f"**kern\n*>[{'A,' * 1000}A]\n*>A\n" + "4c\n" * 1000, "with its repeats.* 1,000,000 notes"),
        (".xml", piano(note("C", 10**8)), "limit of 2,000,000 quarter notes"),
        (".xml", piano(note("C", 10**6, signs="<ornaments><trill-mark/></ornaments>")), "1,000,000 notes"),
        (".xml", piano(note("C", 10**6, signs="<ornaments><tremolo/></ornaments>")), "1,000,000 notes"),
        (".mei", mei(mei_bar('<multiRest num="200001"/>')), "more bars than the limit of 200,000"),
        (".xml", document(*[(PIANO, [])] * 257), "more parts than the limit of 256"),
        (
            ".mei",
            mei("".join(f'<staffDef n="{n}"/>' for n in range(257))),
            "more parts than the limit of 256",
        ),
        (".krn", "**kern\t" * 257, "more spines than the limit of 256"),
    ],
    ids=lambda value: value[-24:],
)
def test_small_files_that_ask_for_too_much(read, suffix, text, message):
    with pytest.raises(MelodiaError, match=f"piece{suffix}.*{message}"):
        read(suffix, text)


@pytest.mark.parametrize(
    ("module", "limit", "suffix", "text"),
    [
        (limits, "MAX_NOTES", ".xml", piano(note("C", "unread") * 11)),
        (limits, "MAX_NOTES", ".mei", mei(mei_bar("<note/>" * 11))),
        (limits, "MAX_NOTES", ".krn", "**kern\nunread\n" + "4c\n" * 11),
        (limits, "MAX_NOTES", ".mei", mei(mei_bar(NOTE * 6) + mei_bar("<mRpt/>"))),
        (limits, "MAX_BARS", ".xml", piano(*[note("C", "unread")] * 11)),
        (limits, "MAX_BARS", ".krn", "**kern\n" + "4c\n=\n" * 11),
        (xml_file, "MAX_ELEMENTS", ".xml", "<a>" * 11),
        (kern, "MAX_CELLS", ".krn", "**kern\n" + ".\n" * 11),
        (controls, "MAX_NOTES_REACHED", ".mei", mei(mei_bar(NOTE, '<fermata staff="1"/>' * 11))),
    ],
    ids=lambda value: str(value)[:17],
)
def test_large_counts_are_refused_before_the_work(read, monkeypatch, module, limit, suffix, text):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(MelodiaError, match=r"than the limit of 10$"):
        read(suffix, text)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".xml", piano(attributes() + tune("C D"), "".join(test_musicxml.SNIPPETS))),
        (".mei", mei(MEI_BAR * 2)),
        (".krn", re.sub("  +", "\t", test_kern.MINUET)),
    ],
    ids=["xml", "mei", "krn"],
)
def test_changed_values_give_a_playable_score_or_a_clear_error(read, suffix, text):
    chance, scores = random.Random(1), []
    values = [match.span() for match in re.finditer(r"\d+|(?<=\")\w+(?=\")", text)]
    for _ in range(100):
        changed = text
        for start, stop in sorted(chance.sample(values, 2), reverse=True):
            value = chance.choice(["", "0", "1", "-3", "7", "999", "1e-9", "1e30", "nan", "x", "²"])
            changed = changed[:start] + value + changed[stop:]
        with suppress(MelodiaError):
            scores.append(read(suffix, changed))

    assert len(scores) > 10
    for score in scores:
        assert (score.notes.sounding_end_quarters >= score.notes.sounding_onset_quarters).all()
        assert np.isfinite(score.notes.level_db).all()
        assert (np.diff(score.tempo.seconds) > 0).all()
