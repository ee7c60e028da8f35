"""Uncompressed numbers that lie in one piece in a file."""

import math
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.cube.store import Window
from bandwise.errors import FileError
from bandwise.io.files import Snapshot


@dataclass(frozen=True)
class RawStore:
    """A C-ordered array at ``offset`` bytes into a file."""

    file: Snapshot
    offset: int
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def blocks(self) -> tuple[int, ...]:
        return (1,) * len(self.shape)

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        # Each read has a map of its own, so its pages leave the process when the result does.
        with self.file.unchanged(ValueError) as path, Path(path).open("rb") as file:
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.ndarray(self.shape, self.dtype, pages, self.offset)[window]


def raw_store(
    path: Path, dims: tuple[str, ...], shape: tuple[int, ...], dtype: np.dtype[Any], offset: int = 0
) -> RawStore:
    """The store of a file that is long enough. ``dims`` and ``shape`` are in the file's order."""
    expected, actual = offset + math.prod(shape) * dtype.itemsize, path.stat().st_size
    if actual < expected:
        raise FileError(
            f"{path.name} has {actual:,} bytes, but {' × '.join(map(str, shape))} values of "
            f"{dtype.name} need {expected:,}. Copy the file again, or correct its header."
        )
    return RawStore(Snapshot.of(path), offset, dims, shape, dtype)
