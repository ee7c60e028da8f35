"""Checking a cube against a checkpoint's input contract."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydantic import BaseModel

from bandwise.catalogue import checkpoints
from bandwise.catalogue.checkpoints import Checkpoint, CheckpointLike
from bandwise.contracts.bands import argument_finding, band_findings
from bandwise.contracts.meaning import meaning_findings
from bandwise.contracts.patches import image_dims
from bandwise.contracts.pixel_size import pixel_size_m
from bandwise.contracts.report import Finding, Report
from bandwise.contracts.values import value_findings
from bandwise.cube.coords import assumptions, sensor_of
from bandwise.cube.values import leftover_packing
from bandwise.errors import InputError, listing
from bandwise.scales import UNKNOWN

_NOT_ASSESSED = "No check of an input can tell. Evaluate on independent data from this sensor."
_SAME_PIXEL_SIZE = 0.1


def check(
    cube: xr.DataArray,
    checkpoint: CheckpointLike,
    *,
    wavelengths: Any = None,
    widths: Any = None,
    weights: str | os.PathLike[str] | None = None,
) -> Report:
    """See ``cube.spectral.check``."""
    checkpoint = checkpoints.load(checkpoint)
    arguments = {"wavelength argument": wavelengths, "width argument": widths}
    findings = (
        *_cube_findings(cube, checkpoint),
        *(
            argument_finding(t, given, checkpoint)
            for t, given in arguments.items()
            if given is not None
        ),
        *_weights(checkpoint, weights),
    )
    remarks = (_NOT_ASSESSED, *_remarks(cube, checkpoint))
    return Report(checkpoint.name, findings, remarks, gaps(checkpoint))


def refusal(checkpoint: Checkpoint, error: InputError) -> Report:
    """The report of a cube that could not be prepared."""
    findings = tuple(_stopped_at("preparation", error))
    return Report(checkpoint.name, findings, (_NOT_ASSESSED,), gaps(checkpoint))


def gaps(checkpoint: Checkpoint) -> tuple[str, ...]:
    """What the checkpoint's own documentation leaves open."""
    manifest = checkpoint.manifest
    # The catalogue has the bands. These two are only what is passed to the model.
    passed = {"none": 0, "centres": 1, "centres_and_widths": 2}[manifest.input.wavelength_argument]
    unused = ("input.centres", "input.fwhm")[passed:]
    unknown = [key for key in _unknown_keys(manifest) if key not in unused]
    summary = [f"Unknown: {listing(unknown, 40)}."] * bool(unknown)
    return (*summary, *manifest.open_questions)


def _cube_findings(cube: xr.DataArray, checkpoint: Checkpoint) -> Iterator[Finding]:
    for topic, read in {"wavelengths": sensor_of, "units": leftover_packing}.items():
        try:
            read(cube)
        except InputError as error:
            yield from _stopped_at(topic, error)
            return
    try:
        rows, columns = (cube.sizes[dim] for dim in image_dims(cube))
    except InputError as error:
        yield Finding("layout", "fail", str(error), "Use a scene.")
    else:
        yield Finding("layout", "pass", f"An image of {rows:,} × {columns:,} pixels.")
    yield from band_findings(cube, checkpoint)
    yield from meaning_findings(cube, checkpoint)
    yield from value_findings(cube, checkpoint.manifest.input)


def _stopped_at(topic: str, error: InputError) -> Iterator[Finding]:
    cause, _, fix = str(error).partition(". ")
    yield Finding("layout", "unknown", "Not examined.", f"Deal with the finding on {topic} first.")
    yield Finding(topic, "fail", f"{cause}.", fix)


def _weights(checkpoint: Checkpoint, given: str | os.PathLike[str] | None) -> Iterator[Finding]:
    """The named file or, if its checksum is recorded, the copy in the checkpoint's folder."""
    entry = checkpoint.manifest.weights
    path = checkpoint.files / entry.name if given is None else Path(given)
    if given is None and not (entry.recorded and path.is_file()):
        return
    if not path.is_file():
        yield Finding("weights", "fail", f"There is no file {path}.", "Check the path.")
    elif not entry.recorded:
        fix = (
            f"Record it in your own manifest: 'bandwise manifest show {checkpoint.name} > my.yaml' "
            "and 'bandwise manifest checksum my.yaml --record --files FOLDER'."
        )
        yield Finding("weights", "unknown", f"No checksum is recorded for {path.name}.", fix)
    elif checkpoints.is_unchanged(path, entry):
        yield Finding("weights", "pass", f"{path.name} has the recorded checksum.")
    else:
        message = f"{path.name} is not the file whose checksum the manifest records."
        yield Finding("weights", "fail", message, "Restore it, or record the new checksum.")


def _remarks(cube: xr.DataArray, checkpoint: Checkpoint) -> Iterator[str]:
    own, theirs = pixel_size_m(cube), checkpoint.manifest.input.pixel_size_m
    if not isinstance(theirs, str):
        if own is None:
            yield f"The pixel size is unknown. The model was trained on {theirs:g} m."
        elif not np.isclose(own, theirs, rtol=_SAME_PIXEL_SIZE):
            yield f"The pixels are {own:g} m. The model was trained on {theirs:g} m."
    if source := cube.attrs.get("source_sensor"):
        yield f"Source of the measurements: {source}."
    if assumed := assumptions(cube.attrs):
        yield f"Assumed: {'; '.join(assumed)}."


def _unknown_keys(section: BaseModel, prefix: str = "") -> Iterator[str]:
    for key, value in section:
        if isinstance(value, BaseModel):
            yield from _unknown_keys(value, f"{prefix}{key}.")
        elif value == UNKNOWN:
            yield prefix + key
