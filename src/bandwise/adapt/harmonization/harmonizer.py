"""Predicting one sensor's bands from another's, with the help of a spectral library."""

from collections.abc import Hashable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from bandwise.adapt import storage
from bandwise.adapt.arguments import locate_bands, require_cube
from bandwise.adapt.harmonization.prediction import Prediction
from bandwise.adapt.harmonization.regression import (
    MIN_SPECTRA,
    Regression,
    cross_validated,
    levelling,
)
from bandwise.cube.coords import BAND, Cube, assume, attach, spectral_dim
from bandwise.cube.mapping import map_bands, with_bands
from bandwise.cube.plan import along_stack, caveat_text, plan_for
from bandwise.cube.quantities import is_standardized, quantity_of
from bandwise.cube.resample import each_spectral_variable, result_attrs
from bandwise.cube.values import float_encoding, with_unit_of
from bandwise.errors import CoverageError, InputError, listing, warn
from bandwise.io import targets
from bandwise.resampling.curves import Positions
from bandwise.resampling.options import Options
from bandwise.resources import MANIFESTS
from bandwise.scales import UNKNOWN
from bandwise.sensors import Sensor
from bandwise.units import Floats

MAX_BANDS = 3000
_FOLDS = 5
_REFLECTANCE = "surface_reflectance"


class Harmonizer:
    """Predicts the target's bands where the source does not measure enough to resample them.

    ``source`` and ``target`` are anything that ``bw.sensor`` takes.

    Examples
    --------
    >>> harmonizer = Harmonizer.default("sentinel-2a", "landsat-8")
    >>> bool(harmonizer.errors.rmse["B4"] < 0.002)
    True
    """

    def __init__(self, source: Any, target: Any) -> None:
        self.source: Sensor = targets.sensor(source)
        self.target: Sensor = targets.sensor(target)
        if (bands := len(self.source) + len(self.target)) > MAX_BANDS:
            raise InputError(
                f"The source and target have {bands:,} bands together, and a Harmonizer takes "
                f"{MAX_BANDS:,}. Choose fewer with sensor.select(ids), or resample first."
            )
        self._fitted: Regression | None = None
        self._rmse: Floats = np.full(len(self.target), np.nan)
        self.quantity = UNKNOWN

    @classmethod
    def default(cls, source: Any, target: Any) -> "Harmonizer":
        """One that is fitted on the shipped library of land surfaces, for surface reflectance."""
        harmonizer = cls(source, target)
        harmonizer._fitted, harmonizer._rmse = _default_fit(harmonizer.source, harmonizer.target)
        harmonizer.quantity = _REFLECTANCE
        return harmonizer

    def fit(self, library: xr.DataArray, groups: str | ArrayLike | None = None) -> "Harmonizer":
        """Learn from finely sampled spectra, which may have gaps.

        Parameters
        ----------
        library
            A cube: a table of spectra, or a hyperspectral scene.
        groups
            The material or site of each spectrum, as values or as a coordinate's name. Groups
            are held out whole to measure :attr:`errors`. By default they are five runs of
            consecutive spectra, since neighbours are often repeats.
        """
        _require_physical(library)
        spectra = _as_seen(library, self.source, self.target)
        measured = ~np.isnan(spectra).all(axis=1)
        if not measured.any():
            raise CoverageError(
                f"The library covers no band of {self.source} or of {self.target}. It must be "
                "finely sampled, like a spectrometer's spectra or a hyperspectral scene."
            )
        spectra, folds = spectra[measured], _folds(library, groups, measured)
        fitted, rmse = cross_validated(self.source, self.target, spectra, levelling(spectra), folds)
        if np.isnan(rmse).all():
            raise CoverageError(
                f"This library predicts no band of {self.target} from {self.source}. It needs "
                f"{MIN_SPECTRA} finely sampled spectra over both sensors' bands even when a group "
                "is held out, and the source's bands must lie near enough to the target's."
            )
        self._fitted, self._rmse = fitted, rmse
        self.quantity = quantity_of(library)
        return self

    @property
    def errors(self) -> pd.DataFrame:
        """Each target band's error on held-out groups; NaN if it is not predicted.

        ``rmse`` is in the library's unit, and ``relative`` is its share of the band's RMS.
        """
        relative = self._rmse / self._regression.rms[len(self.source) :]
        columns = {"wavelength": self.target.centres_nm, "rmse": self._rmse, "relative": relative}
        return pd.DataFrame(columns, index=pd.Index(self.target.ids, name=BAND))

    def transform(self, cube: Cube) -> Cube:
        """Every target band, labelled as by ``resample``. Lazy if the cube is.

        Source bands may be reordered, absent, flagged or missing from single pixels: the weights
        are refitted for those that remain. A band that they cannot predict is NaN.
        """
        if not isinstance(cube, xr.Dataset):
            require_cube(cube)
        return each_spectral_variable(cube, self._transform)

    def save(self, path: storage.AnyPath, *, overwrite: bool = False) -> Path:
        """Write the fit as JSON."""
        record = {
            "source": storage.sensor_record(self.source),
            "target": storage.sensor_record(self.target),
            "quantity": self.quantity,
            "noise": self._regression.noise,
            "moments": self._regression.moments,
            "optimism": self._regression.optimism,
            "rmse": self._rmse,
        }
        return storage.write(path, "Harmonizer", record, overwrite)

    @classmethod
    def load(cls, path: storage.AnyPath) -> "Harmonizer":
        """Read what :meth:`save` wrote."""
        with storage.reading(path, "Harmonizer") as record:
            source, target = (storage.sensor_from(record[side]) for side in ("source", "target"))
            harmonizer, bands = cls(source, target), len(source) + len(target)
            moments = storage.floats(record["moments"], bands, bands)
            optimism = storage.floats(record["optimism"], len(target))
            harmonizer._fitted = Regression(
                source, target, moments, optimism, float(record["noise"])
            )
            harmonizer._rmse = storage.floats(record["rmse"], len(target))
            harmonizer.quantity = record["quantity"]
        return harmonizer

    def __repr__(self) -> str:
        state = "not fitted" if self._fitted is None else "fitted"
        return f"<Harmonizer: {self.source} to {self.target}, {state}>"

    @property
    def _regression(self) -> Regression:
        if self._fitted is None:
            raise InputError(
                "This Harmonizer is not fitted. Call .fit(library), or use Harmonizer.default."
            )
        return self._fitted

    def _transform(self, cube: xr.DataArray) -> xr.DataArray:
        _require_physical(cube)
        plan = plan_for(cube, self.target, Options())
        found = tuple(locate_bands(self.source, plan.source, "Harmonizer").tolist())
        prediction = _prediction(self._regression, plan, found)
        if not (valid := prediction.labels.valid).any():
            raise CoverageError(
                f"No band of {self.target} can be predicted from {plan.source}. "
                f"{caveat_text(self.target, prediction.labels)} Keep more source bands, or fit on "
                "another library."
            )
        attrs = result_attrs(cube, plan.source, self.target) | {"resampling_method": "harmonizer"}
        if (valid & ~plan.labels.valid).any():
            self._require_library_quantity(attrs)
        bands, layers = along_stack(
            cube,
            prediction.coords,
            lambda layer: prediction.labels_under(plan_for(layer, self.target, Options())),
        )
        texts = (caveat_text(self.target, labels) for labels in layers or [prediction.labels])
        if caveats := " ".join(filter(None, dict.fromkeys(texts))):
            warn(caveats)

        values = map_bands(cube, partial(getattr, prediction, "band_map"))
        result = with_bands(cube, values.copy(False, with_unit_of(cube, values.data)), bands)
        result.attrs, result.encoding = attrs, float_encoding(cube)
        return result

    def _require_library_quantity(self, attrs: dict[Hashable, Any]) -> None:
        quantity = attrs.get("quantity", UNKNOWN)
        if quantity == self.quantity:
            return
        if quantity == UNKNOWN:
            assume(attrs, f"the values are {self.quantity}, as in the Harmonizer's library")
        elif self.quantity == UNKNOWN:
            assume(attrs, f"the Harmonizer's library is {quantity}, as the values are")
        else:
            raise InputError(
                f"This cube is {quantity}, and the Harmonizer's library is {self.quantity}, whose "
                f"spectra have other shapes. Use a {self.quantity} product, or fit a Harmonizer on "
                f"a library of {quantity} spectra."
            )


def _require_physical(cube: xr.DataArray) -> None:
    require_cube(cube)
    if is_standardized(cube):
        raise InputError("This cube is standardised. Harmonise its physical values instead.")


def _as_seen(library: xr.DataArray, *sensors: Sensor) -> Floats:
    """A row for each spectrum: what each of the sensors measures of it."""
    seen = []
    for sensor in sensors:
        resampler = plan_for(library, sensor, Options()).resampler
        values = map_bands(library, partial(getattr, resampler, "values_map"))
        seen.append(values.transpose(..., BAND).values.reshape(-1, len(sensor)))
    return np.concatenate(seen, axis=1, dtype=np.float64)


def _folds(library: xr.DataArray, groups: str | ArrayLike | None, measured: Any) -> Positions:
    if groups is None:
        count = int(measured.sum())
        return np.arange(count) * _FOLDS // count
    if isinstance(groups, str):
        if groups not in library.coords:
            raise InputError(f"The library has no {groups!r}. It has: {listing(library.coords)}.")
        one_band = library.isel({spectral_dim(library): 0}, drop=True)
        groups = library[groups].broadcast_like(one_band).transpose(..., *one_band.dims)
    if np.size(groups) != measured.size:
        raise InputError(
            f"There are {np.size(groups)} groups for {measured.size} spectra. Give one for each."
        )
    numbers, names = pd.factorize(np.ravel(groups)[measured], use_na_sentinel=False)
    if len(names) < 2:
        raise InputError("At least two groups are needed, so that one can be held out.")
    return np.asarray(numbers % _FOLDS, dtype=np.intp)


@lru_cache(maxsize=16)
def _default_fit(source: Sensor, target: Sensor) -> tuple[Regression, Floats]:
    """The table's rows are not spectra, but have the moments of five folds of a library."""
    table = np.loadtxt(MANIFESTS / "harmonizer" / "earthlib.csv", delimiter=",", dtype=str)
    rows = xr.DataArray(table[1:, 1:].astype(np.float64), dims=("spectrum", BAND))
    sensor = Sensor.gaussian(table[0, 1:].astype(np.float64), 10, unit="nm")
    seen = _as_seen(attach(rows, sensor), source, target)
    return cross_validated(source, target, seen, np.ones(len(seen)), table[1:, 0].astype(np.intp))


_prediction = lru_cache(maxsize=16)(Prediction)
