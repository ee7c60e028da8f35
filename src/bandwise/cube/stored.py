"""Pixels that are still in a file: a lazy, decoded array that remembers its raw numbers.

Resampling goes back to those numbers, so that it reads only the bands it needs and never makes a
float copy of them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import xarray as xr
from dask.array.core import normalize_chunks, slices_from_chunks
from dask.delayed import delayed
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.lineage import Lineage
from bandwise.cube.loading import Canvas, load_in_place
from bandwise.cube.store import (
    Store,
    Window,
    file_order,
    inside,
    pieces_of,
    whole_window,
    window_shape,
)
from bandwise.errors import InputError, listing
from bandwise.resampling.decode import decode
from bandwise.resampling.packing import Packing, physical_dtype

CHUNK_BYTES = 64 * 2**20
MAX_CHUNK_BYTES = 300 * 2**20

Chunks = str | int | Mapping[str, Any] | tuple[Any, ...] | None


@dataclass(frozen=True, eq=False)
class StoredPixels:
    """A store as an array of physical values. ``blank`` flags bands that read as NaN."""

    store: Store
    packing: Packing
    blank: NDArray[np.bool_]
    name: str = field(init=False, default_factory=lambda: f"read-{uuid4().hex}")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.store.shape

    @property
    def ndim(self) -> int:
        return len(self.store.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return physical_dtype(self.store.dtype)

    @property
    def axis(self) -> int:
        """The position of ``band``."""
        return self.store.dims.index(BAND)

    def __getitem__(self, key: tuple[slice | int, ...]) -> NDArray[Any]:
        window, within = _enclosing_window(key, self.shape)
        canvas = Canvas(window_shape(window), self.dtype)
        if all(canvas.shape):
            self._decode(window, canvas, whole_window(canvas.shape))
        return canvas.finished()[within]

    def _decode(self, window: Window, canvas: Canvas, place: Window) -> None:
        axis, blank = self.axis, self.blank[window[self.axis]]
        left_out = blank.copy()
        for part, numbers in pieces_of(self.store, window, ~blank):
            packing = self.packing_of(inside(window, part)[axis])
            decode(numbers, axis, packing, canvas.part(inside(place, part), like=numbers))
            left_out[part[axis]] = False
        np.moveaxis(canvas.part(place), axis, 0)[left_out] = np.nan

    def _painting(self, chunks: Any, canvas: Canvas) -> list[Any]:
        order = [self.store.dims.index(dim) for dim in file_order(self.store)]
        if order[0] == self.axis and self.store.blocks[self.axis] < self.blank.size:
            # Chunks would cut across the file's bands, and so across the canvas.
            sizes = _grown(self.store, list(self.store.blocks), order)
            chunks = normalize_chunks(sizes, self.shape)
        paint = delayed(lambda window: self._decode(window, canvas, window), traverse=False)
        return [paint(window) for window in slices_from_chunks(chunks)]

    def packing_of(self, bands: slice) -> Packing:
        """The packing of some bands, under which the blank ones are NaN."""
        scale, offset = self.packing.coefficients(self.blank.size, self.store.dtype)[:, bands]
        return Packing(np.where(self.blank[bands], np.nan, scale), offset, self.packing.nodata)

    def lazy(self, chunks: Chunks = None) -> xr.Variable:
        """As a dask array. By default a chunk holds every band of a whole number of blocks."""
        array = da.from_array(
            self,
            chunks=self._chunks(chunks),
            name=self.name,
            asarray=False,
            fancy=False,
            meta=np.empty((0,) * self.ndim, self.dtype),
        )
        _OPENED.remember(array, self)
        load_in_place(array, partial(self._painting, array.chunks))
        return xr.Variable(self.store.dims, array)

    def _chunks(self, asked: Chunks) -> Any:
        sizes: Any = block_aligned_chunks(self.store)
        if isinstance(asked, Mapping):
            if unknown := set(asked) - set(self.store.dims):
                raise InputError(
                    f"chunks names {listing(unknown)}, but the dimensions are "
                    f"{listing(self.store.dims)}."
                )
            sizes = tuple(
                asked.get(d, size) for d, size in zip(self.store.dims, sizes, strict=True)
            )
        elif asked not in (None, "auto"):
            sizes = asked
        return normalize_chunks(sizes, self.shape, dtype=self.dtype)


_OPENED: Lineage[StoredPixels] = Lineage()


def stored_behind(data: object) -> StoredPixels | None:
    """The file behind a dask array, if nothing has been done to the array since it was opened."""
    return _OPENED.of(data)


def block_aligned_chunks(store: Store) -> tuple[int, ...]:
    """Every band of a whole number of blocks, in whole rows where those fit."""
    itemsize = physical_dtype(store.dtype).itemsize
    sizes = [
        size if dim == BAND else max(1, min(block, size))
        for dim, block, size in zip(store.dims, store.blocks, store.shape, strict=True)
    ]
    others = [axis for axis, dim in enumerate(store.dims) if dim != BAND]
    for axis in others:
        # Past this size it is better to decompress a block again than to run out of memory.
        pieces = math.ceil(math.prod(sizes) * itemsize / MAX_CHUNK_BYTES)
        sizes[axis] = math.ceil(sizes[axis] / pieces)
    return _grown(store, sizes, others)


def _grown(store: Store, sizes: list[int], axes: list[int]) -> tuple[int, ...]:
    """Multiples of these sizes, along the last of ``axes`` first, up to a chunk's bytes."""
    for axis in reversed(axes):
        room = CHUNK_BYTES // (math.prod(sizes) * physical_dtype(store.dtype).itemsize)
        sizes[axis] = min(store.shape[axis], sizes[axis] * max(room, 1))
    return tuple(sizes)


def _enclosing_window(
    key: tuple[slice | int, ...], shape: tuple[int, ...]
) -> tuple[Window, tuple[slice | int, ...]]:
    """The plain window around an index, and the index that picks from that window."""
    window: list[slice] = []
    within: list[slice | int] = []
    padded = (*key, *[slice(None)] * (len(shape) - len(key)))
    for part, size in zip(padded, shape, strict=True):
        picked = range(size)[part]
        if isinstance(picked, int):
            window.append(slice(picked, picked + 1))
            within.append(0)
        else:
            low, high = sorted((picked[0], picked[-1])) if picked else (0, -1)
            window.append(slice(low, high + 1))
            within.append(slice(None, None, picked.step))
    return tuple(window), tuple(within)
