"""Any raster that GDAL reads."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import Interleaving, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from bandwise.cube.grid import Grid
from bandwise.cube.store import Window, window_shape
from bandwise.errors import FileError
from bandwise.io.files import Location, Snapshot, name_of, reading
from bandwise.io.stores.plain_tiff import PlainTiff
from bandwise.io.stores.views import RASTER_DIMS, runs

# Warning filters belong to the process, so only one thread at a time may change them.
_FILTERS = threading.Lock()


def open_quietly(location: Location, mode: str = "r", **options: Any) -> Any:
    """``rasterio.open``, for which a missing grid is no cause for a warning."""
    with _FILTERS, warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return rasterio.open(location, mode, **options)


@contextmanager
def open_raster(location: Location, driver: str = "GTiff", sidecars: bool = False) -> Iterator[Any]:
    """An open rasterio dataset. The driver is named, so that a file can't pose as a VRT.

    The sidecars of a URL are looked for only if ``sidecars`` says so.
    """
    # GDAL then asks for each sidecar by name, and doesn't list a folder of thousands of scenes.
    listing = "TRUE" if sidecars or isinstance(location, Path) else "EMPTY_DIR"
    with (
        reading(location, RasterioError),
        # What GDAL remembers of a URL would outlive a change of the file.
        rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN=listing, CPL_VSIL_CURL_NON_CACHED="/vsi"),
        open_quietly(location, driver=driver) as dataset,
    ):
        yield dataset


def dataset_grid(dataset: Any) -> Grid | None:
    """The grid of an open dataset, if it has one."""
    if dataset.transform.is_identity and not dataset.crs:
        return None
    return Grid(dataset.transform.to_gdal(), dataset.crs.to_wkt() if dataset.crs else None)


@dataclass(frozen=True)
class GdalStore:
    """The bands of a raster, as (band, y, x)."""

    file: Snapshot
    driver: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    blocks: tuple[int, ...]
    by_pixel: bool
    plain: PlainTiff | None
    dims: tuple[str, ...] = RASTER_DIMS

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        if self.plain:
            with self.file.unchanged(ValueError) as path:
                return self.plain.read(Path(path), window, wanted)
        bands, rows, columns = window
        count, height, width = window_shape(window)
        if self.by_pixel:
            wanted = np.full(count, wanted.any())  # a block holds them all, and is read once
        values = np.empty((count, height, width), self.dtype)
        area = (rows.start, rows.stop), (columns.start, columns.stop)
        numbers = range(bands.start + 1, bands.stop + 1)
        with self._open() as dataset:
            for run in runs(wanted):
                dataset.read(list(numbers[run]), out=values[run], window=area)
        return values

    @contextmanager
    def _open(self) -> Iterator[Any]:
        """A dataset for one read: threads share nothing, and GDAL's cache empties on closing."""
        # This takes GDAL round its cache, where it would split pixels into bands.
        options = {"GDAL_NUM_THREADS": 2} if self.by_pixel else {}
        with (
            self.file.unchanged() as location,
            rasterio.Env(GDAL_GEOREF_SOURCES="NONE", **options),
            open_raster(location, self.driver) as dataset,
        ):
            yield dataset


class GdalMask(GdalStore):
    """A raster's mask band, as (y, x); 0 is invalid."""

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        with self.file.unchanged() as location, open_raster(location, self.driver) as dataset:
            area = tuple((part.start, part.stop) for part in window)
            return np.asarray(dataset.read_masks(1, window=area))


def gdal_store(location: Location, dataset: Any) -> GdalStore:
    """The store of a dataset from :func:`open_raster`."""
    if not dataset.count or "complex" in dataset.dtypes[0]:
        raise FileError(f"{name_of(location)} holds no bands of real numbers.")
    by_pixel = dataset.interleaving == Interleaving.pixel
    local_tiff = dataset.driver == "GTiff" and isinstance(location, Path)
    if local_tiff:
        _require_last_block(Path(location), dataset)
    file, shape = Snapshot.of(location), (dataset.count, *dataset.shape)
    depth, (height, width) = dataset.count if by_pixel else 1, dataset.block_shapes[0]
    dtype, plain = np.dtype(dataset.dtypes[0]), None
    if local_tiff and "COMPRESSION" not in dataset.tags(ns="IMAGE_STRUCTURE"):
        plain = PlainTiff.of(Path(location), shape, (depth, height, width), dtype)
    # Any rows of an uncompressed strip are cheap to read.
    blocks = (depth, 1 if plain and width == dataset.width else height, width)
    return GdalStore(file, dataset.driver, shape, dtype, blocks, by_pixel, plain)


def has_mask(dataset: Any) -> bool:
    """Whether an open dataset has a mask band, as opposed to only a nodata value."""
    return bool(dataset.mask_flag_enums[0] == [MaskFlags.per_dataset])


def gdal_mask(store: GdalStore) -> GdalMask:
    """The mask band that goes with a store."""
    shape, blocks, dims = store.shape[1:], store.blocks[1:], store.dims[1:]
    return GdalMask(store.file, store.driver, shape, np.dtype("u1"), blocks, False, None, dims)


def last_block_end(dataset: Any) -> int:
    """The size that a TIFF needs for the last block of its last band."""
    height, width = dataset.block_shapes[0]
    block = f"{(dataset.width - 1) // width}_{(dataset.height - 1) // height}"
    return sum(
        int(dataset.get_tag_item(f"BLOCK_{item}_{block}", "TIFF", dataset.count) or 0)
        for item in ("OFFSET", "SIZE")
    )


def _require_last_block(path: Path, dataset: Any) -> None:
    """Most files that are cut short show it here; the rest do when a lost block is read."""
    if (size := path.stat().st_size) < (end := last_block_end(dataset)):
        raise FileError(
            f"{path.name} is cut short: it has {size:,} bytes, and its pixels need {end:,}. Copy "
            "or download it again."
        )
