"""Spreading compiled loops over the cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_VALUES_PER_THREAD = 2**21


def worthwhile(threads: int, values: int) -> int:
    """How many of these threads a job that reads and writes so many values is worth."""
    return max(1, min(threads, values // _VALUES_PER_THREAD))


def in_threads(function: Callable[..., object], *arguments: Sequence[Any]) -> None:
    """Like ``map``, with a thread for each call."""
    if len(arguments[0]) == 1:
        function(*(each[0] for each in arguments))
        return
    with ThreadPoolExecutor(len(arguments[0])) as pool:
        list(pool.map(function, *arguments))
