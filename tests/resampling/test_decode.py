from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes

from bandwise.resampling import threads
from bandwise.resampling.decode import decode
from bandwise.resampling.packing import Packing


def in_any_layout(data, values):
    """The same values, with dimensions shuffled, spaced out and reversed in memory."""
    order = data.draw(st.permutations(range(values.ndim)))
    steps = [data.draw(st.sampled_from([1, 1, -1, 2])) for _ in order]
    room = np.zeros([2 * values.shape[axis] for axis in order], values.dtype)
    view = room[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view = view[tuple(map(slice, values.shape))] if data.draw(st.booleans()) else values.copy()
    view[...] = values
    return view


@given(st.data(), array_shapes(min_dims=1, max_dims=5, max_side=4), st.booleans())
def test_any_layout_gives_what_numpy_gives(data, shape, per_band):
    axis = data.draw(st.integers(0, len(shape) - 1))
    random = np.random.default_rng(0)
    numbers = random.integers(0, 9, shape, dtype="i2")
    scale, offset, low = random.random((3, shape[axis] if per_band else 1))
    expected = np.clip(np.moveaxis(numbers, axis, -1) * scale + offset, low, low + 3)
    expected = np.where(numbers == 4, np.nan, np.moveaxis(expected, -1, axis))

    out = in_any_layout(data, np.zeros(shape, "f4")) if data.draw(st.booleans()) else None
    with patch.object(threads, "_VALUES_PER_THREAD", 1):
        found = decode(
            in_any_layout(data, numbers),
            axis,
            Packing(scale, offset, (4,)),
            out,
            limits=[low, low + 3],
            threads=data.draw(st.sampled_from([1, 3])),
        )
    np.testing.assert_allclose(found if out is None else out, expected, rtol=1e-6)


def test_numbers_that_start_at_any_byte_or_lie_in_records():
    numbers = np.arange(600, dtype="f4").reshape(3, 200)
    shifted = np.frombuffer(b"\0" + numbers.tobytes(), "f4", offset=1).reshape(3, 200)
    records = np.zeros((3, 200), "u1, f4")
    records["f1"] = numbers
    for stored in shifted, records["f1"]:
        np.testing.assert_array_equal(decode(stored, 0, Packing(2)), 2 * numbers)
