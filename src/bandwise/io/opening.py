"""Opening a file: finding the reader that knows it."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import xarray as xr

from bandwise.cube.coords import BAND, sensor_of
from bandwise.cube.stored import Chunks
from bandwise.errors import FileError, InputError
from bandwise.io import cf, envi, missions, targets
from bandwise.io.bands import Bands
from bandwise.io.detectors import kept_bands, require_detector
from bandwise.io.envi_header import header_beside
from bandwise.io.files import Location, first_file, is_zarr, locate, name_of, reading
from bandwise.io.quality import chosen_layers
from bandwise.io.scene import Scene, assemble

_SIDECARS = (".aux.xml", ".stac.json")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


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

    def one(location: Location, chunks: Chunks = None) -> xr.DataArray:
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
            return several(_spectra_in(Path(location)), chunks)
        return _chunked(_spectra(Path(location), detector, options), chunks)

    def several(parts: Sequence[Path | xr.DataArray], chunks: Chunks) -> xr.DataArray:
        from bandwise.io.collecting import one_table

        return _chunked(one_table(parts, one), chunks)

    if not isinstance(path, str | os.PathLike):
        return several(_listed(path), chunks)
    location = locate(path)
    if (
        isinstance(location, Path)
        and glob.has_magic(os.fspath(path))
        and not os.path.lexists(location)
    ):
        from bandwise.io.collecting import matching

        return several(matching(location), chunks)
    return one(location, chunks)


def describe(location: Location) -> Scene | None:
    """What a scene's reader finds, or None for a file that is no scene."""
    if not isinstance(location, Path):
        zarr = name_of(location).lower().endswith(".zarr")
        return cf.read_zarr(location) if zarr else _read_geotiff(location)
    with reading(location):
        if not location.exists():
            raise FileError(f"There is no file {location}. Check the path.")
        if scene := missions.read_product(location):
            return scene
        scene = _describe_generic(location)
        if scene and scene.bands.wavelength is not None:
            return scene
        main = missions.product_of(location)
        if main is None or main == location:
            return scene
        advice = f"It is one file of a product: open {main} for the cube."
        if scene is None:
            raise FileError(f"{location.name} can't be opened alone. {advice}")
        return replace(scene, hint=f"{advice} ")


def unknown_format(location: Location) -> FileError:
    """The error for a file that is neither a scene nor a table."""
    name = name_of(location)
    if Path(location).is_dir():
        return FileError(
            f"The folder {location} is not a Zarr group or a known product, nor a folder of "
            "text files of spectra. Name a file in it, or give the folder to bw.convert."
        )
    if name.lower().endswith(_SIDECARS):
        return FileError(f"{name} is a sidecar. Open the raster of the same name.")
    return FileError(
        f"{name} is not a GeoTIFF, NetCDF, Zarr or table of spectra. If it is an ENVI binary, put "
        f"its header, {Path(name).stem}.hdr, beside it."
    )


def _listed(given: Any) -> list[Path | xr.DataArray]:
    is_list = isinstance(given, Iterable) and not isinstance(given, xr.DataArray)
    parts = (
        [locate(p) if isinstance(p, str | os.PathLike) else p for p in given] if is_list else [None]
    )
    if not all(isinstance(part, Path | xr.DataArray) for part in parts):
        raise InputError("bw.open takes a path, a URL, or a list of local files or of cubes.")
    return cast(list[Path | xr.DataArray], parts)


def _spectra_in(folder: Path) -> list[Path]:
    from bandwise.io.collecting import spectra_in

    with reading(folder):
        files = spectra_in(folder)
    if not files:
        raise unknown_format(folder)
    return files


def _spectra(path: Path, detector: Any, options: dict[str, Any]) -> xr.DataArray:
    from bandwise.io.text.spectra import read_spectra

    if not _is_table(path):
        raise unknown_format(path)
    table = read_spectra(path, **options)
    if not detector:
        return table
    kept = kept_bands(sensor_of(table), table["valid"].values, detector, table.attrs)
    return table.isel({BAND: kept})


def _chunked(table: xr.DataArray, chunks: Chunks) -> xr.DataArray:
    return table if chunks is None else table.chunk(chunks)


def _describe_generic(path: Path) -> Scene | None:
    if is_zarr(path):
        return cf.read_zarr(path)
    if path.is_dir():
        return describe(main) if (main := missions.only_product_in(path)) else None
    if not path.is_file():
        raise FileError(f"{path} is not a file or a folder. Name a scene.")
    if path.suffix.lower() == ".hdr":
        tiff = first_file(path.parent, path.stem, f"{path.stem}.tif", f"{path.stem}.tiff")
        alone = envi.binaries_beside(path) in ([], [tiff])
        if tiff and alone and _start(tiff).startswith(_TIFF_MAGIC):
            return _read_geotiff(tiff)
        return envi.read_envi(path)
    start = _start(path)
    if start.startswith(_TIFF_MAGIC) and path.suffix.lower() not in envi.BINARY_SUFFIXES[1:]:
        return _read_geotiff(path)
    if start == b"\x89HDF\r\n\x1a\n":
        return missions.read_hdf5_product(path) or cf.read_netcdf4(path)
    if start.startswith((b"CDF\x01", b"CDF\x02")):
        return cf.read_netcdf3(path)
    if path.suffix.lower() in {".tif", ".tiff", ".nc", ".nc4", ".h5"}:
        raise FileError(
            f"{path.name} does not begin as a {path.suffix} file does. Copy or download it again."
        )
    header = header_beside(path)
    if header and (path.suffix.lower() in envi.BINARY_SUFFIXES or not _is_table(path)):
        return envi.read_envi(header, path)
    return None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_table(path: Path) -> bool:
    from bandwise.io.text import spectra

    return path.suffix.lower() in spectra.SUFFIXES


def _read_geotiff(location: Location) -> Scene:
    from bandwise.io.geotiff import read_geotiff

    return read_geotiff(location)
