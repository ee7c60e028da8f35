"""Maps of a scene: true colour, and coverage."""

import math
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage

from bandwise.cube.coords import BAND, sensor_of, spectral_dim
from bandwise.cube.mapping import map_bands
from bandwise.cube.plan import Plan, plan_for, valid_anywhere
from bandwise.cube.resample import coverage
from bandwise.cube.values import magnitude
from bandwise.errors import InputError, listing
from bandwise.plot.style import BLUE, GREY, axes, plain
from bandwise.resampling.options import Options

_MOST_PIXELS = 1_000_000
# A cell takes several of a figure's dots, so that a lone one is seen.
_MOST_CELLS_A_SIDE = 160
_COLOURS_NM = np.array([645.0, 555.0, 475.0])
_FURTHEST_FROM_A_COLOUR_NM = 40
_GAMMA = 1.6
_MAP_SIZE = (6, 5)

Grid = tuple[Hashable, ...]


def plot_true_colour(cube: xr.DataArray, ax: Axes | None = None) -> Axes:
    """See ``cube.spectral.plot.true_colour``."""
    (scene, grid), sensor, valid = _scene(cube), sensor_of(cube), valid_anywhere(cube)
    distance = np.where(valid, np.abs(sensor.centres_nm - _COLOURS_NM[:, None]), np.inf)
    if (lacking := distance.min(axis=1) > _FURTHEST_FROM_A_COLOUR_NM).any():
        raise InputError(
            f"True colour needs a valid band near {listing(map(round, _COLOURS_NM[lacking]))} nm, "
            f"and {sensor} has none. Show one band with cube.sel(band=...).plot()."
        )
    rising = np.argsort(sensor.centres_nm)
    bands = rising[distance[:, rising].argmin(axis=1)]
    # As a band map, this reads no other band from a file.
    plan = plan_for(scene, sensor.select(dict.fromkeys(sensor.ids[at] for at in bands)), Options())
    copies = map_bands(scene, partial(getattr, plan.resampler, "values_map"))
    step = math.ceil(math.sqrt(copies.size / len(plan.target) / _MOST_PIXELS))
    colours = plan.target.positions(sensor.ids[at] for at in bands)
    rgb = copies.transpose(*grid, BAND)[::step, ::step].values[..., colours]
    present = np.isfinite(rgb).all(axis=-1)
    # One stretch for all three bands keeps the hues.
    black, white = np.percentile(rgb[present], [0.5, 99]) if present.any() else (0, 1)
    shown = np.clip(np.nan_to_num(rgb - black) / ((white - black) or 1), 0, 1) ** (1 / _GAMMA)

    ax = axes(ax, _MAP_SIZE)
    # Missing pixels show this pattern, which cannot be taken for dark water or white cloud.
    ax.patch.set(hatch="////", edgecolor=GREY)
    _show(ax, scene, grid, np.dstack([shown, present]), step)
    ax.set_title(f"true colour ({listing(map(round, sensor.centres_nm[bands]))} nm)", size="medium")
    return ax


def plot_coverage(
    cube: xr.DataArray, plan: Plan, bands: str | Iterable[str] | None, ax: Axes | None = None
) -> Axes:
    """See ``cube.spectral.plot.coverage``."""
    scene, grid = _scene(cube)
    if bands is None:
        plan.require_a_band()
        ids = np.array(plan.target.ids)[plan.labels.valid].tolist()
    else:
        ids = [plan.target.ids[at] for at in plan.target.positions(bands)]
    shares = coverage(scene, plan.target.select(ids), plan.options).variable
    lowest = shares.min(BAND, skipna=False).transpose(*grid).values
    step = math.ceil(max(lowest.shape) / _MOST_CELLS_A_SIDE)
    for axis, size in enumerate(lowest.shape):
        lowest = np.minimum.reduceat(lowest, np.arange(0, size, step), axis)

    ax, enough = axes(ax, _MAP_SIZE), plan.options.min_coverage
    colours = colormaps["YlOrRd_r"].with_extremes(over=BLUE)
    image = _show(
        ax, scene, grid, lowest, step, cmap=colours, norm=Normalize(0, max(enough - 1e-6, 1e-6))
    )
    label = f"coverage (blue: at least {enough:g})"
    ax.figure.colorbar(image, ax=ax, extend="max", label=label)
    which = f"band {ids[0]}" if len(ids) == 1 else f"the least covered of {len(ids)} bands"
    ax.set_title(plain(f"{plan.target.name or 'target'}: {which}"), size="medium")
    return ax


def _scene(cube: xr.DataArray) -> tuple[xr.DataArray, Grid]:
    """The cube with two dimensions besides its bands, and which are its rows and columns."""
    dim = spectral_dim(cube)
    single = [
        name for name, size in cube.sizes.items() if size == 1 and name not in (dim, "y", "x")
    ]
    scene = cube.squeeze(single) if cube.ndim > 3 else cube
    if scene.ndim != 3 or not scene.size:
        raise InputError(
            f"A map needs two dimensions besides {dim!r}, and this cube has {dict(cube.sizes)}. "
            "Choose one scene with .isel, or draw spectra with .spectral.plot.spectra()."
        )
    others = tuple(name for name in scene.dims if name != dim)
    return scene, ("y", "x") if set(others) == {"y", "x"} else others


def _show(
    ax: Axes, scene: xr.DataArray, grid: Grid, cells: Any, step: int, **style: Any
) -> AxesImage:
    """Cells of ``step`` pixels a side on the scene's coordinates, with the first row at the top."""
    (top, bottom, below), (left, right, beyond) = (_edges(scene[dim], step) for dim in grid)
    image = ax.imshow(cells, extent=(left, beyond, below, top), interpolation="nearest", **style)
    ax.set(ylabel=plain(grid[0]), xlabel=plain(grid[1]), xlim=(left, right), ylim=(bottom, top))
    ax.ticklabel_format(useOffset=False, style="plain")
    ax.locator_params(nbins=4)
    return image


def _edges(coordinate: xr.DataArray, step: int) -> tuple[float, float, float]:
    """Where the pixels start and end, and where the last cell ends."""
    at = magnitude(coordinate) if coordinate.dtype.kind in "iuf" else np.arange(coordinate.size)
    first, last = float(at[0]), float(at[-1])
    pixel = (last - first) / (at.size - 1) if at.size > 1 else 1
    start = first - pixel / 2
    return start, last + pixel / 2, start + math.ceil(at.size / step) * step * pixel
