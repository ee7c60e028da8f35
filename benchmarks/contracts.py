"""The time of a check as scenes grow, and the cost of preparing and patches over resampling.

Exits with 1 if a check of an opened or prepared scene takes 0.2 s or more.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin

import bandwise as bw
from benchmarks.timing import best_of

LIMIT_S = 0.2
SIDES = (256, 1024)
LAYOUTS = {
    "plain strips": {},
    "deflate strips": {"compress": "deflate", "zlevel": 1},
    "deflate tiles": {"compress": "deflate", "zlevel": 1, "tiled": True, "interleave": "band"},
}
MODEL = "dofa-enmap"
# As a scene's own table: with the catalogue's name, the bands where detectors overlap are flagged.
ENMAP = bw.sensor("enmap")
BANDS = bw.Sensor.gaussian(ENMAP.centres_nm, ENMAP.fwhm_nm, unit="nm")


def write_scene(path: Path, side: int, layout: dict) -> None:
    """EnMAP's 224 bands as noisy int16."""
    rows = np.random.default_rng(0).normal(2000, 60, (224, 256, side)).astype("int16")
    grid = {"crs": "EPSG:32633", "transform": from_origin(0, 0, 30, 30)}
    shape = {"width": side, "height": side, "count": 224, "dtype": "int16", "nodata": -32768}
    with rasterio.open(path, "w", num_threads="all_cpus", **shape, **grid, **layout) as file:
        for top in range(0, side, 256):
            file.write(rows, window=((top, top + 256), (0, side)))


def opened(path: Path, **options):
    return bw.open(path, sensor=BANDS, **options).spectral.declare("surface_reflectance", "x10000")


def main() -> int:
    warnings.simplefilter("ignore", bw.BandwiseWarning)
    slowest, lines = 0.0, []
    print(f"{'check, in ms':<24}{'opened':>10}{'prepared':>10}{'one chunk':>10}{'cube * 2':>10}")
    for name, layout in LAYOUTS.items():
        for side in SIDES if layout else (*SIDES, 2048):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "scene.tif"
                write_scene(path, side, layout)
                cube = opened(path)
                whole = opened(path, chunks=-1).spectral.prepare(MODEL)
                cubes = (cube, cube.spectral.prepare(MODEL), whole, cube * 2)
                jobs = {str(at): partial(one.spectral.check, MODEL) for at, one in enumerate(cubes)}
                times = list(best_of(jobs, 3).values())
                slowest = max(slowest, *times[:3])
                print(f"{name:<16}{side:>6}² " + "".join(f"{t * 1e3:>10.0f}" for t in times))
                if not layout and side in SIDES:
                    lines += [over_resampling(cube, model) for model in ("prithvi-eo-2", MODEL)]
    print(*lines, first_check(), sep="\n")
    return int(slowest >= LIMIT_S)


def over_resampling(cube, model: str) -> str:
    prepared = cube.spectral.prepare(model)
    jobs = {
        "resample": cube.spectral.resample(prepared.spectral.sensor).compute,
        "prepare": prepared.compute,
        "patches": lambda: sum(1 for _ in prepared.spectral.patches()),
        "16-pixel patches": lambda: sum(1 for _ in prepared.spectral.patches(16)),
    }
    best = best_of(jobs, 3)
    floor = best.pop("resample")
    ratios = ", ".join(f"{name} {seconds / floor:.2f}x" for name, seconds in best.items())
    return f"{model}, {cube.sizes['y']}², over the resampling alone ({floor:.2f} s): {ratios}"


def first_check() -> str:
    code = (
        "import time, bandwise as bw; cube = bw.open(bw.sample('scene.tif')); "
        f"start = time.perf_counter(); cube.spectral.check({MODEL!r}); "
        "print(time.perf_counter() - start)"
    )
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))
    return f"a process's first check: {seconds:.2f} s"


if __name__ == "__main__":
    sys.exit(main())
