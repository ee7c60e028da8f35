"""A user's own function as a step, between declared units."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import pint
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import spectral_dim
from bandwise.cube.quantities import is_standardized, quantity_of, units_of
from bandwise.cube.sampling import pixelwise
from bandwise.cube.values import physical
from bandwise.errors import InputError, UnitError
from bandwise.pipelines.fingerprint import fingerprint, recorded
from bandwise.pipelines.steps import Applied, Step
from bandwise.scales import UNKNOWN, scale_of, spelled

MAX_WHOLE_BYTES = 4 * 2**30

# A quantity and its units.
Meaning = tuple[str, str]


def meaning(given: Any, role: str) -> Meaning:
    """A checked quantity and its units. ``role`` names them in an error."""
    if not isinstance(given, tuple | list) or len(given) != 2 or UNKNOWN in given:
        raise InputError(
            f"{role} is a known quantity and its units, such as ('surface_reflectance', '1'); "
            f"got {given!r}."
        )
    return given[0], spelled(given[0], str(given[1]))


@dataclass(frozen=True, eq=False)
class Function(Step):
    name = "function"
    function: Callable[..., Any]
    takes: Meaning
    gives: Meaning
    per_pixel: bool
    arguments: Mapping[str, Any]

    def __post_init__(self) -> None:
        try:
            inspect.signature(self.function).bind(None, **self.arguments)
        except TypeError as error:
            raise InputError(
                f"{self.label} cannot take a cube and these arguments: {error}."
            ) from None
        except ValueError:  # compiled functions have no signature
            pass
        if (self.takes[0] == "standardized") != (self.gives[0] == "standardized"):
            raise InputError(
                "A function may not standardise or undo that, since the statistics would go "
                "unrecorded. Use the standardize step."
            )

    @property
    def label(self) -> str:
        return str(getattr(self.function, "__name__", type(self.function).__name__))

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "name": self.label,
            "code": fingerprint(self.function),
            "takes": list(self.takes),
            "gives": list(self.gives),
            "per_pixel": self.per_pixel,
            "arguments": {key: recorded(value) for key, value in self.arguments.items()},
        }

    def apply(self, cube: xr.DataArray) -> Applied:
        self._require_meaning(cube)
        cube = physical(cube)
        if self.per_pixel:
            return self.as_if_applied(pixelwise(cube, self._mapped)), {}
        if cube.nbytes > MAX_WHOLE_BYTES:
            raise InputError(
                f"{self.label} would get {cube.nbytes / 2**30:,.1f} GiB at once, and the limit is "
                f"{MAX_WHOLE_BYTES >> 30}. If it treats each pixel alone, set per_pixel; otherwise "
                "select, resample or cut the scene first."
            )
        return self.as_if_applied(self._mapped(cube)), {}

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        return cube.assign_attrs(quantity=self.gives[0], units=self.gives[1])

    def _require_meaning(self, cube: xr.DataArray) -> None:
        quantity = "standardized" if is_standardized(cube) else quantity_of(cube)
        units = units_of(cube)
        if UNKNOWN in (quantity, units):
            fix = "Add a declare step before it"
        elif quantity != self.takes[0]:
            fix = "Move the step, or correct what it takes"
        elif not scale_of(quantity, units).same_as(scale_of(*self.takes)):
            fix = "Add a convert step before it"
        else:
            return
        raise UnitError(
            f"{self.label} takes {self.takes[0]} in {self.takes[1]!r}, but gets {quantity} in "
            f"{units!r}. {fix}."
        )

    def _require_given(self, cube: xr.DataArray, result: xr.DataArray) -> None:
        """Arithmetic keeps a cube's labels or drops them. One that changed is to be believed."""
        said = quantity_of(result), str(result.attrs.get("units", UNKNOWN))
        if UNKNOWN in said or said == (quantity_of(cube), units_of(cube)):
            return
        if said[0] != self.gives[0] or not scale_of(*said).same_as(scale_of(*self.gives)):
            raise UnitError(
                f"{self.label} is said to give {self.gives[0]} in {self.gives[1]!r}, but returned "
                f"{said[0]} in {said[1]!r}. Correct what it gives."
            )

    def _mapped(self, cube: xr.DataArray) -> xr.DataArray:
        if not isinstance(cube.data, da.Array):
            return cube.copy(deep=False, data=self._values(cube))
        axis = cube.get_axis_num(spectral_dim(cube))
        data = cube.data.rechunk({axis: -1} if self.per_pixel else -1)
        # Coordinates, and no reference to the pixels: this travels with each task.
        on_block = partial(self._on_block, cube.coords.to_dataset(), cube.dims, cube.attrs)
        name = f"function-{uuid4().hex}"
        return cube.copy(deep=False, data=da.map_blocks(on_block, data, meta=data._meta, name=name))

    def _on_block(
        self, coords: xr.Dataset, dims: Any, attrs: Any, block: NDArray[Any], block_info: Any = None
    ) -> NDArray[Any]:
        ends = zip(dims, block_info[0]["array-location"], strict=True)
        own = coords.isel({dim: slice(*pair) for dim, pair in ends}, missing_dims="ignore")
        return self._values(xr.DataArray(block, own.coords, dims, attrs=attrs))

    def _values(self, cube: xr.DataArray) -> NDArray[Any]:
        """The function gets a copy, which it may change. What was missing stays missing."""
        result = self.function(cube.copy(), **self.arguments)
        if isinstance(result, xr.DataArray):
            self._require_given(cube, result)
        if isinstance(result, xr.DataArray) and dict(result.sizes) == dict(cube.sizes):
            if not all(
                cube.indexes[d].equals(i) for d, i in result.indexes.items() if d in cube.indexes
            ):
                raise InputError(
                    f"{self.label} reordered or relabelled bands or pixels. Keep them."
                )
            result = result.transpose(*cube.dims).data
        if np.shape(result) != cube.shape:
            raise InputError(
                f"{self.label} got the shape {cube.shape} and returned {np.shape(result)}. It must "
                "return a value for each band of each pixel."
            )
        if isinstance(result, pint.Quantity):
            raise UnitError(f"{self.label} must return plain numbers in {self.gives[1]!r}.")
        values = np.ma.filled(np.ma.asarray(result, cube.dtype), np.nan)
        return np.where(np.isnan(cube.data), cube.dtype.type(np.nan), values)
