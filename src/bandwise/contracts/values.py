"""Findings from a sample of the values, since arithmetic changes values but not their labels."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.catalogue.checkpoint_manifest import ModelInput
from bandwise.contracts.bands import PREPARE
from bandwise.contracts.family import positions_in_family
from bandwise.contracts.meaning import DECLARE, Meaning, model_scale
from bandwise.contracts.report import Finding
from bandwise.cube.coords import band_variable, sensor_of
from bandwise.cube.plan import valid_rows
from bandwise.cube.quantities import OFFSET_STATED, declarations
from bandwise.cube.sampling import TooCostlyError, sample_spectra
from bandwise.cube.values import leftover_packing
from bandwise.errors import listing
from bandwise.resampling.curves import Flags
from bandwise.resampling.packing import HUGE, UNDECLARED_NODATA
from bandwise.scales import REFLECTANCES, UNKNOWN, Scale
from bandwise.units import Floats

# Of reflectance as a fraction: nine values in ten lie above the first and below the second, and
# one in a hundred above the third. Clear water and fresh snow both pass.
LOWEST, HIGHEST, DIMMEST = -0.05, 1.6, 0.01
# Sentinel-2's offset puts every value above 0.1, less a little noise over water.
OFFSET_FLOOR = 0.09

_SENTINELS = (*UNDECLARED_NODATA, 65535)
_NEARLY = 1e-4
_SENTINEL_2 = "sentinel-2"
_VEGETATION_STEP = 0.2
_OTHER_SCALES = {"percent": 1e-2, "x10000": 1e-4, "a fraction (1)": 1.0}
_LOAD = "Check a part that is in memory, such as cube.isel(y=slice(0, 256)).load()."
_REDECLARE = (
    "Undo the arithmetic, or declare the true units with .spectral.declare(..., overrule=True)."
)


def value_findings(cube: xr.DataArray, wanted: ModelInput | None = None) -> Iterator[Finding]:
    """Whether sampled values hold no fill, and can be what the cube says they are.

    With ``wanted``, also whether they lie in that model's range.
    """
    try:
        stored = sample_spectra(cube)
    except TooCostlyError as error:
        stored, problem = np.empty((0, 0)), str(error)
    else:
        problem = "Every sampled value is missing."
    if np.isnan(stored).all():
        yield Finding("nodata", "unknown", problem, _LOAD)
        yield Finding("values", "unknown", problem, _LOAD)
        return

    meaning, packing = Meaning.of(cube), leftover_packing(cube)
    mean, std = meaning.statistics or (0.0, 1.0)
    with np.errstate(over="ignore", invalid="ignore"):
        values = (stored * np.asarray(packing.scale) + np.asarray(packing.offset)) * std + mean
        fill = np.isin(stored, packing.nodata) | _looks_like_fill(values, meaning)
    yield _nodata(cube, values, fill)

    values = np.where(fill, np.nan, values)
    values = values[~np.isnan(values).all(axis=1)]
    scale = meaning.scale
    if not values.size:
        yield Finding("values", "unknown", "Every sampled value is missing or is fill.", _LOAD)
    elif scale is None:
        message = f"Without units there is nothing to compare them with. {_span(values)}"
        if (
            wanted
            and wanted.quantity in REFLECTANCES
            and meaning.quantity in (UNKNOWN, wanted.quantity)
        ):
            message += _fitting_scales(values)
        yield Finding("values", "unknown", message, DECLARE)
    elif meaning.quantity in REFLECTANCES and (fault := _implausible(values, scale, meaning)):
        yield Finding("values", "fail", fault, _REDECLARE)
    else:
        same = wanted is None or meaning.quantity == wanted.quantity
        yield _within_range(values, scale, wanted if same else None, meaning)
        if same and meaning.quantity in REFLECTANCES and _is_for_sentinel_2(cube, wanted):
            yield _offset(cube, values * scale.factor + scale.offset)


def blank_out_fill(pixels: NDArray[np.float32], meaning: Meaning, telling_band: int) -> None:
    """Put NaN in place of the fill that a sample can miss, in an array of (band, ...).

    Only pixels that are black or saturated in ``telling_band`` are looked at further.
    """
    mean, std = meaning.statistics or (np.zeros(len(pixels)), np.ones(len(pixels)))
    scale = meaning.scale or Scale(1)
    top = 1 if meaning.quantity in REFLECTANCES else max(_SENTINELS)
    limits = (np.array([_NEARLY, top - _NEARLY]) - scale.offset) / scale.factor
    black, saturated = ((limits - mean[telling_band]) / std[telling_band]).tolist()
    suspect = (pixels[telling_band] <= black) | (pixels[telling_band] >= saturated)
    if suspect.any():
        stored = pixels[:, suspect].T
        with np.errstate(over="ignore", invalid="ignore"):
            stored[_looks_like_fill(stored * std + mean, meaning)] = np.nan
        pixels[:, suspect] = stored.T


def _looks_like_fill(values: Floats, meaning: Meaning) -> Flags:
    """Usual nodata values, also after rescaling, and flat spectra that are black or saturated."""
    scale, is_reflectance = meaning.scale or Scale(1), meaning.quantity in REFLECTANCES
    base = values * scale.factor + scale.offset
    fill = np.abs(values) > HUGE
    for reading in (values, base, base * 1e4) if is_reflectance else (values,):
        for sentinel in _SENTINELS:
            fill |= np.abs(reading - sentinel) < 0.05
    low, high = np.fmin.reduce(base, axis=1), np.fmax.reduce(base, axis=1)
    rounding = 1e-6 if is_reflectance else 1e-4  # what undoing a float32 standardisation leaves
    flat = (high - low < rounding) & (np.isfinite(base).sum(axis=1) >= 3)
    saturated = is_reflectance and meaning.scale is not None and low > 1 - rounding
    return np.asarray(fill | (flat & ((high < rounding) | saturated))[:, None] & ~np.isnan(values))


def _nodata(cube: xr.DataArray, values: Floats, fill: Flags) -> Finding:
    if fill.any():
        message = (
            f"{fill.any(axis=1).sum():,} of {len(fill):,} sampled pixels hold a fill value, such "
            f"as {np.round(values[fill][0], 3) + 0:g}, which the model would take for data."
        )
        fix = (
            "Mask them before preparing. For zeros, that is "
            "cube.spectral.mask(pixels=cube.max('band') <= 0)."
        )
        return Finding("nodata", "fail", message, fix)
    ids = np.array(sensor_of(cube).ids)
    valid = valid_rows(cube).all(axis=0)
    if (empty := np.isnan(values).all(axis=0) & valid).any():
        message = f"Band {listing(ids[empty])} is missing in every sampled pixel, but not flagged."
        return Finding(
            "nodata", "fail", message, "Flag the source's dead bands with .spectral.mask."
        )
    message = f"No fill value in {len(fill):,} sampled pixels."
    if np.isnan(values).any():
        message += " Some values are NaN: feed the model from .spectral.patches, which fills them."
    return Finding("nodata", "pass", message)


def _is_reflectance(fraction: Floats) -> bool:
    low, high, top = np.nanquantile(fraction, [0.1, 0.9, 0.99])
    return bool(low >= LOWEST and high <= HIGHEST and top >= DIMMEST)


def _fitting_scales(values: Floats) -> str:
    fits = [name for name, factor in _OTHER_SCALES.items() if _is_reflectance(values * factor)]
    return f" They would fit {' or '.join(fits)}." * bool(fits)


def _implausible(values: Floats, scale: Scale, meaning: Meaning) -> str:
    """Why the values cannot be reflectance in their units, with a guess at what they are."""
    fraction = values * scale.factor + scale.offset
    if _is_reflectance(fraction):
        return ""
    fault = f"In the cube's units, the values cannot be reflectance. {_span(fraction)}"
    fault += _fitting_scales(values)
    # Fractions that are declared as scaled integers look like standard scores too.
    if meaning.statistics is not None and not 0 <= np.nanquantile(values, 0.1) <= 1:
        mean, std = meaning.statistics
        if _is_reflectance((values * std + mean) * scale.factor + scale.offset):
            fault += " They may have been standardised twice."
    return fault


def _is_for_sentinel_2(cube: xr.DataArray, wanted: ModelInput | None) -> bool:
    if wanted is None:
        return positions_in_family(sensor_of(cube), _SENTINEL_2) is not None
    return wanted.family == _SENTINEL_2


def _within_range(
    values: Floats, scale: Scale, wanted: ModelInput | None, meaning: Meaning
) -> Finding:
    if wanted and (limits := wanted.clip or wanted.value_range) and (theirs := model_scale(wanted)):
        step, (low, high) = scale.into(theirs), limits
        converted, slack = values * step.factor + step.offset, 1e-5 * (high - low)
        least, most = np.nanmin(converted), np.nanmax(converted)
        if least < low - slack or most > high + slack:
            message = f"Values reach {least:.4g} to {most:.4g}; the model saw {low:g} to {high:g}."
            fix = f"{PREPARE} It clips them." if wanted.clip else "Use the model's own product."
            return Finding("values", "fail", message, fix)
    undone = "" if meaning.statistics is None else "Before standardising, "
    return Finding("values", "pass", undone + _span(values))


def _offset(cube: xr.DataArray, fraction: Floats) -> Finding:
    """Since processing baseline 04.00, Sentinel-2's integers are reflectance x 10000 + 1000."""
    darkest = np.quantile(np.nanmin(fraction, axis=1), 0.01)
    said = declarations(cube)
    if darkest < OFFSET_FLOOR:
        return Finding("offset", "pass", f"The darkest values are {darkest:.3f}: none is left in.")
    if any(OFFSET_STATED in line for line in said):
        return Finding("offset", "pass", "It was declared.")
    message = f"No sampled reflectance is below {darkest:.3f}"
    fix = (
        "Declare the source's units as '0.0001 x - 0.1' if its integers include the offset of "
        "1000, or as '0.0001 x + 0' if they do not. For fractions, write '1 x - 0.1' or '1 x + 0'."
    )
    centres = sensor_of(cube).centres_nm
    red, infrared = (fraction[:, np.abs(centres - nm).argmin()] for nm in (665, 850))
    if np.mean(infrared - red > _VEGETATION_STEP) > 0.01:
        message += ", even over vegetation: Sentinel-2's offset has not been removed."
        return Finding("offset", "fail", message, fix)
    status = band_variable(cube, "status")
    if any(" units " in line for line in said) and (status is None or "copied" in status.values):
        message += ". The scene is bright, or Sentinel-2's offset has not been removed."
        return Finding("offset", "unknown", message, fix)
    return Finding("offset", "pass", "The scene is bright, and its scale is the file's own.")


def _span(values: Floats) -> str:
    low, high = np.nanquantile(values, [0.01, 0.99])
    return f"98% of the sample lies from {low:.4g} to {high:.4g}."
