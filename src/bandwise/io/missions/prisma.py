"""PRISMA L2B, L2C and L2D: two cubes, each in descending order and with unused slots."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bandwise.cube.coords import BAND
from bandwise.cube.grid import Grid
from bandwise.cube.store import Store
from bandwise.errors import FileError
from bandwise.io.bands import StatedBands
from bandwise.io.missions import hdf
from bandwise.io.quality import Flags, Layer
from bandwise.io.scene import Scene
from bandwise.io.stores.composed import joined
from bandwise.resampling.packing import Packing

_DETECTORS = ("Vnir", "Swir")
_LEVELS = {
    "L2B": ("radiance", "W m-2 sr-1 um-1"),
    "L2C": ("surface_reflectance", "1"),
    "L2D": ("surface_reflectance", "1"),
}
_FULL_SCALE = 65535


def read_hdf5(path: Path, file: Any) -> Scene | None:
    swaths = file.get("HDFEOS/SWATHS", {}) if "HDFEOS" in file else {}
    if "PRS_L1_HCO" in swaths:
        raise FileError(f"{path.name} is PRISMA level 1. Order the scene as L2B, L2C or L2D.")
    level = next((level for level in _LEVELS if f"PRS_{level}_HCO" in swaths), None)
    if level is None:
        return None
    swath, stated = swaths[f"PRS_{level}_HCO"], file.attrs
    slots = {detector: _used_slots(stated, detector) for detector in _DETECTORS}

    def each_band(key: str) -> Any:
        lists = (np.ravel(stated[key.format(d)]).astype(np.float64) for d in _DETECTORS)
        pairs = zip(lists, slots.values(), strict=True)
        return np.concatenate([v[s] if v.size > 1 else v.repeat(s.size) for v, s in pairs])

    def both(field: str) -> Store:
        parts = []
        for detector, used in slots.items():
            dataset = swath[f"Data Fields/{detector.upper()}_{field}"]
            parts.append((hdf.store(path, dataset, ("y", BAND, "x")), used))
            expected = (len(stated[f"List_Cw_{detector}"]), *parts[0][0].shape[1:])
            if parts[-1][0].shape != expected:
                raise ValueError(f"{dataset.name} does not have {expected} bands, rows and columns")
        return joined(*parts)

    store = both("Cube")
    low, high = each_band("L2Scale{}Min"), each_band("L2Scale{}Max")
    quantity, units = _LEVELS[level]
    attrs = {"sensor": "prisma", "quantity": quantity, "units": units, "title": f"PRISMA {level}"}
    quality = {}
    if "Data Fields/VNIR_PIXEL_L2_ERR_MATRIX" in swath:
        quality["defective"] = Layer(partial(Flags, path, both("PIXEL_L2_ERR_MATRIX")))
    places = {} if level == "L2D" else swath.get("Geolocation Fields", {})
    return Scene(
        path.name,
        store,
        StatedBands(each_band("List_Cw_{}"), "nm", each_band("List_Fwhm_{}")),
        Packing((high - low) / _FULL_SCALE, low, (0,)),
        _grid(stated, *store.shape[1:]) if level == "L2D" else None,
        hdf.geolocation(path, places, store, latitude="Latitude", longitude="Longitude"),
        attrs | hdf.texts(file, acquisition_time="Product_StartTime"),
        quality=quality,
        detectors=np.repeat(_DETECTORS, [used.size for used in slots.values()]),
    )


def _used_slots(stated: Any, detector: str) -> Any:
    """In ascending order of wavelength."""
    centres = np.asarray(stated[f"List_Cw_{detector}"])
    used = np.flatnonzero((centres > 0) & (np.asarray(stated[f"List_Cw_{detector}_Flags"]) == 1))
    return used[np.argsort(centres[used])]


def _grid(stated: Any, height: int, width: int) -> Grid:
    """The corners are the centres of their pixels."""
    left, top, right, bottom = (
        hdf.number(stated[f"Product_{corner}corner_{axis}"])
        for corner in ("UL", "LR")
        for axis in ("easting", "northing")
    )
    dx, dy = (right - left) / max(width - 1, 1), (bottom - top) / max(height - 1, 1)
    transform = left - dx / 2, dx, 0, top - dy / 2, 0, dy
    return hdf.epsg_grid(int(hdf.number(stated["Epsg_Code"])), transform)
