"""Pipelines beside their floors, and how they and a batch's bookkeeping grow.

Name parts to time only those: file, memory, steps, command, archive. Exits with 1 if mask, resample
and standardise cost more than 1.3 times the resampling alone. The scenes take 6 GB of disk.
"""

import os
import shutil
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import rioxarray  # noqa: F401
from scipy.ndimage import zoom

import bandwise as bw
from bandwise.pipelines import Pipeline
from benchmarks.convert import command
from benchmarks.scenes import LAYOUTS, SIDE, pixels
from benchmarks.timing import best_of, header, row

LIMIT = 1.3
WATER = [(1340, 1450), (1800, 1950)]
TARGETS = {"13 bands": "sentinel-2a", "224 bands": "enmap"}
FRACTION = ("surface_reflectance", "1")
LAYOUT = LAYOUTS["GeoTIFF plain band strips"]
# The side of a patch, and how often it is repeated down and across.
SIZES = {"100 × 100": (100, (1, 1)), "1000 × 1000": (SIDE, (1, 1)), "5000 × 2000": (SIDE, (5, 2))}
YAML = """
format_version: 1
kind: pipeline
steps:
  - declare: {quantity: surface_reflectance, units: 1}
  - mask: {wavelengths: [[1340, 1450], [1800, 1950]]}
  - resample: {target: sentinel-2a}
  - standardize: {mean: 0.2, std: 0.1, units: 1}
"""


def scene(folder: Path, size: str) -> Path:
    """Written once."""
    (side, repeats), path = SIZES[size], folder / size / "scene.tif"
    if not path.exists():
        LAYOUT.write(path.parent, pixels()[:, -side:, -side:], repeats)
        os.sync()
    return path


def opened(folder: Path, size: str):
    return bw.open(scene(folder, size)).spectral.declare(*FRACTION)


def ratios(cube, target: str, clouds: np.ndarray) -> tuple[float, ...]:
    """The seconds of the resampling, then the ratios without and with a cloud mask."""
    count = len(bw.sensor(target))
    mean, std = np.linspace(0.1, 0.3, count), np.linspace(0.05, 0.1, count)
    plain, cloudy = (
        Pipeline()
        .mask(wavelengths=WATER, pixels=mask)
        .resample(target)
        .standardize(mean, std, units="1")
        for mask in (None, clouds)
    )
    # The same bands are flagged beforehand, so that both sides do the same resampling.
    flagged = cube.spectral.mask(wavelengths=WATER).valid
    same = cube.assign_coords(valid=flagged)
    jobs = {
        "alone": lambda: same.spectral.resample(target).values,
        "plain": lambda: plain(cube).values,
        "cloudy": lambda: cloudy(cube).values,
    }
    best = best_of(jobs, 7)
    return best["alone"], best["plain"] / best["alone"], best["cloudy"] / best["alone"]


def over_resampling(folder: Path, place: str) -> float:
    """The worst ratio."""
    clouds = zoom(np.random.default_rng(0).normal(size=(25, 25)), SIDE / 25) > 0.8
    cube, worst = opened(folder, "1000 × 1000"), 0.0
    if place == "memory":
        cube = cube.copy(data=cube.values)
    header(f"from {place} to", "resampling s", "pipeline", "with clouds")
    for name, target in TARGETS.items():
        seconds, *found = ratios(cube, target, clouds)
        worst = max(worst, *found)
        print(row(name, f"{seconds:.3f}", *(f"{ratio:.2f}×" for ratio in found)), flush=True)
    return worst


def doubled(cube):
    return cube * 2


def steps(folder: Path) -> None:
    """From a file to 13 bands in memory, with one more step or with the same done by hand."""
    first = Pipeline().resample("sentinel-2a")
    pairs = {
        "convert": (first.convert("%"), lambda c: c * 100),
        "function": (first.function(doubled, takes=FRACTION), doubled),
        "function per pixel": (first.function(doubled, takes=FRACTION, per_pixel=True), doubled),
        "reproject": (first.reproject(4326), lambda c: c.rio.reproject(4326)),
    }
    header("step", "pixels", "audit s", "pipeline s", "by hand s")
    for size in ("100 × 100", "5000 × 2000"):
        cube = opened(folder, size)
        for name, (pipeline, by_hand) in pairs.items():
            jobs = {
                "audit": partial(pipeline.audit, cube),
                "pipeline": lambda p=pipeline, c=cube: p(c).values,
                "by hand": lambda f=by_hand, c=cube: f(c.spectral.resample("sentinel-2a").load()),
            }
            best = best_of(jobs, 2).values()
            print(row(name, size, *(f"{seconds:.3f}" for seconds in best)), flush=True)


def commands(folder: Path) -> None:
    """From the start of the process, beside bandwise convert."""
    plain, warped = folder / "plain.yaml", folder / "warped.yaml"
    plain.write_text(YAML)
    warped.write_text(YAML + "  - reproject: {crs: 'EPSG:4326'}\n")
    starts = {
        "convert": ("convert", "--to", "sentinel-2a"),
        "run": ("run", plain),
        "run, reprojecting": ("run", warped),
    }
    header("command", "pixels", "seconds", "peak MB")
    for size in ("100 × 100", "5000 × 2000"):
        for name, start in starts.items():
            seconds, peak = command(*start, scene(folder, size), "-o", folder / "out")
            print(row(name, size, f"{seconds:.1f}", f"{peak:.0f}"), flush=True)
            shutil.rmtree(folder / "out")


def archive(folder: Path) -> None:
    """Tiny scenes, so that only the bookkeeping counts."""
    first = LAYOUT.write(folder / "tiny", pixels()[:, -8:, -8:])
    pipeline = Pipeline().declare(*FRACTION).resample("sentinel-2a").convert("%")
    pipeline.run(first, folder / "warm")
    header("scenes", "ms each", "ms each on a rerun")
    for count in (50, 500):
        (inputs := folder / f"{count}").mkdir()
        for number in range(count):
            shutil.copy(first, inputs / f"{number}.tif")
        each = []
        for _ in range(2):
            start = time.perf_counter()
            assert pipeline.run(inputs, inputs / "out").ok
            each.append((time.perf_counter() - start) / count * 1e3)
        print(row(count, *(f"{ms:.1f}" for ms in each)), flush=True)


def main() -> int:
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    parts = {
        "file": partial(over_resampling, place="file"),
        "memory": partial(over_resampling, place="memory"),
        "steps": steps,
        "command": commands,
        "archive": archive,
    }
    with tempfile.TemporaryDirectory() as folder:
        found = [parts[name](Path(folder)) for name in sys.argv[1:] or parts]
    return int(max(filter(None, found), default=0) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
