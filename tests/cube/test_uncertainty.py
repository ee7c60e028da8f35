import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from tests.synthetic import bands, cube_of, random_cube, regular

SOURCE = regular(400, 800, 5, 12)
TARGET = bands((500, 30), (600, 14), (700, 40), (900, 20))
PER_BAND = np.linspace(0.01, 0.03, len(SOURCE))


@pytest.fixture
def cube():
    return random_cube(SOURCE, dtype="float64").assign_attrs(units="1")


def test_halfway_between_two_bands_has_the_closed_form():
    cube = cube_of([1.0, 1.0], bands((500, 10), (510, 10)))
    halfway = bw.Sensor.points([505], unit="nm")
    assert_allclose(cube.spectral.uncertainty(halfway, [0.6, 0.8], method="linear"), [0.5])


def test_it_agrees_with_resampled_noise_also_around_a_hole():
    noise = np.random.default_rng(0).normal(size=(len(SOURCE), 40_000)) * PER_BAND[:, None]
    noise[SOURCE.centres_nm == 600] = np.nan
    noisy = cube_of(noise, SOURCE)
    expected = noisy.spectral.resample(TARGET).std("y")
    assert np.isfinite(expected[:3]).all()
    assert_allclose(noisy[:, 0].spectral.uncertainty(TARGET, PER_BAND), expected, rtol=0.02)


@given(st.integers(0, 1000), st.sampled_from([np.nan, np.inf, -9999]))
def test_a_pixel_has_the_holes_and_weights_of_its_value(seed, missing):
    cube = random_cube(SOURCE, (6,), dtype="float64")
    holes = np.random.default_rng(seed).random(cube.shape) < 0.25
    cube = cube.where(~holes, missing)
    spread = cube.spectral.uncertainty(TARGET, 2)
    assert_array_equal(spread.isnull(), cube.spectral.resample(TARGET).isnull())
    flagged = cube[:, 0].assign_coords(valid=("band", ~holes[:, 0]))
    assert_allclose(spread[:, 0], 2 * flagged.spectral.plan(TARGET).labels.noise_gain)


@pytest.mark.parametrize("unknown", [np.nan, -9999, -0.01])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_unknown_deviation_gives_nan_not_other_weights(unknown, dtype):
    cube = random_cube(SOURCE, dtype=dtype)
    std = xr.full_like(cube, 0.01)
    std[SOURCE.centres_nm == 600, 0, 0] = unknown
    spread = cube.spectral.uncertainty(TARGET, std)
    assert spread.dtype == dtype
    assert spread[:, 0, 0].isnull().values.tolist() == [False, True, False, True]
    assert spread[:3, 1].notnull().all()


def test_every_form_of_std_gives_the_same(cube):
    full = np.broadcast_to(PER_BAND[:, None, None], cube.shape)
    expected = np.sqrt(cube.spectral.plan(TARGET).weights.values ** 2 @ PER_BAND**2)
    for std in (
        PER_BAND.tolist(),
        full,
        PER_BAND * 100 * bw.ureg.percent,
        xr.DataArray(PER_BAND, {"band": list(SOURCE.ids)})[::-1],
        cube.copy(data=full).transpose("x", "band", "y").isel(band=slice(None, None, -1)),
        cube.copy(data=full * 100).assign_attrs(units="%").chunk(x=2),
        cube_of(np.rint(full * 4000).astype("int16"), SOURCE).assign_attrs(scale_factor=1 / 4000),
    ):
        assert_allclose(cube.spectral.uncertainty(TARGET, std)[:, 2, 3], expected, rtol=1e-6)


def test_std_may_have_more_bands_than_the_cube(cube):
    std = xr.full_like(cube, 0.01)
    part = cube.isel(band=slice(5, None))
    assert_allclose(part.spectral.uncertainty(TARGET, std), part.spectral.uncertainty(TARGET, 0.01))


def test_it_is_lazy_and_keeps_masks(cube, no_compute):
    cloud = xr.DataArray(np.eye(5, 7, dtype=bool), dims=("y", "x"))
    cube = cube.spectral.mask(pixels=cloud)
    with no_compute():
        lazy = cube.chunk(y=2, band=30).spectral.uncertainty(TARGET, cube.chunk(x=3) / 100)
    assert_array_equal(lazy[0].isnull(), cloud)
    assert_allclose(lazy, cube.spectral.uncertainty(TARGET, cube / 100))
    assert "independent" in lazy.attrs["assumptions"]


def test_a_large_cube_in_memory_is_the_same_as_lazily():
    cube = random_cube(SOURCE, (300, 200))
    cube = cube.assign_coords(pixel_valid=cube[0].variable > 0.1)
    for std in PER_BAND, cube / 50:
        in_memory, lazy = (c.spectral.uncertainty(TARGET, std) for c in (cube, cube.chunk()))
        assert_allclose(in_memory, lazy, rtol=1e-6)


def test_a_quantified_cube_comes_back_quantified(cube):
    pytest.importorskip("pint_xarray")
    placed = cube.assign_coords(x=("x", np.arange(7), {"units": "m"}))
    radiance = placed.assign_attrs(units="W/m^2").pint.quantify()
    spread = radiance.spectral.uncertainty(TARGET, (radiance / 10).pint.to("mW/m^2"))
    assert_allclose(spread.data.m_as("W/m^2"), cube.spectral.uncertainty(TARGET, cube / 10))


def test_each_date_of_a_stack_has_its_own_flags(cube):
    dates = [cube, cube.spectral.mask(wavelengths=(480, 520))]
    stack = xr.concat(dates, "time", coords="different", compat="equals")
    spread = stack.spectral.uncertainty(TARGET, 0.01)
    for at, date in enumerate(dates):
        assert_allclose(spread.isel(time=at), date.spectral.uncertainty(TARGET, 0.01))


@pytest.mark.parametrize(
    ("std", "message"),
    [
        (-1, "0 or more"),
        ("noise.nc", "bw.open"),
        (None, "must be a number"),
        ([0.1, 0.2], "not among the cube's"),
        (np.ones((5, 7)), "DataArray"),
        (0.1 * bw.ureg.nm, "is in nanometer"),
        (random_cube(regular(401, 801, 5, 12)), "other bands"),
        (xr.DataArray(np.ones(7), {"x": np.arange(7) + 1}), "different coordinates along x"),
    ],
)
def test_a_std_that_does_not_fit_is_refused(cube, std, message):
    with pytest.raises(bw.BandwiseError, match=message):
        cube.assign_coords(x=np.arange(7)).spectral.uncertainty(TARGET, std)


@pytest.mark.parametrize("dims", [("band", "y", "x"), ("y", "x", "band"), ("x", "band", "y")])
def test_one_per_value_is_one_per_band_in_any_order_and_around_holes(dims):
    cube = random_cube(SOURCE, (130, 150))
    cube = cube.where(np.random.default_rng(0).random(cube.shape) > 0.002).transpose(*dims)
    std = xr.zeros_like(cube) + xr.Variable("band", PER_BAND)
    per_band = cube.spectral.uncertainty(TARGET, PER_BAND)
    assert_allclose(cube.spectral.uncertainty(TARGET, std), per_band, rtol=1e-5)
    per_pixel = cube.spectral.uncertainty(TARGET, xr.DataArray(np.full(150, 0.01), dims="x"))
    assert_allclose(per_pixel, cube.spectral.uncertainty(TARGET, 0.01), rtol=1e-5)


def test_an_unknown_deviation_of_a_band_costs_only_the_targets_over_it(cube):
    spread = cube.spectral.uncertainty(TARGET, np.where(SOURCE.centres_nm == 600, -1, PER_BAND))
    assert spread[:, 0, 0].isnull().values.tolist() == [False, True, False, True]


def test_a_deviation_is_scaled_to_the_cubes_units_without_their_offset(cube):
    stored = cube.assign_attrs(quantity="surface_reflectance", units="0.0001 x - 0.1")
    spread = stored.spectral.uncertainty(TARGET, xr.DataArray(0.01, attrs={"units": "1"}))
    assert_allclose(spread, stored.spectral.uncertainty(TARGET, 100))


@pytest.mark.parametrize("lazy", [False, True])
def test_packed_integers_are_unpacked_on_both_sides(lazy):
    numbers = random_cube(SOURCE, dtype="float64").pipe(lambda cube: (cube * 1e4).astype("i2"))
    packed = numbers.assign_attrs(scale_factor=1e-4, _FillValue=-32768)
    packed = packed.chunk(y=1) if lazy else packed
    weights = packed.spectral.plan(TARGET).weights.values
    expected = np.sqrt(np.tensordot(weights**2, (numbers.values * 1e-4) ** 2, 1))
    assert_allclose(packed.spectral.uncertainty(TARGET, packed), expected, rtol=1e-5)
    gain = np.linalg.norm(weights, axis=1)
    assert_allclose(packed.spectral.uncertainty(TARGET, 2)[:, 0, 0], 2 * gain, rtol=1e-5)
