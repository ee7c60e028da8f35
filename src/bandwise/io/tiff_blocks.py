"""Adding the pixels to a band-interleaved TIFF that GDAL has made without any.

GDAL writes from one thread only, and when it compresses in several it loses the error of a full
disk. Here each thread compresses and writes its own blocks.
"""

import itertools
import math
import threading
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from bandwise.cube.store import Window
from bandwise.io.streaming import c_ordered
from bandwise.io.tiff_directory import block_tables


class BlockWriter:
    """Appends blocks, in any order. The file must be little-endian, and name the same encoding."""

    def __init__(
        self, path: Path, shape: tuple[int, ...], block: tuple[int, int], deflate: bool, tiled: bool
    ) -> None:
        self._path, self._block, self._deflate, self._tiled = path, block, deflate, tiled
        counts = [math.ceil(size / side) for size, side in zip(shape, (1, *block), strict=True)]
        self._offsets, self._sizes = np.zeros((2, *counts), np.uint64)
        self._end, self._lock = path.stat().st_size, threading.Lock()

    def write(self, window: Window, numbers: NDArray[Any]) -> None:
        """Store a (band, y, x) window that is made of whole blocks."""
        height, width = self._block
        rows, columns = range(0, numbers.shape[1], height), range(0, numbers.shape[2], width)
        blocks = [
            self._encode(band[row : row + height, column : column + width])
            for band, row, column in itertools.product(c_ordered(numbers), rows, columns)
        ]
        sizes = np.array([block.nbytes for block in blocks])
        with self._lock:
            start, self._end = self._end, self._end + int(sizes.sum())
        with self._path.open("r+b") as file:
            file.seek(start)
            file.writelines(blocks)
        top, left = window[1].start // height, window[2].start // width
        place = np.s_[window[0], top : top + len(rows), left : left + len(columns)]
        self._sizes[place] = sizes.reshape(-1, len(rows), len(columns))
        self._offsets[place] = (start + sizes.cumsum() - sizes).reshape(-1, len(rows), len(columns))

    def finish(self) -> None:
        """Tell the file's directory where the blocks are."""
        with self._path.open("r+b") as file:
            tables = block_tables(file)[:2]
            for table, values in zip(tables, (self._offsets, self._sizes), strict=True):
                file.seek(table.position)
                file.write(values.astype(table.dtype).tobytes())

    def _encode(self, block: NDArray[Any]) -> memoryview:
        if self._tiled and block.shape != self._block:
            block = np.pad(
                block, [(0, n - m) for n, m in zip(self._block, block.shape, strict=True)]
            )
        block = np.ascontiguousarray(block)
        if not self._deflate:
            return block.data.cast("B")
        if block.dtype.kind == "f":
            # TIFF's floating-point predictor: each row as planes of bytes, the highest first.
            planes = block.view(np.uint8).reshape(*block.shape, -1)[..., ::-1].transpose(0, 2, 1)
            block = planes.reshape(len(block), -1)
        steps = block.copy()
        steps[:, 1:] -= block[:, :-1]
        return memoryview(isal_zlib.compress(steps.data, 1))
