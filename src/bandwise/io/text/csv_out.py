"""Writing spectra as a CSV file with one row for each band.

The columns are ``band``, ``wavelength_nm``, one for each spectrum, ``fwhm_nm``, ``valid``, any
other per-band coordinates, ``response`` and ``bandwise_csv``. The last holds one JSON object with
the format's version and all that is not per band, in numbered pieces that each fit in a cell.
"""

import csv
import json
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bandwise.cube.coords import BAND, mask_of, sensor_of, spectral_dim
from bandwise.errors import InputError, listing
from bandwise.io.files import FORMAT_VERSION

MAX_SPECTRA = 50_000
RECORD = "bandwise_csv"
LEADING = (BAND, "wavelength_nm")
WIDTH = "fwhm_nm"

# A cell holds a little more than the first in Excel, and than the second in Python's csv module.
_CELL_CHARACTERS, _MOST_CELL_CHARACTERS = 32_000, 130_000
_OF_THE_SENSOR = {BAND, "wavelength", "fwhm", "response", "valid"}
_STARTS_TO_ESCAPE = tuple("=+-@'#;!%/")


def write_csv(cube: xr.DataArray, path: str | os.PathLike[str]) -> None:
    """Write one spectrum, or a table of them, so that ``bw.open`` gives it back."""
    dim, sensor = spectral_dim(cube), sensor_of(cube)
    others = [other for other in cube.dims if other != dim]
    _check_shape(cube, others)
    if any(band != " ".join(band.split()) for band in sensor.ids):
        raise _refusal("a band id that has stray white space")
    names = [escape(name) or "unnamed" for name in _spectrum_names(cube, others)]
    if others and isinstance(cube.indexes.get(others[0]), pd.MultiIndex):
        cube = cube.reset_index(others[0])
    valid = mask_of(cube, "valid")
    extra = {
        str(name): coordinate
        for name, coordinate in cube.coords.variables.items()
        if name not in _OF_THE_SENSOR and name != dim
    }
    per_band = {name: coordinate for name, coordinate in extra.items() if dim in coordinate.dims}
    record = {
        "version": FORMAT_VERSION,
        "attrs": {str(key): value for key, value in cube.attrs.items()},
        "name": cube.name,
        "dims": [BAND if name == dim else name for name in cube.dims],
        "dtype": cube.dtype.name,
        "bands": len(sensor),
        "columns": fingerprint([*LEADING, *names]),
        "coords": {name: _described(name, c, name in per_band) for name, c in extra.items()},
    }
    values = cube.variable.transpose(dim, ...).values.reshape(len(sensor), -1)
    values = _without_false_digits(values)
    columns = [
        _cells(sensor.fwhm_nm),
        _cells(np.full(len(sensor), True if valid is None else valid.values)),
        *(_cells(coordinate.values) for coordinate in per_band.values()),
        [response.text for response in sensor.responses],
        _pieces(record, len(sensor)),
    ]
    # The byte-order mark makes Excel read UTF-8.
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        labels = map(escape, per_band)
        writer.writerow([*LEADING, *names, WIDTH, "valid", *labels, "response", RECORD])
        leading = csv.writer(file, lineterminator=",")
        rows = zip(sensor.ids, sensor.centres_nm.tolist(), values, *columns, strict=True)
        for band, nm, row, *rest in rows:
            leading.writerow([escape(band), nm])
            file.write(f"{_numbers(row)},")
            writer.writerow(rest)


def escape(text: str) -> str:
    """Text on one line, with an apostrophe before whatever would be a formula or a comment."""
    line = " ".join(text.replace("\ufffd", "?").split())
    return f"'{line}" if line.startswith(_STARTS_TO_ESCAPE) else line


def fingerprint(names: Sequence[str]) -> int:
    """Tells whether columns were moved in a spreadsheet, away from their coordinates."""
    return zlib.crc32("\n".join(names).lower().encode())


def unescape(cell: str) -> str:
    """The text that ``escape`` was given."""
    return cell.removeprefix("'")


def _refusal(what: str) -> InputError:
    return InputError(f"CSV cannot hold {what}. Save the cube as NetCDF (.nc) or Zarr (.zarr).")


def _check_shape(cube: xr.DataArray, others: list[Any]) -> None:
    if len(others) > 1:
        raise _refusal(f"a cube with the dimensions {listing(cube.dims)}, only a table of spectra")
    if others and not 0 < cube.sizes[others[0]] <= MAX_SPECTRA:
        raise _refusal(f"{cube.sizes[others[0]]:,} spectra")
    if cube.dtype.kind not in "fiu":
        raise _refusal(f"values of type {cube.dtype}")
    for name, coordinate in cube.coords.variables.items():
        if coordinate.ndim > 1:
            raise _refusal(f"{name!r}, which differs from spectrum to spectrum and band to band")


def _spectrum_names(cube: xr.DataArray, others: list[Any]) -> list[str]:
    if others:
        return [str(name) for name in cube[others[0]].to_index()]
    return [
        str(cube.coords["spectrum"].item() if "spectrum" in cube.coords else cube.name or "value")
    ]


def _described(name: str, coordinate: xr.Variable, in_a_column: bool) -> dict[str, Any]:
    values = coordinate.values
    objects = values.flat if values.dtype == object else ()
    plain = all(isinstance(value, str | int | float | None) for value in objects)
    if not plain or values.dtype.kind not in "biufUOMm":
        raise _refusal(f"the coordinate {name!r}, which is not text, numbers or times")
    described = {
        "dims": [BAND] if in_a_column else coordinate.dims,
        "dtype": "object" if values.dtype.kind == "U" else values.dtype.name,
        "attrs": coordinate.attrs,
    }
    if in_a_column:
        return described
    stored = values.astype(np.int64) if values.dtype.kind in "Mm" else values
    return {**described, "values": stored.tolist()}


def _cells(values: np.ndarray[Any, Any]) -> list[Any]:
    if values.dtype.kind == "f":
        return _numbers(_without_false_digits(values)).split(",")
    if values.dtype.kind in "iub":
        return list(values.tolist())
    return [escape(str(value)) for value in values]


def _numbers(values: np.ndarray[Any, Any]) -> str:
    """The shortest text that gives each value back, between commas. A missing one is empty."""
    from pydantic_core import to_json  # ten times quicker than repr

    text = to_json(values.tolist(), inf_nan_mode="constants").decode()
    return text[1:-1].replace("NaN", "").replace("Infinity", "inf")


def _without_false_digits(values: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Narrow floats as the float64 with the fewest digits: 0.1, and not 0.10000000149."""
    if values.dtype.kind != "f" or values.dtype == np.float64:
        return values
    with np.errstate(all="ignore"):
        exact, short = values.astype(np.float64), values.astype(np.float64)
        magnitude = np.floor(np.log10(np.abs(exact)))
        for digits in (9, 8, 7, 6):
            scale = 10 ** (digits - 1 - magnitude).clip(0)
            rounded = np.rint(exact * scale) / scale
            np.copyto(short, rounded, where=rounded.astype(values.dtype) == values)
    return short


def _pieces(record: dict[str, Any], rows: int) -> list[str]:
    text = json.dumps(record, default=_plain, separators=(",", ":"))
    size = max(_CELL_CHARACTERS, -(-len(text) // rows))
    if size > _MOST_CELL_CHARACTERS:
        raise _refusal(f"the names and coordinates of so many spectra beside only {rows} bands")
    starts = enumerate(range(0, len(text), size), start=1)
    pieces = [f"{number}|{text[at : at + size]}|" for number, at in starts]
    return pieces + [""] * (rows - len(pieces))


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
