"""The ``.spectral`` accessor of DataArrays and Datasets."""

from collections.abc import Hashable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

import pint
import xarray as xr

from bandwise.cube import masks, ortho, quantities, resample, toa
from bandwise.cube.coords import BAND, Cube, attach, sensor_of, with_band_variables_as_coords
from bandwise.cube.loading import speed_up_loading
from bandwise.cube.options import resampling_options
from bandwise.cube.plan import Plan, plan_for, require_same_bands
from bandwise.cube.realignment import keep_wavelengths_aligned
from bandwise.cube.sampling import pixelwise
from bandwise.errors import InputError, needs_extra
from bandwise.io import targets
from bandwise.resampling.options import DEFAULT_MIN_COVERAGE, Method, Options
from bandwise.resampling.packing import Packing
from bandwise.sensors import Sensor

if TYPE_CHECKING:
    from bandwise.catalogue.checkpoints import CheckpointLike
    from bandwise.contracts.patches import Patches
    from bandwise.contracts.report import Report
    from bandwise.plot.accessor import Plots


class SpectralAccessor(Generic[Cube]):
    """What both a cube and a Dataset of cubes can do."""

    def __init__(self, cube: Cube) -> None:
        self._given: Cube = cube

    @property
    def _cube(self) -> Cube:
        return with_band_variables_as_coords(self._given)

    @property
    def sensor(self) -> Sensor:
        """The sensor that the coordinates describe."""
        return sensor_of(self._cube)

    @property
    def wavelength(self) -> pint.Quantity[Any]:
        """The band centres."""
        return self.sensor.wavelength

    @property
    def fwhm(self) -> pint.Quantity[Any]:
        """The band widths; NaN where unknown."""
        return self.sensor.fwhm

    def attach(self, sensor: Any = None, *, dim: Hashable = BAND) -> Cube:
        """Make a cube of a bare array and a sensor, whose bands run along ``dim``.

        With no sensor, restore the indexes that plain xarray I/O drops.
        """
        return attach(self._cube, None if sensor is None else targets.sensor(sensor), dim=dim)

    def mask(
        self,
        *,
        bands: str | Iterable[str] | None = None,
        wavelengths: Any = None,
        pixels: Any = None,
    ) -> Cube:
        """Flag bands or pixels as invalid, and put NaN in their values.

        Parameters
        ----------
        bands
            Band ids.
        wavelengths
            A (low, high) range or a list of them, ends included: Quantities, or numbers in the
            coordinate's unit.
        pixels
            True where a pixel is bad, such as a cloud mask.
        """
        flag = partial(masks.mask, bands=bands, wavelengths=wavelengths, pixels=pixels)
        return resample.each_spectral_variable(self._cube, flag)

    def resample(
        self,
        target: Any,
        *,
        method: Method = "match",
        min_coverage: float = DEFAULT_MIN_COVERAGE,
        max_gap: Any = None,
        irradiance: Any = None,
    ) -> Cube:
        """What the target sensor would have measured. Lazy if the cube is.

        Parameters
        ----------
        target
            Anything that ``bw.sensor`` takes, or a ``Plan``, which brings its own options.
        method
            ``match`` combines source bands to imitate each target response. ``integrate`` joins
            the values with lines and integrates; ``linear`` and ``nearest`` take the value at the
            target's centre.
        min_coverage
            The share of a target's response that must lie over measured wavelengths. A band
            below it is NaN and ``unavailable``.
        max_gap
            Bridge gaps between valid bands up to this length (a Quantity, or nm). Bands over a
            bridged gap are ``reconstructed``.
        irradiance
            ``"solar"`` or a spectrum, to weight both sensors' responses for reflectance.

        Returns
        -------
        Every target band in order, labelled by the coordinates ``valid``, ``status``,
        ``coverage``, ``noise_gain`` and ``mismatch``.
        """
        options = resampling_options(method, min_coverage, max_gap, irradiance)
        sensor, options = self._job(target, options)
        return pixelwise(self._cube, lambda cube: resample.resample(cube, sensor, options))

    def plan(
        self,
        target: Any,
        *,
        method: Method = "match",
        min_coverage: float = DEFAULT_MIN_COVERAGE,
        max_gap: Any = None,
        irradiance: Any = None,
    ) -> Plan:
        """The weights and per-band report of :meth:`resample`, without reading a pixel."""
        options = resampling_options(method, min_coverage, max_gap, irradiance)
        return plan_for(self._cube, *self._job(target, options))

    def coverage(self, target: Any, **options: Any) -> Cube:
        """The measured share of each target band in each pixel, with :meth:`resample`'s options."""
        return resample.coverage(self._cube, *self._job(target, resampling_options(**options)))

    def _job(self, target: Any, options: Options) -> tuple[Sensor, Options]:
        if not isinstance(target, Plan):
            return targets.sensor(target), options
        if options not in (Options(), target.options):
            raise InputError("A plan has its own options. Give them to .spectral.plan instead.")
        require_same_bands(target, self._cube)
        return target.target, target.options


class CubeAccessor(SpectralAccessor[xr.DataArray]):
    """``cube.spectral``."""

    def save(
        self,
        path: str | PathLike[str],
        *,
        compress: Any = None,
        overwrite: bool = False,
        format: str | None = None,
        packing: Packing | None = None,
    ) -> Path:
        """Write the cube with all its coordinates, in the format that the suffix names.

        ``packing`` stores scaled integers. The file appears under its name only when it is whole.
        """
        from bandwise.io.saving import save

        return save(
            self._cube, path, compress=compress, overwrite=overwrite, format=format, packing=packing
        )

    def orthorectify(self) -> xr.DataArray:
        """A swath on its map grid, by its product's lookup table. Lazy if the cube is."""
        return ortho.orthorectify(self._cube)

    def declare(
        self,
        quantity: str | None = None,
        units: str | pint.Unit | None = None,
        *,
        product: str | PathLike[str] | None = None,
        by: str = "the user",
        overrule: bool = False,
    ) -> xr.DataArray:
        """State what a file left unknown. ``attrs["declarations"]`` records who said what.

        Parameters
        ----------
        quantity
            ``surface_reflectance``, ``toa_reflectance``, ``radiance``, ``rrs`` or ``dn``.
        units
            Such as ``"1"``, ``"%"``, ``"x10000"``, ``"0.0001 x - 0.1"`` or ``"W m-2 sr-1 um-1"``.
        product
            A product's manifest, which also masks the bands and values that it excludes.
        by
            Who says so.
        overrule
            Replace what the cube already says. No value is converted.
        """
        cube = self._cube
        if product is not None:
            from bandwise.contracts.product import apply_product

            cube = apply_product(cube, product)
            if quantity is None and units is None:
                return cube
        return quantities.declare(cube, quantity, units, by=by, overrule=overrule)

    def to(self, units: str | pint.Unit) -> xr.DataArray:
        """The same quantity in other units, as floats. Lazy if the cube is."""
        return quantities.convert(self._cube, units)

    def toa_reflectance(self, *, sun_zenith: Any, date: Any) -> xr.DataArray:
        """Radiance as top-of-atmosphere reflectance. Lazy if the cube is.

        Parameters
        ----------
        sun_zenith
            Degrees or a Quantity: one angle, or a DataArray on the cube's pixels.
        date
            The day of the acquisition, such as ``"2022-07-24"``, for the distance to the Sun.
        """
        return toa.toa_reflectance(self._cube, sun_zenith=sun_zenith, date=date)

    def standardize(
        self,
        mean: Any,
        std: Any,
        *,
        units: str | None = None,
        clip: tuple[float, float] | None = None,
    ) -> xr.DataArray:
        """``(value - mean) / std`` for each band, after converting to ``units`` and clipping."""
        return quantities.standardize(self._cube, mean, std, units=units, clip=clip)

    def check(
        self,
        checkpoint: "CheckpointLike",
        *,
        wavelengths: Any = None,
        widths: Any = None,
        weights: str | PathLike[str] | None = None,
    ) -> "Report":
        """Whether the cube, as it stands, is what a model was trained on. Reads a small sample.

        Parameters
        ----------
        checkpoint
            A name, a manifest's path, or what ``bandwise.catalogue.checkpoints.load`` returns.
        wavelengths, widths
            The lists that you mean to pass to the model, to check them too.
        weights
            A weight file to compare with the manifest's checksum.
        """
        from bandwise.contracts.check import check

        return check(
            self._cube, checkpoint, wavelengths=wavelengths, widths=widths, weights=weights
        )

    def prepare(
        self, checkpoint: "CheckpointLike", *, allow_unmeasured: bool = False, **options: Any
    ) -> xr.DataArray:
        """The model's bands, in its order, scale and normalisation. Lazy if the cube is.

        Bands are selected within the model's sensor family. From outside it they are resampled,
        with :meth:`resample`'s options. A band that would be an estimate or unavailable is an
        error, unless ``allow_unmeasured``; then ``status`` labels it.
        """
        from bandwise.contracts.prepare import prepare

        how = resampling_options(**options)
        return prepare(self._cube, checkpoint, allow_unmeasured=allow_unmeasured, options=how)

    def patches(self, size: int | None = None) -> "Patches":
        """A prepared cube as the model's tensors, by default of its own image size."""
        from bandwise.contracts.patches import Patches

        return Patches(self._cube, size)

    def uncertainty(self, target: Any, std: Any, **options: Any) -> xr.DataArray:
        """The noise of resampled values, given the source's, with :meth:`resample`'s options."""
        from bandwise.cube.uncertainty import uncertainty

        return uncertainty(self._cube, std, *self._job(target, resampling_options(**options)))

    @property
    def plot(self) -> "Plots":
        """Plots of the cube's spectra, bands and pixels."""
        with needs_extra("plot", "Plotting"):
            from bandwise.plot.accessor import Plots

        return Plots(self._cube)


keep_wavelengths_aligned()
speed_up_loading()
xr.register_dataarray_accessor("spectral")(CubeAccessor)
xr.register_dataset_accessor("spectral")(SpectralAccessor)
