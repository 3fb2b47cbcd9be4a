"""Reads a text score: tokens, then strokes, then bars, then a Score."""

from dataclasses import replace
from pathlib import Path

from melodia.collector import collector_paused
from melodia.errors import MelodiaError
from melodia.files import read_text
from melodia.formats.notation.realise import realise
from melodia.formats.text.layout import lay_out
from melodia.formats.text.phrases import fitted_to_notes
from melodia.formats.text.strokes import with_strokes
from melodia.formats.text.tokens import MistakeAt, tokens_in
from melodia.score import Score

MAX_CHARACTERS = 16_000_000


def read_text_score(path: Path) -> Score:
    """The score in a .melodia or .txt file."""
    return parse_text_score(read_text(path), str(path))


def parse_text_score(text: str, name: str = "<text>") -> Score:
    """The score that a text describes. Errors start with `name`, the line and the column."""
    if len(text) > MAX_CHARACTERS:
        raise MelodiaError(f"{name}: longer than the limit of {MAX_CHARACTERS:,} characters")
    try:
        with collector_paused():
            score = realise(lay_out(with_strokes(tokens_in(text))))
    except MistakeAt as mistake:
        raise MelodiaError(f"{name}:{mistake.token.line}:{mistake.token.column}: {mistake}") from None
    except MelodiaError as error:
        raise MelodiaError(f"{name}: {error}") from None
    return replace(score, phrases=fitted_to_notes(score.phrases, score.notes))
