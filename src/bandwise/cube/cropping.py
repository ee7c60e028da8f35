"""Cropping a cube so that one which is still in its file stays on the fast path."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.store import StoreView, Window, inside, window_shape
from bandwise.cube.stored import stored_behind
from bandwise.cube.values import Data, hidden_behind, hide


def crop(cube: xr.DataArray, ranges: Mapping[Hashable, slice]) -> xr.DataArray:
    """``cube.isel(ranges)``, for ranges of pixels with a start and a stop inside the cube."""
    window = tuple(ranges.get(dim, slice(0, size)) for dim, size in cube.sizes.items())
    return cube.isel(ranges).copy(deep=False, data=_cropped(cube.data, window))


def _cropped(data: Data, window: Window) -> Data:
    if masked := hidden_behind(data):
        inner, keep = masked
        own = [slice(None) if n == 1 else part for n, part in zip(keep.shape, window, strict=True)]
        return hide(_cropped(inner, window), keep[tuple(own)])
    if stored := stored_behind(data):
        # These chunks still end where the file's blocks do.
        return replace(stored, store=_Cropped(stored.store, window)).lazy(data[window].chunks).data
    return data[window]


@dataclass(frozen=True, eq=False)
class _Cropped(StoreView):
    """A window of a store."""

    window: Window

    @property
    def shape(self) -> tuple[int, ...]:
        return window_shape(self.window)

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        return self.store.read(inside(self.window, window), wanted)
