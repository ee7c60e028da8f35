import io

import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from tests.synthetic import bands, cube_of, random_cube, regular

SOURCE = regular(400, 1000)


@pytest.fixture
def ax():
    axes = Figure().add_subplot()
    yield axes
    axes.figure.savefig(io.BytesIO(), format="raw", dpi=30)


def labelled(ax, label):
    [artist] = [child for child in ax.get_children() if child.get_label() == label]
    return artist


def stretches(line):
    """The first and last wavelength of each unbroken part of a line."""
    x, y = line.get_data()
    drawn = np.ma.clump_unmasked(np.ma.masked_invalid(y))
    return [(x[part][0], x[part][-1]) for part in drawn]


def test_gaps_stay_open_whether_flagged_deleted_or_nan(ax):
    spectrum = random_cube(SOURCE, ()).spectral.mask(wavelengths=(500, 520))
    spectrum = spectrum.where(spectrum.wavelength != 900)
    spectrum.isel(band=np.abs(SOURCE.centres_nm - 700) > 25)[::-1].spectral.plot(ax=ax)
    assert stretches(ax.lines[0]) == [(400, 490), (530, 670), (730, 890), (910, 1000)]
    assert sorted(labelled(ax, "unavailable").get_xdata()) == [500, 510, 520]


def test_multispectral_bands_are_not_joined_and_estimates_are_hollow(ax):
    result = random_cube(SOURCE, ()).spectral.resample(bands((500, 40), (600, 5), (700, 40)))
    result.spectral.plot.spectra(ax=ax)
    assert stretches(ax.lines[0]) == [(500, 500), (600, 600), (700, 700)]
    hollow = [line.get_xdata() for line in ax.lines if line.get_markerfacecolor() == "white"]
    assert np.concatenate(hollow).tolist() == [600]


def test_a_large_scene_is_summed_up_from_a_sample(ax):
    values = np.broadcast_to(np.float32(0.25), (len(SOURCE), 3000, 3000))
    cube_of(values, SOURCE).spectral.plot(ax=ax)
    assert_array_equal(labelled(ax, "median of 10,000 spectra").get_ydata(), 0.25)


def test_names_are_not_read_as_formulas(ax):
    name = r"$\nonsense{$"
    random_cube(SOURCE, (1,)).assign_coords(y=[name]).rename(name).spectral.plot(ax=ax)
    target = bw.Sensor.gaussian([600], [30], unit="nm", ids=[name], name=name)
    random_cube(SOURCE).spectral.plot.responses(target, ax=ax)
    assert "nonsense" in ax.get_title()


def test_responses_have_their_width_status_and_coverage(ax):
    random_cube(SOURCE).spectral.plot.responses(bands((600, 40), (1005.5, 40)), ax=ax)
    [outline] = labelled(ax, "resampled").get_paths()
    x, y = outline.vertices.T
    assert_allclose([x[y > 0.5].min(), x[y > 0.5].max()], [580, 620], atol=0.6)
    assert len(labelled(ax, "unavailable").get_paths()) == 1
    assert_allclose(labelled(ax, "coverage").get_ydata(), [1, 0.5], atol=1e-6)


def test_nearest_achieves_the_source_bands_own_response(ax):
    random_cube(SOURCE).spectral.plot.achieved(bands((601, 33)), method="nearest", ax=ax)
    x, y = labelled(ax, "achieved").get_segments()[0].T
    assert_allclose(y, 33 / 11 * 0.5 ** ((2 * (x - 600) / 11) ** 2), atol=0.01)


def test_true_colour_shows_red_as_red_and_leaves_holes_clear(ax):
    values = np.full((len(SOURCE), 10, 20), 0.05)
    values[SOURCE.centres_nm > 600, :5] = 0.5
    values[:, 9, 0] = np.nan
    cube = cube_of(values, SOURCE).assign_coords(y=-30 * np.arange(10), x=30 * np.arange(20))
    cube.transpose("x", "band", "y").spectral.plot.true_colour(ax=ax)
    image = ax.images[0]
    assert_allclose(image.get_array()[[0, 9], 0], [[1, 0, 0, 1], [0, 0, 0, 0]])
    assert_allclose(image.get_extent(), [-15, 585, -285, 15])


def test_the_coverage_map_shows_a_hole(ax):
    cube = random_cube(SOURCE)
    cube[SOURCE.centres_nm > 700, 1, 2] = np.nan
    cube.spectral.plot.coverage(bands((500, 30), (705.5, 40), (2000, 30)), ax=ax)
    expected = np.ones((5, 7))
    expected[1, 2] = 0.5
    assert_allclose(ax.images[0].get_array(), expected, atol=1e-5)


def test_one_missing_pixel_shows_in_the_coverage_of_a_large_scene(ax):
    narrow = regular(480, 520)
    values = np.ones((len(narrow), 1001, 1700), "float32")
    values[:, 601, 1699] = np.nan
    cube_of(values, narrow).spectral.plot.coverage(bands((500, 10)), ax=ax)
    image = ax.images[0]
    [[row, column]] = np.argwhere(image.get_array() == 0)
    left, right, bottom, top = image.get_extent()
    assert abs(np.linspace(top, bottom, image.get_size()[0] + 1)[row] - 601) < 11
    assert abs(np.linspace(left, right, image.get_size()[1] + 1)[column] - 1699) < 11
    assert max(image.get_size()) <= 160 and ax.get_xlim() == (-0.5, 1699.5)


def test_the_median_is_that_of_the_values_that_a_band_has(ax):
    cube = random_cube(SOURCE, (9, 8))
    cube = cube.where(np.random.default_rng(0).random(cube.shape) > 0.3).where(cube.band != "004")
    cube.spectral.plot(ax=ax)
    assert_allclose(labelled(ax, "median of 72 spectra").get_ydata(), cube.median(("y", "x")), 1e-6)


def test_true_colour_takes_any_order_and_scale_of_bands(ax):
    cube = random_cube(SOURCE).spectral.standardize(0.5, 0.2)
    cube.spectral.plot.true_colour(ax=ax)
    cube[::-1].chunk(band=9).expand_dims("time").spectral.plot.true_colour(ax=ax)
    assert_allclose(*(image.get_array() for image in ax.images))


@pytest.mark.parametrize(
    ("cube", "draw", "message"),
    [
        (random_cube(SOURCE, (4,)), lambda plot: plot.true_colour(), "two dimensions"),
        (random_cube(regular(900, 1200)), lambda plot: plot.true_colour(), "near 645, 555, 475"),
        (random_cube(SOURCE), lambda plot: plot.achieved("S2A", "B12"), "band B12"),
        (random_cube(SOURCE), lambda plot: plot.coverage("S2A", "B13"), "no band 'B13'"),
        (random_cube(SOURCE, (0,)), lambda plot: plot(), "nothing to plot"),
        (xr.DataArray([1.0]), lambda plot: plot(), "wavelength"),
    ],
)
def test_what_cannot_be_drawn_is_refused(cube, draw, message):
    with pytest.raises(bw.BandwiseError, match=message):
        draw(cube.spectral.plot)
