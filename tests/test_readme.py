"""The README's commands and code work as they are written."""

import re
import shlex
from pathlib import Path

import mido
import pytest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()


def test_the_commands_run(run):
    shell = "".join(re.findall(r"```sh\n(.*?)```", README, re.DOTALL))
    commands = re.findall(r"(?:^|bin/)melodia (.*)", shell, re.MULTILINE)

    assert len(commands) >= 5
    for command in commands:
        words = shlex.split(command)
        code, _, errors = run(*words)
        assert code == 0, (command, errors)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})

    assert mido.MidiFile("romantic.mid").length > 30


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*.md"))],
    ids=lambda page: page.name,
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http|#)([\w./-]+\.\w+)", page.read_text())

    assert [link for link in links if not (page.parent / link).exists()] == []
