"""Converting an archive to another sensor."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import xarray as xr

from bandwise.batch.audit import sensor_digest
from bandwise.batch.engine import run_batch
from bandwise.batch.inputs import AnyPath, Inputs
from bandwise.batch.job import Result
from bandwise.batch.report import Progress, Report
from bandwise.cube.coords import sensor_of
from bandwise.cube.options import resampling_options
from bandwise.cube.plan import plan_for, valid_anywhere
from bandwise.cube.resample import resample
from bandwise.errors import InputError
from bandwise.io import targets
from bandwise.resampling.options import DEFAULT_MIN_COVERAGE, Method, Options
from bandwise.sensors import Sensor


def convert(
    inputs: Inputs,
    target: Any,
    out_dir: AnyPath,
    *,
    bands: str | Iterable[str] | None = None,
    method: Method = "match",
    min_coverage: float = DEFAULT_MIN_COVERAGE,
    max_gap: Any = None,
    irradiance: Any = None,
    harmonize: bool = False,
    sensor: Any = None,
    wavelength_unit: str | None = None,
    quality: str | Sequence[str] | None = None,
    detector: str | None = None,
    boa_offset_removed: bool | None = None,
    quantity: str | None = None,
    units: Any = None,
    bbox: Sequence[float] | None = None,
    bbox_crs: Any = None,
    format: str | None = None,
    compress: str | bool | None = None,
    scale: float | None = None,
    offset: float = 0.0,
    dtype: str = "int16",
    dry_run: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    client: Any = None,
    progress: Callable[[Progress], object] | None = None,
) -> Report:
    """Resample scenes to a target sensor, each into a file with an audit record beside it.

    A scene that is up to date is skipped. One that fails does not stop the rest: see the report's
    ``ok`` and ``failed``.

    Parameters
    ----------
    inputs
        Files, folders, patterns such as ``"scenes/**/*.tif"``, and URLs.
    target
        Anything that ``bw.sensor`` takes. ``bands`` picks some of its ids.
    method, min_coverage, max_gap, irradiance
        As for ``cube.spectral.resample``.
    harmonize
        Predict the bands that can't be resampled, with ``Harmonizer.default``.
    sensor, wavelength_unit, quality, detector, boa_offset_removed
        As for ``bw.open``.
    quantity, units
        What the values are, where a file does not say. A scene fails if it says otherwise, or if a
        sample of its values does.
    bbox, bbox_crs
        West, south, east and north, in ``bbox_crs`` or else in each scene's own CRS.
    format, compress
        As for ``cube.spectral.save``. By default a scene becomes GeoTIFF, a table of spectra CSV,
        and anything else NetCDF.
    scale, offset, dtype
        With ``scale``, store ``(value - offset) / scale`` as int16 or uint16. A scene with a value
        that does not fit fails.
    dry_run
        Report what would be done, reading no pixels and writing nothing.
    overwrite
        Redo every scene, and replace files that bandwise did not write or that have changed since.
    workers
        The number of threads. By default one for each core, as far as 1 GB of memory allows.
    client
        A ``dask.distributed`` client whose workers see the same files. By default it is the
        current one, if there is one.
    progress
        Called with a ``Progress`` as the work goes on, perhaps from another thread.
    """
    options = resampling_options(method, min_coverage, max_gap, irradiance)
    return run_batch(
        inputs,
        Conversion.to(target, bands, options, harmonize),
        out_dir,
        sensor=sensor,
        wavelength_unit=wavelength_unit,
        quality=quality,
        detector=detector,
        boa_offset_removed=boa_offset_removed,
        quantity=quantity,
        units=units,
        bbox=bbox,
        bbox_crs=bbox_crs,
        format=format,
        compress=compress,
        scale=scale,
        offset=offset,
        dtype=dtype,
        dry_run=dry_run,
        overwrite=overwrite,
        workers=workers,
        client=client,
        progress=progress,
    )


@dataclass(frozen=True)
class Conversion:
    """The job of ``convert``."""

    target: Sensor
    options: Options
    harmonize: bool

    @classmethod
    def to(
        cls, target: Any, bands: str | Iterable[str] | None, options: Options, harmonize: bool
    ) -> "Conversion":
        if harmonize and options != Options():
            raise InputError(
                "harmonize= chooses its own weights. Leave out method=, min_coverage=, max_gap= "
                "and irradiance=."
            )
        sensor = targets.sensor(target)
        return cls(sensor if bands is None else sensor.select(bands), options, harmonize)

    @property
    def settings(self) -> dict[str, Any]:
        light = self.options.irradiance
        spectrum = light and light.wavelength_nm.tobytes() + light.values.tobytes()
        return {
            "name": "convert",
            "target": self.target.name,
            "target_digest": sensor_digest(self.target),
            "method": self.options.method,
            "min_coverage": float(self.options.min_coverage),
            "max_gap_nm": self.options.max_gap_nm,
            "irradiance": light and light.name,
            "irradiance_digest": spectrum and hashlib.sha256(spectrum).hexdigest()[:32],
            "harmonize": bool(self.harmonize),
        }

    def __call__(self, cube: xr.DataArray) -> Result:
        labels = plan_for(cube, self.target, self.options).labels
        if not self.harmonize:
            result = resample(cube, self.target, self.options)
            return Result(result, reasons=dict(zip(self.target.ids, labels.reason, strict=True)))

        from bandwise.adapt import Harmonizer

        result = Harmonizer.default(sensor_of(cube), self.target).transform(cube)
        reasons = dict(zip(self.target.ids, labels.reason, strict=True))
        for band, measured, valid in zip(
            reasons, labels.valid, valid_anywhere(result), strict=True
        ):
            if valid and not measured:
                reasons[band] = "predicted from a library of land surfaces"
            elif not valid:
                reasons[band] += "; the library can't predict it"
        return Result(result, reasons=reasons)
