"""Telling overlapping detectors apart: in order of wavelength, two even series are shuffled."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bandwise.resampling.curves import Flags, Positions
from bandwise.sensors import Sensor
from bandwise.units import Floats

MOST_DETECTORS = 8

# One detector's spacing changes by less than this share from one band to the next.
_STEADY = 0.2
_STEADY_STEPS = 4
_LONGEST_OVERLAP_BANDS = 64


def detectors_by_spacing(sensor: Sensor) -> tuple[Positions, float | None]:
    """Each band's detector, counted from 0, and where crowded bands ended the count, in nm."""
    numbers = np.zeros(len(sensor), np.intp)
    rest = np.lexsort((sensor.fwhm_nm, sensor.centres_nm))
    while (start := _overlap_start(centres := sensor.centres_nm[rest])) is not None:
        own = _first_detector(centres, sensor.fwhm_nm[rest], start)
        if own is None or numbers.max() + 1 == MOST_DETECTORS:
            return numbers, float(centres[start])
        rest = np.delete(rest, own)
        numbers[rest] += 1
    return numbers, None


def _overlap_start(centres: Floats) -> int | None:
    """The last band before two steps fit where one did."""
    steps = np.diff(centres)
    if steps.size < _STEADY_STEPS + 2:
        return None
    windows = sliding_window_view(steps, _STEADY_STEPS + 2)
    before, after = windows[:, :-2], windows[:, -2:].sum(axis=1)
    found = np.flatnonzero(_steady(before).all(axis=1) & (after < before[:, -1] * (1 + _STEADY)))
    return int(found[0]) + _STEADY_STEPS if found.size else None


def _first_detector(centres: Floats, widths: Floats, start: int) -> list[int] | None:
    """The longest even series that leaves another one, up to and past its own end."""
    own = _follow(centres, widths, start)
    while len(own) > start + 1:
        others = np.delete(centres, own)
        inside = int((others <= centres[own[-1]]).sum())
        steps = np.diff(others[: inside + 2])
        if 0 < inside < steps.size and _steady(steps).all():
            return own
        own.pop()
    return None


def _follow(centres: Floats, widths: Floats, start: int) -> list[int]:
    """The bands up to ``start``, and those that carry on their spacing and width."""
    own = list(range(start + 1))
    for _ in range(_LONGEST_OVERLAP_BANDS):
        last, step = own[-1], centres[own[-1]] - centres[own[-2]]
        expected, slack = centres[last] + step, step * _STEADY * 0.75
        near = np.arange(*np.searchsorted(centres, [expected - slack, expected + slack]))
        if not near.size:
            break
        misfit = np.abs(centres[near] - expected) + np.nan_to_num(abs(widths[near] - widths[last]))
        own.append(int(near[misfit.argmin()]))
    return own


def _steady(steps: Floats) -> Flags:
    return np.asarray(np.abs(np.diff(steps)) < _STEADY * steps[..., :-1])
