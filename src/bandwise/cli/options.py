"""The options of resampling and of opening a file, as flags that several commands share.

A flag is named after its parameter, so use ``resample``'s and ``bw.open``'s names and defaults::

    method: Method = "match", min_coverage: MinCoverage = DEFAULT_MIN_COVERAGE,
    max_gap: MaxGap = None, irradiance: Irradiance = None,
    wavelength_unit: WavelengthUnit = None, sensor: SourceSensor = None
"""

import re
from typing import Annotated, Any

import typer
import xarray as xr

import bandwise as bw
from bandwise.resampling import options

# How a message names an argument: "sensor=", "overwrite=True", or a bare "max_gap".
_ARGUMENT = re.compile(r"(?<= )([a-z_]+)=(?:True)?(?=[\s.,:;)]|$)|^([a-z_]+)=|(?<= )(max_gap)\b")

Method = Annotated[options.Method, typer.Option(help="How source bands are combined.")]
MinCoverage = Annotated[
    float,
    typer.Option(
        metavar="SHARE", help="A band is unavailable if less of its response is measured."
    ),
]
MaxGap = Annotated[
    float | None,
    typer.Option(metavar="NM", help="Bridge gaps up to this length, as reconstructed bands."),
]
Irradiance = Annotated[
    str | None,
    typer.Option(
        metavar="solar|FILE", help="Weight the responses by sunlight, or by a spectrum in a file."
    ),
]
WavelengthUnit = Annotated[
    str | None,
    typer.Option(metavar="UNIT", help="The source's wavelength unit, if it is missing or wrong."),
]
Quantity = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Declare what the values are, such as surface_reflectance."),
]
Units = Annotated[
    str | None, typer.Option(metavar="UNIT", help="Declare their units, such as 1, % or x10000.")
]
SourceSensor = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="The bands of a source file that lists none."),
]


def read_irradiance(flag: str | None) -> str | xr.DataArray | None:
    """The value of ``--irradiance`` as ``resample`` takes it."""
    return flag if flag in (None, "solar") else bw.open(str(flag))


def in_flags(message: str, command: Any) -> str:
    """A message with a command's flags in place of the Python arguments that it has flags for."""
    commands = [command, *getattr(command, "commands", {}).values()]
    flags = {flag for each in commands for parameter in each.params for flag in parameter.opts}

    def as_flag(found: re.Match[str]) -> str:
        flag = "--" + next(filter(None, found.groups())).replace("_", "-")
        return flag if flag in flags else found[0]

    if "--harmonize" in flags:
        message = message.replace("bandwise.adapt.Harmonizer", "--harmonize")
    return _ARGUMENT.sub(as_flag, message)
