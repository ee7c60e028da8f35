"""Finding the header and the data among a file's titles, comments and empty rows."""

import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

from bandwise.tables.cells import is_number, is_text, mostly_numbers
from bandwise.tables.headings import TOTAL, heading, is_unit, role_of
from bandwise.tables.table import TextTable, sample, split

MAX_TITLE_ROWS = 1000

_COMMENT = re.compile(r"\s*(?:#|//|!|;|%\s)")
_SUMMARY = re.compile(rf"{TOTAL.pattern}|(?:mean|average|median):?", re.IGNORECASE)
_HAS_CONTENT = re.compile(r"[^\W_]|%")


def is_comment(line: str, separator: str) -> bool:
    """Whether a line starts as a comment. ``#12,0.1,0.2`` is a row, whose name starts with #."""
    if not _COMMENT.match(line) or line.lstrip(" ").startswith(separator):
        return False
    first, *others = split(line, separator)
    glued = len(first) > 1 and not first.lstrip("#/!;%")[:1].isspace()
    return not (glued and separator != " " and any(cell and not is_text(cell) for cell in others))


def has_content(line: str) -> bool:
    """False for an empty row, bare separators or a ruled line."""
    return _HAS_CONTENT.search(line) is not None


def arrange(raw: TextTable, *, spaced: bool = False) -> TextTable:
    """Sort a file's rows into notes, names and data. ``spaced`` is for columns set by spaces."""
    body = _typical_rows(raw)
    widths = Counter(map(len, body))
    width = max(widths, key=lambda count: (widths[count], count))
    numeric = _columns_of_numbers(body)
    top = range(min(len(raw), MAX_TITLE_ROWS))
    first = next((row for row in top if _is_data(raw.cells(row), numeric)), min(1, len(raw)))
    above = [_header_cells(raw, row, width, spaced) for row in range(first)]
    header = _header_row(above, max(len(numeric), 1), width)
    if header is None:
        names, start = _commented_names(raw, first, width, spaced), first
    else:
        names, start = above[header], header + 1
        while start < first and _is_units(above[start]):
            names, start = _with_units(names, above[start]), start + 1
    end = len(raw)
    lists_bands = numeric[:1] == [0] or any(
        role_of(name) in {"wavelength", "lower"} and at in numeric for at, name in enumerate(names)
    )
    while end > start + 1 and (
        (numeric[:1] == [0] and _is_footnote(raw.cells(end - 1), width))
        or (lists_bands and _is_summary(raw.cells(end - 1), raw.cells(end - 2)))
    ):
        end -= 1
    notes = dict(raw.notes)
    for row in (*range(start), *range(end, len(raw))):
        joint = "," if raw.separator == "," else " "
        notes[raw.lines[row]] = joint.join(raw.cells(row)).strip(" ,")
    header_line = None if header is None else raw.lines[header]
    rows, lines = raw.rows[start:end], raw.lines[start:end]
    table = replace(raw, names=tuple(names), rows=rows, lines=lines, header_line=header_line)
    return _without_empty_columns(replace(table, notes=dict(sorted(notes.items()))))


def _typical_rows(raw: TextTable) -> list[list[str]]:
    """Rows from the second half, since titles come first and can outnumber a short table's rows."""
    rows = [split(row, raw.separator) for row in sample(raw.rows, len(raw.cells(-1)))]
    rows = [cells for cells in rows if any(map(is_number, cells))] or rows
    return rows[: max(2, len(rows) // 2)]


def _columns_of_numbers(rows: list[list[str]]) -> list[int]:
    columns = enumerate(zip_longest(*rows, fillvalue=""))
    return [at for at, cells in columns if any(map(is_number, cells)) and mostly_numbers(cells)]


def _is_data(cells: list[str], numeric: list[int]) -> bool:
    if not numeric or len(cells) <= numeric[-1]:
        return False
    chosen = [cells[column] for column in numeric]
    return any(map(is_number, chosen)) and not any(map(is_text, chosen))


def _header_cells(raw: TextTable, row: int, width: int, spaced: bool) -> list[str]:
    return _spaced_names(raw.cells(row), width) if spaced else raw.cells(row)


def _spaced_names(words: list[str], width: int) -> list[str]:
    """Names that are set apart by spaces, and may hold spaces. Empty if they cannot be told."""
    names: list[str] = []
    for word in words:
        if names and word.startswith(("(", "[", "%")):
            names[-1] += f" {word}"
        else:
            names.append(word)
    if len(names) == 2 and heading(names[0]).role == "band" and re.search(r"\d", names[1]):
        return []  # "Band 1" is a caption
    if width == 2 and len(names) > 2 and heading(names[0]).is_axis and ":" not in "".join(names):
        return [names[0], " ".join(names[1:])]
    return names if len(names) == width else []


def _header_row(above: list[list[str]], numeric: int, width: int) -> int | None:
    """The last row that names a wavelength column, or else the one just above the data."""
    rows = list(range(len(above)))[::-1]
    named = [row for row in rows if not _is_units(above[row])] or rows
    for row in named:
        filled = [cell for cell in above[row] if cell]
        is_wide = len(filled) >= min(2, width) or len(above[row]) == width
        if is_wide and any(heading(cell).is_axis for cell in filled):
            return row
    for row in named:
        filled = [cell for cell in above[row] if cell]
        unnamed_index = len(above[row]) == width and not above[row][0]
        if len(filled) + unnamed_index < max(min(2, width), numeric / 2):
            return None
        # Numbers under a full row of words are a row of data with a fault.
        upper = above[row - 1] if row else []
        if not (any(map(is_number, filled)) and len(upper) == width and all(map(is_text, upper))):
            return row
    return None


def _commented_names(raw: TextTable, first: int, width: int, spaced: bool) -> list[str]:
    """The header as NumPy writes it: a comment just above the data."""
    comment = raw.notes.get(raw.lines[first] - 1, "") if first < len(raw) else ""
    text = comment.lstrip("#/!;% ")
    names = _spaced_names(text.split(), width) if spaced else re.split(r"\s*[,;\t\x1f]\s*", text)
    is_header = len(names) == width and any(heading(name).is_axis for name in names)
    return names if is_header else [""] * width


def _is_units(cells: list[str]) -> bool:
    words = [cell for cell in cells if is_text(cell) or is_number(cell)]
    others = [cell for cell in words if not is_unit(cell)]
    return len(others) < len(words) and not any(
        heading(cell).role not in {None, "lower", "upper"} or (is_number(cell) and cell != "1")
        for cell in others
    )


def _with_units(names: list[str], units: list[str]) -> list[str]:
    padded = [unit.strip("()[]") for unit in units] + [""] * len(names)
    pairs = zip(names, padded, strict=False)
    return [
        f"{name} ({unit})" if unit.strip("-") and f"({unit})" not in name else name
        for name, unit in pairs
    ]


def _is_footnote(cells: list[str], width: int) -> bool:
    return width > 1 and is_text(cells[0]) and " " in cells[0] and not any(cells[1:])


def _is_summary(cells: list[str], above: list[str]) -> bool:
    """A total or a mean under a list of bands. In a tidy table, a spectrum may have that name."""
    label = next(filter(None, cells), "")
    return _SUMMARY.fullmatch(label) is not None and label not in above


def _without_empty_columns(table: TextTable) -> TextTable:
    first = table.cells(0) if table.rows else []
    blank = [at for at, name in enumerate(table.names) if not name and not any(first[at : at + 1])]
    empty = {at for at in blank if not any(table.text(at))}
    if not empty:
        return table

    def kept(cells: list[str] | tuple[str, ...]) -> list[str]:
        return [cell for at, cell in enumerate(cells) if at not in empty]

    joined = [table.separator.join(kept(row.split(table.separator))) for row in table.rows]
    return replace(table, names=tuple(kept(table.names)), rows=joined)
