"""Tables whose wavelengths run down a column: side by side, in blocks, or tidy."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter

import numpy as np

from bandwise.errors import FileError
from bandwise.io.bands import Bands
from bandwise.io.text.band_columns import good_bands, is_band_table, own_or_given, read_bands
from bandwise.io.text.curve_sets import CurveSet, as_fraction, has_percent_signs, is_monotonic
from bandwise.sensors import Sensor
from bandwise.tables import TextTable, heading
from bandwise.units import Floats

_BAND_CAPTION = re.compile(r"\b(?:band|channel)[\s_:#=]*([a-z]{0,3}\d\w*|\w+$)", re.IGNORECASE)
_DESCRIBES_BANDS = ("wavelength", "fwhm", "good", "bad", "band", "name")
_ROW_INDEX = {"", "index", "unnamed: 0", "#", "no", "no."}


def read_down(
    table: TextTable, axes: list[int], wavelength_unit: str | None, sensor: Sensor | None
) -> list[CurveSet]:
    """The curves beside the wavelength columns ``axes``, each of which serves those after it."""
    if len(axes) == 1:
        [axis] = axes
        if groups := _tidy_groups(table, axis):
            return _tidy(table, axis, groups, wavelength_unit, sensor)
        parts = _blocks(table, axis)
        return [_down(piece, axis, part, wavelength_unit, sensor) for part, piece in parts]
    sets = []
    for axis, (start, stop) in zip(axes, pairwise([0, *axes[1:], len(table.names)]), strict=True):
        piece = table.between(start, stop)
        sets.append(_down(piece, axis - start, piece.names[-1], wavelength_unit, sensor))
    return sets


def _down(
    table: TextTable, axis: int, part: str | None, unit: str | None, sensor: Sensor | None
) -> CurveSet:
    return curves_in_columns(
        table, _of_values(table, axis), _bands(table, axis, unit, sensor), part
    )


def _tidy(
    table: TextTable,
    axis: int,
    groups: dict[str, list[int]],
    unit: str | None,
    sensor: Sensor | None,
) -> list[CurveSet]:
    """One set from each group of rows. The values are read once, and so are bands that repeat."""
    described = [table.text(at) for at in {axis, *table.find(*_DESCRIBES_BANDS)}]
    known: dict[tuple[tuple[str, ...], ...], Bands] = {}
    sets: list[CurveSet] = []
    for name, rows in groups.items():
        piece = table.take(rows)
        cells = map(itemgetter(*rows), described)
        key = tuple(column for column in cells if column.count(name) < len(rows))
        if key not in known:
            known[key] = _bands(piece, axis, unit, sensor)
        if not sets:
            whole = curves_in_columns(table, _of_values(table, axis), known[key], None)
        values = whole.values[:, rows]
        sets.append(replace(whole, table=piece, bands=known[key], values=values, part=name))
    return sets


def _bands(table: TextTable, axis: int, unit: str | None, sensor: Sensor | None) -> Bands:
    bands = own_or_given(lambda: read_bands(table, axis, unit), sensor, len(table), table.where())
    return replace(bands, valid=good_bands(table))


def _of_values(table: TextTable, axis: int) -> list[int]:
    """The columns that do not describe the bands."""
    described = {axis, *table.find(*_DESCRIBES_BANDS)}
    if is_band_table(table):
        described.update(table.find("lower", "upper"))
    return [column for column in range(len(table.names)) if column not in described]


def curves_in_columns(
    table: TextTable, columns: list[int], bands: Bands, part: str | None
) -> CurveSet:
    """One curve from each of these columns that holds numbers."""
    numeric = set(table.numeric)
    columns = [column for column in columns if column in numeric or table.has_decimals(column)]
    values = table.numbers(columns).T if columns else np.empty((0, len(table)))
    kept = [at for at, row in enumerate(values) if not _is_row_index(table, columns[at], row)]
    if len(kept) < len(columns):
        columns, values = [columns[at] for at in kept], values[kept]
    names = [table.names[column] for column in columns]
    signed = zip(names, has_percent_signs(table, columns), strict=True)
    captions = [as_fraction(name) if sign else name for name, sign in signed]
    return CurveSet(table, bands, values, names, captions, part or table.sheet)


def _is_row_index(table: TextTable, column: int, values: Floats) -> bool:
    unnamed = table.names[column].lower() in _ROW_INDEX
    return bool(
        unnamed and values.size > 1 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    )


def _tidy_groups(table: TextTable, axis: int) -> dict[str, list[int]]:
    """The rows of each curve, if a column names the curves."""
    if _lists_bands(table):
        return {}
    keys = table.find("band", "name")
    texts = sorted(set(range(len(table.names))).difference(table.numeric))
    if texts and _repeats(table, axis):
        keys += texts
    for column in keys:
        groups = defaultdict(list)
        for row, cell in enumerate(table.text(column)):
            groups[cell].append(row)
        if "" not in groups and min(map(len, groups.values())) > 1:
            return groups
    return {}


def _lists_bands(table: TextTable) -> bool:
    return bool(table.find("fwhm") and not table.find("name"))


def _blocks(table: TextTable, axis: int) -> list[tuple[str | None, TextTable]]:
    """A file's blocks under their captions, or else the whole table."""
    if _lists_bands(table):
        return [(None, table)]
    blocks = table.blocks() if len(table.names) <= 3 else []
    captions = [_band_caption(block) for block in blocks]
    if len(blocks) > 1 and all(captions):
        return list(zip(captions, blocks, strict=True))
    if len(blocks) > 1 and not is_monotonic(
        np.concatenate([b.numbers([axis]) for b in blocks])[:, 0]
    ):
        return [(_last_note(block), block) for block in blocks]
    if _repeats(table, axis):
        raise FileError(
            f"{table.where()} lists its wavelengths more than once. Give each curve a column of "
            "its own, or name it in a column called 'name' or 'band'."
        )
    return [(None, table)]


def _repeats(table: TextTable, axis: int) -> bool:
    cells = list(filter(None, table.text(axis)))
    return len(cells) > 3 and len(set(cells)) <= 0.6 * len(cells)


def _band_caption(block: TextTable) -> str | None:
    found = [match[1] for note in block.notes.values() if (match := _BAND_CAPTION.search(note))]
    if not found:
        return None
    return f"B{found[-1]}" if found[-1][0].isdigit() else found[-1]


def _last_note(block: TextTable) -> str | None:
    texts = [note.strip("#;/!%-=_, \t") for note in block.notes.values()]
    named = [text for text in texts if text and not heading(re.split(r"[\s,]", text)[0]).is_axis]
    return named[-1] if named else None
