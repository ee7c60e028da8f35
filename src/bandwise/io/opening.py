"""``bw.open``: a scene, a table of spectra, or many files of spectra, as a cube."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xarray as xr

from bandwise.cube.coords import BAND, sensor_of
from bandwise.cube.stored import Chunks
from bandwise.io import targets
from bandwise.io.bands import Bands
from bandwise.io.detectors import kept_bands, require_detector
from bandwise.io.files import Location, locate, name_of
from bandwise.io.quality import chosen_layers
from bandwise.io.recognising import describe, is_table, unknown_format
from bandwise.io.scene import assemble


def open_cube(
    path: str | os.PathLike[str] | Iterable[str | os.PathLike[str] | xr.DataArray],
    *,
    sensor: Any = None,
    wavelength_unit: str | None = None,
    masked: bool = True,
    chunks: Chunks = None,
    quality: str | Iterable[str] | None = None,
    detector: str | None = None,
    boa_offset_removed: bool | None = None,
) -> xr.DataArray:
    """Open a scene or a spectral library as a cube of physical values, NaN where missing.

    Parameters
    ----------
    path
        A file, the folder of a product or of Zarr, or the URL of a GeoTIFF or of a Zarr store.
        A folder, a pattern or a list of files of spectra gives one table. A list may hold cubes.
    sensor
        The bands of a file that has none: anything that ``bw.sensor`` takes. The bands that it
        flags as bad are flagged in the cube.
    wavelength_unit
        The unit of the file's wavelengths, if it states none or a wrong one.
    masked
        False keeps the values of flagged bands and pixels.
    chunks
        Dask chunks, such as ``{"y": 256}``. By default they follow the file's own blocks.
    quality
        Names of the product's quality layers, such as ``["cloud", "cirrus"]``. The pixels that
        they flag are false in ``pixel_valid``.
    detector
        Where two detectors overlap, keep only the bands of ``"vnir"``, the one at shorter
        wavelengths, or of ``"swir"``. By default both are used.
    boa_offset_removed
        Whether a copy of Sentinel-2 L2A has had its offset of 1000 taken off the stored numbers.
        Converted copies need this, because their metadata does not tell.
    """
    detector = require_detector(detector)
    given = None if sensor is None else Bands(*targets.sensor_and_valid(sensor))
    options: dict[str, Any] = {"given": given, "wavelength_unit": wavelength_unit, "masked": masked}

    def read(location: Location, chunks: Chunks = None) -> xr.DataArray:
        if scene := describe(location):
            return assemble(
                scene,
                chunks=chunks,
                quality=quality or (),
                detector=detector,
                boa_offset_removed=boa_offset_removed,
                **options,
            )
        chosen_layers({}, quality or (), name_of(location))
        if Path(location).is_dir():
            return join(location, chunks)
        table = _read_table(Path(location), detector, options)
        return table if chunks is None else table.chunk(chunks)

    def join(many: object, chunks: Chunks) -> xr.DataArray:
        from bandwise.io.collecting import one_table, parts_of

        table = one_table(parts_of(many), read)
        return table if chunks is None else table.chunk(chunks)

    if isinstance(path, str | os.PathLike) and not _is_pattern(path):
        return read(locate(path), chunks)
    return join(path, chunks)


def _is_pattern(path: str | os.PathLike[str]) -> bool:
    place = locate(path)
    return isinstance(place, Path) and glob.has_magic(str(path)) and not os.path.lexists(place)


def _read_table(path: Path, detector: str | None, options: dict[str, Any]) -> xr.DataArray:
    from bandwise.io.text.spectra import read_spectra

    if not is_table(path):
        raise unknown_format(path)
    table = read_spectra(path, **options)
    if not detector:
        return table
    kept = kept_bands(sensor_of(table), table["valid"].values, detector, table.attrs)
    return table.isel({BAND: kept})
