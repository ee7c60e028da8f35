"""Stored numbers to physical values."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.resampling.layout import flat_memory, in_native_form
from bandwise.resampling.packing import Packing, physical_dtype
from bandwise.resampling.threads import in_threads, worthwhile


def decode(
    stored: NDArray[Any],
    axis: int,
    packing: Packing,
    out: NDArray[Any] | None = None,
    *,
    limits: Any = (),
    threads: int = 1,
) -> NDArray[Any]:
    """Floats in the memory order of ``stored``, NaN where missing. Bands run along ``axis``.

    ``limits`` are a row of lows and a row of highs, to which each band's values are clipped.
    """
    stored = in_native_form(stored)
    out = np.empty_like(stored, physical_dtype(stored.dtype)) if out is None else out
    if not out.size:
        return out
    terms = np.empty((4, stored.shape[axis]), out.dtype)
    terms[:2] = packing.coefficients(stored.shape[axis], stored.dtype)
    terms[2:] = limits if len(limits) else [[-np.inf], [np.inf]]
    terms = terms[:, :1].copy() if (terms == terms[:, :1]).all() else terms
    scales = np.broadcast_to(terms[0].reshape(-1, *[1] * (stored.ndim - 1 - axis)), out.shape)
    outermost = int(np.argmax(np.abs(out.strides) * np.greater(out.shape, 1)))
    count = min(worthwhile(threads, 2 * out.size), out.shape[outermost])
    parts = (np.array_split(array, count, outermost) for array in (out, stored, scales))
    in_threads(partial(_fill, terms, packing.nodata_pair(stored.dtype)), *parts)
    return out


def _fill(terms: NDArray[Any], nodata: Any, *arrays: NDArray[Any]) -> None:
    """``arrays`` are the result, the numbers, and a view of the first row of ``terms``."""
    from bandwise.resampling.kernel import decode_lines

    # Reading backwards is slower than writing backwards.
    forwards = tuple(slice(None, None, -1 if step < 0 else 1) for step in arrays[1].strides)
    arrays = tuple(array[forwards] for array in arrays)
    # NumPy puts the dimensions in the order of memory, and merges those that it can.
    views = np.nditer(arrays, op_flags=[["writeonly"], ["readonly"], ["readonly"]]).itviews
    views = tuple(view[(None,) * max(3 - view.ndim, 0)] for view in views)
    for at in np.ndindex(views[0].shape[:-3]):
        out, numbers, scales = (view[at] for view in views)
        first_band = (scales.ctypes.data - terms.ctypes.data) // terms.itemsize
        bands: Any = first_band, *(stride // terms.itemsize for stride in scales.strides)
        written = flat_memory(out, writeable=True)
        decode_lines(*flat_memory(numbers), nodata, terms, bands, *written, out.shape)
