"""A table of samples: where each pixel or patch is, what saw it, when, and its label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from bandwise.adapt.arguments import require_counts
from bandwise.adapt.places import patch_places
from bandwise.adapt.scenes import Scenes, aligned_scenes, by_name, date_of, grid_of
from bandwise.cube.coords import BAND, attach, sensor_of
from bandwise.cube.plan import valid_anywhere
from bandwise.errors import InputError
from bandwise.scales import UNKNOWN

MAX_SAMPLES = 20_000_000


def samples(
    scenes: Scenes,
    labels: Any = None,
    *,
    size: int = 1,
    stride: int = 1,
    unlabelled: object = None,
    **columns: Any,
) -> pd.DataFrame:
    """One row for each labelled pixel, indexed by the id ``scene/row/column``. Reads no spectra.

    Parameters
    ----------
    scenes, labels
        A cube and its 2-D labels, or dicts of them by scene name. Without labels, every pixel
        is a sample.
    size
        The side of the patch around each pixel that a model will see, in pixels.
    stride
        Take every so many rows and columns.
    unlabelled
        A label that means none, such as 0. NaN and a label raster's own nodata always do.
    **columns
        More to split or report by, such as ``site=`` or ``campaign=``: one value, a 2-D array,
        or a dict of either by scene name. ``sensor`` and ``date`` come from the cube if not given.

    Returns
    -------
    ``scene``, ``row``, ``column`` and ``size``; the patch's centre ``x``, ``y`` and its side
    ``extent``, in the map units of ``crs``; ``sensor``, ``date``, ``label`` and the extra columns.
    """
    require_counts(size=size, stride=stride)
    cubes = by_name(scenes)
    tables: list[pd.DataFrame] = []
    for name, cube in cubes.items():
        grid = grid_of(cube, name)
        keep = np.zeros(grid.shape, bool)
        keep[::stride, ::stride] = True
        given = {key: _for_scene(value, name, cube, key) for key, value in columns.items()}
        if labels is not None:
            given["label"] = label = _for_scene(labels, name, cube, "labels")
            keep &= pd.notna(label)
            for nothing in unlabelled, *_nodata(labels, name):
                keep &= label != nothing
        if keep.sum() + sum(map(len, tables)) > MAX_SAMPLES:
            raise InputError(f"There would be over {MAX_SAMPLES:,} samples. Raise stride.")
        row, column = np.nonzero(keep)
        table = {"scene": name, "row": row, "column": column, "size": size}
        table |= patch_places(grid, row, column, size) | _origin(cube)
        table |= {key: values[row, column] for key, values in given.items()}
        ids = [f"{name}/{r}/{c}" for r, c in zip(row.tolist(), column.tolist(), strict=True)]
        tables.append(pd.DataFrame(table, index=pd.Index(ids, name="id")))
    result = pd.concat(tables)
    if labels is not None and result.label.dtype.kind == "f" and (result.label % 1 == 0).all():
        result["label"] = result.label.astype(np.int64)
    return result


def spectra(scenes: Scenes, samples: pd.DataFrame) -> xr.DataArray:
    """The samples' own pixels as a (sample, band) cube, in the table's order. Lazy if they are."""
    cubes = aligned_scenes(scenes, samples)
    parts, order = [], []
    for name, at in samples.groupby("scene", sort=False).indices.items():
        cube = cubes[str(name)]
        rows, columns = (
            xr.Variable("sample", samples[key].to_numpy()[at]) for key in ("row", "column")
        )
        parts.append(cube.variable[:, rows, columns].transpose("sample", BAND))
        order.append(at)
    values = xr.Variable.concat(parts, "sample")[np.argsort(np.concatenate(order))]
    first = next(iter(cubes.values()))
    result = attach(xr.DataArray(values, {"sample": samples.index.values}), sensor_of(first))
    valid = np.any([valid_anywhere(cube) for cube in cubes.values()], axis=0)
    return result.assign_coords(valid=(BAND, valid)).assign_attrs(
        {k: first.attrs[k] for k in ("quantity", "units") if k in first.attrs}
    )


def _nodata(labels: Any, name: str) -> list[object]:
    attrs = getattr(labels[name] if isinstance(labels, Mapping) else labels, "attrs", {})
    return [attrs[key] for key in ("_FillValue", "nodata") if key in attrs]


def _for_scene(value: Any, name: str, cube: xr.DataArray, what: str) -> NDArray[Any]:
    """A value for each (row, column). A bare array is in the cube's own order of dimensions."""
    grid = grid_of(cube, name)
    if isinstance(value, Mapping):
        if name not in value:
            raise InputError(f"{what} has no entry for the scene {name!r}.")
        value = value[name]
    if isinstance(value, xr.DataArray) and set(grid.dims) <= set(value.dims):
        value = value.squeeze(list(set(value.dims) - set(grid.dims))).transpose(*grid.dims)
        for dim in set(grid.dims) & set(grid.coords) & set(value.coords):
            theirs, ours = value[dim].values, grid[dim].values
            step = np.abs(np.diff(ours)).max(initial=0)
            if theirs.shape == ours.shape and not np.allclose(theirs, ours, 0, step / 10):
                raise InputError(
                    f"{what} is on another grid than {name}: their {dim} coordinates differ. "
                    "Bring it to the scene's with .rio.reproject_match(cube)."
                )
    elif cube.get_axis_num(grid.dims[0]) > cube.get_axis_num(grid.dims[1]):
        value = np.transpose(value)
    if np.shape(value) not in {(), grid.shape}:
        raise InputError(
            f"{what} has the shape {np.shape(value)}, and {name} has {grid.shape} pixels. Give one "
            "value for each pixel."
        )
    return np.broadcast_to(np.asarray(value), grid.shape)


def _origin(cube: xr.DataArray) -> dict[str, str]:
    """What first measured the scene, and on which day."""
    sensor = cube.attrs.get("source_sensor") or str(sensor_of(cube))
    return {"sensor": sensor, "date": date_of(cube) or UNKNOWN}
