"""Bringing a cube to another map grid with rioxarray, lazily and one tile at a time."""

import math
import threading
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any, Literal, get_args
from uuid import uuid4

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import mask_of, spectral_dim
from bandwise.cube.grid import GRID_MAPPING, Grid, grid_coordinates, grid_of, map_dims
from bandwise.cube.loading import thread_count
from bandwise.cube.ortho import has_lookup_table, orthorectify
from bandwise.cube.stored import CHUNK_BYTES
from bandwise.cube.values import float_encoding, physical
from bandwise.errors import InputError, listing
from bandwise.pipelines.steps import Applied, Step

Kernel = Literal["nearest", "bilinear", "cubic", "average"]

# Of the number of pixels. More is a resolution in the wrong unit.
MAX_GROWTH = 2500

_TILE_BYTES = CHUNK_BYTES // 2
_PROBES = 17
# In pixels of the coarser grid: the reach of the widest kernel, and one to spare.
_MARGIN = 3
_STALE_ATTRS = ("crs", "transform", "res", "grid_mapping")
# A warp changes the warning filters of the whole process. GDAL has threads of its own.
_ONE_AT_A_TIME = threading.Lock()

Shape = tuple[int, int]
Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Reproject(Step):
    name = "reproject"
    crs: str | None
    resolution: float | None
    method: Kernel

    @classmethod
    def to(cls, crs: Any, resolution: float | None, method: Kernel) -> "Reproject":
        import pyproj

        if crs is None and resolution is None:
            raise InputError("Give a crs, a resolution, or both.")
        if method not in get_args(Kernel):
            raise InputError(f"There is no method {method!r}. Use {listing(get_args(Kernel))}.")
        if resolution is not None and not (
            isinstance(resolution, Real) and 0 < resolution < np.inf
        ):
            raise InputError(f"resolution is a number in the CRS's units; got {resolution!r}.")
        try:
            text = None if crs is None else pyproj.CRS(crs).to_string()
        except pyproj.exceptions.CRSError:
            raise InputError(f"{crs!r} is not a CRS. Write it like EPSG:4326.") from None
        return cls(text, None if resolution is None else float(resolution), method)

    def apply(self, cube: xr.DataArray) -> Applied:
        if has_lookup_table(cube):
            cube = orthorectify(cube)
        dims = map_dims(cube) or tuple(dim for dim in cube.dims if dim != spectral_dim(cube))[-2:]
        grid = grid_of(cube, (dims[0], dims[1])) if len(dims) == 2 else None
        if grid is None or grid.wkt is None:
            raise InputError(
                "This cube has no even map grid with a CRS, so it cannot be reprojected. If it is "
                "on a map, state that with .rio.write_crs and .rio.write_transform."
            )
        y, x = dims
        cube, shape = physical(cube), (cube.sizes[y], cube.sizes[x])
        pixel_bytes = cube.nbytes // math.prod(shape)
        warp = _Warp((y, x), grid, shape, *self._target(grid, shape), pixel_bytes)
        coords = warp.target.coords(*warp.target_shape)
        own_grid = grid_coordinates(cube, (y, x))
        for name, layer in cube.coords.variables.items():
            if name not in own_grid and {y, x} <= set(layer.dims):
                is_mask = name in ("valid", "pixel_valid") or layer.dtype == bool
                if is_mask:
                    coords[name] = warp.mask(mask_of(cube, str(name)), self.method)
                elif layer.dtype.kind in "iuf":
                    floats = layer.astype(np.result_type(layer.dtype, np.float32))
                    coords[name] = warp.values(floats, "nearest")
        placed = [n for n, c in cube.coords.items() if n in own_grid or {y, x} & set(c.dims)]
        rest = cube.drop_vars(placed).coords
        result = xr.DataArray(warp.values(cube.variable, self.method), rest, name=cube.name)
        result = result.assign_coords(coords)
        result.attrs = {key: value for key, value in cube.attrs.items() if key not in _STALE_ATTRS}
        result.attrs["spatial_resampling"] = self.method
        result.encoding = float_encoding(cube) | {"grid_mapping": GRID_MAPPING}
        return result, {}

    def _target(self, source: Grid, shape: Shape) -> tuple[Grid, Shape]:
        """A given resolution puts pixel edges on its multiples, so that scenes line up."""
        from rasterio import warp
        from rasterio.crs import CRS

        crs = CRS.from_user_input(self.crs or source.wkt)
        corners = _to_map(source, *np.meshgrid((0, shape[1]), (0, shape[0])))
        (left, bottom), (right, top) = corners.min(axis=(1, 2)), corners.max(axis=(1, 2))
        dx, dy = math.hypot(*source.transform[1::3]), math.hypot(*source.transform[2::3])
        size = round((right - left) / dx), round((top - bottom) / dy)
        try:
            affine, width, height = warp.calculate_default_transform(
                source.wkt, crs, *size, left, bottom, right, top
            )
        except Exception as error:  # GDAL's errors have no public base
            raise InputError(f"The scene has no place in {self.crs}: {error}") from error
        if (step := self.resolution) is None:
            return Grid(affine.to_gdal(), crs.to_wkt()), (height, width)
        edges = warp.transform_bounds(source.wkt, crs, left, bottom, right, top)
        west, south, east, north = np.round(np.divide(edges, step), 6)
        if east < west:
            east += 360 / step  # across the antimeridian
        extent = east - west, north - south
        if not (max(extent) >= 1 and math.prod(extent) <= MAX_GROWTH * math.prod(shape)):
            raise InputError(
                f"The scene's pixels measure about {affine.a:.3g} in the units of this CRS, so a "
                f"resolution of {step:g} can't be meant. Give it in those units."
            )
        west, north = math.floor(west), math.ceil(north)
        grid = Grid((west * step, step, 0, north * step, 0, -step), crs.to_wkt())
        return grid, (north - math.floor(south), math.ceil(east) - west)


@dataclass(frozen=True)
class _Warp:
    """Tiles of the target grid, each made from the window of the source that lies under it.

    No value is declared as nodata, so NaN spreads to every pixel that would have drawn on it.
    """

    dims: tuple[Hashable, Hashable]
    source: Grid
    source_shape: Shape
    target: Grid
    target_shape: Shape
    pixel_bytes: int

    def values(self, variable: xr.Variable, method: Kernel) -> xr.Variable:
        ordered = variable.transpose(..., *self.dims)
        data, others = da.asarray(ordered.data), ordered.shape[:-2]

        def tile(place: Window, window: Window | None) -> Any:
            shape = (*others, *(part.stop - part.start for part in place))
            if window is None:
                return da.full(shape, np.nan, dtype=data.dtype, chunks=-1)
            grids = _moved(self.source, window), _moved(self.target, place)
            return da.map_blocks(
                partial(_warp_block, *grids, shape, method, self._steps),
                data[(..., *window)].rechunk(-1),
                chunks=shape,
                meta=data._meta,
                name=f"reproject-{uuid4().hex}",
            )

        tiles = da.block([[tile(*pair) for pair in row] for row in self._tiles])
        names = dict(zip(self.dims, ("y", "x"), strict=True))
        warped = xr.Variable([names.get(d, d) for d in ordered.dims], tiles, variable.attrs)
        return warped.transpose(*(names.get(dim, dim) for dim in variable.dims))

    def mask(self, keep: Any, method: Kernel) -> xr.Variable:
        """False wherever the values become NaN by this mask, and outside the scene."""
        holes = keep.copy(data=np.where(keep.data, np.float32(0), np.float32(np.nan)))
        kept: xr.Variable = self.values(holes, method).notnull()
        return kept

    @cached_property
    def _steps(self) -> tuple[float, float]:
        """How many of the source's columns, and of its rows, a pixel of the target spans."""
        row, column = (size / 2 for size in self.target_shape)
        places = self._in_source(np.add(column, [0, 1, 0]), np.add(row, [0, 0, 1]))
        across, down = np.nan_to_num(np.hypot(*(places[:, 1:] - places[:, :1]).T), nan=1, posinf=1)
        return float(across), float(down)

    @cached_property
    def _tiles(self) -> list[list[tuple[Window, Window | None]]]:
        most = math.sqrt(_TILE_BYTES / self.pixel_bytes) / max(1, *self._steps)
        # A file's tiles then fit in these. Cutting them anew would hold many in memory at once.
        side = 2 ** max(3, int(math.log2(most)))
        rows, columns = (
            [slice(start, min(start + side, size)) for start in range(0, size, side)]
            for size in self.target_shape
        )
        return [[((row, c), self._under((row, c))) for c in columns] for row in rows]

    def _under(self, tile: Window) -> Window | None:
        rows, columns = (np.linspace(part.start, part.stop, _PROBES) for part in tile)
        places = self._in_source(*np.meshgrid(columns, rows))[::-1]
        if not np.isfinite(places).all():  # the tile reaches past the edge of the world
            return slice(0, self.source_shape[0]), slice(0, self.source_shape[1])
        # Between two probes, a curved edge may bulge by about their second difference.
        bulge = max(np.abs(np.diff(places, 2, axis)).max() for axis in (1, 2))
        margin = _MARGIN * max(1, *self._steps) + bulge
        down, across = (
            slice(max(math.floor(at.min() - margin), 0), min(math.ceil(at.max() + margin), size))
            for at, size in zip(places, self.source_shape, strict=True)
        )
        return (down, across) if down.start < down.stop and across.start < across.stop else None

    def _in_source(self, columns: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
        """The source's columns and rows at some of the target's."""
        x, y = self._backwards.transform(*_to_map(self.target, columns, rows))
        left, a, b, top, c, d = self.source.transform
        with np.errstate(invalid="ignore"):
            if self._backwards.target_crs.is_geographic:
                middle = left + a * self.source_shape[1] / 2
                x = (x - middle + 180) % 360 + middle - 180
            return np.tensordot(np.linalg.inv([[a, b], [c, d]]), [x - left, y - top], 1)

    @cached_property
    def _backwards(self) -> Any:
        import pyproj

        return pyproj.Transformer.from_crs(self.target.wkt, self.source.wkt, always_xy=True)


def _to_map(grid: Grid, columns: Any, rows: Any) -> NDArray[Any]:
    left, a, b, top, c, d = grid.transform
    return np.array([left + a * columns + b * rows, top + c * columns + d * rows])


def _moved(grid: Grid, window: Window) -> Grid:
    left, top = _to_map(grid, window[1].start, window[0].start).tolist()
    return Grid((left, *grid.transform[1:3], top, *grid.transform[4:]), grid.wkt)


def _warp_block(
    source: Grid,
    target: Grid,
    shape: tuple[int, ...],
    method: Kernel,
    steps: tuple[float, float],
    block: NDArray[Any],
) -> NDArray[Any]:
    layers = block.reshape(-1, *block.shape[-2:])
    if method != "nearest" or len(layers) == 1:
        return _warp_layers(layers, source, target, shape[-2:], method, steps).reshape(shape)
    # Every band takes the same pixel, so GDAL need only find it once.
    numbers = np.arange(layers[0].size, dtype=np.float64).reshape(layers[:1].shape)
    chosen = _warp_layers(numbers, source, target, shape[-2:], method, steps).ravel()
    outside = np.isnan(chosen)
    values = layers.reshape(len(layers), -1).take(np.where(outside, 0, chosen).astype(np.intp), 1)
    values[:, outside] = np.nan
    return values.reshape(shape)


def _warp_layers(
    values: NDArray[Any],
    source: Grid,
    target: Grid,
    shape: tuple[int, ...],
    method: Kernel,
    steps: tuple[float, float],
) -> NDArray[Any]:
    import rioxarray  # noqa: F401 (it registers .rio)
    from affine import Affine
    from rasterio.enums import Resampling

    layers = xr.DataArray(values, dims=("layer", "y", "x"))
    layers.rio.write_crs(source.wkt, inplace=True)
    layers.rio.write_transform(Affine.from_gdal(*source.transform), inplace=True)
    with _ONE_AT_A_TIME, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Transform that is non-rectilinear")
        warped = layers.rio.reproject(
            target.wkt,
            transform=Affine.from_gdal(*target.transform),
            shape=shape,
            resampling=Resampling[method],
            nodata=np.nan,
            num_threads=thread_count(),
            # GDAL would size its kernel anew for each tile, which shows as seams.
            XSCALE=1 / steps[0],
            YSCALE=1 / steps[1],
        )
    return np.asarray(warped)
