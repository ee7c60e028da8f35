"""The cost of opening and reading mission products, against each file's own library.

Run from the checkout: python -m benchmarks.missions [--only WORD]
"""

import argparse
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import rasterio

import bandwise as bw
from bandwise.cube.ortho import orthorectify
from bandwise.io import missions
from benchmarks.reading import ROUNDS, first, print_read_heading, time_read
from benchmarks.timing import best_of
from tests.io.cubes import write_tiff
from tests.io.missions import products

PRODUCTS = {
    "EMIT": partial(products.emit, shape=(285, 1280, 1242), centres=np.linspace(381, 2493, 285)),
    "EnMAP": partial(products.enmap, shape=(224, 1200, 1128)),
    "PRISMA": partial(products.prisma, shape=(234, 1200, 1200)),
    "PACE": partial(products.pace, shape=(172, 300, 1272)),
    "NEON": partial(products.neon, shape=(426, 336, 500)),
    "Tanager": partial(products.tanager, shape=(426, 200, 700)),
    "Landsat": partial(products.landsat, shape=(7, 3000, 3000)),
    "Sentinel-2": partial(products.sentinel2, side=1098),
}


def library_read(path):
    """The stored numbers of the cube, and nothing else."""
    if path.is_file() and h5py.is_hdf5(path):
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            cubes = [n for n in names if getattr(file[n], "ndim", 0) == 3 and "ERR" not in n]
            return [file[name][()] for name in cubes]
    arrays = []
    for file in missions.files_of(path):
        if any(word in file.name for word in ("SPECTRAL", "_B")) and "B02_20m" not in file.name:
            with rasterio.open(file) as dataset:
                arrays.append(dataset.read())
    return arrays


def time_ortho(path):
    swath = bw.open(path)
    for name, cube in {"285 bands": swath, "13 bands": swath.spectral.resample("S2A")}.items():

        def run(cube=cube):
            orthorectify(cube).data.map_blocks(first).compute()

        [seconds] = best_of({name: run}, ROUNDS).values()
        tracemalloc.start()
        run()
        peak, size = tracemalloc.get_traced_memory()[1], orthorectify(cube).nbytes
        tracemalloc.stop()
        print(
            f"  orthorectify {name}: {seconds:.2f} s, {peak >> 20} MB for a map of {size >> 20} MB"
        )


def time_recognisers(folder):
    tiff = write_tiff(folder / "scene.tif")
    netcdf = bw.open(tiff).spectral.save(folder / "scene.nc")
    jobs = {"name": partial(missions.read_product, tiff)}
    jobs["content"] = partial(missions.read_hdf5_product, netcdf)
    by_name, by_content = best_of(jobs).values()
    print(f"Another file: {by_name * 1e3:.2f} ms, and {by_content * 1e3:.2f} ms more if it is HDF5")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="part of a mission's name")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as scratch:
        time_recognisers(Path(scratch))
    print_read_heading()
    for name, make in PRODUCTS.items():
        if only in name:
            with tempfile.TemporaryDirectory() as scratch:
                path = make(Path(scratch)).path
                time_read(name, path, partial(library_read, path))
                if name == "EMIT":
                    time_ortho(path)
