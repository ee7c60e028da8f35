"""Any array as (band, row, column) over flat memory, without a copy where its strides allow."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from bandwise.errors import InputError
from bandwise.resampling.packing import Packing

# Pixels, strides, scratch space, nodata values and coefficients.
KernelArguments = tuple[Any, Any, Any, Any, Any]

_SHORTEST_USEFUL_ROW = 16
_TILE_PIXELS = 4096
# Where a pixel's bands are adjacent, a tile is first turned around, within the core's own cache.
_STAGED_BYTES = 320 * 2**10
# Keeps the rows of a turned tile from falling into the same cache sets.
_CACHE_SKEW = 16


@dataclass(frozen=True)
class Layout:
    """``strides`` is the first element's position, then the band, row and column strides."""

    flat: NDArray[Any]
    strides: tuple[int, int, int, int]
    shape: tuple[int, int, int]
    _pixel_shape: tuple[int, ...]
    _axes: tuple[int, ...]

    @classmethod
    def of(cls, values: NDArray[Any], axis: int) -> "Layout":
        """Lay out an array whose bands run along ``axis``."""
        values = in_native_form(values)
        others = [dim for dim in range(values.ndim) if dim != axis]
        others.sort(key=lambda dim: -abs(values.strides[dim]))
        arranged = values.transpose(axis, *others)
        grid = _merged(arranged)
        if grid.ndim > 3 or (grid.ndim == 3 and grid.shape[2] < _SHORTEST_USEFUL_ROW):
            grid = _merged(np.ascontiguousarray(arranged))
        grid = grid[(slice(None), *[None] * (3 - grid.ndim))]
        return cls(*flat_memory(grid), grid.shape, arranged.shape[1:], (axis, *others))

    def arranged(self, result: NDArray[Any]) -> NDArray[Any] | None:
        """The inverse of :meth:`restore`, if that is a view with adjacent columns."""
        with suppress(ValueError):
            view = result.transpose(self._axes).reshape(-1, *self.shape[1:], copy=False)
            return view if view.strides[2] == view.itemsize else None
        return None

    def restore(self, result: NDArray[Any]) -> NDArray[Any]:
        """View a (band, row, column) result in the original order of dimensions."""
        return result.reshape(len(result), *self._pixel_shape).transpose(np.argsort(self._axes))

    def pixel_flags(self, flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Flags that broadcast against the array, and are alike for all bands, as (row, column)."""
        arranged = np.broadcast_to(flags.transpose(self._axes)[0], self._pixel_shape)
        return np.array(arranged, order="C").reshape(self.shape[1:])

    def tiles(self) -> NDArray[np.intp]:
        """The pieces in which pixels are worked on, as (row, first column, length)."""
        _, rows, columns = self.shape
        row, column = np.mgrid[:rows, : columns : self._tile_pixels].reshape(2, -1)
        return np.column_stack([row, column, np.minimum(columns - column, self._tile_pixels)])

    def kernel_arguments(self, packing: Packing) -> KernelArguments:
        """What every kernel starts with. Each thread needs its own, as it holds scratch space."""
        bands, dtype = self.shape[0], self.flat.dtype
        staged_bands = 0 if self.strides[3] == 1 else bands
        staged = np.empty((staged_bands, self._tile_pixels + _CACHE_SKEW), dtype)
        nodata, coefficients = packing.nodata_pair(dtype), packing.coefficients(bands, dtype)
        return self.flat, self.strides, staged, nodata, coefficients

    @property
    def _tile_pixels(self) -> int:
        fitting = _STAGED_BYTES // (self.shape[0] * self.flat.itemsize) // 32 * 32
        return min(_TILE_PIXELS if self.strides[3] == 1 else max(fitting, 32), self.shape[2])


def flat_memory(grid: NDArray[Any], writeable: bool = False) -> tuple[NDArray[Any], Any]:
    """The memory that a 3-D array spans, and the position of its first element and its strides."""
    steps = [stride // grid.itemsize for stride in grid.strides]
    reaches = [step * (size - 1) for step, size in zip(steps, grid.shape, strict=True)]
    lowest = grid[tuple(slice(None, None, -1 if step < 0 else 1) for step in steps)]
    length = sum(map(abs, reaches)) + 1 if grid.size else 0
    flat = as_strided(lowest, (length,), (grid.itemsize,), writeable=writeable)
    return flat, (-sum(reach for reach in reaches if reach < 0), *steps)


def in_native_form(values: NDArray[Any]) -> NDArray[Any]:
    """The array in a number type and alignment that compiled code can read."""
    dtype = values.dtype
    if dtype.kind not in "biuf":
        raise InputError(f"Spectra must be real numbers, not {dtype}. Convert them with .astype().")
    if dtype.kind == "b" or (dtype.kind == "f" and dtype.itemsize not in (4, 8)):
        return values.astype(np.float32 if dtype.itemsize < 4 else np.float64)
    # HDF5 starts a variable at any byte, which the processor doesn't mind. Steps must be whole.
    if not dtype.isnative or any(stride % dtype.itemsize for stride in values.strides):
        return values.astype(dtype.newbyteorder("="))
    return values


def _merged(values: NDArray[Any]) -> NDArray[Any]:
    """A view in which neighbouring pixel dimensions are one wherever memory allows it."""
    shape: list[int] = []
    strides: list[int] = []
    for size, stride in zip(values.shape[1:], values.strides[1:], strict=True):
        if shape and strides[-1] == size * stride:
            shape[-1], strides[-1] = shape[-1] * size, stride
        elif size != 1:
            shape.append(size)
            strides.append(stride)
    return as_strided(values, (len(values), *shape), (values.strides[0], *strides))
