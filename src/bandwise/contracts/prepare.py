"""Making a cube into a model's input."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from bandwise.catalogue import checkpoints
from bandwise.catalogue.checkpoint_manifest import Fill
from bandwise.catalogue.checkpoints import Checkpoint, CheckpointLike
from bandwise.contracts.bands import ESTIMATES, band_findings, unmeasured_bands
from bandwise.contracts.family import positions_in_family
from bandwise.contracts.meaning import model_scale, quantity_finding
from bandwise.cube.coords import BAND, sensor_of
from bandwise.cube.folding import in_one_pass
from bandwise.cube.plan import plan_for
from bandwise.cube.quantities import known_scale, quantity_of, rescale, standardize
from bandwise.cube.resample import resample
from bandwise.cube.sampling import pixelwise
from bandwise.errors import CoverageError, InputError
from bandwise.resampling.options import Options
from bandwise.scales import UNKNOWN, spelled
from bandwise.sensors import Sensor
from bandwise.units import Floats, nm_per


def prepare(
    cube: xr.DataArray,
    checkpoint: CheckpointLike,
    *,
    allow_unmeasured: bool = False,
    options: Options = Options(),  # noqa: B008 (it is immutable)
) -> xr.DataArray:
    """See ``cube.spectral.prepare``. Lazy if the cube is; every error comes from metadata."""
    loaded = checkpoints.load(checkpoint)
    return in_one_pass(cube, lambda lazy: _prepare(lazy, loaded, allow_unmeasured, options))


def _prepare(
    cube: xr.DataArray, checkpoint: Checkpoint, allow_unmeasured: bool, options: Options
) -> xr.DataArray:
    wanted, purpose = checkpoint.manifest.input, f"prepared for {checkpoint.name}"
    scale, theirs = known_scale(cube, purpose), model_scale(wanted)
    if theirs is None or wanted.normalization == UNKNOWN:
        raise InputError(
            f"The manifest of {checkpoint.name} leaves the quantity, the units or the "
            "normalization unknown. State them in a copy of it."
        )
    if (quantity := quantity_finding(quantity_of(cube), checkpoint)).status != "pass":
        raise InputError(f"The cube cannot be {purpose}. {quantity}")
    statistics = checkpoint.statistics()

    # Bands come first: resampling is fastest on a file's own numbers, and leaves fewer to scale.
    bands = _model_bands(cube, checkpoint, options, allow_unmeasured)
    units = spelled(wanted.quantity, wanted.units)
    if statistics is None:
        step = scale.into(theirs)
        prepared = rescale(bands, step.factor, step.offset, wanted.clip).assign_attrs(units=units)
    else:
        prepared = standardize(bands, *statistics, units=units, clip=wanted.clip)
    sizes = {"model_image_size": wanted.image_size, "model_patch_size": wanted.patch_size}
    return prepared.assign_coords(_model_coords(checkpoint, statistics)).assign_attrs(
        {key: size for key, size in sizes.items() if isinstance(size, int)},
        checkpoint=checkpoint.name,
        model_channels=len(wanted.bands),
        model_units=prepared.attrs["units"],
    )


def _model_bands(
    cube: xr.DataArray, checkpoint: Checkpoint, options: Options, allow_unmeasured: bool
) -> xr.DataArray:
    target = _target(sensor_of(cube), checkpoint)
    plan = plan_for(cube, target, options)
    if plan.resampler.only_copies and not plan.labels.valid.any():
        raise CoverageError(
            f"The source, {plan.source}, is multispectral, and has none of the bands that "
            f"{checkpoint.name} takes. Predict those of {checkpoint.manifest.input.sensor} with "
            "bandwise.adapt.Harmonizer, then prepare the result with allow_unmeasured=True."
        )
    plan.require_a_band()
    if not allow_unmeasured and np.isin(plan.labels.status, ESTIMATES).any():
        raise CoverageError(
            f"{checkpoint.name} needs bands that the cube did not measure. {plan.caveats} To go "
            "on with these bands labelled, pass allow_unmeasured=True."
        )
    bands = pixelwise(cube, partial(resample, target=target, options=options))
    if allow_unmeasured:
        allowed = np.isin(target.ids, list(unmeasured_bands(bands)))
        bands = bands.assign_coords(unmeasured_allowed=(BAND, allowed))
    for finding in band_findings(bands, checkpoint):
        if finding.status != "pass":
            raise InputError(f"The cube cannot be prepared for {checkpoint.name}. {finding}")
    return bands


def _target(source: Sensor, checkpoint: Checkpoint) -> Sensor:
    """The model's bands. Within the family they are the source's own, which resampling copies."""
    model = checkpoint.sensor
    found = positions_in_family(source, checkpoint.manifest.input.family)
    if found is None:
        return model
    bands = [
        source[source.ids[found[band]]] if band in found else model[band] for band in model.ids
    ]
    return Sensor(
        [band.centre_nm for band in bands],
        [band.fwhm_nm for band in bands],
        responses=[band.response for band in bands],
        ids=model.ids,
        name=source.name,
    )


def _model_coords(
    checkpoint: Checkpoint, statistics: tuple[Floats, Floats] | None
) -> dict[str, Any]:
    """All that ``patches`` needs for each band, so that a saved cube needs no manifest."""
    wanted, count = checkpoint.manifest.input, len(checkpoint.manifest.input.bands)
    fill, policy = np.zeros(count), wanted.invalid_pixels
    if isinstance(policy, Fill):
        fill += policy.value
        if policy.applied == "before_normalization" and statistics is not None:
            fill = (fill - statistics[0]) / statistics[1]
    coords: dict[str, Any] = {"model_channel": (BAND, np.arange(count)), "model_fill": (BAND, fill)}

    told, unit = wanted.stated_bands() or checkpoint.sensor, wanted.wavelength_unit
    for name, passed, values in (
        ("model_wavelength", wanted.wavelength_argument != "none", told.centres_nm),
        ("model_fwhm", wanted.wavelength_argument == "centres_and_widths", told.fwhm_nm),
    ):
        if passed:
            coords[name] = BAND, np.round(values / nm_per(unit), 12), {"units": unit}
    return coords
