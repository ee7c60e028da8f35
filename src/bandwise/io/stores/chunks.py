"""What the stores share whose files hold their numbers in separate chunks."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.cube.coords import BAND
from bandwise.cube.loading import Canvas
from bandwise.cube.store import Piece, Store, Window
from bandwise.io.stores.views import runs


def joined_pieces(
    pieces: Iterable[Piece], shape: tuple[int, ...], dtype: np.dtype[Any]
) -> NDArray[Any]:
    """One array, in the memory order of its pieces."""
    canvas = Canvas(shape, dtype)
    for place, numbers in pieces:
        canvas.part(place, like=numbers)[...] = numbers
    return canvas.finished()


def chunk_windows(
    store: Store, window: Window, wanted: NDArray[np.bool_], *, merged: bool = False
) -> Iterator[Window]:
    """The window's part of each chunk that holds a wanted band, or of each run of such chunks."""
    along = []
    for dim, part, size in zip(store.dims, window, store.blocks, strict=True):
        starts = range(part.start - part.start % size, part.stop, size)
        cuts = [slice(max(at, part.start), min(at + size, part.stop)) for at in starts]
        needed = [dim != BAND or wanted[_from(cut, part.start)].any() for cut in cuts]
        if merged:
            stretches = runs(np.array(needed))
            along.append([slice(cuts[s.start].start, cuts[s.stop - 1].stop) for s in stretches])
        else:
            along.append(list(itertools.compress(cuts, needed)))
    return itertools.product(*along)


def chunk_corner(store: Store, piece: Window) -> tuple[int, ...]:
    """Where the chunk starts in which a piece lies."""
    return tuple(p.start - p.start % size for p, size in zip(piece, store.blocks, strict=True))


def counted_from(corner: tuple[int, ...] | Window, piece: Window) -> Window:
    """A piece's place from a corner, or from that of a window."""
    starts = (at.start if isinstance(at, slice) else at for at in corner)
    return tuple(map(_from, piece, starts))


def _from(part: slice, origin: int) -> slice:
    return slice(part.start - origin, part.stop - origin)
