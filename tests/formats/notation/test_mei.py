import pytest
from numpy.testing import assert_allclose

from melodia.errors import MelodiaError
from melodia.formats.notation.mei import read_mei
from melodia.notes import Mark

PIANO = """<scoreDef meter.count="4" meter.unit="4" key.sig="1s"><staffGrp symbol="brace">
<staffDef n="1"/><staffDef n="2"/></staffGrp></scoreDef>"""


def note(name, value=4, more=""):
    return f'<note pname="{name}" oct="4" dur="{value}" {more}/>'


def measure(layer, controls="", more=""):
    return f'<measure n="7" {more}><staff n="1"><layer>{layer}</layer></staff>{controls}</measure>'


@pytest.fixture
def read(tmp_path):
    def read(*measures, definition=PIANO):
        path = tmp_path / "piece.mei"
        score = f"<score>{definition}<section>{''.join(measures)}</section></score>"
        music = f"<music><body><mdiv>{score}</mdiv></body></music>"
        path.write_text(f'<mei xmlns="http://www.music-encoding.org/ns/mei">{music}</mei>')
        return read_mei(path)

    return read


def test_accidentals_come_from_the_key_the_bar_and_a_tie(read):
    first = note("f") + note("c", more='accid="s"') + note("f", more='accid="n"') + note("c", more='tie="i"')
    notes = read(measure(first), measure(note("c", more='tie="t"') + note("c") + note("f", 2))).notes

    assert notes.pitch.tolist() == [66, 61, 65, 61, 60, 66]
    assert notes.duration_quarters.tolist() == [1, 1, 1, 2, 1, 2]


def test_tuplets_chords_dots_and_graces(read):
    triplet = f'<tuplet num="3" numbase="2"><beam>{note("c", 8) * 3}</beam></tuplet>'
    chord = '<chord dur="2" dots="1" artic="stacc"><note pname="e" oct="4"/><note pname="g" oct="4"/></chord>'
    notes = read(measure(triplet + note("a", 8, 'grace="unacc"') + chord)).notes

    assert_allclose(notes.onset_quarters, [0, 1 / 3, 2 / 3, 1, 1, 1], atol=1e-6)
    assert notes.duration_quarters[3:].tolist() == [3, 3, 0]
    assert notes.marks[3:].tolist() == [Mark.STACCATO, Mark.STACCATO, Mark.GRACE]


def test_signs_point_at_notes_or_at_beats(read):
    layer = note("c", more='xml:id="a"') + note("d") + note("e", more='xml:id="b"') + note("g")
    controls = """<slur startid="#a" endid="#b"/><tempo mm="45" mm.unit="2"/>
    <dynam staff="1" tstamp="1">p</dynam><hairpin staff="1" form="cres" tstamp="1" tstamp2="0m+4"/>
    <dynam staff="1" tstamp="4">f</dynam><mordent staff="1" tstamp="4" form="lower" accidlower="n"/>
    <octave staff="1" tstamp="2" tstamp2="0m+2" dis="8" dis.place="above"/><harm tstamp="3">Em</harm>"""
    score = read(measure(layer, controls))
    notes = score.notes.take(score.notes.is_main)

    assert notes.pitch.tolist() == [60, 74, 64, 67]
    assert notes.level_db.tolist() == [-2.5, 0, 2.5, 5]
    assert notes.has(Mark.SLURRED).tolist() == [True, True, False, False]
    assert score.notes.pitch[score.notes.has(Mark.ORNAMENT)].tolist() == [65, 67]
    assert score.tempo.tempo_at(0) == pytest.approx(90)
    assert score.chords == ((2, 4, (0, 3, 7)),)


def test_endings_bars_of_rest_and_repeated_bars(read):
    notes = read(
        measure(note("c", 1)),
        '<ending n="1">' + measure('<multiRest num="2"/>', more='right="rptend"') + "</ending>",
        f'<ending n="2">{measure(note("e", 1))}</ending>',
        measure("<mRpt/>"),
    ).notes
    assert (notes.pitch.tolist(), notes.onset_quarters.tolist()) == ([60, 60, 64, 64], [0, 12, 16, 20])


def test_an_expansion_gives_the_order(read):
    sections = [f'<section xml:id="{name}">{measure(note(name, 1))}</section>' for name in "ab"]
    assert read('<expansion plist="#a #b #a"/>', *sections).notes.pitch.tolist() == [69, 71, 69]


def test_one_reading_of_an_editorial_choice_is_played(read):
    choice = f"<choice><sic>{note('c')}</sic><corr>{note('d')}</corr></choice><del>{note('e')}</del>"
    assert read(measure(choice)).notes.pitch.tolist() == [62]


def test_a_transposing_instrument(read):
    horn = (
        '<staffDef n="1" trans.semi="-7" trans.diat="-4"><label>Horn in F</label><keySig sig="0"/></staffDef>'
    )
    score = read(measure(note("g")), definition=f"<scoreDef><staffGrp>{horn}</staffGrp></scoreDef>")
    assert (score.notes.pitch.tolist(), score.keys[0].sharps, score.parts[0].program) == ([60], -1, 60)


@pytest.mark.parametrize(
    ("layer", "message"),
    [(note("h"), "bar '7': a note's pname"), ("<beatRpt/>", "write its notes out")],
)
def test_bad_files(read, layer, message):
    with pytest.raises(MelodiaError, match=f"piece.mei: .*{message}"):
        read(measure(layer))


def test_three_pedals_and_no_chord(read):
    controls = """<tempo mm="60"/><pedal dir="down" tstamp="1" tstamp2="4"/><harm tstamp="2">N.C.</harm>
    <pedal func="sostenuto" dir="down" tstamp="1"/><pedal func="sostenuto" dir="up" tstamp="3"/>
    <pedal func="soft" dir="down" tstamp="2" tstamp2="4"/>"""
    score = read(measure(note("c") * 4, controls))

    assert score.pedal.onset_quarters.tolist() == [0, 3]
    assert [(place, *data[1:]) for place, _, data in score.events] == [
        (0.05, 66, 127),
        (1, 67, 127),
        (2, 66, 0),
        (3, 67, 0),
    ]
    assert score.chords == ((1, 0, ()),)


@pytest.mark.parametrize("place", ['startid="#a"', 'staff="1" tstamp="2.5"', 'staff="1" tstamp="3"'])
def test_breaths_and_caesuras_follow_a_note_or_a_beat(read, place):
    layer = note("c", 2, 'xml:id="a"') + note("d", 2)
    breath, caesura = (
        read(measure(layer, f'<tempo mm="60"/><{tag} {place}/>')) for tag in ("breath", "caesura")
    )

    assert_allclose(breath.notes.sounding_end_quarters, [1.8, 4])
    assert_allclose(caesura.tempo.to_seconds([1, 2, 4]), [1, 2.5, 4.5])


@pytest.mark.parametrize(
    ("first", "goal", "control"),
    [('xml:id="a"', 'xml:id="b"', '<gliss startid="#a" endid="#b"/>'), ('gliss="i"', 'gliss="t"', "")],
)
def test_glissando(read, first, goal, control):
    notes = read(measure(note("c", more=first) + note("g", more=goal), control)).notes
    assert notes.pitch.tolist() == [60, 62, 64, 65, 67]


def test_tuplet_spans_and_signs_as_children(read):
    sharp = '<note xml:id="a" pname="c" oct="4" dur="4"><accid accid="s"/><artic artic="stacc"/></note>'
    layer = sharp + note("d") + note("e", more='xml:id="b"') + note("g", 2)
    notes = read(measure(layer, '<tupletSpan num="3" numbase="2" startid="#a" endid="#b"/>')).notes

    assert_allclose(notes.end_quarters, [2 / 3, 4 / 3, 2, 4], atol=1e-6)
    assert (notes.pitch[0], notes.marks[0]) == (61, Mark.STACCATO)
