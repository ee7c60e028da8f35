import numpy as np
import pyproj
import pytest
import xarray as xr
from affine import Affine

import bandwise as bw
from bandwise.cube.folding import as_lazy
from bandwise.cube.ortho import orthorectify
from bandwise.pipelines import Pipeline, reproject
from tests.io.missions.products import emit
from tests.pipelines.scenes import UTM, counted, placed, ramp, reflectance
from tests.synthetic import cube_of, regular

METHODS = ["nearest", "bilinear", "cubic", "average"]
TURNED = Affine(24, 18, 300_000, 18, -24, 5_800_020)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(reproject, "_TILE_BYTES", 2**14)


@pytest.mark.parametrize("transform", [UTM, TURNED], ids=["north up", "rotated"])
@pytest.mark.parametrize(
    ("method", "metres"), [("nearest", 25), ("bilinear", 30 / 8), ("average", 15)]
)
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3413"])
def test_each_value_lands_where_proj_puts_it(crs, method, metres, transform):
    """GDAL places to an eighth of a pixel, and averages over an upright box."""
    result = Pipeline().reproject(crs, method=method)(ramp((50, 70), transform))
    backwards = pyproj.Transformer.from_crs(crs, "EPSG:32633", always_xy=True)
    x, y = backwards.transform(*np.meshgrid(result.x, result.y))
    a, b, c, d, e, f = (~transform)[:6]
    column, row = a * x + b * y + c, d * x + e * y + f
    within = np.minimum.reduce([column, 70 - column, row, 50 - row])
    assert (within > 3).sum() > 1000
    assert np.abs(result.values - [x, y])[:, within > 3].max() < metres
    assert np.isnan(result.values[:, within < -2]).all()
    assert result.rio.crs == crs


def test_tiles_give_what_rioxarray_gives_for_the_whole():
    cube = placed(reflectance((60, 70), regular(500, 540)))
    whole = cube.rio.reproject("EPSG:32632")
    result = Pipeline().reproject("EPSG:32632")(cube)
    assert result.rio.transform().almost_equals(whole.rio.transform())
    assert np.isclose(result.values, whole.values, equal_nan=True).mean() > 0.999


@pytest.mark.parametrize("method", METHODS)
def test_masks_and_band_metadata_survive(method, tmp_path):
    clouds = np.zeros((40, 50), bool)
    clouds[10:20, 15:30] = True
    cube = placed(reflectance((40, 50))).spectral.resample(
        bw.sensor("S2A").select(["B2", "B4", "B8"])
    )
    cube = cube.where(~xr.DataArray(clouds, dims=("y", "x")), 1000)
    cube = cube.assign_coords(elevation=(("y", "x"), np.full((40, 50), 7, "i2")))
    result = Pipeline().mask(bands="B4", pixels=clouds).reproject(4326, method=method)(cube)
    assert result.spectral.sensor == cube.spectral.sensor
    assert result.valid.values.tolist() == [True, False, True]
    assert result.status.values.tolist() == cube.status.values.tolist()
    assert result.max() < 1 and result.sel(band="B4").isnull().all()
    assert result.pixel_valid.dtype == bool and result.pixel_valid.chunks is None
    assert 0.6 < result.pixel_valid.mean() < 1 - clouds.mean()
    np.testing.assert_array_equal(result.pixel_valid, result.sel(band="B2").notnull())
    assert result.elevation.min() == result.elevation.max() == 7
    again = bw.open(result.spectral.save(tmp_path / "out.nc"))
    np.testing.assert_array_equal(again.pixel_valid, result.pixel_valid)


def test_a_coarser_pixel_is_the_mean_of_its_own_and_missing_if_one_is():
    cube = placed(reflectance((80, 120), regular(500, 520)))
    cube[1, 3, 5] = np.nan
    result = Pipeline().reproject(resolution=60, method="average")(cube)
    np.testing.assert_allclose(result, cube.values.reshape(3, 40, 2, 60, 2).mean((2, 4)), atol=1e-6)


def test_a_stack_keeps_its_order_of_dimensions():
    cube = placed(reflectance((9, 12), regular(500, 520)))
    stack = xr.concat([cube, cube * 2], "time").transpose("y", "time", "x", "band")
    result = Pipeline().reproject(resolution=30)(stack)
    assert result.dims == stack.dims
    np.testing.assert_array_equal(result, stack)


def test_a_part_of_the_result_reads_a_part_of_the_scene_and_the_whole_reads_it_once():
    cube, store = counted(placed(reflectance((200, 60), regular(500, 540))), rows=10)
    result = Pipeline().reproject("EPSG:32632")(cube)
    result[:, 100, 30].compute()
    assert 0 < store.times_read().mean() < 0.3
    store.reads.clear()
    result.compute()
    assert (store.times_read() == 1).all()


def test_a_swath_is_placed_by_its_lookup_table(tmp_path):
    emit(tmp_path)
    swath = bw.open(next(tmp_path.glob("*RFL*")))
    on_map = orthorectify(swath)
    result = Pipeline().reproject("EPSG:4326")(swath)
    assert result.notnull().any()
    np.testing.assert_array_equal(result, on_map)


def test_longitudes_past_180_are_found():
    cube = placed(
        reflectance((30, 30), regular(500, 510)), 4326, Affine(0.01, 0, 200, 0, -0.01, 20)
    )
    assert Pipeline().reproject("EPSG:32604")(cube).notnull().mean() > 0.85


@pytest.mark.parametrize(("crs", "resolution"), [(4326, 30), (32633, 0.0003)])
def test_a_resolution_in_the_wrong_unit_is_a_fault(crs, resolution):
    audit = Pipeline().reproject(crs, resolution=resolution).audit(placed(reflectance()))
    assert "can't be meant" in audit.faults[0]


def test_tiles_hold_whole_tiles_of_a_file(monkeypatch):
    """Otherwise a writer cuts them anew, and memory grows with the scene."""
    monkeypatch.undo()
    scene = cube_of(np.broadcast_to(np.float32(0), (13, 2000, 2000)), regular(500, 620))
    chunks = Pipeline().reproject(4326)(as_lazy(placed(scene))).chunksizes
    assert {size % 256 for dim in "yx" for size in chunks[dim][:-1]} == {0}
