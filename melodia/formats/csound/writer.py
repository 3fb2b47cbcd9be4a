"""Writing a .sco or a .csd: the source with new times and amplitudes, or any other score converted."""

import os
import re
from pathlib import Path

from melodia.collector import collector_paused
from melodia.files import read_bytes, refuse_overwrite
from melodia.formats.csound.document import csd_text
from melodia.formats.csound.instruments import export_orchestra, stand_in_orchestra
from melodia.formats.csound.reader import FIELD_JOINT, CsoundText
from melodia.formats.music5.reader import Music5Text
from melodia.formats.music5.writer import music5_bytes
from melodia.formats.notelist.export import RELEASE_S, plain_notes, safe_title
from melodia.formats.notelist.performing import Changes, perform_rows
from melodia.formats.notelist.piece import NoteListSource
from melodia.formats.notelist.text import source_bytes
from melodia.performance import Performance

FIELDS_PER_LINE = 64  # Csound reads a .csd in lines of limited length


@collector_paused()
def csound_files(performance: Performance, out: Path) -> dict[Path, bytes]:
    """The bytes of `out`, and of the orchestra and its includes that belong beside it."""
    source, is_csd = performance.score.source, out.suffix.lower() == ".csd"
    if not (isinstance(source, NoteListSource) and isinstance(source.text, CsoundText)):
        is_music5_sco = (
            isinstance(source, NoteListSource) and isinstance(source.text, Music5Text) and source.text.is_sco
        )
        if is_music5_sco and not is_csd:
            return {out: music5_bytes(performance)}
        score = _exported_score(performance)
        return {out: source_bytes(csd_text(export_orchestra(), score) if is_csd else score)}

    refuse_overwrite(out, *source.text.score_includes, *source.text.orchestra_includes)
    document, orchestra = source.text.document, source.text.document.orchestra
    score = _performed_score(source.text, perform_rows(source, performance))
    if line_end := re.search(r"\r\n?", document.score.text[:1000]):
        score = score.replace("\n", line_end[0])
    companions = {}
    if not is_csd:
        if orchestra:
            companions[out.with_suffix(".orc")] = source_bytes(orchestra.text)
    elif document.frame:
        score = document.frame[0] + score.replace("</CsScore", "< /CsScore") + document.frame[1]
    else:
        score = csd_text(orchestra.text if orchestra else stand_in_orchestra(source.piece), score)
    for included in source.text.orchestra_includes:
        name = Path(os.path.relpath(included, document.score.path.parent))
        if ".." not in name.parts and included.resolve().is_relative_to(document.score.path.parent.resolve()):
            companions[out.parent / name] = read_bytes(included)
    return companions | {out: source_bytes(score)}


def _performed_score(text: CsoundText, changes: Changes) -> str:
    """Every statement in full, since a changed field would leak into later notes through carry."""
    lines = []
    rows = zip(changes.starts, changes.lengths, changes.amplitude_fields, changes.amplitudes, strict=True)
    for letter, joined, ending, is_timed in zip(
        text.letters, text.fields, text.endings, text.is_timed, strict=True
    ):
        fields = joined.split(FIELD_JOINT)
        if is_timed:
            start, length, number, amplitude = next(rows)
            fields[letter not in "se"] = start
            if letter in "ia" and len(fields) > 2:
                fields[2] = length
            if number:
                fields[number - 1] = amplitude
        if len(fields) > FIELDS_PER_LINE:
            fields = [f"\n  {f}" if at and at % FIELDS_PER_LINE == 0 else f for at, f in enumerate(fields)]
        lines.append(f"{letter}{' ' if joined and letter in 'se' else ''}{' '.join(fields)}{ending}")
    lines += [f"{line.text} {line.comment}".strip() for line in text.after_end]
    return "\n".join(lines).rstrip("\n") + "\n"


def _exported_score(performance: Performance) -> str:
    notes = plain_notes(performance)
    end_s = max((note.start_s + note.length_s for note in notes), default=0) + 2 * RELEASE_S
    lines = [
        f"; {safe_title(performance)}, performed by melodia",
        "; instrument (2 is drums), start and pedalled length in seconds, amplitude from 0 to 1, MIDI key",
        *(
            f"i{1 + drum} {start:.6f} {length:.6f} {level:.6f} {key}"
            for start, length, level, key, drum in notes
        ),
        f"e {end_s:.6f}",
    ]
    return "\n".join(lines) + "\n"
