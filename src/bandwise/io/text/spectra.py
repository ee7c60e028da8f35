"""Reading the spectra in a text file or a workbook."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bandwise.cube.coords import BAND, attach, sensor_of
from bandwise.errors import FileError, listing
from bandwise.io.bands import Bands
from bandwise.io.given_sensor import with_given
from bandwise.io.text.csv_in import is_ours, read_ours
from bandwise.io.text.curve_sets import CurveSet
from bandwise.io.text.instruments import read_instrument
from bandwise.io.text.library import Library, joined_attributes
from bandwise.io.text.meaning import meaning_of, says_spectra
from bandwise.io.text.orientation import curves_in
from bandwise.io.text.peaks import look_like_responses, pairs
from bandwise.io.text.usgs import read_usgs
from bandwise.sensors import Sensor
from bandwise.tables import TextTable, read_tables


def read_spectra(
    path: Path, *, given: Bands | None, wavelength_unit: str | None, masked: bool
) -> xr.DataArray:
    """The spectra in a text file or workbook. Percentages are returned as fractions."""
    tables, sensor = read_tables(path), given.sensor if given else None
    if is_ours(tables[0]):
        cube = read_ours(tables[0])
        if given:
            bands = with_given(Bands(sensor_of(cube), cube["valid"].values), given, path.name)
            cube = attach(cube.assign_coords(valid=(BAND, bands.valid)), bands.sensor)
    else:
        found = known_format(tables[0], path, wavelength_unit, sensor)
        found = found or _library(tables, path, wavelength_unit, sensor)
        cube = replace(found, bands=with_given(found.bands, given, path.name)).cube()
    if masked and not cube["valid"].values.all():
        return cube.copy(data=cube.where(cube["valid"]).transpose(*cube.dims).data)
    return cube


def known_format(
    table: TextTable, path: Path, wavelength_unit: str | None, sensor: Sensor | None = None
) -> Library | None:
    """The spectrum in a file of a library or an instrument that has a format of its own."""
    found = read_usgs(table, path, wavelength_unit, sensor)
    if found is None and table.titles and table.titles[0].lower().startswith("ncols"):
        raise FileError(f"{path.name} is an ASCII grid: a map of one band, with no spectra.")
    return found or read_instrument(table, path, wavelength_unit)


def no_wavelengths(tables: list[TextTable], fix: str) -> FileError:
    """The error for a file in which no wavelengths were found."""
    table = max(tables, key=len)
    if not table.rows:
        return FileError(f"{table.where()} has no rows of data below its header.")
    names = listing(repr(name[:30]) for name in table.names if name)
    found = f"its columns are {names}" if names else "and no header"
    return FileError(
        f"{table.where()} has no wavelengths ({found}). Name a column 'wavelength (nm)', or put "
        f"the wavelengths in the header. {fix}"
    )


def _library(
    tables: list[TextTable], path: Path, unit: str | None, sensor: Sensor | None
) -> Library:
    every = [curves for table in tables for curves in curves_in(table, unit, sensor)]
    if not every:
        library = path.with_suffix(".sli")
        fix = f"Its spectra are in {library.name}: open that." if library.exists() else ""
        raise no_wavelengths(tables, fix or "Or give the bands with sensor=.")
    sets = [curves for curves in every if len(curves.values)]
    if not sets:
        raise FileError(
            f"{path.name} lists bands, and holds no spectra. Use it as a target or as sensor=, "
            "or read it with bw.sensor."
        )
    if not any(map(says_spectra, sets)) and look_like_responses(pairs(sets, most=80)):
        raise FileError(
            f"{path.name} looks like a sensor's responses: each curve is a single peak. Use it as "
            "a target, or read it with bw.sensor. If these are spectra, put a title such as "
            "'# reflectance' or '# radiance' on the first line."
        )
    first = sets[0]
    for other in sets[1:]:
        if other.bands.sensor != first.bands.sensor:
            raise FileError(
                f"{first.table.where(0)} and {other.table.where(0)} start spectra with different "
                "wavelengths, and one cube has one set. Put them in separate files."
            )
    meanings = {meaning_of(c.captions, c.table.titles, c.table.where()) for c in sets}
    if len(meanings) > 1:
        raise FileError(
            f"The sheets or blocks of {path.name} do not state the same quantity and unit, and "
            "one cube has one of each. Label them alike, or put them in separate files."
        )
    values = np.concatenate([c.values for c in sets]) if len(sets) > 1 else first.values
    return Library(first.bands, values, _names(sets, path), meanings.pop(), _attributes(sets))


def _names(sets: list[CurveSet], path: Path) -> list[str]:
    if len(sets) > 1 and all(len(c.names) == 1 and c.part and not c.across for c in sets):
        parts = [str(curves.part) for curves in sets]
        if len(set(parts)) == len(parts):
            return parts
    names = [name for curves in sets for name in curves.names]
    if names == [""]:
        return [path.stem]
    return [name or str(number) for number, name in enumerate(names, start=1)]


def _attributes(sets: list[CurveSet]) -> dict[str, Any]:
    if len(sets) == 1:
        return dict(sets[0].attributes)
    joined = joined_attributes([c.attributes for c in sets], [len(c.names) for c in sets])
    if len({curves.part for curves in sets}) > 1 and any(len(c.names) > 1 for c in sets):
        joined["group"] = np.array([c.part or "" for c in sets for _ in c.names], dtype=object)
    return joined
