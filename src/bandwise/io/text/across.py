"""Tables whose wavelengths run across the header, with one curve to a row."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.errors import FileError
from bandwise.io.bands import Bands, inferred_unit
from bandwise.io.text.band_columns import own_or_given, points, read_bands, stated_unit
from bandwise.io.text.curve_sets import (
    CurveSet,
    as_fraction,
    has_percent_signs,
    mixed_percent,
    unnamed_axis,
)
from bandwise.sensors import Sensor
from bandwise.tables import TextTable, heading
from bandwise.tables.cells import MISSING, is_text, parse_number, shows_decimal_comma
from bandwise.tables.headings import TOTAL, role_of, unit_in
from bandwise.units import Floats

# 450.5, "450.5 nm", "X450.5" (R's spelling), "wl_450" or "R450 (nm)".
_WAVELENGTH_NAME = re.compile(
    r"(\D{0,24}?)(\d+(?:[.,\xa0\u202f]\d+){0,2}(?:[eE][-+]?\d+)?)(\D{0,16}|\s*cm-1)"
)
_LABEL = re.compile(r"0\d|.*%")
_WHOLE = re.compile(r"-?\d+")


def read_across(
    table: TextTable, wavelength_unit: str | None, sensor: Sensor | None
) -> CurveSet | None:
    """One curve to a row, if the header holds wavelengths."""
    columns, numbers, affix = wavelength_names(table, table.names)
    if not columns and len(table) > 1:
        columns, numbers, affix = wavelength_names(table, table.cells(0))
        if not _first_row_is_header(table, columns, numbers):
            return None
        table = table.with_first_row_as_names()
    if not columns:
        return None
    axis = next(iter(table.find("wavelength")), None)
    unit = wavelength_unit or unit_in(affix.replace("%", "")) or stated_unit(table, axis)
    are_labels = numbers.max() < 250 and (numbers % 1 == 0).all()  # B2, B3 or sample 7, sample 8
    if not unit and (are_labels or numbers.min() < 0.1):
        return None
    if columns[0] == 1 and not table.find("name", "wavelength") and unnamed_axis(table):
        first = table.numbers([0])
        if first.min() >= 250 or (first % 1).any():
            raise FileError(
                f"{table.where()} may have its wavelengths down the first column or across the "
                "header. Name the first column 'wavelength' or 'name'."
            )
    _check_neighbours(table, columns, numbers)
    where = table.where()
    bands = own_or_given(lambda: points(numbers, unit, where), sensor, len(columns), where)
    unit = inferred_unit(numbers)[0] if bands.assumed else unit
    return curves_in_rows(table, columns, bands, affix, unit)


def _first_row_is_header(table: TextTable, columns: list[int], numbers: Floats) -> bool:
    """A header of numbers looks like data, and a rising spectrum like wavelengths in µm."""
    corner = table.cells(0)[0]
    if len(columns) < 2:
        return False
    if not corner or heading(corner).role:
        return True
    in_order = abs(np.sign(np.diff(numbers)).mean()) > 0.9
    return bool(in_order and (numbers.min() > 100 or len(columns) > max(len(table), 20)))


def wavelength_names(table: TextTable, names: Sequence[str]) -> tuple[list[int], Floats, str]:
    """The largest set of names that differ only in a number: columns, numbers, and the rest."""
    found = defaultdict(list)
    for column, name in enumerate(names):
        if match := _WAVELENGTH_NAME.fullmatch(name):
            found[f"{match[1]} {match[3]}".lower()].append((column, match[2]))
    affix = max(found, key=lambda key: len(found[key]), default="")
    pairs = found[affix]
    if len(pairs) < 2 or "-" in affix[:1]:
        return [], np.empty(0), ""
    decimal_comma = any(shows_decimal_comma(number) for _, number in pairs)
    numbers = []
    for column, number in pairs:
        try:
            numbers.append(parse_number(number, decimal_comma=decimal_comma))
        except ValueError as error:
            raise FileError(f"{table.where()}, header: {names[column]!r} {error}.") from None
    return [column for column, _ in pairs], np.array(numbers), affix


def _check_neighbours(table: TextTable, columns: list[int], numbers: Floats) -> None:
    """A band whose wavelength is mistyped must not pass for an attribute of the spectra."""
    reach = 3 * np.median(np.abs(np.diff(numbers)))
    beside = set(range(columns[0] - 1, columns[-1] + 2)).difference(columns)
    for column in sorted(beside.intersection(table.numeric)):
        name = table.names[column]
        digits = re.search(r"\d+(?:\.\d+)?", unicodedata.normalize("NFKC", name))
        edge = numbers[0] if column < columns[0] else numbers[-1]
        is_near = digits is not None and abs(float(digits[0]) - edge) < min(reach, edge / 2)
        is_blank = column > 0 and (not is_text(name) or re.fullmatch("#.+[!?]", name))
        if is_near or is_blank or columns[0] < column < columns[-1]:
            raise FileError(
                f"{table.where()}: column {table.label(column)} lies among the wavelengths, and "
                "is not written like them. Give it its wavelength, or a name and a place before "
                "them."
            )


def curves_in_rows(
    table: TextTable, columns: list[int], bands: Bands, affix: str, unit: str | None
) -> CurveSet:
    """One curve from each row, whose other columns give its name and its attributes."""
    others = sorted(set(range(len(table.names))).difference(columns))
    texts = sorted(set(others).difference(table.numeric))
    unnamed = [column for column in others if not table.names[column]]
    key = next(iter([*table.find("name", "wavelength"), *texts, *unnamed]), None)
    names = [""] * len(table) if key is None else table.text(key)
    if len(names) > 2 and TOTAL.fullmatch(names[-1]):
        raise FileError(
            f"{table.where(len(table) - 1)} may hold the totals of the rows above. Delete it or, "
            f"if it is a spectrum, give it a name other than {names[-1]!r}."
        )
    values = table.numbers(columns)
    described = [row for row, name in enumerate(names) if role_of(name) in {"fwhm", "good", "bad"}]
    if described:
        bands = _described_by_rows(
            table, bands, [names[r] for r in described], values[described], unit
        )
        kept = [row for row in range(len(table)) if row not in described]
        table, values, names = table.take(kept), values[kept], [names[row] for row in kept]
    attributes = {
        table.names[column] or f"column_{column + 1}": attribute(table, column)
        for column in others
        if column != key
    }
    signed = has_percent_signs(table, columns)
    if signed.any() and not signed[~np.isnan(values).all(axis=0)].all():
        raise mixed_percent(table.where())
    captions = [as_fraction(affix) if signed.any() else affix] * len(names)
    return CurveSet(table, bands, values, names, captions, table.sheet, True, attributes)


def _described_by_rows(
    table: TextTable, bands: Bands, names: list[str], rows: Floats, unit: str | None
) -> Bands:
    """Rows of widths or flags are a band table on its side."""
    own_unit = unit or "nm"
    names = [f"{n} ({own_unit})" if heading(n) == ("fwhm", None) else n for n in names]
    lines = [
        ",".join(map(str, row)) for row in np.vstack([bands.sensor.centres_nm, rows]).T.tolist()
    ]
    header = ("wavelength (nm)", *names)
    upright = TextTable(
        table.source, table.sheet, header, {}, lines, [table.lines[0]] * len(lines), ","
    )
    found = read_bands(upright, 0, None)
    return Bands(found.sensor, found.valid, bands.assumed)


def attribute(table: TextTable, column: int) -> NDArray[Any]:
    """Numbers where a column holds nothing else. ``007`` is a label, and stays text."""
    cells = table.text(column)
    distinct = set(cells)
    if distinct <= MISSING or any(map(_LABEL.match, distinct)) or any(map(is_text, distinct)):
        return np.array(cells, dtype=object)
    if all(map(_WHOLE.fullmatch, distinct)):
        return np.array(cells, dtype=np.int64 if max(map(len, distinct)) < 19 else object)
    return table.numbers([column])[:, 0]
