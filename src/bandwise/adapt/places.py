"""Where patches lie on the ground, and which are near which, also across coordinate systems."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial import KDTree

from bandwise.adapt.scenes import GRID_DIMS
from bandwise.cube.loading import thread_count
from bandwise.errors import InputError
from bandwise.resampling.curves import Positions
from bandwise.scales import UNKNOWN

# The ``crs`` of a scene without coordinates, whose map unit is the pixel.
PIXELS = "pixels"

# Footprints that only touch must not seem to overlap through rounding.
_ROUNDING = 1e-6
_COLUMNS = ["x", "y", "extent", "crs"]


def patch_places(grid: xr.DataArray, row: Any, column: Any, size: int) -> dict[str, Any]:
    """``x``, ``y``, ``extent`` and ``crs`` of the patches around these pixels."""
    import rioxarray  # noqa: F401

    for names in GRID_DIMS[1:]:
        if all(name in grid.coords and grid[name].ndim == 2 for name in names) and not grid.rio.crs:
            lat, lon = (grid[name].transpose(*grid.dims).values.astype(float) for name in names)
            steps = [
                sum(np.nanmedian(np.abs(np.diff(a, axis=k))) for k in (0, 1)) for a in (lat, lon)
            ]
            # One more pixel covers the shift of a patch of even size.
            extent = (size | 1) * max(steps)
            return {
                "x": lon[row, column],
                "y": lat[row, column],
                "extent": extent,
                "crs": "EPSG:4326",
            }
    # A patch of even size has one more pixel before its own than after it.
    row, column = row + size % 2 / 2, column + size % 2 / 2
    down, across = grid.dims
    on_a_map = {down, across} <= set(grid.coords) or grid.rio.crs is not None
    if grid.dims not in GRID_DIMS or not on_a_map:
        return {"x": column, "y": row, "extent": float(size), "crs": PIXELS}
    grid = grid.rio.set_spatial_dims(across, down)
    a, b, c, d, e, f = grid.rio.transform(recalc=True)[:6]
    return {
        "x": a * column + b * row + c,
        "y": d * column + e * row + f,
        "extent": size * max(abs(a) + abs(b), abs(d) + abs(e)),
        "crs": grid.rio.crs.to_string() if grid.rio.crs else UNKNOWN,
    }


def places_of(samples: pd.DataFrame, *, one_grid: bool) -> pd.DataFrame | None:
    """``x``, ``y``, ``extent`` and ``crs`` by position, in one map unit; None without x and y.

    Scenes without coordinates lie on top of each other if ``one_grid``, and far apart if not.
    """
    if not {"x", "y"} <= set(samples.columns):
        return None
    defaults: dict[str, Any] = {"extent": 0.0, "crs": UNKNOWN}
    places = samples.assign(**{k: v for k, v in defaults.items() if k not in samples})
    places = places[_COLUMNS].astype(dict.fromkeys(_COLUMNS[:3], float) | {"crs": str})
    if places.isna().any(axis=None):
        raise InputError("Some samples have no x, y, extent or crs. Fill these in, or drop them.")
    places = places.reset_index(drop=True)
    if (systems := set(places.crs.unique())) == {PIXELS} and not one_grid and "scene" in samples:
        places["crs"] = PIXELS + " of " + samples.scene.astype(str).to_numpy()
    elif len(systems) > 1:
        places = _in_metres(places, systems)
    return places


def nearest_within(places: pd.DataFrame, others: pd.DataFrame, buffer: float) -> Positions:
    """For each place, the index of another whose footprint is nearer than ``buffer``, or -1.

    Distance is the larger of those along x and y, so the buffer of a square is a square.
    """
    found = np.full(len(places), -1)
    groups, points = [at for _, at in _alike(places)], others[["x", "y"]].to_numpy()
    for (crs, extent), theirs in _alike(others):
        tree = KDTree(points[theirs], balanced_tree=False)
        for ours in groups:
            moved = _moved(places.iloc[ours], crs)
            reach = (extent + moved.extent.max()) / 2 + buffer
            if len(moved):
                bound = max(reach * (1 - _ROUNDING), 1e-12)
                at = tree.query(
                    moved[["x", "y"]], p=np.inf, distance_upper_bound=bound, workers=thread_count()
                )[1]
                hit = np.asarray(at) < theirs.size
                rows = places.index.get_indexer(moved.index[hit])
                found[rows] = others.index.values[theirs[np.asarray(at)[hit]]]
    return found


def _alike(places: pd.DataFrame) -> Iterator[tuple[Any, Any]]:
    """Positions by system and size. Sizes are rounded up, so that there are few of them."""
    with np.errstate(divide="ignore"):
        size_class = np.ceil(8 * np.log2(places.extent.to_numpy()))
    for at in places.groupby([places.crs.to_numpy(), size_class]).indices.values():
        yield (places.crs.iloc[at[0]], places.extent.to_numpy()[at].max()), at


def _moved(places: pd.DataFrame, crs: str) -> pd.DataFrame:
    """Places of one system in another, less those that it cannot hold."""
    if (own := places.crs.iloc[0]) == crs:
        return places
    if own.startswith(PIXELS):
        return places[:0]
    from pyproj import Transformer

    half = places.extent.to_numpy() / 2 * np.array([[[-1], [1], [1], [-1]], [[-1], [-1], [1], [1]]])
    corners = places[["x", "y"]].to_numpy().T[:, None] + half
    x, y = Transformer.from_crs(own, crs, always_xy=True).transform(corners[0], corners[1])
    with np.errstate(invalid="ignore"):
        extent = np.maximum(np.ptp(x, axis=0), np.ptp(y, axis=0))
        moved = places.assign(x=x.mean(axis=0), y=y.mean(axis=0), extent=extent, crs=crs)
    # Far outside its zone, a projection stretches a footprint without limit.
    return moved.iloc[np.flatnonzero(np.isfinite(extent) & (extent <= 2 * np.median(extent)))]


def _in_metres(places: pd.DataFrame, systems: set[str]) -> pd.DataFrame:
    """Move places that are not in metres to their UTM zone."""
    from pyproj import CRS, Transformer

    if systems & {PIXELS, UNKNOWN}:
        raise InputError(
            "Some scenes have a coordinate system and some have none, so their distances are "
            "unknown. Give each one with cube.rio.write_crs, or drop the x and y columns."
        )
    parts = []
    for crs, part in places.groupby("crs"):
        if CRS(crs).axis_info[0].unit_name == "metre":
            parts.append(part)
            continue
        lon, _ = Transformer.from_crs(crs, 4326, always_xy=True).transform(part.x, part.y)
        zones = ((np.asarray(lon) + 180) // 6 % 60).astype(int)
        parts += [_moved(part[zones == zone], f"EPSG:{32601 + zone}") for zone in set(zones)]
    return pd.concat(parts).sort_index()
