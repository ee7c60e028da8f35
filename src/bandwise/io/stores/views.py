"""Stores seen in another way: reordered, or as a plain lazy array."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.store import Store, StoreView, Window, window_shape
from bandwise.cube.stored import block_aligned_chunks

RASTER_DIMS = (BAND, "y", "x")


@dataclass(frozen=True, eq=False)
class Transposed(StoreView):
    """A store with its dimensions in another order. Reads are views, so nothing is moved."""

    order: tuple[str, ...] = RASTER_DIMS

    @property
    def dims(self) -> tuple[str, ...]:
        return self.order

    @property
    def _axes(self) -> list[int]:
        return [self.store.dims.index(dim) for dim in self.dims]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.store.shape[axis] for axis in self._axes)

    @property
    def blocks(self) -> tuple[int, ...]:
        return tuple(self.store.blocks[axis] for axis in self._axes)

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        inner = tuple(window[self.dims.index(dim)] for dim in self.store.dims)
        return self.store.read(inner, wanted).transpose(self._axes)


def lazy_layer(store: Store) -> xr.Variable:
    """The undecoded numbers of a store, such as a mask or latitudes. It need not have bands."""
    array = da.map_blocks(
        _read_block,
        store=store,
        chunks=da.core.normalize_chunks(block_aligned_chunks(store), store.shape),
        name=f"layer-{uuid4().hex}",
        meta=np.empty((0,) * len(store.shape), store.dtype.newbyteorder("=")),
    )
    return xr.Variable(store.dims, array)


def runs(flags: NDArray[np.bool_]) -> Iterator[slice]:
    """Each stretch of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return map(slice, edges[::2], edges[1::2])


def _read_block(store: Store, block_info: Any = None) -> NDArray[Any]:
    window = tuple(slice(*span) for span in block_info[None]["array-location"])
    bands = dict(zip(store.dims, window_shape(window), strict=True)).get(BAND, 1)
    return store.read(window, np.ones(bands, bool)).astype(store.dtype.newbyteorder("="))
