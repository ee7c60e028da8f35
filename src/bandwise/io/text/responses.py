"""A sensor from a band table, or from response curves as agencies publish them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from bandwise.cube.coords import sensor_of
from bandwise.errors import FileError, listing
from bandwise.io.bands import Bands, naming
from bandwise.io.text.band_columns import is_band_table, only, read_bands
from bandwise.io.text.csv_in import is_ours, read_ours
from bandwise.io.text.curve_sets import CurveSet, is_monotonic
from bandwise.io.text.meaning import says_responses, says_spectra
from bandwise.io.text.orientation import curves_in
from bandwise.io.text.peaks import is_one_peak, look_like_responses, pairs
from bandwise.io.text.spectra import known_format, no_wavelengths
from bandwise.io.text.usgs import usgs_wavelengths
from bandwise.resampling.packing import HUGE, UNDECLARED_NODATA
from bandwise.sensors import Sensor, numbered_ids
from bandwise.tables import TextTable, read_tables
from bandwise.units import Floats

MAX_FILES = 5000

_SCATTER = re.compile(r"(?<![a-z])(?:st\.?d?[ _.]?dev|std|sigma|uncertaint|error)", re.IGNORECASE)
_NUMBERED_BAND = re.compile(r"(?<![a-z])(?:(ch)|band|b)[ _-]?(\d+[a-z]?)$", re.IGNORECASE)
# A response that stops above this share of its peak has lost a part of itself.
_HIGHEST_END = 0.55


def bands_in_file(path: Path, sheet: str | None, wavelength_unit: str | None) -> Bands:
    """The bands that one file describes, or that its spectra were measured in."""
    tables = read_tables(path)
    first = tables[0]
    if sheet is not None:
        tables = _sheets(tables, sheet)
    elif is_ours(first):
        cube = read_ours(first)
        return Bands(sensor_of(cube), cube["valid"].values)
    elif bands := usgs_wavelengths(first, wavelength_unit):
        return bands
    elif spectra := known_format(first, path, wavelength_unit):
        return spectra.bands
    return bands_in_tables(tables, wavelength_unit)


def bands_in_files(paths: Sequence[Path], wavelength_unit: str | None) -> Bands:
    """The responses in several files, which usually hold one band each."""
    if len(paths) > MAX_FILES:
        raise FileError(f"These are {len(paths):,} response files; at most {MAX_FILES:,} are read.")
    sets = []
    for path in paths:
        tables = read_tables(path)
        found = [c for table in tables for c in _response_curves(table, wavelength_unit)]
        if not found:
            raise no_wavelengths(tables, "Leave out any file that holds no response.")
        sets += [replace(curves, part=curves.part or path.stem) for curves in found]
    if not _are_responses(sets):
        raise FileError(
            f"{listing((path.name for path in paths), 3)} do not look like responses, which "
            "have a single peak each. For the bands of a spectrum, give just one of the files."
        )
    return Bands(_responses(sets))


def bands_in_tables(tables: list[TextTable], wavelength_unit: str | None) -> Bands:
    """Response curves if there are any, or else a band table, or the bands of spectra."""
    band_tables = [table for table in tables if is_band_table(table)]
    others = [table for table in tables if not is_band_table(table)]
    if len(tables) == 1 and (numbered := _numbered_band_table(tables[0])):
        band_tables, others = [numbered], []
    every = [curves for table in others for curves in _response_curves(table, wavelength_unit)]
    sets = [curves for curves in every if len(curves.values)]
    if sets and _are_responses(sets):
        return Bands(_responses(sets))
    if len(band_tables) > 1:
        raise _choose_a_sheet(band_tables)
    if band_tables:
        [table] = band_tables
        return read_bands(table, only(table, "wavelength"), wavelength_unit)
    if not every:
        raise no_wavelengths(tables, "A band table also needs a column 'fwhm'.")
    if len({curves.bands.sensor for curves in every}) == 1 and all(map(_are_spectra, sets)):
        return every[0].bands
    raise FileError(
        f"{every[0].table.where()} is not plainly responses (one peak for each band), a band table "
        "or spectra. For a band table, name its columns 'wavelength' and 'fwhm'. For responses, "
        "put '# spectral response' on the first line. For the wavelengths of spectra, put "
        "'# reflectance' there, or use bw.sensor(bw.open(path))."
    )


def sensor_from_curves(
    curves: Sequence[tuple[Floats, Floats]], ids: Sequence[str], where: str
) -> Sensor:
    """A sensor from (wavelength, response) curves, which may be empty beyond their own band."""
    if len(set(ids)) < len(ids):
        repeated = [band for band, times in Counter(ids).items() if times > 1]
        raise FileError(f"{where} has more than one response for {listing(repeated)}. Keep one.")
    named = zip(ids, curves, strict=True)
    with naming(where):
        return Sensor.from_curves({band: _curve(x, y, band, where) for band, (x, y) in named})


def _curve(x: Floats, y: Floats, band: str, where: str) -> tuple[Floats, Floats]:
    if not is_monotonic(x):
        at = int(np.argmax(np.sign(np.diff(x)) != np.sign(x[1] - x[0]))) + 1
        raise FileError(
            f"{where}: the wavelengths of band {band} repeat or turn back at {x[at]:g} nm. Sort "
            "them, or if a new band starts there, put a line such as '# Band 2' above it."
        )
    known = ~(np.isnan(y) | np.isin(y, UNDECLARED_NODATA) | (y < -HUGE))
    if not known.any():
        raise FileError(f"{where} has no values for band {band}. Delete its column.")
    kept = np.flatnonzero(known)
    holes = np.flatnonzero(np.diff(kept) > 1)
    peak = y[kept].max()
    for before, after in zip(kept[holes], kept[holes + 1], strict=True):
        if max(y[before], y[after]) > 0.01 * peak and len(holes) < len(kept) / 2:
            raise FileError(
                f"{where}: band {band} has no value at {x[before + 1]:g} nm, inside its response. "
                "Fill it in, or delete the row."
            )
    x, y = x[kept], y[kept]
    ends = y[[0, -1]] > _HIGHEST_END * peak
    if peak > 0 and ends[0] != ends[1]:
        raise FileError(
            f"{where}: the response of band {band} stops at {x[-int(ends[1])]:g} nm, while it is "
            "still high. The file may be cut short; if the band does end there, add a row of 0."
        )
    return x, y


def _response_curves(table: TextTable, wavelength_unit: str | None) -> list[CurveSet]:
    """A table's curves without their standard deviations."""
    titles = [title.lower() for title in table.titles]
    for title, following in pairwise(titles):
        if title.startswith("number of data points"):  # RTTOV
            table.require_rows(following)
    sets = []
    for curves in curves_in(table, wavelength_unit):
        kept = [at for at, name in enumerate(curves.names) if not _SCATTER.search(name)]
        names = [curves.names[at] for at in kept]
        sets.append(replace(curves, values=curves.values[kept], names=names))
    return sets


def _are_responses(sets: list[CurveSet]) -> bool:
    stated, denied = any(map(says_responses, sets)), any(map(says_spectra, sets))
    if stated != denied:
        return stated
    return look_like_responses(pairs(sets))


def _are_spectra(curves: CurveSet) -> bool:
    """Nobody publishes responses with a row for each band and no peak in any of them."""
    has_peaks = any(is_one_peak(x, y) for x, y in pairs([curves])[:40])
    return says_spectra(curves) or (curves.across and not has_peaks)


def _responses(sets: list[CurveSet]) -> Sensor:
    first = sets[0].table
    ids = [band for curves in sets for band in _ids(curves, alone=len(sets) == 1)]
    if len(set(ids)) < len(ids) and len({curves.table.sheet for curves in sets}) > 1:
        raise _choose_a_sheet([curves.table for curves in sets])
    where = first.source if len({c.table.source for c in sets}) == 1 else "The response files"
    return sensor_from_curves(pairs(sets), ids if all(ids) else numbered_ids(len(ids)), where)


def _ids(curves: CurveSet, *, alone: bool) -> list[str]:
    """The agency's ids: ``B8A`` for ``S2A_SR_AV_B8A``, or the name of a sheet or a file."""
    names = curves.names
    if len(names) == 1 and not curves.across:
        if curves.part:
            names = [curves.part]
        elif alone and _NUMBERED_BAND.search(stem := Path(curves.table.source).stem):
            names = [stem]
    matches = [match for name in names if (match := _NUMBERED_BAND.search(name))]
    if len(matches) < len(names) or len({m.string[: m.start()] for m in matches}) > 1:
        return names
    return [match[0] if match[1] else f"B{match[2].upper()}" for match in matches]


def _numbered_band_table(table: TextTable) -> TextTable | None:
    """Three columns with no header, the first of which counts: number, centre and width."""
    if table.names != ("", "", "") or table.numeric != [0, 1, 2] or len(table.blocks()) != 1:
        return None
    counts = table.numbers([0])[:, 0]
    if counts[0] not in (0, 1) or (np.diff(counts) != 1).any():
        return None
    return replace(table, names=("", "wavelength", "fwhm"))


def _sheets(tables: list[TextTable], wanted: str) -> list[TextTable]:
    """The sheet of this name, or those whose names contain it."""
    titles = {str(table.sheet).lower(): table for table in tables}
    if wanted.lower() in titles:
        return [titles[wanted.lower()]]
    found = [table for title, table in titles.items() if wanted.lower() in title]
    if not found:
        raise FileError(
            f"{tables[0].source} has no sheet {wanted!r}. Its sheets are "
            f"{listing((repr(table.sheet) for table in tables), 20)}."
        )
    return found


def _choose_a_sheet(tables: list[TextTable]) -> FileError:
    sheets = list(dict.fromkeys(table.sheet for table in tables))
    return FileError(
        f"{tables[0].source} describes several sensors, on the sheets {listing(map(repr, sheets))}"
        f". Choose one by adding its name, or a part of it, to the path: "
        f"'{tables[0].source}#{sheets[0]}'."
    )
