"""The steps of a pipeline. Each takes a lazy cube, and raises from its metadata alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

import dask.array as da
import numpy as np
import xarray as xr

from bandwise.batch.convert import Conversion
from bandwise.cube import masks, quantities, toa
from bandwise.cube.coords import BAND, band_coords, sensor_of, spectral_dim
from bandwise.cube.mapping import with_bands
from bandwise.cube.plan import plan_for, valid_anywhere
from bandwise.cube.sampling import pixelwise
from bandwise.errors import InputError
from bandwise.pipelines.fingerprint import fingerprint, recorded
from bandwise.resampling.options import Options
from bandwise.sensors import Sensor

if TYPE_CHECKING:
    from bandwise.catalogue.checkpoints import Checkpoint

# A cube, and why some of its bands are unavailable or estimates.
Applied = tuple[xr.DataArray, Mapping[str, str]]


@dataclass(frozen=True, eq=False)
class Step:
    """One link of a pipeline. It is picklable, to run on a cluster."""

    name: ClassVar[str]

    @property
    def settings(self) -> dict[str, Any]:
        """JSON of all that decides the step's result."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: recorded(value) for key, value in given.items() if value is not None}

    def apply(self, cube: xr.DataArray) -> Applied:
        raise NotImplementedError

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        """The metadata that the step was to give, so that its fault is not blamed on the next."""
        return cube


@dataclass(frozen=True, eq=False)
class Mask(Step):
    name = "mask"
    bands: tuple[str, ...] | None
    wavelengths: Any
    pixels: Any
    quality: tuple[str, ...] | None
    _apply: ClassVar[Any] = staticmethod(masks.mask)

    def apply(self, cube: xr.DataArray) -> Applied:
        masked = str(cube.attrs.get("quality_layers", "")).split(", ")
        if self.quality and not set(self.quality) <= set(masked):
            raise InputError(
                "Quality layers are read when a scene is opened. Open it with "
                f"bw.open(path, quality={list(self.quality)}), or give its file to .run."
            )
        flags = {"bands": self.bands, "wavelengths": self.wavelengths, "pixels": self.pixels}
        return self._apply(cube, **flags), {}


class _Flag(Mask):
    """A mask that leaves the values alone."""

    _apply = staticmethod(masks.flag)


@dataclass(frozen=True, eq=False)
class Select(Step):
    name = "select"
    bands: tuple[str, ...] | None
    wavelengths: Any
    valid: bool

    def apply(self, cube: xr.DataArray) -> Applied:
        sensor, dim = sensor_of(cube), spectral_dim(cube)
        chosen = np.array(sensor.positions(sensor.ids if self.bands is None else self.bands), int)
        if self.wavelengths is not None:
            unflagged = cube.drop_vars("valid", errors="ignore")
            outside = valid_anywhere(masks.flag(unflagged, wavelengths=self.wavelengths))
            chosen = chosen[~outside[chosen]]
        if self.valid:
            chosen = chosen[valid_anywhere(cube)[chosen]]
        if not chosen.size:
            raise InputError(f"No band of {sensor} is left. Select more widely.")
        return pixelwise(cube, lambda part: part.isel({dim: chosen})), {}

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        if not self.bands:
            return cube
        # As many bands as were asked for, with a real band in the place of an unknown one.
        sensor, ids = sensor_of(cube), [str(band) for band in self.bands]
        at = [sensor.ids.index(band) if band in sensor.ids else 0 for band in ids]
        return _with_sensor(cube, Sensor(sensor.centres_nm[at], sensor.fwhm_nm[at], ids=ids))


@dataclass(frozen=True, eq=False)
class Declare(Step):
    name = "declare"
    quantity: str | None
    units: str | None
    product: Path | None
    by: str
    overrule: bool

    def apply(self, cube: xr.DataArray) -> Applied:
        said = {"product": self.product, "by": self.by, "overrule": self.overrule}
        return pixelwise(cube, lambda c: c.spectral.declare(self.quantity, self.units, **said)), {}

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        said = {"quantity": self.quantity, "units": self.units}
        return cube.assign_attrs({key: value for key, value in said.items() if value})


@dataclass(frozen=True, eq=False)
class Convert(Step):
    name = "convert"
    units: str

    def apply(self, cube: xr.DataArray) -> Applied:
        return quantities.convert(cube, self.units), {}


@dataclass(frozen=True, eq=False)
class ToaReflectance(Step):
    name = "toa_reflectance"
    sun_zenith: Any
    date: Any

    def apply(self, cube: xr.DataArray) -> Applied:
        date = cube.attrs.get("acquisition_time") if self.date is None else self.date
        if date is None and quantities.quantity_of(cube) == "radiance":
            raise InputError("The scene states no acquisition_time. Give this step a date.")
        return toa.toa_reflectance(cube, sun_zenith=self.sun_zenith, date=date), {}

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        return cube.assign_attrs(quantity="toa_reflectance", units="1")


@dataclass(frozen=True, eq=False)
class Resample(Step):
    name = "resample"
    conversion: Conversion

    @property
    def settings(self) -> dict[str, Any]:
        return _resampling_settings(self.conversion)

    def apply(self, cube: xr.DataArray) -> Applied:
        reasons: dict[str, str] = {}

        def converted(part: xr.DataArray) -> xr.DataArray:
            result = self.conversion(part)
            reasons.update(result.reasons)
            return result.cube

        return pixelwise(cube, converted), reasons

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        return _with_sensor(cube, self.conversion.target)


class Harmonize(Resample):
    name = "harmonize"


@dataclass(frozen=True, eq=False)
class Standardize(Step):
    name = "standardize"
    mean: Any
    std: Any
    units: str
    clip: tuple[float, float] | None

    def apply(self, cube: xr.DataArray) -> Applied:
        scale = {"units": self.units, "clip": self.clip}
        return quantities.standardize(cube, self.mean, self.std, **scale), {}  # type: ignore[arg-type]

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        return cube.assign_attrs(quantity="standardized", units="1")


@dataclass(frozen=True, eq=False)
class Prepare(Step):
    name = "prepare"
    checkpoint: "Checkpoint"
    allow_unmeasured: bool
    options: Options

    @property
    def settings(self) -> dict[str, Any]:
        checkpoint = self.checkpoint
        contract = checkpoint.manifest.input.model_dump_json(), checkpoint.statistics()
        return {
            "checkpoint": checkpoint.name,
            "contract": fingerprint(contract),
            "allow_unmeasured": self.allow_unmeasured,
            **_resampling_settings(Conversion(checkpoint.sensor, self.options, harmonize=False)),
        }

    def apply(self, cube: xr.DataArray) -> Applied:
        from bandwise.contracts.prepare import prepare

        allowed = self.allow_unmeasured
        result = prepare(cube, self.checkpoint, allow_unmeasured=allowed, options=self.options)
        plan = plan_for(cube, sensor_of(result), self.options)
        return result, dict(zip(plan.target.ids, plan.labels.reason, strict=True))

    def as_if_applied(self, cube: xr.DataArray) -> xr.DataArray:
        wanted, bands = self.checkpoint.manifest.input, _with_sensor(cube, self.checkpoint.sensor)
        if self.checkpoint.statistics() is None:
            return bands.assign_attrs(quantity=wanted.quantity, units=wanted.units)
        return bands.assign_attrs(quantity="standardized", units="1")


def streamlined(chain: Sequence[Step]) -> Iterator[Step]:
    """Resampling applies a cube's masks in its own pass, so a mask before it need not."""
    for step, after in pairwise((*chain, None)):
        spared = isinstance(step, Mask) and type(after) in (Resample, Prepare)
        yield _Flag(**vars(step)) if spared else cast(Step, step)


def _resampling_settings(conversion: Conversion) -> dict[str, Any]:
    settings = conversion.settings.items()
    return {k: v for k, v in settings if v is not None and k not in ("name", "harmonize")}


def _with_sensor(cube: xr.DataArray, sensor: Sensor) -> xr.DataArray:
    """A stand-in with the cube's pixels and meaning, and other bands."""
    dim = spectral_dim(cube)
    sizes = {BAND if d == dim else d: len(sensor) if d == dim else n for d, n in cube.sizes.items()}
    values = xr.Variable(tuple(sizes), da.empty(tuple(sizes.values()), dtype="f4", chunks=-1))
    return with_bands(cube, values, band_coords(sensor)).assign_attrs(cube.attrs)
