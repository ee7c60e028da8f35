"""The flags of the batch engine, for each command that runs a job on many scenes."""

import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Annotated, Any, Literal

import typer

from bandwise.batch import cluster
from bandwise.batch.report import Report
from bandwise.cli import options
from bandwise.cli.batch_output import print_report
from bandwise.cli.progress import progress_bar

# Takes ``inputs``, ``out_dir`` and the engine's options, by name.
Runner = Callable[..., Report]


def batch_command(make_runner: Callable[..., Runner]) -> Callable[..., None]:
    """A command that calls what ``make_runner`` returns, and prints the report.

    It has ``make_runner``'s help and parameters, followed by ``INPUT...`` and the engine's flags.
    """
    own, shared = (inspect.signature(function).parameters for function in (make_runner, _run))

    def command(**given: Any) -> None:
        _run(make_runner(**{name: given.pop(name) for name in own}), **given)

    parameters = [*own.values(), *list(shared.values())[1:]]
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = make_runner.__doc__
    return command


def names(flags: list[str] | None) -> list[str] | None:
    """The values of a flag that is repeated, or that holds a list with commas."""
    return [name.strip() for flag in flags for name in flag.split(",")] if flags else None


def _run(
    runner: Runner,
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Files, folders, patterns or URLs.")
    ],
    out: Annotated[
        str, typer.Option("--out", "-o", metavar="DIR", help="The folder for the outputs.")
    ],
    format: Annotated[
        Literal["geotiff", "cog", "netcdf", "envi", "zarr", "csv", "sli"] | None,
        typer.Option(
            case_sensitive=False,
            help="By default GeoTIFF; CSV for a table of spectra; NetCDF for anything else.",
        ),
    ] = None,
    compress: Annotated[
        Literal["deflate", "zstd", "lzw", "none"] | None,
        typer.Option(case_sensitive=False, help="By default only COG and Zarr are compressed."),
    ] = None,
    scale: Annotated[
        float | None,
        typer.Option(metavar="STEP", help="Store integers in steps of this size, such as 0.0001."),
    ] = None,
    offset: Annotated[
        float, typer.Option(metavar="VALUE", help="The value that the integer 0 stands for.")
    ] = 0.0,
    dtype: Annotated[
        Literal["int16", "uint16"], typer.Option(help="The type of the scaled integers.")
    ] = "int16",
    bbox: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="W S E N", help="Only the pixels in this box."),
    ] = None,
    bbox_crs: Annotated[
        str | None,
        typer.Option(metavar="CRS", help="The box's CRS, such as EPSG:4326, if not the scene's."),
    ] = None,
    sensor: options.SourceSensor = None,
    wavelength_unit: options.WavelengthUnit = None,
    quality: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Mask what these layers flag, such as cloud,cirrus."),
    ] = None,
    detector: Annotated[
        str | None,
        typer.Option(metavar="vnir|swir", help="Where two detectors overlap, keep only this one."),
    ] = None,
    boa_offset_removed: Annotated[
        bool | None,
        typer.Option(
            "--boa-offset-removed/--boa-offset-present",
            help="For a converted copy of Sentinel-2, whose metadata can't tell.",
        ),
    ] = None,
    quantity: options.Quantity = None,
    units: options.Units = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what would be done, and write nothing.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Redo every scene, replacing any file in the way.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option("--workers", "-j", metavar="N", help="The number of cores to use.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask cluster.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    with ExitStack() as stack:
        client = stack.enter_context(cluster.connect(scheduler)) if scheduler else None
        if client and not client.nthreads():
            print("The cluster has no workers yet. Scenes will wait for one.", file=sys.stderr)
        report = runner(
            inputs=inputs,
            out_dir=out,
            format=format,
            compress=compress,
            scale=scale,
            offset=offset,
            dtype=dtype,
            bbox=bbox,
            bbox_crs=bbox_crs,
            sensor=sensor,
            wavelength_unit=wavelength_unit,
            quality=names(quality),
            detector=detector,
            boa_offset_removed=boa_offset_removed,
            quantity=quantity,
            units=units,
            dry_run=dry_run,
            overwrite=overwrite,
            workers=workers,
            client=client,
            progress=stack.enter_context(progress_bar(computes=not (dry_run or scheduler))),
        )
    if json:
        print(report.to_json())
    else:
        print_report(report, context.command)
    if not report.ok:
        raise typer.Exit(1)
