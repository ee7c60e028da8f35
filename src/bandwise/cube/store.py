"""What a reader gives access to: the raw numbers of a file, by window."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Window = tuple[slice, ...]
# Some numbers, and their place in the window that was asked for.
Piece = tuple[Window, NDArray[Any]]


class Store(Protocol):
    """The raw numbers of a file. It can be pickled, and read from several threads at once."""

    @property
    def dims(self) -> tuple[str, ...]:
        """Dimension names, one of which is ``band``."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    @property
    def blocks(self) -> tuple[int, ...]:
        """The shape of the smallest piece that is cheap to read, such as a compressed tile."""

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        """The numbers in ``window``, one slice with a start and a stop per dimension.

        ``wanted`` flags the bands of the window that will be looked at; the others may hold
        anything. The result may be a read-only view, in any memory order and byte order.
        """


@dataclass(frozen=True, eq=False)
class StoreView:
    """Like its store, except where a subclass says otherwise. A subclass defines ``read``."""

    store: Store

    @property
    def dims(self) -> tuple[str, ...]:
        return self.store.dims

    @property
    def shape(self) -> tuple[int, ...]:
        return self.store.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.store.dtype

    @property
    def blocks(self) -> tuple[int, ...]:
        return self.store.blocks


def file_order(store: Store) -> tuple[str, ...]:
    """The dimensions as the file has them, the outermost first."""
    return file_order(store.store) if isinstance(store, StoreView) else store.dims


def pieces_of(store: Store, window: Window, wanted: NDArray[np.bool_]) -> Iterator[Piece]:
    """What ``store.read`` gives, unjoined if the store has ``pieces``. Those may skip a band."""
    if pieces := getattr(store, "pieces", None):
        yield from pieces(window, wanted)
    else:
        yield whole_window(window_shape(window)), store.read(window, wanted)


def window_shape(window: Window) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in window)


def whole_window(shape: tuple[int, ...]) -> Window:
    return tuple(slice(0, size) for size in shape)


def inside(outer: Window, window: Window) -> Window:
    """A window that is counted from the corner of ``outer``, counted as ``outer`` is."""
    pairs = zip(outer, window, strict=True)
    return tuple(slice(own.start + part.start, own.start + part.stop) for own, part in pairs)
