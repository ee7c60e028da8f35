"""Cutting a prepared cube into a model's tensors."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.contracts.meaning import Meaning
from bandwise.contracts.values import blank_out_fill, value_findings
from bandwise.cube.coords import band_variable, spectral_dim
from bandwise.cube.plan import valid_anywhere
from bandwise.cube.quantities import units_of
from bandwise.cube.values import physical
from bandwise.errors import InputError, listing

MAX_SIZE = 8192

_BLOCK_BYTES = 256 * 2**20


@dataclass(frozen=True, eq=False)
class Patch:
    """One input image. ``row`` and ``column`` are its first pixel's place in the cube.

    ``pixels`` is float32 (band, y, x), with any other dimension, such as time, after band. It
    holds no NaN. ``valid`` has no band axis, and is False where a value was filled or padded.
    """

    pixels: NDArray[np.float32]
    valid: NDArray[np.bool_]
    row: int
    column: int


class Patches:
    """The patches of a cube, row by row. Iterating reads the cube a part at a time.

    ``wavelengths`` and ``widths`` are lists to pass to the model, in ``wavelength_unit``, or None
    if it takes none. ``band_valid`` is False for a band that is filled throughout.
    """

    def __init__(self, cube: xr.DataArray, size: int | None = None) -> None:
        _require_prepared(cube)
        dim = spectral_dim(cube)
        self.size = _checked_size(cube, size)
        self._cube = physical(cube).variable.transpose(dim, ..., *image_dims(cube))
        _require_sound_values(cube)
        self._fill = cube["model_fill"].values.astype(np.float32)
        self.band_valid, self._meaning = valid_anywhere(cube), Meaning.of(cube)
        centres, widths = (band_variable(cube, name) for name in ("model_wavelength", "model_fwhm"))
        self.wavelengths: list[float] | None = None if centres is None else centres.values.tolist()
        self.widths: list[float] | None = None if widths is None else widths.values.tolist()
        self.wavelength_unit: str | None = None if centres is None else centres.attrs.get("units")
        self.grid = tuple(math.ceil(side / self.size) for side in self._cube.shape[-2:])

    def __len__(self) -> int:
        return math.prod(self.grid)

    def __getitem__(self, index: int) -> Patch:
        if not isinstance(index, int | np.integer):
            raise InputError(
                "A patch is chosen by its number. For several, iterate or use to_numpy."
            )
        row, column = divmod(range(len(self))[index], self.grid[1])
        return next(self._block(row, column, 1, 1))

    def __iter__(self) -> Iterator[Patch]:
        rows, columns = self.grid
        room = max(_BLOCK_BYTES // (math.prod(self._cube.shape[:-2]) * self.size**2 * 4), 1)
        # A chunk is computed whole, so take as many rows of patches as it holds.
        tall = math.ceil(max(self._cube.chunks[-2]) / self.size) if self._cube.chunks else 1
        down = max(min(4 * tall, room // max(columns, 1)), 1)
        for row in range(0, rows, down):
            for column in range(0, columns, room):
                yield from self._block(row, column, down, room)

    def to_numpy(self) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The pixels and the validity of all patches, each stacked along a first axis."""
        shape = (*self._cube.shape[:-2], self.size, self.size)
        pixels = np.empty((len(self), *shape), np.float32)
        valid = np.empty((len(self), *shape[1:]), bool)
        for index, patch in enumerate(self):
            pixels[index], valid[index] = patch.pixels, patch.valid
        return pixels, valid

    def __repr__(self) -> str:
        shape = " × ".join(map(str, (*self._cube.shape[:-2], self.size, self.size)))
        return f"<Patches: {self.grid[0]} by {self.grid[1]}, each {shape}>"

    def _block(self, row: int, column: int, down: int, across: int) -> Iterator[Patch]:
        size = self.size
        top, left = row * size, column * size
        block = self._cube[..., top : top + down * size, left : left + across * size].values
        for y in range(0, block.shape[-2], size):
            for x in range(0, block.shape[-1], size):
                yield self._patch(block[..., y : y + size, x : x + size], top + y, left + x)

    def _patch(self, values: NDArray[Any], row: int, column: int) -> Patch:
        pixels = np.empty((*values.shape[:-2], self.size, self.size), np.float32)
        rows, columns = values.shape[-2:]
        pixels[..., :rows, :columns] = values
        pixels[..., rows:, :] = pixels[..., columns:] = np.nan
        blank_out_fill(pixels, self._meaning, int(self.band_valid.argmax()))
        known = np.isfinite(pixels)
        if known.all():
            return Patch(pixels, known[0].copy(), row, column)
        np.copyto(pixels, self._fill.reshape(-1, *[1] * (pixels.ndim - 1)), where=~known)
        return Patch(pixels, np.asarray(known[self.band_valid].all(axis=0)), row, column)


def image_dims(cube: xr.DataArray) -> tuple[Hashable, ...]:
    """``y`` and ``x``, or else the last two dimensions that are neither spectral nor time."""
    others = tuple(dim for dim in cube.dims if dim not in (spectral_dim(cube), "time"))
    if len(others) < 2:
        raise InputError(
            f"The model takes images, and the cube's dimensions are only {listing(cube.dims)}."
        )
    return ("y", "x") if {"y", "x"} <= set(others) else others[-2:]


def is_prepared(cube: xr.DataArray) -> bool:
    """Whether ``prepare`` has made this cube a checkpoint's input."""
    return {"model_fill", "model_channel"} <= set(cube.coords)


def _require_prepared(cube: xr.DataArray) -> None:
    if not is_prepared(cube) or units_of(cube) != cube.attrs.get("model_units"):
        raise InputError(
            "This cube is not a model's input, or no longer is. Make .spectral.prepare(checkpoint) "
            "the last step before patches."
        )
    in_order = np.array_equal(cube["model_channel"], range(cube.attrs.get("model_channels", 0)))
    if not in_order and "model_wavelength" not in cube.coords:
        raise InputError(
            "Bands were dropped or reordered after prepare, and this model knows its bands by "
            "their position alone. Prepare the cube again."
        )


def _require_sound_values(cube: xr.DataArray) -> None:
    """``prepare`` reads no pixel, so a wrong signal must be stopped here."""
    for finding in value_findings(cube):
        if finding.status == "fail":
            raise InputError(f"This cube would mislead the model. {finding}")


def _checked_size(cube: xr.DataArray, size: int | None) -> int:
    token = int(cube.attrs.get("model_patch_size", 1))
    size = cube.attrs.get("model_image_size") if size is None else size
    if size is None:
        raise InputError("The checkpoint's image size is unknown. Give one: patches(size).")
    if not isinstance(size, int | np.integer) or not 0 < size <= MAX_SIZE or size % token:
        raise InputError(
            f"size must be a multiple of the model's token size, {token}, up to {MAX_SIZE} pixels; "
            f"got {size!r}."
        )
    return int(size)
