"""What the text of a cell means."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from bandwise.units import Floats

# These include all that pandas reads as missing.
MISSING = frozenset(
    {"", "-", "--", "nan", "-nan", "na", "n/a", "#na", "#n/a", "#n/a n/a", "<na>", "null", "none"}
    | {"1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
)

_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d+(?:[.,\xa0\u202f]\d+)*[.,]?|\.\d+)(?:[eE][-+]?\d+)?|inf|Inf|Infinity)\s?%?"
)
# 1,234 and 1.234 are a thousand and more in one country, and little more than one in the next.
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ",."}
_PLAIN = str.maketrans({"−": "-", "\xa0": None, "\u202f": None, "%": None})


def is_number(cell: str) -> bool:
    """Whether a stripped cell is a number, in any country's spelling."""
    return _is_plain(cell) or bool(_NUMBER.fullmatch(cell) and not _is_date_or_version(cell))


def is_text(cell: str) -> bool:
    """Whether a stripped cell is neither a number nor missing."""
    return not is_number(cell) and cell.lower() not in MISSING


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether stripped cells hold no more text than numbers."""
    return all(map(is_number, cells)) or sum(map(is_number, cells)) >= sum(map(is_text, cells))


def shows_decimal_comma(cell: str) -> bool:
    """Whether a cell can only be a number with a decimal comma."""
    if cell.rfind(",") <= cell.rfind(".") or not is_number(cell):
        return False
    return not _GROUPED[","].fullmatch(cell.translate(_PLAIN).strip())


def parse_number(cell: str, *, decimal_comma: bool) -> float:
    """A stripped cell's value: NaN if missing, 0.05 for ``5%``. A ValueError says what is wrong."""
    if not decimal_comma and _is_plain(cell):
        return float(cell)
    if cell.lower() in MISSING:
        return math.nan
    if not is_number(cell):
        raise ValueError("is not a number. Correct it, or empty the cell if it is missing")
    plain = cell.translate(_PLAIN).strip()
    if _GROUPED["." if decimal_comma else ","].fullmatch(plain):
        raise ValueError(
            "may have a decimal mark or a thousands separator. Save the numbers with decimal "
            "points and no thousands separators"
        )
    if plain.rfind(",") > plain.rfind("."):
        plain = plain.replace(".", "").replace(",", ".")
    return float(plain.replace(",", "")) / (100 if cell.endswith("%") else 1)


def parse_plain_numbers(cells: str, separator: str, *, decimal_comma: bool) -> Floats:
    """Many joined cells at once. A ValueError if any needs :func:`parse_number`, as ``5%`` does."""
    # pandas spends more on a column than on a thousand cells, so each cell is a line of one column.
    # The numbers at the ends keep an empty last cell, and stop True and False passing for 1 and 0.
    column = pd.read_csv(
        io.BytesIO(f"2{separator}{cells}{separator}2".encode()),
        header=None,
        sep="\0",
        lineterminator=separator,
        decimal="," if decimal_comma else ".",
        dtype=np.float64,
        quoting=csv.QUOTE_NONE,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    return column.to_numpy()[1:-1, 0]


def _is_plain(cell: str) -> bool:
    return cell.replace(".", "", 1).isdecimal()


def _is_date_or_version(cell: str) -> bool:
    """Only thousands, in groups of three, may stand between two marks."""
    if cell.count(".") + cell.count(",") < 2:
        return False
    marks = [at for at, character in enumerate(cell) if character in ".,"]
    return any(after - before != 4 for before, after in pairwise(marks))
