"""Splitting a text file into rows."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bandwise.errors import FileError
from bandwise.tables.cells import is_number
from bandwise.tables.layout import arrange, has_content, is_comment
from bandwise.tables.table import JOINER, TextTable, any_has, split

MAX_ROWS = 2_000_000
MAX_COLUMNS = 200_000

_SEPARATORS = "\t;,|"
_QUOTED = re.compile(r'"([^"]*)"')
_DIGIT = re.compile(r"\d")


def read_lines(path: Path) -> list[str]:
    """A file's lines, without their ends."""
    # Instruments write degree signs in their own encodings; only the table itself must be UTF-8.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [line.rstrip("\n") for line in islice(file, MAX_ROWS + 1)]
    if len(lines) > MAX_ROWS:
        raise FileError(f"{path.name} has more than {MAX_ROWS:,} lines. Split it, or use NetCDF.")
    return lines


def table_from_lines(lines: list[str], source: str) -> TextTable | None:
    """The table in a file's lines; None if they hold nothing but comments."""
    separator = _separator(lines)
    _check_columns(lines, separator, source)
    joiner = JOINER if separator == " " or any_has(lines, '"') else separator
    rows: list[str] = []
    numbers: list[int] = []
    notes: dict[int, str] = {}
    numbered = enumerate(lines, start=1)
    for number, line in numbered:
        is_row = line.lstrip()[:1].isalnum()
        if not is_row and is_comment(line, separator):
            notes[number] = line.strip().rstrip(separator)
            continue
        if '"' in line:
            line = JOINER.join(_unquote(line, numbered, separator, f"{source}, line {number}"))
        elif joiner != separator:
            line = (
                JOINER.join(line.split()) if separator == " " else line.replace(separator, JOINER)
            )
        if is_row or has_content(line):
            rows.append(line)
            numbers.append(number)
    if not rows:
        return None
    raw = TextTable(source, None, (), notes, rows, numbers, joiner)
    table = arrange(raw, spaced=separator == " ")
    is_utf16 = rows[-1].count("\0") > len(rows[-1]) / 3
    if is_utf16 or any_has([*table.names, *table.rows], "\ufffd"):
        raise FileError(f"{source} is not UTF-8 text. Save it again as 'CSV UTF-8' or as .xlsx.")
    return table


def _check_columns(lines: list[str], separator: str, source: str) -> None:
    most = MAX_COLUMNS * (20 if separator == " " else 1)
    if max(map(len, lines), default=0) > most:
        for number, line in enumerate(lines, start=1):
            if line.count(separator) > most:
                raise FileError(f"{source}, line {number} has over {MAX_COLUMNS:,} columns.")


def _separator(lines: list[str]) -> str:
    """The separator that leaves the greatest share of cells as numbers."""
    rows = (line for line in reversed(lines) if _may_be_a_row(line))
    body = list(islice(rows, 100)) or lines[-1:]
    with_digits = [line for line in body if _DIGIT.search(line)] or body
    tail = with_digits[: max(3, len(with_digits) // 2)][:9]
    bare = [_QUOTED.sub(lambda cell: "0" if is_number(cell[1]) else "x", line) for line in tail]
    bare = [line[:500].strip(" ") for line in bare]
    shares = {
        mark: _share_of_numbers([cell for line in bare for cell in split(line, mark) if cell])
        for mark in _SEPARATORS
        if 2 * sum(mark in line for line in bare) > len(bare)
    }
    best = max(shares, key=shares.__getitem__, default=" ")
    # "400,0  0,25" has decimal commas.
    words = [line.split()[:20] for line in bare]
    spaced = sum(len(cells) > 1 and all(map(is_number, cells)) for cells in words)
    return " " if 2 * spaced > len(bare) and best == "," and shares[best] < 1 else best


def _may_be_a_row(line: str) -> bool:
    """``;; note`` is a comment, but ``;400;0.1`` starts with an empty cell."""
    return has_content(line) and not is_comment(line, ";" if ";" in line.strip("; ") else " ")


def _share_of_numbers(cells: list[str]) -> float:
    return sum(map(is_number, cells)) / max(len(cells), 1)


def _unquote(line: str, rest: Iterator[tuple[int, str]], separator: str, where: str) -> list[str]:
    """The cells of a line with quotes, and of the next lines if a cell runs on into them."""

    def continuation() -> Iterator[str]:
        yield line.strip(" ") + "\n"
        yield from (f"{text}\n" for _, text in rest)
        raise csv.Error

    try:
        return next(csv.reader(continuation(), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise FileError(
            f"{where} opens a quote that is never closed. Close it or remove it."
        ) from None
