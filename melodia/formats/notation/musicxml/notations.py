"""The signs attached to a MusicXML note: ties, slurs, glissandi, articulations and ornaments."""

from xml.etree.ElementTree import Element

from melodia.formats.notation.written import LETTERS, Figure, Note, Ornament, pitch_of, semitones_to_neighbour
from melodia.formats.notation.xml_file import number
from melodia.notes import Mark

_MARKS = {
    "staccato": Mark.STACCATO,
    "staccatissimo": Mark.STACCATO,
    "spiccato": Mark.STACCATO,
    "tenuto": Mark.TENUTO,
    "detached-legato": Mark.STACCATO | Mark.TENUTO,
    "accent": Mark.ACCENT,
    "strong-accent": Mark.ACCENT,
    "fermata": Mark.FERMATA,
    "arpeggiate": Mark.ARPEGGIO,
}
_FIGURES = {
    "trill-mark": Figure.TRILL,
    "shake": Figure.TRILL,
    "mordent": Figure.MORDENT,
    "inverted-mordent": Figure.INVERTED_MORDENT,
    "turn": Figure.TURN,
    "vertical-turn": Figure.TURN,
    "haydn": Figure.TURN,
    "inverted-turn": Figure.INVERTED_TURN,
    "inverted-vertical-turn": Figure.INVERTED_TURN,
    "delayed-turn": Figure.DELAYED_TURN,
    "delayed-inverted-turn": Figure.DELAYED_INVERTED_TURN,
}
_TREMOLOS = {"start": Figure.TREMOLO_FIRST, "stop": Figure.TREMOLO_SECOND}
_ALTERS = {"flat-flat": -2, "flat": -1, "natural": 0, "sharp": 1, "double-sharp": 2, "sharp-sharp": 2}
_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
TYPE_QUARTERS = {name: 16 / 2**halvings for halvings, name in enumerate(_TYPES)}


def with_notations(note: Note, element: Element) -> Note:
    """The note with the signs in its <notations>."""
    marks, rolls_down = 0, False
    starts_tie, ends_tie = note.starts_tie, note.ends_tie
    slurs: dict[str | None, list[int]] = {"start": [], "stop": []}
    glissandi: dict[str | None, int] = {}
    ornaments: list[Element] = []
    for notations in element.findall("notations"):
        for sign in notations:
            tag, kind = sign.tag, sign.get("type")
            if tag == "slur":
                slurs.get(kind, []).append(int(number(sign.get("number"), "a slur's number", 1)))
            elif tag in ("glissando", "slide"):
                glissandi[kind] = int(number(sign.get("number"), "a glissando's number", 1))
            elif tag == "tied":
                starts_tie, ends_tie = starts_tie or kind == "start", ends_tie or kind == "stop"
            elif tag == "ornaments":
                ornaments += sign
            else:
                rolls_down = rolls_down or sign.get("direction") == "down"
                for articulation in sign if tag == "articulations" else (sign,):
                    marks |= int(_MARKS.get(articulation.tag, 0))
    return note._replace(
        marks=marks,
        starts_tie=starts_tie,
        ends_tie=ends_tie,
        starts_slurs=tuple(slurs["start"]),
        ends_slurs=tuple(slurs["stop"]),
        ornament=_ornament(ornaments, element) if ornaments else None,
        rolls_down=rolls_down,
        starts_glissando=glissandi.get("start", 0),
        ends_glissando=glissandi.get("stop", 0),
    )


def _ornament(signs: list[Element], element: Element) -> Ornament | None:
    for sign in signs:
        if sign.tag == "tremolo":
            beams = min(max(int(number(sign.text, "a tremolo's beams", 3)), 0), 8) or 3
            figure = _TREMOLOS.get(sign.get("type", ""), Figure.TREMOLO)
            beamed_quarters = min(TYPE_QUARTERS.get(element.findtext("type", ""), 1), 1)
            in_tuplet = figure is Figure.TREMOLO and element.findtext("time-modification/actual-notes") in (
                "3",
                "6",
            )
            return Ornament(figure, stroke_quarters=beamed_quarters / 2**beams * (2 / 3 if in_tuplet else 1))
        is_trill_line = sign.tag == "wavy-line" and sign.get("type") == "start"
        if sign.tag in _FIGURES or is_trill_line:
            figure = _FIGURES.get(sign.tag, Figure.TRILL)
            return Ornament(figure, *_written_neighbours(figure, signs, element))
    return None


def _written_neighbours(figure: Figure, signs: list[Element], element: Element) -> tuple[int, int]:
    """Semitones to the notes above and below, where an accidental stands by the ornament; else 0."""
    letter = LETTERS.find(element.findtext("pitch/step", "").strip().upper())
    own = pitch_of(letter, 0, round(number(element.findtext("pitch/alter"), "an accidental")))
    semitones = {1: 0, -1: 0}
    for sign in signs:
        if sign.tag == "accidental-mark" and sign.text in _ALTERS:
            is_turn = "TURN" in figure.name
            is_below = figure is Figure.MORDENT or (
                is_turn and (sign.get("placement") == "below" or semitones[1])
            )
            way = -1 if is_below else 1
            semitones[way] = semitones_to_neighbour(letter, own, way, _ALTERS[sign.text])
    return semitones[1], semitones[-1]
