"""Which source bands lie within reach of each target band.

All later steps work on rows: a target and the bands of its window that are present. A flagged band
and a hole in one pixel are the same thing there, which is why they give the same result.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bandwise.errors import InputError
from bandwise.resampling.curves import Curves, Flags, Positions
from bandwise.resampling.detectors import detectors_by_spacing
from bandwise.sensors import Sensor
from bandwise.units import Floats

MAX_WINDOW_CELLS = 20_000_000
MULTISPECTRAL_SPACING_NM = 25.0
# Between bands of unknown width, any longer interval is a gap.
LONGEST_ASSUMED_INTERVAL_NM = 30.0
ROUNDING_NM = 1e-6

_NEAREST_SPACINGS = 21


class Windows:
    """Arrays of (target, slot). A window runs in order of wavelength and is padded at its end.

    ``bands`` are positions in the source, ``valid`` is False for flagged bands and padding,
    ``widths`` are FWHMs with a stand-in where unknown, bands with equal centres have equal
    ``ranks``, and ``detectors`` numbers those that overlap. ``near`` flags the bands that would be
    in reach without ``max_gap``.
    """

    def __init__(self, source: Sensor, valid: Flags, target: Curves, max_gap_nm: float) -> None:
        order = np.lexsort((source.fwhm_nm, source.centres_nm))
        centres = np.round(source.centres_nm[order], 6)
        steps = np.diff(centres, prepend=-np.inf)
        widths = source.fwhm_nm[order]
        if np.isnan(widths).any():
            widths = np.where(np.isnan(widths), _stand_in_widths(centres, valid[order]), widths)

        def within(reach: Floats) -> tuple[Positions, Positions]:
            reach, (low, high) = reach + ROUNDING_NM, target.support
            return (
                np.searchsorted(np.maximum.accumulate(centres + reach), low),
                np.searchsorted(suffix(np.minimum, centres - reach), high, "right"),
            )

        # Far enough for any neighbour that supports an interval, and never across a real gap.
        near_start, near_stop = within(2 * widths)
        start, stop = within(np.maximum(2 * widths, max_gap_nm))
        sizes = np.maximum(stop - start, 0)
        slots = np.arange(max(sizes.max(), 1))
        if slots.size * start.size > MAX_WINDOW_CELLS:
            raise InputError(
                f"{start.size:,} target bands over up to {slots.size:,} source bands each exceed "
                f"the limit of {MAX_WINDOW_CELLS:,} weights. Resample to fewer bands at a time."
            )
        at = np.clip(np.minimum(start[:, None] + slots, stop[:, None] - 1), 0, None)

        self.bands: Positions = order[at]
        self.valid: Flags = valid[self.bands] & (slots < sizes[:, None])
        place = start[:, None] + slots
        self.near: Flags = (place >= near_start[:, None]) & (place < near_stop[:, None])
        self.centres: Floats = centres[at]
        self.widths: Floats = widths[at]
        self.has_width: Flags = ~np.isnan(source.fwhm_nm)[self.bands]
        self.ranks: Positions = np.cumsum(steps > 0)[at]
        self.detectors: Positions = detectors_by_spacing(source)[0][self.bands]
        spacings = steps[1:][steps[1:] > 0]
        self.median_spacing_nm = float(np.median(spacings)) if spacings.size else np.inf


def suffix(operation: np.ufunc, values: Floats | Positions) -> Floats:
    """Accumulate along the last axis, from its end."""
    return operation.accumulate(values[..., ::-1], axis=-1)[..., ::-1]


def previous_present(present: Flags) -> Positions:
    """For each slot, the last present slot before it, or -1."""
    latest = np.maximum.accumulate(np.where(present, np.arange(present.shape[1]), -1), axis=1)
    return np.concatenate([np.full((len(present), 1), -1), latest[:, :-1]], axis=1)


def around(centres: Floats, present: Flags, low: Floats, high: Floats) -> Flags:
    """The present bands between two wavelengths, and the nearest beyond each."""
    below = np.where(present & (centres <= low[:, None]), centres, -np.inf).max(axis=1)
    above = np.where(present & (centres >= high[:, None]), centres, np.inf).min(axis=1)
    return np.asarray(present & (centres >= below[:, None]) & (centres <= above[:, None]))


def _stand_in_widths(centres: Floats, valid: Flags) -> Floats:
    """For coverage only: a width a little above the usual spacing near each band."""
    distinct = np.unique(centres[valid])
    if distinct.size < 2:
        return np.zeros(centres.size)
    spacings = np.diff(distinct)
    count = min(_NEAREST_SPACINGS, spacings.size)
    usual = np.percentile(sliding_window_view(spacings, count), 75, axis=1)
    nearest = np.clip(np.searchsorted(distinct, centres) - count // 2, 0, usual.size - 1)
    return np.asarray(np.minimum(1.25 * usual[nearest], LONGEST_ASSUMED_INTERVAL_NM))
