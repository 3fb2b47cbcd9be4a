"""Writing a rule base as text that reads back the same."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from pathlib import Path
from textwrap import wrap

from melodia.files import read_text, write_bytes
from melodia.fuzzy.base import RuleBase
from melodia.fuzzy.parsing import FORMAT_VERSION
from melodia.fuzzy.performer import OUTPUTS
from melodia.fuzzy.variables import INPUTS

REMARK_WIDTH = 108


def save_rule_base(base: RuleBase, path: Path, remarks: Sequence[str] = ()) -> None:
    """Write a .fuzzy file atomically. The remarks, such as the credit for its data, head it as a comment."""
    write_bytes(path, rule_base_text(base, remarks).encode(errors="replace"))


def inherited_remarks(start: Path) -> list[str]:
    """What a base tuned from this one must repeat: its heading comment, if that gives credit or terms."""
    lines = takewhile(lambda line: line.startswith("#"), read_text(start).split("\n"))
    remarks = [line.lstrip("# ") for line in lines]
    is_owed = any(line.startswith(("Credit:", "Terms:")) for line in remarks)
    return [f"It derives from {start.name}, which says:", *remarks] if is_owed else []


def rule_base_text(base: RuleBase, remarks: Sequence[str] = ()) -> str:
    """The remarks as a comment, the rules under their headings, and the words of each variable."""
    lines = [f"# {line}" for remark in remarks for line in wrap(remark, REMARK_WIDTH, break_on_hyphens=False)]
    lines += [f"version {FORMAT_VERSION}", f"pedal {base.pedal:g}"]
    if base.keeps:
        lines.append(f"keep {', '.join(base.keeps)}")
    for place, (group, rules) in enumerate(groupby(base.rules, lambda rule: rule.group)):
        lines += ["", f"[{group}]"] if group or place else [""]
        lines += map(str, rules)
    return "\n".join([*lines, *_words(base), ""])


def _words(base: RuleBase) -> Iterator[str]:
    for name, variable in (OUTPUTS | INPUTS).items():
        shapes = {term.word: shape for term, shape in base.shapes.items() if term.variable == name}
        if shapes:
            yield f"\nvariable {name:18}# {variable.meaning}"
        for word, shape in shapes.items():
            yield f"    {word} = {shape.kind} {' '.join(f'{number:.9g}' for number in shape.numbers)}"
