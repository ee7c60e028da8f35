"""What ``sensor=`` does to a file's bands: it fills in, and never displaces."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bandwise.catalogue import sensors as catalogue
from bandwise.errors import InputError, UnusedInputWarning, listing, warn
from bandwise.io.bands import SAME_CENTRE_NM, Bands
from bandwise.resampling.detectors import detectors_by_spacing
from bandwise.sensors import Sensor, Table, numbered_ids


def stand_in(given: Sensor, count: int, file: str, names: Sequence[str] | None = None) -> Sensor:
    """The bands of a file without wavelengths: by the ``names`` that it gives them, or in order."""
    ids = ids_named(given, names or ())
    # B1, B2, B3 may only count the bands, and then say nothing about which they are.
    counting = [_key(name) for name in names or ()] == [str(n + 1) for n in range(len(ids))]
    if ids and None not in ids and (len(ids) == len(given) or not counting):
        return given.select(list(filter(None, ids)))
    if len(given) != count:
        raise InputError(
            f"{file} has {count} bands, but the sensor has {len(given)}. Use "
            "bw.sensor(...).select(ids) for the bands that the file holds, in order."
        )
    moved = any(band not in (None, own) for band, own in zip(ids, given.ids, strict=False))
    if moved and not counting and given.ids != numbered_ids(count):
        raise InputError(
            f"{file} names its bands {listing(names or ())}, and the sensor has "
            f"{listing(given.ids)}. Use bw.sensor(...).select(ids) for the bands that the file "
            "holds, or name them alike."
        )
    return given


def ids_named(sensor: Sensor, names: Sequence[str]) -> list[str | None]:
    """The sensor's id for each name, if it has one. ``b04``, ``SR_B4`` and ``4`` name ``B4``."""
    known = {_key(band): band for band in sensor.ids} | {band: band for band in sensor.ids}
    return [known.get(name) or known.get(_key(name)) for name in names]


def with_given(found: Bands, given: Bands | None, file: str) -> Bands:
    """A file's bands, with the widths, responses and flags of a sensor that has the same ones."""
    if given is None:
        return found
    own, places = found.sensor, _places(found.sensor, given.sensor)
    if places is None:
        warn(
            f"{file} states its own bands ({own}), which differ from {given.sensor}, so sensor= is "
            "not used. To replace them, call .spectral.attach(sensor).",
            UnusedInputWarning,
        )
        return found
    valid = found.valid
    if given.valid is not None:
        valid = given.valid[places] if valid is None else valid & given.valid[places]
    same = given.sensor.select([given.sensor.ids[place] for place in places])
    if (np.isnan(same.fwhm_nm) & ~np.isnan(own.fwhm_nm)).any():
        return replace(found, valid=valid)
    return Bands(same, valid, f"the bands are those of {same}, as given")


def without_doubtful(bands: Bands) -> Bands:
    """Flag the bands of a catalogue sensor that a file may hold in either of two orders.

    Where detectors overlap, some deliveries go by detector and others by wavelength.
    """
    sensor = bands.sensor
    if sensor.name not in catalogue.names() or sensor != catalogue.load(sensor.name):
        return bands
    centres, (detectors, _) = sensor.centres_nm, detectors_by_spacing(sensor)
    doubtful = np.argsort(centres, kind="stable") != np.lexsort((centres, detectors))
    if not doubtful.any():
        return bands
    first, *_, last = np.array(sensor.ids)[doubtful]
    reason = (
        f"bands {first}-{last} are flagged, since only the product's own band table tells their "
        "order where the detectors overlap"
    )
    valid = ~doubtful if bands.valid is None else bands.valid & ~doubtful
    return Bands(sensor, valid, f"{bands.assumed}; {reason}")


def _key(name: str) -> str:
    return re.sub(r"^(?:(?:\w+_)?b(?:and)?[ _]?)?0*(?=\d)", "", name[:80].casefold())


def _places(own: Sensor, given: Sensor) -> list[int] | None:
    """Where a file's bands are among the given ones: under the same ids, or in the same order."""
    # The mean of a measured response may lie well away from the centre that a file quotes.
    measured = [isinstance(response, Table) for response in given.responses]
    reach = np.where(measured, given.fwhm_nm / 2, SAME_CENTRE_NM)
    named = given.positions(dict.fromkeys(filter(None, ids_named(given, own.ids))))
    for places in (named, list(range(len(given)))):
        if len(places) == len(own):
            apart = np.abs(own.centres_nm - given.centres_nm[places])
            if (apart <= reach[places]).all():
                return places
    return None
