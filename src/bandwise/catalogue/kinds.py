"""Manifests of any kind: reading one, its JSON Schema, and the files that it vouches for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml

from bandwise.catalogue import checkpoints, sensors
from bandwise.catalogue.checkpoint_manifest import CheckpointManifest
from bandwise.catalogue.manifest import Manifest, load_manifest, sha256_of
from bandwise.catalogue.product_manifest import ProductManifest
from bandwise.catalogue.sensor_manifest import SensorManifest
from bandwise.catalogue.signal import File
from bandwise.catalogue.yaml_file import read_yaml
from bandwise.errors import FileError, listing
from bandwise.scales import UNKNOWN

KINDS: dict[str, type[Manifest]] = {
    "sensor": SensorManifest,
    "product": ProductManifest,
    "checkpoint": CheckpointManifest,
}


@dataclass(frozen=True)
class Checksum:
    """One file of a manifest. ``span`` is where its checksum stands in the manifest's text."""

    entry: File
    actual: str | None
    span: slice

    @property
    def state(self) -> Literal["ok", "changed", "missing", "not recorded"]:
        if self.actual is None:
            return "missing"
        if not self.entry.recorded:
            return "not recorded"
        return "ok" if self.actual.startswith(self.entry.recorded) else "changed"


def kind_of(path: Path) -> str:
    """What a manifest describes. Only a sensor's may leave that unsaid."""
    document = read_yaml(path)
    kind = document.get("kind", "sensor" if "table" in document else None)
    if not isinstance(kind, str) or kind not in KINDS:
        raise FileError(f"{path} needs the key 'kind', with one of {listing(KINDS)}.")
    return kind


def validate(path: Path) -> str:
    """Read a manifest as it would be read for use, and return its kind."""
    kind = kind_of(path)
    if kind == "sensor":
        sensors.from_manifest(path)
    elif kind == "checkpoint":
        checkpoints.load(path)
    else:
        load_manifest(path, ProductManifest)
    return kind


def checksums(path: Path, folder: Path) -> list[Checksum]:
    """Every file that a manifest names, as it is in ``folder``."""
    load_manifest(path, KINDS[kind_of(path)])
    found: dict[int, Checksum] = {}
    nodes = [yaml.compose(_text(path), yaml.SafeLoader)]
    while nodes:
        node = nodes.pop()
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            values = {key.value: value for key, value in node.value}
            nodes += values.values()
            if {"file", "sha256"} <= set(values):
                given = {k: v.value for k, v in values.items() if k in File.model_fields}
                entry, where = File(**given), values["sha256"]
                file = folder / entry.name
                span = slice(where.start_mark.index, where.end_mark.index)
                found[id(node)] = Checksum(entry, sha256_of(file) if file.is_file() else None, span)
    in_order = sorted(found.values(), key=lambda checksum: checksum.span.start)
    return [checksum for checksum in in_order if checksum.entry.file != UNKNOWN]


def with_checksums(path: Path, found: list[Checksum]) -> str:
    """The manifest's text with the checksums of the files that exist. Comments are kept."""
    text = _text(path)
    if len({checksum.span.start for checksum in found}) < len(found):
        raise FileError(f"{path} shares one sha256 between files by an alias. Write each out.")
    for checksum in reversed(found):
        if checksum.actual is not None:
            text = f"{text[: checksum.span.start]}'{checksum.actual}'{text[checksum.span.stop :]}"
    return text


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as that.") from None
