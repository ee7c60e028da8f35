"""An array of a local Zarr group, read chunk by chunk.

Zarr assembles every read in one thread, which takes longer than decompressing it.
"""

import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from numpy.typing import NDArray

from bandwise.cube.store import Store, StoreView, Window, window_shape
from bandwise.io.files import Snapshot
from bandwise.io.stores.chunks import (
    chunk_corner,
    chunk_windows,
    counted_from,
    joined_pieces,
)
from bandwise.io.stores.variable import VariableStore

# These need no settings to be undone.
_COMPRESSORS = {"blosc", "zstd", "gzip", "zlib"}
_BLOSC_LENGTH = slice(12, 16)


@dataclass(frozen=True, eq=False)
class _ChunkFiles(StoreView):
    """``store`` is Zarr's own view of the array, which knows what a chunk without a file holds."""

    file: Snapshot
    folder: Path
    metadata: Any
    compressors: tuple[str, ...]

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        parts = chunk_windows(self, window, wanted)
        pieces = ((counted_from(window, part), self._read_piece(part)) for part in parts)
        return joined_pieces(pieces, window_shape(window), self.dtype)

    def _read_piece(self, piece: Window) -> NDArray[Any]:
        corner = chunk_corner(self, piece)
        number = tuple(at // size for at, size in zip(corner, self.blocks, strict=True))
        path = self.folder / self.metadata.encode_chunk_key(number)
        if not path.exists():
            return self.store.read(piece, np.ones(1, bool))
        with self.file.unchanged(ValueError, RuntimeError, EOFError, zlib.error):
            data = path.read_bytes()
            for name in reversed(self.compressors):
                data = _decompressed(name, data)
            return np.frombuffer(data, self.dtype).reshape(self.blocks)[counted_from(corner, piece)]


def _decompressed(compressor: str, data: Any) -> Any:
    # Blosc trusts the length in its header, and would make numbers of whatever follows in memory.
    if compressor == "blosc" and int.from_bytes(data[_BLOSC_LENGTH], "little") != len(data):
        raise ValueError("a chunk does not have the length that it states")
    return numcodecs.get_codec({"id": compressor}).decode(data)


def with_direct_chunks(store: VariableStore, folder: Path) -> Store:
    """The array in ``folder``, read from its files if they hold nothing but compressed numbers."""
    array = zarr.open_array(folder, mode="r")
    stated: Any = array.metadata.to_dict()
    if stated["zarr_format"] == 2:
        plain = stated["order"] == "C" and not stated["filters"] and array.dtype.isnative
        names = [stated["compressor"]["id"]] if stated["compressor"] else []
    else:
        first, *others = stated["codecs"]
        plain = first == {"name": "bytes", "configuration": {"endian": sys.byteorder}}
        names = [codec["name"] for codec in others]
    if plain and set(names) <= _COMPRESSORS:
        return _ChunkFiles(store, store.file, folder, array.metadata, tuple(names))
    return store
