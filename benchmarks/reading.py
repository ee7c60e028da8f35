"""The cost of reading and writing through bandwise, against each format's own library.

Run from the checkout: python -m benchmarks.reading [--side 1000] [--only WORD]
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
import rasterio
import xarray as xr
import zarr
from affine import Affine

import bandwise as bw
from bandwise.cube.coords import attach
from bandwise.cube.grid import Grid
from bandwise.io.saving import save
from benchmarks.timing import best_of, emptied

BANDS = 285
ROUNDS = 3
CENTRES = np.linspace(381, 2493, BANDS)
GRID = {"crs": "EPSG:32633", "transform": Affine(30, 0, 380_000, 0, -30, 5_810_000)}
TILES = {"tiled": True, "blockxsize": 256, "blockysize": 256}
DEFLATE = {"compress": "deflate", "predictor": 2, "zlevel": 1, "num_threads": "all_cpus"}


def scene(side):
    """Reflectance × 10000: a smooth spectrum, brighter in some pixels, with noise."""
    random = np.random.default_rng(0)
    brightness = random.uniform(0.5, 1.5, (side, side)).astype("f4")
    noise = random.normal(0, 15, (side + BANDS, side)).astype("f4")
    levels = (2500 + 1500 * np.sin(CENTRES / 300)).astype("f4")
    return np.array(
        [(v * brightness + noise[b : b + side]).astype("i2") for b, v in enumerate(levels)]
    )


def geotiff(folder, raw, **profile):
    path = folder / "scene.tif"
    with rasterio.open(
        path, "w", "GTiff", *raw.shape[::-1], dtype=raw.dtype, **GRID, **profile
    ) as f:
        f.write(raw)
        f.scales = [1e-4] * len(raw)
        for band, centre in enumerate(CENTRES[: len(raw)], 1):
            f.update_tags(band, wavelength=centre, fwhm=8.5, wavelength_units="nm")

    def read():
        with rasterio.open(path) as dataset:
            return dataset.read()

    return path, read


def envi(folder, raw, interleave):
    path = folder / "scene.img"
    axes = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}[interleave]
    np.ascontiguousarray(raw.transpose(axes), "f4").tofile(path)
    path.with_suffix(".hdr").write_text(
        f"ENVI\nbands = {BANDS}\nlines = {raw.shape[1]}\nsamples = {raw.shape[2]}\ndata type = 4\n"
        f"interleave = {interleave}\nwavelength = {{{', '.join(map(str, CENTRES))}}}\n"
    )
    return path, partial(np.fromfile, path, "f4")


def dataset_of(raw):
    wavelength = xr.Variable("wavelength", CENTRES[: len(raw)], {"units": "nm"})
    return xr.Dataset({"reflectance": (("wavelength", "y", "x"), raw)}, {"wavelength": wavelength})


def netcdf(folder, raw, dtype="f4", **encoding):
    path = folder / "scene.nc"
    dataset_of(raw.astype(dtype, copy=False)).to_netcdf(path, encoding={"reflectance": encoding})

    def read():
        with netCDF4.Dataset(path) as dataset:
            dataset.set_auto_maskandscale(False)
            return dataset["reflectance"][:]

    return path, read


def zarr_group(folder, raw):
    path = folder / "scene.zarr"
    dataset_of(raw).to_zarr(path, zarr_format=2, mode="w")
    return path, lambda: zarr.open_group(path)["reflectance"][:]


READS: dict[str, Callable] = {
    "GeoTIFF int16, band, strips": partial(geotiff, interleave="band"),
    "GeoTIFF int16, pixel, strips": partial(geotiff, interleave="pixel"),
    "GeoTIFF int16, band, tiles": partial(geotiff, interleave="band", **TILES),
    "GeoTIFF int16, pixel, tiles": partial(geotiff, interleave="pixel", **TILES),
    "GeoTIFF int16, band, strips, deflate": partial(geotiff, interleave="band", **DEFLATE),
    "GeoTIFF int16, pixel, tiles, deflate": partial(
        geotiff, interleave="pixel", **TILES, **DEFLATE
    ),
    **{f"ENVI float32, {name}": partial(envi, interleave=name) for name in ("bsq", "bil", "bip")},
    "NetCDF float32": netcdf,
    "NetCDF int16, deflate": partial(netcdf, dtype="i2", zlib=True, complevel=1),
    "Zarr int16": zarr_group,
}
# The name and options for bandwise, and the same output from the library.
WRITES = {
    "GeoTIFF": ("a.tif", None, partial(geotiff, interleave="band")),
    "GeoTIFF, deflate": (
        "a.tif",
        True,
        partial(geotiff, interleave="band", **DEFLATE | {"predictor": 3}),
    ),
    "ENVI": ("a.hdr", None, lambda folder, values: values.tofile(folder / "scene.img")),
    "NetCDF": ("a.nc", None, netcdf),
    "NetCDF, deflate": ("a.nc", True, partial(netcdf, zlib=True, complevel=1)),
}


def cube_of(values):
    sensor = bw.Sensor.gaussian(CENTRES[: len(values)], 8.5, unit="nm")
    wkt = rasterio.CRS.from_string(GRID["crs"]).to_wkt()
    coords = Grid(GRID["transform"].to_gdal(), wkt).coords(*values.shape[1:])
    return attach(xr.DataArray(values, coords, ("band", "y", "x")), sensor)


def print_read_heading():
    print(f"\n{'Read':38}  open ms  library s  .load() s  ratio  chunks s  ratio")


def time_read(name, path, library_read):
    """One row: opening, loading everything, and decoding chunk by chunk, beside the raw read."""
    jobs = {
        "open": lambda: bw.open(path),
        "library": library_read,
        "load": lambda: bw.open(path).load(),
        "chunks": lambda: bw.open(path).data.map_blocks(first).compute(),
    }
    warm = 1.5 * bw.open(path).nbytes / 1e9
    opening, library, loaded, streamed = best_of(jobs, ROUNDS, patience=6, warm_gb=warm).values()
    print(
        f"{name:38} {opening * 1e3:8.0f} {library:10.2f} {loaded:10.2f} "
        f"{loaded / library:6.2f} {streamed:9.2f} {streamed / library:6.2f}"
    )


def time_reads(folder, raw, only):
    print_read_heading()
    for name, make in READS.items():
        if only in f"read {name}":
            emptied(folder)
            time_read(name, *make(folder, raw))


def first(chunk):
    """Stands for any work that takes one decoded chunk at a time."""
    return chunk[:1, :1, :1].copy()


def time_writes(folder, raw, only):
    print(f"\n{'Write 100 bands of float32':38}  library s  save s  ratio")
    values = raw[:100, :1000, :1000] * np.float32(1e-4)
    for name, (file, compress, write) in WRITES.items():
        if only in f"write {name}":
            cube, path = cube_of(values), folder / file
            jobs = {"library": partial(write, folder, values)}
            jobs["ours"] = partial(save, cube, path, compress=compress)
            library, ours = best_of(jobs, ROUNDS, partial(emptied, folder), warm_gb=1).values()
            print(f"{name:38} {library:10.2f} {ours:7.2f} {ours / library:6.2f}")


def time_small(folder, raw, only):
    print(f"\n{'32 × 32 pixels':38}  open and read {BANDS} bands ms  save 13 bands ms")
    cube = cube_of(raw[:, :32, :32] * np.float32(1e-4))
    for name in ("a.tif", "a.hdr", "a.nc", "a.zarr"):
        if only in f"small {name}":
            job = partial(save, cube[:13], folder / name)
            [saving] = best_of({"save": job}, before=partial(emptied, folder)).values()
            path = save(cube, folder / name, overwrite=True)
            [reading] = best_of({"read": lambda path=path: bw.open(path).values}).values()
            print(f"{name:38} {reading * 1e3:27.1f} {saving * 1e3:17.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1000, help="rows, and columns")
    parser.add_argument("--only", default="", help="a word such as read, write, small or NetCDF")
    arguments = parser.parse_args()
    pixels = scene(arguments.side)
    print(f"{' × '.join(map(str, pixels.shape))}, from the page cache")
    with tempfile.TemporaryDirectory() as scratch:
        for measure in (time_reads, time_writes, time_small):
            measure(Path(scratch), pixels, arguments.only)
