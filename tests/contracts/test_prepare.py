import numpy as np
import pytest
import xarray as xr
from scipy.integrate import trapezoid

import bandwise as bw
from bandwise.catalogue import checkpoints
from bandwise.contracts import patches as patches_module
from tests.contracts.scenes import PRITHVI_MEAN, PRITHVI_STD, landscape, own_manifest, problems
from tests.synthetic import regular

# Bands, mean, std, and the stored number for a reflectance, from each model's released code.
RELEASED = {
    "prithvi-eo-2": (
        "landsat-8",
        "B2 B3 B4 B5 B6 B7",
        PRITHVI_MEAN,
        PRITHVI_STD,
        lambda r: r * 1e4,
    ),
    "clay-sentinel-2": (
        "sentinel-2a",
        "B2 B3 B4 B5 B6 B7 B8 B8A B11 B12",
        [1105, 1355, 1552, 1887, 2422, 2630, 2743, 2785, 2388, 1835],
        [1809, 1757, 1888, 1870, 1732, 1697, 1742, 1648, 1470, 1379],
        lambda r: r * 1e4,
    ),
    "clay-landsat": (
        "landsat-8",
        "B4 B3 B2 B5 B6 B7",
        [13705, 13310, 12474, 17801, 14615, 12701],
        [9578, 9408, 10144, 8277, 5300, 4522],
        lambda r: (r + 0.2) / 2.75e-5,
    ),
}


def by_hand(name, centres, spectra):
    """Join the (band, pixel) values with lines, integrate through each response, standardise."""
    sensor, ids, mean, std, stored = RELEASED[name]
    order, rows = np.argsort(centres), []
    for band in ids.split():
        table = bw.sensor(sensor)[band].response
        grid = np.arange(table.wavelength_nm[0], table.wavelength_nm[-1], 0.05)
        response = np.interp(grid, table.wavelength_nm, table.values)
        lines = np.array([np.interp(grid, centres[order], pixel[order]) for pixel in spectra.T])
        rows.append(trapezoid(lines * response, grid) / trapezoid(response, grid))
    return (stored(np.array(rows)) - np.array(mean)[:, None]) / np.array(std)[:, None]


@pytest.mark.parametrize("name", RELEASED)
def test_a_real_enmap_tile_equals_an_independent_computation(real_data, name):
    import rasterio

    path = real_data / "scenes/enmap-potsdam/enmap_potsdam_tile_160_160.tif"
    cube = bw.open(path).spectral.declare("surface_reflectance", "1")
    with rasterio.open(path) as file:
        stored = file.read(masked=True).reshape(file.count, -1)
    good = ~np.ma.getmaskarray(stored).any(axis=1) & cube.valid.values
    expected = by_hand(name, cube.wavelength.values[good], stored.data[good] / 1e4)

    same_method = cube.spectral.prepare(name, method="integrate")
    np.testing.assert_allclose(same_method.values.reshape(expected.shape), expected, atol=1e-4)
    # The default method undoes the source's own blur, which the lines do not.
    default = cube.spectral.prepare(name)
    np.testing.assert_allclose(default.values.reshape(expected.shape), expected, atol=0.03)
    assert default.spectral.check(name).ok


@pytest.mark.parametrize("name", RELEASED)
def test_a_hyperspectral_scene_equals_an_independent_computation(name):
    cube = landscape(regular(step=5, fwhm=6), (2, 3))
    expected = by_hand(name, cube.wavelength.values, cube.values.reshape(-1, 6))
    prepared = cube.spectral.prepare(name, method="integrate")
    np.testing.assert_allclose(prepared.values.reshape(expected.shape), expected, atol=1e-4)


@pytest.mark.parametrize(
    "name", sorted(set(checkpoints.names()) - {"spectralearth", "dofa-sentinel-2"})
)
def test_a_prepared_cube_is_lazy_and_passes(name, no_compute):
    wanted = checkpoints.load(name).manifest.input
    for source in (wanted.sensor, regular(380, 2520, step=3, fwhm=4)):
        cube = landscape(source, quantity=wanted.quantity).chunk(y=5)
        with no_compute():
            prepared = cube.spectral.prepare(name)
            patches = prepared.spectral.patches()
        assert prepared.band.values.tolist() == list(wanted.bands)
        assert problems(prepared, name) == {}
        assert not problems(prepared, name, wavelengths=patches.wavelengths, widths=patches.widths)


def test_any_member_of_the_family_is_selected_not_resampled():
    cube = landscape("landsat-9").isel(band=slice(None, None, -1))
    prepared = cube.spectral.prepare("prithvi-eo-2")
    assert set(prepared.status.values) == {"copied"} and prepared.attrs["sensor"] == "landsat-9"
    np.testing.assert_allclose(prepared[3], (cube.sel(band="B5") * 1e4 - 2734) / 1850, atol=1e-6)


def test_enmap_sorted_by_wavelength_and_renumbered_gives_the_same():
    cube = landscape("enmap")
    cube += np.linspace(0, 0.05, 224, dtype="float32")[:, None, None]
    ordered = cube.sortby("wavelength")
    renumbered = ordered.spectral.attach(bw.Sensor(ordered.wavelength.values, ordered.fwhm.values))
    np.testing.assert_array_equal(
        renumbered.spectral.prepare("dofa-enmap"), cube.spectral.prepare("dofa-enmap")
    )


def test_another_multispectral_sensor_is_refused():
    with pytest.raises(bw.BandwiseError, match="Harmonizer"):
        landscape("sentinel-2a").spectral.prepare("prithvi-eo-2")


def test_eight_bit_input_is_not_made_from_reflectance():
    cube = landscape("sentinel-2a")
    with pytest.raises(bw.BandwiseError, match="trained on dn"):
        cube.spectral.prepare("dofa-sentinel-2")
    for top, faults in ((255, []), (10000, ["values"])):
        numbers = cube.copy(data=cube.values * top).assign_attrs(quantity="dn")
        assert (
            list(problems(numbers.spectral.prepare("dofa-sentinel-2"), "dofa-sentinel-2")) == faults
        )


def test_an_unmeasured_band_needs_consent_and_is_labelled():
    name = "copernicus-fm-sentinel-2"
    cube = landscape(regular(step=5, fwhm=6), quantity="toa_reflectance")
    cube = cube.spectral.mask(wavelengths=(1340, 1450))
    with pytest.raises(bw.BandwiseError, match=r"B10.*allow_unmeasured"):
        cube.spectral.prepare(name)
    prepared = cube.spectral.prepare(name, allow_unmeasured=True)
    assert prepared.status.sel(band="B10") == "unavailable"
    assert prepared.sel(band="B10").isnull().all()
    assert "B10 (unavailable). The user allowed" in str(prepared.spectral.check(name))
    assert not problems(prepared, name)
    assert "measured" in problems(prepared.spectral.mask(bands="B2"), name)

    patches = prepared.spectral.patches(16)
    assert np.flatnonzero(~patches.band_valid).tolist() == [10]
    assert (patches[0].pixels[10] == 0).all() and patches[0].valid[:12].all()


def test_a_band_missing_on_one_date_is_refused():
    cube = landscape("landsat-8")
    stack = xr.concat(
        [cube, cube.spectral.mask(bands="B5")], "time", coords="different", compat="equals"
    )
    with pytest.raises(bw.BandwiseError, match="B5"):
        stack.spectral.prepare("prithvi-eo-2")


def test_statistics_load_from_the_users_copy(tmp_path, monkeypatch):
    cube = landscape("enmap")
    with pytest.raises(bw.BandwiseError, match=r"your copy of .*mu\.npy"):
        cube.spectral.prepare("spectralearth")
    np.save(tmp_path / "mu.npy", np.full(202, 2000))
    np.save(tmp_path / "sigma.npy", np.full(202, 1000))
    monkeypatch.setenv("BANDWISE_CHECKPOINT_FILES", str(tmp_path))
    with pytest.raises(bw.BandwiseError, match="not the file"):
        cube.spectral.prepare("spectralearth")

    prefixes = [(f", sha256_prefix: {p}", "") for p in ("f4e203011d14bc80", "c5a089d4b9f91e09")]
    mine = own_manifest(tmp_path, "spectralearth", *prefixes)
    prepared = cube.spectral.prepare(mine)
    np.testing.assert_allclose(prepared[0], cube[0] * 10 - 2, atol=1e-6)
    assert not problems(prepared, mine)

    np.save(tmp_path / "mu.npy", np.array([{}] * 202), allow_pickle=True)
    with pytest.raises(bw.BandwiseError, match="202 numbers"):
        cube.spectral.prepare(mine)


@pytest.mark.parametrize("room", [2**30, 15_000])
@pytest.mark.parametrize("chunks", [None, {"y": 7, "x": 30}])
def test_patches_tile_the_scene_with_the_models_fill(chunks, room, monkeypatch):
    monkeypatch.setattr(patches_module, "_BLOCK_BYTES", room)
    cube = landscape("landsat-8", (70, 40))
    cloud = np.zeros((70, 40), bool)
    cloud[20:23, 17] = True
    prepared = (cube.chunk(chunks) if chunks else cube).spectral.mask(pixels=cloud)
    prepared = prepared.spectral.prepare("prithvi-eo-2")
    patches = prepared.transpose("x", "band", "y").spectral.patches(16)
    assert [(p.row, p.column) for p in patches] == [
        (y, x) for y in range(0, 70, 16) for x in (0, 16, 32)
    ]

    padded = np.pad(prepared.values, [(0, 0), (0, 10), (0, 8)], constant_values=np.nan)
    tiles = padded.reshape(6, 5, 16, 3, 16).transpose(1, 3, 0, 2, 4).reshape(15, 6, 16, 16)
    pixels, valid = patches.to_numpy()
    np.testing.assert_array_equal(pixels, np.nan_to_num(tiles, nan=0.0001))
    assert valid.sum() == 70 * 40 - 3 and not valid[4, 4, 1]
    np.testing.assert_array_equal(patches[-1].pixels, pixels[-1])
    assert patches.wavelengths is None


def test_dofa_fills_with_zero_reflectance_and_takes_micrometres():
    patches = landscape("enmap").spectral.prepare("dofa-enmap").spectral.patches()
    assert patches[0].pixels.shape == (202, 224, 224)
    assert patches[0].pixels[0, -1, -1] == pytest.approx(-0.04904891 / 0.05438845)
    assert (patches.wavelengths[0], patches.wavelengths[-1]) == (0.418, 2.445)


def test_a_time_stack_gives_prithvis_axes():
    stack = xr.concat([landscape("landsat-8")] * 4, "time")
    [patch] = stack.spectral.prepare("prithvi-eo-2").spectral.patches(32)
    assert patch.pixels.shape == (6, 4, 32, 32) and patch.valid.shape == (4, 32, 32)


@pytest.mark.parametrize("suffix", [".tif", ".nc", ".hdr"])
def test_a_saved_input_still_passes_and_gives_the_same_patches(tmp_path, suffix):
    cube = bw.open(bw.sample()).assign_attrs(units="unknown").spectral.declare(units="1 x + 0")
    prepared = cube.spectral.prepare("clay-sentinel-2", allow_unmeasured=True)
    again = bw.open(prepared.spectral.save(tmp_path / f"input{suffix}"))
    assert not problems(again, "clay-sentinel-2")
    assert again.spectral.patches().wavelengths == prepared.spectral.patches().wavelengths
    np.testing.assert_array_equal(
        again.spectral.patches()[0].pixels, prepared.spectral.patches()[0].pixels
    )


def test_patches_refuses_what_the_model_would_misread():
    cube = landscape("sentinel-2a", quantity="toa_reflectance")
    prepared = cube.spectral.prepare("ssl4eo-s12")
    for wrong in (cube, prepared.spectral.to("%")):
        with pytest.raises(bw.BandwiseError, match="prepare"):
            wrong.spectral.patches(16)
    with pytest.raises(bw.BandwiseError, match="position"):
        prepared.sortby("band").spectral.patches()
    for size in (0, 20, 16.0, 16 * 10**6):
        with pytest.raises(bw.BandwiseError, match="multiple"):
            prepared.spectral.patches(size)


def test_a_real_tile_with_a_pixel_of_zeros_passes_once_that_is_masked(real_data):
    path = real_data / "scenes/enmap-potsdam/enmap_potsdam_tile_128_128.tif"
    cube = bw.open(path).spectral.declare("surface_reflectance", "1")
    assert list(problems(cube.spectral.prepare("dofa-enmap"), "dofa-enmap")) == ["nodata"]
    masked = cube.spectral.mask(pixels=cube.max("band") <= 0)
    assert not problems(masked.spectral.prepare("dofa-enmap"), "dofa-enmap")


def test_patches_refuses_values_that_check_would():
    scene = landscape("landsat-8")
    fractions_as_integers = scene.assign_attrs(units="0.0001").spectral.prepare("prithvi-eo-2")
    with pytest.raises(bw.BandwiseError, match="would fit a fraction") as refusal:
        fractions_as_integers.chunk().spectral.patches()
    assert "twice" not in str(refusal.value)
    scene[:, :2] = 0
    with pytest.raises(bw.BandwiseError, match="fill value"):
        scene.spectral.prepare("prithvi-eo-2").spectral.patches()
    with pytest.raises(bw.BandwiseError, match="offset has not been removed"):
        (landscape("sentinel-2a") + 0.1).spectral.prepare("clay-sentinel-2").spectral.patches()


@pytest.mark.parametrize("fill", [0, 6.5535, -0.9999])
def test_fill_that_the_sample_misses_does_not_reach_the_model(fill):
    cube = landscape("landsat-8", (448, 448))
    cube[:, 3, :] = fill
    cube[1, 5, :] = 0  # dark in one band is a measurement
    prepared = cube.spectral.prepare("prithvi-eo-2")
    assert prepared.spectral.check("prithvi-eo-2").ok
    patch = prepared.spectral.patches()[0]
    assert np.flatnonzero(~patch.valid.all(axis=1)).tolist() == [3] and not patch.valid[3].any()
    np.testing.assert_allclose(patch.pixels[:, 3], 0.0001)


def test_another_multispectral_sensor_is_told_the_way():
    with pytest.raises(bw.BandwiseError, match=r"landsat-8 with .*Harmonizer.*allow_unmeasured"):
        landscape("sentinel-2a").spectral.prepare("prithvi-eo-2")


def test_undeclared_values_get_a_hint_at_their_units():
    cube = (landscape("landsat-8") * 1e4).drop_attrs(deep=False)
    assert "would fit x10000" in problems(cube, "prithvi-eo-2")["values"].message
