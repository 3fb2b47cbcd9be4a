"""Writing a MUSIC V list: the source with new times and amplitudes, or any other score converted."""

import numpy as np

from melodia.formats.music5.reader import TWELVE_BITS, USUAL_RATE_HZ, Music5Text
from melodia.formats.music5.wiring import TABLE_STEPS
from melodia.formats.notelist.export import plain_notes, safe_title
from melodia.formats.notelist.performing import Changes, perform_rows
from melodia.formats.notelist.piece import NoteListSource
from melodia.formats.notelist.text import source_bytes
from melodia.performance import Performance

# Column 1 stays empty, since some versions ignore it. Increments spare the need for a site's own CONVT.
_INSTRUMENT = f""" COM P5 is amplitude, P6 the pitch and P7 the envelope as table increments;
 SIA 0 4 {USUAL_RATE_HZ};
 INS 0 1;
 OSC P5 P7 B2 F1 P30;
 OSC B2 P6 B2 F2 P29;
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
    rows = [text.cards[place].fields.copy() for place in text.rows]
    for place, fields, start, length in zip(text.rows, rows, changes.starts, changes.lengths, strict=True):
        _set(fields, 2, start)
        if text.cards[place].code == "NOT" and text.cards[place].number(4) > 0:
            _set(fields, 4, length)
    for row, number, amplitude in changes.amplitudes:
        _set(rows[row], number, amplitude)
    statements = [card.text for card in text.cards]
    for place, fields in zip(text.rows, rows, strict=True):
        card = text.cards[place]
        if fields != card.fields or "*" in card.text:
            statements[place] = card.rewritten(fields)
    return ";".join([*statements, text.tail])


def _set(fields: list[str], number: int, value: str) -> None:
    if float(fields[number - 1]) != float(value):
        fields[number - 1] = np.format_float_positional(float(value), trim="-") if "e" in value else value


def _exported_list(performance: Performance) -> str:
    notes = [note for note in plain_notes(performance) if not note.is_drum]
    step = TABLE_STEPS / USUAL_RATE_HZ
    lines = [
        f" COM {safe_title(performance)}, performed by melodia;",
        _INSTRUMENT,
        *(
            f" NOT {start:.6f} 1 {length:.6f} {level * TWELVE_BITS:.3f}"
            f" {440 * 2 ** ((key - 69) / 12) * step:.6f} {step / length:.8f};"
            for start, length, level, key, _ in notes
        ),
        f" TER {max((note.start_s + note.length_s for note in notes), default=0) + 0.1:.6f};",
    ]
    return "\n".join(lines) + "\n"
