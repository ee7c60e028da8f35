"""The schema of a sensor's manifest."""

from pathlib import PureWindowsPath
from typing import Literal, Self

from pydantic import field_validator, model_validator

from bandwise.catalogue.manifest import LengthUnit, Manifest, Section, Sha256, Text


class BandTable(Section):
    """The file that holds a sensor's bands."""

    file: Text
    """The name of a table in the manifest's own folder."""
    holds: Literal["curves", "centres"]
    """curves: wavelengths, then a column for each band. centres: band, centre and fwhm."""
    wavelength_unit: LengthUnit
    """The unit of the table's wavelengths and widths, such as nm or um."""
    sha256: Sha256
    """The table's checksum, or unknown."""

    @field_validator("file")
    @classmethod
    def _beside_the_manifest(cls, file: str) -> str:
        if PureWindowsPath(file).name != file or not file.isprintable():
            raise ValueError("must be a file's name alone; keep the table beside its manifest")
        return file


class Source(Section):
    """Where the figures come from. Each field may be unknown."""

    agency: Text
    """Who measured or specified the bands."""
    document: Text
    version: Text
    """The document's version or, failing that, its date."""
    via: Text | None = None
    """The copy that the table was made from, if not the document itself."""


class SensorManifest(Manifest):
    """What a sensor's bands are, and where that knowledge comes from."""

    kind: Literal["sensor"] = "sensor"
    name: Text
    title: Text | None = None
    """The platform and the instrument, in full."""
    family: Text
    """Sensors whose bands stand in for each other share a family. Otherwise it is the name."""
    aliases: tuple[Text, ...] = ()
    """Other names. Case and punctuation never matter, so those need no alias."""
    responses: Literal["measured", "coarse", "nominal", "unknown"]
    """measured: curves. coarse: measured, but sampled at over 1 nm. nominal: typical figures."""
    table: BandTable
    source: Source
    licence: Text
    """The terms on which the table may be used, or unknown."""
    notes: Text | None = None

    @model_validator(mode="after")
    def _measured_means_curves(self) -> Self:
        if self.responses in {"measured", "coarse"} and self.table.holds == "centres":
            raise ValueError(
                f"responses is {self.responses!r}, but a table of centres gives assumed "
                "Gaussians. Write 'responses: nominal', or give the curves"
            )
        return self
