"""The error of each method, on spectra that are known in more detail than either sensor sees."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from bandwise.analysis.quiet import resample_quietly
from bandwise.cube.coords import BAND, LABELS, sensor_of
from bandwise.cube.options import resampling_options
from bandwise.cube.plan import valid_anywhere
from bandwise.cube.values import physical
from bandwise.errors import CoverageError, InputError, listing
from bandwise.html import html_report
from bandwise.io import targets
from bandwise.resampling.options import METHODS, Irradiance, Method, Options
from bandwise.resampling.resampler import Resampler, resampler
from bandwise.sensors import Sensor
from bandwise.units import Floats

# A band has a true value only where the spectra cover this share of its response.
TRUTH_COVERAGE = 0.9999
SAMPLES_PER_FWHM = 2
# Not "method": .sel(method="match") is an option of .sel, and would be ignored.
ESTIMATOR = "estimator"

_METRICS = {"rmse": "RMSE", "mae": "MAE", "max": "largest", "bias": "bias"}


class Evaluation:
    """Estimates beside the truth. Every figure is taken over the values that all methods gave.

    Attributes
    ----------
    truth
        What the target sensor measures of the spectra.
    estimates, error
        Each method's result, and that less the truth, along a new dimension ``estimator``. The
        error is NaN wherever the truth or any method is.
    """

    def __init__(self, truth: xr.DataArray, estimates: Mapping[str, ArrayLike]) -> None:
        self.truth = truth
        self._methods = list(estimates)
        self._estimates = np.stack([_like(truth, name, estimates[name]) for name in estimates])
        self._errors: Floats = self._estimates - truth.values
        np.copyto(self._errors, np.nan, where=~np.isfinite(self._errors).all(axis=0))

    @cached_property
    def estimates(self) -> xr.DataArray:
        return self._by_method(self._estimates).rename("estimate")

    @cached_property
    def error(self) -> xr.DataArray:
        return self._by_method(self._errors).rename("error")

    @cached_property
    def kept(self) -> tuple[str, ...]:
        """The ids of the bands that were compared."""
        return tuple(self.truth[BAND].values[np.isfinite(self._rows[0]).any(axis=1)])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """``rmse``, ``mae``, ``max`` and ``bias`` of each method, in the spectra's unit."""
        metrics = _metrics(self._errors.reshape(len(self._methods), -1))
        return pd.DataFrame(metrics, index=pd.Index(self._methods, name=ESTIMATOR))

    @cached_property
    def by_band(self) -> xr.Dataset:
        """The same figures as (``estimator``, ``band``), and the ``count`` of spectra in each."""
        figures = {name: ((ESTIMATOR, BAND), x) for name, x in _metrics(self._rows).items()}
        bands = self.truth.isel({dim: 0 for dim in self.truth.dims if dim != BAND}, drop=True)
        dataset = xr.Dataset(figures, bands.coords).assign_coords({ESTIMATOR: self._methods})
        return dataset.assign(count=(BAND, np.isfinite(self._rows[0]).sum(axis=1)))

    @property
    def _rows(self) -> Floats:
        """The errors as (method, band, spectrum)."""
        errors = np.moveaxis(self._errors, 1 + self.truth.get_axis_num(BAND), 1)
        return errors.reshape(*errors.shape[:2], -1)

    def _by_method(self, values: Floats) -> xr.DataArray:
        return self.truth.expand_dims({ESTIMATOR: self._methods}).copy(data=values)

    @property
    def _title(self) -> str:
        _, bands, spectra = self._rows.shape
        return (
            f"Error against the truth for {sensor_of(self.truth)}, on {len(self.kept)} of {bands} "
            f"bands and {spectra} {'spectrum' if spectra == 1 else 'spectra'}"
        )

    def __repr__(self) -> str:
        table = self.summary.to_string(float_format="{:.6f}".format, index_names=False, na_rep="-")
        return f"{self._title}\n{table}"

    def _repr_html_(self) -> str:
        header = ("method", *_METRICS.values())
        return html_report(self._title, header, self.summary.itertuples(), decimals=6)


def evaluate(
    spectra: xr.DataArray,
    source: Any,
    target: Any,
    *,
    methods: Method | Iterable[Method] = METHODS,
    others: Mapping[str, Callable[[xr.DataArray], ArrayLike]] | None = None,
    snr: float | None = None,
    **options: Any,
) -> Evaluation:
    """Measure spectra with both sensors, resample the source's view, and compare the two.

    Parameters
    ----------
    spectra
        A cube sampled at least twice per band width of either sensor, such as a library at 1 nm.
    source, target
        Anything that ``bw.sensor`` takes. A source's bad-band flags are honoured.
    methods
        The methods of ``resample`` to compare.
    others
        Further methods by name. Each takes the source's cube, and returns the target's values.
    snr
        Add seeded Gaussian noise of value / snr to the source's view.
    options
        ``min_coverage``, ``max_gap`` and ``irradiance``, as for ``resample``.
    """
    chosen = [methods] if isinstance(methods, str) else list(methods)
    others = others or {}
    if "method" in options or not (chosen or others) or set(chosen) & set(others):
        raise InputError(
            f"Choose what to compare with methods=, from {listing(METHODS)}, and give any "
            "others= names of their own."
        )
    if not isinstance(spectra, xr.DataArray) or not spectra.size:
        raise InputError("spectra must be a cube with at least one spectrum, such as bw.open's.")
    if snr is not None and not (isinstance(snr, Real) and snr > 0):
        raise InputError(f"snr is a ratio above 0, such as 300; got {snr!r}.")
    shared = resampling_options(**options)
    (source, valid), target = targets.sensor_and_valid(source), targets.sensor(target)

    seen, truth = (observe(spectra, sensor, shared.irradiance) for sensor in (source, target))
    if valid is not None:
        seen = physical(seen.assign_coords(valid=seen["valid"] & xr.Variable(BAND, valid)))
    if snr is not None:
        noise = np.random.default_rng(0).normal(size=seen.shape) / snr
        seen = seen.copy(data=seen.values * (1 + noise))
    estimates: dict[str, ArrayLike] = {
        method: resample_quietly(seen, target, replace(shared, method=method)).values
        for method in chosen
    }
    evaluation = Evaluation(
        truth, estimates | {n: other(seen.copy()) for n, other in others.items()}
    )
    if not evaluation.kept:
        raise CoverageError(
            f"No band of {target} has both a true value and one from every method. Give spectra "
            "without holes over the bands that the two sensors share."
        )
    return evaluation


def observe(
    spectra: xr.DataArray, sensor: Sensor, irradiance: Irradiance | None = None
) -> xr.DataArray:
    """What a sensor measures of spectra that run in straight lines between their samples."""
    measured = resample_quietly(spectra, sensor, observation(spectra, sensor, irradiance).options)
    # These stand for measurements, so they carry no labels of a resampling.
    return physical(measured.drop_vars(LABELS), masked=False).compute()


def observation(
    spectra: xr.DataArray, sensor: Sensor, irradiance: Irradiance | None = None
) -> Resampler:
    """The weights of :func:`observe`."""
    samples = sensor_of(spectra)
    options = Options("integrate", TRUTH_COVERAGE, irradiance=irradiance)
    _require_fine_sampling(samples, sensor)
    weights = resampler(samples, valid_anywhere(spectra), sensor, options)
    if not weights.available.any():
        raise CoverageError(
            f"The spectra, {samples}, cover no whole band of {sensor}. Give spectra over that "
            "sensor's range."
        )
    return weights


def _require_fine_sampling(samples: Sensor, sensor: Sensor) -> None:
    steps, widths = np.diff(np.unique(samples.centres_nm)), sensor.fwhm_nm[sensor.fwhm_nm > 0]
    if steps.size and widths.size and np.median(steps) * SAMPLES_PER_FWHM > np.median(widths):
        raise InputError(
            f"The spectra are sampled every {np.median(steps):.3g} nm, too coarsely to be the "
            f"truth for {sensor}, whose bands are {np.median(widths):.3g} nm wide. Give spectra "
            f"sampled every {np.median(widths) / SAMPLES_PER_FWHM:.3g} nm or finer."
        )


def _like(truth: xr.DataArray, method: str, values: ArrayLike) -> Floats:
    if isinstance(values, xr.DataArray) and set(values.dims) == set(truth.dims):
        values = values.transpose(*truth.dims)
    if np.shape(values) != truth.shape:
        raise InputError(
            f"The method {method!r} returned the shape {np.shape(values)}. It must return the "
            f"target's values, as {dict(truth.sizes)}."
        )
    return np.asarray(values, dtype=np.float64)


def _metrics(errors: Floats) -> dict[str, Floats]:
    """Each figure along the last axis; NaN where there is nothing to compare."""
    missing = np.isnan(errors)
    count = errors.shape[-1] - np.count_nonzero(missing, axis=-1)
    count, known = np.where(count > 0, count, np.nan), np.where(missing, 0, errors)
    bias, squares = known.sum(axis=-1), np.einsum("...i,...i", known, known)
    sizes = np.abs(known, out=known)
    return {
        "rmse": np.sqrt(squares / count),
        "mae": sizes.sum(axis=-1) / count,
        "max": np.where(count > 0, sizes.max(axis=-1), np.nan),
        "bias": bias / count,
    }
