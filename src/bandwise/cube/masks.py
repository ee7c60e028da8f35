"""Flagging bands and pixels as invalid."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pint
import xarray as xr

from bandwise.cube.coords import mask_of, sensor_of, spectral_dim, wavelength_unit, with_coords
from bandwise.cube.values import physical, with_unit_of
from bandwise.errors import InputError, UnitError, listing
from bandwise.resampling.windows import ROUNDING_NM
from bandwise.units import WAVELENGTH_RANGE_NM, Floats, to_nm


def mask(cube: xr.DataArray, **which: Any) -> xr.DataArray:
    """Flag ids, wavelength ranges or pixels as invalid, and put NaN in their values."""
    masked = physical(flag(cube, **which), search=False)
    if not isinstance(cube.data, pint.Quantity):
        return masked
    del masked.attrs["units"]
    return masked.copy(deep=False, data=with_unit_of(cube, masked.data))


def flag(
    cube: xr.DataArray,
    *,
    bands: str | Iterable[str] | None = None,
    wavelengths: Any = None,
    pixels: Any = None,
) -> xr.DataArray:
    """Only the masks of :func:`mask`, which is all that resampling needs."""
    sensor, dim = sensor_of(cube), spectral_dim(cube)
    flagged = np.zeros(len(sensor), dtype=bool)
    if bands is not None:
        flagged[sensor.positions(bands)] = True
    if wavelengths is not None:
        for low, high in _ranges_nm(wavelengths, wavelength_unit(cube)):
            flagged |= (sensor.centres_nm >= low) & (sensor.centres_nm <= high)

    keep = {"valid": xr.Variable((dim,), ~flagged)}
    if pixels is not None:
        keep["pixel_valid"] = _flagged_pixels(cube, pixels) == 0
    for name, new in keep.items():
        earlier = mask_of(cube, name)
        keep[name] = new if earlier is None else earlier & new
    return with_coords(cube, keep)


def _ranges_nm(wavelengths: Any, unit: str) -> Floats:
    """One (low, high) pair or slice, or a list of them, as rows in nm with both ends included."""

    def ends(one: Any) -> Any:
        if not isinstance(one, slice):
            return one
        return (
            -np.inf if one.start is None else one.start,
            np.inf if one.stop is None else one.stop,
        )

    given = (
        [ends(one) for one in wavelengths] if isinstance(wavelengths, list) else ends(wavelengths)
    )
    ranges = np.atleast_2d(to_nm(given, unit, what="wavelengths"))
    if not ranges.size:
        return np.empty((0, 2))
    if ranges.shape[1:] != (2,) or np.isnan(ranges).any():
        raise InputError("wavelengths takes a (low, high) pair, or a list of pairs.")
    ranges = np.sort(ranges, axis=1)
    if (ranges[:, 1] < WAVELENGTH_RANGE_NM[0]).any() or (
        ranges[:, 0] > WAVELENGTH_RANGE_NM[1]
    ).any():
        raise UnitError(
            f"wavelengths={wavelengths!r} cannot be right in this cube's unit, {unit}. Give "
            "Quantities, such as (1.34, 1.45) * bw.ureg.um."
        )
    return np.add(ranges, [-ROUNDING_NM, ROUNDING_NM], dtype=np.float64)


def _flagged_pixels(cube: xr.DataArray, pixels: Any) -> xr.Variable:
    sizes = {dim: size for dim, size in cube.sizes.items() if dim != spectral_dim(cube)}
    if not isinstance(pixels, xr.DataArray):
        if np.shape(pixels) != tuple(sizes.values()):
            raise InputError(
                f"pixels has the shape {np.shape(pixels)}, but the cube's pixels are {sizes}. Give "
                "an array of that shape, or a DataArray with some of those dimensions."
            )
        return xr.Variable(tuple(sizes), pixels)
    if extra := set(pixels.dims) - set(sizes):
        raise InputError(
            f"pixels has the dimension {listing(extra)}, and may only have {listing(sizes)}. "
            "Reduce it first, with .squeeze() or .any()."
        )
    try:
        xr.align(cube, pixels, join="exact", copy=False)
    except ValueError as error:
        raise InputError(
            "pixels is on another grid than the cube. Bring it there first, for example with "
            "pixels.rio.reproject_match(cube)."
        ) from error
    return pixels.variable.to_base_variable()
