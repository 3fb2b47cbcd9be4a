import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from melodia.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout: the corpus, golden numbers and sample files."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("needs the outside data in ../shared")
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the melodia command in an empty folder, and returns its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run_command(*words):
        monkeypatch.setattr(sys, "argv", ["melodia", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run_command


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keeps the curves of fuzzy rules and moods out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _heed_ctrl_c():
    """A shell's background job ignores it, and so would every command that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI provides everything that tests need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and (Path(__file__).parents[2] / "shared").is_dir():
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
