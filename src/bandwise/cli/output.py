"""What all commands share: their Typer settings, and printing in which text stays text."""

import math
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

import typer
from rich.cells import cell_len

from bandwise.cube.plan import REPORT_HEADER, Plan
from bandwise.sensors import Sensor

# With the surrogates that stand for the bytes of a file name that is not UTF-8.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_GAP = "  "
_NARROWEST_WRAPPED = 30


def new_app() -> typer.Typer:
    """The Typer app of one command."""
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # its boxes leave a flag's help a column of a few words
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def printable(value: object) -> str:
    """Text from a file, without the characters that would steer a terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", str(value))


def say(text: object = "") -> None:
    """Print to standard output."""
    print(printable(text), flush=True)


def complain(text: object, kind: str = "error") -> None:
    """Print to standard error."""
    print(f"{kind}: {printable(text)}", file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows under a header, or without one if it is empty. Floats get two decimals.

    In a pipe, each row is one line. On a terminal, the last column wraps.
    """
    values = list(rows)
    if not (lines := [list(map(_cell, row)) for row in (header, *values) if row]):
        return
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    is_number = [isinstance(value, int | float) for value in (values or lines)[0]]
    indent = sum(width + len(_GAP) for width in widths[:-1])
    room = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else 0
    for line in lines:
        *cells, last = map(_padded, line, widths, is_number)
        if _NARROWEST_WRAPPED <= room < widths[-1]:
            last = f"\n{' ' * indent}".join(textwrap.wrap(last, room, break_long_words=False))
        print(_GAP.join([*cells, last]).rstrip())


def print_facts(facts: Iterable[tuple[str, object]]) -> None:
    """Print names and values side by side, leaving out those without a value."""
    print_table((), [(name, value) for name, value in facts if value is not None])


def print_sensor(sensor: Sensor, **columns: Iterable[object]) -> None:
    """Print a sensor's bands, with any further columns."""
    kinds = [response.kind for response in sensor.responses]
    rows = zip(sensor.ids, sensor.centres_nm, sensor.fwhm_nm, kinds, *columns.values(), strict=True)
    print_table(("band", "centre nm", "FWHM nm", "response", *columns), rows)


def print_bands(plan: Plan) -> None:
    """Print each target band's status, with the reason for a poor one."""
    print_table(REPORT_HEADER, plan.report_rows())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{value:.2f}"
    return " ".join(printable(value).splitlines())


def _padded(text: str, width: int, is_number: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if is_number else text + padding
