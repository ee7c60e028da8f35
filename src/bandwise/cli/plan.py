"""``bandwise plan``."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
import xarray as xr

import bandwise as bw
from bandwise.cli import options
from bandwise.cli.output import new_app, print_bands, say
from bandwise.errors import needs_extra
from bandwise.io.targets import sensor_and_valid
from bandwise.resampling.options import DEFAULT_MIN_COVERAGE

app = new_app()


@app.command()
def plan(
    source: Annotated[
        str, typer.Argument(help="A sensor's name or file, or a scene with its bad-band flags.")
    ],
    target: Annotated[str, typer.Argument(help="A sensor's name or file.")],
    method: options.Method = "match",
    min_coverage: options.MinCoverage = DEFAULT_MIN_COVERAGE,
    max_gap: options.MaxGap = None,
    irradiance: options.Irradiance = None,
    wavelength_unit: options.WavelengthUnit = None,
    sensor: options.SourceSensor = None,
    figure: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw the responses, as .png, .svg or .pdf."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the figure.")] = False,
) -> None:
    """Report what resampling would do to each band. Exits with 1 if no band is available."""
    planned = _bands(source, sensor, wavelength_unit).spectral.plan(
        target,
        method=method,
        min_coverage=min_coverage,
        max_gap=max_gap,
        irradiance=options.read_irradiance(irradiance),
    )
    say(repr(planned)[1:-1])
    print_bands(planned)
    if figure is not None:
        with needs_extra("plot", "--figure"):
            from bandwise.plot.responses import plan_figure
            from bandwise.plot.style import save_figure

        save_figure(plan_figure(planned), figure, overwrite=overwrite)
        say(f"Wrote {figure}")
    planned.require_a_band()


def _bands(source: str, sensor: str | None, wavelength_unit: str | None) -> xr.DataArray:
    """A cube with the source's bands and flags. Its values are never read."""
    if sensor is not None:
        return bw.open(source, sensor=sensor, wavelength_unit=wavelength_unit)
    bands, valid = sensor_and_valid(source, wavelength_unit=wavelength_unit)
    cube: xr.DataArray = xr.DataArray(np.empty(len(bands)), dims="band").spectral.attach(bands)
    return cube if valid is None else cube.assign_coords(valid=("band", valid))
