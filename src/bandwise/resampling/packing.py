"""How stored numbers become physical values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

# What is missing when nothing is declared. Magnitudes above HUGE are missing in any case.
UNDECLARED_NODATA = (-9999, -32768)
HUGE = 1e30


def physical_dtype(stored: DTypeLike) -> np.dtype[Any]:
    """float64 for float64 input, float32 for everything else."""
    dtype = np.dtype(stored)
    return np.dtype(np.float64 if dtype.kind == "f" and dtype.itemsize >= 8 else np.float32)


@dataclass(frozen=True, eq=False)
class Packing:
    """``value = stored * scale + offset``, and NaN where ``stored`` is ``nodata``.

    ``scale`` and ``offset`` are one number or one per band. ``nodata`` holds at most two values.
    """

    scale: ArrayLike = 1.0
    offset: ArrayLike = 0.0
    nodata: tuple[float, ...] = UNDECLARED_NODATA

    def coefficients(self, bands: int, stored: DTypeLike) -> NDArray[Any]:
        """Scale and offset as (2, band), in the precision of the result."""
        rows = [np.broadcast_to(self.scale, bands), np.broadcast_to(self.offset, bands)]
        return np.array(rows, dtype=physical_dtype(stored))

    def sentinels(self, stored: DTypeLike) -> NDArray[Any]:
        """The nodata values that this type can hold, in that type."""
        dtype = np.dtype(stored)
        if dtype.kind == "f":
            return np.array([value for value in self.nodata if abs(value) <= HUGE], dtype)
        limits = np.iinfo(dtype.str)
        held = [v for v in self.nodata if limits.min <= v <= limits.max and v == int(v)]
        return np.array(held, dtype)

    def nodata_pair(self, stored: DTypeLike) -> tuple[Any, Any]:
        """The sentinels as compiled code takes them: two floats, with NaN for none."""
        pair = np.append(self.sentinels(stored), [np.nan, np.nan]).astype(physical_dtype(stored))
        return pair[0], pair[1]
