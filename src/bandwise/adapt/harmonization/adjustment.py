"""Spectral band adjustment factors: two sensors' views of one known spectrum."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from bandwise.adapt.arguments import require_cube
from bandwise.analysis.quiet import resample_quietly
from bandwise.cube.coords import BAND, LABELS
from bandwise.cube.options import resampling_options
from bandwise.errors import CoverageError, InputError, listing, warn
from bandwise.io import targets
from bandwise.resampling.curves import Curves
from bandwise.sensors import Sensor


def band_adjustment_factors(
    spectrum: xr.DataArray,
    source: Any,
    target: Any,
    *,
    pairs: Mapping[str, str] | None = None,
    irradiance: Any = None,
) -> xr.DataArray:
    """What to multiply each source band by, at one site, to get the target band.

    Parameters
    ----------
    spectrum
        The site's finely sampled spectrum. Other dimensions are kept.
    pairs
        ``{target id: source id}``. By default each target band is paired with the source band
        that it overlaps most, if they share at least a third of their joint half-maximum range.
    irradiance
        As for ``resample``.

    Returns
    -------
    The factors of the paired target bands, with the coordinate ``source_band``. NaN where the
    spectrum does not cover both bands, or is not positive.
    """
    require_cube(spectrum)
    source, target = targets.sensor(source), targets.sensor(target)
    pairs = _overlapping(source, target) if pairs is None else pairs
    if not pairs:
        raise CoverageError(
            f"No band of {target} overlaps one of {source} enough to be adjusted by a factor. "
            "Name the pairs with pairs=, or use a Harmonizer."
        )
    if not isinstance(pairs, Mapping):
        raise InputError("pairs must map target ids to source ids, such as {'B5': 'B8A'}.")
    options = resampling_options(irradiance=irradiance)
    wanted, seen = (
        resample_quietly(spectrum, sensor.select(dict.fromkeys(ids)), options)
        for sensor, ids in ((target, pairs.keys()), (source, pairs.values()))
    )
    ids = np.array(list(pairs.values()), dtype=object)
    seen = seen.sel({BAND: ids})
    factors: xr.DataArray = wanted.where(wanted > 0) / seen.where(seen > 0).variable
    valid = wanted.valid.variable & seen.valid.variable
    if not (complete := valid.all(set(valid.dims) - {BAND}).values).all():
        lost = listing(np.array(list(pairs))[~complete])
        warn(f"The spectrum does not cover {lost}.")
    factors = factors.drop_vars(LABELS)
    factors.name, factors.attrs = "band_adjustment_factor", {"units": "1"}
    return factors.assign_coords(valid=valid, source_band=(BAND, ids))


def _overlapping(source: Sensor, target: Sensor) -> dict[str, str]:
    (low, high), (start, stop) = Curves(source).half_maximum, Curves(target).half_maximum[..., None]
    joint = np.maximum(high, stop) - np.minimum(low, start)
    shared = (np.minimum(high, stop) - np.maximum(low, start)) / np.maximum(joint, 1e-9)
    return {
        band: source.ids[row.argmax()]
        for band, row in zip(target.ids, shared, strict=True)
        if row.max() >= 1 / 3
    }
