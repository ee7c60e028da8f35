"""A product's manifest: drafting one from a cube, and applying one to a cube."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bandwise.catalogue.manifest import FORMAT_VERSION, load_manifest
from bandwise.catalogue.product_manifest import ProductManifest
from bandwise.contracts.family import as_wide_as, centred_on
from bandwise.contracts.pixel_size import pixel_size_m
from bandwise.cube.coords import assumptions, sensor_of
from bandwise.cube.masks import mask
from bandwise.cube.plan import valid_anywhere
from bandwise.cube.quantities import declarations, declare, quantity_of, units_of
from bandwise.cube.values import hide, physical
from bandwise.errors import InputError, listing
from bandwise.scales import UNKNOWN

MAX_DRAFT_BANDS = 20_000

_RESPONSES = {"table": "measured", "gaussian": "assumed-gaussian"}


def draft(cube: xr.DataArray, name: str) -> dict[str, Any]:
    """The keys of a product's manifest. What the cube does not say is ``unknown``."""
    sensor = sensor_of(cube)
    if len(sensor) > MAX_DRAFT_BANDS:
        raise InputError(
            f"A manifest lists at most {MAX_DRAFT_BANDS:,} bands, and the cube has "
            f"{len(sensor):,}. Select or resample first."
        )
    valid = valid_anywhere(cube)
    widths = [UNKNOWN if np.isnan(width) else width for width in sensor.fwhm_nm.round(4).tolist()]
    kinds = {_RESPONSES.get(response.kind, UNKNOWN) for response in sensor.responses}
    signal = {
        "sensor": sensor.name or UNKNOWN,
        "quantity": quantity_of(cube),
        "units": units_of(cube),
        "bands": list(sensor.ids),
        "excluded_bands": np.array(sensor.ids)[~valid].tolist(),
        "wavelength_unit": "nm",
        "centres": sensor.centres_nm.round(4).tolist(),
        "fwhm": UNKNOWN if set(widths) == {UNKNOWN} else widths,
        "responses": kinds.pop() if len(kinds) == 1 else UNKNOWN,
        "nodata": UNKNOWN,
        "processing_level": str(cube.attrs.get("processing_level", UNKNOWN)),
        "atmospheric_correction": UNKNOWN,
        "pixel_size_m": pixel_size_m(cube) or UNKNOWN,
        "footprint_m": UNKNOWN,
        "spatial_resampling": UNKNOWN,
    }
    return {
        "format_version": FORMAT_VERSION,
        "kind": "product",
        "name": name,
        "signal": signal,
        "licence": UNKNOWN,
        "assumptions": [*assumptions(cube.attrs), *declarations(cube)],
    }


def apply_product(cube: xr.DataArray, path: str | os.PathLike[str]) -> xr.DataArray:
    """Declare the quantity and units that a manifest states, and mask what it excludes."""
    product = load_manifest(Path(path), ProductManifest)
    signal, sensor = product.signal, sensor_of(cube)
    if foreign := sorted(set(sensor.ids) - set(signal.bands)):
        raise InputError(f"The product {product.name} has no band {listing(foreign)}.")
    if stated := signal.stated_bands():
        theirs = stated.select(sensor.ids)
        same_centre = np.isclose(sensor.centres_nm, theirs.centres_nm, rtol=1e-4)
        alike = (same_centre | centred_on(sensor, theirs)) & as_wide_as(sensor, theirs)
        if not alike.all():
            raise InputError(
                f"Band {sensor.ids[alike.argmin()]} has another centre or width in the cube than "
                f"in the product {product.name}. Draft a manifest from this scene."
            )
    if known := {k: v for k in ("quantity", "units") if (v := getattr(signal, k)) != UNKNOWN}:
        cube = declare(cube, **known, by=f"the manifest of {product.name}")
    if excluded := set(signal.excluded_bands) & set(sensor.ids):
        cube = mask(cube, bands=excluded)
    if signal.nodata and not isinstance(signal.nodata, str):
        cube = physical(cube)
        keep = ~np.isin(cube.data, np.array(signal.nodata, cube.dtype))
        cube = cube.copy(deep=False, data=hide(cube.data, keep))
    return cube
