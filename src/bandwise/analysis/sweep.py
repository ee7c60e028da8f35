"""How a result changes if a sensor's centres, widths or responses are other than stated."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from bandwise.analysis.quiet import resample_quietly
from bandwise.cube.coords import BAND, LABELS, attach, sensor_of, spectral_dim
from bandwise.cube.options import resampling_options
from bandwise.cube.plan import plan_for
from bandwise.cube.resample import resample
from bandwise.cube.values import magnitude, with_unit_of
from bandwise.errors import InputError, listing
from bandwise.io import targets
from bandwise.resampling.options import Options
from bandwise.sensors import Sensor, Table
from bandwise.units import to_nm

MAX_CASES = 1000

_LABELS = ("valid", *LABELS)


class _Case(NamedTuple):
    name: str
    sensor: Sensor
    shift_nm: float = 0.0
    width_factor: float = 1.0


def sensitivity(
    cube: xr.DataArray,
    target: Any,
    *,
    shifts: Any = (),
    widths: Any = (),
    responses: Mapping[str, Any] | None = None,
    vary: Literal["source", "target"] = "target",
    **options: Any,
) -> xr.Dataset:
    """Resample once for each alternative description of a sensor. Lazy if the cube is.

    The spread of the results holds for the alternatives given. It is no confidence interval.

    Parameters
    ----------
    shifts
        Distances by which all centres move: Quantities, or nm.
    widths
        Factors by which all responses are stretched about their centres.
    responses
        Other sensors with the same bands, by name: anything that ``bw.sensor`` takes.
    vary
        Whose bands change, the cube's own or the target's.
    options
        Those of ``resample``.

    Returns
    -------
    ``value``, and its ``change`` from the first case, ``nominal``, along a new dimension ``case``.
    Bands keep their nominal coordinates, and have the labels of each case.
    """
    if vary not in ("source", "target"):
        raise InputError(f"vary is 'source' or 'target'; got {vary!r}.")
    if not isinstance(cube, xr.DataArray) or "case" in {*cube.dims, *cube.coords}:
        raise InputError("Give one cube, as a DataArray with no dimension named 'case'.")
    target, settings = targets.sensor(target), resampling_options(**options)
    cases = _cases(sensor_of(cube) if vary == "source" else target, shifts, widths, responses or {})
    nominal = resample(cube, target, settings)

    results, others = [nominal], [case.sensor for case in cases[1:]]
    if vary == "source":
        for other in others:
            varied = attach(cube, other, dim=spectral_dim(cube))
            results += _resampled_like(nominal, varied, [target], settings)
    else:
        # One pass over the pixels serves as many cases as give no more bands than it reads.
        step = max(len(sensor_of(cube)) // len(target), 1)
        for start in range(0, len(others), step):
            results += _resampled_like(nominal, cube, others[start : start + step], settings)

    stacked = np.stack([magnitude(result) for result in results])
    dims, like = ("case", *nominal.dims), nominal["valid"]
    labels = {
        name: (
            ("case", *like.dims),
            np.stack([np.broadcast_to(r[name], like.shape) for r in results]),
        )
        for name in _LABELS
    }
    change = {**nominal.attrs, "long_name": "change from the nominal case", "quantity": "unknown"}
    change.pop("standard_name", None)
    variables = {
        "value": xr.Variable(dims, with_unit_of(cube, stacked), nominal.attrs, nominal.encoding),
        "change": xr.Variable(
            dims, with_unit_of(cube, stacked - stacked[0]), change, nominal.encoding
        ),
    }
    sweep = xr.Dataset(variables, nominal.coords, {"varied": vary}).assign_coords(labels)
    return sweep.assign_coords(
        case=np.array([case.name for case in cases], dtype=object),
        shift_nm=("case", [case.shift_nm for case in cases]),
        width_factor=("case", [case.width_factor for case in cases]),
    )


def altered(sensor: Sensor, shift_nm: float = 0.0, width_factor: float = 1.0) -> Sensor:
    """The sensor with each response stretched about its centre, then moved."""
    responses = [
        Table(centre + shift_nm + (r.wavelength_nm - centre) * width_factor, r.values)
        if isinstance(r, Table)
        else r
        for centre, r in zip(sensor.centres_nm, sensor.responses, strict=True)
    ]
    centres, widths = sensor.centres_nm + shift_nm, sensor.fwhm_nm * width_factor
    return Sensor(centres, widths, responses=responses, ids=sensor.ids, name=sensor.name)


def _resampled_like(
    nominal: xr.DataArray, cube: xr.DataArray, targets: list[Sensor], options: Options
) -> list[xr.DataArray]:
    """The cube in each target's bands. A case that loses every band is a finding, not an error."""
    size, joined = len(targets[0]), _joined(targets)
    parts = [{BAND: slice(start, start + size)} for start in range(0, len(joined), size)]
    plan = plan_for(cube, joined, options)
    if plan.labels.valid.any():
        return list(map(resample_quietly(cube, joined, options).isel, parts))
    lost = nominal.copy(False, nominal.data * np.nan)
    return [lost.assign_coords({n: plan.coords[n].variable[at] for n in _LABELS}) for at in parts]


def _joined(sensors: list[Sensor]) -> Sensor:
    """One sensor with the bands of all. A lone one keeps its ids, which tell twin bands apart."""
    if len(sensors) == 1:
        return sensors[0]
    return Sensor(
        np.concatenate([sensor.centres_nm for sensor in sensors]),
        np.concatenate([sensor.fwhm_nm for sensor in sensors]),
        responses=[response for sensor in sensors for response in sensor.responses],
    )


def _cases(sensor: Sensor, shifts: Any, widths: Any, responses: Mapping[str, Any]) -> list[_Case]:
    moves = dict.fromkeys(to_nm(shifts, "nm", what="shifts").ravel().tolist())
    factors = dict.fromkeys(np.ravel(widths).tolist())
    if not np.isfinite(list(moves)).all():
        raise InputError(f"shifts must be finite lengths; got {listing(moves)}.")
    if not all(isinstance(factor, int | float) and 0 < factor < np.inf for factor in factors):
        raise InputError(f"widths are factors above 0, such as [0.9, 1.1]; got {listing(factors)}.")
    if factors and np.isnan(sensor.fwhm_nm).all():
        raise InputError(f"The widths of {sensor} are unknown, so they cannot be varied.")
    if not isinstance(responses, Mapping):
        raise InputError("responses names each alternative, like {'2B': 'sentinel-2b'}.")
    if not 0 < len(moves) + len(factors) + len(responses) <= MAX_CASES:
        raise InputError(
            f"Give 1 to {MAX_CASES:,} alternatives, such as shifts=[-1, 1], widths=[0.9, 1.1] or "
            "responses={'2B': 'sentinel-2b'}."
        )
    cases = [
        _Case("nominal", sensor),
        *(_Case(f"shift {nm:+g} nm", altered(sensor, nm), shift_nm=nm) for nm in moves),
        *(_Case(f"width × {x:g}", altered(sensor, 0, x), width_factor=x) for x in factors),
        *(_Case(name, _same_bands(sensor, name, other)) for name, other in responses.items()),
    ]
    if len({case.name for case in cases}) < len(cases):
        raise InputError(f"Cases need different names; got {listing(case.name for case in cases)}.")
    return cases


def _same_bands(sensor: Sensor, name: str, given: Any) -> Sensor:
    other = targets.sensor(given)
    if missing := sorted(set(sensor.ids) - set(other.ids)):
        raise InputError(
            f"The alternative {name!r} has no band {listing(missing)}. It needs the ids of "
            f"{sensor}: {listing(sensor.ids)}."
        )
    return other.select(sensor.ids)
