"""``bandwise check``."""

import json
from pathlib import Path
from typing import Annotated

import typer

import bandwise as bw
from bandwise.catalogue import checkpoints
from bandwise.cli.options import Quantity, SourceSensor, Units, WavelengthUnit
from bandwise.cli.output import new_app, printable
from bandwise.contracts.check import refusal
from bandwise.errors import InputError

app = new_app()


@app.command()
def check(
    file: Annotated[str, typer.Argument(help="A scene.", metavar="FILE")],
    checkpoint: Annotated[
        str, typer.Option(help="A name from 'bandwise manifest list', or a manifest's path.")
    ],
    prepare: Annotated[
        bool, typer.Option("--prepare", help="Check what preparing the scene would give.")
    ] = False,
    allow_unmeasured: Annotated[
        bool, typer.Option("--allow-unmeasured", help="With --prepare: accept estimated bands.")
    ] = False,
    quantity: Quantity = None,
    units: Units = None,
    product: Annotated[Path | None, typer.Option(help="Declare from a product manifest.")] = None,
    sensor: SourceSensor = None,
    wavelength_unit: WavelengthUnit = None,
    weights: Annotated[Path | None, typer.Option(help="A weight file to verify.")] = None,
    files: Annotated[Path | None, typer.Option(help="The folder of the model's files.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Check a scene against a model's input contract. The exit status is 0 only if it is met."""
    model = checkpoints.load(checkpoint, files=files)
    cube = bw.open(file, sensor=sensor, wavelength_unit=wavelength_unit)
    if product or quantity or units:
        cube = cube.spectral.declare(quantity, units, product=product)
    try:
        if prepare:
            cube = cube.spectral.prepare(model, allow_unmeasured=allow_unmeasured)
    except InputError as error:
        report = refusal(model, error)
    else:
        report = cube.spectral.check(model, weights=weights)
    print(json.dumps(report.to_dict(), indent=2) if as_json else printable(report))
    raise typer.Exit(0 if report.ok else 1)
