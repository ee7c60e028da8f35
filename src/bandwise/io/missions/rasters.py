"""Products that keep each band or quality layer in a raster of its own."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from bandwise.catalogue import sensors as catalogue
from bandwise.cube.grid import Grid
from bandwise.cube.store import Store
from bandwise.errors import FileError, InputError
from bandwise.io.bands import StatedBands, stated_bands
from bandwise.io.envi import read_envi
from bandwise.io.envi_header import header_beside
from bandwise.io.quality import Flags
from bandwise.io.scene import Scene
from bandwise.io.stores.composed import Enlarged, joined

_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".jp2": "JP2OpenJPEG"}


def read_raster(path: Path) -> Scene:
    """Describe a GeoTIFF, a JPEG 2000 file or an ENVI binary."""
    if driver := _DRIVERS.get(path.suffix.lower()):
        from bandwise.io.geotiff import read_geotiff

        return read_geotiff(path, driver)
    if header := header_beside(path):
        return read_envi(header, path)
    raise FileError(f"{path.name} needs its header. Put {path.stem}.hdr beside it.")


def open_layer(path: Path, grid: Grid | None = None) -> Flags:
    """A raster of flags, with its pixels repeated to fit ``grid``."""
    if not path.is_file():
        raise FileError(f"That quality layer is in {path.name}. Put it in {path.parent}.")
    scene = read_raster(path)
    return Flags(path, _on_grid(path, scene.store, scene.grid, grid) if grid else scene.store)


def stack(files: Mapping[str, Path]) -> tuple[Store, Grid]:
    """One store of single bands, on the grid of the finest."""
    from bandwise.io.stores.gdal import dataset_grid, gdal_store, open_raster

    found: list[tuple[Path, Store, Grid]] = []
    for path in files.values():
        with open_raster(path, _DRIVERS[path.suffix.lower()]) as dataset:
            store, grid = gdal_store(path, dataset), dataset_grid(dataset)
        if grid is None or store.shape[0] != 1 or store.dtype != np.uint16:
            raise FileError(
                f"{path.name} is not one band of uint16 on a map, as it was delivered, so the "
                "product's scale may not apply. Download it again."
            )
        found.append((path, store, grid))
    first, finest, grid = min(found, key=lambda each: abs(each[2].transform[1]))
    stores = [_on_grid(*each, grid) for each in found]
    for path, fitted in zip(files.values(), stores, strict=True):
        if fitted.shape != finest.shape:
            raise FileError(f"{path.name} and {first.name} cover different areas. Crop both alike.")
    return joined(*((each, [0]) for each in stores)), grid


def catalogue_bands(satellite: str, ids: list[str], file: str) -> StatedBands:
    """These bands of a satellite, with its own measured responses."""
    if satellite not in catalogue.names():
        raise InputError(
            f"{file} is from {satellite!r}, which is not in bw.sensors(). Add a manifest of that "
            f"name to a folder in {catalogue.PATH_VARIABLE}."
        )
    return stated_bands(catalogue.load(satellite).select(ids))


def _on_grid(path: Path, store: Store, own: Grid | None, grid: Grid) -> Store:
    factor = round(own.transform[1] / grid.transform[1]) if own else 0
    expected = np.multiply(grid.transform, [1, factor, factor, 1, factor, factor])
    if not (own and own.wkt == grid.wkt and np.allclose(own.transform, expected, 0, 1e-3)):
        raise FileError(
            f"{path.name} is not on the grid of the product's other bands. Crop or reproject them "
            "all alike, or download it again."
        )
    return store if factor == 1 else Enlarged(store, factor)
