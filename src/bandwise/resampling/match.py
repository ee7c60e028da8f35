"""The ``match`` method: a local Backus-Gilbert solve, and the mismatch that any weights leave."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from bandwise.resampling.curves import Curves, Flags, Positions
from bandwise.resampling.residuals import Residuals, batches
from bandwise.resampling.windows import Windows, around
from bandwise.units import Floats

MAX_NOISE_GAIN = 1.5
# Under so many source bands, their own blur is too small to be worth undoing.
MAX_FITTED_BANDS = 320

_FIRST_RIDGE_NM = 0.02
_RIDGE_STEPS = 24
_POINTS_ACROSS_A_GAP = 2048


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
        sizes, has_widths = windows.near.sum(axis=1), windows.has_width.any(axis=1)
        self.fits: Flags = target.has_width & has_widths & (sizes <= MAX_FITTED_BANDS)
        self._near = Residuals(windows, (source, target), np.arange(sizes.size), windows.near)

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
        if not windows.detectors.any():
            return against
        for number in range(windows.detectors.max() + 1):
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
        weights = np.zeros(used.shape)
        for rows, own, residuals in self._grouped(targets, used):
            # Slots past the last used one would only make the matrices larger.
            slots = residuals.slots[own]
            count = np.flatnonzero(used[rows[:, None], slots].any(axis=0))[-1] + 1
            for batch in batches(np.unique(own), residuals.cells_per_row):
                curves = residuals[batch][:, :count]
                grams = curves @ curves.transpose(0, 2, 1) * residuals.steps[batch, None, None]
                for part in batches(np.flatnonzero(np.isin(own, batch)), count * count):
                    at, target = (rows[part, None], slots[part, :count]), targets[rows[part], None]
                    centroids = self._source.centroids[self._windows.bands[target, at[1]]]
                    offsets = centroids - self._target.centroids[target]
                    weights[at] = _solve(
                        grams[np.searchsorted(batch, own[part])], offsets, used[at]
                    )
        return weights

    @_one_blas_thread()
    def mismatch(self, targets: Positions, weights: Floats) -> Floats:
        """Half the area between each target and the response that its weights achieve."""
        result = np.full(len(targets), np.nan)
        widths_known = (self._windows.has_width[targets] | (weights == 0)).all(axis=1)
        known = np.flatnonzero(widths_known & self._target.has_width[targets])
        for rows, own, residuals in self._grouped(targets[known], weights[known] != 0):
            for part in batches(np.arange(rows.size), residuals.cells_per_row):
                at = known[rows[part]]
                achieved = weights[at[:, None], residuals.slots[own[part]]][:, None]
                result[at] = np.abs(np.diff(achieved @ residuals[own[part]])).sum(axis=(1, 2)) / 2
        return result

    def _grouped(
        self, targets: Positions, used: Flags
    ) -> Iterator[tuple[Positions, Positions, Residuals]]:
        """Rows, and where their residuals are. Only those that bridge a gap need their own."""
        bridging = (used & ~self._windows.near[targets]).any(axis=1)
        if (rows := np.flatnonzero(~bridging)).size:
            yield rows, targets[rows], self._near
        if (rows := np.flatnonzero(bridging)).size:
            curves = self._source, self._target
            own = Residuals(self._windows, curves, targets[rows], used[rows], _POINTS_ACROSS_A_GAP)
            yield rows, np.arange(rows.size), own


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
