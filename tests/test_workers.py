import multiprocessing
import os
import signal
import subprocess
import sys

import pytest

from melodia import MelodiaError
from melodia.workers import in_workers


def test_results_come_in_order_and_nothing_is_left_behind():
    before, children = signal.getsignal(signal.SIGINT), multiprocessing.active_children()

    with in_workers(abs, range(-20, 0), 2) as results:
        assert list(results) == list(range(20, 0, -1))
    assert signal.getsignal(signal.SIGINT) == before
    assert set(multiprocessing.active_children()) <= set(children)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux ties a process to cores")
def test_a_process_that_may_use_one_core_starts_one_worker():
    cores, children = os.sched_getaffinity(0), set(multiprocessing.active_children())
    os.sched_setaffinity(0, {min(cores)})
    try:
        with in_workers(abs, range(20)):
            assert len(set(multiprocessing.active_children()) - children) == 1
    finally:
        os.sched_setaffinity(0, cores)


def test_a_worker_that_dies_is_reported():
    with (
        pytest.raises(MelodiaError, match="a worker process was killed"),
        in_workers(os._exit, [1], 2) as results,
    ):
        list(results)


def test_a_batch_runs_where_workers_start_afresh_as_on_macos_and_windows(tmp_path):
    code = "import multiprocessing as m; m.set_start_method('spawn'); from melodia.cli import main; main()"
    words = ["render", "fur-elise", "gymnopedie", "--mood", "sad", "--device", "disklavier", "--jobs", "2"]

    subprocess.run([sys.executable, "-c", code, *words, "-o", tmp_path], check=True)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["fur-elise.mid", "gymnopedie.mid"]
