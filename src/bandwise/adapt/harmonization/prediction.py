"""What a Harmonizer does to one set of bands and flags: its band map and its labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bandwise.adapt.harmonization.regression import MAX_RELATIVE_ERROR, MIN_SOURCE_BANDS, Regression
from bandwise.cube.plan import Plan, labelled_coords
from bandwise.resampling.bandmap import BandMap
from bandwise.resampling.curves import Curves, Flags, Positions
from bandwise.resampling.labels import IMPUTED, STATUSES, UNAVAILABLE, Labels
from bandwise.units import Floats

_KNOTS = np.linspace(0, 1, 65)


@dataclass(frozen=True)
class PredictedLabels(Labels):
    """``relative_error`` is an imputed band's expected error, as a share of its RMS."""

    relative_error: Floats


class Prediction:
    """Bands that ``plan`` can resample are resampled, and the others are predicted.

    ``found`` is where each source band of the regression is among the plan's, or -1. A target's
    slots are those of its resampling window, or else those of its regression.
    """

    def __init__(self, regression: Regression, plan: Plan, found: tuple[int, ...]) -> None:
        self._regression, self._plan, self._found = regression, plan, found
        self._measured = plan.labels.valid
        self._targets = np.arange(len(plan.target))
        at, window = np.array(found), plan.resampler.windows
        self._inputs, usable = regression.windows((at >= 0) & plan.resampler.valid[at])
        self._bands = self._either(window.bands, np.maximum(at, 0)[self._inputs])
        usable = self._either(window.valid, usable)
        self._candidates = usable
        self._weights, self._constants, _ = self._solve(self._targets, usable)
        self._usable = usable & ~np.isnan(self._constants)[:, None]

    def __reduce__(self) -> tuple[Any, ...]:
        return Prediction, (self._regression, self._plan, self._found)

    @cached_property
    def band_map(self) -> BandMap:
        """Source values to target values."""
        return BandMap(
            bands=self._bands,
            usable=self._usable,
            watched=self._usable,
            essential=np.zeros_like(self._usable),
            weights=self._weights,
            constants=self._constants,
            solve=lambda targets, present: self._solve(targets, present)[:2],
        )

    @cached_property
    def labels(self) -> PredictedLabels:
        """What a result says of its bands."""
        return self.labels_under(self._plan)

    @cached_property
    def coords(self) -> xr.Coordinates:
        """The band coordinates of a result."""
        return labelled_coords(self._plan.target, self.labels)

    def labels_under(self, layer: Plan) -> PredictedLabels:
        """The labels of a layer of a stack, whose plan may flag more source bands."""
        present = self._candidates & layer.resampler.valid[self._bands]
        weights, constants, errors = self._solve(self._targets, present)
        valid, own = ~np.isnan(constants), layer.labels
        imputed = valid & ~self._measured
        covered = ~np.isnan(self._regression.rms[-self._targets.size :])
        reason = np.select(
            [self._measured, valid, ~covered, present.sum(axis=1) < MIN_SOURCE_BANDS],
            [
                own.reason,
                "",
                "the library does not cover that range",
                f"fewer than {MIN_SOURCE_BANDS} valid source bands lie in the library's range",
            ],
            f"from these source bands, the error would exceed {MAX_RELATIVE_ERROR:.0%}",
        )
        status = np.where(imputed, STATUSES[IMPUTED], own.status)
        return PredictedLabels(
            coverage=own.coverage,
            status=np.where(valid, status, STATUSES[UNAVAILABLE]),
            noise_gain=np.where(valid, np.linalg.norm(weights, axis=1), np.nan),
            mismatch=np.where(imputed, self._mismatch(imputed, weights), own.mismatch),
            reason=tuple(reason.tolist()),
            relative_error=np.where(imputed, errors, np.nan),
        )

    def _solve(self, targets: Positions, present: Flags) -> tuple[Floats, Floats, Floats]:
        """Each row's weights, its constant (NaN if it gets no value) and its expected error."""
        weights, (constants, errors) = np.zeros(present.shape), np.full((2, len(targets)), np.nan)
        if (rows := self._measured[targets]).any():
            resampler = self._plan.resampler
            slots = slice(resampler.windows.bands.shape[1])
            weights[rows, slots], constants[rows] = resampler.solve(
                targets[rows], present[rows, slots]
            )
        rows, slots = ~rows, slice(self._inputs.shape[1])
        weights[rows, slots], errors[rows] = self._regression.solve(
            targets[rows], self._inputs[targets[rows]], present[rows, slots]
        )
        constants[errors <= MAX_RELATIVE_ERROR] = 0
        weights[np.isnan(constants)] = 0
        return weights, constants, errors

    def _either(self, measured: Any, predicted: Any) -> Any:
        width = max(measured.shape[1], predicted.shape[1])
        padded = [np.pad(a, ((0, 0), (0, width - a.shape[1]))) for a in (measured, predicted)]
        return np.where(self._measured[:, None], *padded)

    def _mismatch(self, imputed: Flags, all_weights: Floats) -> Floats:
        """Half the area between each target and the response that its weights add up to."""
        source, target = Curves(self._plan.source), Curves(self._plan.target)
        mismatch = np.full(self._targets.size, np.nan)
        for at in np.flatnonzero(imputed & target.has_width):
            bands, weights = (a[at, all_weights[at] != 0] for a in (self._bands, all_weights))
            if source.has_width[bands].all():
                low, high = np.column_stack([source.support[:, bands], target.support[:, at]])
                grid = np.sort((low + (high - low) * _KNOTS[:, None]).ravel())
                achieved = weights @ source.share_below(bands[:, None], grid)
                wanted = target.share_below(np.array([at]), grid)
                mismatch[at] = np.abs(np.diff(wanted - achieved)).sum() / 2
        return mismatch
