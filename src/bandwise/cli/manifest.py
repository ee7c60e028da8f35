"""``bandwise manifest``."""

import json
import re
import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer
import yaml

import bandwise as bw
from bandwise.catalogue import checkpoints, kinds
from bandwise.catalogue.yaml_file import read_yaml
from bandwise.cli.options import SourceSensor, WavelengthUnit
from bandwise.cli.output import complain, new_app, print_table, printable, say
from bandwise.contracts import product
from bandwise.errors import BandwiseError, FileError
from bandwise.io.staging import staged
from bandwise.pipelines import manifest as pipelines

app = new_app()
app.info.help = (
    "Draft, validate and checksum the manifests of sensors, products, models and pipelines."
)


class _Dumper(yaml.SafeDumper):
    """Quotes ids such as 008, which PyYAML reads as text but other readers as a number."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"\d+$"), ["0"])


@app.command("list")
def list_checkpoints() -> None:
    """List the shipped checkpoints."""
    manifests = [checkpoints.load(name).manifest for name in checkpoints.names()]
    print_table(
        ("name", "family", "bands", "quantity", "model"),
        [
            (m.name, m.input.family, len(m.input.bands), m.input.quantity, m.title)
            for m in manifests
        ],
    )


@app.command()
def show(name: str) -> None:
    """Print a checkpoint's manifest, to read it or to start your own."""
    print(printable(checkpoints.load(name).path.read_text(encoding="utf-8")), end="")


@app.command()
def schema(kind: Literal["sensor", "product", "checkpoint", "pipeline"]) -> None:
    """Print the JSON Schema of a kind of manifest."""
    model = pipelines.PipelineManifest if kind == "pipeline" else kinds.KINDS[kind]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    print(json.dumps(dialect | model.model_json_schema(), indent=2))


@app.command()
def draft(
    file: Annotated[Path, typer.Argument(help="A scene.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A new file.")] = None,
    sensor: SourceSensor = None,
    wavelength_unit: WavelengthUnit = None,
) -> None:
    """Draft a product's manifest from a scene. What the scene does not say is 'unknown'."""
    fields = product.draft(bw.open(file, sensor=sensor, wavelength_unit=wavelength_unit), file.stem)
    fields["files"] = [{"file": file.name, "sha256": "unknown"}] * file.is_file()
    text = yaml.dump(fields, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=92)
    if output is None:
        print(text, end="")
    elif output.exists():
        raise FileError(f"{output} exists. Choose another name, or remove it.")
    else:
        with staged([output], overwrite=False) as folder:
            (folder / output.name).write_text(text, encoding="utf-8")


@app.command()
def validate(manifests: list[Path]) -> None:
    """Validate manifests of any kind. The exit status is 0 only if all are valid."""
    valid = True
    for path in manifests:
        try:
            say(f"{path} is a valid {_validated_kind(path)} manifest.")
        except BandwiseError as error:
            valid = False
            complain(error)
    raise typer.Exit(0 if valid else 1)


def _validated_kind(path: Path) -> str:
    document = read_yaml(path)
    if document.get("kind") != "pipeline" and "steps" not in document:
        return kinds.validate(path)
    pipelines.load(path, functions=None)
    return "pipeline"


@app.command()
def checksum(
    manifest: Path,
    record: Annotated[
        bool, typer.Option("--record", help="Write the files' checksums into the manifest.")
    ] = False,
    files: Annotated[
        Path | None, typer.Option(help="The files' folder, if not the manifest's.")
    ] = None,
) -> None:
    """Verify the files that a manifest names, or record their checksums.

    The exit status is 0 only if something was verified, and no recorded file is changed or missing.
    """
    found = kinds.checksums(manifest, files or manifest.parent)
    if record and any(one.actual for one in found):
        target = manifest.resolve()
        with staged([target], overwrite=True) as folder:
            (folder / target.name).write_bytes(kinds.with_checksums(target, found).encode())
            shutil.copymode(target, folder / target.name)
        found = kinds.checksums(manifest, files or manifest.parent)
    print_table(
        ("file", "state", "sha256"), [(c.entry.name, c.state, c.actual or "-") for c in found]
    )
    recorded = [one for one in found if one.entry.recorded]
    if not recorded:
        raise FileError(
            "No checksum is recorded. Put the files beside the manifest, or name their folder "
            "with --files, and run this with --record."
        )
    raise typer.Exit(0 if all(one.state == "ok" for one in recorded) else 1)
