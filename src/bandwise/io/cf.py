"""Reading NetCDF and Zarr that follow the CF conventions, or that xarray wrote."""

import json
import threading
from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bandwise.cube.coords import BAND, assume
from bandwise.cube.grid import GRID_MAPPING, crs_of, grid_mapping_name, grid_of, map_dims
from bandwise.cube.store import Store
from bandwise.cube.values import PACKING_ATTRS
from bandwise.errors import FileError, listing, needs_extra
from bandwise.io.bands import StatedBands
from bandwise.io.files import Location, Snapshot, name_of, reading, require_known_version
from bandwise.io.scene import Scene, require_sane_size
from bandwise.io.stores.variable import VariableStore
from bandwise.io.stores.views import Transposed, lazy_layer
from bandwise.io.valid_range import with_valid_range, within
from bandwise.resampling.packing import UNDECLARED_NODATA, Packing

# The NetCDF library must not be entered by two threads at once.
NETCDF_LOCK = threading.Lock()
STANDARD_NAMES = {
    "surface_reflectance": "surface_bidirectional_reflectance",
    "toa_reflectance": "toa_bidirectional_reflectance",
    "radiance": "toa_outgoing_radiance_per_unit_wavelength",
}
# Attributes that tell a reader how to decode a variable.
ENCODING_ATTRS = PACKING_ATTRS | {
    *("valid_range", "valid_min", "valid_max", "_Unsigned", "coordinates", "grid_mapping"),
    *("_CRS", "_ARRAY_DIMENSIONS", "bandwise_format", "bandwise_record"),
}

_WAVELENGTH_NAMES = ("wavelength", "wavelengths", "wl", "wvl", "lambda", "center_wavelength")
_WAVELENGTH_STANDARD_NAMES = ("radiation_wavelength", "sensor_band_central_radiation_wavelength")
_BAND_DIMS = (BAND, "bands", "channel", "channels", *_WAVELENGTH_NAMES)
_CUBE_NAMES = ("reflectance", "surface_reflectance", "radiance", "toa_radiance", "rrs")
_FLAG_NAMES = ("valid", "good_wavelengths", "bbl")
# What stands wherever nothing was written, in a variable that declares no fill value.
_DEFAULT_FILLS = {"i2": -32767, "i4": -2147483647, "u2": 65535}
_UNNAMED = "__xarray_dataarray_variable__"
_RAW: dict[str, Any] = {"decode_cf": False, "cache": False, "create_default_indexes": False}

StoreMaker = Callable[[Hashable, tuple[str, ...]], Store]


def read_netcdf4(path: Path) -> Scene:
    """Describe a NetCDF-4 file."""
    import h5py

    from bandwise.io.stores.hdf5 import hdf5_store

    with (
        reading(path, ValueError, RuntimeError, KeyError),
        h5py.File(path) as file,
        NETCDF_LOCK,
        xr.open_dataset(path, engine="netcdf4", **_RAW) as raw,
    ):
        scene = _describe(raw, path, lambda name, dims: hdf5_store(path, file[name], dims))
    fill = _DEFAULT_FILLS.get(scene.store.dtype.str[1:])
    if fill is None or scene.packing.nodata != UNDECLARED_NODATA:
        return scene
    attrs = dict(scene.attrs)
    assume(attrs, f"NetCDF's default fill value, {fill}, is missing")
    if fill > 0:
        return replace(scene, packing=replace(scene.packing, nodata=(fill,)), attrs=attrs)
    # A packing holds two values, and both are taken.
    return within(replace(scene, attrs=attrs), fill + 1, np.inf)


def read_netcdf3(path: Path) -> Scene:
    """Describe a classic NetCDF file. SciPy refuses a short one, where NetCDF would read zeros."""
    return _read_with_xarray(path, engine="scipy")


def read_zarr(location: Location) -> Scene:
    """Describe a Zarr group."""
    with needs_extra("zarr", "Reading Zarr"):
        import zarr  # noqa: F401
    # A server may not list its folders, so there the consolidated metadata is tried first.
    consolidated = False if isinstance(location, Path) else None
    return _read_with_xarray(location, engine="zarr", consolidated=consolidated)


def _read_with_xarray(location: Location, **options: Any) -> Scene:
    with (
        reading(location, ValueError, TypeError, KeyError, IndexError),
        xr.open_dataset(location, **_RAW, **options) as raw,
    ):

        def make_store(name: Hashable, dims: tuple[str, ...]) -> Store:
            store = VariableStore(Snapshot.of(location), raw.variables[name], dims)
            if options["engine"] != "zarr" or not isinstance(location, Path):
                return store
            from bandwise.io.stores.zarr_chunks import with_direct_chunks

            return with_direct_chunks(store, location / str(name))

        return _describe(raw, location, make_store)


def _describe(raw: xr.Dataset, location: Location, make_store: StoreMaker) -> Scene:
    file = name_of(location)
    wavelength = _find_wavelength(raw)
    name, dim = _find_cube(raw, wavelength, file)
    pixels = raw.variables[name]
    if "bandwise_format" in pixels.attrs:
        require_known_version(pixels.attrs["bandwise_format"], file)
    dims = tuple(BAND if each == dim else str(each) for each in pixels.dims)
    store = make_store(name, dims)
    require_sane_size(store, file)
    coords = _coordinates(raw, name, dim, make_store)
    bands = _take_bands(coords, wavelength)
    record = json.loads(pixels.attrs.get("bandwise_record", "{}"))
    attrs = _attrs({**({} if record else raw.attrs), **pixels.attrs}) | record.get("attrs", {})
    name = record.get("name", None if name == _UNNAMED else name)
    scene = Scene(file, store, bands, _packing(pixels, file), None, coords, attrs, name)
    return _with_grid(with_valid_range(scene, pixels.attrs))


def _find_wavelength(raw: xr.Dataset) -> Hashable | None:
    for name, variable in raw.variables.items():
        standard = variable.attrs.get("standard_name") in _WAVELENGTH_STANDARD_NAMES
        if variable.ndim == 1 and (standard or str(name).lower() in _WAVELENGTH_NAMES):
            return name
    for name, variable in raw.variables.items():
        if variable.dims == (name,) and name in _BAND_DIMS and "units" in variable.attrs:
            return name
    return None


def _find_cube(
    raw: xr.Dataset, wavelength: Hashable | None, file: str
) -> tuple[Hashable, Hashable]:
    """The variable that holds the spectra, and its spectral dimension."""
    named = [dim for dim in raw.dims if str(dim).lower() in _BAND_DIMS]
    dims = named if wavelength is None else raw.variables[wavelength].dims
    auxiliary = {wavelength, "fwhm", *_FLAG_NAMES, *raw.dims} | {
        name
        for attrs in (raw.attrs, *(variable.attrs for variable in raw.variables.values()))
        for key in ("coordinates", "ancillary_variables", "bounds")
        for name in str(attrs.get(key, "")).split()
    }
    spectral = {
        name: variable.ndim
        for name, variable in raw.variables.items()
        if dims and dims[0] in variable.dims and variable.dtype.kind in "iuf"
        if name not in auxiliary or "bandwise_format" in variable.attrs
    }
    largest = [name for name, ndim in spectral.items() if ndim == max(spectral.values())]
    chosen = [name for name in largest if str(name).lower() in _CUBE_NAMES] or largest
    if len(chosen) != 1:
        found = f"several cubes: {listing(chosen)}" if chosen else "no variable along wavelengths"
        raise FileError(
            f"{file} holds {found} (its variables: {listing(raw.variables) or 'none'}). Open it "
            "with xarray, pick the variable, and call .spectral.attach(sensor)."
        )
    return chosen[0], dims[0]


def _coordinates(
    raw: xr.Dataset, cube: Hashable, dim: Hashable, make_store: StoreMaker
) -> dict[Hashable, xr.Variable]:
    """The cube's decoded coordinates: in memory, but lazy if they have several dimensions."""
    pixels = raw.variables[cube]
    listed = f"{pixels.attrs.get('coordinates', '')} {pixels.attrs.get('grid_mapping', '')}".split()
    listed += [GRID_MAPPING, "pixel_valid", "valid", *str(raw.attrs.get("coordinates", "")).split()]
    found = {}
    for name, variable in raw.variables.items():
        text = variable.dtype == "S1"  # its last dimension counts characters
        own_dims = variable.dims[: -1 if text else None]
        belongs = name in listed or name in pixels.dims or own_dims == (dim,)
        if name != cube and belongs and set(own_dims) <= set(pixels.dims):
            dims = tuple(BAND if each == dim else str(each) for each in variable.dims)
            lazy = variable.ndim > 1 and variable.dtype.kind in "biuf"
            data = lazy_layer(make_store(name, dims)).data if lazy else variable.values
            found[name] = xr.Variable(dims, data, variable.attrs)
    decoded = xr.conventions.decode_cf_variables(found, {}, decode_coords=False)[0]
    return {
        name: xr.Variable(v.dims, v.data if v.chunks else _native(v.values), v.attrs)
        for name, v in decoded.items()
    }


def _native(values: Any) -> Any:
    return values.astype(str).astype(object) if values.dtype.kind in "SUT" else values


def _take_bands(coords: dict[Hashable, xr.Variable], wavelength: Hashable | None) -> StatedBands:
    """Remove from ``coords`` those that make up the sensor."""

    def take(*names: Hashable) -> xr.Variable | None:
        for name, variable in coords.items():
            if (name in names or str(name).lower() in names) and variable.dims == (BAND,):
                return coords.pop(name)
        return None

    centres, widths = take(wavelength), take("fwhm")
    valid, ids, responses = take(*_FLAG_NAMES), take(BAND, "bands"), take("response")
    return StatedBands(
        None if centres is None else centres.values,
        None if centres is None else centres.attrs.get("units"),
        None if widths is None else widths.values,
        None if widths is None else widths.attrs.get("units"),
        None if valid is None else valid.values,
        ids.values.tolist() if ids is not None and ids.dtype == object else None,
        None if responses is None else responses.values.tolist(),
    )


def _packing(pixels: xr.Variable, file: str) -> Packing:
    attrs = pixels.attrs
    declared = [np.ravel(attrs[k]) for k in ("_FillValue", "missing_value", "nodata") if k in attrs]
    nodata = {float(value) for values in declared for value in values if not np.isnan(value)}
    unsigned = str(attrs.get("_Unsigned")).lower() == "true" and pixels.dtype.kind == "i"
    if len(nodata) > 2 or unsigned:
        raise FileError(
            f"{file} uses _Unsigned or more than two missing values. Open it with xarray, and "
            "call .spectral.attach()."
        )
    scale, offset = attrs.get("scale_factor", 1.0), attrs.get("add_offset", 0.0)
    return Packing(scale, offset, tuple(sorted(nodata)) if declared else UNDECLARED_NODATA)


def _attrs(stated: dict[Any, Any]) -> dict[str, Any]:
    attrs = {
        str(key): value.item() if isinstance(value, np.generic) else value
        for key, value in stated.items()
        if key not in ENCODING_ATTRS and isinstance(value, str | int | float | np.number)
    }
    for quantity, standard_name in STANDARD_NAMES.items():
        if attrs.get("standard_name") == standard_name:
            # Kept, it would outlive a change of quantity.
            del attrs["standard_name"]
            attrs.setdefault("quantity", quantity)
    if str(attrs.get("units")).lower() in {"unitless", "dimensionless"}:
        attrs["units"] = "1"
    return attrs


def _with_grid(scene: Scene) -> Scene:
    """Put a raster's bands first, and its CRS under the name that rioxarray looks for."""
    store, coords = scene.store, dict(scene.coords)
    outline = xr.DataArray(
        np.broadcast_to(0, store.shape),
        xr.Coordinates({n: v for n, v in coords.items() if v.ndim < 2}, indexes={}),
        store.dims,
        attrs=scene.attrs,
    )
    dims = map_dims(outline)
    if dims and len(store.dims) == 3:
        store = Transposed(store, (BAND, str(dims[0]), str(dims[1])))
    mapping = grid_mapping_name(outline)
    if mapping is not None:
        attrs = coords.pop(mapping).attrs
        if dims and (grid := grid_of(outline, dims)):
            made = grid.coords(outline.sizes[dims[0]], outline.sizes[dims[1]], dims)
            if grid.rotated:
                coords = {name: v for name, v in coords.items() if name not in dims} | made
            coords = made | coords
        else:
            wkt = crs_of(outline)
            coords[GRID_MAPPING] = xr.Variable(
                (), 0, {"crs_wkt": wkt, "spatial_ref": wkt} if wkt else attrs
            )
    return replace(scene, store=store, coords=coords)
