"""Resampling 285 × 1000 × 1000 in memory, against one dense float32 product.

The product uses Spectral Python's matrix, made beforehand, and checks nothing. bandwise plans
afresh in every timed call, except where the table says that the plan is cached.
"""

import itertools
import logging
import subprocess
import sys
import timeit
import warnings

import numpy as np
import spectral
import xarray as xr

import bandwise as bw
from benchmarks.timing import best_of

SIDE = 1000
EMIT = bw.sensor("emit")
TARGETS = [bw.sensor("sentinel-2a"), bw.sensor("enmap")]
FIRST_PLAN = """
import time, numpy, xarray, bandwise as bw
cube = xarray.DataArray(numpy.ones(285), dims="band").spectral.attach("emit")
start = time.perf_counter()
cube.spectral.plan({!r})
print(time.perf_counter() - start)
"""
# Each call differs from the last by a hair, so that no cached plan serves it.
UNSEEN_MIN_COVERAGES = (0.995 - 1e-12 * n for n in itertools.count(1))


def as_cube(values: np.ndarray, dims=("band", "y", "x")) -> xr.DataArray:
    packing = {"scale_factor": 1e-4, "_FillValue": -32768} if values.dtype == np.int16 else {}
    return xr.DataArray(values, dims=dims, attrs=packing).spectral.attach(EMIT)


def against_dense(values: np.ndarray, target: bw.Sensor, bands_last: bool) -> str:
    matrix = spectral.BandResampler(
        EMIT.centres_nm, target.centres_nm, EMIT.fwhm_nm, target.fwhm_nm
    ).matrix.astype(np.float32)
    if bands_last:
        values = np.ascontiguousarray(np.moveaxis(values, 0, -1))
    cube = as_cube(values, ("y", "x", "band") if bands_last else ("band", "y", "x"))
    lazy = cube.chunk(y=SIDE // 8)

    def dense():
        floats = values.astype(np.float32, copy=False)
        return (
            floats.reshape(-1, 285) @ matrix.T if bands_last else matrix @ floats.reshape(285, -1)
        )

    def ours(array):
        return array.spectral.resample(target, min_coverage=next(UNSEEN_MIN_COVERAGES)).values

    t = best_of(
        {"dense": dense, "numpy": lambda: ours(cube), "dask": lambda: ours(lazy)}, warm_gb=3
    )
    return (
        f"| {len(target)} | {values.dtype} | {'last' if bands_last else 'first'} | "
        f"{t['dense']:.3f} | {t['numpy']:.3f} | {t['dense'] / t['numpy']:.1f}× | "
        f"{t['dense'] / t['dask']:.1f}× |"
    )


def cost_of_holes(clean: np.ndarray, target: bw.Sensor) -> str:
    border, scattered = clean.copy(), clean.copy()
    border[:, :, : SIDE * 3 // 10] = -9999
    scattered.flat[np.random.default_rng(1).integers(0, clean.size, clean.size // 1000)] = np.nan
    cubes = {"clean": as_cube(clean), "border": as_cube(border), "scattered": as_cube(scattered)}
    t = best_of({name: lambda c=c: c.spectral.resample(target) for name, c in cubes.items()})
    spectrum = cubes["clean"].isel(y=0, x=0)
    one = min(timeit.repeat(lambda: spectrum.spectral.resample(target), number=50)) / 50
    command = [sys.executable, "-c", FIRST_PLAN.format(target.name)]
    first = min(float(subprocess.check_output(command)) for _ in range(3))
    return (
        f"| {len(target)} | {t['clean']:.3f} | {t['border'] / t['clean']:.2f}× | "
        f"{t['scattered'] / t['clean']:.2f}× | {first * 1e3:.0f} ms | {one * 1e3:.2f} ms |"
    )


def main() -> None:
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    logging.getLogger("spectral").setLevel(logging.ERROR)
    floats = np.random.default_rng(0).random((len(EMIT), SIDE, SIDE), dtype=np.float32)
    integers = (floats * 1e4).astype(np.int16)
    print("| target bands | type | bands | dense, s | bandwise, s | faster | faster, on dask |")
    print("|---|---|---|---|---|---|---|")
    for target, values, last in itertools.product(TARGETS, (floats, integers), (False, True)):
        print(against_dense(values, target, last), flush=True)
    print("\n| target bands | clean, s | 30% border | 0.1% NaN | first plan | one spectrum |")
    print("|---|---|---|---|---|---|")
    for target in TARGETS:
        print(cost_of_holes(floats, target), flush=True)


if __name__ == "__main__":
    main()
