"""Stating what differs between the samples that trained a model and those that test it."""

import pandas as pd

from bandwise.adapt.places import nearest_within, places_of
from bandwise.resampling.curves import Positions
from bandwise.scales import UNKNOWN

SAME, PARTLY_NEW, NEW = "same", "partly new", "new"


def what_changed(samples: pd.DataFrame, train: Positions, test: Positions) -> dict[str, str]:
    """For the labels' classes, the date, the region and the sensor: what the test has anew."""
    changed = {}
    for name, column in {"labels": "label", "date": "date", "sensor": "sensor"}.items():
        values = samples.get(column, pd.Series(UNKNOWN, samples.index))
        seen, tested = (set(values.iloc[rows].unique()) for rows in (train, test))
        changed[name] = UNKNOWN if UNKNOWN in seen | tested else _novelty(tested, seen)
    scenes = [set(samples.scene.iloc[rows].unique()) for rows in (test, train)]
    if _novelty(*scenes) == SAME:
        changed |= {name: SAME for name in ("date", "sensor") if changed[name] == UNKNOWN}
    return changed | {"region": _region(samples, train, test)}


def _novelty(tested: set[object], seen: set[object]) -> str:
    return SAME if tested <= seen else PARTLY_NEW if tested & seen else NEW


def _region(samples: pd.DataFrame, train: Positions, test: Positions) -> str:
    """Distance alone does not make a region: other ground is new only if it is another site."""
    if "site" in samples:
        return _novelty(*(set(samples.site.iloc[rows].unique()) for rows in (test, train)))
    if (places := places_of(samples, one_grid=True)) is None:
        return UNKNOWN
    in_training_scenes = samples.scene.isin(samples.scene.iloc[train]).to_numpy()
    within = nearest_within(places.iloc[test], places[in_training_scenes], 0) >= 0
    return SAME if within.all() else UNKNOWN
