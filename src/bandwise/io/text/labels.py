"""The table of class labels that lies beside an ENVI library."""

from collections.abc import Hashable
from pathlib import Path

import xarray as xr

from bandwise.errors import BandwiseError, FileError, UnusedInputWarning, listing, warn
from bandwise.io.files import first_file
from bandwise.io.text.across import attribute
from bandwise.io.text.csv_in import is_ours
from bandwise.io.text.library import per_spectrum
from bandwise.io.text.orientation import curves_in
from bandwise.tables import TextTable, read_tables


def labels_beside(header: Path, names: list[str]) -> dict[Hashable, xr.Variable]:
    """The columns of ``NAME.csv`` as coordinates, if it has a column of these spectra's names."""
    path = first_file(header.parent, f"{header.stem.removesuffix('.sli')}.csv")
    if path is None:
        return {}
    try:
        [table] = read_tables(path)
        if not table.find("name") or is_ours(table) or curves_in(table, None):
            return {}  # no labels, or the same spectra in another format
        key = table.find("name")[0]
        table = table.take(_rows(table, key, names))
        columns = {name: at for at, name in enumerate(table.names) if name and at != key}
        return per_spectrum({name: attribute(table, at) for name, at in columns.items()})
    except BandwiseError as error:
        warn(f"The labels in {path.name} are not attached. {error}", UnusedInputWarning)
        return {}


def _rows(table: TextTable, key: int, names: list[str]) -> list[int]:
    """Each spectrum's row. Names that repeat can only be matched by their order."""
    listed = [" ".join(cell.split()) for cell in table.text(key)]
    if listed == names:
        return list(range(len(names)))
    rows = {name: row for row, name in enumerate(listed)}
    if lacking := [repr(name) for name in names if name not in rows]:
        raise FileError(f"It has no row for {listing(lacking, 3)}. Add one for each spectrum.")
    if len(rows) < len(listed):
        raise FileError("Its names repeat. Put its rows in the order of the library's spectra.")
    return [rows[name] for name in names]
