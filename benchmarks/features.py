"""Each feature of the accessor, in memory, lazily from a file and from the command line.

Run from the checkout: python -m benchmarks.features [--sides 64 820 2600] [--only WORD]

The scene has AVIRIS-NG's 425 bands, as int16 ENVI BIL with a nodata corner. At 2600 pixels a side
that is 5.7 GB, and the run takes 18 GB of memory.
"""

import argparse
import gc
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import bandwise as bw
from benchmarks.timing import best_of, header, row

SENSOR = bw.sensor("aviris-ng")
NODATA, SCALE = -9999, 1e-4
TARGET = "landsat-9"
BLOCK_ROWS = 20


def radiance(cube):
    return cube.spectral.declare("radiance", "W m-2 sr-1 um-1", overrule=True)


def cloudy(cube):
    return cube.spectral.mask(pixels=xr.DataArray(np.arange(cube.sizes["x"]) % 9 == 0, dims="x"))


FEATURES = {
    "`resample`": lambda cube: cube.spectral.resample(TARGET),
    "`resample` to EMIT": lambda cube: cube.spectral.resample("emit"),
    "`mask`, `resample`": lambda cube: cloudy(cube).spectral.resample(TARGET),
    "`isel`, `resample`": lambda cube: cube.isel(
        band=slice(5, -5), x=slice(1, None)
    ).spectral.resample(TARGET),
    "`coverage`": lambda cube: cube.spectral.coverage(TARGET),
    "`uncertainty`, per band": lambda cube: cube.spectral.uncertainty(TARGET, 0.005),
    "`uncertainty`, per value": lambda cube: cube.spectral.uncertainty(TARGET, cube),
    "`mask`": cloudy,
    "`to`": lambda cube: cube.spectral.to("%"),
    "`standardize`": lambda cube: cube.spectral.standardize(0.2, 0.1, clip=(0, 1)),
    "`toa_reflectance`": lambda cube: radiance(cube).spectral.toa_reflectance(
        sun_zenith=30, date="2022-07-24"
    ),
}
COMMANDS = {
    "info": [],
    "plan": ["--to", TARGET],
    "check": ["--checkpoint", "dofa"],
    "convert": ["--to", TARGET, "--overwrite", "-o", "out"],
}


def write_scene(folder: Path, side: int) -> Path:
    random = np.random.default_rng(0)
    levels = 2500 + 1500 * np.sin(SENSOR.centres_nm / 300)
    block = (levels[:, None] * random.uniform(0.5, 1.5, (BLOCK_ROWS, 1, side))).astype("i2")
    with (folder / "scene.bil").open("wb") as file:
        for y in range(side):
            line = block[y % BLOCK_ROWS].copy()
            line[:, : max(side * 2 // 5 - y, 0)] = NODATA
            line.tofile(file)
    lists = {"wavelength": SENSOR.centres_nm, "fwhm": SENSOR.fwhm_nm}
    (folder / "scene.hdr").write_text(
        f"ENVI\nbands = {len(SENSOR)}\nlines = {side}\nsamples = {side}\ndata type = 2\n"
        f"interleave = bil\nwavelength units = nm\ndata ignore value = {NODATA}\n"
        f"reflectance scale factor = {1 / SCALE}\n"
        + "".join(f"{key} = {{{', '.join(map(str, v))}}}\n" for key, v in lists.items())
    )
    return folder / "scene.bil"


def declared(cube):
    return cube.spectral.declare("surface_reflectance", "1")


def streamed(feature, path):
    """Every chunk is made, and none is kept."""
    feature(declared(bw.open(path))).data.map_blocks(lambda a: a[:1, :1, :1].copy()).compute()


def read_through(path):
    with path.open("rb") as file:
        while np.fromfile(file, "i2", 2**25).size:
            pass


def peak_mb(job) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def measure(folder: Path, side: int, only: str) -> dict[str, dict[str, float]]:
    """Seconds by interface and job, and the peak MB of the lazy ones."""
    path, rounds = write_scene(folder, side), 5 if side < 1000 else 2
    features = {name: feature for name, feature in FEATURES.items() if only in name}
    lazy = {name: partial(streamed, feature, path) for name, feature in features.items()}
    found = {"peak": {name: peak_mb(job) for name, job in lazy.items()}}
    found["file"] = best_of({"floor": partial(read_through, path), **lazy}, rounds)

    run = partial(subprocess.run, cwd=folder, capture_output=True)
    commands = {
        f"`{name}`": partial(run, [sys.executable, "-m", "bandwise_command", name, path, *flags])
        for name, flags in COMMANDS.items()
        if only in f"`{name}`"
    }
    floor = partial(run, [sys.executable, "-c", "import xarray, dask.array, pint"])
    found["command"] = best_of({"floor": floor, **commands}, 2)
    shutil.rmtree(folder / "out", ignore_errors=True)

    numbers = np.fromfile(path, "i2").reshape(side, len(SENSOR), side)
    path.unlink()
    attrs = {"scale_factor": SCALE, "_FillValue": NODATA}
    cube = declared(xr.DataArray(numbers, dims=("y", "band", "x"), attrs=attrs))
    cube = cube.spectral.attach(SENSOR)
    jobs = {name: lambda f=feature: f(cube).values for name, feature in features.items()}
    # xarray's accessors hold their arrays in cycles, which only a collection frees.
    found["memory"] = best_of(
        {"floor": partial(numbers.astype, "f4"), **jobs},
        rounds,
        gc.collect,
        warm_gb=2 * numbers.nbytes / 1e9,
    )
    return found


TABLES = {
    "memory": "in memory, s (floor: `astype(float32)`)",
    "file": "from the file, s (floor: reading it)",
    "peak": "from the file, peak MB",
    "command": "command, s (floor: importing xarray, dask and pint)",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[64, 820, 2600])
    parser.add_argument("--only", default="", help="part of a feature's name")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    with tempfile.TemporaryDirectory() as scratch:
        results = [measure(Path(scratch), side, arguments.only) for side in arguments.sides]
    for table, title in TABLES.items():
        header(title, *(f"{side}²" for side in arguments.sides))
        for name in results[0][table]:
            print(row(name, *(f"{result[table][name]:.3g}" for result in results)))
