"""A table whose cells are still text, and remember the line that they came from."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, repeat, zip_longest
from operator import contains, itemgetter

import numpy as np
from numpy.typing import NDArray

from bandwise.errors import FileError
from bandwise.tables.cells import (
    is_number,
    is_text,
    mostly_numbers,
    parse_number,
    parse_plain_numbers,
    shows_decimal_comma,
)
from bandwise.tables.headings import Heading, heading
from bandwise.units import Floats

# Joins cells that were quoted or came from a spreadsheet, and so may hold any separator.
JOINER = "\x1f"
SAMPLED_ROWS = 25
# Splitting each row anew is cheapest for the columns at its ends, and quadratic for all of them.
_NEAR_COLUMNS = 16
# With so few, one split of the whole table is cheaper than one of each row.
_FEW_COLUMNS = 5
_CELLS_PER_BATCH = 100_000
# More would only wait for each other, in the part of a batch that holds Python's lock.
_THREADS = 3


@dataclass(frozen=True, eq=False)
class TextTable:
    """The rows of a text file or of one sheet.

    ``names`` has one entry per column, empty where the file gives none. ``notes`` holds the other
    lines (titles, comments and the header itself) by line number. A row is kept as one string
    until its cells are asked for, so that most numbers never become Python objects.
    """

    source: str
    sheet: str | None
    names: tuple[str, ...]
    notes: dict[int, str]
    rows: Sequence[str]
    lines: Sequence[int]
    separator: str
    header_line: int | None = None
    _columns: dict[int, list[str]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<TextTable {self.where()}: {len(self)} rows, {len(self.names)} columns>"

    @cached_property
    def headings(self) -> tuple[Heading, ...]:
        """The role and the unit of each column."""
        found = [heading(name) for name in self.names]
        roles = [role for role, _ in found]
        if "wavelength" not in roles:
            return tuple(found)
        # "Sample" and "centre" are also what people call a spectrum.
        axis, has_widths = roles.index("wavelength"), "fwhm" in roles
        for column, role in enumerate(roles):
            is_values = role == "name" and self.has_decimals(column)
            is_place = self.names[column].lower() in {"centre", "center"} and not has_widths
            if is_values or (is_place and column > axis):
                found[column] = Heading(None, found[column].unit)
        return tuple(found)

    def has_decimals(self, column: int) -> bool:
        """Whether any cell is a number with a decimal mark, as measurements are."""
        cells = set(self.text(column))
        return any(("." in cell or "," in cell) and is_number(cell) for cell in cells)

    @property
    def titles(self) -> list[str]:
        """The notes without the header."""
        return [note for line, note in self.notes.items() if line != self.header_line]

    def find(self, *roles: str) -> list[int]:
        """The columns that have one of these roles."""
        return [column for column, found in enumerate(self.headings) if found.role in roles]

    def where(self, row: int | None = None) -> str:
        """The file, the sheet and a row's line, for a message."""
        place = self.source if self.sheet is None else f"{self.source}, sheet {self.sheet!r}"
        if row is None:
            return place
        return f"{place}, {'line' if self.sheet is None else 'row'} {self.lines[row]}"

    def cells(self, row: int) -> list[str]:
        """One row's cells."""
        return split(self.rows[row], self.separator)

    def text(self, column: int) -> list[str]:
        """One column's cells."""
        if column not in self._columns:
            self._columns[column] = self._column(column)
        return self._columns[column]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold mostly numbers, or nothing, judged by a sample of the rows."""
        rows = [split(row, self.separator) for row in sample(self.rows, len(self.names))]
        columns = zip_longest([""] * len(self.names), *rows, fillvalue="")
        named = zip(range(len(self.names)), columns, strict=False)
        return [column for column, cells in named if mostly_numbers(cells[1:])]

    def numbers(self, columns: Sequence[int] | None = None) -> Floats:
        """These columns (or all) as (row, column). A missing cell is NaN, and text is an error."""
        chosen = list(range(len(self.names)) if columns is None else columns)
        if not self.rows:
            raise FileError(f"{self.where()} has no rows of data below its header.")
        self._check_widths(max(chosen) + 1)
        values = np.empty((len(self), len(chosen)))
        step = max(1, _CELLS_PER_BATCH // len(chosen))
        batches = [slice(start, start + step) for start in range(0, len(self), step)]

        def fill(rows: slice) -> None:
            values[rows] = self._batch(rows, chosen)

        fill(batches[0])  # and with it, all that the other batches share
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(fill, batches[1:]))
        return values

    def number(self, cell: str, row: int | None = None, column: int | None = None) -> float:
        """One cell's value, read with this table's decimal mark."""
        try:
            return parse_number(cell, decimal_comma=self._decimal_comma)
        except ValueError as error:
            place = "" if column is None else f", column {self.label(column)}"
            raise FileError(f"{self.where(row)}{place}: {cell[:40]!r} {error}.") from None

    def require_rows(self, stated: str) -> None:
        """Refuse more or fewer rows than the file states, if it states a number."""
        if stated.isdecimal() and stated.lstrip("0") != str(len(self)):
            raise FileError(
                f"{self.where()} states {stated[:20]} samples and holds {len(self)}. It was cut "
                "short or edited: copy it again, or correct the count in its header."
            )

    def label(self, column: int) -> str:
        """A column's name, or its number, for a message."""
        return repr(self.names[column][:40]) if self.names[column] else str(column + 1)

    def take(self, rows: Sequence[int]) -> "TextTable":
        """The table with only these rows."""
        return replace(
            self, rows=[self.rows[row] for row in rows], lines=[self.lines[row] for row in rows]
        )

    def between(self, start: int, stop: int) -> "TextTable":
        """The table with only these columns, and without the rows that are empty in them."""
        parts = zip(self.lines, (cells[start:stop] for cells in self._grid), strict=True)
        rows = {line: self.separator.join(cells) for line, cells in parts if "".join(cells).strip()}
        return replace(self, names=self.names[start:stop], rows=[*rows.values()], lines=[*rows])

    def with_first_row_as_names(self) -> "TextTable":
        """For a header of numbers, which only the caller can tell from data."""
        names = self.cells(0) + [""] * len(self.names)
        return replace(self.take(range(1, len(self))), names=tuple(names[: len(self.names)]))

    def blocks(self) -> list["TextTable"]:
        """The runs of rows between comments or lines of text, each with the notes above it."""
        notes = dict(self.notes)
        for row, first in enumerate(self.text(0)):
            if not first[:1].isdigit() and is_text(first) and _is_caption(self.cells(row)):
                notes[self.lines[row]] = " ".join(self.cells(row)).strip()
        if self.rows and all(line < self.lines[0] for line in notes):
            return [self]
        row_at = {line: row for row, line in enumerate(self.lines)}
        blocks, above = [], {}
        for is_note, lines in groupby(sorted({*notes, *row_at}), key=notes.__contains__):
            if is_note:
                above = {line: notes[line] for line in lines}
            else:
                blocks.append(replace(self.take([row_at[line] for line in lines]), notes=above))
        return blocks

    @cached_property
    def _grid(self) -> list[list[str]]:
        return [row.split(self.separator) for row in self.rows]

    @cached_property
    def _flat(self) -> list[str]:
        """All cells, row after row."""
        return self.separator.join(self.rows).split(self.separator)

    @cached_property
    def _widths(self) -> NDArray[np.intp]:
        """The number of cells in each row."""
        return np.fromiter(map(str.count, self.rows, repeat(self.separator)), np.intp) + 1

    @cached_property
    def _is_rectangular(self) -> bool:
        return bool((self._widths == len(self.names)).all())

    @cached_property
    def _decimal_comma(self) -> bool:
        if self.separator == ",":
            return False
        with_commas = (row for row in self.rows if "," in row)
        cells = (cell for row in with_commas for cell in split(row, self.separator))
        return any(map(shows_decimal_comma, cells))

    def _column(self, column: int) -> list[str]:
        mark, from_end = self.separator, len(self.names) - column
        if column == 0:
            return [row.partition(mark)[0].strip() for row in self.rows]
        if self._is_rectangular and len(self.names) <= _FEW_COLUMNS:
            return list(map(str.strip, self._flat[column :: len(self.names)]))
        if self._is_rectangular and from_end <= min(column, _NEAR_COLUMNS):
            return [row.rsplit(mark, from_end)[1].strip() for row in self.rows]
        near = (row.split(mark, column + 1) for row in self.rows)
        parts = near if column < _NEAR_COLUMNS else self._grid
        return [cells[column].strip() if column < len(cells) else "" for cells in parts]

    def _check_widths(self, needed: int) -> None:
        width = len(self.names)
        for row in np.flatnonzero((self._widths < needed) | (self._widths > width)).tolist():
            count = self._widths[row]
            if count < needed:
                fix = "Complete the line or delete it; the file may be cut short"
            elif "".join(self.rows[row].rsplit(self.separator, count - width)[1:]).strip():
                fix = "Name every column, and quote any cell that holds a separator or a comma"
            else:
                continue
            shown = " ".join(self.cells(row))[:40]
            raise FileError(f"{self.where(row)} ({shown!r}) has {count} of {width} cells. {fix}.")

    def _batch(self, rows: slice, columns: list[int]) -> Floats:
        """Some rows' numbers: all at once if they are plainly written, or else cell by cell."""
        mark, texts = self.separator, self._only(rows, columns)
        try:
            values = parse_plain_numbers(mark.join(texts), mark, decimal_comma=self._decimal_comma)
            return values.reshape(len(texts), len(columns))
        except ValueError:
            return np.array(
                [
                    list(map(self.number, split(text, mark), repeat(row), columns))
                    for row, text in enumerate(texts, start=rows.start)
                ]
            )

    def _only(self, rows: slice, columns: list[int]) -> list[str]:
        """Some rows with only these columns. Those in one run are cut out, and never split."""
        if len(columns) == 1:
            return self.text(columns[0])[rows]
        mark, start, stop = self.separator, columns[0], columns[-1] + 1
        if columns != list(range(start, stop)):
            pick = itemgetter(*columns)
            return [mark.join(pick(row.split(mark))) for row in self.rows[rows]]
        after = (self._widths[rows] - stop).tolist()
        pairs = zip(self.rows[rows], after, strict=True)
        return [row.split(mark, start)[-1].rsplit(mark, others)[0] for row, others in pairs]


def split(row: str, separator: str) -> list[str]:
    """A row's cells, without the space around them."""
    return [cell.strip() for cell in row.split(separator)]


def any_has(rows: Iterable[str], text: str) -> bool:
    """Whether any row holds this text."""
    return any(map(contains, rows, repeat(text)))


def sample(rows: Sequence[str], width: int = 1) -> Sequence[str]:
    """A few rows, evenly spread up to the last; fewer if they are very wide."""
    count = SAMPLED_ROWS if width < 200 else 5
    return rows[:: -max(1, len(rows) // count)]


def _is_caption(cells: list[str]) -> bool:
    """``Band 2`` is a caption; ``about 402, 0.5`` is a row with a fault."""
    return not any(is_number(cell) and re.search("[.,]|^0$", cell) for cell in cells)
