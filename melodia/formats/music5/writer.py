"""Writing a MUSIC V list: the source with new times and amplitudes, or any other score converted."""

import numpy as np

from melodia.formats.music5.reader import TWELVE_BITS, USUAL_RATE_HZ, Music5Text
from melodia.formats.music5.wiring import TABLE_STEPS
from melodia.formats.notelist.export import plain_notes, safe_title
from melodia.formats.notelist.performing import Changes, perform_rows
from melodia.formats.notelist.piece import NoteListSource
from melodia.formats.notelist.text import source_bytes
from melodia.performance import Performance

DRUM_SEMITONES = 48  # from a key up to its noise's bandwidth: 1 kHz for a bass drum
# Column 1 stays empty, since some versions ignore it. Increments spare the need for a site's own CONVT.
_INSTRUMENT = f""" COM P5 is amplitude, P6 the pitch and P7 the envelope as table increments;
 SIA 0 4 {USUAL_RATE_HZ};
 INS 0 1;
 OSC P5 P7 B2 F1 P30;
 OSC B2 P6 B2 F2 P29;
 OUT B2 B1;
 END;
 COM Drums are noise, with P6 as its bandwidth;
 INS 0 2;
 OSC P5 P7 B2 F1 P30;
 RAN B2 P6 B2 P29 P28 P27;
 OUT B2 B1;
 END;
 GEN 0 1 1 0 1 .99 4 .5 100 .2 300 0 512;
 GEN 0 2 2 1 .5 .25 .12 .06 5;"""


def music5_bytes(performance: Performance) -> bytes:
    """A performance as a MUSIC V list."""
    source = performance.score.source
    if isinstance(source, NoteListSource) and isinstance(source.text, Music5Text):
        return source_bytes(_performed_list(source.text, perform_rows(source, performance)))
    return source_bytes(_exported_list(performance))


def _performed_list(text: Music5Text, changes: Changes) -> str:
    """Each * is filled in where a changed field could leak through it."""
    statements = [card.text for card in text.cards]
    for place, start, length, number, amplitude in zip(text.rows, *changes, strict=True):
        card = text.cards[place]
        fields = card.fields.copy()
        _set(fields, 2, start)
        if card.code == "NOT" and card.number(4) > 0:
            _set(fields, 4, length)
        if number:
            _set(fields, number, amplitude)
        if fields != card.fields or "*" in card.text:
            statements[place] = card.rewritten(fields)
    return ";".join([*statements, text.tail])


def _set(fields: list[str], number: int, value: str) -> None:
    if float(fields[number - 1]) != float(value):
        fields[number - 1] = np.format_float_positional(float(value), trim="-") if "e" in value else value


def _exported_list(performance: Performance) -> str:
    notes = plain_notes(performance)
    step = TABLE_STEPS / USUAL_RATE_HZ
    lines = [
        f" COM {safe_title(performance)}, performed by melodia;",
        _INSTRUMENT,
        *(
            f" NOT {start:.6f} {1 + is_drum} {length:.6f} {level * TWELVE_BITS:.3f}"
            f" {440 * 2 ** ((key + DRUM_SEMITONES * is_drum - 69) / 12) * step:.6f}"
            f" {step / length:.8f};"
            for start, length, level, key, is_drum in notes
        ),
        f" TER {max((note.start_s + note.length_s for note in notes), default=0) + 0.1:.6f};",
    ]
    return "\n".join(lines) + "\n"
