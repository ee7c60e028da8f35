import dask
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import rioxarray  # noqa: F401
import spectral
import xarray as xr
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

import bandwise as bw
from bandwise import BandwiseError, Sensor
from bandwise.cube.coords import attach, sensor_of
from bandwise.cube.stored import stored_behind
from bandwise.io import geotiff_out, targets
from bandwise.io.opening import open_cube
from bandwise.io.saving import save
from bandwise.resampling.packing import Packing
from tests.io.cubes import TRANSFORM, UTM, awkward_cube, plain_cube

SCENES = ["a.tif", "a.nc", "a.hdr", "a.zarr"]
VARIANTS = [
    *[(name, {}) for name in [*SCENES, "a.bil", "a.bip"]],
    ("a.tif", {"compress": "deflate"}),
    ("a.tif", {"compress": "lzw"}),
    ("a.tif", {"format": "cog"}),
    ("a.nc", {"compress": True}),
    ("a.zarr", {"compress": "none"}),
]
ROTATED = Affine.translation(380_000, 5_810_000) @ Affine.rotation(30) @ Affine.scale(30, -30)


def for_gdal(path):
    return path.with_suffix(".img") if path.suffix == ".hdr" else path


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_everything_survives(tmp_path, name, options):
    cube = awkward_cube()
    assert len(cube.response.values[1]) > 10_000
    path = save(cube, tmp_path / name, **options)
    again = open_cube(path, masked=False)
    xr.testing.assert_identical(again.compute(), cube)
    assert {n: c.dtype.kind for n, c in again.coords.items() if n != "site"} == {
        n: c.dtype.kind for n, c in cube.coords.items() if n != "site"
    }
    assert (again.rio.crs, again.rio.transform()) == (UTM, TRANSFORM)
    np.testing.assert_array_equal(open_cube(path), cube.where(cube.valid & cube.pixel_valid))


@pytest.mark.parametrize(("name", "options"), VARIANTS)
@pytest.mark.parametrize("chunks", [{"y": 50}, {"band": 2, "y": (3, 120, 7), "x": 70}, {"x": 128}])
def test_any_chunks_and_dimension_order(tmp_path, name, options, chunks):
    cube = plain_cube((3, 130, 200))
    seen = []
    lazy = cube.transpose("x", "y", "band").chunk(chunks)
    again = open_cube(save(lazy, tmp_path / name, progress=seen.append, **options))
    assert stored_behind(again.data)
    xr.testing.assert_identical(again.compute(), cube)
    assert seen == sorted(seen) and seen[-1] == 1 and len(seen) > 1


@given(
    st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=3, max_size=3, unique=True)
)
def test_any_text_survives_a_header(tmp_path_factory, texts):
    ids = ["".join(filter(str.isprintable, text)) + str(n) for n, text in enumerate(texts)]
    cube = attach(plain_cube(), Sensor([500, 600, 700], ids=ids)).assign_attrs(note=texts[0])
    cube = cube.assign_coords(remark=("band", np.array(texts, object)))
    for name in ("a.tif", "a.hdr"):
        again = open_cube(save(cube, tmp_path_factory.mktemp("text") / name))
        xr.testing.assert_identical(again, cube)


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("transform", [TRANSFORM, ROTATED, Affine(30, 0, 10, 0, 20, 50)])
def test_a_crop_keeps_its_place(tmp_path, name, transform):
    cube = plain_cube((3, 8, 9), transform).isel(x=slice(2, None, 2), y=slice(1, None, 2))
    expected = transform @ Affine.translation(1.5, 0.5) @ Affine.scale(2)
    path = save(cube, tmp_path / name)
    assert open_cube(path).rio.transform().almost_equals(expected)
    if name != "a.zarr":
        with rasterio.open(for_gdal(path)) as dataset:
            assert dataset.crs == UTM
            # GDAL may turn a NetCDF over, so compare places, not arrays.
            seen = next(dataset.sample([expected @ (1.5, 0.5)]))
            np.testing.assert_array_equal(seen, cube[:, 0, 1])


@pytest.mark.parametrize("name", SCENES)
def test_one_pixel_of_one_band(tmp_path, name):
    cube = plain_cube(dtype="f8")[[1], [2], [3]]
    again = open_cube(save(cube, tmp_path / name))
    np.testing.assert_array_equal(again, cube)
    assert again.rio.transform() == TRANSFORM @ Affine.translation(3, 2)


@pytest.mark.parametrize(("name", "options"), [v for v in VARIANTS if v[0] != "a.zarr"])
def test_gdal_sees_wavelengths_and_grid(tmp_path, name, options):
    cube = awkward_cube()
    with rasterio.open(for_gdal(save(cube, tmp_path / name, **options))) as dataset:
        key = "NETCDF_DIM_wavelength" if name == "a.nc" else "wavelength"
        seen = [float(dataset.tags(band)[key]) for band in dataset.indexes]
        np.testing.assert_allclose(seen, cube.wavelength)
        assert (dataset.crs, dataset.transform) == (UTM, TRANSFORM)
        np.testing.assert_array_equal(dataset.read(), cube)
        assert np.isnan(dataset.nodata)
        if options.get("format") == "cog":
            assert dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"


def test_other_libraries_read_what_is_written(tmp_path):
    cube = plain_cube()
    image = spectral.envi.open(save(cube, tmp_path / "a.hdr"))
    np.testing.assert_array_equal(image.asarray().transpose(2, 0, 1), cube)
    assert image.bands.centers == cube.wavelength.values.tolist()
    for name in ("a.nc", "a.zarr"):
        path = save(cube, tmp_path / name, compress=True)
        with xr.open_dataarray(path, decode_coords="all") as array:
            np.testing.assert_array_equal(array, cube)
            assert sensor_of(array) == sensor_of(cube) and array.rio.crs == UTM


def test_headers_have_short_lines_and_give_the_sensor(tmp_path):
    cube = awkward_cube()
    header = save(cube, tmp_path / "a.hdr")
    assert max(map(len, header.read_text().splitlines())) < 1000
    (tmp_path / "a.img").unlink()
    assert targets.sensor(header) == sensor_of(cube)


def test_labels_follow_bands_that_gdal_picks(tmp_path):
    cube = awkward_cube()
    source = save(cube, tmp_path / "a.tif")
    rasterio.shutil.copy(f"vrt://{source}?bands=2,1&srcwin=1,1,3,2", tmp_path / "b.tif", "GTiff")
    picked = open_cube(tmp_path / "b.tif")
    assert sensor_of(picked) == sensor_of(cube[[1, 0]])
    assert picked.status.values.tolist() == ["", "copied"]
    assert "elevation" not in picked.coords


def test_chunks_are_written_as_they_are_computed(tmp_path):
    computed, ahead = [], []
    cube = plain_cube((3, 100, 5)).chunk(y=1)
    cube = cube.copy(data=cube.data.map_blocks(lambda b: computed.append(1) or b, meta=cube.data))
    with dask.config.set(num_workers=2):
        save(cube, tmp_path / "a.tif", progress=lambda f: ahead.append(len(computed) - f * 100))
    assert len(ahead) == 100 and max(ahead) < 5


def test_bigtiff(tmp_path, monkeypatch):
    monkeypatch.setitem(geotiff_out._WITHOUT_PIXELS, "bigtiff", "yes")
    for count in (1, 2, 3):
        cube = plain_cube((count, 4, 5), dtype="f8")
        path = save(cube, tmp_path / f"{count}.tif", compress=True)
        assert path.read_bytes().startswith(b"II+")
        np.testing.assert_array_equal(open_cube(path), cube)


def time_stack():
    first = plain_cube().assign_coords(valid=("band", [True, False, True]))
    times = xr.DataArray(np.array(["2024-01-01", "2024-02-01"], "M8[ns]"), dims="time")
    return xr.concat([first, plain_cube()], times, coords="different", compat="equals")


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_a_time_stack_with_its_own_bad_bands(tmp_path, name):
    stack = time_stack()
    path = save(stack, tmp_path / name)
    xr.testing.assert_identical(open_cube(path, masked=False).compute(), stack)
    np.testing.assert_array_equal(open_cube(path), stack.where(stack.valid))


@pytest.mark.parametrize("name", ["a.tif", "a.hdr"])
@pytest.mark.parametrize(
    ("cube", "cause"),
    [
        (time_stack(), "dimension time"),
        (plain_cube()[:, 0], "rows and columns"),
        (plain_cube()[:, [0, 1, 3]], "evenly spaced"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, name, cube, cause):
    with pytest.raises(BandwiseError, match=f"{cause}.*NetCDF"):
        save(cube, tmp_path / name)
    assert not list(tmp_path.iterdir())
    np.testing.assert_array_equal(open_cube(save(cube, tmp_path / "a.nc"), masked=False), cube)


def test_plain_to_netcdf_opens(tmp_path):
    cube = awkward_cube().rename(None)
    cube.attrs = {"quantity": "radiance", "units": "W m-2 sr-1 um-1", "sensor": "my sensor"}
    cube.to_netcdf(tmp_path / "a.nc")
    xr.testing.assert_identical(open_cube(tmp_path / "a.nc", masked=False).compute(), cube)


@pytest.mark.parametrize("name", SCENES)
def test_a_foreign_array_is_normalised(tmp_path, name):
    wavelength = xr.Variable("wavelength", [0.5, 0.6], {"units": "um"})
    array = xr.DataArray(
        np.array([[[100, -1]]], "i2"),
        {"wavelength": wavelength},
        ("y", "x", "wavelength"),
        attrs={"scale_factor": 0.01, "_FillValue": -1},
    )
    again = open_cube(save(array, tmp_path / name))
    np.testing.assert_allclose(again.values.ravel(), [1, np.nan])
    assert again.wavelength.values.tolist() == [500, 600]
    assert again.attrs == {"quantity": "unknown", "units": "unknown"}


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_scaled_integers(tmp_path, name, options):
    cube = plain_cube()
    cube[0, 0, 0] = np.nan
    again = open_cube(save(cube, tmp_path / name, packing=Packing(1e-4, 0.5), **options))
    assert stored_behind(again.data).store.dtype == "i2"
    np.testing.assert_allclose(again, cube, atol=0.51e-4)
    assert again.attrs == cube.attrs


@pytest.mark.parametrize("value", [3.3, -3.2768, 1e20])
def test_scaled_integers_never_overflow(tmp_path, value):
    cube = plain_cube()
    cube[1, 1, 1] = value
    with pytest.raises(BandwiseError, match="int16 holds"):
        save(cube, tmp_path / "a.tif", packing=Packing(1e-4))
    assert not list(tmp_path.iterdir())


def test_a_library_keeps_its_names(tmp_path):
    names = np.array(["oak, dry", "oak, dry", "{x}", "sand"], object)
    cube = awkward_cube().isel(x=0).drop_vars(["x", "y", "spatial_ref"]).rename(y="spectrum").T
    cube = cube.assign_coords(spectrum=names)
    path = save(cube, tmp_path / "a.sli")
    xr.testing.assert_identical(open_cube(path, masked=False), cube)
    library = spectral.envi.open(tmp_path / "a.hdr", path)
    np.testing.assert_array_equal(library.spectra, cube)
    assert library.names[3] == "sand"
    assert open_cube(save(cube[3], tmp_path / "b.sli")).spectrum.values.tolist() == ["sand"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.png", {}, "names no format"),
        ("a.tif", {"format": "jpeg"}, "no format 'jpeg'"),
        ("a.tif", {"format": "netcdf"}, r"End it in \.nc"),
        ("a.tif", {"compress": "jpeg"}, "deflate, zstd, lzw"),
        ("a.hdr", {"compress": True}, "GeoTIFF"),
        ("a.tif", {"packing": Packing(0)}, "other than 0"),
        ("a.nc", {"packing": Packing([1, 2, 3])}, "GeoTIFF"),
        ("a.sli", {}, "NetCDF"),
    ],
)
def test_bad_options(tmp_path, name, options, message):
    with pytest.raises(BandwiseError, match=message):
        save(plain_cube(), tmp_path / name, **options)


@pytest.mark.parametrize("name", SCENES)
def test_a_newer_format_is_refused(tmp_path, name, monkeypatch):
    for module in ("record", "cf_out"):
        monkeypatch.setattr(f"bandwise.io.{module}.FORMAT_VERSION", 2)
    with pytest.raises(BandwiseError, match=r"format 2.*Upgrade"):
        open_cube(save(plain_cube(), tmp_path / name))


def test_saving_through_a_cluster(tmp_path):
    distributed = pytest.importorskip("distributed")
    cube = plain_cube((3, 40, 50))
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    source = save(cube, tmp_path / "source.tif")
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        for name in SCENES:
            source = save(open_cube(source, chunks={"y": 16}), tmp_path / name)
    xr.testing.assert_identical(open_cube(source).compute(), cube)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("fill", [-9999, -32768, 1e36, -1.23e34])
def test_a_fill_that_nothing_declares_is_saved_as_missing(tmp_path, fill, lazy):
    values = np.full((3, 2, 2), 0.25, "f4")
    values[1, 0, 0] = fill
    cube = xr.DataArray(values, dims=("band", "y", "x"))
    cube = cube.spectral.attach(bw.Sensor.gaussian([500, 510, 520], 10, unit="nm"))
    saved = bw.open((cube.chunk(y=1) if lazy else cube).spectral.save(tmp_path / "a.tif"))
    np.testing.assert_array_equal(saved, np.where(values == 0.25, values, np.nan))
    assert values[1, 0, 0] == np.float32(fill)
