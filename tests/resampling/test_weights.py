"""Values against independent integrals."""

import warnings

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import truncnorm

import bandwise as bw
from tests.synthetic import SIGMA_PER_FWHM, band_average, bands, cube_of, measure, regular

SKEWED = bw.Sensor.tabulated([600, 612, 650, 690], [[0, 1, 0.7, 0]], unit="nm")


def trough(nm):
    return 0.4 + 1e-4 * (nm - 600) - 0.25 * np.exp(-0.5 * ((nm - 640) / 12) ** 2)


@pytest.mark.parametrize("target", [bands((640, 40), (633, 3)), SKEWED])
def test_integrate_agrees_with_quadrature_on_an_uneven_grid(target):
    nodes = np.r_[500:640:2.0, 640:800:10.0]
    values = np.random.default_rng(0).random(nodes.size)
    cube = cube_of(values, bw.Sensor.points(nodes, unit="nm"))
    expected = measure(lambda nm: np.interp(nm, nodes, values), target, breaks=nodes)
    for method in "integrate", "match":
        np.testing.assert_allclose(cube.spectral.resample(target, method=method), expected, 1e-9)


@pytest.mark.parametrize("target", [bands((640, 40)), bands((643, 14)), SKEWED])
def test_match_undoes_the_blur_of_the_source(target):
    cube, truth = measure(trough, regular(450, 850)), measure(trough, target).item()
    error = {
        method: abs(cube.spectral.resample(target, method=method).item() - truth)
        for method in ("match", "integrate")
    }
    assert error["match"] < error["integrate"] / 10


def test_match_minimises_its_stated_objective():
    source, target = regular(560, 720), bands((643, 16))
    weights = cube_of(np.ones(17), source).spectral.plan(target).weights.values[0]
    used = np.flatnonzero(weights)
    nm = np.arange(550, 730, 0.05)
    below = truncnorm(-4, 4).cdf
    sources = below((nm - source.centres_nm[used, None]) / (11 * SIGMA_PER_FWHM))
    wanted = below((nm - 643) / (16 * SIGMA_PER_FWHM))
    best = minimize(
        lambda w: np.trapezoid((wanted - w @ sources) ** 2, nm) + 0.02 * w @ w,
        np.full(used.size, 1 / used.size),
        constraints=[
            {"type": "eq", "fun": lambda w: w.sum() - 1},
            {"type": "eq", "fun": lambda w: w @ (source.centres_nm[used] - 643)},
        ],
        tol=1e-14,
    )
    assert source.centres_nm[used].tolist() == [610, 620, 630, 640, 650, 660, 670]
    np.testing.assert_allclose(weights[used], best.x, atol=1e-5)


def test_linear_and_nearest_take_the_value_at_the_centre():
    source = regular(500, 700)
    values = np.random.default_rng(1).random(len(source))
    cube, target = cube_of(values, source), bands((603, 20), (617, 20))
    linear = cube.spectral.resample(target, method="linear")
    np.testing.assert_allclose(linear, np.interp([603, 617], source.centres_nm, values))
    assert cube.spectral.resample(target, method="nearest").values.tolist() == [*values[[10, 12]]]


def test_noise_gain_and_mismatch_match_their_definitions():
    source, target = regular(500, 800, step=10, fwhm=20), bands((644, 6), (644, 40))
    plan = cube_of(np.ones(len(source)), source).spectral.plan(target)
    nm = np.arange(450, 850, 0.02)

    def curves(sensor):
        sigma = sensor.fwhm_nm[:, None] * SIGMA_PER_FWHM
        return truncnorm(-4, 4, sensor.centres_nm[:, None], sigma).pdf(nm)

    difference = curves(target) - plan.weights.values @ curves(source)
    np.testing.assert_allclose(
        plan.report.mismatch, np.trapezoid(abs(difference), nm) / 2, atol=5e-3
    )
    np.testing.assert_allclose(plan.report.noise_gain, np.linalg.norm(plan.weights, axis=1))
    assert plan.report.noise_gain.max() <= 1.5
    assert plan.report.status.tolist() == ["reconstructed", "resampled"]


@pytest.mark.parametrize("method", ["match", "integrate", "linear", "nearest"])
def test_bands_with_one_centre_share_their_weight(method):
    source = bw.Sensor.gaussian([*range(550, 660, 10), 600], 11, unit="nm")
    weights = cube_of(np.ones(12), source).spectral.plan(bands((602, 20)), method=method).weights
    assert weights.values[0, 5] == pytest.approx(weights.values[0, 11])
    assert weights.values[0, 5] > 0.1
    assert weights.sum() == pytest.approx(1)


def assert_no_overshoot(centres, widths, levels, fwhm):
    cube = cube_of(levels, bw.Sensor.gaussian(centres, widths, unit="nm"))
    nm = np.arange(600, 1330.0)
    boxes = [abs(nm - centre) <= fwhm / 2 for centre in range(650, 1280, 3)]
    for target in regular(620, 1240, step=1, fwhm=fwhm), bw.Sensor.tabulated(nm, boxes, unit="nm"):
        for method in "match", "integrate":
            result = cube.spectral.resample(target, method=method)
            assert result.min() > 1 - 1e-12 and result.max() < 1.03 + 1e-12


@pytest.mark.filterwarnings("ignore::bandwise.BandwiseWarning")
@pytest.mark.parametrize("fwhm", [12, 20, 30, 60])
@pytest.mark.parametrize(("step", "width"), [(7, 8), (8, 11), (10, 10)])
def test_overlapping_detectors_get_no_double_weight_and_no_overshoot(step, width, fwhm):
    visible, infrared = np.arange(977, 450, -step), np.arange(943, 1500, 10)
    counts = visible.size, infrared.size
    widths, levels = np.repeat([width, 11], counts), np.repeat([1, 1.03], counts)
    assert_no_overshoot([*visible, *infrared], widths, levels, fwhm)


@pytest.mark.filterwarnings("ignore::bandwise.BandwiseWarning")
@pytest.mark.parametrize("name", ["enmap", "prisma", "hyperion", "indian_pines_200"])
def test_no_overshoot_between_real_detectors(real_data, name):
    table = np.loadtxt(real_data / f"bands/{name}.csv", delimiter=",", skiprows=1)
    detector = np.cumsum(np.diff(table[:, 0], prepend=0) < 0)
    centres, widths, good = table.T
    levels = np.where(good, 1 + 0.03 * (detector % 2), np.nan)
    assert_no_overshoot(centres, widths, levels, 20)


def test_a_hole_in_a_detector_that_is_left_out_is_like_a_flag():
    source = bw.Sensor.gaussian([*range(817, 978, 8), *range(943, 1100, 10)], 10, unit="nm")
    values = np.random.default_rng(0).random(len(source))
    target = regular(890, 1030, step=2, fwhm=20)
    for band in source.ids[14:28]:
        holed = cube_of(np.where(np.array(source.ids) == band, np.nan, values), source)
        with warnings.catch_warnings(action="ignore", category=bw.BandwiseWarning):
            flagged = holed.spectral.mask(bands=band).spectral.resample(target)
        np.testing.assert_allclose(holed.spectral.resample(target), flagged, rtol=1e-12)


def test_irradiance_weights_both_sensors():
    nm = np.arange(400, 901.0)
    sun = 1 + 0.8 * np.sin(nm / 9)
    light = {"weight": lambda at: np.interp(at, nm, sun), "breaks": nm}
    cube, target = measure(trough, regular(540, 760), **light), bands((650, 40))
    irradiance = cube_of(sun, bw.Sensor.points(nm, unit="nm"))
    truth = band_average(trough, target["001"], **light)
    weighted, plain = (cube.spectral.resample(target, irradiance=e) for e in (irradiance, None))
    assert abs(weighted - truth) < abs(plain - truth) / 10
    with pytest.raises(bw.BandwiseError, match="covers 400-649 nm"):
        cube.spectral.resample(target, irradiance=irradiance[:250])


def test_sunlight_pulls_an_infrared_band_towards_short_wavelengths():
    source = regular(1400, 1900)
    ramp = cube_of(source.centres_nm, source)
    # Near 1650 nm the Sun fades as the wavelength to the power -3, give or take a half.
    shift = ramp.spectral.resample(bands((1650, 120)), irradiance="solar").item() - 1650
    assert shift == pytest.approx(-3 * (120 * SIGMA_PER_FWHM) ** 2 / 1650, rel=0.2)


@pytest.mark.parametrize("name", ["Landsat8", "Sentinel2", "WorldView3"])
def test_agreement_with_usgs(real_data, name):
    library = np.load(real_data / "reference/usgs_library.npz")
    usgs = np.load(real_data / f"reference/usgs-resampled/usgs_{name}.npz")
    source = bw.Sensor.points(library["wavelength_nm"], unit="nm")
    target = bw.Sensor.tabulated(usgs["srf_wavelength_nm"], np.nan_to_num(usgs["srf"]), unit="nm")
    ours = cube_of(library["reflectance"], source, ("spectrum", "band")).spectral.resample(target)
    error = abs(ours.values - usgs["resampled"])
    compared = np.isfinite(error)
    assert compared.mean() > 0.9
    assert (error[compared] < 1e-4).mean() >= 0.99


@pytest.mark.filterwarnings("ignore::bandwise.BandwiseWarning")
def test_max_gap_bridges_a_ramp_and_leaves_other_bands_as_they_were():
    source, target = regular(400, 2400, 5, 6), regular(500, 2300, 25, 20)
    cube = cube_of(source.centres_nm, source).spectral.mask(wavelengths=(1200, 1900))
    plain, bridged = (cube.spectral.plan(target, max_gap=gap) for gap in (None, 1000))
    apart = (target.centres_nm < 1150) | (target.centres_nm > 1950)
    np.testing.assert_allclose(bridged.weights[apart], plain.weights[apart], atol=1e-12)
    np.testing.assert_allclose(cube.spectral.resample(bridged), target.centres_nm)
    inside = (target.centres_nm > 1250) & (target.centres_nm < 1850)
    np.testing.assert_allclose(bridged.labels.mismatch[inside], 1, atol=1e-3)
