"""Preprocessing that is fitted on training data, tied to its bands, and only applied after that."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from bandwise.adapt import storage
from bandwise.adapt.arguments import locate_bands, require_counts, require_cube
from bandwise.adapt.blocks import map_spectra
from bandwise.adapt.moments import Moments
from bandwise.cube.coords import BAND, attach, sensor_of
from bandwise.cube.plan import valid_anywhere
from bandwise.cube.quantities import standardize
from bandwise.cube.values import physical
from bandwise.errors import InputError, listing
from bandwise.resampling.labels import COPIED, IMPUTED, STATUSES
from bandwise.scales import UNKNOWN
from bandwise.sensors import Sensor
from bandwise.units import Floats

MAX_JOINT_BANDS = 5000
_SCALE = ("quantity", "units")


class Step(ABC):
    """A fitted step. ``sensor`` has the bands that held training data; ``statistics`` the fit."""

    _joint: ClassVar[bool] = False
    _fills_absent_bands: ClassVar[bool] = False

    def __init__(self) -> None:
        self.sensor: Sensor | None = None
        self.statistics: dict[str, Floats] = {}
        self._scale: dict[str, str] = {}

    def fit(self, training: xr.DataArray | Iterable[xr.DataArray]) -> Self:
        """Learn from a cube, or from cubes of one sensor, reading each chunk once.

        Give training data only: ``spectra(scenes, samples.iloc[split.train])``, whole training
        scenes, or a scene with all else masked.
        """
        moments = None
        for cube in [training] if isinstance(training, xr.DataArray) else training:
            require_cube(cube)
            if moments is None:
                bands = self._bands_to_fit(cube)
            values = self._in_bands(cube, bands)
            if moments is None:
                moments, scale = Moments(len(bands), joint=self._joint), _scale_of(values)
            self._require_scale(values, scale)
            moments.add(values)
        if moments is None or not (kept := moments.count > 1).any():
            raise InputError(
                f"The training data holds no two {'complete ' * self._joint}spectra. Check its "
                "masks; flag dead bands with .spectral.mask, or fill holes with an Imputer."
            )
        self.statistics = self._derive(moments, kept)
        self.sensor, self._scale = bands.select(np.array(bands.ids)[kept].tolist()), scale
        return self

    def transform(self, cube: xr.DataArray) -> xr.DataArray:
        """Apply the fit to its bands, in any order. Lazy if the cube is; nothing is refitted."""
        require_cube(cube)
        values = self._in_bands(cube, self._bands)
        self._require_scale(values, self._scale)
        return self._apply(values)

    def record(self) -> storage.Record:
        """What :meth:`save` writes."""
        sensor = storage.sensor_record(self._bands)
        return {"sensor": sensor, "scale": self._scale, "statistics": self.statistics}

    def save(self, path: storage.AnyPath, *, overwrite: bool = False) -> Path:
        """Write the fit as JSON."""
        return storage.write(path, type(self).__name__, self.record(), overwrite)

    @classmethod
    def load(cls, path: storage.AnyPath) -> Self:
        """Read what :meth:`save` wrote."""
        with storage.reading(path, cls.__name__) as record:
            return cls.from_record(record)

    @classmethod
    def from_record(cls, record: storage.Record) -> Self:
        """The reverse of :meth:`record`."""
        step = cls()
        step.sensor = storage.sensor_from(record["sensor"])
        step._scale = {key: record["scale"][key] for key in _SCALE}
        step.statistics = {k: np.array(v, np.float64) for k, v in record["statistics"].items()}
        # Statistics that are missing or of the wrong shape fail here, not on a user's scene.
        step._apply(attach(xr.DataArray(np.zeros(len(step.sensor)), dims=BAND), step.sensor))
        return step

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.sensor or 'not fitted'}>"

    @abstractmethod
    def _derive(self, moments: Moments, kept: Any) -> dict[str, Floats]: ...

    @abstractmethod
    def _apply(self, cube: xr.DataArray) -> xr.DataArray: ...

    @property
    def _bands(self) -> Sensor:
        if self.sensor is None:
            raise InputError(f"This {type(self).__name__} is not fitted. Call .fit(training).")
        return self.sensor

    def _bands_to_fit(self, cube: xr.DataArray) -> Sensor:
        sensor, valid = sensor_of(cube), valid_anywhere(cube)
        if not (self._joint and valid.any()):
            return sensor
        if valid.sum() > MAX_JOINT_BANDS:
            raise InputError(f"The limit is {MAX_JOINT_BANDS:,} bands. Resample the cube first.")
        return sensor.select(np.array(sensor.ids)[valid].tolist())

    def _require_scale(self, cube: xr.DataArray, scale: dict[str, str]) -> None:
        for key, theirs in _scale_of(cube).items():
            if len({theirs, scale[key]} - {UNKNOWN}) > 1:
                raise InputError(
                    f"This {type(self).__name__} was fitted on data with {key} {scale[key]!r}, and "
                    f"the cube has {theirs!r}. Convert it with .spectral.to, or apply steps in the "
                    "fitted order."
                )

    def _in_bands(self, cube: xr.DataArray, bands: Sensor) -> xr.DataArray:
        """The cube's physical values in these bands, with NaN in absent ones that can be filled."""
        name, cube = type(self).__name__, attach(cube)
        found = locate_bands(bands, sensor_of(cube), name)
        if (found >= 0).all():
            return physical(cube if sensor_of(cube).ids == bands.ids else cube.isel({BAND: found}))
        if not self._fills_absent_bands:
            absent = listing(np.array(bands.ids)[found < 0])
            raise InputError(f"The cube lacks band {absent}, on which this {name} was fitted.")
        padded, present = physical(cube.isel({BAND: found})), xr.Variable(BAND, found >= 0)
        per_band = {name for name, coord in padded.coords.items() if BAND in coord.dims}
        padded = padded.drop_vars(per_band - {"valid", "status"}).where(present)
        return attach(padded.assign_coords(valid=padded.valid & present), bands)


class Standardizer(Step):
    """Brings each band to the training data's mean of 0 and standard deviation of 1."""

    def _derive(self, moments: Moments, kept: Any) -> dict[str, Floats]:
        mean, std = moments.mean[kept], np.sqrt(moments.scatter[kept].clip(0) / moments.count[kept])
        return {"mean": mean, "std": np.where(std > 1e-12 * np.abs(mean), std, 1)}

    def _apply(self, cube: xr.DataArray) -> xr.DataArray:
        return standardize(cube, self.statistics["mean"], self.statistics["std"])


class Imputer(Step):
    """Fills holes, and bands that are flagged or absent, with the training data's mean.

    A pixel with no value at all stays empty. The coordinate ``imputed_bands`` counts each pixel's
    filled values, and a band that was filled throughout has the status ``imputed``.
    """

    _fills_absent_bands = True

    def _derive(self, moments: Moments, kept: Any) -> dict[str, Floats]:
        return {"mean": moments.mean[kept]}

    def _apply(self, cube: xr.DataArray) -> xr.DataArray:
        known = xr.ufuncs.isfinite(cube.variable)
        fill = ~known & known.any(BAND)
        mean = xr.Variable(BAND, self.statistics["mean"].astype(cube.dtype))
        values = cube.variable.where(~fill, mean).transpose(*cube.dims)
        valid = cube.valid.variable
        before = cube.status.variable if "status" in cube.coords else STATUSES[COPIED]
        return cube.copy(deep=False, data=values.data).assign_coords(
            status=xr.where(valid, before, STATUSES[IMPUTED]).astype(object),
            valid=xr.ones_like(valid),
            imputed_bands=fill.sum(BAND),
        )


class PCA(Step):
    """Replaces ``band`` with the leading principal ``component``s. A hole gives NaN."""

    _joint = True

    def __init__(self, components: int = 10) -> None:
        super().__init__()
        require_counts(components=components)
        self._components = components

    def _derive(self, moments: Moments, kept: Any) -> dict[str, Floats]:
        if self._components > (most := int(min(kept.size, moments.count[0] - 1))):
            raise InputError(f"This training data has at most {most} components. Ask for fewer.")
        variances, axes = _principal_axes(moments)
        return {
            "mean": moments.mean,
            "axes": axes[: self._components],
            "explained": variances[: self._components] / (variances.sum() or 1),
        }

    def _apply(self, cube: xr.DataArray) -> xr.DataArray:
        mean, axes = (self.statistics[name].astype(cube.dtype) for name in ("mean", "axes"))
        scores = map_spectra(cube, lambda x: (x - mean) @ axes.T, cube.dtype, component=len(axes))
        scores = scores.assign_coords(component=np.arange(1, len(axes) + 1))
        scores.attrs = {"quantity": "principal_components"}
        return scores.transpose(*("component" if dim == BAND else dim for dim in cube.dims))


class ReviewFlag(Step):
    """Flags pixels that are unlike the training data, or have a hole, for a person to look at.

    The distance is Mahalanobis's in the leading components, with the remainder as one more. The
    limit is that which 99% of a bounded, evenly spaced sample of the training data stays within.
    """

    _joint = True
    _COMPONENTS = 10
    _KEPT_SHARE = 0.99

    def _derive(self, moments: Moments, kept: Any) -> dict[str, Floats]:
        variances, axes = _principal_axes(moments)
        count = min(self._COMPONENTS, kept.size - 1, int(moments.count[0]) // 10)
        spread = np.append(variances[:count], variances[count:].sum())
        fit = {"mean": moments.mean, "axes": axes[:count], "variances": spread + 1e-9 * spread[0]}
        distances = _distances(fit, moments.sample)
        return fit | {"limit": np.asarray(np.quantile(distances, self._KEPT_SHARE))}

    def _apply(self, cube: xr.DataArray) -> xr.DataArray:
        distances = map_spectra(cube, partial(_distances, self.statistics), np.float64)
        return (~(distances <= float(self.statistics["limit"]))).rename("review")


def _distances(fit: dict[str, Floats], spectra: Floats) -> Floats:
    """Squared, for a ``ReviewFlag``'s statistics."""
    centred = spectra - fit["mean"]
    with np.errstate(invalid="ignore"):
        squares = (centred @ fit["axes"].reshape(-1, centred.shape[1]).T) ** 2
        rest = np.einsum("sb,sb->s", centred, centred) - squares.sum(axis=1)
        return np.asarray(squares @ (1 / fit["variances"][:-1]) + rest / fit["variances"][-1])


def _principal_axes(moments: Moments) -> tuple[Floats, Floats]:
    """Variances from the largest down, and their axes as rows whose largest entry is positive."""
    variances, axes = np.linalg.eigh(moments.scatter / (moments.count[0] - 1))
    axes = axes.T[::-1]
    signs = np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
    return np.maximum(variances[::-1], 0), axes * signs


def _scale_of(cube: xr.DataArray) -> dict[str, str]:
    return {key: str(cube.attrs.get(key, UNKNOWN)) for key in _SCALE}
