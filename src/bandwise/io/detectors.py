"""Keeping one detector where two overlap.

The other's bands are removed, not flagged: a flagged band between two good ones would be a gap.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.cube.coords import assume
from bandwise.errors import InputError
from bandwise.resampling.curves import Positions
from bandwise.resampling.detectors import MOST_DETECTORS, detectors_by_spacing
from bandwise.sensors import Sensor
from bandwise.units import Floats

DETECTORS = ("vnir", "swir")


def require_detector(detector: str | None) -> str | None:
    """The choice in lower case, or None for both."""
    name = "both" if detector is None else str(detector).lower()
    if name not in (*DETECTORS, "both"):
        raise InputError(f"There is no detector {detector!r}. Use 'vnir', 'swir' or 'both'.")
    return None if name == "both" else name


def kept_bands(
    sensor: Sensor,
    valid: NDArray[np.bool_],
    detector: str,
    attrs: dict[Any, Any],
    stated: NDArray[Any] | None = None,
) -> Positions:
    """The bands that are left when ``vnir`` (the shorter detector) or ``swir`` has each overlap.

    ``stated`` labels each band with its detector, if the file does.
    """
    centres = sensor.centres_nm
    labels = _by_order(centres) if stated is None else stated
    if labels is None:
        labels = _by_spacing(sensor, attrs)
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    groups = sorted((g for g in groups if valid[g].any()), key=lambda g: centres[g].mean())
    keep = np.ones(len(sensor), bool)
    for short, long in pairwise(groups):
        if centres[short].max() < centres[long].min():
            continue
        if detector == "vnir":
            below = centres <= centres[short][valid[short]].max()
        else:
            below = centres < centres[long][valid[long]].min()
        keep[short] &= below[short]
        keep[long] &= ~below[long]
        attrs["detector"] = detector
    return np.flatnonzero(keep)


def _by_order(centres: Floats) -> Positions | None:
    """A file that lists one detector after another steps back in wavelength at each join."""
    steps = np.diff(centres)
    joins = steps < 0 if (steps > 0).sum() >= (steps < 0).sum() else steps > 0
    return np.cumsum([0, *joins]) if 0 < joins.sum() < MOST_DETECTORS else None


def _by_spacing(sensor: Sensor, attrs: dict[Any, Any]) -> Positions:
    numbers, doubt_nm = detectors_by_spacing(sensor)
    if doubt_nm is not None:
        raise InputError(
            f"The bands are sorted by wavelength and crowd together from {doubt_nm:.0f} nm, but "
            "their spacing does not tell which detector each is from. Leave detector= out, and "
            "remove the bands that you don't want with .drop_sel(band=[...])."
        )
    if numbers.any():
        assume(attrs, "each band's detector is judged by the spacing and widths of the bands")
    return numbers
