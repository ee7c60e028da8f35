"""Writing NetCDF-4 and Zarr, by the CF conventions.

xarray writes the coordinates, and the pixels are streamed in afterwards. The spectral dimension is
``wavelength``, since that is what GDAL and QGIS show for a band; the ids are a coordinate on it.
"""

import asyncio
import itertools
import json
import math
import re
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.grid import GRID_MAPPING, crs_of, grid_mapping_name, grid_of, map_dims
from bandwise.cube.store import Window
from bandwise.errors import InputError, needs_extra
from bandwise.io.cf import ENCODING_ATTRS, NETCDF_LOCK, STANDARD_NAMES
from bandwise.io.files import FORMAT_VERSION
from bandwise.io.record import to_json
from bandwise.io.streaming import Output, c_ordered, evenly_chunked, in_chunks, raw_writer

_PATIENCE_SECONDS = 10
_SPECTRAL_DIM = "wavelength"
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,127}")
# Names that HDF5's dimension scales use.
_RESERVED_ATTRS = ENCODING_ATTRS | {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST"}
_LEAST_CHUNK_BYTES = 64 * 2**10


class _Layout:
    """A cube as a CF file holds it: a dataset of coordinates, and one more variable."""

    def __init__(self, cube: xr.DataArray, output: Output) -> None:
        if dims := map_dims(cube):
            # GDAL takes the last two dimensions as the map.
            cube = cube.transpose(..., BAND, *dims) if cube.ndim == 3 else cube
        self.dims = _renamed(cube.dims)
        self.axis = cube.dims.index(BAND)
        self.array: da.Array = in_chunks(cube.data, self.axis)
        self.dtype = output.dtype(cube.dtype)
        variables = _coordinates(cube)
        plain = _PLAIN_NAME.fullmatch(str(cube.name or ""))
        self.name = plain[0] if plain and plain[0] not in {*variables, *self.dims} else "spectra"
        self.attrs = _attributes(cube, output)
        self.attrs["coordinates"] = " ".join(str(n) for n in variables if n not in self.dims)
        if GRID_MAPPING in variables:
            self.attrs["grid_mapping"] = GRID_MAPPING
        indexed = {name: variables.pop(name) for name in self.dims if name in variables}
        self.dataset = xr.Dataset(
            variables, xr.Coordinates(indexed, indexes={}), {"Conventions": "CF-1.11"}
        )

    def file_chunks(self) -> tuple[int, ...]:
        """Make the chunks even, and give a size that divides them: one band, unless it is tiny."""
        self.array = evenly_chunked(self.array)
        sizes = [int(size) for size in self.array.chunksize]
        if math.prod(sizes) * self.dtype.itemsize >= _LEAST_CHUNK_BYTES * sizes[self.axis]:
            sizes[self.axis] = 1
        return tuple(sizes)


def write_netcdf(cube: xr.DataArray, path: Path, output: Output) -> None:
    """Contiguous or deflated. Either way, no thread waits for HDF5 to move or compress pixels."""
    import h5py
    import netCDF4

    layout = _Layout(cube, output)
    shape = layout.array.shape
    storage: dict[str, Any] = {"contiguous": True}
    if output.compress:
        storage = {
            "zlib": True,
            "complevel": 1,
            "shuffle": True,
            "chunksizes": layout.file_chunks(),
        }
    try:
        with NETCDF_LOCK, netCDF4.Dataset(path, "w") as file:
            file.set_fill_off()
            for dim, size in zip(layout.dims, shape, strict=True):
                file.createDimension(dim, size)
            layout.dataset.dump_to_store(xr.backends.NetCDF4DataStore(file))
            variable = file.createVariable(layout.name, layout.dtype, layout.dims, **storage)
            variable.setncatts(layout.attrs | {"_FillValue": layout.dtype.type(output.nodata)})
            if not output.compress:
                variable[tuple(size - 1 for size in shape)] = np.ma.masked  # allots the space
        with h5py.File(path, "r+" if output.compress else "r") as file:
            dataset = file[layout.name]
            if output.compress:
                output.stream(layout.array, layout.axis, partial(_write_deflated, dataset))
                return
            offset = dataset.id.get_offset()
    except RuntimeError as error:
        if not str(error).startswith(("NetCDF", "Can't", "Unable", "Disable")):
            raise
        raise OSError(str(error)) from error
    output.stream(layout.array, layout.axis, raw_writer(path, offset, shape))


def write_zarr(cube: xr.DataArray, path: Path, output: Output) -> None:
    """A group in Zarr's format 2, which has text arrays and which GDAL reads."""
    with needs_extra("zarr", "Writing Zarr"):
        from zarr.core.sync import sync

    try:
        _write_group(cube, path, output)
    except BaseException:
        # Zarr's other writes go on after one fails, and would bring back a folder once cleared.
        sync(_other_tasks_done())
        raise


async def _other_tasks_done() -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while others := asyncio.all_tasks() - {asyncio.current_task()}:
                await asyncio.wait(others)


def _write_group(cube: xr.DataArray, path: Path, output: Output) -> None:
    import zarr

    layout = _Layout(cube, output)
    layout.dataset.to_zarr(path, mode="w-", zarr_format=2, consolidated=False)
    codecs: dict[str | None, Any] = {
        "zstd": {"id": "blosc", "cname": "zstd", "clevel": 1, "shuffle": 1},
        "deflate": {"id": "zlib", "level": 1},
    }
    attrs = json.loads(to_json(layout.attrs)) | {"_ARRAY_DIMENSIONS": layout.dims}
    if wkt := crs_of(cube):
        attrs["_CRS"] = {"wkt": wkt}
    array = zarr.open_group(path, mode="r+", zarr_format=2).create_array(
        layout.name,
        shape=layout.array.shape,
        chunks=layout.file_chunks(),
        dtype=layout.dtype,
        fill_value=layout.dtype.type(output.nodata),
        compressors=codecs.get(output.compress),
        attributes=attrs,
        config={"write_empty_chunks": True},
    )
    output.stream(layout.array, layout.axis, array.__setitem__)
    zarr.consolidate_metadata(path, zarr_format=2)


def _write_deflated(dataset: Any, window: Window, numbers: NDArray[Any]) -> None:
    from isal import isal_zlib

    chunks, numbers = dataset.chunks, c_ordered(numbers)
    starts = (range(0, size, step) for size, step in zip(numbers.shape, chunks, strict=True))
    for corner in itertools.product(*starts):
        piece = numbers[tuple(slice(at, at + n) for at, n in zip(corner, chunks, strict=True))]
        if piece.shape != chunks:
            piece = np.pad(piece, [(0, n - m) for n, m in zip(chunks, piece.shape, strict=True)])
        shuffled = piece.ravel().view(np.uint8).reshape(-1, piece.itemsize).T.copy()
        place = tuple(part.start + at for part, at in zip(window, corner, strict=True))
        dataset.id.write_direct_chunk(place, isal_zlib.compress(shuffled.data, 1))


def _renamed(dims: tuple[Hashable, ...]) -> tuple[str, ...]:
    return tuple(_SPECTRAL_DIM if dim == BAND else str(dim) for dim in dims)


def _coordinates(cube: xr.DataArray) -> dict[Hashable, xr.Variable]:
    variables = dict(cube.coords.variables)
    dims, mapping = map_dims(cube), grid_mapping_name(cube)
    grid = grid_of(cube, dims) if dims else None
    if dims and grid and (mapping or grid.wkt):
        variables.pop(mapping, None)
        for name, made in grid.coords(cube.sizes[dims[0]], cube.sizes[dims[1]], dims).items():
            kept = variables.get(name) if name in dims else None
            variables[name] = made if kept is None else xr.Variable(name, kept.values, made.attrs)
    elif mapping:
        variables[GRID_MAPPING] = variables.pop(mapping)
    if GRID_MAPPING in variables and (wkt := crs_of(cube)):
        placement = {} if dims and not grid else variables[GRID_MAPPING].attrs
        crs = {**placement, **_cf_parameters(wkt), "crs_wkt": wkt, "spatial_ref": wkt}
        variables[GRID_MAPPING] = xr.Variable((), 0, crs)
    if unfit := [name for name in variables if re.search(r"[\s/]", str(name))]:
        raise InputError(f"A coordinate can't be named {unfit[0]!r} in a file. Rename it.")
    return {
        name: xr.Variable(_renamed(v.dims), v.values, v.attrs, _no_fill(name, v))
        for name, v in variables.items()
    }


def _no_fill(name: Hashable, variable: xr.Variable) -> dict[str, None]:
    """CF allows no missing values along an axis."""
    return {"_FillValue": None} if _renamed(variable.dims) == (name,) else {}


@lru_cache(maxsize=256)
def _cf_parameters(wkt: str) -> dict[str, Any]:
    import pyproj

    return pyproj.CRS(wkt).to_cf()


def _attributes(cube: xr.DataArray, output: Output) -> dict[str, Any]:
    """An attribute that NetCDF would alter or refuse goes into the record."""
    attrs: dict[str, Any] = {}
    others = {}
    for key, value in cube.attrs.items():
        plain = (
            (isinstance(value, str) and value != "" and "\0" not in value)
            or (isinstance(value, float | np.floating) and math.isfinite(value))
            or (type(value) is int and abs(value) < 2**63)
        )
        if plain and _PLAIN_NAME.fullmatch(str(key)) and key not in _RESERVED_ATTRS:
            attrs[key] = value
        else:
            others[key] = value
    if attrs.get("units") == "unknown":
        del attrs["units"]
    if standard_name := STANDARD_NAMES.get(attrs.get("quantity", "")):
        attrs["standard_name"] = standard_name
    if output.packing:
        scales, offsets = output.coefficients(cube.sizes[BAND])
        if np.ptp(scales) or np.ptp(offsets):
            raise InputError(
                "NetCDF and Zarr hold one scale and one offset for all bands. Use one of each, or "
                "save as GeoTIFF (.tif) or ENVI (.hdr)."
            )
        attrs |= {"scale_factor": scales[0], "add_offset": offsets[0]}
    record = {"name": None if cube.name is None else str(cube.name), "attrs": others}
    return attrs | {"bandwise_format": FORMAT_VERSION, "bandwise_record": to_json(record)}
