import numpy as np
import pytest

from bandwise.resampling import bandmap, threads
from bandwise.resampling.decode import decode
from bandwise.resampling.options import Options
from bandwise.resampling.packing import Packing
from bandwise.resampling.resampler import Resampler
from tests.synthetic import regular

SOURCE, TARGET = regular(500, 900), regular(600, 800, 25, 40)
VIEWS = {
    "bands first": lambda a: (a, 0),
    "bands last": lambda a: (np.ascontiguousarray(a.transpose(1, 2, 0)), 2),
    "line interleaved": lambda a: (np.ascontiguousarray(a.transpose(1, 0, 2)), 1),
    "backwards": lambda a: (np.ascontiguousarray(a[::-1, ::-1, ::-1])[::-1, ::-1, ::-1], 0),
    "window": lambda a: (np.pad(a, 3)[3:-3, 3:-3, 3:-3], 0),
    "every other": lambda a: (a.repeat(2, axis=2)[..., ::2], 0),
    "big-endian": lambda a: (a.astype(a.dtype.newbyteorder(">")), 0),
}


def fresh(**options):
    return Resampler(SOURCE, np.ones(len(SOURCE), bool), TARGET, Options(**options))


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_every_memory_order_equals_a_dense_product(view, dtype):
    rng = np.random.default_rng(0)
    stored = rng.integers(1, 9000, (len(SOURCE), 3, 5000)).astype(dtype)
    stored[:, 1, :70] = 0
    packing = Packing(rng.uniform(1e-5, 1e-4, len(SOURCE)), rng.random(len(SOURCE)), (0,))
    physical = np.where(stored == 0, np.nan, (stored.T * packing.scale + packing.offset).T)
    values, axis = view(stored)
    resampler = fresh()
    result = np.moveaxis(resampler.values_map.apply(values, axis, packing), axis, 0)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, np.tensordot(resampler.matrix(), physical, 1), atol=1e-6)
    np.testing.assert_allclose(np.moveaxis(decode(values, axis, packing), axis, 0), physical, 1e-6)


def test_threads_and_small_tables_change_nothing(monkeypatch):
    rng = np.random.default_rng(1)
    values = rng.random((len(SOURCE), 9000), dtype=np.float32)
    values[rng.random(values.shape) < 0.01] = np.nan
    expected = fresh(min_coverage=0.9).values_map.apply(values, 0, Packing(), threads=1)
    monkeypatch.setattr(threads, "_VALUES_PER_THREAD", 1)
    monkeypatch.setattr(bandmap, "_UNSOLVED_CELLS", 20_000)
    monkeypatch.setattr(bandmap, "_REMEMBERED_CELLS", 100)
    result = fresh(min_coverage=0.9).values_map.apply(values, 0, Packing(), threads=3)
    assert 0.01 < np.isnan(expected).mean() < 0.1
    np.testing.assert_array_equal(result, expected)


def test_empty_pixels_among_damaged_ones():
    rng = np.random.default_rng(2)
    values = rng.random((len(SOURCE), 600), dtype=np.float32)
    values[rng.random(values.shape) < 0.05] = np.nan
    empty = rng.random(600) < 0.5
    values[:, empty] = np.nan
    resampler = fresh(min_coverage=0.3)
    for band_map, in_empty in (resampler.values_map, np.nan), (resampler.coverage_map, 0):
        result = band_map.apply(values, 0, Packing())
        np.testing.assert_array_equal(result[:, empty], in_empty)
        np.testing.assert_array_equal(
            result[:, ~empty], band_map.apply(values[:, ~empty], 0, Packing())
        )


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (1, 1), ()])
def test_empty_and_single_pixel_arrays(shape):
    result = fresh().values_map.apply(np.ones((len(SOURCE), *shape), np.float32), 0, Packing())
    assert result.shape == (len(TARGET), *shape)
    np.testing.assert_allclose(result, 1, 1e-6)


def test_a_nodata_value_that_the_type_cannot_hold_matches_nothing():
    assert decode(np.array([0, -1, 241], "int16"), 0, Packing(nodata=(65535, 0.5))).tolist() == [
        0,
        -1,
        241,
    ]
