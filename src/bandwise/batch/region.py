"""Cutting a scene to a bounding box."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from bandwise.cube.cropping import crop
from bandwise.cube.grid import grid_of, map_dims
from bandwise.errors import InputError

# An edge that lies on a pixel's border, but for rounding, takes in no further pixel.
_PIXEL_TOLERANCE = 1e-6
_POINTS_PER_EDGE = 101

# West, south, east and north.
Bounds = Sequence[float]


@dataclass(frozen=True)
class Box:
    """West, south, east and north, in ``crs`` or else in each scene's own."""

    bounds: tuple[float, ...]
    crs: str | None = None

    @classmethod
    def of(cls, bounds: Sequence[float], crs: Any) -> "Box":
        try:
            west, south, east, north = edges = tuple(map(float, bounds))
        except (TypeError, ValueError):
            raise InputError("bbox= is four numbers: west, south, east and north.") from None
        if not (west < east and south < north and np.isfinite(edges).all()):
            raise InputError(f"bbox= is west, south, east, north, in that order; got {edges}.")
        if crs is None:
            return cls(edges)
        import pyproj

        try:
            return cls(edges, pyproj.CRS(crs).to_string())
        except pyproj.exceptions.CRSError:
            raise InputError(f"{crs!r} is not a CRS. Write it like EPSG:4326.") from None

    def cut(self, cube: xr.DataArray) -> xr.DataArray:
        """The smallest window of whole pixels that holds the box."""
        from affine import Affine

        dims = map_dims(cube)
        grid = grid_of(cube, dims) if dims else None
        if dims is None or grid is None:
            raise InputError("This input has no map grid, so it has no place for bbox=.")
        to_map, (height, width) = Affine.from_gdal(*grid.transform), (cube.sizes[d] for d in dims)
        own = _enclosing(to_map, [(0, 0, width, height)])
        rows = columns = None
        if pieces := self._pieces_in(grid.wkt, own):
            left, top, right, bottom = _enclosing(~to_map, pieces)
            rows, columns = _span(top, bottom, height), _span(left, right, width)
        if rows is None or columns is None:
            edges = ", ".join(f"{edge:.9g}" for edge in own)
            hint = "" if self.crs else " For a box in degrees, give bbox_crs= as EPSG:4326."
            raise InputError(f"The box misses this scene, whose own bounds are {edges}.{hint}")
        return crop(cube, dict(zip(dims, (rows, columns), strict=True)))

    def _pieces_in(self, wkt: str | None, scene: Bounds) -> list[Bounds]:
        """The box in a scene's CRS, as far as it may touch the scene."""
        if self.crs is None:
            return [self.bounds]
        if wkt is None:
            raise InputError("This scene has no CRS. Give the box in its units, without bbox_crs=.")
        import pyproj

        transformer = pyproj.Transformer.from_crs(self.crs, wkt, always_xy=True)
        move: Any = partial(transformer.transform_bounds, densify_pts=_POINTS_PER_EDGE)
        pieces: list[Bounds] = [self.bounds]
        # Far from the scene its projection bends a box's edges, or has no place for them.
        near = move(*scene, direction="INVERSE")
        if pyproj.CRS(self.crs).is_geographic and np.isfinite(near).all():
            pieces = _overlaps(self.bounds, near)
        return [move(*piece) for piece in pieces]


def _overlaps(box: Bounds, scene: Bounds) -> list[Bounds]:
    """In degrees. There are two if the box meets a scene on both sides of the antimeridian."""
    west, south, east, north = scene
    east += 360 * (east < west)
    found = [
        (max(box[0] + turn, west), max(box[1], south), min(box[2] + turn, east), min(box[3], north))
        for turn in (-360, 0, 360)
    ]
    return [piece for piece in found if piece[0] < piece[2] and piece[1] < piece[3]]


def _enclosing(affine: Any, rectangles: Sequence[Bounds]) -> Bounds:
    """The bounds around the transformed corners."""
    corners = [(x, y, 1) for bounds in rectangles for x in bounds[::2] for y in bounds[1::2]]
    with np.errstate(invalid="ignore"):
        moved = np.reshape(affine[:6], (2, 3)) @ np.transpose(corners)
    return [*moved.min(axis=1).tolist(), *moved.max(axis=1).tolist()]


def _span(low: float, high: float, size: int) -> slice | None:
    low, high = max(low + _PIXEL_TOLERANCE, 0), min(high - _PIXEL_TOLERANCE, size)
    return slice(math.floor(low), math.ceil(high)) if low < high else None
