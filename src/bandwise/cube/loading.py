"""Between NumPy and dask without a copy.

dask makes every chunk and then joins them, which takes twice the memory and most of the time. An
array that can put its chunks straight in their place does so for ``.values``, ``.load()`` and
``.compute()``. xarray refuses two types of dask array in one object, so that is no subclass.
"""

from collections.abc import Callable
from functools import partial, wraps
from threading import Lock
from typing import Any
from uuid import uuid4
from weakref import proxy

import dask
import dask.array as da
import numpy as np
import xarray as xr
from dask import local, threaded
from dask.array.core import normalize_chunks, slices_from_chunks
from dask.base import get_scheduler, persist
from dask.system import CPU_COUNT
from numpy.typing import NDArray

from bandwise.cube.lineage import Lineage
from bandwise.cube.store import Window


class Canvas:
    """An array that threads fill part by part, in the memory order of the first part."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self.shape, self._dtype, self._lock = shape, dtype, Lock()
        self._values: NDArray[Any] | None = None

    def part(self, window: Window, like: NDArray[Any] | None = None) -> NDArray[Any]:
        with self._lock:
            if self._values is None:
                strides = np.zeros(len(self.shape)) if like is None else np.abs(like.strides)
                order = np.argsort(-strides, kind="stable")
                values = np.empty([self.shape[axis] for axis in order], self._dtype)
                self._values = values.transpose(np.argsort(order))
        return self._values[window]

    def finished(self) -> NDArray[Any]:
        return self.part(())


# Gives the dask collections that fill a canvas with an array's values when they are computed.
Painting = Callable[[Canvas], Any]

_PAINTINGS: Lineage[Painting] = Lineage()


def thread_count() -> int:
    """The number of threads that dask is to use."""
    return int(dask.config.get("num_workers", None) or CPU_COUNT)


def as_dask(data: NDArray[Any], chunks: Any = -1) -> da.Array:
    """Views of an array in memory. ``da.from_array`` would copy it and hash it."""
    name, sizes = f"memory-{uuid4().hex}", normalize_chunks(chunks, data.shape)
    places = zip(np.ndindex(*map(len, sizes)), slices_from_chunks(sizes), strict=True)
    graph = {(name, *at): data[window] for at, window in places}
    return da.Array(graph, name, sizes, meta=np.empty((0,) * data.ndim, data.dtype))


def load_in_place(array: Any, painting: Painting) -> None:
    """Load the array with ``painting``, for as long as nothing has been done to it."""
    _PAINTINGS.remember(array, painting)
    array.__array__ = array.to_numpy = partial(_as_numpy, proxy(array))


def loads_in_place(data: object) -> bool:
    """Whether this is a file's array or a band map's result, with nothing done to it since."""
    return _PAINTINGS.of(data) is not None


def speed_up_loading() -> None:
    """Wrap ``DataArray.load``, which has no hook. Other arrays pass through untouched."""
    load = xr.DataArray.load

    @wraps(load)
    def wrapped(self: xr.DataArray, **options: Any) -> xr.DataArray:
        if self.chunks and not options and (values := _painted(self.data)) is not None:
            self.data = values
        return load(self, **options)

    xr.DataArray.load = wrapped  # type: ignore[method-assign, assignment]


def _as_numpy(array: Any, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
    values = _painted(array)
    return np.asarray(array.copy().compute() if values is None else values, dtype)


def _painted(array: Any) -> NDArray[Any] | None:
    painting = _PAINTINGS.of(array)
    if painting is None or get_scheduler(collections=[array]) not in (threaded.get, local.get_sync):
        return None
    canvas = Canvas(array.shape, array.dtype)
    persist(painting(canvas))
    return canvas.finished()
