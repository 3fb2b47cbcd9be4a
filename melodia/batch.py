"""Rendering files: one, or many in parallel, where a bad one does not stop the rest."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from melodia.errors import MelodiaError
from melodia.files import refuse_overwrite, require_suffix, write_bytes
from melodia.formats import is_midi_performance, read_score
from melodia.interpretation import Interpretation
from melodia.output_names import Job, plan_jobs
from melodia.path_lists import Paths, path_list
from melodia.performance import Performance
from melodia.writing import write

if TYPE_CHECKING:
    from melodia.devices import Device

LEAST_PARALLEL_BYTES = 100_000  # less MIDI than this does not repay starting workers
MXL_COST = 5  # a compressed score is this much more work than a MIDI file of its size


class FileOptions(NamedTuple):
    """How scores are read and performances written."""

    fixed_tempo: bool = False
    device: "Device | None" = None
    soundfont: Path | None = None
    table: Path | None = None
    fields: str | None = None
    allow_includes: bool = False
    keeps_finished: bool = False  # whether a finished performance goes to audio or a device as it is


class Outcome(NamedTuple):
    """What became of one job."""

    job: Job
    notes: int = 0
    duration_s: float = 0.0
    notices: tuple[str, ...] = ()
    error: str = ""  # empty if the output was written


def render_files(
    inputs: Paths,
    out: str | Path | None,
    interpretation: Interpretation,
    options: FileOptions | None = None,
    *,
    suffix: str | None = None,
    jobs: int | None = 1,
) -> list[Outcome]:
    """Render files and folders as `melodia render` does. The outcomes are in the order of the scores.

    With more `jobs`, or None for all cores, call it under `if __name__ == "__main__":`.
    """
    planned = plan_jobs(path_list(inputs), out, suffix)
    with run_jobs(planned, interpretation, options or FileOptions(), jobs) as outcomes:
        return list(outcomes)


def run_jobs(
    planned: Sequence[Job], interpretation: Interpretation, options: FileOptions, jobs: int | None = None
) -> AbstractContextManager[Iterator[Outcome]]:
    """Each job's outcome, in order. By default all cores are used once the batch is large enough to gain."""
    if options.table is not None:
        _check_table(options.table, planned)
    if len(planned) == 1:
        return nullcontext(iter([_run(planned[0], interpretation, options)]))
    run_in_batch = partial(_run_in_batch, interpretation=interpretation, options=options)
    if jobs == 1 or not planned or (jobs is None and _work_bytes(planned) < LEAST_PARALLEL_BYTES):
        return nullcontext(map(run_in_batch, planned))
    from melodia.workers import in_workers

    return in_workers(run_in_batch, planned, jobs)


def _check_table(table: Path, planned: Sequence[Job]) -> None:
    if len(planned) > 1:
        raise MelodiaError(f"{table}: a table is of one score, and {len(planned)} were given")
    refuse_overwrite(table, planned[0].score)
    require_suffix(table, ".csv", "table")


def _work_bytes(planned: Sequence[Job]) -> int:
    total = 0
    for score, output, _ in planned:
        with suppress(OSError):  # the job itself reports an unreadable file
            total += score.stat().st_size * (MXL_COST if score.suffix.lower() == ".mxl" else 1)
        total += LEAST_PARALLEL_BYTES * (output.suffix.lower() == ".wav")
    return total


def _run_in_batch(job: Job, interpretation: Interpretation, options: FileOptions) -> Outcome:
    try:
        return _run(job, interpretation, options)
    except Exception as error:  # even a lack of memory or a fault of melodia's must not cost the other files
        return Outcome(job, error=f"{job.score}: melodia failed on it: {error!r:.200}")


def _perform(job: Job, interpretation: Interpretation, options: FileOptions) -> Performance:
    score = read_score(job.score, fields=options.fields, allow_includes=options.allow_includes)
    is_converted = options.device or job.output.suffix.lower() == ".wav"
    if options.keeps_finished and is_converted and is_midi_performance(score):
        from melodia.formats.midi import read_take

        return read_take(job.score)
    return interpretation.perform(score)


def _run(job: Job, interpretation: Interpretation, options: FileOptions) -> Outcome:
    if job.error:
        return Outcome(job, error=job.error)
    try:
        performance = _perform(job, interpretation, options)
        written = write(
            performance,
            job.output,
            fixed_tempo=options.fixed_tempo,
            device=options.device,
            soundfont=options.soundfont,
        )
        if options.table is not None:
            from melodia.csv_table import csv_bytes
            from melodia.note_table import note_table

            write_bytes(options.table, csv_bytes(note_table(performance)))
    except MelodiaError as error:
        is_named = any(str(path) in str(error) for path in (job.score, job.output, options.table) if path)
        return Outcome(job, error=str(error) if is_named else f"{job.score}: {error}")
    return Outcome(job, *written)
