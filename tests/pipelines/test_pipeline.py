import pickle
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import bandwise as bw
from bandwise.adapt import Harmonizer
from bandwise.pipelines import Pipeline, PipelineError, function
from tests.pipelines.scenes import FRACTION, counted, placed, reflectance
from tests.synthetic import cube_of, regular

pytestmark = pytest.mark.filterwarnings("ignore::bandwise.BandwiseWarning")

WATER = [(1340, 1450), (1800, 1950)]
MEAN, STD = np.linspace(10, 30, 13), np.linspace(5, 9, 13)


def halve(cube):
    return cube / 2


@pytest.mark.parametrize("lazy", [False, True])
def test_mask_resample_standardize_equals_the_matrix_product(lazy):
    cube, clouds = reflectance(), np.eye(6, 8, dtype=bool)
    weights = cube.spectral.mask(wavelengths=WATER).spectral.plan("sentinel-2a").weights.values
    expected = (np.tensordot(weights, cube.values, 1).T * 100 - MEAN) / STD
    expected = np.where(clouds, np.nan, expected.T)
    pipeline = Pipeline().mask(wavelengths=WATER, pixels=clouds).resample("sentinel-2a")
    pipeline = pickle.loads(pickle.dumps(pipeline.standardize(MEAN, STD, units="%")))
    before = cube.values.copy()
    result = pipeline(cube.chunk(y=4) if lazy else cube)
    assert (result.chunks is not None) == lazy
    np.testing.assert_allclose(result, expected, atol=1e-5)
    np.testing.assert_array_equal(result.pixel_valid, ~clouds)
    np.testing.assert_array_equal(cube, before)
    assert result.status.sel(band="B10") == "unavailable"
    assert (result.quantity, result.norm_units) == ("standardized", "%")


def test_the_input_is_read_once_and_only_where_it_is_needed():
    cube, store = counted(reflectance())
    pipeline = Pipeline().mask(wavelengths=WATER, pixels=np.eye(6, 8)).resample("sentinel-2a")
    result = pipeline.convert("%").standardize(MEAN, STD, units="%")(cube)
    assert not store.reads
    result.compute()
    times = store.times_read().max(axis=(1, 2))
    assert times.max() == 1
    assert not times[(cube.wavelength > 1100) & (cube.wavelength < 1300)].any()


def test_no_step_reads_a_pixel_before_it_is_asked(no_compute):
    cube, store = counted(placed(reflectance()))
    pipeline = (
        Pipeline()
        .mask(pixels=(cube.isel(band=0, drop=True) > 0.5))
        .select(wavelengths=(400, 2400))
        .function(lambda cube: pytest.fail("called"), takes=FRACTION)
        .harmonize("landsat-8")
        .reproject("EPSG:4326", method="bilinear")
        .prepare("prithvi-eo-2")
    )
    with no_compute():
        audit = pipeline.audit(cube)
        pipeline(cube)
    assert audit.ok and not store.reads
    assert audit.stages[-1] == ("prepare", "standardized", "1", 6, 6)


def test_every_fault_is_reported_at_once_and_blames_only_its_own_step():
    pipeline = (
        Pipeline()
        .mask(bands="B99")
        .convert("W m-2 sr-1 um-1")
        .convert("%")
        .function(halve, takes=FRACTION)
        .standardize([1, 2], 1, units="1")
        .resample("landsat-8")
        .select(["B4", "B77"])
        .reproject("EPSG:4326")
        .select("B4")
    )
    audit = pipeline.audit(reflectance())
    assert [int(fault.split()[1]) for fault in audit.faults] == [1, 2, 4, 5, 6, 7, 8]
    assert "takes surface_reflectance in '1', but gets surface_reflectance in '%'" in str(audit)
    assert "B99" in audit._repr_html_() and not audit.ok
    with pytest.raises(PipelineError, match="has 7 faults") as raised:
        pipeline(reflectance())
    assert pickle.loads(pickle.dumps(raised.value)).faults == audit.faults


def test_radiance_is_followed_to_reflectance_but_not_to_the_surface():
    cube = cube_of(np.full((3, 2, 2), 8.0), regular(500, 700, 100))
    cube.attrs["acquisition_time"] = "2022-07-24T10:00:00Z"
    said = ("radiance", "uW cm-2 sr-1 nm-1")
    pipeline = Pipeline().declare(*said).convert("W m-2 sr-1 um-1").toa_reflectance(sun_zenith=30)
    assert [stage[1:3] for stage in pipeline.audit(cube).stages] == [
        ("unknown", "unknown"),
        said,
        ("radiance", "W m-2 sr-1 um-1"),
        ("toa_reflectance", "1"),
    ]
    direct = cube.spectral.declare(*said).spectral.toa_reflectance(sun_zenith=30, date="2022-07-24")
    np.testing.assert_allclose(pipeline(cube), direct, rtol=1e-3)
    assert "toa_reflectance" in pipeline.prepare("prithvi-eo-2").audit(cube).faults[0]
    del cube.attrs["acquisition_time"]
    assert "Give this step a date" in pipeline.audit(cube).faults[0]


def test_select_keeps_the_order_asked_for_and_each_bands_metadata():
    cube = reflectance().spectral.mask(bands="003")
    chosen = Pipeline().select(["005", "003", "001", "100"], wavelengths=(400, 500), valid=True)
    xr.testing.assert_identical(chosen(cube), cube.sel(band=["005", "001"]))
    assert "No band" in Pipeline().select("003", valid=True).audit(cube).faults[0]


def test_statistics_may_be_given_by_band():
    cube = reflectance(sensor=regular(500, 510))
    result = Pipeline().standardize({"002": 0.2, "001": 0.1}, 2, units="1")(cube)
    np.testing.assert_allclose(result.T, (cube.values.T - [0.1, 0.2]) / 2, atol=1e-7)


def test_harmonize_is_the_default_harmonizer():
    cube = reflectance().spectral.resample("sentinel-2a")
    expected = Harmonizer.default("sentinel-2a", "landsat-8").transform(cube)
    xr.testing.assert_identical(Pipeline().harmonize("landsat-8")(cube), expected)


def test_a_prepared_result_passes_a_check_that_reads_little():
    cube, store = counted(reflectance((512, 128)), rows=512)
    pipeline = Pipeline().select(wavelengths=(400, 2400)).convert("%").resample("landsat-8")
    pipeline = pipeline.function(lambda c: c - 1, takes=(FRACTION[0], "%"), per_pixel=True)
    assert pipeline.prepare("prithvi-eo-2")(cube).spectral.check("prithvi-eo-2").ok
    assert store.times_read().mean() < 0.2


def test_a_function_sees_the_whole_scene_unless_it_is_per_pixel():
    cube = reflectance()
    whole = Pipeline().function(lambda c: c - c.min(["y", "x"]), takes=FRACTION)
    expected = cube.values - cube.values.min(axis=(1, 2), keepdims=True)
    np.testing.assert_array_equal(whole(cube.chunk(y=2, band=50)), expected)

    cube = placed(cube)
    chunked = Pipeline().function(
        lambda c: c * 0 + c.y + c.sizes["y"], takes=FRACTION, per_pixel=True
    )
    np.testing.assert_array_equal(chunked(cube.chunk(y=2))[0, :, 0], cube.y + 2)


def test_a_function_neither_changes_the_input_nor_fills_what_is_missing():
    def careless(cube, by):
        cube.values[:] = np.nan_to_num(cube.values) * by
        return cube.values

    cube = reflectance().spectral.mask(bands="002", pixels=np.eye(6, 8))
    before = cube.copy()
    said = {"takes": FRACTION, "gives": (FRACTION[0], "percent"), "arguments": {"by": 100}}
    result = Pipeline().function(careless, **said)(cube)
    np.testing.assert_array_equal(result, before * 100)
    xr.testing.assert_identical(cube, before)
    assert result.units == "%"


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda cube: cube.mean("band"), "a value for each band"),
        (lambda cube: None, "a value for each band"),
        (lambda cube: cube[::-1], "reordered"),
        (lambda cube: cube.values * bw.ureg.percent, "plain numbers"),
        (lambda cube: cube.spectral.to("%"), "returned surface_reflectance in '%'"),
        (lambda cube: cube.spectral.standardize(0.2, 0.1), "returned standardized"),
    ],
)
def test_a_function_must_keep_the_cube_as_it_is(wrong, message):
    with pytest.raises(bw.BandwiseError, match=message):
        Pipeline().function(wrong, takes=FRACTION)(reflectance())


def test_a_function_may_convert_to_what_it_gives():
    to_percent = Pipeline().function(
        lambda cube: cube.spectral.to("percent"), takes=FRACTION, gives=(FRACTION[0], "%")
    )
    np.testing.assert_allclose(to_percent(reflectance()), reflectance() * 100, 1e-6)


def test_a_scene_too_large_to_hand_over_whole_is_a_fault(monkeypatch):
    monkeypatch.setattr(function, "MAX_WHOLE_BYTES", 1000)
    assert "per_pixel" in Pipeline().function(halve, takes=FRACTION).audit(reflectance()).faults[0]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda p: p.mask(), "Say which"),
        (lambda p: p.select(["B1", "B1"]), "twice"),
        (lambda p: p.declare("reflectance"), "no quantity"),
        (lambda p: p.declare("radiance", "%"), "not a unit of radiance"),
        (lambda p: p.resample("sentinel-9"), "sentinel-9"),
        (lambda p: p.convert("precent"), "not a unit"),
        (lambda p: p.standardize(0, 1, units="precent"), "not a unit"),
        (lambda p: p.reproject("EPSG:0"), "not a CRS"),
        (lambda p: p.reproject(4326, method="mode"), "no method"),
        (lambda p: p.standardize(0, 1, units="1", clip=(1, 0)), "lowest"),
        (lambda p: p.function(halve, takes="1"), "quantity and its units"),
        (lambda p: p.function(halve, takes=("radiance", "%")), "not a unit of radiance"),
        (lambda p: p.function(halve, takes=FRACTION, arguments={"by": 1}), "'by'"),
        (lambda p: p.function(halve, takes=FRACTION, gives=("standardized", "1")), "standardize"),
        (lambda p: p("scene.tif"), "bw.open"),
    ],
)
def test_a_step_that_cannot_be_right_is_refused(build, message):
    with pytest.raises(bw.BandwiseError, match=message):
        build(Pipeline())


def test_importing_is_cheap():
    heavy = "{'rasterio', 'pyproj', 'h5py', 'netCDF4', 'numba', 'pydantic'}"
    code = f"import sys, bandwise.pipelines; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
