"""A variable of an HDF5 or NetCDF-4 file.

HDF5 runs one call at a time in a process. So contiguous data is mapped without it, and deflated
chunks are fetched as they are and inflated outside it.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from bandwise.cube.store import Store, Window, window_shape
from bandwise.errors import FileError
from bandwise.io.files import Snapshot
from bandwise.io.stores.chunks import chunk_corner, chunk_windows, counted_from
from bandwise.io.stores.raw import raw_store

_DEFLATE, _SHUFFLE = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE
_InflateError: Any = isal_zlib.error  # a class, which its stubs call an instance
# Below this size, Python's cost for each chunk outweighs the gain.
_LEAST_DIRECT_BYTES = 8192


@dataclass(frozen=True)
class ChunkedStore:
    """A variable that is stored in chunks. ``filters`` is None if HDF5 must decode them."""

    file: Snapshot
    variable: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    blocks: tuple[int, ...]
    filters: tuple[int, ...] | None

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        values = np.empty(window_shape(window), self.dtype)
        with self.file.unchanged(_InflateError, ValueError) as path, h5py.File(path) as file:
            dataset = file[self.variable]
            for piece in chunk_windows(self, window, wanted, merged=self.filters is None):
                values[counted_from(window, piece)] = self._read_piece(dataset, piece)
        return values

    def _read_piece(self, dataset: Any, piece: Window) -> NDArray[Any]:
        if self.filters is None:
            return np.asarray(dataset[piece])
        corner = chunk_corner(self, piece)
        try:
            skipped_filters, data = dataset.id.read_direct_chunk(corner)
        except RuntimeError:  # never written: HDF5 knows the fill value
            skipped_filters = True
        if skipped_filters:
            return np.asarray(dataset[piece])
        if _DEFLATE in self.filters:
            data = isal_zlib.decompress(data, bufsize=math.prod(self.blocks) * self.dtype.itemsize)
        if _SHUFFLE in self.filters:
            planes = np.frombuffer(data, np.uint8).reshape(self.dtype.itemsize, -1)
            data = np.stack(list(planes), axis=1)
        chunk = np.frombuffer(data, self.dtype).reshape(self.blocks)
        return chunk[counted_from(corner, piece)]


def hdf5_store(path: Path, dataset: Any, dims: tuple[str, ...]) -> Store:
    """The store of an open ``h5py.Dataset``. ``dims`` names its dimensions, in the file's order."""
    if dataset.external or dataset.is_virtual or Path(dataset.file.filename) != path:
        raise FileError(
            f"{path.name} keeps {dataset.name} in other files, which bandwise does not follow. "
            "Open it with xarray, and use .spectral.attach()."
        )
    if (offset := dataset.id.get_offset()) is not None and dataset.id.get_storage_size():
        return raw_store(path, dims, dataset.shape, dataset.dtype, offset)
    layout = dataset.id.get_create_plist()
    filters = tuple(layout.get_filter(at)[0] for at in range(layout.get_nfilters()))
    blocks = dataset.chunks or (1,) * dataset.ndim
    direct = (
        filters in {(), (_DEFLATE,), (_SHUFFLE, _DEFLATE)}
        and math.prod(blocks) * dataset.dtype.itemsize >= _LEAST_DIRECT_BYTES
    )
    return ChunkedStore(
        Snapshot.of(path),
        dataset.name,
        dims,
        dataset.shape,
        dataset.dtype,
        blocks,
        filters if direct else None,
    )
