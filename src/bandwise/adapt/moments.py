"""Means and covariances of spectra, gathered block by block in one pass."""

import numpy as np
import xarray as xr

from bandwise.adapt.blocks import blocks_of, chunks_of, on_all_cores
from bandwise.units import Floats

# Enough to outweigh the merging of a block's matrix.
_VALUES_PER_BLOCK = 2**20
_LARGEST_SAMPLE = 4000
_SPECTRA_FOR_A_ROUGH_MEAN = 64


class Moments:
    """``scatter`` is the sum of squared deviations from ``mean``, or of their products if joint.

    Each band counts the values that it has. Joint moments count only spectra without a hole,
    and keep an evenly spaced ``sample`` of them.
    """

    def __init__(self, bands: int, *, joint: bool) -> None:
        self._joint = joint
        self._product = np.outer if joint else np.multiply
        self.count, self.mean = np.zeros((2, bands))
        self.scatter: Floats = np.zeros((bands, bands) if joint else bands)
        self._sample: list[Floats] = []
        self._spacing = 1

    @property
    def sample(self) -> Floats:
        return np.array(self._sample)

    def add(self, cube: xr.DataArray) -> None:
        """Merge in a cube's blocks in order, by Chan's update. Each chunk is read once."""
        size = max(_VALUES_PER_BLOCK, self.scatter.size)
        with on_all_cores() as each:
            for chunk in chunks_of(cube):
                for spectra, count, mean, scatter in each(self._of, blocks_of(chunk, size)):
                    if self._joint:
                        self._keep_some(spectra)
                    shift, share = mean - self.mean, count / np.maximum(self.count + count, 1)
                    self.scatter += scatter
                    self.scatter += self._product(shift, shift * share * self.count)
                    self.mean += shift * share
                    self.count += count

    def _of(self, block: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The spectra of a block that count, and each band's count, mean and scatter."""
        spectra = block.reshape(-1, block.shape[-1])
        # About a rough mean, the block's own precision is enough for the costly joint products.
        rough = _rough_mean(spectra).astype(spectra.dtype if self._joint else float)
        centred = spectra - rough
        totals, count = _totals(centred), np.full(rough.size, len(spectra))
        if not np.isfinite(totals).all():
            known = np.isfinite(spectra)
            if self._joint and not known.all():
                return self._of(spectra[known.all(axis=1)])
            centred[~known] = 0
            totals, count = _totals(centred), known.sum(axis=0)
        rest = totals / np.maximum(count, 1)
        squares = centred.T @ centred if self._joint else np.einsum("sb,sb->b", centred, centred)
        return spectra, count, rough + rest, squares - self._product(rest, totals)

    def _keep_some(self, spectra: Floats) -> None:
        self._sample += list(spectra[-int(self.count[0]) % self._spacing :: self._spacing].copy())
        while len(self._sample) > _LARGEST_SAMPLE:
            self._sample, self._spacing = self._sample[::2], 2 * self._spacing


def _rough_mean(spectra: Floats) -> Floats:
    """Each band's mean over a few spectra, or over all for a band that those lack."""
    mean = _mean(spectra[:: len(spectra) // _SPECTRA_FOR_A_ROUGH_MEAN + 1])
    mean[np.isnan(mean)] = _mean(spectra[:, np.isnan(mean)])
    return np.nan_to_num(mean)


def _mean(spectra: Floats) -> Floats:
    known = np.isfinite(spectra)
    with np.errstate(invalid="ignore"):
        return np.asarray(spectra.sum(axis=0, dtype=float, where=known) / known.sum(axis=0))


def _totals(spectra: Floats) -> Floats:
    """Each band's sum. BLAS is faster than ``sum`` in either memory order."""
    with np.errstate(invalid="ignore"):
        return (np.ones(len(spectra), spectra.dtype) @ spectra).astype(np.float64)
