"""Timing that the benchmarks share."""

import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path


def best_of(
    jobs: dict[str, Callable[[], object]],
    rounds: int = 5,
    before: Callable[[], object] = lambda: None,
    patience: float = math.inf,
) -> dict[str, float]:
    """The best seconds of each job. They take turns, so that all meet the same machine load.

    A job that has taken ``patience`` seconds in all drops out.
    """
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            if sum(times[name]) >= patience:
                continue
            before()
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
