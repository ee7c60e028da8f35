"""What the readers of HDF5 products share. ``file``, ``group`` and ``dataset`` are h5py's."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.grid import Grid
from bandwise.cube.lookup import LookupTable, lookup_coords, require_sane_table
from bandwise.cube.store import Store, whole_window
from bandwise.errors import FileError
from bandwise.io.quality import Flags, Layer, Test
from bandwise.io.scene import require_sane_size
from bandwise.io.stores.views import RASTER_DIMS, Transposed, lazy_layer
from bandwise.resampling.packing import UNDECLARED_NODATA
from bandwise.sensors import MAX_BANDS
from bandwise.units import Floats

BY_PIXEL = ("y", "x", BAND)
MAP = ("y", "x")

# Latitudes and longitudes are filled with numbers at or below this.
_GEOLOCATION_FILL = -999
_TABLE_FILL = -9999
_GEOLOCATION_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east"}


def text(value: Any) -> str:
    """An attribute or a small dataset that holds one text."""
    first = np.ravel(value)[0]
    return first.decode(errors="replace") if isinstance(first, bytes) else str(first)


def texts(holder: Any, **names: str) -> dict[str, str]:
    """Those of these attributes that exist, under new names."""
    return {new: text(holder.attrs[old]) for new, old in names.items() if old in holder.attrs}


def number(value: Any) -> float:
    return float(np.ravel(value)[0])


def per_band(group: Any, name: str) -> Floats | None:
    """A list of numbers, if the group has it."""
    dataset = group.get(name)
    if dataset is not None and dataset.size > MAX_BANDS:
        raise ValueError(f"{name} claims {dataset.size:,} bands")
    return None if dataset is None else np.ravel(dataset[()]).astype(np.float64)


def nodata(dataset: Any, key: str = "_FillValue") -> tuple[float, ...]:
    return (number(dataset.attrs[key]),) if key in dataset.attrs else UNDECLARED_NODATA


def outside(centres: Floats, windows: Iterable[Any]) -> NDArray[np.bool_]:
    """The bands that lie in none of these ranges."""
    good = np.ones(centres.shape, bool)
    for low, high in windows:
        good &= (centres < low) | (centres > high)
    return good


def store(path: Path, dataset: Any, dims: tuple[str, ...]) -> Store:
    """The store of a dataset whose dimensions are ``dims``. A cube comes back as (band, y, x)."""
    from bandwise.io.stores.hdf5 import hdf5_store

    if dataset.ndim != len(dims) or dataset.dtype.kind not in "iuf":
        raise FileError(
            f"In {path.name}, {dataset.name} is {dataset.dtype} of shape {dataset.shape}, not "
            f"numbers along ({', '.join(dims)}). Download the product again."
        )
    found = hdf5_store(path, dataset, dims)
    if BAND not in dims:
        return found
    require_sane_size(found, path.name)
    return found if dims == RASTER_DIMS else Transposed(found)


def layers(path: Path, dataset: Any, tests: Mapping[str, Test]) -> dict[str, Layer]:
    """Quality layers that are all read from one (y, x) dataset of the product's own file."""
    opener = partial(Flags, path, store(path, dataset, MAP))
    return {name: Layer(opener, test) for name, test in tests.items()}


def geolocation(path: Path, group: Any, pixels: Store, **names: str) -> dict[Hashable, xr.Variable]:
    """A swath's lazy ``latitude`` and ``longitude``, from datasets of ``names``."""
    coords: dict[Hashable, xr.Variable] = {}
    for name, own in names.items():
        if own in group and group[own].shape == pixels.shape[1:]:
            data = lazy_layer(store(path, group[own], MAP)).data
            data = data.map_blocks(_without_fill, meta=_without_fill(data._meta))
            coords[name] = xr.Variable(MAP, data, {"units": _GEOLOCATION_UNITS[name]})
    return coords


def epsg_grid(code: int, transform: Iterable[float]) -> Grid:
    from rasterio.crs import CRS

    return Grid(tuple(map(float, transform)), CRS.from_epsg(code).to_wkt())


def lookup_table(
    path: Path, rows: Any, columns: Any, grid: Grid, pixels: Store
) -> dict[Hashable, xr.Variable]:
    """The coordinates that place a swath by a table, which is read when it is first needed."""
    if rows.shape != columns.shape:
        raise ValueError(f"its lookup tables have the shapes {rows.shape} and {columns.shape}")
    require_sane_table(rows.shape)
    stores = store(path, rows, MAP), store(path, columns, MAP)
    return lookup_coords(_TableInFile(path.name, stores, grid, pixels.shape[1:]), *pixels.shape[1:])


@dataclass(frozen=True)
class _TableInFile:
    """JPL's tables count from 1. 0 is empty, and a cell filled from a neighbour is negative."""

    file: str
    stores: tuple[Store, Store]
    grid: Grid
    swath: tuple[int, ...]

    def __call__(self) -> LookupTable:
        window = whole_window(self.stores[0].shape)
        numbers = (each.read(window, np.ones(1, bool)) for each in self.stores)
        rows, columns = (np.abs(np.where(n == _TABLE_FILL, 0, n)).astype(np.int32) for n in numbers)
        if rows.max() > self.swath[0] or columns.max() > self.swath[1]:
            raise FileError(
                f"The lookup table of {self.file} points outside its "
                f"{self.swath[0]} × {self.swath[1]} swath, so the two were not cropped together. "
                "Open the whole product, and crop with .isel."
            )
        return LookupTable(rows, columns, self.grid)


def _without_fill(numbers: NDArray[Any]) -> NDArray[Any]:
    return np.where(numbers > _GEOLOCATION_FILL, numbers, np.nan)
