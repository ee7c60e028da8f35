"""Opening a file of tables."""

import os
from collections.abc import Sequence
from pathlib import Path

from bandwise.errors import FileError
from bandwise.tables.delimited import read_lines, table_from_lines
from bandwise.tables.excel import MAX_CELLS, read_sheets
from bandwise.tables.layout import arrange, has_content, is_comment
from bandwise.tables.table import JOINER, TextTable

EXCEL_SUFFIXES = frozenset({".xlsx", ".xlsm"})
MAX_FILE_BYTES = 512 * 2**20


def read_tables(path: str | os.PathLike[str]) -> list[TextTable]:
    """The table in a text file, or one for each sheet of a workbook that is not empty."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(
                f"{path.name} is larger than {MAX_FILE_BYTES >> 20} MB, the most that is read as "
                "a table. Split it, or use NetCDF or an ENVI library."
            )
        if path.suffix.lower() in EXCEL_SUFFIXES:
            sheets = read_sheets(path)
            found = [table_from_rows(rows, path.name, title) for title, rows in sheets.items()]
        else:
            found = [table_from_lines(read_lines(path), path.name)]
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error
    tables = [table for table in found if table is not None]
    if not tables:
        raise FileError(f"{path.name} is empty. Export it again.")
    return tables


def table_from_rows(
    rows: Sequence[Sequence[str]], source: str, sheet: str | None = None
) -> TextTable | None:
    """The table in rows of cells; None if they are empty."""
    width = max(map(len, rows), default=0)
    filled = {number: cells for number, cells in enumerate(rows, start=1) if any(cells)}
    if width * len(filled) > MAX_CELLS:
        raise FileError(f"{source} spans over {MAX_CELLS:,} cells. Delete any stray ones.")
    kept: dict[int, str] = {}
    notes: dict[int, str] = {}
    for number, cells in filled.items():
        line = JOINER.join(cells) + JOINER * (width - len(cells))
        if is_comment(line, JOINER):
            notes[number] = line.strip()
        elif has_content(line):
            kept[number] = line
    if not kept:
        return None
    return arrange(TextTable(source, sheet, (), notes, list(kept.values()), list(kept), JOINER))
