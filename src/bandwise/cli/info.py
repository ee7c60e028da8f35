"""``bandwise info``."""

from typing import Annotated

import numpy as np
import typer
import xarray as xr

from bandwise.cli.options import SourceSensor, WavelengthUnit
from bandwise.cli.output import new_app, print_facts, print_sensor, say
from bandwise.cube.coords import assumptions, sensor_of
from bandwise.cube.grid import crs_of, grid_of, map_dims
from bandwise.cube.plan import valid_anywhere
from bandwise.errors import listing
from bandwise.io.opening import open_cube
from bandwise.resampling.curves import Flags
from bandwise.sensors import Sensor

app = new_app()

_MOST_BANDS_LISTED_UNASKED = 40


@app.command()
def info(
    file: Annotated[str, typer.Argument(help="A scene or a spectral library.")],
    bands: Annotated[bool, typer.Option("--bands", help="List every band, however many.")] = False,
    sensor: SourceSensor = None,
    wavelength_unit: WavelengthUnit = None,
) -> None:
    """Describe a file from its metadata, without reading its pixels."""
    cube = open_cube(file, sensor=sensor, wavelength_unit=wavelength_unit)
    own = sensor_of(cube)
    valid = valid_anywhere(cube)
    facts = [
        ("file", file),
        ("title", cube.attrs.get("title")),
        ("size", ", ".join(f"{dim} {size}" for dim, size in cube.sizes.items())),
        ("sensor", own),
        ("responses", listing(sorted({response.kind for response in own.responses}))),
        ("invalid bands", _invalid_ranges(own, valid)),
        ("quantity", cube.attrs["quantity"]),
        ("units", cube.attrs["units"]),
        ("grid", _grid(cube)),
        *[("assumed", assumption) for assumption in assumptions(cube.attrs)],
    ]
    print_facts(facts)
    if bands or len(own) <= _MOST_BANDS_LISTED_UNASKED:
        say()
        labelled = "status" in cube.coords and cube.status.ndim == 1
        print_sensor(own, status=cube.status.values if labelled else np.where(valid, "", "invalid"))


def _invalid_ranges(sensor: Sensor, valid: Flags) -> str:
    """Runs of invalid bands, by wavelength."""
    order = np.argsort(sensor.centres_nm)
    centres = sensor.centres_nm[order]
    runs = np.flatnonzero(np.diff(~valid[order], prepend=False, append=False)).reshape(-1, 2)
    ranges = ["-".join(dict.fromkeys(f"{nm:.0f}" for nm in centres[[a, b - 1]])) for a, b in runs]
    return f"{(~valid).sum()}, at {listing(ranges)} nm" if ranges else "none flagged"


def _grid(cube: xr.DataArray) -> str:
    dims = map_dims(cube)
    grid = grid_of(cube, dims) if dims else None
    if grid is None:
        return "none"
    _, x_per_column, x_per_row, _, y_per_column, y_per_row = grid.transform
    size = f"{np.hypot(x_per_column, y_per_column):g} × {np.hypot(x_per_row, y_per_row):g}"
    # A CRS's name is the first quoted text of its WKT.
    name = [*(crs_of(cube) or "").split('"')[1:2], "unknown CRS"][0]
    return f"{name}, pixels of {size}{', rotated' * grid.rotated}"
