"""Stored numbers to physical values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.resampling.layout import flat_memory, in_native_form
from bandwise.resampling.packing import Packing, physical_dtype


def decode(
    stored: NDArray[Any], axis: int, packing: Packing, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """Floats in the memory order of ``stored``, NaN where missing. Bands run along ``axis``."""
    from bandwise.resampling.kernel import decode_lines

    stored = in_native_form(stored)
    out = np.empty_like(stored, physical_dtype(stored.dtype)) if out is None else out
    if not out.size:
        return out
    terms = packing.coefficients(stored.shape[axis], stored.dtype)
    terms = terms[:, :1].copy() if (terms == terms[:, :1]).all() else terms
    scales = terms[0].reshape(-1, *[1] * (stored.ndim - 1 - axis))
    # NumPy puts the dimensions in the order of memory, and merges those that it can.
    views = np.nditer([out, stored, scales], op_flags=[["writeonly"], *[["readonly"]] * 2]).itviews
    views = tuple(view[(None,) * max(3 - view.ndim, 0)] for view in views)
    for at in np.ndindex(views[0].shape[:-3]):
        into, numbers, scale = (view[at] for view in views)
        first_band = (scale.ctypes.data - terms.ctypes.data) // terms.itemsize
        decode_lines(
            *flat_memory(numbers),
            packing.nodata_pair(stored.dtype),
            terms,
            (first_band, *flat_memory(scale)[1][1:]),
            *flat_memory(into, writeable=True),
            into.shape,
        )
    return out
