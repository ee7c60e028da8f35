"""The pixels of an uncompressed TIFF, straight from a memory map.

GDAL parses the metadata of every band each time it opens a file, which can cost more than the read.
"""

import itertools
import math
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from bandwise.cube.store import Piece, Window, window_shape
from bandwise.io.stores.chunks import joined_pieces
from bandwise.io.stores.views import runs
from bandwise.io.tiff_directory import NumberList, block_tables


@dataclass(frozen=True)
class PlainTiff:
    """Blocks of ``block`` (band, y, x) numbers, of which there are ``counts`` along each axis."""

    offsets: NumberList
    counts: tuple[int, ...]
    block: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def of(
        cls, path: Path, shape: tuple[int, ...], block: tuple[int, ...], dtype: np.dtype[Any]
    ) -> "PlainTiff | None":
        """None unless each block is there, in full, with numbers as this machine has them."""
        counts = tuple(math.ceil(size / side) for size, side in zip(shape, block, strict=True))
        with path.open("rb") as file:
            if file.read(2) != b"II":
                return None
            file.seek(0)
            try:
                offsets, sizes, tiled = block_tables(file)
            except KeyError:
                return None
        if offsets.length == sizes.length == counts[0]:
            # GDAL shows one huge strip as many small ones.
            block, counts = (block if tiled else (block[0], *shape[1:])), (counts[0], 1, 1)
        if {offsets.length, sizes.length} != {math.prod(counts)}:
            return None
        starts, lengths = (
            np.fromfile(path, table.dtype, table.length, offset=table.position).astype(np.int64)
            for table in (offsets, sizes)
        )
        rows = np.full(counts, block[1])
        rows[:, -1] = block[1] if tiled else shape[1] - block[1] * (counts[1] - 1)
        needed = rows.ravel() * (block[0] * block[2] * dtype.itemsize)
        whole = np.array_equal(lengths, needed) and starts.size == needed.size and starts.all()
        fits = whole and (starts + needed).max() <= path.stat().st_size
        return cls(offsets, counts, block, dtype) if fits else None

    def read(self, path: Path, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        """As ``Store.read``."""
        with path.open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        starts = np.ndarray(self.counts, self.offsets.dtype, pages, self.offsets.position)
        bands, rows, columns = window
        if self.block[0] > 1:
            pieces = [
                ((slice(None), *place), piece[..., bands].transpose(2, 0, 1))
                for place, piece in self._pieces(pages, starts[0], rows, columns)
            ]
        else:
            pieces = self._band_pieces(pages, starts[bands], rows, columns, wanted)
        if len(pieces) == 1 and pieces[0][1].shape == window_shape(window):
            return pieces[0][1]
        return joined_pieces(pieces, window_shape(window), self.dtype)

    def _band_pieces(
        self,
        pages: mmap.mmap,
        starts: NDArray[Any],
        rows: slice,
        columns: slice,
        wanted: NDArray[np.bool_],
    ) -> list[Piece]:
        """Views as (band, y, x). Bands that lie equally far apart, as most do, share them."""
        _, height, width = self.block
        down = slice(rows.start // height, (rows.stop - 1) // height + 1)
        across = slice(columns.start // width, (columns.stop - 1) // width + 1)
        steps = np.unique(np.diff(starts[:, down, across].astype(np.int64), axis=0)).tolist()
        if len(steps) == 1 and steps[0] % self.dtype.itemsize == 0:
            step, whole = steps[0], len(self._pieces(pages, starts[0], rows, columns)) == 1
            groups = [slice(0, len(starts))] if whole else list(runs(wanted))
        else:
            step, groups = 0, [slice(at, at + 1) for at in np.flatnonzero(wanted).tolist()]
        return [
            (
                (bands, *place),
                as_strided(
                    first, (bands.stop - bands.start, *first.shape[:2]), (step, *first.strides[:2])
                ),
            )
            for bands in groups
            for place, first in self._pieces(pages, starts[bands.start], rows, columns)
        ]

    def _pieces(
        self, pages: mmap.mmap, starts: NDArray[Any], rows: slice, columns: slice
    ) -> list[tuple[Window, NDArray[Any]]]:
        """Views as (y, x, band), each with its place in the window. Adjacent strips are one."""
        depth, height, width = self.block
        row_bytes = depth * width * self.dtype.itemsize
        first, last = rows.start // height, (rows.stop - 1) // height
        pieces: list[tuple[Window, NDArray[Any]]] = []
        for across in range(columns.start // width, (columns.stop - 1) // width + 1):
            left = across * width
            low, high = max(columns.start, left), min(columns.stop, left + width)
            offsets = starts[first : last + 1, across].tolist()
            apart = (
                n
                for n in range(1, len(offsets))
                if offsets[n] - offsets[n - 1] != height * row_bytes
            )
            for begin, end in itertools.pairwise([0, *apart, len(offsets)]):
                edge = (first + begin) * height
                top, bottom = max(rows.start, edge), min(rows.stop, (first + end) * height)
                start = offsets[begin] + (top - edge) * row_bytes
                lines = np.ndarray((bottom - top, width, depth), self.dtype, pages, start)
                place = (
                    slice(top - rows.start, bottom - rows.start),
                    slice(low - columns.start, high - columns.start),
                )
                pieces.append((place, lines[:, low - left : high - left]))
        return pieces
