"""Stores made of other stores: bands picked and joined, pixels repeated, values struck out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.store import Piece, Store, StoreView, Window, whole_window, window_shape
from bandwise.io.stores.chunks import joined_pieces


@dataclass(frozen=True, eq=False)
class Joined(StoreView):
    """Bands of stores that are otherwise like ``store``. ``picks`` is (store, band) for each."""

    stores: tuple[Store, ...]
    picks: NDArray[np.intp]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._along_bands(self.store.shape, len(self.picks))

    @property
    def blocks(self) -> tuple[int, ...]:
        return tuple(map(_shared_block, zip(*(each.blocks for each in self.stores), strict=True)))

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        return joined_pieces(self.pieces(window, wanted), window_shape(window), self.dtype)

    def pieces(self, window: Window, wanted: NDArray[np.bool_]) -> Iterator[Piece]:
        """The wanted bands, in runs."""
        owners, bands = self.picks[window[self.dims.index(BAND)]].T
        whole = whole_window(window_shape(window))
        for owner in np.unique(owners[wanted]):
            places = np.flatnonzero(wanted & (owners == owner))
            first, last = int(bands[places].min()), int(bands[places].max())
            own = bands[places] - first
            part = self.stores[owner].read(
                self._along_bands(window, slice(first, last + 1)),
                np.isin(np.arange(last + 1 - first), own),
            )
            step = 1 if own[0] <= own[-1] else -1
            starts = np.flatnonzero((np.diff(places) != 1) | (np.diff(own) != step)) + 1
            for to, of in zip(np.split(places, starts), np.split(own, starts), strict=True):
                run = part[self._along_bands(whole, slice(of.min(), of.max() + 1))]
                ordered = run[self._along_bands(whole, slice(None, None, step))]
                yield self._along_bands(whole, slice(to[0], to[-1] + 1)), ordered

    def _along_bands(self, each: tuple[Any, ...], instead: Any) -> tuple[Any, ...]:
        return tuple(instead if d == BAND else own for d, own in zip(self.dims, each, strict=True))


def _shared_block(sides: tuple[int, ...]) -> int:
    """A block that a chunk's edge cuts is decoded twice. Larger chunks cut fewer."""
    longest = max(sides)
    return 2 * longest if any(longest % side for side in sides) else longest


def joined(*parts: tuple[Store, NDArray[np.intp] | list[int]]) -> Joined:
    """These bands of these stores, in this order."""
    picks = [(owner, band) for owner, (_, bands) in enumerate(parts) for band in bands]
    stores = tuple(store for store, _ in parts)
    return Joined(stores[0], stores, np.array(picks, np.intp).reshape(-1, 2))


@dataclass(frozen=True, eq=False)
class Enlarged(StoreView):
    """A (band, y, x) store with each pixel repeated ``factor`` times each way."""

    factor: int

    @property
    def shape(self) -> tuple[int, ...]:
        bands, height, width = self.store.shape
        return bands, height * self.factor, width * self.factor

    @property
    def blocks(self) -> tuple[int, ...]:
        # A very coarse band is cheap to decode again, and must not make every chunk huge.
        bands, height, width = self.store.blocks
        return bands, height * min(self.factor, 2), width * min(self.factor, 2)

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        bands, *area = window
        times = self.factor
        coarse = (slice(part.start // times, -(-part.stop // times)) for part in area)
        values = self.store.read((bands, *coarse), wanted).repeat(times, 2).repeat(times, 1)
        _, height, width = window_shape(window)
        top, left = (part.start % times for part in area)
        return values[:, top : top + height, left : left + width]


@dataclass(frozen=True, eq=False)
class Struck(StoreView):
    """A store that reads as ``nodata`` wherever ``flags``, of the same shape, is not 0."""

    flags: Store
    nodata: float

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        numbers = self.store.read(window, wanted)
        return np.where(self.flags.read(window, wanted), self.dtype.type(self.nodata), numbers)
