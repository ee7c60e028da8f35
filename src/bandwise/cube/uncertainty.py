"""The standard deviation of resampled values, from that of the source's."""

from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import pint
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND, assume, sensor_of, spectral_dim
from bandwise.cube.loading import thread_count
from bandwise.cube.mapping import map_bands, spread_over, whole_spectra, with_pixel_mask_apart
from bandwise.cube.plan import plan_for
from bandwise.cube.resample import resample
from bandwise.cube.values import (
    Data,
    aligned,
    hide,
    leftover_packing,
    magnitude,
    with_unit_of,
)
from bandwise.errors import InputError, UnitError, listing
from bandwise.resampling.bandmap import BandMap, Solve
from bandwise.resampling.curves import Flags, Positions
from bandwise.resampling.decode import decode
from bandwise.resampling.layout import in_native_form
from bandwise.resampling.options import Options
from bandwise.resampling.packing import Packing, physical_dtype
from bandwise.resampling.resampler import Resampler
from bandwise.scales import REFLECTANCES, UNKNOWN, scale_of
from bandwise.sensors import Sensor
from bandwise.units import Floats, parse_unit

_SLAB_VALUES = 2**20


def uncertainty(cube: xr.DataArray, std: Any, target: Sensor, options: Options) -> xr.DataArray:
    """See ``cube.spectral.uncertainty``: the root of the sum of (weight × std)², lazily."""
    spread = _as_array(cube, std)
    # A stand-in that is never computed gives the checks, labels and attrs of the values.
    values = resample(
        cube.copy(False, da.empty(cube.shape, dtype=cube.dtype, chunks=-1)), target, options
    )
    resampler = plan_for(cube, target, options).resampler
    if set(spread.dims) <= {spectral_dim(cube)}:
        std = decode(np.atleast_1d(np.asarray(magnitude(spread))), 0, _packing(spread, cube))
        each = np.broadcast_to(std, len(resampler.source)).astype(np.float64)
        root = map_bands(cube, partial(_per_band_map, resampler, each.tobytes())).data
    else:
        root = _per_value(cube, spread, resampler)
    if values["valid"].ndim > 1:
        root = hide(root, aligned(values["valid"].variable, values.dims))

    result = values.copy(False, with_unit_of(cube, root)).rename("uncertainty")
    # It has the unit of the values, but is no reflectance or radiance itself.
    result.attrs = {**values.attrs, "long_name": "standard deviation", "quantity": "unknown"}
    result.attrs.pop("standard_name", None)
    assume(result.attrs, "the errors of different source bands are independent")
    return result


@lru_cache(maxsize=16)
def _per_band_map(resampler: Resampler, std: bytes) -> BandMap:
    """No weights, and a constant that depends on a pixel's holes alone."""
    in_slots = np.frombuffer(std)[resampler.windows.bands]
    in_slots[in_slots < 0] = np.nan

    def solve(targets: Positions, present: Flags) -> tuple[Floats, Floats]:
        weights, constants = resampler.solve(targets, present)
        terms = np.where(weights != 0, weights * in_slots[targets], 0)
        return np.zeros(present.shape), constants + np.linalg.norm(terms, axis=1)

    return _band_map(resampler, solve)


@lru_cache(maxsize=16)
def _variance_map(resampler: Resampler) -> BandMap:
    """The map of the values with every weight squared, including those for pixels with holes."""

    def solve(targets: Positions, present: Flags) -> tuple[Floats, Floats]:
        weights, constants = resampler.solve(targets, present)
        return weights**2, constants

    return _band_map(resampler, solve)


def _band_map(resampler: Resampler, solve: Solve) -> BandMap:
    windows = resampler.windows
    weights, constants = solve(np.arange(len(resampler.target)), windows.valid)
    usable = windows.valid & resampler.available[:, None]
    return BandMap(
        bands=windows.bands,
        usable=usable,
        watched=usable,
        essential=np.zeros_like(usable),
        weights=weights,
        constants=constants,
        solve=solve,
    )


def _per_value(cube: xr.DataArray, spread: xr.DataArray, resampler: Resampler) -> Data:
    axis, packing = cube.get_axis_num(spectral_dim(cube)), _packing(spread, cube)
    cube, pixel_valid = with_pixel_mask_apart(cube)
    std = aligned(xr.Variable(spread.dims, magnitude(spread)), cube.dims)
    arrays = [np.broadcast_to(each, cube.shape) for each in (magnitude(cube), std)]
    packings = leftover_packing(cube), packing
    propagate = partial(_propagate, axis=axis, resampler=resampler, packings=packings)
    if lazy := [each for each in arrays if isinstance(each, da.Array)]:
        chunks = whole_spectra(lazy[0], axis).chunks
        root = da.map_blocks(
            propagate,
            *(spread_over(each, chunks) for each in arrays),
            chunks=(*chunks[:axis], (len(resampler.target),), *chunks[axis + 1 :]),
            name=f"uncertainty-{uuid4().hex}",
            meta=np.empty((0,) * cube.ndim, physical_dtype(cube.dtype)),
        )
    else:
        root = propagate(*arrays, threads=thread_count())
    return root if pixel_valid is None else hide(root, aligned(pixel_valid, cube.dims))


def _propagate(
    values: NDArray[Any],
    std: NDArray[Any],
    *,
    axis: int,
    resampler: Resampler,
    packings: tuple[Packing, Packing],
    threads: int = 1,
) -> NDArray[Any]:
    """Variances exist only for a slab that fits the cache."""
    from bandwise.cube.variances import fill_variances

    arrays = [np.moveaxis(in_native_form(each), axis, 0) for each in (values, std)]
    band_map, bands, shape = _variance_map(resampler), len(arrays[0]), arrays[0].shape[1:]
    needed = band_map.needed
    nodata, std_nodata = (p.nodata_pair(a.dtype) for p, a in zip(packings, arrays, strict=True))
    terms = packings[1].coefficients(bands, arrays[1].dtype)
    root = np.empty((band_map.size, *shape), physical_dtype(values.dtype))

    def run(slab: tuple[slice, ...]) -> None:
        into = root[:, *slab]
        own, spread = (array[:, *slab].reshape(bands, -1) for array in arrays)
        variances = np.empty((needed.size, own.shape[1]), root.dtype)
        fill_variances(own, nodata, spread, std_nodata, terms, needed, variances)
        summed = band_map.apply(variances, 0, Packing(nodata=()), 1, needed)
        with np.errstate(invalid="ignore"):
            np.sqrt(summed.reshape(into.shape), out=into)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, _slabs(shape, _SLAB_VALUES // needed.size)))
    return np.moveaxis(root, 0, axis)


def _slabs(shape: tuple[int, ...], pixels: int) -> Iterator[tuple[slice, ...]]:
    """Windows of about so many pixels that tile an array."""
    cuts = []
    for size in reversed(shape):
        step = max(min(pixels, size), 1)
        cuts.append([slice(start, start + step) for start in range(0, size, step)])
        pixels //= step
    return product(*reversed(cuts))


def _packing(std: xr.DataArray, cube: xr.DataArray) -> Packing:
    """What turns the numbers of ``std`` into the cube's unit."""
    own, factor = leftover_packing(std), _unit_factor(std, cube)
    return Packing(np.multiply(own.scale, factor), np.multiply(own.offset, factor), own.nodata)


def _as_array(cube: xr.DataArray, std: Any) -> xr.DataArray:
    """The deviations on some of the cube's dimensions, in the cube's order of bands."""
    spread = std if isinstance(std, xr.DataArray) else _labelled(cube, spectral_dim(cube), std)
    if "wavelength" in spread.coords and spread["wavelength"].ndim == 1:
        spread = _in_band_order(spread, cube)
    elif BAND in spread.xindexes and BAND in cube.xindexes and cube[BAND].isin(spread[BAND]).all():
        spread = spread.sel({BAND: cube[BAND].values})
    if not spread.sizes.items() <= cube.sizes.items():
        raise InputError(
            f"std has the dimensions {dict(spread.sizes)}, which are not among the cube's "
            f"{dict(cube.sizes)}. Give one number, one per band, or one per value."
        )
    shared = [name for name in spread.dims if name in spread.xindexes and name in cube.xindexes]
    if moved := [
        name
        for name in shared
        if not np.array_equal(magnitude(spread[name]), magnitude(cube[name]))
    ]:
        raise InputError(
            f"std and the cube have different coordinates along {listing(moved)}. Select the same "
            "pixels and bands of both."
        )
    return spread


def _labelled(cube: xr.DataArray, dim: Hashable, std: Any) -> xr.DataArray:
    attrs = {}
    if isinstance(std, pint.Quantity):
        std, attrs = std.magnitude, {"units": str(std.units)}
    numbers = std if isinstance(std, da.Array) else np.asarray(std)
    dims = {cube.ndim: cube.dims, 1: (dim,), 0: ()}.get(numbers.ndim)
    if dims is None or numbers.dtype.kind not in "iuf":
        raise InputError(
            "std must be a number, one number per band, an array of the cube's shape, or a "
            "DataArray on some of the cube's dimensions. Open a file with bw.open first."
        )
    if not dims and not numbers >= 0:
        raise InputError(f"A standard deviation is 0 or more; got {std}.")
    return xr.DataArray(numbers, dims=dims, attrs=attrs)


def _in_band_order(std: xr.DataArray, cube: xr.DataArray) -> xr.DataArray:
    """The cube's bands of a ``std`` that is a cube itself, and may have more of them."""
    own, wanted, dim = sensor_of(std), sensor_of(cube), spectral_dim(std)

    def fits(positions: list[int]) -> bool:
        centres = own.centres_nm[positions]
        return centres.size == len(wanted) and np.allclose(centres, wanted.centres_nm, 0, 0.01)

    positions = list(range(len(own)))
    if set(wanted.ids) <= set(own.ids) and fits(by_id := own.positions(wanted.ids)):
        positions = by_id
    if not fits(positions):
        raise InputError(
            f"std is for other bands ({own}) than the cube has ({wanted}). Give the deviations of "
            "the source's bands."
        )
    if positions != list(range(len(own))):
        std = std.isel({dim: positions})
    bare = std.drop_vars([name for name, coord in std.coords.items() if dim in coord.dims])
    return bare if dim == spectral_dim(cube) else bare.rename({dim: spectral_dim(cube)})


def _unit_factor(std: xr.DataArray, cube: xr.DataArray) -> float:
    """What brings ``std`` to the cube's unit. With none of its own, it has the cube's."""
    given, wanted = (getattr(x.data, "units", x.attrs.get("units")) for x in (std, cube))
    if given in (None, UNKNOWN) or str(given) == str(wanted):
        return 1.0
    if wanted in (None, UNKNOWN):
        raise UnitError(f"std is in {given}, and the cube's unit is unknown. Give bare numbers.")
    if (quantity := cube.attrs.get("quantity")) in REFLECTANCES and isinstance(given, str):
        with suppress(UnitError):
            return scale_of(quantity, given).into(scale_of(quantity, str(wanted))).factor
    try:
        return float((1.0 * parse_unit(str(given))).m_as(parse_unit(str(wanted))))
    except pint.DimensionalityError:
        raise UnitError(f"std is in {given}, but the cube is in {wanted}. Convert it.") from None
