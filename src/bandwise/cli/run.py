"""``bandwise run``."""

import runpy
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bandwise.cli.batch import Runner, batch_command
from bandwise.cli.output import new_app
from bandwise.errors import FileError
from bandwise.pipelines.pipeline import Functions, Pipeline

_MODULE = "bandwise_functions"

app = new_app()


@app.command()
@batch_command
def run(
    pipeline: Annotated[
        Path, typer.Argument(metavar="PIPELINE", help="A YAML file, or a shipped example's name.")
    ],
    functions: Annotated[
        Path | None,
        typer.Option(metavar="FILE.py", help="Run this file, for the functions that it defines."),
    ] = None,
) -> Runner:
    """Run a pipeline on scenes, auditing each before it is read. Exits with 1 if any fails."""
    loaded = Pipeline.load(pipeline, functions=_defined_in(functions) if functions else None)
    # The user's functions may hold state, or a large model, that other processes would not share.
    return partial(loaded.run, spawn=functions is None)


def _defined_in(file: Path) -> Functions:
    """Not what the file imports: a pipeline must not reach that by naming it."""
    sys.path.insert(0, str(file.resolve().parent))  # as for a script: it may import its neighbours
    try:
        names = runpy.run_path(str(file), run_name=_MODULE)
    except Exception as error:  # the user's code may raise anything
        raise FileError(f"Cannot run {file}. {type(error).__name__}: {error}") from error
    return {
        name: value
        for name, value in names.items()
        if callable(value) and getattr(value, "__module__", None) == _MODULE and name[0] != "_"
    }
