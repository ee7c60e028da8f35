"""Doing what follows a band map within the map's own pass over the pixels.

A scale and an offset for each band fold into the weights, so they cost nothing. That needs the
map to be still to come, so a chain of steps on a cube in memory is first built lazily.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import xarray as xr
from dask.core import flatten
from dask.local import get_sync
from numpy.typing import NDArray

from bandwise.cube.coords import spectral_dim
from bandwise.cube.loading import as_dask
from bandwise.cube.mapping import MapSource, map_bands, mapped_behind
from bandwise.cube.values import Data, magnitude, with_unit_of
from bandwise.resampling.bandmap import BandMap
from bandwise.units import Floats


def folded(data: da.Array, terms: Floats) -> Data | None:
    """``data`` rescaled within the band map that makes it, if one does.

    ``terms`` has rows for the factor and the offset of each band, and perhaps its two limits.
    """
    if (found := mapped_behind(data)) is None:
        return None
    cube, source = found
    result = map_bands(cube, _Rescaling(source, terms[0], terms[1])).data
    if len(terms) == 2:
        return result
    # Nothing else has these chunks, so they are clipped in place.
    clip = partial(clip_bands, axis=cube.get_axis_num(spectral_dim(cube)), limits=terms[2:])
    return da.map_blocks(clip, result, meta=result._meta, name=f"clip-{uuid4().hex}")


def clip_bands(values: NDArray[Any], axis: int, limits: Floats) -> NDArray[Any]:
    """Limit each band in place, if there are limits: a row of lows and a row of highs."""
    if len(limits):
        bands_last = np.moveaxis(values, axis, -1)
        low, high = limits.astype(values.dtype)
        np.clip(bands_last, low, high, out=bands_last)
    return values


def as_lazy(cube: xr.DataArray) -> xr.DataArray:
    """A cube in memory as one chunk, without a copy."""
    data = magnitude(cube)
    if isinstance(data, da.Array):
        return cube
    return cube.copy(deep=False, data=with_unit_of(cube, as_dask(data)))


def in_one_pass(cube: xr.DataArray, steps: Callable[[xr.DataArray], xr.DataArray]) -> xr.DataArray:
    """``steps(cube)``, all planned before any is computed. Lazy if the cube is."""
    result = steps(as_lazy(cube))
    if isinstance(magnitude(cube), da.Array):
        return result
    data = magnitude(result)
    if data.npartitions > 1:
        return result.compute(scheduler="threads")
    # compute would end by copying the only chunk.
    (values,) = get_sync(dict(data.dask), list(flatten(data.__dask_keys__())))
    return result.copy(deep=False, data=with_unit_of(result, values)).load(scheduler="threads")


@dataclass(frozen=True, eq=False)
class _Rescaling:
    """A ``MapSource``. A worker is sent the terms, and builds the map for itself."""

    source: MapSource
    factor: Floats
    offset: Floats

    def __call__(self) -> BandMap:
        return self._map

    def __reduce__(self) -> tuple[Any, ...]:
        return _Rescaling, (self.source, self.factor, self.offset)

    @cached_property
    def _map(self) -> BandMap:
        return self.source().rescaled(self.factor, self.offset)
