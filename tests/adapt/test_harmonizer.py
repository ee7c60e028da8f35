import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import bandwise as bw
from bandwise.adapt import Harmonizer, band_adjustment_factors
from bandwise.errors import CoverageError, FileError, InputError
from tests.synthetic import bands, cube_of, measure, regular

NM = np.arange(400.0, 1101, 2)
FINE = bw.Sensor.points(NM, unit="nm")
SOURCE = bands((450, 20), (520, 30), (600, 30), (700, 20), (800, 40), (900, 30), (1000, 30))
TARGET = bands((480, 40), (650, 40), (860, 30))
SHAPES = [np.ones_like, lambda nm: np.sin(nm / 90), lambda nm: np.cos(nm / 130)]


def amounts(count, seed):
    return np.random.default_rng(seed).uniform([0.3, -0.1, -0.1], [0.6, 0.1, 0.1], (count, 3))


def library(count=100):
    return cube_of(amounts(count, 0) @ [shape(NM) for shape in SHAPES], FINE, ("spectrum", "band"))


def seen_by(sensor):
    """New spectra of the library's kind, by SciPy quadrature."""
    shapes = np.array([measure(shape, sensor) for shape in SHAPES])
    return cube_of(amounts(12, 1) @ shapes, sensor, ("spectrum", "band"))


@pytest.fixture(scope="module")
def fitted():
    return Harmonizer(SOURCE, TARGET).fit(library())


@pytest.fixture(scope="module")
def spectra():
    return bw.open(bw.sample("library.nc")).compute()


@pytest.fixture(scope="module")
def s2(spectra):
    return spectra.spectral.resample("sentinel-2a")


@pytest.fixture(scope="module")
def default():
    return Harmonizer.default("sentinel-2a", "landsat-8")


def test_it_predicts_new_spectra_and_says_so(fitted):
    result = fitted.transform(seen_by(SOURCE))
    np.testing.assert_allclose(result, seen_by(TARGET), atol=1e-4)
    assert result.spectral.sensor == TARGET
    assert set(result.status.values) == {"imputed"}
    assert (fitted.errors.rmse < 1e-4).all()


def test_a_library_with_a_gap_in_every_spectrum_is_as_good():
    holed = library(210)
    for row in range(210):
        holed[row, np.abs(NM - SOURCE.centres_nm[row % 7]) < 10] = np.nan
    result = Harmonizer(SOURCE, TARGET).fit(holed).transform(seen_by(SOURCE))
    np.testing.assert_allclose(result, seen_by(TARGET), atol=3e-4)


def test_the_reported_error_is_of_groups_that_were_held_out():
    spectra = library(200)
    site = np.arange(200) % 2
    spectra = spectra + 0.02 * site[:, None] * (np.abs(NM - 650) < 25)
    spectra = spectra + 0.1 * site[:, None] * (np.abs(NM - 1000) < 40)
    mixed = Harmonizer(SOURCE, TARGET).fit(spectra).errors.rmse["002"]
    spectra = spectra.assign_coords(site=("spectrum", site))
    by_site = Harmonizer(SOURCE, TARGET).fit(spectra, "site").errors.rmse["002"]
    assert mixed < 0.001 < 0.008 < by_site


def test_a_band_that_the_library_lacks_is_unavailable(default, s2):
    with pytest.warns(bw.BandwiseWarning, match="B9 .*; the library does not cover"):
        cirrus = default.transform(s2).sel(band="B9")
    assert cirrus.isnull().all() and not cirrus.valid and cirrus.status == "unavailable"
    assert np.isnan(default.errors.rmse["B9"])


def test_swir_is_not_invented_from_vnir(default, s2):
    with pytest.warns(bw.BandwiseWarning, match="B6 .*, B7 .*; from these source bands"):
        result = default.transform(s2.drop_sel(band=["B11", "B12"]))
    assert result.sel(band=["B6", "B7"]).isnull().all()
    assert result.sel(band=["B2", "B5"]).notnull().all()
    with pytest.raises(CoverageError, match="fewer than 3"):
        default.transform(s2.sel(band=["B4", "B8A"]))


@given(st.sets(st.sampled_from(bw.sensor("sentinel-2a").ids[4:])), st.randoms())
def test_holes_flags_and_absent_bands_agree_in_any_order(default, s2, missing, random):
    order = random.sample(list(s2.band.values), 13)
    holed = s2.where(~s2.band.isin(list(missing))).sel(band=order)
    expected = default.transform(s2.drop_sel(band=list(missing)))
    np.testing.assert_allclose(default.transform(holed), expected, atol=1e-5)
    np.testing.assert_allclose(default.transform(s2.spectral.mask(bands=missing)), expected, 1e-5)


def test_the_default_is_close_on_other_spectra_and_in_any_unit(default, spectra, s2):
    result = default.transform(s2)
    error = (result - spectra.spectral.resample("landsat-8")).drop_sel(band="B9")
    assert np.sqrt((error**2).mean(skipna=False)) < 0.003
    scaled = default.transform((s2 * 10000 + 1000).round().astype("int16"))
    np.testing.assert_allclose((scaled - 1000) / 10000, result, atol=2e-4)


def test_what_was_measured_is_resampled_and_not_imputed(spectra, s2):
    same = Harmonizer.default(s2, s2).transform(s2.drop_vars("status"))
    assert set(same.status.values) == {"copied"}
    np.testing.assert_array_equal(same, s2)
    fine = spectra.spectral.resample(regular(stop=2400)).spectral.mask(wavelengths=(640, 690))
    result = Harmonizer.default(fine, s2).transform(fine)
    assert result.status.sel(band=["B4", "B10"]).values.tolist() == ["imputed", "resampled"]
    np.testing.assert_allclose(result.sel(band="B8"), fine.spectral.resample(s2).sel(band="B8"))


def test_it_is_lazy_and_travels_to_workers(default, no_compute):
    scene = bw.open(bw.sample()).spectral.resample("sentinel-2a")
    with no_compute():
        result = default.transform(scene)
    assert result.spatial_ref.identical(scene.spatial_ref)
    expected = default.transform(scene.compute())
    np.testing.assert_allclose(pickle.loads(pickle.dumps(result)), expected, atol=1e-6)


def test_each_date_of_a_stack_has_its_own_labels(default, s2):
    dates = [s2, s2.spectral.mask(bands=["B11", "B12"]), s2.spectral.mask(bands=["B3"])]
    with pytest.warns(bw.BandwiseWarning, match="B6 .*, B7 .*; from these source bands"):
        result = default.transform(xr.concat(dates, "time", coords="different", compat="equals"))
    assert result.relative_error[2, 2] > 2 * result.relative_error[0, 2]
    for at, date in enumerate(dates):
        alone = default.transform(date)
        np.testing.assert_allclose(result[at], alone, atol=1e-5)
        assert result.status[at].values.tolist() == alone.status.values.tolist()
        for name in "relative_error", "noise_gain", "coverage", "mismatch":
            np.testing.assert_allclose(result[name][at], alone[name], atol=1e-3)


def test_other_sensors_and_quantities_are_refused(default, spectra, s2):
    with pytest.raises(InputError, match="another sensor"):
        default.transform(spectra.spectral.resample("sentinel-2b"))
    with pytest.raises(InputError, match="cube is radiance"):
        default.transform(s2.assign_attrs(quantity="radiance"))
    with pytest.raises(InputError, match="standardised"):
        default.transform(s2.assign_attrs(quantity="standardized"))
    assert "surface_reflectance" in default.transform(s2.drop_attrs(deep=False)).assumptions
    with pytest.raises(InputError, match="not fitted"):
        Harmonizer(s2, "landsat-8").transform(s2)
    with pytest.raises(CoverageError, match="20 finely sampled"):
        Harmonizer(SOURCE, TARGET).fit(library(10))


def test_it_saves_as_json(default, s2, tmp_path):
    path = default.save(tmp_path / "h.json")
    xr.testing.assert_identical(Harmonizer.load(path).transform(s2), default.transform(s2))
    with pytest.raises(FileError, match="exists"):
        default.save(path)
    record = json.loads(path.read_text())
    for change, message in [({"format_version": 2}, "Upgrade"), ({"moments": [1]}, "damaged")]:
        path.write_text(json.dumps(record | change))
        with pytest.raises(FileError, match=message):
            Harmonizer.load(path)


def test_it_needs_no_extra():
    code = (
        "import sys; sys.modules.update(sklearn=None, shapely=None, torch=None)\n"
        "from bandwise.adapt import Harmonizer; Harmonizer.default('S2A', 'landsat-8').errors"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_adjustment_factors_are_ratios_of_band_averages():
    def site(nm):
        return 0.1 + (nm / 2000) ** 2

    spectrum = cube_of(site(NM), FINE)
    with pytest.warns(bw.BandwiseWarning, match="does not cover B6, B7, B9"):
        factors = band_adjustment_factors(spectrum, "sentinel-2a", "landsat-8")
    assert factors.source_band.sel(band=["B4", "B5"]).values.tolist() == ["B4", "B8A"]
    wanted, seen = (measure(site, bw.sensor(name).select("B4")) for name in ("landsat-8", "S2A"))
    assert float(factors.sel(band="B4")) == pytest.approx(float(wanted[0]) / float(seen[0]), 1e-4)
    assert np.isnan(factors.sel(band="B6")) and not factors.valid.sel(band="B6")


def test_it_beats_the_hls_coefficients(real_data):
    from benchmarks.harmonizer import LIMITS, accuracy

    shares = accuracy(real_data, folds=5)["share of HLS"]
    for given_bands in "all bands", "no B9, B10":
        assert all(shares[given_bands, name] <= limit for name, limit in LIMITS.items())


def test_scattered_holes_in_a_library_barely_change_the_fit():
    rng, source, target = np.random.default_rng(0), bw.sensor("S2A"), bw.sensor("landsat-8")
    nm = np.arange(400, 2501, 5)
    peaks = np.exp(-(((nm - np.linspace(400, 2500, 8)[:, None]) / 400) ** 2))
    library = xr.DataArray(rng.random((1500, 8)) @ peaks / 4, dims=("spectrum", "band"))
    library = library.spectral.attach(bw.Sensor.points(nm, unit="nm"))
    holed = library.where(rng.random(library.shape) > 0.01)
    assert holed.spectral.resample(source).notnull().all("band").mean() < 0.3
    predicted = Harmonizer(source, target).fit(holed).transform(library.spectral.resample(source))
    np.testing.assert_allclose(predicted, library.spectral.resample(target), atol=0.005)
