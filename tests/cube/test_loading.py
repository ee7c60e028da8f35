import tracemalloc

import dask
import numpy as np
import pytest
import xarray as xr
from dask.callbacks import Callback
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from tests.synthetic import random_cube, regular

SOURCE, TARGET = regular(400, 800, 5, 8), regular(450, 750, 5, 12)
LOADERS = {
    "values": lambda cube: cube.values,
    "to_numpy": lambda cube: cube.to_numpy(),
    "compute": lambda cube: cube.compute().data,
    "load": lambda cube: cube.load().data,
}


@pytest.fixture(scope="module", params=["a.bsq", "a.bil", "a.bip", "a.tif", "a.nc"])
def saved(request, tmp_path_factory):
    cube = random_cube(SOURCE, (300, 250)).spectral.mask(bands=SOURCE.ids[:2])
    return cube, cube.spectral.save(tmp_path_factory.mktemp("saved") / request.param)


@pytest.mark.parametrize("load", LOADERS.values(), ids=LOADERS)
@pytest.mark.parametrize("resampled", [False, True])
def test_loading_holds_the_result_once(saved, load, resampled):
    expected, path = saved
    cube = bw.open(path, chunks={"y": 7})
    if resampled:
        cube, expected = (each.spectral.resample(TARGET) for each in (cube, expected))
    cube[:, :1].compute()  # compiles
    tracemalloc.start()
    values = load(cube)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(values, expected, atol=1e-6)
    assert peak < 1.6 * values.nbytes


@pytest.mark.parametrize("dims", [("band", "y", "x"), ("x", "band", "y"), ("y", "x", "band")])
@pytest.mark.parametrize("order", "CF")
def test_tiles_in_any_order_land_in_their_place(dims, order):
    cube = random_cube(SOURCE, (40, 50)).transpose(*dims)
    cube = cube.copy(data=np.asarray(cube.values, order=order))
    cloud = xr.DataArray(np.arange(50) % 3 == 0, dims="x")
    lazy, eager = (
        each.spectral.mask(pixels=cloud).spectral.resample(TARGET)
        for each in (cube.chunk(y=17, x=32), cube)
    )
    assert_allclose(lazy.values, eager, atol=1e-6)


def test_compute_leaves_the_cube_lazy_and_shares_nothing(saved):
    cube = bw.open(saved[1])
    cube.compute().values[:] = 7
    assert cube.chunks
    assert_array_equal(cube, saved[0])


def test_the_scheduler_and_callbacks_of_the_user_are_used(saved):
    cube, calls = bw.open(saved[1]), []

    def scheduler(graph, keys, **_):
        calls.append("scheduler")
        return dask.get(graph, keys)

    cube.compute(scheduler=scheduler)
    with dask.config.set(scheduler=scheduler):
        assert_array_equal(cube.values, saved[0])
    with Callback(start=lambda _: calls.append("callback")):
        cube.load()
    assert calls == ["scheduler", "scheduler", "callback"]


def test_units_are_converted_while_reading(saved):
    percent = bw.open(saved[1]).spectral.declare("surface_reflectance", "1").spectral.to("%")
    assert_allclose(percent, 100 * saved[0], rtol=1e-6)
    expected = 100 * saved[0].spectral.resample(TARGET)
    assert_allclose(percent.spectral.resample(TARGET), expected, atol=1e-4)
