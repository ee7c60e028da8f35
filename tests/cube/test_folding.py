import gc

import dask
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandwise.cube import mapping
from bandwise.cube.quantities import rescale
from tests.pipelines.scenes import reflectance
from tests.synthetic import regular

TARGET = regular(500, 2300, 100, 80)


@given(st.integers(0, 99), st.sampled_from([None, (25.0, 35.0)]), st.booleans())
def test_a_folded_scale_equals_a_second_pass_even_where_holes_are_repaired(seed, clip, clouds):
    random = np.random.default_rng(seed)
    cube = reflectance()
    cube.values[random.random(cube.shape) < 0.02] = np.nan
    cube = cube.chunk(y=4).spectral.mask(pixels=np.eye(6, 8) * clouds)
    mean, std = random.uniform(5, 40, (2, len(TARGET)))
    plain = cube.spectral.resample(TARGET, min_coverage=0.8)
    scaled = plain.spectral.to("%").spectral.standardize(mean, std, clip=clip)
    assert not any("rescale" in layer for layer in scaled.data.dask.layers)
    # Computed together, so that one would show if the other changed a chunk of theirs.
    plain, scaled = dask.compute(plain, scaled)
    expected = (np.clip(plain.values.T * 100, *(clip or (None, np.inf))) - mean) / std
    np.testing.assert_allclose(scaled.T, expected, atol=1e-5)
    assert np.isfinite(expected).mean() > 0.7


@pytest.mark.parametrize("chunks", [None, {}, {"y": 4, "x": 3}])
@pytest.mark.parametrize("lazy_mask", [False, True])
def test_a_pixel_mask_hits_the_masked_pixels_alone(chunks, lazy_mask):
    cube = reflectance().transpose("y", "band", "x")
    clear = cube.isel(band=0, drop=True).T > 0.2
    given = cube if chunks is None else cube.chunk(chunks)
    given = given.assign_coords(pixel_valid=clear.chunk(x=5) if lazy_mask else clear)
    expected = cube.spectral.resample(TARGET).where(clear)
    np.testing.assert_allclose(given.spectral.resample(TARGET), expected, rtol=1e-6)
    assert cube.notnull().all()


def test_a_later_assignment_to_the_source_does_not_reach_the_result():
    cube = reflectance().chunk()
    plain = cube.spectral.resample(TARGET)
    cube[:] = 0
    np.testing.assert_allclose(plain.spectral.to("%"), plain * 100, rtol=1e-5)


@pytest.mark.filterwarnings("error")
def test_nothing_is_kept_once_a_result_is_gone():
    gc.collect()
    before = len(mapping._MAPPED)
    reflectance().spectral.prepare("prithvi-eo-2")
    gc.collect()
    assert len(mapping._MAPPED) <= before


@pytest.mark.parametrize("limits", [None, (-0.55, -0.1), (5, 6)])
def test_a_scale_after_a_clip_keeps_the_clip(limits):
    plain = reflectance().chunk(y=4).spectral.resample(TARGET)
    twice = rescale(rescale(plain, 1, limits=(0.25, 0.3)), -2, limits=limits)
    expected = np.clip(-2 * np.clip(plain.values, 0.25, 0.3), *(limits or (None, np.inf)))
    np.testing.assert_allclose(twice, expected, rtol=1e-6)
