"""The options that all jobs share: how each scene is opened, cut and saved."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bandwise.batch.audit import sensor_digest
from bandwise.batch.declaring import require_possible
from bandwise.batch.identity import digest
from bandwise.batch.job import Job, Result
from bandwise.batch.region import Box
from bandwise.cube.coords import BAND
from bandwise.cube.grid import crs_of
from bandwise.cube.ortho import has_lookup_table, orthorectify
from bandwise.cube.quantities import declare, unit_text
from bandwise.errors import InputError, listing
from bandwise.io import targets
from bandwise.io.detectors import require_detector
from bandwise.io.files import Location
from bandwise.io.opening import open_cube
from bandwise.io.raster_out import as_raster
from bandwise.io.saving import FORMATS, codec
from bandwise.io.text.csv_out import MAX_SPECTRA
from bandwise.resampling.packing import Packing

_MAP_FORMATS = ("geotiff", "cog", "envi")
_NODATA = {"int16": -32768, "uint16": 65535}


Names = str | Iterable[str] | None


def names_in(given: Names) -> tuple[str, ...] | None:
    """One name, or several."""
    return None if given is None else (given,) if isinstance(given, str) else tuple(given)


@dataclass(frozen=True)
class FileOptions:
    """See ``bw.convert``."""

    sensor: Any = None
    wavelength_unit: str | None = None
    quality: Names = None
    detector: str | None = None
    boa_offset_removed: bool | None = None
    quantity: str | None = None
    units: str | None = None
    bbox: Sequence[float] | None = None
    bbox_crs: Any = None
    format: str | None = None
    compress: str | bool | None = None
    scale: float | None = None
    offset: float = 0.0
    dtype: str = "int16"

    def __post_init__(self) -> None:
        """A fault that would fail every scene is found once, here."""
        if self.sensor is not None:
            object.__setattr__(self, "sensor", targets.sensor_and_valid(self.sensor))
        object.__setattr__(self, "quality", sorted(set(names_in(self.quality) or ())) or None)
        object.__setattr__(self, "detector", require_detector(self.detector))
        object.__setattr__(self, "units", None if self.units is None else unit_text(self.units))
        require_possible(self.quantity, self.units)
        if self.format is not None and self.format not in FORMATS:
            raise InputError(f"There is no format {self.format!r}. Use {listing(FORMATS)}.")
        codec(self.format or "geotiff", self.compress)
        if self.dtype not in _NODATA:
            raise InputError(f"Scaled integers are {' or '.join(_NODATA)}, not {self.dtype!r}.")
        if self.scale is None and (self.offset or self.dtype != "int16"):
            raise InputError("offset= and dtype= are for scaled integers. Give scale= too.")
        if self.scale is not None and not (0 < self.scale < np.inf and np.isfinite(self.offset)):
            raise InputError("scale= must be above 0, such as 0.0001, and offset= finite.")
        if self.bbox is None and self.bbox_crs is not None:
            raise InputError("bbox_crs= is the CRS of a bounding box. Give bbox= too.")

    @cached_property
    def box(self) -> Box | None:
        return None if self.bbox is None else Box.of(self.bbox, self.bbox_crs)

    @property
    def declares(self) -> bool:
        return bool(self.quantity or self.units)

    @property
    def packing(self) -> Packing | None:
        if self.scale is None:
            return None
        return Packing(self.scale, self.offset, (_NODATA[self.dtype],))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The options that were given. One that a later release adds then redoes nothing."""
        plain = {option.name: getattr(self, option.name) for option in fields(self)}
        if self.sensor is not None:
            sensor, valid = self.sensor
            flagged = [] if valid is None else np.flatnonzero(~valid).tolist()
            plain["sensor"] = digest([sensor_digest(sensor), flagged])
        if self.wavelength_unit is not None:
            plain["wavelength_unit"] = str(self.wavelength_unit)
        if self.box:
            plain |= {"bbox": list(self.box.bounds), "bbox_crs": self.box.crs}
        if self.scale is not None:
            plain |= {"scale": float(self.scale), "offset": float(self.offset)}
        return {o.name: plain[o.name] for o in fields(self) if plain[o.name] != o.default}

    def open(self, location: Location) -> xr.DataArray:
        cube = open_cube(
            location,
            sensor=self.sensor,
            wavelength_unit=self.wavelength_unit,
            quality=self.quality,
            detector=self.detector,
            boa_offset_removed=self.boa_offset_removed,
        )
        return declare(cube, self.quantity, self.units) if self.declares else cube

    def apply(self, job: Job, cube: xr.DataArray) -> tuple[Result, str]:
        """The job's result as it is to be saved, and its format."""
        swath = has_lookup_table(cube)
        result = job(self.box.cut(cube) if self.box and not swath else cube)
        made, details = result.cube, dict(result.details)
        # A swath goes on the map last, when few bands are left.
        if has_lookup_table(made) and (self.box or self.format in (None, *_MAP_FORMATS)):
            made, details["orthorectified"] = orthorectify(made), True
        if self.box and swath:
            # The job may have moved it to another CRS than the scene's own.
            made = replace(self.box, crs=self.box.crs or crs_of(orthorectify(cube))).cut(made)
        format = self.format or self._usual_format(made)
        if format in _MAP_FORMATS and (layers := _layers(made)) and as_raster(made, format)[1]:
            made, details["layers_left_out"] = made.drop_vars(layers), layers
        return replace(result, cube=made, details=details), format

    def _usual_format(self, cube: xr.DataArray) -> str:
        if cube.ndim < 3:
            fits = cube.size <= MAX_SPECTRA * cube.sizes[BAND]
            plain = str(self.compress).lower() in {"none", "false"} and not self.scale
            return "csv" if fits and plain else "netcdf"
        try:
            _, grid = as_raster(cube, "GeoTIFF")
        except InputError:
            return "netcdf"
        # Without a grid, layers such as latitude and longitude are all that places the pixels.
        return "geotiff" if grid or not _layers(cube) else "netcdf"


def _layers(cube: xr.DataArray) -> list[str]:
    """Coordinates such as elevation, for which a raster has no place."""
    coords = cube.coords.variables
    return [str(n) for n in coords if coords[n].ndim > 1 and n not in ("valid", "pixel_valid")]
