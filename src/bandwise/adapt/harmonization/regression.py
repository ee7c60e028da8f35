"""Predicting target bands from any subset of source bands, given a library's second moments.

The weights of a target add up to 1 and there is no intercept. So a flat spectrum stays flat, and
the result is right in whatever unit the values have: fraction, percent or scaled integers.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bandwise.resampling.curves import Flags, Positions
from bandwise.sensors import Sensor
from bandwise.units import Floats

MIN_SPECTRA = 20
MIN_SOURCE_BANDS = 3
# The largest expected error of a prediction, as a share of the band's RMS in the library.
MAX_RELATIVE_ERROR = 0.1
# The noise that the weights are made to withstand, as a share of each source band's RMS.
NOISE = 0.005

_NEAREST_BANDS = 24
# Very dark spectra are mostly noise.
_LARGEST_LEVELLING = 4
_GAP_FILLING_ROUNDS = 20
_GAP_FILLING_NOISE = 1e-3
_ROWS_AT_ONCE = 2048
_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Regression:
    """``moments`` is the mean of x x' over a library, for x = (source bands, target bands).

    It is NaN for a band that the library lacks. ``optimism`` is, for each target, how many times
    larger the error was on held-out spectra than the moments led one to expect.
    """

    source: Sensor
    target: Sensor
    moments: Floats
    optimism: Floats
    noise: float = NOISE

    @classmethod
    def fit(cls, source: Sensor, target: Sensor, spectra: Floats) -> "Regression":
        """``spectra`` is (spectrum, source bands then target bands), with NaN in gaps."""
        centres = np.concatenate([source.centres_nm, target.centres_nm])
        covered = np.flatnonzero((~np.isnan(spectra)).sum(axis=0) >= MIN_SPECTRA)
        moments = np.full((centres.size, centres.size), np.nan)
        if covered.size:
            moments[np.ix_(covered, covered)] = _moments(spectra[:, covered], centres[covered])
        return cls(source, target, moments, np.ones(len(target)))

    @cached_property
    def rms(self) -> Floats:
        """The size of each source and target band in the library."""
        squares = np.diagonal(self.moments)
        return np.sqrt(np.where(squares > 0, squares, np.nan))

    def windows(self, valid: Flags) -> tuple[Positions, Flags]:
        """As (target, slot): the nearest source bands, and which of them can be used."""
        usable = valid & ~np.isnan(self.rms[: len(self.source)])
        distance = np.abs(self.source.centres_nm - self.target.centres_nm[:, None])
        bands = np.argsort(np.where(usable, distance, np.inf), kind="stable")[:, :_NEAREST_BANDS]
        return bands, usable[bands]

    def solve(self, targets: Positions, bands: Positions, present: Flags) -> tuple[Floats, Floats]:
        """Each row's weights and expected relative error. The error is NaN if there are none."""
        weights, errors = np.zeros(bands.shape), np.full(len(targets), np.nan)
        own = targets + len(self.source)
        rows = np.flatnonzero((present.sum(axis=1) >= MIN_SOURCE_BANDS) & ~np.isnan(self.rms[own]))
        for start in range(0, rows.size, _ROWS_AT_ONCE):
            at = rows[start : start + _ROWS_AT_ONCE]
            weights[at], errors[at] = self._solve(own[at], bands[at], present[at])
        return weights, errors * self.optimism[targets]

    def _solve(self, own: Positions, bands: Positions, present: Flags) -> tuple[Floats, Floats]:
        # With weights that add up to 1, the error is a weighted sum of (source - target).
        cross = self.moments[bands, own[:, None]]
        gram = self.moments[bands[:, :, None], bands[:, None]] - cross[:, :, None] - cross[:, None]
        gram += self.moments[own, own][:, None, None]
        gram = np.where(present[:, :, None] & present[:, None], gram, 0)
        noise = np.where(present, (self.noise * self.rms[bands]) ** 2, 1)
        noisy = gram + noise[:, :, None] * np.eye(bands.shape[1])
        weights = np.linalg.solve(noisy, 1.0 * present[:, :, None])[..., 0]
        weights /= weights.sum(axis=1, keepdims=True)
        squared = np.einsum("ri,rij,rj->r", weights, noisy, weights)
        return weights, np.sqrt(squared) / self.rms[own]


def levelling(spectra: Floats) -> Floats:
    """Factors that bring spectra to one brightness, so that a few bright ones don't set the fit."""
    brightness = np.sqrt(np.nanmean(spectra**2, axis=1))
    typical = np.median(brightness) or 1
    return np.asarray(typical / np.maximum(brightness, typical / _LARGEST_LEVELLING))


def cross_validated(
    source: Sensor, target: Sensor, spectra: Floats, scales: Floats, folds: Positions
) -> tuple[Regression, Floats]:
    """The regression on all spectra, and each target's RMSE on folds that were left out in turn."""
    spectra = spectra * scales[:, None]
    count, squared, unscaled, expected = np.zeros((4, len(target)))
    for fold in np.unique(folds):
        others = Regression.fit(source, target, spectra[folds != fold])
        inputs, truth = np.split(spectra[folds == fold], [len(source)], axis=1)
        for present, rows in _by_pattern(~np.isnan(inputs)):
            bands, usable = others.windows(present)
            weights, errors = others.solve(np.arange(len(target)), bands, usable)
            matrix = np.zeros((len(target), len(source)))
            np.put_along_axis(matrix, bands, weights, axis=1)
            misses = np.nan_to_num(inputs[rows]) @ matrix.T - truth[rows]
            scored = ~np.isnan(misses) & (errors <= MAX_RELATIVE_ERROR)
            count += scored.sum(axis=0)
            squares = np.where(scored, misses**2, 0)
            squared += squares.sum(axis=0)
            unscaled += scales[folds == fold][rows] ** -2 @ squares
            expected += np.where(scored, (errors * others.rms[len(source) :]) ** 2, 0).sum(axis=0)
    count[count < MIN_SPECTRA] = np.nan
    rmse = np.sqrt(unscaled / count)
    optimism = np.maximum(np.sqrt((squared / count) / (expected / count)), 1)
    return replace(Regression.fit(source, target, spectra), optimism=optimism), rmse


def _moments(spectra: Floats, centres: Floats) -> Floats:
    """The mean of x x', by expectation-maximisation where spectra have gaps.

    Moments taken pair by pair would come from different spectra, and their disagreement is far
    larger than the differences between neighbouring bands that the weights depend on.
    """
    patterns = [(holes, rows) for holes, rows in _by_pattern(np.isnan(spectra)) if not holes.all()]
    # Filling is linear, so a few rows with the same products stand for all those of a pattern.
    parts = [_fewest_rows(np.where(holes, 0, spectra[rows])) for holes, rows in patterns]
    known, count = np.concatenate(parts), sum(rows.size for _, rows in patterns)
    filled, gaps, start = known.copy(), [], 0
    for (holes, rows), part in zip(patterns, parts, strict=True):
        own, start = np.arange(start, start + len(part)), start + len(part)
        if holes.any():
            distance = np.where(holes, np.inf, np.abs(centres - centres[holes, None]))
            filled[own[:, None], holes] = part[:, distance.argmin(axis=1)]
            gaps.append((np.flatnonzero(holes), own, rows.size))
    moments: Floats = filled.T @ filled / count
    floor = _GAP_FILLING_NOISE**2 * (np.diagonal(moments).mean() or 1) * np.eye(centres.size)
    batches = list(_in_batches(gaps))
    for _ in range(_GAP_FILLING_ROUNDS if gaps else 0):
        precision, unknown = np.linalg.inv(moments + floor), np.zeros(moments.size)
        pull = known @ precision
        for bands, rows, counts in batches:
            pairs = bands[:, :, None] * centres.size + bands[:, None]
            spread, cells = np.linalg.inv(precision.take(pairs)), (rows[:, :, None], bands[:, None])
            filled[cells] = -pull[cells] @ spread
            np.add.at(unknown, pairs.ravel(), (counts[:, None, None] * spread).ravel())
        moments = (filled.T @ filled + unknown.reshape(moments.shape)) / count
    return moments


def _fewest_rows(spectra: Floats) -> Floats:
    """Rows with the same sums of products, and at most twice as many as there are bands."""
    if len(spectra) <= 2 * spectra.shape[1]:
        return spectra
    variances, axes = np.linalg.eigh(spectra.T @ spectra)
    return np.asarray((axes * np.sqrt(variances.clip(0))).T)


def _in_batches(gaps: list[tuple[Positions, Positions, int]]) -> Iterator[tuple[Positions, ...]]:
    """Patterns of like size, stacked: their holes, their rows padded by repeats, their counts."""
    alike = defaultdict(list)
    for holes, rows, count in gaps:
        padded = np.resize(rows, 2 ** (rows.size - 1).bit_length())
        alike[holes.size, padded.size].append((holes, padded, count))
    for (width, _), group in alike.items():
        step = _CELLS_AT_ONCE // width**2 + 1
        for start in range(0, len(group), step):
            yield tuple(map(np.array, zip(*group[start : start + step], strict=True)))


def _by_pattern(flags: Flags) -> list[tuple[Flags, Positions]]:
    """Each distinct row of flags, with the rows that equal it."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1
    return [(flags[rows[0]], rows) for rows in np.split(order, starts) if rows.size]
