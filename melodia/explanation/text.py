"""An explanation as lines of text: a table with the main cause of each change, or a list of all causes."""

from collections.abc import Iterator

from melodia.explanation import Cause, Change, ExplainedNote, Explanation

LONGEST_LABEL = 18  # longer causes are numbered, and spelled out under the table
PEDAL = {"up": "", "hold": "held", "change": "new"}
_HEADINGS = ("bar", "beat", "pedal", "timing", "note", "velocity", "loudness", "length", "onset")


def as_table(explanation: Explanation, *, with_parts: bool) -> Iterator[str]:
    """A line for each note or rest."""
    numbers: dict[str, int] = {}

    def cell(change: Change, unit: str, decimals: int = 0) -> str:
        if not round(change.total, decimals):
            return ""
        reason = _reason(next(each for each in change.causes if each.amount * change.total > 0))
        if len(reason) > LONGEST_LABEL:
            reason = f"[{numbers.setdefault(reason, len(numbers) + 1)}]"
        return f"{change.total:+{3 + decimals}.{decimals}f}{unit} {reason * explanation.has_rules}".rstrip()

    rows = [list(_HEADINGS)]
    for moment in explanation.moments:
        lead = [str(moment.bar), f"{moment.beat:g}", PEDAL[moment.pedal], cell(moment.timing_percent, "%")]
        if not moment.notes:
            rows.append([*lead, "rest", "", "", "", ""])
        for note in moment.notes:
            changes = (
                cell(note.level_db, " dB", 1),
                cell(note.articulation_percent, "%"),
                cell(note.shift_ms, " ms"),
            )
            rows.append([*lead, _label(note, with_parts), str(note.velocity), *changes])
            lead = [""] * len(lead)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
    if numbers and explanation.has_rules:
        yield ""
        yield from (f"[{number}] {reason}" for reason, number in numbers.items())


def as_list(explanation: Explanation, *, with_parts: bool) -> Iterator[str]:
    """A paragraph for each moment, with a line for each cause."""
    for place, moment in enumerate(explanation.moments):
        if place:
            yield ""
        times = f"{moment.written_ms:.0f} ms to the next, played in {moment.played_ms:.0f}"
        pedal = f", pedal {PEDAL[moment.pedal]}" * (moment.pedal != "up")
        yield f"Bar {moment.bar}, beat {moment.beat:g}{', a rest' * (not moment.notes)}: {times}{pedal}"
        yield from _sum("  timing", moment.timing_percent, "%", 1)
        for note in moment.notes:
            yield f"  {_label(note, with_parts)}, velocity {note.velocity}"
            yield from _sum("    loudness", note.level_db, " dB", 2)
            yield from _sum("    length", note.articulation_percent, "%", 1)
            yield from _sum("    onset", note.shift_ms, " ms", 1)


def _sum(label: str, change: Change, unit: str, decimals: int) -> Iterator[str]:
    lead = f"{label:13}{f'{change.total:+z.{decimals}f}{unit}':>9}  ="
    for cause in change.causes:
        if round(cause.amount, decimals):
            yield f"{lead:25}{cause.amount:+7.{decimals}f}  {_reason(cause)}"
            lead = ""


def _label(note: ExplainedNote, with_parts: bool) -> str:
    role = "" if note.role == "accompaniment" else f" {note.role}"
    return note.name + role + f", part {note.part}" * with_parts


def _reason(cause: Cause) -> str:
    return f"{cause.name}: {cause.detail}" if cause.detail else cause.name
