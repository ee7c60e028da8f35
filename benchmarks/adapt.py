"""Samples and splits, and the fitted steps against scikit-learn's, at two sizes.

Exits with 1 if a step's fit is slower than scikit-learn's on the larger.
"""

import sys
import warnings
from functools import partial

import numpy as np
import rioxarray  # noqa: F401
import xarray as xr
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

import bandwise as bw
from bandwise import adapt
from benchmarks.spectra import mixtures
from benchmarks.timing import best_of

SOURCE = bw.sensor("emit")


def splits(side: int) -> dict[str, float]:
    along = 30.0 * np.arange(side)
    cube = xr.DataArray(np.zeros((2, side, side)), {"y": -along, "x": along}, ("band", "y", "x"))
    cube = cube.spectral.attach(SOURCE.select(SOURCE.ids[:2])).rio.write_crs(32633)
    row, column = np.indices((side, side)) * 5 // side
    table = partial(adapt.samples, cube, row, size=5, site=5 * row + column)
    samples, blocks = table(), {"block": 1500, "buffer": 60}
    jobs = {
        "samples": table,
        "spectra": partial(adapt.spectra, cube, samples),
        "Split by block": partial(adapt.Split.by, samples, "block", **blocks),
        "Split by site": partial(adapt.Split.by, samples, "site", buffer=60),
        "Folds": partial(adapt.Folds, samples, "block", **blocks),
    }
    return best_of(jobs, 1)


def steps(count: int) -> float:
    """A spectrum in each row is the order that suits scikit-learn best."""
    cube = mixtures(SOURCE, count)
    rows, lazy, ratios = cube.values, cube.chunk(spectrum=50_000), []
    print(f"\n{count:,} spectra of {len(SOURCE)} float32 bands, in seconds")
    print(f"{'':24}{'memory':>8}{'dask':>8}{'sklearn':>8}{'faster':>8}")
    for ours, theirs in (
        (adapt.Standardizer(), StandardScaler()),
        (adapt.Imputer(), SimpleImputer()),
        (adapt.PCA(10), PCA(10)),
        (adapt.ReviewFlag(), None),
    ):
        fit = {"memory": partial(ours.fit, cube), "dask": partial(ours.fit, lazy)}
        transform = {
            "memory": partial(ours.transform, cube),
            "dask": lambda step=ours: step.transform(lazy).values,
        }
        for name, jobs in {"fit": fit, "transform": transform}.items():
            if theirs:
                jobs["sklearn"] = partial(getattr(theirs, name), rows)
            best = best_of(jobs, 2)
            ratio = best.get("sklearn", np.nan) / best["memory"]
            ratios += [ratio] if theirs and name == "fit" else []
            times = "".join(f"{seconds:8.3f}" for seconds in best.values())
            print(f"{type(ours).__name__ + '.' + name:24}{times}" + f"{ratio:7.1f}x" * bool(theirs))
    components(cube)
    return min(ratios)


def components(cube: xr.DataArray) -> None:
    """scikit-learn does not centre before it multiplies, which costs accuracy in float32."""
    rows = cube.values
    exact = np.linalg.eigvalsh(np.cov(rows.T))[::-1]
    fits = {
        "bandwise": lambda: adapt.PCA(10).fit(cube).statistics["explained"],
        "sklearn": lambda: PCA(10).fit(rows).explained_variance_ratio_,
        "sklearn in float64": lambda: PCA(10).fit(rows.astype(float)).explained_variance_ratio_,
    }
    best = best_of(fits | {"floor": lambda: rows.T @ rows}, 2)
    print(f"PCA.fit, beside the covariance's matrix product alone ({best['floor']:.3f} s):")
    for name, fit in fits.items():
        error = np.abs(fit() / (exact / exact.sum())[:10] - 1).max()
        print(f"  {name:22}{best[name]:8.3f}, explained variance right to {error:.0e}")


def main() -> int:
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    small, large = splits(316), splits(1000)
    print(f"{'samples, in seconds':24}{'100,000':>10}{'1,000,000':>10}")
    for name in small:
        print(f"{name:24}{small[name]:10.2f}{large[name]:10.2f}")
    steps(50_000)
    return int(steps(500_000) < 1)


if __name__ == "__main__":
    sys.exit(main())
