"""A sample of a cube's spectra, at a cost that does not grow with the scene.

Slicing a dask array computes whole chunks. So a window is read from the file itself and, for a
result that was made pixel by pixel, put through the same steps again.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import Cube, spectral_dim
from bandwise.cube.lineage import Lineage
from bandwise.cube.store import Window, whole_window
from bandwise.cube.stored import CHUNK_BYTES, stored_behind
from bandwise.cube.values import Data, hidden_behind, hide, magnitude
from bandwise.errors import BandwiseWarning, InputError

# The most that one step of any other lazy computation may hold for the sample's sake.
MAX_COMPUTED_BYTES = 2 * CHUNK_BYTES

_WHOLE_VALUES = 2**18
_WINDOW_VALUES = 2**15
_WINDOW_SIDES = (64, 4)
_WIDEST_STEPS = (32, 16)
_READ_BYTES = 5 * 2**20
# Opening a file for a window takes about as long as unpacking this much.
_OPENING_BYTES = 2**20
# As shares of the last two dimensions. The centre comes first, since corners are often empty.
_PLACES = ((0.5, 0.5), (0.25, 0.25), (0.75, 0.75), (0.25, 0.75), (0.75, 0.25))

Step = Callable[[Any], Any]

# The source and the step of each lazy result of `pixelwise`.
_MADE_FROM: Lineage[tuple[xr.DataArray, Step]] = Lineage()


class TooCostlyError(InputError):
    """Even one window of a lazy cube would take much computing."""


def pixelwise(cube: Cube, step: Callable[[Cube], Cube]) -> Cube:
    """Apply a step that treats each pixel alone and keeps the order of dimensions."""
    result = step(cube)
    if isinstance(cube, xr.DataArray) and isinstance(result, xr.DataArray):
        source, data = magnitude(cube), magnitude(result)
        if isinstance(data, da.Array) and data.name != getattr(source, "name", None):
            _MADE_FROM.remember(data, (cube, step))
    return result


def sample_spectra(cube: xr.DataArray) -> NDArray[np.float64]:
    """The numbers of a few windows as (pixel, band), with no packing or mask applied."""
    data, axis = magnitude(cube), cube.get_axis_num(spectral_dim(cube))
    pieces, spent, found = [], 0, False
    for window in _windows(data, axis):
        spent += _cost(data, window, axis) + _OPENING_BYTES * isinstance(data, da.Array)
        if found and spent > _READ_BYTES:
            break
        values = np.moveaxis(_read(data, window, axis), axis, -1)
        pieces.append(values.reshape(-1, data.shape[axis]).astype(np.float64))
        found = found or bool(np.isfinite(pieces[-1]).any())
    return np.concatenate(pieces)


def _windows(data: Data, axis: int) -> list[Window]:
    if data.size <= _WHOLE_VALUES or data.ndim == 1:
        return [whole_window(data.shape)]
    # Spread a window's columns, then its rows, over as much as is unpacked anyway or is cheap.
    steps = [1, 1]

    def cost() -> int:
        return _cost(data, _window(data.shape, axis, steps, _PLACES[0]), axis)

    budget = max(cost(), _READ_BYTES // len(_PLACES))
    for order, widest in enumerate(_WIDEST_STEPS):
        steps[order] = widest
        while steps[order] > 1 and cost() > budget:
            steps[order] //= 2
    return [_window(data.shape, axis, steps, place) for place in _PLACES]


def _window(
    shape: tuple[int, ...], axis: int, steps: list[int], place: tuple[float, float]
) -> Window:
    window = list(whole_window(shape))
    room = 2 ** (_WINDOW_VALUES // shape[axis]).bit_length()
    for order, dim in enumerate(dim for dim in reversed(range(len(shape))) if dim != axis):
        count = min(_WINDOW_SIDES[order], room) if order < len(_WINDOW_SIDES) else 1
        room //= count
        # Spans are powers of two, so one that starts on a multiple stays within a file's tile.
        span = min(count * steps[order], shape[dim]) if count > 1 else 1
        start = min(int(place[order % 2] * shape[dim]) // span * span, shape[dim] - span)
        window[dim] = slice(start, start + span, math.ceil(span / count))
    return tuple(window)


def _read(data: Data, window: Window, axis: int) -> NDArray[Any]:
    if not isinstance(data, da.Array):
        return np.asarray(data[window])
    if stored := stored_behind(data):
        return stored[window]
    if hidden := hidden_behind(data):
        inner, keep = hidden
        part = tuple(w if n > 1 else slice(None) for w, n in zip(window, keep.shape, strict=True))
        return np.asarray(hide(_read(inner, window, axis), _read(keep, part, axis)))
    if made := _MADE_FROM.of(data):
        source, step = made
        window = _with_bands(window, axis, source.shape)
        small = source.isel(dict(zip(source.dims, window, strict=True)))
        small = small.copy(deep=False, data=_read(magnitude(source), window, axis))
        with warnings.catch_warnings(action="ignore", category=BandwiseWarning):
            return np.asarray(magnitude(step(small)))
    if (cost := _computed_bytes(data, window)) > MAX_COMPUTED_BYTES:
        raise TooCostlyError(f"Any value of this lazy cube needs {cost / 1e6:,.0f} MB computed.")
    return np.asarray(data[window].compute(scheduler="synchronous", callbacks=()))


def _cost(data: Data, window: Window, axis: int) -> int:
    """The bytes that must be unpacked or computed to give a window."""
    if not isinstance(data, da.Array):
        return 0
    if stored := stored_behind(data):
        spans = zip(window, stored.store.blocks, stored.shape, strict=True)
        sides = [min(n, (math.ceil(w.stop / b) - w.start // b) * b) for w, b, n in spans]
        return math.prod(sides) * stored.store.dtype.itemsize
    if hidden := hidden_behind(data):
        return _cost(hidden[0], window, axis)
    if made := _MADE_FROM.of(data):
        source = magnitude(made[0])
        return _cost(source, _with_bands(window, axis, source.shape), axis)
    return _computed_bytes(data, window)


def _with_bands(window: Window, axis: int, shape: tuple[int, ...]) -> Window:
    return (*window[:axis], slice(0, shape[axis]), *window[axis + 1 :])


def _computed_bytes(data: da.Array, window: Window) -> int:
    """The size of the chunks behind a window, in the step of the graph where they are largest."""
    part = data[window]
    keys = {(part.name, *index) for index in np.ndindex(*part.numblocks)}
    needed, sizes = part.dask.cull(keys), [0]
    for name, layer in part.dask.layers.items():
        notes = layer.collection_annotations or {}
        if "chunksize" in notes:
            # Culling gives a layer a new name that starts with its old one.
            chunks = sum(len(kept) for new, kept in needed.layers.items() if new.startswith(name))
            sizes.append(chunks * math.prod(notes["chunksize"]) * notes["dtype"].itemsize)
    return max(sizes)
