"""CF's ``valid_range``, ``valid_min`` and ``valid_max``: numbers beyond them are missing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bandwise.cube.coords import assume
from bandwise.cube.store import StoreView, Window
from bandwise.errors import FileError
from bandwise.io.scene import Scene


@dataclass(frozen=True, eq=False)
class _Bounded(StoreView):
    """A store in which numbers below ``low`` or above ``high`` read as ``nodata``."""

    low: float
    high: float
    nodata: float

    def read(self, window: Window, wanted: NDArray[np.bool_]) -> NDArray[Any]:
        numbers = self.store.read(window, wanted)
        beyond = numbers < self.low
        beyond |= numbers > self.high
        return np.where(beyond, self.dtype.type(self.nodata), numbers) if beyond.any() else numbers


def with_valid_range(scene: Scene, stated: Mapping[str, Any]) -> Scene:
    """The scene without the numbers that its variable's attributes rule out."""
    both = np.ravel(stated.get("valid_range", []))
    ends = [*both] or [np.ravel(stated.get(key, np.nan))[0] for key in ("valid_min", "valid_max")]
    if len(ends) != 2 or any(end.dtype.kind not in "iuf" for end in ends) or ends[0] > ends[1]:
        raise FileError(
            f"The valid range of {scene.file} must be two numbers, the lower first. Correct it, or "
            "remove it."
        )
    dtype, types = scene.store.dtype, {end.dtype.str[1:] for end in ends if not np.isnan(end)}
    # xarray decodes packed integers, and leaves their range on the floats that it saves.
    if not types or (dtype.kind == "f" and types <= {"i1", "u1", "i2", "u2"}):
        return scene
    limits = np.array(ends, np.float64)
    if dtype.kind != "f" and types != {dtype.str[1:]}:
        scene, limits = _as_stored(scene, limits)
    return within(scene, *np.where(np.isnan(limits), [-np.inf, np.inf], limits).tolist())


def within(scene: Scene, low: float, high: float) -> Scene:
    """The scene with every stored number below ``low`` or above ``high`` missing."""
    store, packing = scene.store, scene.packing
    if store.dtype.kind == "f":
        return replace(scene, store=_Bounded(store, low, high, np.nan))
    held = np.iinfo(store.dtype.str)
    if not (beyond := [end for end in (held.min, held.max) if not low <= end <= high]):
        return scene
    if not packing.sentinels(store.dtype).size:
        packing = replace(packing, nodata=(beyond[0],))
    # Whole numbers are compared in the store's own type, which is several times faster.
    low, high = int(np.ceil(max(low, held.min))), int(np.floor(min(high, held.max)))
    nodata = packing.sentinels(store.dtype)[0]
    return replace(scene, store=_Bounded(store, low, high, nodata), packing=packing)


def _as_stored(scene: Scene, limits: NDArray[Any]) -> tuple[Scene, NDArray[Any]]:
    """CF wants the stored type. Limits of another are physical values, if those can be stored."""
    scale, offset = (np.ravel(each)[0] for each in (scene.packing.scale, scene.packing.offset))
    if scale <= 0 or (scale, offset) == (1, 0):
        return scene, limits
    stored, held = np.round((limits - offset) / scale), np.iinfo(scene.store.dtype.str)
    physical = not ((stored < 2 * held.min - held.max) | (stored > 2 * held.max)).any()
    attrs = dict(scene.attrs)
    assume(attrs, f"the valid range is in {'physical values' if physical else 'stored numbers'}")
    return replace(scene, attrs=attrs), stored if physical else limits
