"""Scenes by name: their grids and dates, and one set of bands for all of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bandwise.adapt.harmonization.harmonizer import Harmonizer
from bandwise.cube.coords import BAND, attach, sensor_of, spectral_dim
from bandwise.cube.plan import plan_for
from bandwise.cube.values import physical
from bandwise.errors import CoverageError, InputError, listing
from bandwise.io import targets
from bandwise.resampling.labels import COPIED, RESAMPLED, STATUSES
from bandwise.resampling.options import Options
from bandwise.scales import UNKNOWN

Scenes = xr.DataArray | Mapping[str, xr.DataArray]

GRID_DIMS = (("y", "x"), ("lat", "lon"), ("latitude", "longitude"))

_MEASURED = [STATUSES[COPIED], STATUSES[RESAMPLED]]


def by_name(scenes: Scenes) -> dict[str, xr.DataArray]:
    """Scenes as a dict. A lone cube is called ``scene``."""
    cubes = {"scene": scenes} if isinstance(scenes, xr.DataArray) else scenes
    if not (
        isinstance(cubes, Mapping)
        and cubes
        and all(isinstance(k, str) and isinstance(c, xr.DataArray) for k, c in cubes.items())
    ):
        raise InputError("Give a cube, or a dict of cubes by scene name: {name: bw.open(path)}.")
    return dict(cubes)


def common_bands(
    scenes: Scenes, target: Any = None, *, harmonize: bool = False
) -> dict[str, xr.DataArray]:
    """Each scene in those of the target's bands that every scene measured. Lazy if they are.

    The default target is the sensor with the fewest bands. With ``harmonize``, a band that the
    shipped :class:`Harmonizer` can impute counts too, as two multispectral sensors need.
    """
    cubes = by_name(scenes)
    bands = (
        min(map(sensor_of, cubes.values()), key=len) if target is None else targets.sensor(target)
    )
    shared = np.ones(len(bands), bool)
    for name, cube in cubes.items():
        if harmonize:
            cubes[name] = Harmonizer.default(cube, bands).transform(cube)
            shared &= cubes[name].valid.values.reshape(-1, len(bands)).all(axis=0)
        else:
            shared &= np.isin(plan_for(cube, bands, Options()).labels.status, _MEASURED)
    if not shared.any():
        raise CoverageError(
            f"No band of {bands} is measured in every scene. Choose a broader target or, between "
            "multispectral sensors, pass harmonize=True."
        )
    ids = np.array(bands.ids)[shared].tolist()
    return {
        name: cube.sel(band=ids) if harmonize else cube.spectral.resample(bands.select(ids))
        for name, cube in cubes.items()
    }


def aligned_scenes(scenes: Scenes, samples: pd.DataFrame) -> dict[str, xr.DataArray]:
    """The samples' scenes as physical (band, row, column) cubes with one order of bands."""
    cubes = by_name(scenes)
    if samples.empty:
        raise InputError("There are no samples. Check the labels, and the rows that were chosen.")
    needed = set(samples.scene.unique())
    if missing := needed - set(cubes):
        raise InputError(f"The samples are of scenes that were not given: {listing(missing)}.")
    names = [name for name in cubes if name in needed]
    bands, result = sensor_of(cubes[names[0]]), {}
    stated: dict[str, set[str]] = {"quantity": set(), "units": set()}
    for name in names:
        cube = attach(physical(cubes[name]))
        cube = cube.transpose(BAND, *grid_of(cube, name).dims)
        own = sensor_of(cube)
        if set(own.ids) != set(bands.ids) or own.select(bands.ids) != bands:
            raise InputError(
                f"{name} ({own}) has other bands than {names[0]} ({bands}). Bring the scenes to "
                "one set with bandwise.adapt.common_bands."
            )
        for key, values in stated.items():
            values.add(cube.attrs.get(key, UNKNOWN))
            if len(values - {UNKNOWN}) > 1:
                raise InputError(
                    f"The scenes differ in {key}: {listing(sorted(values))}. Convert them to one."
                )
        result[name] = cube if own == bands else cube.isel({BAND: own.positions(bands.ids)})
    return result


def grid_of(cube: xr.DataArray, name: str) -> xr.DataArray:
    """One band of a scene as (row, column), for its shape and coordinates."""
    grid = cube.isel({spectral_dim(cube): 0}, drop=True)
    if grid.ndim != 2:
        raise InputError(
            f"{name} has the dimensions ({listing(cube.dims)}), and a scene has two besides its "
            "bands. Give each date of a stack as a scene of its own."
        )
    known = [dims for dims in GRID_DIMS if set(dims) == set(grid.dims)]
    return grid.transpose(*known[0]) if known else grid


def date_of(cube: xr.DataArray) -> str | None:
    """The day of acquisition as YYYY-MM-DD, if the cube states it."""
    time = cube.coords.get("time")
    stated = time.values if time is not None and not time.ndim else cube.attrs.get("start_time")
    day = pd.to_datetime(str(stated), errors="coerce", format="ISO8601")
    return None if pd.isna(day) else f"{day:%Y-%m-%d}"
