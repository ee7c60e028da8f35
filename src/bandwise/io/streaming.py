"""Computing an array chunk by chunk for a writer in this process."""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
from dask import local, threaded
from dask.array.core import slices_from_chunks
from dask.base import compute, get_scheduler
from dask.core import flatten
from dask.system import CPU_COUNT
from numpy.typing import NDArray

from bandwise.cube.loading import as_dask, thread_count
from bandwise.cube.store import Window
from bandwise.cube.stored import CHUNK_BYTES
from bandwise.errors import InputError
from bandwise.resampling.packing import Packing

# What a cluster may have ready for the writer at one time.
_BATCH_BYTES = 256 * 2**20

Write = Callable[[Window, NDArray[Any]], None]


@dataclass(frozen=True)
class Output:
    """How a cube's values are to be stored."""

    compress: str | None = None
    packing: Packing | None = None
    progress: Callable[[float], object] | None = None
    watch: Callable[[NDArray[Any], int], object] | None = None
    """Is shown each chunk's values, and which axis is the bands'."""

    @property
    def nodata(self) -> float:
        return math.nan if self.packing is None else min(self.packing.nodata)

    def dtype(self, values: np.dtype[Any]) -> np.dtype[Any]:
        if self.packing is None:
            return np.dtype(f"<f{values.itemsize}")
        return np.dtype("<u2" if self.nodata in (0, 65535) else "<i2")

    def coefficients(self, bands: int) -> NDArray[np.float64]:
        """Scale and offset, as (2, band)."""
        return (self.packing or Packing()).coefficients(bands, np.float64)

    def stream(self, array: da.Array, band_axis: int, write: Write) -> None:
        """Call ``write(window, numbers)`` for each chunk: in any order, from several threads."""
        lock, done = threading.Lock(), 0

        def store(window: Window, values: NDArray[Any]) -> None:
            nonlocal done
            write(window, self._numbers(values, array, band_axis, window))
            if self.watch:
                self.watch(values, band_axis)
            with lock:
                done += values.size
                if self.progress:
                    self.progress(done / array.size)

        scheduler = get_scheduler(collections=[array])
        if scheduler in (threaded.get, local.get_sync):
            _stream_here(array, store, parallel=scheduler is threaded.get)
        else:
            _stream_from_elsewhere(array, store)

    def _numbers(
        self, values: NDArray[Any], array: da.Array, axis: int, window: Window
    ) -> NDArray[Any]:
        dtype = self.dtype(array.dtype)
        if self.packing is None:
            return np.asarray(values, dtype)
        shape = [-1 if dim == axis else 1 for dim in range(values.ndim)]
        scale, offset = self.coefficients(array.shape[axis])[:, window[axis]].astype(values.dtype)
        steps = values - offset.reshape(shape)
        steps /= scale.reshape(shape)
        np.rint(steps, out=steps)
        limits = np.iinfo(dtype)
        lost = (steps < limits.min) | (steps > limits.max) | (steps == self.nodata)
        if lost.any():
            raise InputError(
                f"The value {values[lost][0]:g} would be stored as {steps[lost][0]:g}, but "
                f"{dtype.name} holds {limits.min} to {limits.max}, and {self.nodata:g} means "
                "missing. Choose a larger scale or another offset, or save floats."
            )
        np.copyto(steps, self.nodata, where=np.isnan(steps))
        return np.asarray(steps, dtype)


def in_chunks(data: Any, band_axis: int) -> da.Array:
    """An array in memory is cut up too, so that no writer copies the whole of it."""
    if isinstance(data, da.Array):
        return data
    chunks, room = list(data.shape), CHUNK_BYTES // data.itemsize
    for axis in (axis for axis in range(data.ndim) if axis != band_axis):
        chunks[axis] = min(chunks[axis], max(1, room * chunks[axis] // math.prod(chunks)))
    return as_dask(data, tuple(chunks))


def evenly_chunked(array: da.Array) -> da.Array:
    """The array in chunks of one size, which a file's own chunks can follow."""
    even: da.Array = array.rechunk(array.chunksize)
    return even


def raw_writer(path: Path, offset: int, shape: tuple[int, ...]) -> Write:
    """Writes windows of a C-ordered array that lies at ``offset`` in an existing file.

    A memory map would turn a full disk into a crash.
    """

    def write(window: Window, numbers: NDArray[Any]) -> None:
        # The innermost axis that the window cuts. From it inwards, the file is in one piece.
        cut = max((axis for axis, n in enumerate(numbers.shape) if n < shape[axis]), default=0)
        strides = [math.prod(shape[axis + 1 :]) * numbers.itemsize for axis in range(len(shape))]
        corner = offset + sum(part.start * step for part, step in zip(window, strides, strict=True))
        numbers = numbers if numbers[(0,) * cut].flags.c_contiguous else c_ordered(numbers)
        with path.open("r+b") as file:
            for index in np.ndindex(numbers.shape[:cut]):
                file.seek(corner + sum(i * step for i, step in zip(index, strides, strict=False)))
                file.write(numbers[index].data)

    return write


def c_ordered(numbers: NDArray[Any]) -> NDArray[Any]:
    """A C-ordered array. Bands that lie innermost are moved row by row, within the CPU's cache."""
    if numbers.flags.c_contiguous or numbers.ndim != 3:
        return np.ascontiguousarray(numbers)
    ordered = np.empty(numbers.shape, numbers.dtype)
    for row in range(numbers.shape[1]):
        ordered[:, row] = numbers[:, row]
    return ordered


def _stream_here(array: da.Array, store: Write, *, parallel: bool) -> None:
    """Each thread writes what it has computed, so no chunk waits in memory."""
    keys = array.__dask_keys__()
    graph = dict(array.__dask_optimize__(array.dask, keys))
    writes = {
        (f"write-{array.name}", *key[1:]): (partial(store, window), key)
        for key, window in zip(flatten(keys), slices_from_chunks(array.chunks), strict=True)
        if all(part.stop > part.start for part in window)
    }
    # A chain through the writes makes dask go row by row. Left to itself, it may start all over
    # the scene, and hold every chunk that neighbouring ones share.
    last: Any = None
    for number, write in enumerate(writes):
        graph[f"written-{array.name}", number] = (_nothing, last, write)
        last = f"written-{array.name}", number
    if not parallel or len(writes) == 1:
        local.get_sync(graph | writes, last)
        return
    # Leaving the pool waits for its threads: after a failure, none is still writing.
    with ThreadPoolExecutor(thread_count()) as pool:
        threaded.get(graph | writes, last, pool=pool)


def _nothing(*_: object) -> None:
    pass


def _stream_from_elsewhere(array: da.Array, store: Write) -> None:
    """Other processes compute one batch of chunks while this one writes the batch before."""
    chunks = list(zip(slices_from_chunks(array.chunks), array.to_delayed().ravel(), strict=True))
    size = max(1, int(_BATCH_BYTES // (math.prod(array.chunksize) * array.itemsize)))
    with ThreadPoolExecutor(CPU_COUNT) as pool:
        pending: list[Any] = []
        for start in range(0, len(chunks), size):
            windows, tasks = zip(*chunks[start : start + size], strict=True)
            computed = zip(windows, compute(*tasks), strict=True)
            for future in pending:
                future.result()
            pending = [pool.submit(store, w, values) for w, values in computed if values.size]
        for future in pending:
            future.result()
