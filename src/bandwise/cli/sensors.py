"""``bandwise sensors``."""

from typing import Annotated

import typer

from bandwise.catalogue import sensors as catalogue
from bandwise.cli.output import new_app, print_facts, print_sensor, print_table, say
from bandwise.io import targets

app = new_app()


@app.command()
def sensors(
    sensor: Annotated[
        str | None, typer.Argument(help="A catalogue name, or any file that describes bands.")
    ] = None,
) -> None:
    """List the catalogue, or the bands of one sensor."""
    if sensor is None:
        header = ("name", "bands", "centres nm", "responses", "instrument")
        print_table(header, map(_summary, catalogue.names()))
        return
    found = targets.sensor(sensor)
    facts: list[tuple[str, object]] = [("sensor", str(found))]
    if found.name in catalogue.names() and found == catalogue.load(found.name):
        manifest = catalogue.manifest(found.name)
        facts += [("responses", manifest.responses), *manifest.source, ("notes", manifest.notes)]
    print_facts(facts)
    say()
    print_sensor(found)


def _summary(name: str) -> tuple[object, ...]:
    sensor, manifest = catalogue.load(name), catalogue.manifest(name)
    span = f"{sensor.centres_nm.min():.0f}-{sensor.centres_nm.max():.0f}"
    return name, len(sensor), span, manifest.responses, manifest.title or ""
