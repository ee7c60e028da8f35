"""Sentinel-2A to Landsat 8 on the USGS vegetation and soil spectra, against the HLS coefficients.

Also times fit and transform at two sizes.
Needs BANDWISE_TEST_DATA. Exits with 1 if the Harmonizer misses its targets.
"""

import os
import re
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import bandwise as bw
from bandwise.adapt import Harmonizer
from benchmarks.spectra import EVERY_NM, mixtures
from benchmarks.timing import best_of

SOURCE, TARGET = bw.sensor("sentinel-2a"), bw.sensor("landsat-8")
SOURCE_BANDS = ["B2", "B3", "B4", "B8A", "B11", "B12"]
TARGET_BANDS = ["B2", "B3", "B4", "B5", "B6", "B7"]
HLS_SLOPES = np.array([0.9778, 1.0053, 0.9765, 0.9983, 0.9987, 1.003])
HLS_OFFSETS = np.array([-0.004, -0.0009, 0.0009, -0.0001, -0.0011, -0.0012])
LIMITS = {"other materials": 1 / 2, "default": 2 / 3}
SNR = 100


def measure(library: xr.DataArray, sensor: bw.Sensor) -> xr.DataArray:
    """Written apart from bandwise's own integrals, so that the truth is independent of them."""
    nm = library.wavelength.values
    curves = np.array([np.interp(nm, r.wavelength_nm, r.values, 0, 0) for r in sensor.responses])
    curves /= curves.sum(axis=1, keepdims=True)
    values = library.fillna(0).values @ curves.T
    values[library.isnull().values @ curves.T > 1e-4] = np.nan
    return xr.DataArray(values, dims=("spectrum", "band")).spectral.attach(sensor)


def accuracy(data: Path, folds: int | None = None) -> pd.DataFrame:
    """The RMSE of each method by band and over all six, and its share of the HLS one.

    Materials are held out one at a time, or in so many ``folds``.
    """
    file = np.load(data / "reference" / "usgs_library.npz")
    library = xr.DataArray(file["reflectance"], dims=("spectrum", "band"))
    library = library.spectral.attach(bw.Sensor.points(file["wavelength_nm"], unit="nm"))
    natural = np.isin(file["group"], ["vegetation", "soil"])
    # A material is the first word of a name, so that all 90 rangeland spectra are one.
    material = pd.factorize(np.array([re.split("[^a-z]", n.lower())[0] for n in file["names"]]))[0]
    fold = material % folds if folds else material
    truth, clean = measure(library, TARGET).sel(band=TARGET_BANDS).values, measure(library, SOURCE)
    tested = natural & np.isfinite(truth + clean.sel(band=SOURCE_BANDS).values).all(axis=1)

    def fitted(rows: np.ndarray) -> Harmonizer:
        return Harmonizer(SOURCE, TARGET).fit(library[rows])

    held_out = np.unique(fold[tested])
    by_fold = {
        "default": [Harmonizer.default(SOURCE, TARGET)] * held_out.size,
        "other materials": [fitted(fold != k) for k in held_out],
        "other vegetation and soil": [fitted(natural & (fold != k)) for k in held_out],
        "no vegetation or soil": [fitted(~natural)] * held_out.size,
    }
    noise = np.random.default_rng(0).normal(size=clean.shape) / SNR
    inputs = {
        "all bands": clean,
        "no B9, B10": clean.drop_sel(band=["B9", "B10"]),
        "six bands": clean.sel(band=SOURCE_BANDS),
        f"SNR {SNR}": clean * (1 + noise),
    }
    rows = {}
    for given, cube in inputs.items():
        results = {"HLS": cube.sel(band=SOURCE_BANDS).values * HLS_SLOPES + HLS_OFFSETS}
        for name, harmonizers in by_fold.items():
            results[name] = np.full(truth.shape, np.nan)
            for k, harmonizer in zip(held_out, harmonizers, strict=True):
                predicted = harmonizer.transform(cube[fold == k])
                results[name][fold == k] = predicted.sel(band=TARGET_BANDS)
        squares = {name: (result - truth)[tested] ** 2 for name, result in results.items()}
        for name, own in squares.items():
            means = [*own.mean(axis=0), own.mean(), own.mean() / squares["HLS"].mean()]
            rows[given, name] = [*np.sqrt(means), len(own)]
    return pd.DataFrame(rows, index=[*TARGET_BANDS, "all", "share of HLS", "spectra"]).T


def time_transform(side: int) -> None:
    values = np.random.default_rng(0).random((len(SOURCE), side, side), np.float32)
    cube = xr.DataArray(values, dims=("band", "y", "x")).spectral.attach(SOURCE)
    bordered = cube.where(cube.x >= 0.15 * side)
    lazy, transform = bordered.chunk(y=500), Harmonizer.default(SOURCE, TARGET).transform
    matrix = np.ones((len(TARGET), len(SOURCE)), np.float32)
    jobs = {
        "dense": lambda: matrix @ values.reshape(len(SOURCE), -1),
        "clean": partial(transform, cube),
        "with a nodata border": partial(transform, bordered),
        "that on dask": lambda: transform(lazy).values,
    }
    best = best_of(jobs)
    dense = best.pop("dense")
    ratios = ", ".join(f"{name} {seconds / dense:.1f}x" for name, seconds in best.items())
    print(f"transform {cube.shape}, over one dense product ({dense:.3f} s): {ratios}")


def time_fit(times: int) -> None:
    pixels = mixtures(bw.sensor("enmap"), 50_000 * times)
    holes = np.random.default_rng(0).random(pixels.shape, np.float32) < 0.001
    libraries = {
        "spectra at 1 nm": mixtures(EVERY_NM, 2000 * times),
        "EnMAP pixels": pixels,
        "EnMAP pixels with 0.1% holes": pixels.where(~holes),
    }
    fit = Harmonizer(SOURCE, TARGET).fit
    for name, seconds in best_of({k: partial(fit, v) for k, v in libraries.items()}, 2).items():
        print(f"fit on {len(libraries[name]):,} {name}: {seconds:.2f} s")


def main() -> int:
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    table = accuracy(Path(os.environ["BANDWISE_TEST_DATA"]))
    print(table.round(5).to_string())
    for side, times in (1000, 1), (3162, 10):
        time_transform(side)
        time_fit(times)
    shares = table.loc["all bands", "share of HLS"]
    return int(not all(shares[name] <= limit for name, limit in LIMITS.items()))


if __name__ == "__main__":
    sys.exit(main())
