"""The schema of a checkpoint's manifest: the model's side of an input contract."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, PositiveInt, model_validator

from bandwise.catalogue.manifest import Manifest, Section, Text, Unknown
from bandwise.catalogue.signal import File, Positive, Signal
from bandwise.scales import UNKNOWN

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Range = tuple[FiniteFloat, FiniteFloat]


class Statistics(Section):
    """(value - mean) / std, in the input's units. A file is .npy, or text with a number a line."""

    mean: tuple[FiniteFloat, ...] | File
    std: tuple[Positive, ...] | File


class Fill(Section):
    """What stands in for an invalid pixel."""

    value: FiniteFloat
    applied: Literal["before_normalization", "after_normalization"]


class ModelInput(Signal):
    """The signal that the model was trained on. Centres and widths are those passed to it."""

    family: Text
    """Any member is accepted as it is. Bands from outside are resampled to those of sensor."""
    labels: tuple[Text, ...] | None = None
    """What the model's own code calls the bands, if not by their ids."""
    wavelength_argument: Literal["none", "centres", "centres_and_widths"]
    """What the model is told about its bands."""
    value_range: Range | None = None
    """The values that can occur, in units."""
    clip: Range | None = None
    """The range to which values are limited, in units, before normalization."""
    normalization: Statistics | Literal["none", "unknown"]
    invalid_pixels: Fill | Literal["unhandled", "unknown"]
    image_size: PositiveInt | Unknown
    """The side of one input image, in pixels."""
    patch_size: PositiveInt | Literal["none", "unknown"]
    """The side of one token, in pixels. An image's side is a multiple of it."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        self._require_one_per_band(labels=self.labels)
        if isinstance(self.normalization, Statistics):
            self._require_one_per_band(mean=self.normalization.mean, std=self.normalization.std)
        if self.quantity == "standardized":
            raise ValueError("quantity is what the values are before normalization")
        if any(pair and pair[0] >= pair[1] for pair in (self.clip, self.value_range)):
            raise ValueError("a range is [low, high]")
        return self


class Weights(File):
    """The released weights."""

    repository: Text
    """Their repository on the Hugging Face hub, or unknown."""
    revision: Text
    licence: Text


class Code(Section):
    """The released code from which the contract was read."""

    repository: Text
    revision: Text
    licence: Text
    preprocessing: tuple[File, ...] = ()


class Period(Section):
    """A span of acquisition dates, ends included."""

    start: date
    end: date

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("end is before start")
        return self


class Footprint(Section):
    """A box in degrees. One that crosses the antimeridian has west above east."""

    west: Longitude
    south: Latitude
    east: Longitude
    north: Latitude


class Completeness(Section):
    """Whether each list names everything. Only a complete list can rule out an overlap."""

    datasets: bool | Unknown
    sensors: bool | Unknown
    periods: bool | Unknown
    footprints: bool | Unknown


class Pretraining(Section):
    """What the weights have seen."""

    datasets: tuple[Text, ...] | Unknown
    sensors: tuple[Text, ...] | Unknown
    """Families of the catalogue, where it has them."""
    periods: tuple[Period, ...] | Unknown
    footprints: tuple[Footprint, ...] | Unknown
    complete: Completeness
    initialization: Text
    """The weights from which training started, or unknown."""
    notes: Text | None = None

    @model_validator(mode="after")
    def _complete_means_listed(self) -> Self:
        for key, complete in self.complete:
            if complete is True and getattr(self, key) == UNKNOWN:
                raise ValueError(f"{key} is unknown, so it cannot be complete")
        return self


class CheckpointManifest(Manifest):
    """What a released model expects of one kind of input, and where it comes from."""

    kind: Literal["checkpoint"]
    name: Text
    title: Text
    input: ModelInput
    weights: Weights
    code: Code
    pretraining: Pretraining
    open_questions: tuple[Text, ...] = ()
    """What the release leaves in doubt, besides the fields that are unknown."""
    notes: Text | None = None
