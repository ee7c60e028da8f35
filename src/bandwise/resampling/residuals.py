"""The running integral of a target less a source band, whose square ``match`` minimises."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bandwise.resampling.curves import Curves, Flags, Positions
from bandwise.resampling.windows import Windows
from bandwise.units import Floats

_STEPS_PER_FWHM = 6
_GRID_POINTS = (64, 4096)
_BATCH_CELLS = 1_000_000


class Residuals:
    """For rows of a target and the ``chosen`` slots of its window, which ``slots`` lists first.

    Each row's grid spans its bands. Unless ``points`` is given, it resolves the narrowest of all.
    """

    def __init__(
        self,
        windows: Windows,
        curves: tuple[Curves, Curves],
        targets: Positions,
        chosen: Flags,
        points: int | None = None,
    ) -> None:
        self._source, self._target = source, target = curves
        count = int(chosen.sum(axis=1).max(initial=1))
        self.slots: Positions = np.argsort(~chosen, axis=1, kind="stable")[:, :count]
        chosen, at = np.take_along_axis(chosen, self.slots, axis=1), (targets[:, None], self.slots)
        self._targets, self._bands = targets, windows.bands[at]
        self._valid = windows.valid[at] & chosen

        low, high = source.support[:, self._bands]
        self._low = np.minimum(low.min(1, where=chosen, initial=np.inf), target.support[0, targets])
        high = np.maximum(high.max(1, where=chosen, initial=0), target.support[1, targets])
        self._length = high - self._low
        if points is None:
            own = np.diff(target.half_maximum[:, targets], axis=0)[0]
            finest = np.minimum(windows.widths[at].min(1, where=chosen, initial=np.inf), own)
            wanted = target.has_width[targets] & (windows.has_width[at] & chosen).any(axis=1)
            needed = _STEPS_PER_FWHM * self._length[wanted] / np.maximum(finest[wanted], 1e-3)
            fewest, most = _GRID_POINTS
            points = max(fewest, min(int(needed.max(initial=0)), most, _BATCH_CELLS // count))
        self._points = points
        self.cells_per_row = count * points
        self.steps: Floats = self._length / (points - 1)

    def __getitem__(self, rows: Positions) -> Floats:
        """As (row, slot, wavelength)."""
        small = self._targets.size * self.cells_per_row <= _BATCH_CELLS
        return self._all[rows] if small else self._compute(rows)

    @cached_property
    def _all(self) -> Floats:
        return self._compute(np.arange(self._targets.size))

    def _compute(self, rows: Positions) -> Floats:
        grid = self._low[rows, None] + self._length[rows, None] * np.linspace(0, 1, self._points)
        wanted = self._target.share_below(self._targets[rows, None], grid)
        bands = self._bands[rows]
        row, slot = np.nonzero(self._valid[rows])
        residuals = np.zeros((*bands.shape, self._points))
        own = self._source.share_below(bands[row, slot, None], grid[row])
        residuals[row, slot] = wanted[row] - own
        return residuals


def batches(items: Positions, cells_each: int) -> Iterator[Positions]:
    """Parts that each take a bounded amount of memory."""
    size = max(1, _BATCH_CELLS // cells_each)
    return (items[start : start + size] for start in range(0, len(items), size))
