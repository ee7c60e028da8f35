"""Running scenes on a ``dask.distributed`` cluster, whose workers see the same files."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import dask

from bandwise.batch.audit import audit_path
from bandwise.batch.report import Outcome
from bandwise.batch.task import Advance, Outcomes, Task
from bandwise.errors import BandwiseError, FileError, needs_extra

# A scene is spread over the workers if it is more than a worker's share. All of its output then
# passes through this process, so that is done for no more than a few.
_MOST_SPREAD = 4


def connect(address: str) -> Any:
    """A client of the scheduler at an address. Close it after use."""
    with needs_extra("cluster", "A cluster"):
        from distributed import Client
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BandwiseError(
            f"No dask scheduler answers at {address} ({error}). Check the address, which is "
            "like tcp://HOST:8786."
        ) from error


def current_client() -> Any:
    """The client that dask itself would use, if there is one."""
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].default_client()
    return None


def run_on(client: Any, tasks: dict[int, Task], advance: Advance) -> Outcomes:
    """Each scene goes to one worker; the chunks of a very large one go to all."""
    from distributed import as_completed

    slots = min(max(sum(client.nthreads().values()), 2), _MOST_SPREAD)
    share = sum(task.source.stamp.bytes for task in tasks.values()) / slots
    large = {at: t for at, t in tasks.items() if t.source.stamp.bytes > share or len(tasks) == 1}
    for at, task in large.items():
        with dask.config.set(scheduler=client):
            outcome = task.run(partial(advance, at))
        yield at, outcome

    futures = {
        client.submit(partial(_run_in_worker, task), key=f"scene-{uuid4().hex}"): at
        for at, task in tasks.items()
        if at not in large
    }
    try:
        for future in as_completed(futures, loop=client.loop):
            at = futures.pop(future)
            yield at, _outcome(future, tasks[at])
    finally:
        if futures:
            client.cancel(list(futures))


def _outcome(future: Any, task: Task) -> Outcome:
    try:
        outcome: Outcome = future.result()
    except Exception as error:  # such as a scene on which worker after worker has died
        return task.failure(error)
    if outcome.status == "written" and outcome.output and not _is_visible(outcome.output):
        return task.failure(
            FileError(
                f"A worker wrote {outcome.output}, but this machine does not see it. Choose an "
                "output folder that all machines share."
            )
        )
    return outcome


def _is_visible(output: Path) -> bool:
    record = audit_path(output)
    # NFS remembers that a file was absent until its folder is listed again.
    return record.exists() or record in record.parent.glob("*")


class _OwnThread:
    """Has dask compute in the calling thread, for as long as any scene runs in this process.

    A worker that handed its chunks back to the cluster could wait for itself for ever. dask's
    settings belong to the process, so the first scene sets this and the last one restores it.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._setting = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._setting.enter_context(dask.config.set(scheduler="sync", num_workers=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._setting.close()


_own_thread = _OwnThread()


def _run_in_worker(task: Task) -> Outcome:
    with _own_thread():
        return task.run()
