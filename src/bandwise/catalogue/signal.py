"""The input contract's fields, which a product and a checkpoint both state."""

from collections import Counter
from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from bandwise.catalogue.manifest import LengthUnit, Section, Sha256, Text, Unknown
from bandwise.errors import listing
from bandwise.scales import UNKNOWN, Quantity, scale_of
from bandwise.sensors import Sensor


def _number_as_text(units: object) -> object:
    return str(units) if type(units) in (int, float) else units


Positive = Annotated[FiniteFloat, Field(gt=0)]
Units = Annotated[Text, BeforeValidator(_number_as_text, json_schema_input_type=str | float)]


class File(Section):
    """A file that a manifest vouches for. It is looked for by name, in one folder."""

    file: Text
    sha256: Sha256
    """The file's checksum, or unknown."""
    sha256_prefix: Annotated[Text, Field(pattern="^[0-9a-f]{8,63}$")] | None = None
    """The start of the checksum, where only that is published."""

    @property
    def name(self) -> str:
        """The file's name without its folders."""
        return PurePosixPath(self.file.replace("\\", "/")).name

    @property
    def recorded(self) -> str:
        """As much of the checksum as is known."""
        return (self.sha256_prefix or "") if self.sha256 == UNKNOWN else self.sha256


class Signal(Section):
    """What the numbers are. Every list follows the order of bands."""

    sensor: Text
    """The name of a sensor in the catalogue, which holds the response functions."""
    quantity: Quantity
    units: Units
    """Such as 1, %, x10000, 2.75e-5 x - 0.2 or W m-2 sr-1 um-1; or unknown."""
    bands: Annotated[tuple[Text, ...], Field(min_length=1)]
    """Band ids, in order."""
    excluded_bands: tuple[Text, ...]
    """The ids of bands that are left out or flagged as bad."""
    wavelength_unit: LengthUnit
    centres: tuple[Positive, ...] | Unknown
    fwhm: tuple[Positive | Unknown, ...] | Unknown
    processing_level: Text
    atmospheric_correction: Text
    pixel_size_m: Positive | Unknown
    """The spacing of pixels on the ground."""
    footprint_m: Positive | Unknown
    """The width of the ground that one pixel sees."""
    spatial_resampling: Text

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if repeated := [band for band, times in Counter(self.bands).items() if times > 1]:
            raise ValueError(f"bands lists {listing(repeated)} more than once")
        self._require_one_per_band(centres=self.centres, fwhm=self.fwhm)
        if UNKNOWN not in (self.quantity, self.units):
            scale_of(self.quantity, self.units)
        self.stated_bands()
        return self

    def stated_bands(self) -> Sensor | None:
        """The bands that ``centres`` and ``fwhm`` describe, if the centres are known."""
        if isinstance(self.centres, str):
            return None
        given = (self.fwhm,) * len(self.bands) if isinstance(self.fwhm, str) else self.fwhm
        widths = [float("nan") if width == UNKNOWN else width for width in given]
        return Sensor.gaussian(self.centres, widths, unit=self.wavelength_unit, ids=self.bands)

    def _require_one_per_band(self, **lists: object) -> None:
        for key, values in lists.items():
            if isinstance(values, tuple) and len(values) != len(self.bands):
                raise ValueError(f"{key} has {len(values)} values for {len(self.bands)} bands")
