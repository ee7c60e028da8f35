"""Spectra as a text file holds them, and the (spectrum, band) cube that they make."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND, LABELS, assume, band_coords, named_after
from bandwise.io.bands import Bands
from bandwise.io.text.meaning import Meaning
from bandwise.resampling.packing import HUGE, UNDECLARED_NODATA
from bandwise.units import Floats

SPECTRUM = "spectrum"

_TAKEN = {SPECTRUM, BAND, "wavelength", "fwhm", "response", "valid", "pixel_valid", *LABELS}


@dataclass(frozen=True)
class Library:
    """Values as (spectrum, band), as the file holds them."""

    bands: Bands
    values: Floats
    names: list[str]
    meaning: Meaning
    attributes: Mapping[str, NDArray[Any] | list[str]] = field(default_factory=dict)

    def cube(self) -> xr.DataArray:
        """The cube, which takes over the values. Percentages become fractions, and fills NaN."""
        values, bands, meaning = self.values, self.bands, self.meaning
        units = "1" if meaning.units == "%" else meaning.units
        attrs = named_after({"quantity": meaning.quantity, "units": units}, bands.sensor)
        for assumption in filter(None, [bands.assumed, meaning.assumed]):
            assume(attrs, assumption)
        for nodata in UNDECLARED_NODATA:
            if (missing := values == nodata).any():
                values[missing] = np.nan
                assume(attrs, f"{nodata} is missing")
        values[(values > HUGE) | (values < -HUGE)] = np.nan
        if meaning.units == "%":
            values /= 100
        own = band_coords(bands.sensor, True if bands.valid is None else bands.valid)
        names = xr.Coordinates({SPECTRUM: np.array(self.names, dtype=object)})
        coords = {**own.variables, **names.variables, **per_spectrum(self.attributes)}
        # The usual constructor copies every id and response, which costs more than reading them.
        return xr.DataArray(
            xr.Variable((SPECTRUM, BAND), values, attrs),
            coords,
            indexes={**own.xindexes, **names.xindexes},
            fastpath=True,
        )


def per_spectrum(attributes: Mapping[str, Any]) -> dict[Hashable, xr.Variable]:
    """Coordinates on ``spectrum``, under names that the cube does not use itself."""
    return {
        f"{name}_" if name in _TAKEN else name: xr.Variable(SPECTRUM, cells)
        for name, cells in attributes.items()
    }


def joined_attributes(
    parts: Sequence[Mapping[str, NDArray[Any]]], counts: Sequence[int]
) -> dict[str, NDArray[Any]]:
    """The attributes of several sets of spectra. Where a set lacks one, it is NaN or empty."""
    joined = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        found = [part.get(name) for part in parts]
        kinds = {cells.dtype.kind for cells in found if cells is not None}
        blank: Any = np.nan
        if kinds in ({"M"}, {"m"}):
            blank = np.array("NaT", kinds.pop() + "8")
        elif not kinds <= set("biuf"):
            blank, found = "", [None if cells is None else cells.astype(str) for cells in found]
        pieces = zip(found, counts, strict=True)
        cells = np.concatenate([np.full(n, blank) if own is None else own for own, n in pieces])
        joined[name] = cells.astype(object) if cells.dtype.kind == "U" else cells
    return joined
