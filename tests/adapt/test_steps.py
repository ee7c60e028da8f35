import json
from functools import partial

import numpy as np
import pytest
import xarray as xr
from scipy.linalg import svd

from bandwise.adapt import PCA, Imputer, ReviewFlag, Standardizer
from bandwise.errors import FileError, InputError
from tests.adapt.fields import landscape
from tests.synthetic import regular

STEPS = [Standardizer, Imputer, PCA, ReviewFlag]
CUBE = landscape()[0]
NEW = landscape(seed=1)[0]


def test_streamed_statistics_are_those_of_all_the_values():
    holed = (CUBE.astype(float) + 1e6).where(np.random.default_rng(0).random(CUBE.shape) > 0.1)
    parts = iter([holed[:, :10].chunk(band=7, x=9), holed[::-1, 10:]])
    step = Standardizer().fit(parts)
    np.testing.assert_allclose(step.statistics["mean"], np.nanmean(holed, (1, 2)), 1e-12)
    np.testing.assert_allclose(step.statistics["std"], np.nanstd(holed, (1, 2)), 1e-6)
    result = step.transform(holed)
    np.testing.assert_allclose(result.std(("y", "x")), 1, 1e-6)
    assert result.quantity == "standardized"


@pytest.mark.parametrize("step", STEPS)
def test_each_chunk_is_read_once(step):
    reads, lazy = [], CUBE.chunk(y=12)
    counted = lazy.data.map_blocks(lambda b: reads.append(1) or b, meta=lazy.data._meta)
    step().fit(lazy.copy(data=counted))
    assert len(reads) == 3


def test_components_are_the_singular_vectors():
    spectra = CUBE.values.reshape(len(CUBE), -1).T.astype(float)
    u, s, _ = svd(spectra - spectra.mean(axis=0), full_matrices=False)
    step = PCA(2).fit(CUBE.chunk(y=5))
    scores = step.transform(CUBE)
    assert scores.dims == ("component", "y", "x") and scores.rio.crs == CUBE.rio.crs
    np.testing.assert_allclose(abs(scores.values.reshape(2, -1).T), abs(u * s)[:, :2], atol=1e-5)
    np.testing.assert_allclose(step.statistics["explained"], (s**2 / (s**2).sum())[:2])


def test_spectra_with_a_hole_take_no_part_in_the_components():
    holed = CUBE.copy()
    holed[3, :12] = np.nan
    expected = PCA(2).fit(CUBE[:, 12:]).statistics["axes"]
    np.testing.assert_allclose(PCA(2).fit(holed.chunk(y=8)).statistics["axes"], expected, atol=1e-6)


def test_what_is_imputed_is_labelled_and_an_empty_pixel_stays_empty():
    damaged = NEW.copy()
    damaged[5, 0, 0] = damaged[:, 1, 1] = np.nan
    result = Imputer().fit(CUBE).transform(damaged.drop_sel(band="001").spectral.mask(bands="002"))
    np.testing.assert_allclose(result[[0, 1, 5], 0, 0], CUBE.mean(("y", "x"))[[0, 1, 5]], 1e-5)
    assert result.status.values[:3].tolist() == ["imputed", "imputed", "copied"]
    assert result.imputed_bands[0, :2].values.tolist() == [3, 2]
    assert result[:, 1, 1].isnull().all() and result.spectral.sensor == CUBE.spectral.sensor
    np.testing.assert_array_equal(result[6:, 2:], NEW[6:, 2:])


def test_unfamiliar_pixels_are_flagged():
    odd = NEW.copy()
    odd[30:35, 0, 0] += 0.05
    odd[3, 0, 1] = np.nan
    flags = ReviewFlag().fit(CUBE).transform(odd)
    assert flags[0, 0] and flags[0, 1] and flags.mean() < 0.03


@pytest.mark.parametrize("kind", STEPS)
def test_a_fit_is_tied_to_its_bands(kind, tmp_path, no_compute):
    step = kind().fit(CUBE.spectral.mask(bands="003"))
    before, expected = step.save(tmp_path / "before.json"), step.transform(NEW)
    assert "003" not in step.sensor.ids
    with no_compute():
        lazy = kind.load(before).transform(NEW[::-1].chunk(x=9))
    xr.testing.assert_allclose(lazy, expected, atol=1e-5)

    batches = [step.transform(NEW.isel(y=[y])) for y in (7, 2)]
    np.testing.assert_allclose(batches[1], expected.isel(y=[2]), atol=1e-5)
    assert step.save(tmp_path / "after.json").read_bytes() == before.read_bytes()

    with pytest.raises(InputError, match="another sensor"):
        step.transform(landscape(sensor=regular(452, 902, 10, 11))[0])
    with pytest.raises(InputError, match="units"):
        step.transform(NEW.assign_attrs(units="percent"))


def test_misuse_names_the_cause(tmp_path):
    with pytest.raises(InputError, match="not fitted"):
        PCA().transform(CUBE)
    with pytest.raises(InputError, match="lacks band 001"):
        Standardizer().fit(CUBE).transform(NEW[1:])
    with pytest.raises(InputError, match="complete spectra"):
        PCA().fit(CUBE.where(CUBE.band != "004"))
    path = Standardizer().fit(CUBE).save(tmp_path / "step.json")
    with pytest.raises(FileError, match="holds a Standardizer, not a PCA"):
        PCA.load(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"statistics": {"mean": [1]}}))
    with pytest.raises(FileError, match="damaged"):
        Standardizer.load(path)


def test_components_of_float32_lose_nothing_to_a_large_mean():
    bright = (CUBE + 1000).astype("float32")
    rows = bright.values.reshape(len(bright), -1).T.astype(float)
    variances = svd(rows - rows.mean(axis=0), compute_uv=False) ** 2
    fit = PCA(len(bright)).fit(bright).statistics
    np.testing.assert_allclose(fit["explained"], variances / variances.sum(), rtol=1e-4)
    np.testing.assert_allclose(fit["mean"], rows.mean(axis=0), rtol=1e-10)


@pytest.mark.parametrize("kind", [Standardizer, Imputer, partial(PCA, 2), ReviewFlag])
def test_a_stack_of_many_blocks_is_fitted_and_transformed_as_its_spectra_are(kind):
    scene = landscape(160)[0]
    stack = xr.concat([scene, scene * 1.1], "time").transpose("time", "x", "band", "y").copy()
    stack[0, :150, 3] = np.nan
    table = stack.stack(spectrum=("time", "x", "y"), create_index=False).T
    result, expected = (kind().fit(cube).transform(cube) for cube in (stack, table))
    rows = result.transpose("time", "x", "y", ...).values.reshape(expected.shape)
    np.testing.assert_allclose(rows, expected, atol=1e-4)
