"""The commands. Each is a module named after it, with a Typer ``app``."""

import warnings
from importlib import import_module

import typer.main

from bandwise.cli.options import in_flags
from bandwise.cli.output import complain
from bandwise.errors import BandwiseError, BandwiseWarning, UnusedInputWarning


def run_command(name: str, arguments: list[str]) -> int:
    """Run a command. What a user can fix is printed as a message, without a traceback."""
    command = typer.main.get_command(import_module(f"bandwise.cli.{name}").app)
    try:
        with warnings.catch_warnings():
            # The commands' tables say the same, band by band.
            warnings.simplefilter("ignore", BandwiseWarning)
            warnings.simplefilter("default", UnusedInputWarning)
            warnings.showwarning = lambda text, *_: complain(
                in_flags(str(text), command), "warning"
            )
            command(arguments, prog_name=f"bandwise {name}")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (BandwiseError, OSError) as error:
        complain(in_flags(str(error), command))
        return 1
    return 0
