"""Doing what follows a band map or a read within its own pass over the pixels.

A scale and an offset for each band fold into weights or a packing, at no cost. That needs the
pass to be still to come, so a chain of steps on a cube in memory is first built lazily.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from dask.core import flatten
from dask.local import get_sync

from bandwise.cube.coords import with_data
from bandwise.cube.loading import as_dask
from bandwise.cube.mapping import MapSource, map_bands, mapped_behind
from bandwise.cube.stored import stored_behind
from bandwise.cube.values import Data, magnitude, with_unit_of
from bandwise.resampling.bandmap import BandMap
from bandwise.resampling.packing import Packing
from bandwise.units import Floats


def folded(data: da.Array, terms: Floats) -> Data | None:
    """``data`` rescaled by band within the step that makes it: a band map, or reading a file.

    ``terms`` has rows for the factor and the offset of each band, and perhaps its two limits.
    """
    if mapped := mapped_behind(data):
        cube, source = mapped
        return map_bands(cube, _Rescaling(source, terms)).data
    if len(terms) == 2 and (stored := stored_behind(data)):
        factor, offset = terms
        scale, shift = stored.packing.coefficients(factor.size, np.float64)
        packing = Packing(factor * scale, factor * shift + offset, stored.packing.nodata)
        return replace(stored, packing=packing).lazy(data.chunks).data
    return None


def as_lazy(cube: xr.DataArray) -> xr.DataArray:
    """A cube in memory as one chunk, without a copy."""
    data = magnitude(cube)
    if isinstance(data, da.Array):
        return cube
    return with_data(cube, with_unit_of(cube, as_dask(data)))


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
    return with_data(result, with_unit_of(result, values)).load(scheduler="threads")


@dataclass(frozen=True, eq=False)
class _Rescaling:
    """A ``MapSource``. A worker is sent the terms, and builds the map for itself."""

    source: MapSource
    terms: Floats

    def __call__(self) -> BandMap:
        return self._map

    def __reduce__(self) -> tuple[Any, ...]:
        return _Rescaling, (self.source, self.terms)

    @cached_property
    def _map(self) -> BandMap:
        return self.source().rescaled(self.terms[0], self.terms[1], self.terms[2:])
