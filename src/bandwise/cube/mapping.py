"""Applying a band map to a cube, whether its pixels are in memory, in dask or still in a file."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import and_
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND, mask_of, spectral_dim, with_data
from bandwise.cube.lineage import Lineage
from bandwise.cube.loading import Canvas, as_dask, load_in_place, thread_count
from bandwise.cube.store import Window
from bandwise.cube.stored import CHUNK_BYTES, StoredPixels, stored_behind
from bandwise.cube.values import (
    Data,
    aligned,
    hidden_behind,
    leftover_packing,
    magnitude,
    physical,
)
from bandwise.errors import InputError
from bandwise.resampling.bandmap import BandMap
from bandwise.resampling.curves import Flags
from bandwise.resampling.packing import Packing, physical_dtype

# Returns the map. It is what travels to a worker, which builds the map once for itself.
MapSource = Callable[[], BandMap]


_MAPPED: Lineage[tuple[xr.DataArray, MapSource]] = Lineage()


def map_bands(cube: xr.DataArray, source: MapSource) -> xr.Variable:
    """The cube's values through a band map. Masked pixels are NaN."""
    dim = spectral_dim(cube)
    if dim not in cube.dims or (dim != BAND and BAND in cube.dims):
        raise InputError(f"Rename the array's {BAND!r} dimension: the spectral one is {dim!r}.")
    axis = cube.get_axis_num(dim)
    cube, pixel_valid = with_pixel_mask_apart(cube)
    data, masks = _without_lazy_masks(magnitude(cube), axis, source().needed)
    if pixel_valid is not None:
        # A copy, since a lazy result must not follow later changes to the coordinate.
        pixel_valid = pixel_valid.copy()
        masks.append(aligned(pixel_valid, cube.dims))
    keep = reduce(and_, masks) if masks else None

    packing = leftover_packing(cube)
    dims = [BAND if name == dim else name for name in cube.dims]
    if not isinstance(data, da.Array):
        keep = None if keep is None else np.asarray(keep)
        return xr.Variable(
            dims, source().apply(np.asarray(data), axis, packing, thread_count(), keep=keep)
        )
    if (stored := stored_behind(data)) and _is_whole_story(stored, packing, source()):
        chunks = whole_spectra(data, axis).chunks
        result = _lazily(stored, keep, chunks, axis, stored.packing, None, source)
    else:
        result = _from_dask(data, axis, packing, keep, source)

    as_it_is_now = with_data(cube, magnitude(cube).copy())
    if pixel_valid is not None:
        as_it_is_now.coords.variables["pixel_valid"].data = pixel_valid.data
    _MAPPED.remember(result, (as_it_is_now, source))
    return xr.Variable(dims, result)


def with_pixel_mask_apart(cube: xr.DataArray) -> tuple[xr.DataArray, xr.Variable | None]:
    """The cube and its mask of whole pixels. A mask of single values becomes NaN in the cube."""
    dim, masks = spectral_dim(cube), (mask_of(cube, "valid"), mask_of(cube, "pixel_valid"))
    if any(mask is not None and dim in mask.dims and mask.ndim > 1 for mask in masks):
        return physical(cube).drop_vars("pixel_valid", errors="ignore"), None
    return cube, masks[1]


def mapped_behind(data: Data) -> tuple[xr.DataArray, MapSource] | None:
    """The arguments of :func:`map_bands` that made this lazy array, if it is unchanged since."""
    return _MAPPED.of(data)


def with_bands(cube: xr.DataArray, values: xr.Variable, bands: xr.Coordinates) -> xr.DataArray:
    """Mapped values with their own band coordinates, and all others from the cube."""
    dim = spectral_dim(cube)
    coords = {
        name: variable.copy(deep=False)
        for name, variable in cube.coords.variables.items()
        if dim not in variable.dims and name not in bands
    }
    indexes = {name: index for name, index in cube.xindexes.items() if name in coords}
    indexes.update(bands.xindexes)
    for name, variable in bands.variables.items():
        # Plans are cached, so a result must not share what can be changed in place.
        coords[name] = (
            variable.copy(deep=False)
            if name in indexes
            else xr.Variable(variable.dims, variable.values.copy(), variable.attrs, fastpath=True)
        )
    # The checks of the usual path would take as long as resampling a spectrum.
    return xr.DataArray(values, coords, name=cube.name, indexes=indexes, fastpath=True)


def _without_lazy_masks(data: Data, axis: int, needed: NDArray[np.intp]) -> tuple[Data, list[Data]]:
    """Undo masking that the kernel can do itself, or that only hides bands that go unread."""
    pixel_masks = []
    while (found := hidden_behind(data)) is not None:
        inner, keep = found
        if keep.shape[axis] == 1:
            pixel_masks.append(keep)
        elif not (isinstance(keep, np.ndarray) and keep.take(needed, axis).all()):
            break
        data = inner
    return data, pixel_masks


def _is_whole_story(stored: StoredPixels, leftover: Packing, band_map: BandMap) -> bool:
    """Whether the file's own numbers are all that the result depends on."""
    return leftover.nodata == Packing().nodata and not stored.blank[band_map.needed].any()


def whole_spectra(data: Data, axis: int) -> Any:
    """Rechunk so that each block holds every band, without letting blocks grow large."""
    if data.numblocks[axis] == 1:
        return data
    merged = math.prod(data.chunksize) // data.chunksize[axis] * data.shape[axis] * data.itemsize
    others = dict.fromkeys(range(data.ndim), "auto") if merged > 2 * CHUNK_BYTES else {}
    return data.rechunk({**others, axis: -1}, block_size_limit=CHUNK_BYTES)


def spread_over(data: Data, chunks: Any) -> Data:
    """An array, lazy or not, broadcast to fill these chunks."""
    whole: Data = np.broadcast_to(data, tuple(map(sum, chunks)))
    return whole.rechunk(chunks) if isinstance(whole, da.Array) else as_dask(whole, chunks)


def _from_dask(
    data: da.Array, axis: int, packing: Packing, keep: Data | None, source: MapSource
) -> Data:
    # Leave out the chunks that hold no needed band, so that they are never computed.
    chunk_of = np.repeat(range(data.numblocks[axis]), data.chunks[axis])
    chunks = np.unique(chunk_of[source().needed]) if source().needed.size else chunk_of[:1]
    if chunks.size < data.numblocks[axis]:
        data = data.blocks[(slice(None),) * axis + (chunks.tolist(),)]
    data = whole_spectra(data, axis)
    held = np.flatnonzero(np.isin(chunk_of, chunks))
    return _lazily(data, keep, data.chunks, axis, packing, held, source)


def _lazily(
    pixels: da.Array | StoredPixels,
    keep: Data | None,
    chunks: Any,
    axis: int,
    packing: Packing,
    held: NDArray[np.intp] | None,
    source: MapSource,
) -> Data:
    # dask spreads blocks over the cores. With too few blocks, each one spreads itself.
    threads = max(1, thread_count() // math.prod(map(len, chunks)))
    if keep is not None:
        keep = spread_over(keep, (*chunks[:axis], (1,), *chunks[axis + 1 :]))
    # A copy, which a later assignment to the cube does not reach.
    pixels = pixels.copy() if isinstance(pixels, da.Array) else pixels
    job = _BlockJob(source, axis, packing, held, threads)

    def blocks(canvas: Canvas | None) -> Data:
        return da.map_blocks(
            partial(job.run, canvas),
            pixels,
            keep,
            chunks=(*chunks[:axis], (source().size,), *chunks[axis + 1 :]),
            name=f"resample-{uuid4().hex}",
            meta=np.empty((0,) * len(chunks), physical_dtype(pixels.dtype)),
        )

    result = blocks(None)
    load_in_place(result, blocks)
    return result


@dataclass(frozen=True, eq=False)
class _BlockJob:
    source: MapSource
    axis: int
    packing: Packing
    held: NDArray[np.intp] | None
    threads: int

    def run(
        self,
        canvas: Canvas | None,
        pixels: NDArray[Any] | StoredPixels,
        keep: Flags | None,
        block_info: Any,
    ) -> NDArray[Any]:
        window = tuple(slice(*ends) for ends in block_info[None]["array-location"])
        band_map = self.source()
        if isinstance(pixels, StoredPixels):
            pixels = _read(pixels, window, band_map)
        bands_first = np.moveaxis(np.empty((2,) * pixels.ndim), 0, self.axis)
        into = canvas.part(window, like=bands_first) if canvas else None
        return band_map.apply(pixels, self.axis, self.packing, self.threads, self.held, keep, into)


def _read(stored: StoredPixels, window: Window, band_map: BandMap) -> NDArray[Any]:
    wanted = np.zeros(stored.blank.size, dtype=bool)
    wanted[band_map.needed] = True
    axis = stored.axis
    return stored.store.read((*window[:axis], slice(0, wanted.size), *window[axis + 1 :]), wanted)
