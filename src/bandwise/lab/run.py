"""One run of the lab: measure the curve, resample it, and compare with the truth."""

import csv
import io
from dataclasses import asdict, replace
from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr

from bandwise.analysis.evaluation import Evaluation, observation
from bandwise.analysis.sweep import altered
from bandwise.catalogue import sensors as catalogue
from bandwise.cube.coords import BAND, attach
from bandwise.cube.plan import Plan, format_coverage
from bandwise.io.text.csv_out import escape
from bandwise.lab import curve
from bandwise.lab.settings import SYNTHETIC, Settings
from bandwise.resampling.options import Method, Options
from bandwise.resampling.resampler import Resampler, resampler
from bandwise.sensors import Sensor
from bandwise.strict_json import plain
from bandwise.units import Floats

FORMAT_VERSION = 1
# The estimates that are compared, and what they are called in figures.
ESTIMATES = {
    "match": "match",
    "integrate": "integrate",
    "linear": "centre interpolation",
    "ideal_centre": "ideal centre sample",
}
ASSUMPTIONS = (
    "The spectrum is a formula, sampled every 1 nm. There is no noise.",
    "Synthetic bands are Gaussians cut at 4 sigma. The truth is the spectrum's band average.",
    "Errors are in reflectance, over the kept bands. They are not confidence intervals.",
)

_METHODS: tuple[Method, ...] = ("match", "integrate", "linear")
_SOURCE_RANGE_NM = (1750, 2650)
_TARGET_CENTRES_NM = 2200 + 30 * np.arange(-6, 7)
_VIEW_MARGIN_NM = 60

# Plain values that JSON can hold, with None for what is missing.
Result = dict[str, Any]


def run(settings: Settings) -> Result:
    """Every number that the lab reports for these settings."""
    source, target = _source(settings), _target(settings)
    distance = np.abs(source.centres_nm - settings.mask_centre)
    masked = (distance <= settings.mask_width / 2) & (settings.mask_width > 0)
    seen = np.where(masked, np.nan, _observed(source))
    truth = _observed(altered(target, settings.shift) if settings.shift else target)
    options = Options("match", settings.min_coverage, settings.max_gap or None)

    def resampling(**changes: Any) -> Resampler:
        return resampler(source, ~np.isnan(seen), target, replace(options, **changes))

    estimates: dict[str, Floats] = {m: _applied(resampling(method=m), seen) for m in _METHODS}
    estimates["ideal_centre"] = np.interp(
        target.centres_nm, curve.WAVELENGTH_NM, curve.spectrum().data, np.nan, np.nan
    )
    evaluation = Evaluation(attach(xr.DataArray(truth, dims=BAND), target), estimates)

    plan = Plan(resampling())
    kept = set(evaluation.kept)
    return {
        "format_version": FORMAT_VERSION,
        "settings": asdict(settings),
        "assumptions": ASSUMPTIONS,
        "kept": len(kept),
        "available_without_max_gap": int(
            resampling(method="linear", max_gap_nm=None).available.sum()
        ),
        "errors": {
            method: dict(zip(evaluation.summary.columns, plain(figures), strict=True))
            for method, figures in zip(estimates, evaluation.summary.to_numpy(), strict=True)
        },
        "bands": {
            "band": target.ids,
            "centre_nm": plain(target.centres_nm),
            "fwhm_nm": plain(target.fwhm_nm),
            "coverage": [float(format_coverage(share)) for share in plan.labels.coverage],
            "status": plan.labels.status.tolist(),
            "kept": [band in kept for band in target.ids],
            "truth": plain(truth),
            **{method: plain(values) for method, values in estimates.items()},
            "reason": plan.labels.reason,
        },
        "source": {
            "centre_nm": plain(source.centres_nm),
            "value": plain(seen),
        },
        "view_nm": _view(target.centres_nm[np.isfinite(estimates["ideal_centre"])]),
    }


def to_csv(result: Result) -> str:
    """One row for each target band. What is missing is empty."""
    bands = {**result["bands"], "band": map(escape, result["bands"]["band"])}
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([bands, *zip(*bands.values(), strict=True)])
    return text.getvalue()


def _source(settings: Settings) -> Sensor:
    if settings.source != SYNTHETIC:
        return catalogue.load(settings.source)
    first, last = _SOURCE_RANGE_NM
    return Sensor(np.arange(first, last + 1e-6, settings.source_spacing), settings.source_fwhm)


def _target(settings: Settings) -> Sensor:
    if settings.target != SYNTHETIC:
        return catalogue.load(settings.target)
    return Sensor(_TARGET_CENTRES_NM, settings.target_fwhm)


@lru_cache(maxsize=64)
def _observed(sensor: Sensor) -> Floats:
    return _applied(observation(curve.spectrum(), sensor), curve.spectrum().data)


def _applied(weights: Resampler, spectrum: Floats) -> Floats:
    """For one spectrum, preparing the pixel kernel would take longer than all the rest."""
    terms = weights.window_weights * np.nan_to_num(spectrum)[weights.windows.bands]
    return np.where(weights.available, terms.sum(axis=1), np.nan)


def _view(centres_nm: Floats) -> list[float]:
    """The wavelengths worth drawing."""
    ends = [centres_nm.min() - _VIEW_MARGIN_NM, centres_nm.max() + _VIEW_MARGIN_NM]
    return list(np.clip(ends, *curve.WAVELENGTH_NM[[0, -1]]).tolist())
