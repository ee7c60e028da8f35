"""Findings about a cube's bands, from its coordinates alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

from bandwise.catalogue.checkpoints import Checkpoint
from bandwise.contracts import family
from bandwise.contracts.report import Finding
from bandwise.cube.coords import band_variable, sensor_of, spectral_dim
from bandwise.cube.plan import band_rows, valid_rows
from bandwise.errors import listing
from bandwise.sensors import Sensor
from bandwise.units import nm_per

PREPARE = "Use .spectral.prepare(checkpoint)."
ESTIMATES = ("reconstructed", "imputed", "unavailable")

_FAR_RATIO = 100


def band_findings(cube: xr.DataArray, checkpoint: Checkpoint) -> Iterator[Finding]:
    """Whether the cube has the model's bands, in its order, and measured."""
    sensor, wanted = sensor_of(cube), checkpoint.manifest.input
    if len(sensor) == len(wanted.bands):
        yield Finding("band count", "pass", f"{len(sensor)} bands.")
    else:
        flexible = " Its code takes any number, but its statistics are for those."
        message = f"The cube has {len(sensor)} bands, and the checkpoint {len(wanted.bands)}."
        message += flexible * (wanted.wavelength_argument != "none")
        yield Finding("band count", "fail", message, PREPARE)

    fitting = [
        model
        for model in (member.select(wanted.bands) for member in _members_with_bands(checkpoint))
        if len(model) == len(sensor) and family.centred_on(sensor, model).all()
    ]
    named = family.named_family(sensor)
    if fitting and named in (None, wanted.family):
        yield Finding("bands", "pass", f"{wanted.family} {listing(wanted.bands, 13)}, in order.")
        yield _widths(sensor, fitting, named is not None)
        yield _measured(cube, sensor)
    else:
        yield _other_bands(sensor, checkpoint)


def unmeasured_bands(cube: xr.DataArray) -> dict[str, str]:
    """The ids of bands that are flagged or are estimates anywhere, with what they are."""
    ids, dim = sensor_of(cube).ids, spectral_dim(cube)
    valid = valid_rows(cube).all(axis=0)
    found = dict.fromkeys(np.flatnonzero(~valid).tolist(), "flagged invalid")
    statuses = band_rows(band_variable(cube, "status"), dim, len(ids), "")
    for estimate in ESTIMATES:
        found |= dict.fromkeys(np.flatnonzero((statuses == estimate).any(0)).tolist(), estimate)
    return {ids[position]: found[position] for position in sorted(found)}


def argument_finding(topic: str, given: Any, checkpoint: Checkpoint) -> Finding:
    """Whether a list of centres or of widths is the one to pass to the model."""
    wanted, is_width = checkpoint.manifest.input, topic == "width argument"
    model, unit = wanted.stated_bands() or checkpoint.sensor, wanted.wavelength_unit
    if wanted.wavelength_argument != "centres_and_widths" and (
        is_width or wanted.wavelength_argument == "none"
    ):
        return Finding(topic, "fail", "The model takes no such argument.", "Leave it out.")
    fix = f"Pass those of .spectral.patches(), which are plain numbers in {unit}."
    expected = (model.fwhm_nm if is_width else model.centres_nm) / nm_per(unit)
    try:
        numbers = np.array(getattr(given, "magnitude", given), dtype=np.float64)
    except (TypeError, ValueError):
        return Finding(topic, "fail", "It is not a list of numbers.", fix)
    if numbers.shape != expected.shape:
        return Finding(topic, "fail", f"{numbers.size} values for {expected.size} bands.", fix)
    widths = checkpoint.sensor.fwhm_nm / nm_per(unit)
    tolerance = (
        (family.WIDTH_RATIO - 1) * expected if is_width else family.CENTRE_TOLERANCE * widths
    )
    wrong = np.flatnonzero(~(np.abs(numbers - expected) <= tolerance))
    if not wrong.size:
        return Finding(topic, "pass", f"The model's own, in {unit}.")
    at = wrong[0]
    message = f"Channel {at + 1} is given {numbers[at]:g}, and should be {expected[at]:g} {unit}."
    return Finding(topic, "fail", message + _unit_hint(numbers[at] / expected[at]), fix)


def _members_with_bands(checkpoint: Checkpoint) -> list[Sensor]:
    wanted = checkpoint.manifest.input
    return [m for m in family.members(wanted.family) if set(wanted.bands) <= set(m.ids)]


def _widths(sensor: Sensor, models: list[Sensor], named: bool) -> Finding:
    if not any(family.as_wide_as(sensor, model).all() for model in models):
        model = models[0]
        at = int(np.flatnonzero(~family.as_wide_as(sensor, model))[0])
        own, theirs = sensor.fwhm_nm[at], model.fwhm_nm[at]
        message = f"Band {sensor.ids[at]} is {own:.3g} nm wide, and the model's {theirs:.3g} nm."
        fix = "Convert the widths along with the centres, or resample from the source's own bands."
        return Finding("widths", "fail", message + _unit_hint(own / theirs), fix)
    unknown = np.array(sensor.ids)[np.isnan(sensor.fwhm_nm)]
    if unknown.size and not named:
        return Finding(
            "widths",
            "unknown",
            f"The width of band {listing(unknown)} is unknown, and the cube names no sensor.",
            "Give its bands: bw.open(path, sensor=...) or .spectral.attach(sensor).",
        )
    return Finding("widths", "pass", "Those of the model's bands.")


def _other_bands(sensor: Sensor, checkpoint: Checkpoint) -> Finding:
    """Say in what way the bands are not the model's."""
    wanted, model = checkpoint.manifest.input, checkpoint.sensor
    found = family.positions_in_family(sensor, wanted.family)
    if found is not None and len(found) == len(sensor) and set(found) == set(wanted.bands):
        held = sorted(found, key=found.__getitem__)
        at = next((i for i, band in enumerate(held) if band != wanted.bands[i]), 0)
        message = (
            f"The right bands in another order: channel {at + 1} is {held[at]} "
            f"({sensor.centres_nm[at]:.0f} nm), and the model reads it as "
            f"{_described(checkpoint, at)}. From there it expects {listing(wanted.bands[at:])}."
        )
        return Finding("bands", "fail", message, PREPARE)
    if found is not None:
        lacks = [band for band in wanted.bands if band not in found]
        taken = {found.get(band) for band in wanted.bands}
        extra = [band for at, band in enumerate(sensor.ids) if at not in taken]
        message = f"Another selection of {wanted.family} bands."
        message += f" It lacks {listing(lacks)}." * bool(lacks)
        message += f" The model does not take {listing(extra)}." * bool(extra)
        fix = "Start from a product that has those bands. " * bool(lacks) + PREPARE
        return Finding("bands", "fail", message, fix)

    message = f"The cube has {sensor}, not the bands of {wanted.family}."
    if len(sensor) == len(model):
        # A neighbouring sensor is a little off in every band, which tells less.
        for at in np.flatnonzero(np.abs(sensor.centres_nm - model.centres_nm) > model.fwhm_nm)[:1]:
            message += (
                f" Channel {at + 1} is {sensor.ids[at]} at {sensor.centres_nm[at]:.0f} nm, and "
                f"the model reads it as {_described(checkpoint, at)}."
            )
    fix = (
        "From a hyperspectral source, use .spectral.prepare(checkpoint). From a multispectral one, "
        "predict the bands with bandwise.adapt.Harmonizer."
    )
    return Finding("bands", "fail", message, fix)


def _measured(cube: xr.DataArray, sensor: Sensor) -> Finding:
    unmeasured = unmeasured_bands(cube)
    if not unmeasured:
        return Finding("measured", "pass", "No band is flagged or estimated.")
    message = f"Not measured: {listing(f'{band} ({why})' for band, why in unmeasured.items())}."
    allowed = band_rows(
        band_variable(cube, "unmeasured_allowed"), spectral_dim(cube), len(sensor), False
    )
    if allowed[:, sensor.positions(unmeasured)].all():
        return Finding("measured", "pass", f"{message} The user allowed that.")
    fix = "Use a source that measures them, or prepare with allow_unmeasured=True."
    return Finding("measured", "fail", message, fix)


def _described(checkpoint: Checkpoint, at: int) -> str:
    wanted = checkpoint.manifest.input
    label = f"its {wanted.labels[at]!r}, " if wanted.labels else ""
    return f"{wanted.bands[at]} ({label}{checkpoint.sensor.centres_nm[at]:.0f} nm)"


def _unit_hint(ratio: float) -> str:
    if ratio > _FAR_RATIO:
        return " That looks like nm taken for µm."
    return " That looks like µm taken for nm." * bool(0 < ratio < 1 / _FAR_RATIO)
