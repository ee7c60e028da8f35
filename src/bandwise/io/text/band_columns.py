"""The columns of a table that describe bands: centres, widths, ids and good or bad flags."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from bandwise.errors import FileError, InputError
from bandwise.io.bands import (
    Bands,
    inferred_unit,
    naming,
    nanometres,
    require_likely_widths,
    widths_in_nm,
)
from bandwise.io.given_sensor import stand_in
from bandwise.sensors import Sensor, padded_ids
from bandwise.tables import TextTable
from bandwise.tables.cells import is_number
from bandwise.tables.headings import unit_in
from bandwise.units import Floats

_FLAGS = {"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}


def points(values: Floats, unit: str | None, where: str) -> Bands:
    """Bands of unknown width, in a unit that is inferred if the file states none."""
    with naming(where):
        unit, assumed = (unit, None) if unit else inferred_unit(values)
        return Bands(Sensor(nanometres(values, unit)), assumed=assumed)


def own_or_given(read: Callable[[], Bands], sensor: Sensor | None, count: int, where: str) -> Bands:
    """A table's own bands, or ``sensor`` if its wavelengths cannot be used."""
    try:
        return read()
    except InputError:
        if sensor is None:
            raise
    return Bands(stand_in(sensor, count, where))


def stated_unit(table: TextTable, column: int | None = None) -> str | None:
    """The unit of wavelength in a column's name, or in a title that speaks of wavelengths."""
    if column is not None and table.headings[column].unit:
        return table.headings[column].unit
    lines = [note.lower() for note in table.titles]
    about = [line for line in lines if "wave" in line and "unit" in line]
    units = {unit_in(line) for line in about or lines if about or _is_axis_title(line)}
    units -= {None, "%"}
    return units.pop() if len(units) == 1 else None


def complete(table: TextTable, column: int) -> Floats:
    """A column in which every row must have a number."""
    values = table.numbers([column])[:, 0]
    if not np.isfinite(values).all():
        raise FileError(
            f"{table.where(int(np.argmin(np.isfinite(values))))} has no number in column "
            f"{table.label(column)}. Give it one, or delete the row."
        )
    return values


def is_band_table(table: TextTable) -> bool:
    """Whether a table gives widths as well as centres, or band edges."""
    centres, lower, upper = (table.find(role) for role in ("wavelength", "lower", "upper"))
    if centres and table.find("fwhm"):
        return True
    if not (lower and upper and centres):
        return bool(lower and upper)
    # Beside a spectrum, "min" and "max" are values and do not enclose the wavelength.
    low, centre, high = table.numbers([lower[0], centres[0], upper[0]]).T
    return bool(((low < centre) & (centre < high)).mean() > 0.5)


def read_bands(table: TextTable, axis: int | None, wavelength_unit: str | None) -> Bands:
    """The bands of a table with one row for each, whose centres are in column ``axis``."""
    edges = _edges(table, wavelength_unit)
    unit = wavelength_unit or stated_unit(table, axis)
    if axis is None and edges:
        centres, assumed = (edges[0] + edges[1]) / 2, None
    else:
        values = complete(table, axis or 0)
        found = points(values, unit, table.where())
        centres, assumed = found.sensor.centres_nm, found.assumed
        unit = unit or inferred_unit(values)[0]
    widths = _widths(table, centres, unit or "nm", wavelength_unit)
    if widths is None and edges:
        widths = edges[1] - edges[0]
    ids, valid = band_ids(table), good_bands(table)
    with naming(table.where()):
        sensor = Sensor(centres, widths, ids=ids)
        if any(not table.headings[column].unit for column in table.find("fwhm")):
            require_likely_widths(sensor, "State their unit, as 'fwhm (um)' or 'fwhm (nm)'")
    return Bands(sensor, valid, assumed)


def only(table: TextTable, *roles: str) -> int | None:
    """The column with one of these roles, if there is one. Two would be a guess."""
    columns = table.find(*roles)
    if len(columns) > 1:
        raise FileError(
            f"{table.where()} has the columns {table.label(columns[0])} and "
            f"{table.label(columns[1])}, which say the same kind of thing. Keep one."
        )
    return columns[0] if columns else None


def flags(table: TextTable, column: int) -> NDArray[np.bool_]:
    """A column of 1 and 0, or of true and false."""
    cells = table.text(column)
    read = {c: table.number(c) if is_number(c) else _FLAGS.get(c.lower()) for c in set(cells)}
    for row, cell in enumerate(cells):
        if read[cell] not in (0, 1):
            raise FileError(
                f"{table.where(row)}, column {table.label(column)}: {cell[:40]!r} is not a flag. "
                "Use 1 and 0, or true and false."
            )
    return np.array([read[cell] for cell in cells], dtype=bool)


def _is_axis_title(line: str) -> bool:
    """``Wavelength (nm)``, but not ``wavelengths of the 2.2 µm feature``."""
    return not any(map(str.isdigit, line.replace("cm-1", ""))) and ("wave" in line or "(" in line)


def _edges(table: TextTable, wavelength_unit: str | None) -> list[Floats]:
    if not is_band_table(table) or table.find("fwhm"):
        return []
    columns = [table.find(role)[0] for role in ("lower", "upper")]
    return [
        points(
            complete(table, column), wavelength_unit or stated_unit(table, column), table.where()
        ).sensor.centres_nm
        for column in columns
    ]


def _widths(table: TextTable, centres: Floats, unit: str, override: str | None) -> Floats | None:
    column = only(table, "fwhm")
    if column is None:
        return None
    stated = table.headings[column].unit
    # An override corrects a width's own unit only where that is the centres' unit too.
    if override and stated in {table.headings[axis].unit for axis in table.find("wavelength")}:
        stated = override
    values = table.numbers([column])[:, 0]
    with naming(table.where()):
        return widths_in_nm(values, stated or unit, centres)


def band_ids(table: TextTable) -> list[str] | None:
    """Names if there are any; else band numbers, padded so that they sort."""
    columns = [table.text(column) for column in table.find("band", "name")]
    # A column that only repeats one name labels the whole table.
    columns = [cells for cells in columns if all(cells) and len(set(cells)) >= min(2, len(cells))]
    if not columns:
        return None
    cells = min(columns, key=lambda cells: (len(set(cells)) < len(cells), cells[0].isdigit()))
    return padded_ids(cells)


def good_bands(table: TextTable) -> NDArray[np.bool_] | None:
    """The bands that a column flags as good, if there is one."""
    column = only(table, "good", "bad")
    if column is None or not any(table.text(column)):
        return None
    return flags(table, column) if table.find("good") else ~flags(table, column)
