"""Checks of what a user passes: a cube, a count, and the bands that something was fitted on."""

import numpy as np
import xarray as xr

from bandwise.errors import InputError
from bandwise.resampling.curves import Positions
from bandwise.sensors import Sensor

# Leaves room for a wavelength that was stored as float32.
SAME_BAND_NM = 0.01


def locate_bands(bands: Sensor, among: Sensor, owner: str) -> Positions:
    """Where each of ``bands`` is in ``among``, or -1. ``owner`` names what was fitted on them."""
    position = {band: at for at, band in enumerate(among.ids)}
    found = np.array([position.get(band, -1) for band in bands.ids], dtype=np.intp)
    own = np.column_stack([bands.centres_nm, bands.fwhm_nm])
    theirs = np.column_stack([among.centres_nm, among.fwhm_nm])[found]
    differs = (found >= 0) & ~np.isclose(own, theirs, 0, SAME_BAND_NM, equal_nan=True).all(axis=1)
    if (found >= 0).any() and not differs.any():
        return found
    at = differs.argmax()
    cause = (
        f"band {bands.ids[at]} is at {theirs[at, 0]:.2f} nm with FWHM {theirs[at, 1]:.2f}, not "
        f"at {own[at, 0]:.2f} nm with FWHM {own[at, 1]:.2f}"
        if differs.any()
        else "they have no band id in common"
    )
    raise InputError(
        f"This {owner} is for {bands}, and the cube is of another sensor, {among}: {cause}. "
        f"Make a {owner} for the cube's own bands or, if it is hyperspectral, resample it first."
    )


def require_cube(given: object) -> None:
    """Refuse an array that does not know its bands."""
    if not isinstance(given, xr.DataArray):
        raise InputError(
            f"This needs a cube, not a {type(given).__name__}. Open a file with bw.open, or give "
            "a DataArray its bands with .spectral.attach(sensor)."
        )


def require_counts(**counts: object) -> None:
    """Refuse an argument that is not a whole number from 1 up."""
    for name, count in counts.items():
        if not isinstance(count, int | np.integer) or count < 1:
            raise InputError(f"{name} must be a whole number, 1 or more; got {count!r}.")
