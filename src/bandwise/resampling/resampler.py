"""From two sensors to weights: the coverage rule and a method, for any pattern of holes."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from bandwise.errors import InputError
from bandwise.resampling import interpolate
from bandwise.resampling.bandmap import BandMap
from bandwise.resampling.coverage import Coverage
from bandwise.resampling.curves import Curves, Flags, Positions, curves_of, weighted
from bandwise.resampling.match import Matcher
from bandwise.resampling.options import Options
from bandwise.resampling.windows import MULTISPECTRAL_SPACING_NM, Windows, around
from bandwise.sensors import Sensor, Table
from bandwise.units import Floats

SAME_RESPONSE_NM = 0.001

# Trying each band's loss in turn grows with the square of a window, and only saves time.
_MAX_SLOTS_TO_TRY = 128
_MAX_CELLS_TO_TRY = 1_000_000


class Resampler:
    """Everything about a resampling that follows from metadata. Get one from :func:`resampler`.

    Methods that take ``targets`` and ``present`` work on rows: a target's position, and which
    slots of its window hold a value.
    """

    def __init__(self, source: Sensor, valid: Flags, target: Sensor, options: Options) -> None:
        self.source, self.valid, self.target, self.options = source, valid, target, options
        source_curves, self._curves = curves_of(source), curves_of(target)
        self._max_gap_nm = options.max_gap_nm or 0.0
        self.windows = Windows(source, valid, self._curves, self._max_gap_nm)
        self.rule = Coverage(self.windows, source_curves, self._curves)
        self.only_copies = (
            options.max_gap_nm is None and self.windows.median_spacing_nm > MULTISPECTRAL_SPACING_NM
        )
        self._same, self._namesake = self._find_same_responses()

        self._lit_curves = self._curves
        if (light := options.irradiance) is not None:
            source_curves, self._lit_curves = (
                Curves(weighted(sensor, light.wavelength_nm, light.values))
                for sensor in (source, target)
            )
        self.matcher = Matcher(self.windows, source_curves, self._lit_curves)
        self._fitted = self.matcher.fits & (options.method == "match")
        self._targets = np.arange(len(target))
        self.window_weights, constants = self.solve(self._targets, self.windows.valid)
        self.available: Flags = ~np.isnan(constants)
        self._require_irradiance_over_targets()

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker plans once for itself, and keeps what it learns about holes between chunks.
        return resampler, (self.source, self.valid, self.target, self.options)

    def copies(self, targets: Positions, present: Flags) -> Flags:
        """The present bands with the target's own response; only its namesake, if that is one."""
        same = self._same[targets] & present
        namesake = same & self._namesake[targets]
        return np.where(namesake.any(axis=1, keepdims=True), namesake, same)

    def coverage(self, targets: Positions, present: Flags) -> Floats:
        """The share of each row's target that is measured."""
        copied = self.copies(targets, present).any(axis=1)
        return np.where(copied, 1.0, self.rule(targets, present, self._max_gap_nm))

    def computable(self, targets: Positions, present: Flags) -> Flags:
        """Whether each row gets a value."""
        if self.only_copies:
            return np.asarray(self.copies(targets, present).any(axis=1))
        coverage = self.coverage(targets, present)
        return (coverage >= self.options.min_coverage) & (coverage > 0)

    def solve(self, targets: Positions, present: Flags) -> tuple[Floats, Floats]:
        """Each row's weights, and a constant that is NaN if the row gets no value."""
        weights = interpolate.shared(self.copies(targets, present))
        computable = self.computable(targets, present)
        remaining = computable & ~weights.any(axis=1)
        fitted = remaining & self._fitted[targets]
        for rows, method in (fitted, self.matcher.weights), (remaining & ~fitted, self._unfitted):
            if rows.any():
                weights[rows] = method(targets[rows], present[rows])
        return weights, np.where(computable, 0.0, np.nan)

    def matrix(self) -> Floats:
        """The weights as (target, source). The row of an unavailable band is NaN."""
        matrix = np.zeros((len(self.target), len(self.source)))
        np.add.at(matrix, (self._targets[:, None], self.windows.bands), self.window_weights)
        matrix[~self.available] = np.nan
        return matrix

    @cached_property
    def values_map(self) -> BandMap:
        """Source values to target values."""
        fitted = self._fitted & ~self.copies(self._targets, self.windows.valid).any(axis=1)
        considered = self.matcher.candidates(self._targets, self.windows.valid) & fitted[:, None]
        watched = self._affects_coverage() | considered | (self.window_weights != 0)
        watched &= self.available[:, None]
        return BandMap(
            bands=self.windows.bands,
            usable=self.windows.valid & self.available[:, None],
            watched=watched,
            essential=self._essential(watched),
            weights=self.window_weights,
            constants=np.where(self.available, 0.0, np.nan),
            solve=self.solve,
        )

    @cached_property
    def coverage_map(self) -> BandMap:
        """Source values to coverage: no weights, and a constant that depends on the holes."""

        def solve(targets: Positions, present: Flags) -> tuple[Floats, Floats]:
            return np.zeros(present.shape), self.coverage(targets, present)

        weights, constants = solve(self._targets, self.windows.valid)
        return BandMap(
            bands=self.windows.bands,
            usable=self.windows.valid,
            watched=self._affects_coverage(),
            essential=np.zeros_like(self.windows.valid),
            weights=weights,
            constants=constants,
            solve=solve,
        )

    def _unfitted(self, targets: Positions, present: Flags) -> Floats:
        if self.options.method == "linear":
            return interpolate.linear(self.windows, self.target.centres_nm, targets, present)
        if self.options.method == "nearest":
            return interpolate.nearest(self.windows, self.target.centres_nm, targets, present)
        return interpolate.integrate(self.windows, self._lit_curves, targets, present)

    def _affects_coverage(self) -> Flags:
        valid = self.windows.valid
        under = around(self.windows.centres, valid, *self._curves.support)
        copies = self.copies(self._targets, valid)
        copied = copies.any(axis=1, keepdims=True)
        return np.where(copied, copies, under | (valid & self.rule.touches()))

    def _essential(self, watched: Flags) -> Flags:
        """The bands without which a target has no value, whatever else is present."""
        essential = np.zeros_like(watched)
        targets, slots = np.nonzero(watched)
        width = watched.shape[1]
        if width <= _MAX_SLOTS_TO_TRY and targets.size * width <= _MAX_CELLS_TO_TRY:
            present = self.windows.valid[targets] & (np.arange(width) != slots[:, None])
            essential[targets, slots] = ~self.computable(targets, present)
        return essential

    def _find_same_responses(self) -> tuple[Flags, Flags]:
        source, target, bands = self.source, self.target, self.windows.bands
        same = np.abs(source.centres_nm[bands] - target.centres_nm[:, None]) <= SAME_RESPONSE_NM
        same &= np.isclose(
            source.fwhm_nm[bands], target.fwhm_nm[:, None], 0, SAME_RESPONSE_NM, equal_nan=True
        )
        namesake = np.zeros_like(same)
        for at, slot in np.argwhere(same).tolist():
            band = bands[at, slot]
            same[at, slot] = _same_shape(source.responses[band], target.responses[at])
            namesake[at, slot] = source.ids[band] == target.ids[at]
        return same, namesake

    def _require_irradiance_over_targets(self) -> None:
        if (light := self.options.irradiance) is None:
            return
        first, last = light.wavelength_nm[[0, -1]]
        low, high = self._curves.span
        if (beyond := self.available & ((low < first) | (high > last))).any():
            raise InputError(
                f"The irradiance spectrum covers {first:g}-{last:g} nm, but the target needs "
                f"{low[beyond].min():.0f}-{high[beyond].max():.0f} nm. Give a longer spectrum, or "
                "leave those bands out."
            )


def resampler(source: Sensor, valid: Flags, target: Sensor, options: Options) -> Resampler:
    """The resampler for these sensors, from a cache of recent ones."""
    return _cached(source, valid.tobytes(), target, options)


@lru_cache(maxsize=16)
def _cached(source: Sensor, valid: bytes, target: Sensor, options: Options) -> Resampler:
    return Resampler(source, np.frombuffer(valid, dtype=bool), target, options)


def _same_shape(one: object, other: object) -> bool:
    if not (isinstance(one, Table) and isinstance(other, Table)):
        return one == other
    return (
        one.values.shape == other.values.shape
        and np.allclose(one.wavelength_nm, other.wavelength_nm, 0, SAME_RESPONSE_NM)
        and np.allclose(one.values, other.values, 0, 1e-6)
    )
