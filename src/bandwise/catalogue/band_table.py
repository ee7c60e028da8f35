"""The table beside a sensor's manifest."""

from pathlib import Path

import numpy as np

from bandwise.errors import FileError, InputError, UnitError, listing
from bandwise.sensors import Sensor, padded_ids
from bandwise.tables import TextTable, read_tables
from bandwise.units import Floats, nm_per, to_nm


def read_sensor(path: Path, holds: str, unit: str, name: str) -> Sensor:
    """The sensor in a table of ``curves`` or of ``centres``, with wavelengths in ``unit``."""
    table, *others = read_tables(path)
    if others:
        raise FileError(f"{path.name} has several sheets. Save the one with the bands as CSV.")
    try:
        return (_from_curves if holds == "curves" else _from_centres)(table, unit, name)
    except InputError as error:
        raise type(error)(f"{path.name}: {error}") from None


def _from_centres(table: TextTable, unit: str, name: str) -> Sensor:
    columns = [_length_column(table, role, unit) for role in ("wavelength", "fwhm")]
    centres, widths = table.numbers(columns).T
    return Sensor.gaussian(centres, widths, unit=unit, ids=_ids(table), name=name)


def _from_curves(table: TextTable, unit: str, name: str) -> Sensor:
    axis = _length_column(table, "wavelength", unit)
    bands = [column for column in range(len(table.names)) if column != axis]
    ids = [table.names[column] for column in bands]
    if not ids or not all(ids) or len(set(ids)) < len(ids) or table.find("fwhm", "band", "name"):
        raise InputError(
            "A table of curves has a wavelength column, and one column for each band under its "
            f"own id; this one has {_columns(table)}. Correct the header or, for centres and "
            "widths, write 'holds: centres'."
        )
    numbers = table.numbers([axis, *bands]).T
    grid = to_nm(numbers[0], unit)
    curves = zip(ids, numbers[1:], strict=True)
    return Sensor.from_curves({band: _sampled(grid, curve) for band, curve in curves}, name=name)


def _sampled(grid: Floats, curve: Floats) -> tuple[Floats, Floats]:
    filled = ~np.isnan(curve)
    return grid[filled], curve[filled]


def _length_column(table: TextTable, role: str, unit: str) -> int:
    found = table.find(role)
    if len(found) != 1:
        raise InputError(
            f"Exactly one column must be headed {role!r}; the columns are {_columns(table)}. "
            "Correct the header, or the manifest's 'holds'."
        )
    stated = table.headings[found[0]].unit
    if stated is not None and nm_per(stated) != nm_per(unit):
        raise UnitError(
            f"The column {table.label(found[0])} is in {stated}, but the manifest's "
            f"wavelength_unit is {unit}. Correct one of them."
        )
    return found[0]


def _ids(table: TextTable) -> list[str] | None:
    columns = table.find("band") or table.find("name")
    if not columns:
        return None
    ids = table.text(columns[0])
    if "" in ids:
        raise FileError(f"{table.where(ids.index(''))} has no band id. Give every band one.")
    return padded_ids(ids)


def _columns(table: TextTable) -> str:
    return listing(repr(name[:40]) if name else "(unnamed)" for name in table.names)
