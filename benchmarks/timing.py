"""Timing that the benchmarks share."""

import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np


def best_of(
    jobs: dict[str, Callable[[], object]],
    rounds: int = 5,
    before: Callable[[], object] = lambda: None,
    patience: float = math.inf,
    warm_gb: float = 0,
) -> dict[str, float]:
    """The best seconds of each job. They take turns, so that all meet the same machine load.

    A job that has taken ``patience`` seconds in all drops out. A virtual machine hands idle memory
    back to its host, and the job that next touches it pays many times over. So ``warm_gb`` of it
    are touched and freed before each job.
    """
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            if sum(times[name]) >= patience:
                continue
            before()
            np.ones(int(warm_gb * 1e9), np.uint8)
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
            # BLAS threads spin for a moment after their work, and would slow the next job.
            time.sleep(0.15)
    return {name: min(seconds) for name, seconds in times.items()}


def emptied(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()


def row(*cells) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header(*names) -> None:
    print(f"\n{row(*names)}\n{'|---' * len(names)}|")
