"""``bandwise lab``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from bandwise.cli.output import new_app, print_table, say
from bandwise.lab.files import write_experiments
from bandwise.lab.run import ESTIMATES, Result, run
from bandwise.lab.server import LabServer
from bandwise.lab.settings import EXPERIMENTS

app = new_app()


@app.command()
def lab(
    out: Annotated[
        Path | None,
        typer.Option("-o", "--out", metavar="DIR", help="Write the JSON, CSVs and figure here."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace those files.")] = False,
    serve: Annotated[bool, typer.Option("--serve", help="Serve the lab on this machine.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8220,
) -> None:
    """Run six experiments on a known spectrum, or serve them as a page with live controls."""
    if out is not None or not serve:
        results = {experiment: run(experiment.settings) for experiment in EXPERIMENTS}
        say("Mean absolute error against the true band averages, in reflectance:")
        rows = [(experiment.name, *_cells(result)) for experiment, result in results.items()]
        print_table(("experiment", "bands kept", *ESTIMATES.values()), rows)
        if out is not None:
            written = write_experiments(results, out, overwrite=overwrite)
            say(f"Wrote {len(written)} files to {out}")
    if serve:
        with LabServer(port) as server, suppress(KeyboardInterrupt):
            say(f"The lab is at {server.url} (Ctrl+C stops it)")
            server.serve_forever()


def _cells(result: Result) -> list[str]:
    kept = f"{result['kept']} of {len(result['bands']['band'])}"
    return [kept, *(f"{errors['mae']:.6f}" for errors in result["errors"].values())]
