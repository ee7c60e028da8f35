"""The per-band coordinates of a cube: writing a sensor into them, and reading it back."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pint
import xarray as xr
from dask.base import is_dask_collection
from numpy.typing import ArrayLike

from bandwise.cube.index import BandIndex, WavelengthIndex
from bandwise.errors import InputError, UnitError, listing
from bandwise.sensors import Sensor, parse_response
from bandwise.units import Floats, nm_per, to_nm

Cube = TypeVar("Cube", xr.DataArray, xr.Dataset)

BAND = "band"
# What a result says of each of its bands.
LABELS = ("coverage", "status", "noise_gain", "mismatch")


def band_coords(
    sensor: Sensor, valid: ArrayLike = True, *, unit: str = "nm", **others: ArrayLike
) -> xr.Coordinates:
    """``band``, ``wavelength``, ``fwhm``, ``response``, ``valid`` and any others, with indexes."""
    ids = BandIndex(pd.Index(sensor.ids, dtype=object, name=BAND), BAND, np.dtype(object))
    centres = pd.Index(sensor.centres_nm / nm_per(unit), name="wavelength")
    wavelength = WavelengthIndex(centres, BAND, unit=unit)
    responses = np.array([response.text for response in sensor.responses], dtype=object)
    variables = {
        **ids.create_variables(),
        **wavelength.create_variables(),
        "fwhm": xr.Variable(BAND, sensor.fwhm_nm / nm_per(unit), {"units": unit}),
        "response": _per_band(responses),
        "valid": xr.Variable(BAND, np.full(len(sensor), valid, dtype=bool)),
        **{name: _per_band(values) for name, values in others.items()},
    }
    variables["wavelength"].attrs["standard_name"] = "radiation_wavelength"
    return xr.Coordinates(variables, indexes={BAND: ids, "wavelength": wavelength})


def with_band_variables_as_coords(cube: Cube) -> Cube:
    """Many files hold ``wavelength`` or ``fwhm`` as data, which must not be taken for spectra."""
    if isinstance(cube, xr.DataArray):
        return cube
    names = ("wavelength", "fwhm", "response", "valid", "pixel_valid")
    return cube.set_coords([name for name in names if name in cube.data_vars])


def band_variable(cube: xr.DataArray | xr.Dataset, name: str) -> xr.Variable | None:
    """A small coordinate in memory. ``cube.chunk()`` wraps even these in dask."""
    variable = cube.coords.variables.get(name)
    if variable is None or not is_dask_collection(variable):
        return variable
    # Not a job for the user's cluster or progress bar.
    return variable.compute(scheduler="synchronous", callbacks=())


def spectral_dim(cube: xr.DataArray | xr.Dataset) -> Hashable:
    """The dimension along which ``wavelength`` runs."""
    wavelength = cube.coords.variables.get("wavelength")
    if wavelength is None:
        raise InputError(
            f"This array has no 'wavelength' coordinate (it has: {listing(cube.coords) or 'none'})"
            ". Open the file with bw.open, or give its bands with .spectral.attach(sensor)."
        )
    if wavelength.ndim == 0:
        raise InputError(
            "This array has a single wavelength and no spectral dimension. Select with a list, "
            "such as .sel(band=['B4']), to keep the dimension."
        )
    if wavelength.ndim > 1:
        raise InputError(
            f"'wavelength' varies along {listing(wavelength.dims)}, and must be 1-D. Resample "
            "each scene before stacking them."
        )
    return wavelength.dims[0]


def sensor_of(cube: xr.DataArray | xr.Dataset) -> Sensor:
    """The sensor that a cube's coordinates describe."""
    dim = spectral_dim(cube)
    unit = wavelength_unit(cube)
    wavelength, fwhm, responses = (_along(cube, n, dim) for n in ("wavelength", "fwhm", "response"))
    assert wavelength is not None
    centres = _in_nm(wavelength, unit)
    widths = np.full(centres.shape, np.nan) if fwhm is None else _in_nm(fwhm, unit)
    ids = _along(cube, BAND, dim)
    name = cube.attrs.get("sensor")
    return _cached_sensor(
        centres.tobytes(),
        widths.tobytes(),
        None if responses is None else tuple(responses.values.tolist()),
        None if ids is None else _ids(ids),
        name if isinstance(name, str) else None,
    )


def wavelength_unit(cube: xr.DataArray | xr.Dataset) -> str:
    """The unit of the ``wavelength`` coordinate."""
    wavelength = cube.coords.variables["wavelength"]
    unit = wavelength.attrs.get("units") or getattr(wavelength.data, "units", None)
    if unit is None:
        raise UnitError(
            "The 'wavelength' coordinate has no unit. State it, for example: "
            "cube.wavelength.attrs['units'] = 'nm'."
        )
    return str(unit)


def mask_of(cube: xr.DataArray | xr.Dataset, name: str) -> xr.Variable | None:
    """A mask coordinate as booleans. Averaging or padding spoils a mask, so only 1 is valid."""
    mask = band_variable(cube, name) if name == "valid" else cube.coords.variables.get(name)
    if mask is None:
        return None
    return mask.to_base_variable() if mask.dtype == bool else mask.to_base_variable() == 1


def attach(array: Cube, sensor: Sensor | None = None, *, dim: Hashable = BAND) -> Cube:
    """Make a cube of a bare array and a sensor; with no sensor, restore the cube's indexes."""
    unit = "nm"
    if sensor is None:
        sensor, dim, unit = sensor_of(array), spectral_dim(array), wavelength_unit(array)
    elif dim not in array.dims and "wavelength" in array.coords:
        dim = spectral_dim(array)
    if dim not in array.dims:
        raise InputError(
            f"There is no dimension {dim!r} in ({listing(array.dims)}). Name the spectral one "
            "with dim=."
        )
    if array.sizes[dim] != len(sensor):
        raise InputError(
            f"The array has {array.sizes[dim]} bands along {dim!r}, but the sensor has "
            f"{len(sensor)}. Use sensor.select(ids) for the bands that the array holds, in order."
        )
    if dim != BAND and BAND in array.dims:
        raise InputError(f"Rename the array's {BAND!r} dimension: the spectral one is {dim!r}.")
    coords: xr.Coordinates = band_coords(sensor, unit=unit)
    bare = array.drop_vars({dim, *coords} - {"valid"}, errors="ignore")
    if dim != BAND:
        bare = bare.rename({dim: BAND})
    valid = mask_of(bare, "valid")
    cube = bare.assign_coords(coords)
    if valid is not None:
        cube = cube.assign_coords(valid=valid)
    cube.attrs = named_after(array.attrs, sensor)
    return cube


def with_coords(cube: xr.DataArray, added: Mapping[str, xr.Variable]) -> xr.DataArray:
    """``assign_coords`` for variables known to fit, without its costly alignment of each index."""
    coords = {name: old.copy(deep=False) for name, old in cube.coords.variables.items()}
    values, indexes = cube.variable.copy(deep=False), dict(cube.xindexes)
    return xr.DataArray(values, {**coords, **added}, name=cube.name, indexes=indexes, fastpath=True)


def with_data(cube: xr.DataArray, data: Any) -> xr.DataArray:
    """``cube.copy(deep=False, data=data)``, without its costly rebuilding of each index."""
    copy = with_coords(cube, {})
    copy.data = data
    return copy


def named_after(attrs: dict[Any, Any], sensor: Sensor) -> dict[Any, Any]:
    """A copy of ``attrs`` that names this sensor, or none if it has no name."""
    others = {key: value for key, value in attrs.items() if key != "sensor"}
    return {**others, "sensor": sensor.name} if sensor.name else others


def assume(attrs: dict[Any, Any], assumption: str) -> None:
    """Record in ``attrs`` something that was assumed, not read."""
    if assumption not in assumptions(attrs):
        attrs["assumptions"] = "; ".join([*assumptions(attrs), assumption])


def assumptions(attrs: dict[Any, Any]) -> list[str]:
    """What has been assumed about a cube."""
    return [text for text in str(attrs.get("assumptions", "")).split("; ") if text]


def _per_band(values: ArrayLike) -> xr.Variable:
    # The usual path would have pandas search each text for a date.
    return xr.Variable(BAND, np.asarray(values), fastpath=True)


def _along(cube: xr.DataArray | xr.Dataset, name: str, dim: Hashable) -> xr.Variable | None:
    """A coordinate with one value per band. Stacking may have repeated it along other dims."""
    variable = band_variable(cube, name)
    if variable is None or variable.dims == (dim,):
        return variable
    if dim not in variable.dims:
        return None if name == BAND else variable.set_dims({dim: cube.sizes[dim]})
    first = variable.isel({other: 0 for other in variable.dims if other != dim})
    if not first.broadcast_equals(variable):
        raise InputError(
            f"{name!r} differs along {listing(set(variable.dims) - {dim})}, so this is more than "
            "one sensor. Resample each scene before stacking them."
        )
    return first


def _in_nm(variable: xr.Variable, default_unit: str) -> Floats:
    data = variable.data if isinstance(variable.data, pint.Quantity) else variable.values
    return to_nm(data, variable.attrs.get("units", default_unit))


def _ids(coordinate: xr.Variable) -> tuple[object, ...] | None:
    """Text ids as they are, and band numbers zero-padded. Anything else is not an id."""
    values = coordinate.values
    if values.dtype.kind in "iu":
        digits = max(3, len(str(values.max(initial=0))))
        return tuple(str(number).zfill(digits) for number in values.tolist())
    return tuple(values.tolist()) if values.dtype.kind in "OUT" else None


@lru_cache(maxsize=32)
def _cached_sensor(
    centres: bytes,
    widths: bytes,
    responses: tuple[object, ...] | None,
    ids: tuple[object, ...] | None,
    name: str | None,
) -> Sensor:
    return Sensor(
        np.frombuffer(centres),
        np.frombuffer(widths),
        responses=None if responses is None else [parse_response(str(r)) for r in responses],
        ids=ids,
        name=name,
    )
