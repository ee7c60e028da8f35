"""The ``match`` method: a local Backus-Gilbert solve, and the mismatch that any weights leave."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from bandwise.resampling.curves import Curves, Flags, Positions
from bandwise.resampling.windows import Windows, around
from bandwise.units import Floats

MAX_NOISE_GAIN = 1.5
# Under so many source bands, their own blur is too small to be worth undoing.
MAX_FITTED_BANDS = 320

_FIRST_RIDGE_NM = 0.02
_RIDGE_STEPS = 24
_STEPS_PER_FWHM = 6
_GRID_POINTS = (64, 4096)
_BATCH_CELLS = 1_000_000


_BLAS_SETTING = Lock()
_blas = cache(ThreadpoolController)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """On matrices this small, BLAS threads only wait for each other and for a free core."""
    with _BLAS_SETTING, _blas().limit(limits=1, user_api="blas"):
        yield


class Matcher:
    """Compares running integrals: the target's, and those of the source bands under it."""

    def __init__(self, windows: Windows, source: Curves, target: Curves) -> None:
        self._windows, self._source, self._target = windows, source, target
        has_widths = target.has_width & windows.has_width.any(axis=1) & (windows.sizes > 0)
        self.fits: Flags = has_widths & (windows.sizes <= MAX_FITTED_BANDS)
        self._slots = int(windows.sizes[self.fits].max(initial=1))

        low, high = source.support[:, windows.bands]
        self._low = np.minimum(low.min(axis=1), target.support[0])
        self._length = np.maximum(high.max(axis=1), target.support[1]) - self._low
        target_widths = target.half_maximum[1] - target.half_maximum[0]
        finest = np.minimum(windows.widths.min(axis=1), target_widths)[has_widths]
        needed = _STEPS_PER_FWHM * self._length[has_widths] / np.maximum(finest, 1e-3)
        fewest, most = _GRID_POINTS
        most = min(most, _BATCH_CELLS // windows.bands.shape[1])
        self._points = max(fewest, min(int(needed.max(initial=0)), most))
        self._cells_per_target = windows.bands.shape[1] * self._points

    def candidates(self, targets: Positions, present: Flags) -> Flags:
        """The bands that each row's weights depend on."""
        centres, (low, high) = self._windows.centres[targets], self._target.span[:, targets]
        outside = np.maximum(low[:, None] - centres, centres - high[:, None])
        near = present & (outside <= self._windows.widths[targets])
        return np.asarray(near | around(centres, present, low, high))

    @_one_blas_thread()
    def weights(self, targets: Positions, present: Flags) -> Floats:
        """The weights of rows whose targets :attr:`fits` flags."""
        used = self.candidates(targets, present)
        weights = self._fit(targets, used)
        while (rows := (against := self._subtracted(targets, weights)).any(axis=1)).any():
            used &= ~against
            weights[rows] = self._fit(targets[rows], used[rows])
        return weights

    def _subtracted(self, targets: Positions, weights: Floats) -> Flags:
        """The bands of each detector whose weights add up to less than zero.

        Without them, a value lies between the levels of detectors that disagree.
        """
        windows, against = self._windows, np.zeros(weights.shape, bool)
        for number in range(windows.detectors.max() + 1) if windows.detectors.any() else ():
            own = (windows.detectors[targets] == number) & (weights != 0)
            against |= own & ((weights * own).sum(axis=1, keepdims=True) < 0)
        # Which of two identical bands is whose depends on their order, so they go together.
        alike = np.diff(windows.ranks[targets]) == 0
        alike &= np.diff(windows.widths[targets]) == 0
        twins = alike & (against[:, 1:] | against[:, :-1])
        against[:, 1:] |= twins
        against[:, :-1] |= twins
        return against

    def _fit(self, targets: Positions, used: Flags) -> Floats:
        windows, slots = self._windows, self._slots
        offsets = self._source.centroids[windows.bands[targets, :slots]]
        offsets = offsets - self._target.centroids[targets, None]

        weights = np.zeros(used.shape)
        for batch in _batches(np.unique(targets), self._cells_per_target):
            residuals = self._residuals(batch)[:, :slots]
            step = self._length[batch, None, None] / (self._points - 1)
            grams = residuals @ residuals.transpose(0, 2, 1) * step
            for rows in _batches(np.flatnonzero(np.isin(targets, batch)), slots * slots):
                gram = grams[np.searchsorted(batch, targets[rows])]
                weights[rows, :slots] = _solve(gram, offsets[rows], used[rows, :slots])
        return weights

    @_one_blas_thread()
    def mismatch(self, targets: Positions, weights: Floats) -> Floats:
        """Half the area between each target and the response that its weights achieve."""
        result = np.full(len(targets), np.nan)
        widths_known = (self._windows.has_width[targets] | (weights == 0)).all(axis=1)
        known = np.flatnonzero(widths_known & self._target.has_width[targets])
        for rows in _batches(known, self._cells_per_target):
            residual = weights[rows, None] @ self._residuals(targets[rows])
            result[rows] = np.abs(np.diff(residual[:, 0])).sum(axis=1) / 2
        return result

    def _residuals(self, targets: Positions) -> Floats:
        """The running integral of target less source band, as (target, slot, wavelength)."""
        if self.fits.size * self._cells_per_target <= _BATCH_CELLS:
            return self._all_residuals[targets]
        return self._compute_residuals(targets)

    @cached_property
    def _all_residuals(self) -> Floats:
        return self._compute_residuals(np.arange(self.fits.size))

    def _compute_residuals(self, targets: Positions) -> Floats:
        along = np.linspace(0, 1, self._points)
        grid = self._low[targets, None] + self._length[targets, None] * along
        wanted = self._target.share_below(targets[:, None], grid)
        bands = self._windows.bands[targets]
        row, slot = np.nonzero(self._windows.valid[targets])
        residuals = np.zeros((*bands.shape, self._points))
        own = self._source.share_below(bands[row, slot, None], grid[row])
        residuals[row, slot] = wanted[row] - own
        return residuals


def _batches(items: Positions, cells_each: int) -> Iterator[Positions]:
    size = max(1, _BATCH_CELLS // cells_each)
    return (items[start : start + size] for start in range(0, len(items), size))


def _solve(gram: Floats, offsets: Floats, used: Flags) -> Floats:
    """Minimise w'(gram + ridge)w with sum(w) = 1 and, where the noise allows, w'offsets = 0."""
    gram = gram * (used[:, :, None] & used[:, None, :])
    constraints = np.stack([used, used * offsets], axis=2)
    count = used.sum(axis=1)
    mean = constraints[..., 1].sum(axis=1) / count
    spread = (used * (offsets - mean[:, None]) ** 2).sum(axis=1)
    # No ridge can do better than the smallest weights that meet both constraints.
    centred = (spread > 1e-9) & (mean**2 < (0.99 * MAX_NOISE_GAIN**2 - 1 / count) * spread)
    constraints[~centred, :, 1] = 0

    weights = np.zeros(used.shape)
    rows = np.arange(len(used))
    for step in range(_RIDGE_STEPS):
        ridge = _FIRST_RIDGE_NM * 3.0**step * np.eye(used.shape[1])
        directions = np.linalg.solve(gram[rows] + ridge, constraints[rows])
        coupling = constraints[rows].transpose(0, 2, 1) @ directions
        coupling[:, 1, 1] += ~centred[rows]
        weights[rows] = (directions @ np.linalg.inv(coupling)[..., :1])[..., 0]
        rows = rows[np.linalg.norm(weights[rows], axis=1) > MAX_NOISE_GAIN]
        if not rows.size:
            break
    return weights * used
