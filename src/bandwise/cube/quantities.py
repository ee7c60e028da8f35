"""What a cube's values mean: declaring it, converting units, and standardising.

Each function is lazy if the cube is, and raises from metadata alone.
"""

from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import pint
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from bandwise.cube.coords import sensor_of, spectral_dim, with_coords, with_data
from bandwise.cube.folding import folded
from bandwise.cube.loading import thread_count
from bandwise.cube.plan import valid_anywhere
from bandwise.cube.sampling import pixelwise
from bandwise.cube.values import (
    PACKING_ATTRS,
    VALUE_ATTRS,
    float_encoding,
    leftover_packing,
    magnitude,
)
from bandwise.errors import InputError, UnitError, listing
from bandwise.resampling.decode import decode
from bandwise.resampling.packing import Packing, physical_dtype
from bandwise.scales import UNKNOWN, Scale, require_quantity, scale_of, spelled, states_offset
from bandwise.units import Floats

OFFSET_STATED = "its offset stated"


def quantity_of(cube: xr.DataArray) -> str:
    """The cube's quantity, or ``unknown``."""
    return str(cube.attrs.get("quantity", UNKNOWN))


def units_of(cube: xr.DataArray) -> str:
    """The cube's units, or ``unknown``. Those of quantified data come first."""
    if isinstance(cube.data, pint.Quantity):
        return unit_text(cube.data.units)
    return str(cube.attrs.get("units") or UNKNOWN)


def is_standardized(cube: xr.DataArray) -> bool:
    """Whether each band is on a scale of its own."""
    return quantity_of(cube) == "standardized" or "norm_mean" in cube.coords


def declarations(cube: xr.DataArray) -> list[str]:
    """Who declared what about this cube, in order."""
    return str(cube.attrs.get("declarations", "")).splitlines()


def declare(
    cube: xr.DataArray,
    quantity: str | None = None,
    units: str | pint.Unit | None = None,
    *,
    by: str = "the user",
    overrule: bool = False,
) -> xr.DataArray:
    """State what the values are, without changing them. See ``cube.spectral.declare``."""
    before = {"quantity": quantity_of(cube), "units": units_of(cube)}
    now = {"quantity": quantity or before["quantity"], "units": before["units"]}
    require_quantity(now["quantity"])
    if units is not None:
        now["units"] = unit_text(units)
    elif quantity is None:
        raise InputError("Declare a quantity, its units, or both.")
    offset_stated = units is not None and states_offset(now["units"])
    if now["units"] != UNKNOWN:
        if now["quantity"] == UNKNOWN:
            raise InputError("Units mean little without a quantity. Declare both.")
        now["units"] = spelled(now["quantity"], now["units"])
        if _same_units(now["quantity"], now["units"], before["units"]):
            now["units"] = before["units"]

    changed = {key: value for key, value in now.items() if value != before[key]}
    if "norm_mean" in cube.coords and changed:
        raise InputError("This cube is standardised. Declare the cube that it was made from.")
    if "units" in changed and isinstance(cube.data, pint.Quantity):
        raise UnitError(f"The data is quantified in {before['units']}. Dequantify it first.")
    if not overrule and (known := [key for key in changed if before[key] != UNKNOWN]):
        raise InputError(
            f"The cube says that its {listing(f'{key} is {before[key]}' for key in known)}, and "
            "declaring converts nothing. Convert with .spectral.to or .spectral.toa_reflectance "
            "or, if the cube is wrong, pass overrule=True."
        )
    said = [f"{key} {value} (was {before[key]})" for key, value in changed.items()]
    said += [OFFSET_STATED] * offset_stated
    if not said:
        return cube.copy(deep=False)
    record = [*declarations(cube), f"{' '.join(by.split())} declared {', '.join(said)}"]
    return cube.assign_attrs(changed, declarations="\n".join(record))


def known_scale(cube: xr.DataArray, purpose: str) -> Scale:
    """The scale of a cube's values. ``purpose`` completes "... so it cannot be"."""
    quantity, units = quantity_of(cube), units_of(cube)
    if is_standardized(cube):
        raise InputError(
            f"This cube is already standardised, so it cannot be {purpose}. Start from the "
            "physical values."
        )
    if quantity == "dn" and units == UNKNOWN:
        return Scale(1)
    if UNKNOWN in (quantity, units):
        raise UnitError(
            f"The cube's quantity is {quantity} and its units are {units}, so it cannot be "
            f"{purpose}. Declare what the values are after the file's own scale, such as with "
            ".spectral.declare('surface_reflectance', '1'), --quantity and --units, or a "
            "pipeline's declare step."
        )
    return scale_of(quantity, units)


def convert(cube: xr.DataArray, units: str | pint.Unit) -> xr.DataArray:
    """The same quantity in other units. See ``cube.spectral.to``."""
    scale, quantity = known_scale(cube, "converted"), quantity_of(cube)
    try:
        wanted = spelled(quantity, unit_text(units))
    except UnitError as error:
        hint = " For reflectance, use .spectral.toa_reflectance." * (quantity == "radiance")
        raise UnitError(f"This cube is {quantity}. {error}{hint}") from None
    step = scale.into(scale_of(quantity, wanted))
    return rescale(cube, step.factor, step.offset).assign_attrs(units=wanted)


def standardize(
    cube: xr.DataArray,
    mean: ArrayLike,
    std: ArrayLike,
    *,
    units: str | None = None,
    clip: tuple[float, float] | None = None,
) -> xr.DataArray:
    """``(value - mean) / std`` for each band, in one pass.

    Parameters
    ----------
    mean, std
        One number, one for each band in order, or DataArrays that are matched by band id. They
        become the coordinates ``norm_mean`` and ``norm_std``.
    units
        Those of the statistics, to which the values are converted. By default, the cube's.
    clip
        The range, in those units, to which values are limited first.
    """
    quantity, step = quantity_of(cube), Scale(1)
    if units is not None or is_standardized(cube):
        scale = known_scale(cube, "standardised")
        units = spelled(quantity, str(units))
        step = scale.into(scale_of(quantity, units))
    centre, spread = _per_band(cube, mean, "mean"), _per_band(cube, std, "std")
    if (spread <= 0).any():
        raise InputError("std must be above zero in every band. Drop the bands that are constant.")
    limits = None if clip is None else ((clip[0] - centre) / spread, (clip[1] - centre) / spread)
    result = rescale(cube, step.factor / spread, (step.offset - centre) / spread, limits)
    dim = spectral_dim(cube)
    norms = {"norm_mean": xr.Variable((dim,), centre), "norm_std": xr.Variable((dim,), spread)}
    result = with_coords(result, norms)
    result.attrs.update(
        quantity="standardized",
        units="1",
        norm_quantity=quantity,
        norm_units=units or units_of(cube),
    )
    return result


def rescale(
    cube: xr.DataArray,
    factor: ArrayLike,
    offset: ArrayLike = 0.0,
    limits: tuple[ArrayLike, ArrayLike] | None = None,
) -> xr.DataArray:
    """``factor * value + offset`` for each band, then clipped, as plain floats.

    Leftover packing is applied in the same pass, and so is a lazy step just before. The
    caller states the new units.
    """
    dim, leftover = spectral_dim(cube), leftover_packing(cube)
    rows = (
        np.multiply(factor, leftover.scale),
        np.multiply(factor, leftover.offset) + offset,
        *(limits or ()),
    )
    terms = np.array([np.broadcast_to(row, cube.sizes[dim]) for row in rows], dtype=np.float64)
    on_block = partial(_rescale_block, cube.get_axis_num(dim), leftover.nodata, terms)

    def apply(array: xr.DataArray) -> xr.DataArray:
        data = magnitude(array)
        if not isinstance(data, da.Array):
            return array.copy(deep=False, data=on_block(data, threads=thread_count()))
        if PACKING_ATTRS.isdisjoint(array.attrs) and (within := folded(data, terms)) is not None:
            return with_data(array, within)
        meta = np.empty((0,) * data.ndim, physical_dtype(data.dtype))
        return array.copy(deep=False, data=da.map_blocks(on_block, data, meta=meta))

    result = pixelwise(cube, apply)
    result.attrs = {
        key: value
        for key, value in cube.attrs.items()
        if key not in VALUE_ATTRS and not str(key).startswith("STATISTICS_")
    }
    result.encoding = float_encoding(cube)
    return result


def _rescale_block(
    axis: int,
    nodata: tuple[float, ...],
    terms: Floats,
    block: NDArray[Any],
    block_info: Any = None,
    threads: int = 1,
) -> NDArray[Any]:
    if block_info is not None:
        terms = terms[:, slice(*block_info[0]["array-location"][axis])]
    packing = Packing(terms[0], terms[1], nodata)
    return decode(block, axis, packing, limits=terms[2:], threads=threads)


def _per_band(cube: xr.DataArray, given: ArrayLike, name: str) -> Floats:
    ids = sensor_of(cube).ids
    if isinstance(given, xr.DataArray) and given.dims == ("band",) and "band" in given.coords:
        by_id = dict(zip(given.band.values.tolist(), given.values.tolist(), strict=True))
        if missing := [band for band in ids if band not in by_id]:
            raise InputError(f"{name} has no value for band {listing(missing)}. Give it one.")
        given = [by_id[band] for band in ids]
    try:
        values = np.array(np.broadcast_to(given, len(ids)), dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"{name} must be one number, or one for each of the {len(ids)} bands. Where bands "
            "were dropped, drop their statistics too."
        ) from None
    if (unusable := ~np.isfinite(values) & valid_anywhere(cube)).any():
        raise InputError(f"{name} is not a number for band {listing(np.array(ids)[unusable])}.")
    return values


def _same_units(quantity: str, one: str, other: str) -> bool:
    try:
        return scale_of(quantity, one).same_as(scale_of(quantity, other))
    except UnitError:
        return False


def unit_text(units: Any) -> str:
    """Units as text, whether they came as that or from pint."""
    return (f"{units:~C}" or "1") if isinstance(units, pint.Unit) else str(units)
