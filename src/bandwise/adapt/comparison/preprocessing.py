"""All that is done to scenes before a classifier sees them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bandwise.adapt import storage
from bandwise.adapt.cutting import loaded
from bandwise.adapt.sample_table import spectra
from bandwise.adapt.scenes import Scenes, aligned_scenes, by_name
from bandwise.adapt.steps import ReviewFlag, Standardizer
from bandwise.catalogue import checkpoints
from bandwise.contracts.patches import is_prepared
from bandwise.contracts.prepare import prepare
from bandwise.cube.coords import BAND
from bandwise.cube.plan import valid_rows
from bandwise.errors import InputError
from bandwise.resampling.curves import Flags


@dataclass(frozen=True, eq=False)
class Preprocessing:
    """``prepare`` for a checkpoint, or else standardising; and which pixels get no answer."""

    checkpoint: str | None
    standardizer: Standardizer | None
    review: ReviewFlag | None

    def apply(self, scenes: Scenes, samples: pd.DataFrame) -> dict[str, xr.DataArray]:
        """The samples' scenes as the classifier takes them."""
        needed = set(samples.scene.unique())
        cubes = {n: cube for n, cube in by_name(scenes).items() if n in needed} or by_name(scenes)
        for name, cube in cubes.items():
            if self.standardizer is not None:
                cubes[name] = self.standardizer.transform(cube)
            elif self.checkpoint is not None:
                cubes[name] = _prepared(cube, name, self.checkpoint)
        return loaded(aligned_scenes(cubes, samples))

    def answerable(self, cubes: dict[str, xr.DataArray], samples: pd.DataFrame) -> Flags:
        """For what :meth:`apply` gave: the samples that are complete, and not for review."""
        pixels = own_pixels(cubes, samples)
        if self.review is None:
            return np.asarray(np.isfinite(pixels.values).all(axis=1))
        return np.asarray(~self.review.transform(pixels).values)

    def record(self) -> storage.Record:
        steps = {"standardizer": self.standardizer, "review": self.review}
        return {"checkpoint": self.checkpoint} | {k: v and v.record() for k, v in steps.items()}

    @classmethod
    def from_record(cls, record: storage.Record) -> "Preprocessing":
        return cls(
            record["checkpoint"],
            record["standardizer"] and Standardizer.from_record(record["standardizer"]),
            record["review"] and ReviewFlag.from_record(record["review"]),
        )


def _prepared(cube: xr.DataArray, name: str, checkpoint: str) -> xr.DataArray:
    if not is_prepared(cube):
        return prepare(cube, checkpoint)
    if (own := cube.attrs.get("checkpoint")) != checkpoints.load(checkpoint).name:
        raise InputError(f"{name} is prepared for {own}, not {checkpoint}. Give it unprepared.")
    return cube


def own_pixels(cubes: dict[str, xr.DataArray], samples: pd.DataFrame) -> xr.DataArray:
    """The samples' spectra in memory. A checkpoint's bands that are only filled are left out."""
    pixels = spectra(cubes, samples)
    if is_prepared(next(iter(cubes.values()))):
        pixels = pixels.isel({BAND: valid_everywhere(cubes)})
    return pixels.compute()


def valid_everywhere(cubes: dict[str, xr.DataArray]) -> Flags:
    """The bands that no scene flags."""
    return np.asarray(np.concatenate([valid_rows(cube) for cube in cubes.values()]).all(axis=0))
