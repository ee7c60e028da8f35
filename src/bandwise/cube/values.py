"""A cube's numbers as physical values: leftover packing applied, and NaN under its masks."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import pint
import xarray as xr

from bandwise.cube.coords import mask_of, spectral_dim
from bandwise.cube.lineage import Lineage
from bandwise.cube.loading import loads_in_place, thread_count
from bandwise.errors import InputError
from bandwise.resampling.decode import decode
from bandwise.resampling.packing import HUGE, UNDECLARED_NODATA, Packing, physical_dtype

# A NumPy or dask array.
Data = Any

_NODATA_ATTRS = ("_FillValue", "nodata", "missing_value")
PACKING_ATTRS = frozenset({*_NODATA_ATTRS, "scale_factor", "add_offset", "scales", "offsets"})
# What no longer holds once the values have changed.
VALUE_ATTRS = PACKING_ATTRS | {"valid_range", "valid_min", "valid_max", "actual_range"}

_HIDDEN: Lineage[tuple[Data, Data]] = Lineage()


def magnitude(cube: xr.DataArray) -> Data:
    """The cube's data without any pint unit."""
    data = cube.data
    return data.magnitude if isinstance(data, pint.Quantity) else data


def with_unit_of(cube: xr.DataArray, data: Data) -> Data:
    """Give data the cube's pint unit, if the cube is quantified."""
    original = cube.data
    return type(original)(data, original.units) if isinstance(original, pint.Quantity) else data


def leftover_packing(cube: xr.DataArray) -> Packing:
    """The scale, offset and nodata that another reader left in ``attrs``."""
    attrs = cube.attrs
    scale, offset = attrs.get("scale_factor", 1.0), attrs.get("add_offset", 0.0)
    if "scales" in attrs or "offsets" in attrs or np.size(scale) > 1 or np.size(offset) > 1:
        raise InputError(
            "This array has a scale for each band in its attrs, where selecting or sorting bands "
            "would have mixed them up. Open the file with bw.open."
        )
    scale, offset = float(np.squeeze(scale)), float(np.squeeze(offset))
    if cube.dtype.kind == "f" and (scale, offset) != (1, 0):
        raise InputError(
            f"These floats still carry scale_factor={scale:g} and add_offset={offset:g}, which may "
            "or may not have been applied. Open the file with bw.open or mask_and_scale=True, or "
            "delete the two attrs if the values are already physical."
        )
    declared = [np.ravel(attrs[key]) for key in _NODATA_ATTRS if attrs.get(key) is not None]
    if not declared:
        return Packing(scale, offset)
    numbers = np.unique(np.concatenate(declared).astype(np.float64))
    nodata = tuple(numbers[~np.isnan(numbers)].tolist())
    if len(nodata) > 2:
        raise InputError(
            f"The attrs declare {len(nodata)} nodata values, and at most 2 are read. Replace them "
            "with NaN first: cube.where(~cube.isin(values))."
        )
    return Packing(scale, offset, nodata)


def physical(cube: xr.DataArray, *, masked: bool = True, search: bool = True) -> xr.DataArray:
    """The cube as plain floats that need no attrs to be understood. Lazy if the cube is.

    A pint unit moves to ``attrs["units"]``. With ``masked``, NaN goes under both masks. Without
    ``search``, floats that declare no nodata keep any undeclared one, such as -9999.
    """
    data = given = magnitude(cube)
    packing, dtype = leftover_packing(cube), physical_dtype(data.dtype)
    if data.dtype != dtype or not PACKING_ATTRS.isdisjoint(cube.attrs):
        unpack = partial(decode, axis=cube.get_axis_num(spectral_dim(cube)), packing=packing)
        lazy = isinstance(data, da.Array)
        data = _blockwise(unpack, dtype, data) if lazy else unpack(data, threads=thread_count())
    elif not isinstance(data, da.Array):
        data = _without_undeclared_nodata(data) if search else data
    elif search and not _is_decoded(data):
        data = _blockwise(_without_undeclared_nodata, dtype, data)
    for mask in (mask_of(cube, "valid"), mask_of(cube, "pixel_valid")) if masked else ():
        if mask is not None:
            data = hide(data, aligned(mask, cube.dims), in_place=data is not given)
    result = cube.copy(deep=False, data=data)
    result.attrs = {key: value for key, value in cube.attrs.items() if key not in PACKING_ATTRS}
    result.encoding = float_encoding(cube)
    if isinstance(cube.data, pint.Quantity):
        result.attrs["units"] = f"{cube.data.units:~}" or "1"
    return result


def _without_undeclared_nodata(values: Data) -> Data:
    """The same array, unless its extremes show that it needs decoding."""
    low, high = (extreme.reduce(values, None, initial=0) for extreme in (np.fmin, np.fmax))
    return decode(values, 0, Packing()) if low <= max(UNDECLARED_NODATA) or high > HUGE else values


def _is_decoded(data: Data) -> bool:
    """Whether the kernel made this lazy array, so that searching it would find nothing."""
    hidden = hidden_behind(data)
    return _is_decoded(hidden[0]) if hidden else loads_in_place(data)


def float_encoding(cube: xr.DataArray) -> dict[str, Any]:
    """An encoding for floats made from this cube: its grid, and none of its file's packing."""
    grid = {key: cube.encoding[key] for key in ("grid_mapping",) if key in cube.encoding}
    return {**grid, "_FillValue": np.nan}


def aligned(mask: xr.Variable, dims: tuple[Hashable, ...]) -> Data:
    """A mask's data, ready to broadcast against an array with these dimensions."""
    return mask.set_dims(dims).data


def hide(data: Data, keep: Data, *, in_place: bool = False) -> Data:
    """Float data with NaN where ``keep``, which broadcasts against it, is False.

    With ``in_place``, an array in memory may be changed.
    """
    if isinstance(keep, np.ndarray) and keep.all():
        return data
    if not isinstance(data, da.Array) and not isinstance(keep, da.Array):
        return _where(data, keep, data if in_place else None)
    data = da.asarray(data)
    chunks = [1 if size == 1 else own for size, own in zip(keep.shape, data.chunks, strict=True)]
    hidden = _blockwise(_where, data.dtype, data, da.asarray(keep).rechunk(chunks))
    # Copies, which a later assignment to the cube or to its mask does not reach.
    _HIDDEN.remember(hidden, (data.copy(), keep.copy()))
    return hidden


def hidden_behind(data: Data) -> tuple[Data, Data] | None:
    """The arguments of :func:`hide` that made this lazy array, if it is unchanged since."""
    return _HIDDEN.of(data)


def _where(data: Data, keep: Data, out: Data = None) -> Data:
    # Adding is several times faster than choosing, and adding -0.0 changes no value.
    number = data.dtype.type
    return np.add(data, np.where(keep, number(-0.0), number(np.nan)), out=out)


def _blockwise(function: Any, dtype: np.dtype[Any], data: Data, *others: Data) -> Data:
    return da.map_blocks(function, data, *others, meta=np.empty((0,) * data.ndim, dtype))
