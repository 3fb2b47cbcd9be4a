"""Imports run one way, also those inside functions and those for type annotations."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "melodia").rglob("*.py")
}


def imported_by(module):
    for node in ast.walk(ast.parse(PATHS[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in PATHS else node.module for name in names)


def cycle(depth):
    """A ring of imports among the modules, grouped by the first `depth` parts of their names."""
    graph = defaultdict(set)
    for module in PATHS:
        for other in set(imported_by(module)) & PATHS.keys():
            importer, imported = (".".join(name.split(".")[:depth]) for name in (module, other))
            graph[importer] |= {imported} - {importer}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return " imports ".join(reversed(error.args[1]))
    return None


@pytest.mark.parametrize("depth", [2, 3, None], ids=["packages", "subpackages", "modules"])
def test_no_imports_form_a_ring(depth):
    assert cycle(depth) is None
