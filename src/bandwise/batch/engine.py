"""Running a job on many scenes."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from bandwise.batch import cluster, local
from bandwise.batch.identity import REQUESTS_AT_ONCE
from bandwise.batch.inputs import AnyPath, Inputs, find_sources
from bandwise.batch.job import Job
from bandwise.batch.naming import output_stems
from bandwise.batch.options import FileOptions
from bandwise.batch.report import BandReport, Outcome, Progress, Report
from bandwise.batch.task import Task, Work
from bandwise.errors import FileError, InputError, warn
from bandwise.io.files import locate


def run_batch(
    inputs: Inputs,
    job: Job,
    out_dir: AnyPath,
    *,
    dry_run: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    client: Any = None,
    progress: Callable[[Progress], object] | None = None,
    spawn: bool = False,
    **file_options: Any,
) -> Report:
    """Run a job on each scene, and save its result with an audit record.

    ``spawn`` lets new processes share many small scenes. They import ``__main__`` again, which
    only a program that expects it can allow. For the other options, see ``bw.convert``.
    """
    work = Work.of(job, FileOptions(**file_options), dry_run, overwrite)
    if workers is not None and not (isinstance(workers, Integral) and workers > 0):
        raise InputError(f"workers= is a number of threads, 1 or more; got {workers!r}.")
    if workers and client:
        raise InputError("A cluster has its own workers. Leave out workers=.")
    folder = _output_folder(out_dir)
    sources, ignored = find_sources(inputs, folder)
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        list(pool.map(lambda url: url.stamp, (s for s in sources if isinstance(s.location, str))))
    stems = output_stems(sources, folder)
    tasks = [Task(work, source, stem) for source, stem in zip(sources, stems, strict=True)]

    tally = _Tally(tasks, progress)
    pending = {at: task for at, task in enumerate(tasks) if at not in tally.outcomes}
    client = client or (None if workers else cluster.current_client())
    if client is None or dry_run:
        outcomes = local.run_here(pending, tally.advance, workers, spawn)
    else:
        outcomes = cluster.run_on(client, pending, tally.advance)
    with closing(outcomes):
        for at, outcome in outcomes:
            tally.finish(at, outcome)

    report = Report(tuple(tally.outcomes[at] for at in range(len(tasks))), tuple(ignored))
    if failed := report.failed:
        count = f"{len(failed)} of {len(tasks)} scenes failed"
        warn(f"{count}; see the report's .failed. {failed[0].message()}")
    return report


def _output_folder(out_dir: AnyPath) -> Path:
    folder = locate(out_dir)
    if not isinstance(folder, Path):
        raise FileError("Outputs go to a local folder. Write them there, then upload them.")
    if folder.exists() and not folder.is_dir():
        raise FileError(f"{folder} is a file. Name a folder for the outputs.")
    return folder


class _Tally:
    """Collects outcomes, starting with the scenes that are up to date, and reports progress."""

    def __init__(self, tasks: Sequence[Task], show: Callable[[Progress], object] | None) -> None:
        self.outcomes: dict[int, Outcome] = {}
        self._sizes = [task.source.stamp.bytes for task in tasks]
        self._done, self._total = 0, sum(self._sizes)
        self._show = show or (lambda _: None)
        self._plans: dict[BandReport | None, BandReport | None] = {}
        for at, task in enumerate(tasks):
            if outcome := task.skipped():
                self._add(at, outcome)
        self.advance(0, 0)

    def advance(self, at: int, fraction: float) -> None:
        done = self._done + int(fraction * self._sizes[at])
        self._show(Progress(len(self.outcomes), len(self._sizes), done, self._total))

    def finish(self, at: int, outcome: Outcome) -> None:
        self._add(at, outcome)
        self.advance(at, 0)

    def _add(self, at: int, outcome: Outcome) -> None:
        shared = self._plans.setdefault(outcome.bands, outcome.bands)
        self.outcomes[at] = replace(outcome, bands=shared)
        if outcome.status == "written":
            self._done += self._sizes[at]
        else:
            self._total -= self._sizes[at]
