"""The text files of the USGS spectral library."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from bandwise.errors import FileError
from bandwise.io.bands import Bands, naming
from bandwise.io.files import Snapshot
from bandwise.io.given_sensor import stand_in
from bandwise.io.text.band_columns import complete, points
from bandwise.io.text.library import Library
from bandwise.io.text.meaning import Meaning
from bandwise.scales import UNKNOWN
from bandwise.sensors import Sensor
from bandwise.tables import TextTable, read_tables
from bandwise.tables.delimited import read_lines, table_from_lines
from bandwise.tables.table import any_has
from bandwise.units import Floats, to_nm

_RECORD = re.compile(r"(\S+) Record=\d+: (.*)", re.IGNORECASE)
_ABOUT_BANDS = ("wavelength", "wavenumber", "bandpass", "resolution")
_BAND_FILE = re.compile(r"s(?:plib)?0\d\w*?_(?:wavelengths|wavenumber|bandpass)_", re.IGNORECASE)
# A name, the instrument's code and the kind of measurement: "Talc HS21.3B  W1R1Ba AREF".
_TITLE = re.compile(r".* \S+ (?:[AR]REF|TRAN|RTGC)", re.IGNORECASE)


def read_usgs(
    table: TextTable, path: Path, wavelength_unit: str | None, sensor: Sensor | None
) -> Library | None:
    """The spectrum in one of the library's files. None for any other table."""
    if record := _record(table):
        return _version_7(table, *record, path, wavelength_unit, sensor)
    notes = " ".join(_notes(table)).lower()
    if notes.startswith("usgs digital spectral library") and "columns of data" in notes:
        return _version_6(table, path, wavelength_unit)
    return None


def usgs_wavelengths(table: TextTable, wavelength_unit: str | None) -> Bands | None:
    """The bands in one of the library's wavelength files. None for any other table."""
    record = _record(table)
    if record is None or not record[1][0].lower().startswith("wavelength"):
        return None
    return points(complete(table, 0), wavelength_unit or "um", table.where())


def is_band_file(path: Path) -> bool:
    """Whether, by its name, a file gives the wavelengths or widths of the spectra around it."""
    return _BAND_FILE.match(path.name) is not None


def _notes(table: TextTable) -> list[str]:
    return [" ".join(note.split()) for note in table.notes.values()]


def _record(table: TextTable) -> tuple[str, list[str]] | None:
    match = _RECORD.fullmatch(" ".join(next(iter(table.notes.values()), "").split()))
    return (match[1], match[2].split()) if match else None


def _titled(words: list[str], bands: Bands, values: Floats) -> Library:
    """One spectrum, under the words of its title."""
    *name, instrument, measurement = words
    # Absolute and relative reflectance, and transmission, are all fractions.
    meaning = Meaning(
        "surface_reflectance" if measurement.upper() in {"AREF", "RREF"} else UNKNOWN,
        "1" if measurement.upper() in {"AREF", "RREF", "TRAN"} else UNKNOWN,
    )
    attributes = {"instrument": [instrument], "measurement": [measurement]}
    return Library(bands, values[np.newaxis], [" ".join(name)], meaning, attributes)


def _version_6(table: TextTable, path: Path, unit: str | None) -> Library:
    """Also version 5: a title and a history, then wavelength, reflectance and its deviation."""
    if table.sheet is None and any_has([*table.notes.values(), *table.rows], "***"):
        # A deleted number may be asterisks that fill its field, and touch the next.
        lines = [re.sub(r"\*{3,}", " -1.23e34 ", line) for line in read_lines(path)]
        table = table_from_lines(lines, path.name) or table
    if len(table.names) != 3:
        raise FileError(
            f"{table.where()} lacks the three columns of a USGS spectrum. It may be cut short: "
            "copy it again."
        )
    wavelengths, values, _ = table.numbers().T
    placed = ~(wavelengths < 0)  # wavelengths are deleted too
    title = next(filter(_TITLE.fullmatch, _notes(table)), None)
    words = title.split() if title else [path.stem, UNKNOWN, UNKNOWN]
    return _titled(words, points(wavelengths[placed], unit or "um", table.where()), values[placed])


def _version_7(
    table: TextTable,
    library: str,
    words: list[str],
    path: Path,
    unit: str | None,
    sensor: Sensor | None,
) -> Library:
    """One column, whose wavelengths are in another file."""
    if words[0].lower().startswith(_ABOUT_BANDS):
        raise FileError(
            f"{path.name} describes the bands of the USGS library, and holds no spectrum. Open a "
            "spectrum in the same folder, or pass this file as sensor=."
        )
    words = [UNKNOWN] * (3 - len(words)) + words
    code = words[-2].rstrip("abcdefghijklmnopqrstuvwxyz")
    try:
        bands = _bands(path, library, code, len(table), unit)
    except FileError:
        if sensor is None:
            raise
        bands = Bands(stand_in(sensor, len(table), path.name))
    return _titled(words, bands, table.numbers([0])[:, 0])


def _bands(path: Path, library: str, code: str, count: int, unit: str | None) -> Bands:
    """From the files beside the spectrum or, as in the library's archive, one folder up."""
    folder = path.absolute().parent
    files = [*_band_files(Snapshot.of(folder)), *_band_files(Snapshot.of(folder.parent))]
    files = [file for file in files if file.name.lower().startswith(library.lower())]
    grids = [file for file in files if "_Wavelengths_" in file.name]
    # A library that was convolved to one sensor has one grid, whatever measured the spectrum.
    native = library.lower().startswith("splib")
    grids = [file for file in grids if not native or f"_{code[:3]}" in file.name]
    if not grids:
        raise FileError(
            f"{path.name} has no wavelengths: the USGS library keeps them in a file named "
            f"{library}_Wavelengths_{code[:3]}*.txt. Put that in the same folder, or pass it as "
            "sensor=."
        )
    centres = _column(grids[0], path, count)
    passes = [f for f in files if "_Bandpass_" in f.name and (not native or f"_{code}_" in f.name)]
    widths = to_nm(_column(passes[0], path, count), unit or "um") if passes else None
    with naming(grids[0].name):
        return Bands(Sensor(to_nm(centres, unit or "um"), widths))


def _column(file: Path, spectrum: Path, count: int) -> Floats:
    values = _values(Snapshot.of(file))
    if len(values) != count:
        raise FileError(
            f"{spectrum.name} has {count} values, and {file.name} has {len(values)}. One of them "
            "is cut short: copy both again."
        )
    return values


# A chapter has up to thousands of spectra, which all ask for the same few files.
@lru_cache(maxsize=16)
def _band_files(folder: Snapshot) -> list[Path]:
    return sorted(Path(folder.location).glob("*_[WB]a*.*"))


@lru_cache(maxsize=16)
def _values(file: Snapshot) -> Floats:
    return complete(read_tables(file.location)[0], 0)
