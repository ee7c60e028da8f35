"""Cubes and files for the tests of reading and writing."""

import numpy as np
import rasterio
import xarray as xr
from affine import Affine
from rasterio.crs import CRS

from bandwise import Sensor
from bandwise.cube.coords import attach
from bandwise.cube.grid import Grid

UTM = CRS.from_epsg(32633)
TRANSFORM = Affine(30, 0, 380_000, 0, -30, 5_810_000)
RAW = np.arange(3 * 4 * 5, dtype="i2").reshape(3, 4, 5)
AXES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}


def plain_cube(shape=(3, 4, 5), transform=TRANSFORM, dtype="f4"):
    values = np.random.default_rng(0).random(shape).astype(dtype)
    sensor = Sensor.gaussian(np.linspace(450.46, 2400, shape[0]), 5.57, unit="nm")
    coords = Grid(transform.to_gdal(), UTM.to_wkt()).coords(*shape[1:])
    attrs = {"quantity": "surface_reflectance", "units": "1"}
    return attach(xr.DataArray(values, coords, ("band", "y", "x"), attrs=attrs), sensor)


def awkward_cube():
    """One that has everything a cube may have, under names that a header would trip over."""
    grid = np.linspace(500, 600, 4000)
    curve = np.exp(-(((grid - 550) / 20) ** 2)) * np.random.default_rng(1).uniform(0.9, 1, 4000)
    measured = Sensor.tabulated(grid, [curve], unit="nm")
    sensor = Sensor(
        [2200.123456789, measured.centres_nm[0], 800],
        [10.5, np.nan, np.nan],
        responses=[Sensor([1000], [1]).responses[0], *measured.responses],
        ids=["a, {b} = c", " µ  %41;", "<B8A> &amp;"],
        name="my sensor",
    )
    cube = attach(plain_cube(), sensor)
    cube[0, 0, :2] = [np.nan, -9998]
    cube.attrs |= {"note": "a, {b}\n = c;  ü", "count": 3, "gain": 0.1, "odd/key": "", "on": True}
    return cube.rename("my cube").assign_coords(
        valid=("band", [True, True, False]),
        coverage=("band", [1, 0.1 + 0.2, np.nan]),
        status=("band", np.array(["copied", "", "unavailable"], object)),
        norm_mean=("band", np.array([0.1, 0.2, 0.3], "f4"), {"units": "1"}),
        Detector=("band", [1, 2, 2]),
        pixel_valid=(("y", "x"), np.arange(20).reshape(4, 5) % 7 != 3),
        elevation=(("y", "x"), np.arange(20.0).reshape(4, 5)),
        time=np.datetime64("2024-05-06T07:08:09.123", "ns"),
        site="Potsdam, DE",
    )


def write_envi(folder, text="", raw=RAW, interleave="bsq", name="scene.img", offset=0):
    """An ENVI pair made by hand. Later keys in ``text`` replace earlier ones."""
    code = {"u1": 1, "i2": 2, "f4": 4, "f8": 5, "u2": 12}[raw.dtype.str[1:]]
    bands, lines, samples = raw.shape
    (folder / name).write_bytes(bytes(offset) + raw.transpose(AXES[interleave]).tobytes())
    header = (folder / name).with_suffix(".hdr")
    header.write_text(
        f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ndata type = {code}\n"
        f"interleave = {interleave}\nbyte order = {int(raw.dtype.byteorder == '>')}\n"
        f"header offset = {offset}\nwavelength = {{{', '.join(map(str, centres(bands)))}}}\n{text}"
    )
    return header


def centres(count):
    return [500 + 100 * band for band in range(count)]


def write_tiff(path, raw=RAW, describe=None, **profile):
    """A GeoTIFF made by rasterio. ``describe(dataset)`` adds its metadata."""
    count, height, width = raw.shape
    profile = {"crs": UTM, "transform": TRANSFORM, "dtype": raw.dtype, **profile}
    with rasterio.open(path, "w", "GTiff", width, height, count, **profile) as dataset:
        dataset.write(raw)
        (describe or tag_wavelengths)(dataset)
    return path


def tag_wavelengths(dataset):
    for band, centre in enumerate(centres(dataset.count), 1):
        dataset.update_tags(band, wavelength=centre, wavelength_units="nm")
