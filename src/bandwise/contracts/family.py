"""Recognising a cube's bands as those of a sensor family.

Bands are told by where they lie, never by their ids alone: B5 is red edge on Sentinel-2 and near
infrared on Landsat 8.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from bandwise.catalogue import sensors
from bandwise.errors import InputError
from bandwise.resampling.curves import Flags
from bandwise.sensors import Sensor

# In band widths. Sentinel-2's rounded centres lie up to 0.26 from its measured ones.
CENTRE_TOLERANCE = 0.3
WIDTH_RATIO = 1.5
# The catalogue holds no thermal bands.
_THERMAL_NM = 3000.0


def members(family: str) -> list[Sensor]:
    """The catalogue's sensors of a family."""
    return [sensors.load(name) for name, own in _families().items() if own == family]


def named_family(sensor: Sensor) -> str | None:
    """The family of the sensor's name, if the catalogue knows it."""
    if sensor.name is None or sensor.name in _families().values():
        return sensor.name
    try:
        return _families().get(str(sensors.load(sensor.name).name))
    except InputError:
        return None


def centred_on(sensor: Sensor, model: Sensor, bands: Any = ...) -> Flags:
    """Which bands lie where the model's do. ``bands`` indexes the sensor's, to broadcast them."""
    distance = np.abs(sensor.centres_nm[bands] - model.centres_nm)
    return np.asarray(distance <= CENTRE_TOLERANCE * np.nan_to_num(model.fwhm_nm))


def as_wide_as(sensor: Sensor, model: Sensor, bands: Any = ...) -> Flags:
    """Likewise for widths. An unknown width contradicts nothing."""
    ratio = sensor.fwhm_nm[bands] / model.fwhm_nm
    return np.asarray(~((ratio > WIDTH_RATIO) | (ratio < 1 / WIDTH_RATIO)))


def positions_in_family(sensor: Sensor, family: str) -> dict[str, int] | None:
    """Where the sensor has each of the family's bands; None if it has a band of another kind."""
    if named_family(sensor) not in (None, family):
        return None
    optical = np.flatnonzero(sensor.centres_nm < _THERMAL_NM).tolist()
    for member in members(family):
        if 0 < len(optical) <= len(member):
            found = _pair_up(sensor, member)
            if len(found) == len(optical):
                return found
    return None


def _pair_up(sensor: Sensor, member: Sensor) -> dict[str, int]:
    rows = np.s_[:, None]
    alike = centred_on(sensor, member, rows) & as_wide_as(sensor, member, rows)
    # Where two detectors have a band at one wavelength, only the ids can tell which is which.
    if (
        set(sensor.ids) <= set(member.ids)
        and alike[:, member.positions(sensor.ids)].diagonal().all()
    ):
        return {band: position for position, band in enumerate(sensor.ids)}
    own, theirs = np.nonzero(alike)
    found: dict[str, int] = {}
    for pair in np.argsort(np.abs(sensor.centres_nm[own] - member.centres_nm[theirs])):
        if own[pair] not in found.values():
            found.setdefault(member.ids[theirs[pair]], int(own[pair]))
    return found


def _families() -> dict[str, str]:
    return _families_of(tuple(sensors.names()))


@lru_cache(maxsize=2)
def _families_of(names: tuple[str, ...]) -> dict[str, str]:
    return {name: sensors.manifest(name).family for name in names}
