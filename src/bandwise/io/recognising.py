"""Finding the reader that knows a file."""

from dataclasses import replace
from pathlib import Path

from bandwise.errors import FileError
from bandwise.io import cf, envi, missions
from bandwise.io.envi_header import header_beside
from bandwise.io.files import Location, first_file, is_zarr, name_of, reading
from bandwise.io.scene import Scene
from bandwise.tables import EXCEL_SUFFIXES

SCENE_SUFFIXES = frozenset({".tif", ".tiff", ".nc", ".nc4", ".h5", ".he5", ".hdr", ".zarr"})
TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".asc", ".sed", ".sig", *EXCEL_SUFFIXES})

_SIDECARS = (".aux.xml", ".stac.json")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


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
    if header and (path.suffix.lower() in envi.BINARY_SUFFIXES or not is_table(path)):
        return envi.read_envi(header, path)
    return None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def is_table(path: Path) -> bool:
    """Whether a file is, by its suffix, a text table or a workbook."""
    return path.suffix.lower() in TABLE_SUFFIXES


def _read_geotiff(location: Location) -> Scene:
    from bandwise.io.geotiff import read_geotiff

    return read_geotiff(location)
