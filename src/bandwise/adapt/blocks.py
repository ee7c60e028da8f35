"""A cube's spectra in blocks that fit the processor's cache, to save whole copies of it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from dask.base import compute
from numpy.typing import DTypeLike, NDArray
from threadpoolctl import ThreadpoolController

from bandwise.cube.coords import BAND
from bandwise.cube.loading import thread_count

_VALUES_PER_BLOCK = 2**18

Array = NDArray[Any]
Map = Callable[..., Iterator[Any]]

_blas = cache(ThreadpoolController)


@contextmanager
def on_all_cores() -> Iterator[Map]:
    """A ``map`` that gives each core a block, which is faster than BLAS's sharing each of them."""
    with _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(thread_count()) as pool:
        yield pool.map


def chunks_of(cube: xr.DataArray) -> Iterator[Array]:
    """A cube's values in pieces that hold whole spectra, bands last. Each is computed once."""
    data = cube.transpose(..., BAND).data
    if not isinstance(data, da.Array):
        yield data
        return
    if data.numblocks[-1] > 1:
        data = data.rechunk({**dict.fromkeys(range(data.ndim), "auto"), data.ndim - 1: -1})
    chunks, at_once = data.to_delayed().ravel(), thread_count()
    for start in range(0, chunks.size, at_once):
        yield from compute(*chunks[start : start + at_once])


def blocks_of(values: Array, size: int = _VALUES_PER_BLOCK) -> Iterator[Array]:
    """Views of about ``size`` values that hold whole spectra, in order. Bands are last."""
    if values.ndim > 2 and values.size > size * len(values):
        for layer in values:
            yield from blocks_of(layer, size)
    elif values.size:
        values = np.atleast_2d(values)
        step = max(1, size // values[0].size)
        yield from (values[start : start + step] for start in range(0, len(values), step))


def map_spectra(
    cube: xr.DataArray, function: Callable[[Array], Array], dtype: DTypeLike, **sizes: int
) -> xr.DataArray:
    """Apply a function of (spectrum, band), whose result has ``sizes`` in place of the bands."""

    def on_chunk(values: Array, each: Map) -> Array:
        parts = each(lambda block: function(block.reshape(-1, block.shape[-1])), blocks_of(values))
        result = np.concatenate([np.empty((0, *sizes.values()), dtype), *parts])
        return result.reshape((*values.shape[:-1], *sizes.values()))

    # dask has threads of its own.
    with nullcontext(map) if cube.chunks else on_all_cores() as each:
        mapped: xr.DataArray = xr.apply_ufunc(
            partial(on_chunk, each=each),
            cube,
            input_core_dims=[[BAND]],
            output_core_dims=[list(sizes)],
            keep_attrs=True,
            dask="parallelized",
            output_dtypes=[dtype],
            dask_gufunc_kwargs={"output_sizes": sizes, "allow_rechunk": True},
        )
    return mapped.drop_attrs(deep=False).rename(None)
