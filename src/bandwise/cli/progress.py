"""Showing, on standard error, how far a batch is."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rich import progress as bars
from rich.console import Console

from bandwise.batch.report import Progress

COMPILING = "Compiling for this kind of data. It takes a few seconds, and is kept for later runs."


@contextmanager
def progress_bar(*, computes: bool) -> Iterator[Callable[[Progress], None]]:
    """Scenes, bytes and time left, on a terminal. ``computes`` is whether this process will."""
    screen = Console(stderr=True, markup=False, emoji=False, highlight=False)
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.DownloadColumn(),
        bars.TransferSpeedColumn(),
        bars.TimeRemainingColumn(),
    )
    bar = bars.Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal)
    line = bar.add_task("Finding scenes", total=None)

    def show(now: Progress) -> None:
        nonlocal computes
        # Not sooner, since a run that skips every scene needs no numba.
        if computes and now.scenes_done < now.scenes:
            computes = False
            stack.enter_context(_notice_of_compiling())
        scenes = f"{now.scenes_done}/{now.scenes} scenes"
        bar.update(line, description=scenes, completed=now.bytes_done, total=now.bytes)

    with bar, ExitStack() as stack:
        yield show


def _notice_of_compiling() -> Any:
    """A context that says, once, why the run pauses. Loading from numba's cache does not count."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, event: Any) -> None:
            if not self.given:
                self.given = True
                print(COMPILING, file=sys.stderr)

        def on_end(self, event: Any) -> None:
            pass

    return event.install_listener("numba:compile", Notice())
