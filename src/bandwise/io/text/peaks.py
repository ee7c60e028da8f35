"""Whether curves are shaped like a sensor's responses."""

from collections.abc import Sequence

import numpy as np

from bandwise.io.text.curve_sets import CurveSet
from bandwise.resampling.packing import HUGE
from bandwise.units import Floats


def is_one_peak(wavelength_nm: Floats, values: Floats) -> bool:
    """Whether a curve is one passband: dark at an end, with nearly all of its area at its peak."""
    order = np.argsort(wavelength_nm)
    order = order[np.abs(values[order]) < HUGE]
    x, y = wavelength_nm[order], values[order].clip(0)
    if x.size < 3 or y.max() <= 0 or min(y[0], y[-1]) > 0.1 * y.max():
        return False
    bright = np.flatnonzero(y >= y.max() / 2)
    low, high = x[max(bright[0] - 1, 0)], x[min(bright[-1] + 1, x.size - 1)]
    if max(y[0], y[-1]) > y.max() / 2 or high > 2.5 * low:
        return False
    near = np.abs(x - (low + high) / 2) <= min(high - low, (high - low) / 2 + 0.15 * high)
    # Green vegetation is nearly one peak too, but has a second one near 1650 nm.
    is_dark_elsewhere = y[~near].max(initial=0) <= 0.1 * y.max()
    return bool(is_dark_elsewhere and np.trapezoid(y * near, x) >= 0.93 * np.trapezoid(y, x))


def look_like_responses(curves: Sequence[tuple[Floats, Floats]]) -> bool:
    """Whether (wavelength, value) curves are passbands that peak at 1 or 100, or that lie apart.

    A lamp's spectrum is one peak as well, but a set of them is seldom either.
    """
    lit = [(x, y) for x, y in curves if (y > 0).any()]
    tried = lit[:: max(1, len(lit) // 40)]
    peaks: list[tuple[Floats, Floats]] = []
    for count, (x, y) in enumerate(tried, start=1):
        if is_one_peak(x, y):
            peaks.append((x, np.nan_to_num(y)))
        if count - len(peaks) > 0.3 * len(tried):
            return False
    if not peaks:
        return False
    spans = [x[y >= y.max() / 2] for x, y in peaks]
    apart = max(span.min() for span in spans) > min(span.max() for span in spans)
    return apart or all(0.98 <= y.max() <= 1.02 or 98 <= y.max() <= 102 for _, y in peaks)


def pairs(sets: Sequence[CurveSet], most: int | None = None) -> list[tuple[Floats, Floats]]:
    """Every curve as (wavelengths in nm, values), or about ``most`` of each set."""
    return [
        (curves.bands.sensor.centres_nm, row)
        for curves in sets
        for row in curves.values[:: max(1, len(curves.values) // most) if most else 1]
    ]
