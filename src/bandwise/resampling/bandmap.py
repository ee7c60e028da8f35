"""A sparse map from source bands to target bands, applied tile by tile on all cores."""

from collections.abc import Callable
from copy import copy
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from dask.system import CPU_COUNT
from numpy.typing import NDArray

from bandwise.resampling.curves import Flags, Positions
from bandwise.resampling.layout import KernelArguments, Layout, flat_memory
from bandwise.resampling.packing import Packing, physical_dtype
from bandwise.resampling.threads import in_threads, worthwhile
from bandwise.units import Floats

Solve = Callable[[Positions, Flags], tuple[Floats, Floats]]

_UNSOLVED_CELLS = 2**20
_REMEMBERED_CELLS = 2**22


class Program(NamedTuple):
    """A band map as the kernel reads it, in arrays of (target, entry).

    A target's entries are its essential bands, then its other watched ones, then its other usable
    ones; ``counts`` has the three running totals. The random ``codes`` of the missing entries add
    up to the key of a pattern of holes. ``needed`` lists every source band that may be read.
    ``limits`` are a row of lows and a row of highs for the targets, or no rows.
    """

    needed: Positions
    counts: Positions
    bands: Positions
    codes: NDArray[np.uint64]
    weights: NDArray[Any]
    constants: NDArray[Any]
    limits: NDArray[Any]


class Repairs(NamedTuple):
    """The constant and weights for each pattern of holes met so far, sorted by key."""

    keys: NDArray[np.uint64]
    constants: Floats
    weights: Floats


class BandMap:
    """``target = constant + sum(weight * source)``, with other weights where a pixel has holes.

    The arrays are (target, slot). ``bands`` gives each slot's source band, and ``usable`` the
    slots that may be read. A hole in a ``watched`` slot changes the result, and one in an
    ``essential`` slot makes it NaN. For the others, ``solve(targets, present)`` gives the weights
    and constant of each row; it is asked once for each pattern.
    """

    def __init__(
        self,
        *,
        bands: Positions,
        usable: Flags,
        watched: Flags,
        essential: Flags,
        weights: Floats,
        constants: Floats,
        solve: Solve,
    ) -> None:
        self._solve = solve
        self.size = len(bands)
        self._lock = Lock()
        self._slots = np.argsort(-(1 * essential + watched + usable), axis=1, kind="stable")
        self.needed: Positions = np.unique(bands[usable])
        self._program = Program(
            needed=self.needed,
            counts=np.stack([flags.sum(axis=1) for flags in (essential, watched, usable)], axis=1),
            bands=self._as_entries(bands),
            codes=np.random.default_rng(0).integers(1, 2**64, bands.shape, dtype=np.uint64),
            weights=self._as_entries(weights),
            constants=constants,
            limits=np.empty((0, self.size)),
        )
        self._no_repairs = Repairs(np.empty(0, np.uint64), np.empty(0), weights[:0].copy())
        self._repairs = self._no_repairs

    def rescaled(self, factor: Floats, offset: Floats, limits: Floats) -> "BandMap":
        """The map whose targets are ``factor * target + offset``, within any ``limits``."""

        def solve(targets: Positions, present: Flags) -> tuple[Floats, Floats]:
            weights, constants = self._solve(targets, present)
            return weights * factor[targets, None], constants * factor[targets] + offset[targets]

        if len(earlier := np.sort(self._program.limits * factor + offset, axis=0)):
            limits = np.clip(earlier, *limits) if len(limits) else earlier
        other = copy(self)
        other._solve, other._repairs = solve, self._no_repairs
        other._program = self._program._replace(
            weights=self._program.weights * factor[:, None],
            constants=self._program.constants * factor + offset,
            limits=limits,
        )
        return other

    def apply(
        self,
        values: NDArray[Any],
        axis: int,
        packing: Packing,
        threads: int = CPU_COUNT,
        held: Positions | None = None,
        keep: Flags | None = None,
        into: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """Map the bands along ``axis``. In memory, the result is band after band.

        ``held`` lists the source bands that ``values`` has, in rising order, if it lacks some.
        Pixels that are false in ``keep``, which broadcasts against ``values``, become NaN. The
        result is put in ``into``, if that is given.
        """
        program = self._program
        if held is not None:
            program = program._replace(
                needed=np.searchsorted(held, program.needed),
                bands=np.minimum(np.searchsorted(held, program.bands), held.size - 1),
            )
        layout = Layout.of(values, axis)
        out = None if into is None else layout.arranged(into)
        if out is None:
            out = np.empty((self.size, *layout.shape[1:]), physical_dtype(values.dtype))
        if not out.size:
            return layout.restore(out)

        kept = np.empty((0, 0), bool) if keep is None else layout.pixel_flags(keep)

        def run(tiles: Positions) -> None:
            self._run(layout.kernel_arguments(packing), tiles, out, kept, program)

        in_threads(run, np.array_split(layout.tiles(), worthwhile(threads, values.size + out.size)))
        if into is None:
            return layout.restore(out)
        if not np.may_share_memory(into, out):
            into[...] = layout.restore(out)
        return into

    def _run(
        self,
        arguments: KernelArguments,
        tiles: Positions,
        out: NDArray[Any],
        keep: Flags,
        program: Program,
    ) -> None:
        from bandwise.resampling.kernel import apply_tiles

        # Scale and offset fold into the weights, so that the kernel works on stored numbers.
        weights, constants = program.weights, program.constants
        scale, offset = arguments[-1][:, program.bands]
        program = program._replace(
            weights=(weights * scale).astype(out.dtype),
            constants=(constants + (weights * offset).sum(axis=1)).astype(out.dtype),
            limits=program.limits.astype(out.dtype),
        )
        width = weights.shape[1]
        room = min(max(_UNSOLVED_CELLS // width, 1), out.size)
        repairs, written = self._repairs, flat_memory(out, writeable=True)
        while len(tiles):
            keys, targets = np.empty(room, np.uint64), np.empty(room, np.intp)
            present = np.zeros((room, width), bool)
            tables: Any = (*program,), (*repairs,), (keys, targets, present)
            left, new = apply_tiles(*arguments, tiles, *written, keep, *tables)
            tiles = tiles[:left]
            if new:
                repairs = self._learn(repairs, keys[:new], targets, present)

    def _learn(
        self, known: Repairs, keys: NDArray[np.uint64], targets: Positions, present: Flags
    ) -> Repairs:
        """Solve new patterns. Tables are replaced, never changed: other threads are reading."""
        keys, first = np.unique(keys, return_index=True)
        slots = self._slots[targets[first]]
        in_slots = np.empty(slots.shape, bool)
        np.put_along_axis(in_slots, slots, present[first], axis=1)
        weights, constants = self._solve(targets[first], in_slots)
        solved = Repairs(keys, constants, np.take_along_axis(weights, slots, axis=1))
        with self._lock:
            if self._repairs.weights.size > _REMEMBERED_CELLS:
                self._repairs = self._no_repairs
            self._repairs = _joined(self._repairs, solved)
        return _joined(known, solved)

    def _as_entries(self, by_slot: NDArray[Any]) -> NDArray[Any]:
        return np.take_along_axis(by_slot, self._slots, axis=1)


def _joined(one: Repairs, other: Repairs) -> Repairs:
    _, first = np.unique(np.concatenate([one.keys, other.keys]), return_index=True)
    return Repairs(*(np.concatenate(pair)[first] for pair in zip(one, other, strict=True)))
