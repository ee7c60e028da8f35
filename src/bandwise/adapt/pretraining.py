"""Whether a checkpoint may have seen the scenes on which it is being tested."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bandwise.adapt import storage
from bandwise.adapt.places import PIXELS, patch_places
from bandwise.adapt.scenes import Scenes, by_name, date_of, grid_of
from bandwise.catalogue import checkpoints
from bandwise.catalogue.checkpoint_manifest import Pretraining
from bandwise.errors import InputError, needs_extra
from bandwise.scales import UNKNOWN

OVERLAP, NO_OVERLAP, NOT_RULED_OUT = "overlap", "no overlap", "could not be ruled out"
_METRES_PER_DEGREE = 110_500


@dataclass(frozen=True, eq=False)
class Audit:
    """``scenes`` has each scene's ``verdict`` on its place, that on its ``period``, and why."""

    checkpoint: str
    scenes: pd.DataFrame

    @property
    def verdict(self) -> str:
        """The worst of the scenes' verdicts."""
        found = set(self.scenes.verdict)
        return next(verdict for verdict in (OVERLAP, NOT_RULED_OUT, NO_OVERLAP) if verdict in found)

    def __repr__(self) -> str:
        return f"Pretraining of {self.checkpoint}: {self.verdict}\n{self.scenes.to_string()}"


def audit(
    scenes: Scenes,
    checkpoint: checkpoints.CheckpointLike,
    *,
    footprints: storage.AnyPath | None = None,
    complete: bool = False,
    margin: float = 0,
) -> Audit:
    """Compare scenes with the places and dates in a checkpoint's manifest. Reads no pixel.

    The verdict is on the place, since a model that saw it on another date has still seen it.

    Parameters
    ----------
    footprints
        A GeoJSON file of further pretraining footprints, in degrees.
    complete
        Whether that file and the manifest together list all that the weights have seen.
    margin
        Count a footprint within so many metres of a scene, as is needed for centre points.
    """
    with needs_extra("adapt", "The provenance audit"):
        import shapely

    if not margin >= 0:
        raise InputError(f"margin is a distance in metres, 0 or more; got {margin!r}.")
    loaded = checkpoints.load(checkpoint)
    seen = loaded.manifest.pretraining
    boxes = () if isinstance(seen.footprints, str) else seen.footprints
    shapes = [part for b in boxes for part in _boxes(b.west, b.south, b.east, b.north)]
    if footprints is not None:
        shapes += _read_footprints(footprints, margin)
    is_complete = seen.complete.footprints is True or (complete and footprints is not None)
    tree, rows = shapely.STRtree(shapes), {}
    for name, cube in by_name(scenes).items():
        place = _place(cube, name, margin)
        if place is None:
            verdict, reason = NOT_RULED_OUT, "the scene's place is unknown"
        elif hits := np.unique(tree.query(place, "intersects")[1]).size:
            verdict, reason = OVERLAP, f"it meets {hits:,} of the listed footprints"
        elif is_complete:
            verdict, reason = NO_OVERLAP, "it meets no footprint of a complete list"
        else:
            verdict, reason = NOT_RULED_OUT, "no list of footprints is known to be complete"
        rows[name] = verdict, _period(date_of(cube), seen), reason
    table = pd.DataFrame.from_dict(rows, "index", columns=["verdict", "period", "reason"])
    return Audit(loaded.name, table.rename_axis("scene"))


def _period(day: str | None, seen: Pretraining) -> str:
    if day is None or isinstance(seen.periods, str):
        return NOT_RULED_OUT
    if any(str(period.start) <= day <= str(period.end) for period in seen.periods):
        return OVERLAP
    return NO_OVERLAP if seen.complete.periods is True else NOT_RULED_OUT


def _place(cube: xr.DataArray, name: str, margin: float) -> list[Any] | None:
    """The scene's bounds in degrees, widened by the margin."""
    from rasterio.warp import transform_bounds

    grid = grid_of(cube, name)
    edge = np.ones(grid.shape, bool)
    edge[1:-1, 1:-1] = False
    rows, columns = np.nonzero(edge)
    places = patch_places(grid, rows, columns, 1)
    if places["crs"] in (PIXELS, UNKNOWN) or np.isnan(places["x"] + places["y"]).any():
        return None
    xy, half = np.array([places["x"], places["y"]]), places["extent"] / 2
    bounds = *(xy.min(axis=1) - half), *(xy.max(axis=1) + half)
    west, south, east, north = transform_bounds(places["crs"], "EPSG:4326", *bounds)
    pad = margin / _METRES_PER_DEGREE
    south, north = max(south - pad, -90), min(north + pad, 90)
    pad /= np.cos(np.radians(max(abs(south), abs(north))))
    if east - west + 360 * (east < west) + 2 * pad >= 360:
        return _boxes(-180, south, 180, north)
    return _boxes((west - pad + 180) % 360 - 180, south, (east + pad + 180) % 360 - 180, north)


def _boxes(west: float, south: float, east: float, north: float) -> list[Any]:
    """One box, or two if it crosses the antimeridian."""
    import shapely

    spans = [(west, east)] if west <= east else [(west, 180), (-180, east)]
    return [shapely.box(left, south, right, north) for left, right in spans]


def _read_footprints(path: storage.AnyPath, margin: float) -> list[Any]:
    import shapely
    from shapely.geometry import shape

    expected = "a GeoJSON FeatureCollection with a geometry in each feature"
    with storage.blaming(path, expected, shapely.errors.ShapelyError):
        shapes = [shape(item["geometry"]) for item in storage.read_json(path)["features"]]
    if not shapes or not (np.abs(shapely.bounds(shapes)) <= [180, 90, 180, 90]).all():
        raise InputError(
            f"{path} must hold footprints, in longitude (-180 to 180) and latitude. Reproject it "
            "to EPSG:4326."
        )
    if not margin and (shapely.area(shapes) == 0).any():
        raise InputError(
            f"{path} holds points or lines, and images reach beyond their centres. Pass margin=, "
            "half the diagonal of an image in metres."
        )
    return shapes
