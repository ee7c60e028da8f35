"""Running scenes on this machine: a large one on all threads, and many small ones in processes."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path

import dask
from dask import threaded

from bandwise.batch.inputs import Source
from bandwise.batch.report import Outcome
from bandwise.batch.task import Advance, Outcomes, Task, Work
from bandwise.cube.loading import thread_count
from bandwise.errors import BandwiseWarning

# Most of the time of such a scene goes to its metadata, which threads can't share.
SMALL_BYTES = 16 * 2**20
# Fewer are done before another process has started.
FEWEST_TO_SHARE = 120

# Each holds the libraries anew, and a run is to stay under 1 GB.
_MOST_PROCESSES = 3
_QUEUED_PER_HELPER = 3

# In a helper: what all its scenes share, which is sent only once.
_work: Work


def run_here(
    tasks: dict[int, Task], advance: Advance, workers: int | None, spawn: bool
) -> Outcomes:
    """One scene at a time in each process, so that memory does not grow with their number."""
    # Left to choose a scheduler, dask would import all of distributed to look for a client.
    chosen = None if workers else dask.config.get("scheduler", None)
    threads = {"num_workers": workers} if workers else {}
    small = {at: task for at, task in tasks.items() if 0 < task.source.stamp.bytes <= SMALL_BYTES}
    helpers = min(thread_count(), workers or _MOST_PROCESSES) - 1
    with dask.config.set(threads, scheduler=chosen or threaded.get):
        left = dict(tasks)
        if spawn and helpers and len(small) >= FEWEST_TO_SHARE:
            # What a killed helper leaves undone is done below.
            with suppress(BrokenExecutor), dask.config.set(num_workers=1):
                for at, outcome in _with_helpers(small, helpers):
                    del left[at]
                    yield at, outcome
        for at, task in left.items():
            yield at, task.run(partial(advance, at))


def _with_helpers(tasks: dict[int, Task], helpers: int) -> Outcomes:
    """This process works too, so no time is lost while the others start."""
    waiting, work = deque(tasks), next(iter(tasks.values())).work
    running: dict[Future[Outcome], int] = {}
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(helpers, context, _start_helper, (work,)) as pool:
        _start_deaf_to_interrupts(pool, helpers)
        while waiting or running:
            while waiting and len(running) < _QUEUED_PER_HELPER * helpers:
                at = waiting.popleft()
                running[pool.submit(_run_in_helper, tasks[at].source, tasks[at].stem)] = at
            if waiting:
                at = waiting.popleft()
                yield at, tasks[at].run()
            for future in wait(running, 0 if waiting else None, FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _start_deaf_to_interrupts(pool: ProcessPoolExecutor, helpers: int) -> None:
    """Ctrl+C reaches every process, but only this one ends the run. They inherit the setting."""
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for _ in range(helpers):
            pool.submit(os.getpid)
    finally:
        signal.signal(signal.SIGINT, usual)


def _start_helper(work: Work) -> None:
    global _work
    _work = work
    warnings.simplefilter("ignore", BandwiseWarning)  # the outcomes say the same
    dask.config.set(scheduler=threaded.get, num_workers=1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A helper whose parent was killed would wait for work for ever."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run_in_helper(source: Source, stem: Path) -> Outcome:
    return Task(_work, source, stem).run()
