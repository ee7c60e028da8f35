"""The compiled loops. Importing this module loads numba, so do it only to touch pixels.

Pixels arrive as one flat array with explicit strides (see ``layout``), so that one compiled
version per number type serves every memory order.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.resampling.jit import compiled, helper, inner_loop, prefetch
from bandwise.resampling.packing import HUGE

Array = NDArray[Any]
Strides = tuple[int, int, int, int]

# With every bit set, choosing this NaN compiles to a single OR.
_NAN = np.int32(-1).view(np.float32)
_HUGE = np.float32(HUGE)
_1, _2, _3 = np.uintp(1), np.uintp(2), np.uintp(3)
_PIXELS_AHEAD = 8


@helper
def as_number(stored: Any, nodata: tuple[Any, Any]) -> Any:
    """A stored number as a float, or NaN if it is missing."""
    number = type(nodata[0])(stored)
    missing = (number == nodata[0]) | (number == nodata[1])
    if isinstance(stored, (np.float32, np.float64)):
        missing |= abs(number) > _HUGE
    return _NAN if missing else number


@helper
def _fetch(
    flat: Array, strides: Strides, row: int, column: int, size: int, bands: Array, staged: Array
) -> tuple[Array, int, int]:
    """A tile in which each band's pixels are adjacent: the array, its start and its band stride."""
    origin, band_stride, row_stride, column_stride = strides
    start = origin + row * row_stride + column * column_stride
    if column_stride == 1 or not bands.size:
        return flat, start, band_stride
    pitch, creep = staged.shape[1], 4 * column_stride // bands.size + 1
    into = staged.reshape(-1)
    # Four pixels at a time, while the next ones are on their way from memory.
    step, whole = np.uintp(column_stride), size - size % 4
    for i in range(0, whole, 4):
        pixel = start + i * column_stride
        ahead = pixel + _PIXELS_AHEAD * column_stride
        for band in bands:
            prefetch(flat, ahead)
            ahead += creep
            at, to = np.uintp(pixel + band * band_stride), np.uintp(band * pitch + i)
            a, b, c, d = flat[at], flat[at + step], flat[at + _2 * step], flat[at + _3 * step]
            into[to], into[to + _1], into[to + _2], into[to + _3] = a, b, c, d
    for i in range(whole, size):
        for band in bands:
            into[band * pitch + i] = flat[start + i * column_stride + band * band_stride]
    return into, 0, pitch


@helper
def _clipped(value: Any, low: Any, high: Any) -> Any:
    """NaN stays NaN."""
    value = low if value < low else value
    return high if value > high else value


@helper
def _physical(stored: Any, nodata: Any, terms: tuple[Any, Any, Any, Any]) -> Any:
    scale, offset, low, high = terms
    return _clipped(offset + scale * as_number(stored, nodata), low, high)


@inner_loop
def _decode_line(
    flat: Array,
    nodata: Any,
    terms: Array,
    out: Array,
    starts: tuple[int, int, int],
    steps: tuple[int, int, int],
    size: int,
) -> None:
    """The two usual cases stand apart, since only known steps compile to vector code."""
    at, band, to = starts
    stored, values = flat[at:], out[to:]
    scale, offset, low, high = terms[0], terms[1], terms[2], terms[3]
    if steps == (1, 0, 1):
        own = scale[band], offset[band], low[band], high[band]
        for i in range(size):
            values[i] = _physical(stored[i], nodata, own)
    elif steps == (1, 1, 1) and band == 0:
        for i in range(size):
            values[i] = _physical(stored[i], nodata, (scale[i], offset[i], low[i], high[i]))
    else:
        for _ in range(size):
            own = scale[band], offset[band], low[band], high[band]
            out[to] = _physical(flat[at], nodata, own)
            at, band, to = at + steps[0], band + steps[1], to + steps[2]


@compiled
def decode_lines(
    flat: Array,
    strides: Strides,
    nodata: tuple[Any, Any],
    terms: Array,
    band_strides: Strides,
    out: Array,
    out_strides: Strides,
    shape: tuple[int, int, int],
) -> None:
    """Put physical values in ``out``. ``band_strides`` lead to each value's ``terms``."""
    steps = strides[3], band_strides[3], out_strides[3]
    for plane in range(shape[0]):
        for line in range(shape[1]):
            at = strides[0] + plane * strides[1] + line * strides[2]
            band = band_strides[0] + plane * band_strides[1] + line * band_strides[2]
            to = out_strides[0] + plane * out_strides[1] + line * out_strides[2]
            _decode_line(flat, nodata, terms, out, (at, band, to), steps, shape[2])


@inner_loop
def _accumulate(
    total: Array, tile: Array, start: int, pitch: int, bands: Array, weights: Array, nodata: Any
) -> int:
    """Add weighted bands to the total, and count its NaN. Four at a time keep memory busy."""
    whole = bands.size - bands.size % 4
    for k in range(0, whole, 4):
        a, b = tile[start + bands[k] * pitch :], tile[start + bands[k + 1] * pitch :]
        c, d = tile[start + bands[k + 2] * pitch :], tile[start + bands[k + 3] * pitch :]
        wa, wb, wc, wd = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(total.size):
            half = total[i] + wa * as_number(a[i], nodata) + wb * as_number(b[i], nodata)
            total[i] = half + wc * as_number(c[i], nodata) + wd * as_number(d[i], nodata)
    if bands.size & 2:
        a, b = tile[start + bands[whole] * pitch :], tile[start + bands[whole + 1] * pitch :]
        wa, wb = weights[whole], weights[whole + 1]
        for i in range(total.size):
            total[i] = total[i] + wa * as_number(a[i], nodata) + wb * as_number(b[i], nodata)
    if bands.size & 1:
        a, wa = tile[start + bands[-1] * pitch :], weights[bands.size - 1]
        for i in range(total.size):
            total[i] += wa * as_number(a[i], nodata)
    count = np.int32(0)
    for i in range(total.size):
        count = np.int32(count + (total[i] != total[i]))
    return int(count)


@inner_loop
def _find_empty(
    empty: Array, tile: Array, start: int, pitch: int, bands: Array, nodata: Any
) -> None:
    """Flag the pixels in which all of these bands are missing."""
    for i in range(empty.size):
        empty[i] = True
    for band in bands:
        stored = tile[start + band * pitch :]
        for i in range(empty.size):
            number = as_number(stored[i], nodata)
            empty[i] &= number != number


@helper
def _find(keys: Array, key: Any) -> int:
    low, high = 0, keys.size
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low if low < keys.size and keys[low] == key else -1


@compiled
def apply_tiles(
    flat: Array,
    strides: Strides,
    staged: Array,
    nodata: tuple[Any, Any],
    coefficients: Array,
    tiles: Array,
    out: Array,
    out_strides: Strides,
    keep: Array,
    program: tuple[Array, Array, Array, Array, Array, Array, Array],
    repairs: tuple[Array, Array, Array],
    unsolved: tuple[Array, Array, Array],
) -> tuple[int, int]:
    """Compute ``tiles`` of ``out``, which has adjacent columns; see ``bandmap`` for the tables.

    Pixels that are false in ``keep`` (row, column) become NaN; if it has no rows, none does.
    A pattern of holes that ``repairs`` lacks is put in ``unsolved`` (key, target, present), and its
    tile moves to the front of ``tiles``. Returns how many tiles are left, and how many patterns.
    """
    needed, counts, bands, codes, weights, constants, limits = program
    known_keys, known_constants, known_weights = repairs
    new_keys, new_targets, new_present = unsolved
    core = np.empty(staged.shape[1], out.dtype)
    empty = np.empty(staged.shape[1], np.bool_)
    numbers = np.empty(bands.shape[1], out.dtype)
    left = new = 0

    for job in range(len(tiles)):
        row, column, size = tiles[job, 0], tiles[job, 1], tiles[job, 2]
        tile, start, pitch = _fetch(flat, strides, row, column, size, needed, staged)
        complete, surveyed = True, False
        for target in range(len(counts)):
            essential, watched, usable = counts[target, 0], counts[target, 1], counts[target, 2]
            to = out_strides[0] + target * out_strides[1] + row * out_strides[2] + column
            total, its_bands = out[to : to + size], bands[target]

            # NaN spreads by itself. After the essential bands it is final; after the rest, the
            # pixel may still have a value, under other weights.
            constant = constants[target]
            for i in range(size):
                total[i] = constant
            if len(keep):
                kept = keep[row, column:]
                for i in range(size):
                    total[i] = constant if kept[i] else _NAN
            first, rest = its_bands[:essential], its_bands[essential:watched]
            lost = _accumulate(total, tile, start, pitch, first, weights[target], nodata)
            for i in range(size if lost else 0):
                core[i] = total[i]
            rest_weights = weights[target, essential:]
            damaged = _accumulate(total, tile, start, pitch, rest, rest_weights, nodata) - lost

            # Borders and clouds lack every band, so one look at each band serves all targets.
            if damaged > size // 16 and not surveyed:
                _find_empty(empty[:size], tile, start, pitch, needed, nodata)
                surveyed = True

            i, key, entry, after_empty = -1, np.uint64(0), -1, False
            for _ in range(damaged):
                i += 1
                while total[i] == total[i] or (lost and core[i] != core[i]):
                    i += 1
                if after_empty and empty[i] and entry >= 0:
                    total[i] = known_constants[entry]
                    continue
                after_empty = surveyed and empty[i]
                last_key, key = key, np.uint64(target + 1)
                for k in range(usable):
                    numbers[k] = as_number(tile[start + its_bands[k] * pitch + i], nodata)
                    if numbers[k] != numbers[k]:
                        key += codes[target, k]
                if key != last_key:
                    entry = _find(known_keys, key)
                    if entry < 0 and new < new_keys.size:
                        new_keys[new], new_targets[new] = key, target
                        for k in range(usable):
                            new_present[new, k] = numbers[k] == numbers[k]
                        new += 1
                if entry < 0:
                    complete = False
                    continue
                repaired = known_constants[entry]
                for k in range(usable):
                    if numbers[k] == numbers[k]:
                        scale, offset = coefficients[0, its_bands[k]], coefficients[1, its_bands[k]]
                        repaired += known_weights[entry, k] * (offset + scale * numbers[k])
                total[i] = repaired

            if len(limits):
                low, high = limits[0, target], limits[1, target]
                for i in range(size):
                    total[i] = _clipped(total[i], low, high)

        if not complete:
            tiles[left, 0], tiles[left, 1], tiles[left, 2] = row, column, size
            left += 1
        if new == new_keys.size:
            for later in range(job + 1, len(tiles)):
                for part in range(3):
                    tiles[left, part] = tiles[later, part]
                left += 1
            break
    return left, new
