"""``bandwise convert``."""

from functools import partial
from typing import Annotated

import typer

from bandwise.batch.convert import Conversion
from bandwise.batch.engine import run_batch
from bandwise.cli import options
from bandwise.cli.batch import Runner, batch_command, names
from bandwise.cli.output import new_app
from bandwise.cube.options import resampling_options
from bandwise.resampling.options import DEFAULT_MIN_COVERAGE

app = new_app()


@app.command()
@batch_command
def convert(
    to: Annotated[
        str,
        typer.Option(metavar="SENSOR", help="A name from 'bandwise sensors', or a file of bands."),
    ],
    bands: Annotated[
        list[str] | None,
        typer.Option(metavar="IDS", help="Only these bands of the target, such as B4,B8."),
    ] = None,
    method: options.Method = "match",
    min_coverage: options.MinCoverage = DEFAULT_MIN_COVERAGE,
    max_gap: options.MaxGap = None,
    irradiance: options.Irradiance = None,
    harmonize: Annotated[
        bool,
        typer.Option("--harmonize", help="Predict unmeasured bands from a library, as imputed."),
    ] = False,
) -> Runner:
    """Resample scenes to another sensor. Exits with 1 if any scene fails."""
    light = options.read_irradiance(irradiance)
    resampling = resampling_options(method, min_coverage, max_gap, light)
    job = Conversion.to(to, names(bands), resampling, harmonize)
    return partial(run_batch, job=job, spawn=True)
