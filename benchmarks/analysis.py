"""Uncertainty, evaluation, sweeps and plots beside the resampling that each needs, at two sizes."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

import bandwise as bw
from benchmarks.contracts import opened, write_scene
from benchmarks.spectra import EVERY_NM, mixtures
from benchmarks.timing import best_of

SOURCE, TARGETS = bw.sensor("emit"), ("sentinel-2a", "enmap")


def report(title: str, jobs: dict) -> None:
    """The first job is the floor."""
    best = best_of(jobs, 2)
    print(title)
    for name, seconds in best.items():
        print(f"  {name:36}{seconds:8.3f} s{seconds / next(iter(best.values())):7.1f}x")


def uncertainty(side: int) -> None:
    values = np.random.default_rng(0).random((len(SOURCE), side, side), np.float32)
    cube = xr.DataArray(values, dims=("band", "y", "x")).spectral.attach(SOURCE)
    for target in TARGETS:
        spread = partial(cube.spectral.uncertainty, target)
        jobs = {
            "resample": partial(cube.spectral.resample, target),
            "uncertainty, a deviation per band": partial(spread, 0.01),
            "uncertainty, a deviation per value": partial(spread, cube / 200),
        }
        report(f"{cube.shape} float32 in memory, to {target}", jobs)


def evaluation(count: int) -> None:
    library = mixtures(EVERY_NM, count)
    for target in TARGETS:
        views = [partial(library.spectral.resample, sensor) for sensor in (SOURCE, target)]
        jobs = {
            "resample to both sensors": lambda views=views: [view() for view in views],
            "evaluate four methods": lambda to=target: bw.evaluate(library, SOURCE, to).summary,
        }
        report(f"{count:,} spectra at 1 nm, EMIT to {target}", jobs)


def scene(side: int) -> None:
    def drawn(method: str, *arguments: str):
        ax = Figure().add_subplot()
        getattr(cube.spectral.plot, method)(*arguments, ax=ax)
        ax.figure.savefig(Path(folder) / "figure.png")

    with tempfile.TemporaryDirectory() as folder:
        write_scene(Path(folder) / "scene.tif", side, {})
        cube, target = opened(Path(folder) / "scene.tif"), TARGETS[0]
        sweep = partial(bw.sensitivity, cube, target, shifts=[-1, 1], widths=[0.9, 1.1])
        jobs = {
            "resample": lambda: cube.spectral.resample(target).values,
            "sensitivity, five cases": lambda: sweep().change.values,
            "plot.spectra": partial(drawn, "spectra"),
            "plot.true_colour": partial(drawn, "true_colour"),
            "plot.coverage": partial(drawn, "coverage", target),
            "plot.responses": partial(drawn, "responses", target),
        }
        report(f"{cube.shape} int16 GeoTIFF, to {target}", jobs)


def main() -> None:
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    for job, sizes in {
        uncertainty: (200, 632),
        evaluation: (2000, 20_000),
        scene: (512, 1536),
    }.items():
        for size in sizes:
            job(size)


if __name__ == "__main__":
    main()
