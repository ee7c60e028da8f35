"""Values against wavelength, before it is known whether they are spectra or responses."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.errors import FileError
from bandwise.io.bands import Bands
from bandwise.sensors import Sensor
from bandwise.tables import TextTable
from bandwise.tables.cells import is_number
from bandwise.tables.table import any_has
from bandwise.units import Floats


@dataclass(frozen=True)
class CurveSet:
    """Curves on one set of bands, as (curve, band).

    ``captions`` is what the file says of each curve's values, and ``part`` names the sheet, block
    or group that holds them all.
    """

    table: TextTable
    bands: Bands
    values: Floats
    names: list[str]
    captions: list[str]
    part: str | None = None
    across: bool = False
    attributes: dict[str, NDArray[Any]] = field(default_factory=dict)


def has_percent_signs(table: TextTable, columns: list[int]) -> NDArray[np.bool_]:
    """Which of these columns are written like ``5%``, and so have been read as fractions."""
    if not any_has(table.rows, "%"):
        return np.zeros(len(columns), dtype=bool)
    rows = (table.cells(row) for row in range(len(table)))
    ends = np.array([[cells[column][-1:] for column in columns] for cells in rows], dtype="U1")
    signed = np.asarray((ends == "%").any(axis=0))
    mixed = signed & np.strings.isdigit(ends).any(axis=0)
    if mixed.any():
        raise mixed_percent(f"{table.where()}, column {table.label(columns[mixed.argmax()])}")
    return signed


def mixed_percent(where: str) -> FileError:
    """The error for ``5%`` beside ``0.05``."""
    return FileError(f"{where} has numbers with and without a percent sign. Write them all alike.")


def as_fraction(caption: str) -> str:
    """The caption of values that had percent signs, whatever it said itself."""
    return re.sub(r"(?i) ?[(\[]?(?:%|percent|pct)[)\]]?", "", caption) + " (fraction)"


def is_monotonic(values: Floats) -> bool:
    """Whether values only rise or only fall."""
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def unnamed_axis(table: TextTable, sensor: Sensor | None = None) -> list[int]:
    """The first column, if it runs one way as wavelengths do; with a sensor, as its centres do."""
    if table.find("wavelength"):  # so mostly text: let reading it name the line
        return table.find("wavelength")[:1] if table.sheet is None else []
    if table.numeric[:1] != [0] or table.headings[0].role:
        return []
    values = np.array([table.number(cell) for cell in table.text(0) if is_number(cell)])
    if sensor is not None:
        scaled = [values, values * 1000] if len(values) == len(sensor) else []
        return [0] if any(np.allclose(nm, sensor.centres_nm, rtol=0.03) for nm in scaled) else []
    steps = np.sign(np.diff(values))
    # A few rising reflectances would pass for micrometres.
    too_few = steps.size < (2 if values.max(initial=0) > 3 else 5)
    if too_few or values.min() <= 0 or (values[0] == 1 and (np.diff(values) == 1).all()):
        return []
    # Wavelengths turn back only at a new block or detector; a smooth spectrum does so more often.
    turns = (steps != np.sign(steps.sum())).sum()
    allowed = 0 if len(table.names) == 1 else min(len(table.blocks()) + 3, steps.size / 4)
    return [0] if turns <= allowed else []
