"""Cutting the patch around each sample out of its scene."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from dask.base import compute, is_dask_collection
from numpy.typing import NDArray

from bandwise.adapt.scenes import Scenes, aligned_scenes
from bandwise.contracts.meaning import Meaning
from bandwise.contracts.patches import is_prepared
from bandwise.contracts.values import blank_out_fill
from bandwise.cube.coords import sensor_of
from bandwise.cube.quantities import is_standardized
from bandwise.errors import InputError
from bandwise.resampling.curves import Flags, Positions

_LOADED_BYTES = 2**31
_VALUES_PER_BATCH = 2**22


class Cutter:
    """Patches as float32 (sample, band, y, x), filled where a value is missing or off the scene.

    The fill is that of the checkpoint for a prepared cube, and otherwise 0.
    """

    def __init__(self, scenes: Scenes, samples: pd.DataFrame) -> None:
        cubes = loaded(aligned_scenes(scenes, samples))
        first = next(iter(cubes.values()))
        self.size = patch_size(samples)
        self.sensor = sensor_of(first)
        self.wavelengths_um: list[float] = (self.sensor.centres_nm / 1000).tolist()
        self._fill = np.zeros(len(self.sensor), np.float32)
        self._meaning = Meaning.of(first) if is_prepared(first) else None
        if is_prepared(first):
            self._fill[:] = first["model_fill"].values
            # This also refuses bands, values or a size that the checkpoint cannot take.
            told, *_ = (cube.spectral.patches(self.size) for cube in cubes.values())
            if told.wavelength_unit == "um":
                self.wavelengths_um = told.wavelengths
        self._flagged = [~cube.valid.values for cube in cubes.values()]
        self._data = [cube.data for cube in cubes.values()]
        scene = pd.Index(list(cubes)).get_indexer(pd.Index(samples.scene))
        self._corners = np.column_stack([scene, samples[["row", "column"]] - self.size // 2])

    def __len__(self) -> int:
        return len(self._corners)

    def cut(self, rows: Positions) -> tuple[NDArray[np.float32], Flags]:
        """These samples' patches, and as (sample, y, x) where they hold no filled value."""
        size, corners = self.size, self._corners[rows].tolist()
        windows = [
            self._data[scene][:, max(top, 0) : top + size, max(left, 0) : left + size]
            for scene, top, left in corners
        ]
        if any(is_dask_collection(data) for data in self._data):
            windows = compute(*windows)
        pixels = np.full((len(corners), len(self.sensor), size, size), np.nan, np.float32)
        for patch, window, (_, top, left) in zip(pixels, windows, corners, strict=True):
            inside = patch[:, max(-top, 0) :, max(-left, 0) :]
            inside[:, : window.shape[1], : window.shape[2]] = window
        if self._meaning is not None:
            blank_out_fill(pixels.swapaxes(0, 1), self._meaning, int(self._flagged[0].argmin()))
        missing = ~np.isfinite(pixels)
        np.copyto(pixels, self._fill[:, None, None], where=missing)
        missing[np.array([self._flagged[corner[0]] for corner in corners])] = False
        return pixels, np.asarray(~missing.any(axis=1))

    def batches(self, rows: Positions) -> Iterator[tuple[NDArray[np.float32], Flags]]:
        """:meth:`cut` in parts of bounded size."""
        step = max(1, _VALUES_PER_BATCH // (len(self.sensor) * self.size**2))
        return (self.cut(rows[start : start + step]) for start in range(0, len(rows), step))


def loaded(cubes: dict[str, xr.DataArray]) -> dict[str, xr.DataArray]:
    """The scenes in memory, unless they are too large."""
    if sum(cube.nbytes for cube in cubes.values()) > _LOADED_BYTES:
        return cubes
    return {name: cube.compute() for name, cube in cubes.items()}


def require_model_input(cube: xr.DataArray, name: str) -> None:
    """Refuse values that are still on their physical scale."""
    if not (is_prepared(cube) or is_standardized(cube)):
        raise InputError(
            f"{name} is not a model's input. Use cube.spectral.prepare(checkpoint), or the "
            "Standardizer that was fitted on the training samples."
        )


def patch_size(samples: pd.DataFrame) -> int:
    """The one size of all the samples' patches."""
    if samples["size"].nunique() != 1:
        raise InputError("The samples' patches differ in size. Make them all with one size=.")
    return int(samples["size"].iloc[0])
