"""A variable that one of xarray's own backends reads: Zarr, or classic NetCDF."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.store import Window, window_shape
from bandwise.io.files import Snapshot


@dataclass(frozen=True, eq=False)
class VariableStore:
    """An undecoded variable from ``xr.open_dataset``, under the names in ``dims``."""

    file: Snapshot
    variable: xr.Variable
    dims: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.variable.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self.variable.dtype
        return dtype

    @property
    def blocks(self) -> tuple[int, ...]:
        return tuple(self.variable.encoding.get("chunks") or (1,) * len(self.dims))

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        with self.file.unchanged(ValueError, RuntimeError):
            part = self.variable[window]
            if wanted.all():
                return part.values
            values = np.empty(window_shape(window), self.dtype)
            picked = tuple(np.flatnonzero(wanted) if d == BAND else slice(None) for d in self.dims)
            if wanted.any():
                values[picked] = part[picked].values
            return values
