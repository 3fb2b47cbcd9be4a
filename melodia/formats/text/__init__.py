"""melodia's own text language for scores. docs/text-scores.md describes it."""

from melodia.formats.text.reader import parse_text_score, read_text_score

__all__ = ["parse_text_score", "read_text_score"]
