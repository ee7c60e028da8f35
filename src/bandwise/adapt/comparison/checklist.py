"""The release checklist: what a run's records show, what they lack, and what follows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bandwise.adapt import storage
from bandwise.adapt.comparison.methods import BASELINE
from bandwise.adapt.comparison.novelty import NEW, PARTLY_NEW
from bandwise.adapt.comparison.results import Comparison
from bandwise.adapt.pretraining import NO_OVERLAP, Audit
from bandwise.adapt.splits import RANDOM
from bandwise.analysis.quiet import resample_quietly
from bandwise.cube.coords import BAND, attach
from bandwise.errors import InputError, listing
from bandwise.resampling.options import Options
from bandwise.sensors import Sensor

# An item, whether it is met, and the evidence or what to do.
_Item = tuple[str, bool, str]

_TOLERANCE = 1e-6
_FEWEST_SEEDS = 3


@dataclass(frozen=True, eq=False)
class Checklist:
    """``items`` has each item's ``done`` and ``evidence``."""

    items: pd.DataFrame
    conclusion: str

    @property
    def missing(self) -> list[str]:
        """The items that the records do not show."""
        return self.items.index[~self.items.done].tolist()

    def __repr__(self) -> str:
        lines = [
            f"{'done' if done else 'MISSING':8}{item}: {evidence}"
            for item, done, evidence in self.items.itertuples()
        ]
        return "\n".join([*lines, "", self.conclusion])


def release_checklist(
    comparison: Comparison, audit: Audit | None = None, *, inspected: str | None = None
) -> Checklist:
    """Go through a comparison's records. ``inspected`` says who looked at which inputs."""
    record = comparison.record
    if audit is not None and record["checkpoint"] not in (None, audit.checkpoint):
        raise InputError(f"The audit is of {audit.checkpoint}, not of {record['checkpoint']}.")
    sensor = storage.sensor_from(record["sensor"])
    exposure = _exposure(comparison, audit)
    rows = [
        *_inputs(comparison, sensor),
        *_resampling_tests(sensor),
        ("inputs inspected", bool(inspected), inspected or "look at some, then pass inspected="),
        *_experiment(comparison),
        *([("pretraining overlap", exposure == NO_OVERLAP, exposure)] if exposure else []),
    ]
    items = pd.DataFrame(rows, columns=["item", "done", "evidence"]).set_index("item")
    sentences = [*_findings(comparison)]
    if exposure and exposure != NO_OVERLAP:
        sentences.append(f"The model may have seen these places in pretraining ({exposure}).")
    if lacking := (~items.done).sum():
        sentences.append(f"Items missing: {lacking} of {len(items)}.")
    return Checklist(items, " ".join(sentences))


def _inputs(comparison: Comparison, sensor: Sensor) -> Iterator[_Item]:
    record, scenes = comparison.record, comparison.record["scenes"]
    vague = [n for n, s in scenes.items() if {s["quantity"], s["units"]} & {None, "unknown"}]
    stated = listing({f"{s['quantity']} in {s['units']}" for s in scenes.values()})
    yield (
        "source described",
        not vague,
        f"unknown quantity or units in {listing(vague, 3)}" if vague else stated,
    )
    if record["backbone"]:
        yield "input contract", *_contract(record)
    if "weights_sha256" in comparison.runs:
        hashes = comparison.runs.weights_sha256.dropna().unique()
        yield "weight hash", hashes.size == 1, listing(hashes) or "no pretrained weights were used"
    kinds = pd.Series([response.kind for response in sensor.responses]).value_counts()
    described = listing(f"{count} {kind}" for kind, count in kinds.items())
    yield "response functions", "point" not in kinds, described
    kept = [f"{sum(r['kept']):,} of {len(r['kept']):,}" for r in record["regimes"].values()]
    yield "validity masks", True, f"{len(sensor)} bands, and {listing(kept)} test samples, kept"
    methods = listing({s["resampling_method"] for s in scenes.values()} - {None}) or "none"
    statuses = {status for s in scenes.values() for status in s["status"] or ()}
    yield "resampling", True, methods + f"; bands are {listing(sorted(statuses))}" * bool(statuses)


def _contract(record: storage.Record) -> tuple[bool, str]:
    reports = {name: s.get("contract_problems") for name, s in record["scenes"].items()}
    if None in reports.values():
        return False, "the backbone has no checkpoint manifest"
    if failing := [f"{name} ({listing(topics)})" for name, topics in reports.items() if topics]:
        return False, f"{record['checkpoint']} is not met by {listing(failing, 3)}"
    return True, f"every scene passed the check for {record['checkpoint']}"


def _resampling_tests(sensor: Sensor) -> Iterator[_Item]:
    """Made now, by resampling known spectra to the band nearest the middle of the run's."""
    band = sensor.select(sensor.ids[np.argsort(sensor.centres_nm)[len(sensor) // 2]])
    centre, width = band.centres_nm[0], band.fwhm_nm[0]
    if np.isnan(width):
        yield "resampling tests", False, "they need the bands' widths"
        return
    nm = centre + np.linspace(-1, 1, 2001) * min(10 * width, centre - 100)
    flat = attach(xr.DataArray(np.ones(nm.size), dims=BAND), Sensor(nm))
    dip = flat.where(np.abs(flat.wavelength - centre) > width / 20, 0)
    error, seen = (abs(resample_quietly(cube, band, Options()).item() - 1) for cube in (flat, dip))
    gap = flat.spectral.mask(wavelengths=(centre - width / 4, centre + width / 4))
    [status] = gap.spectral.plan(band).labels.status
    name = f"band {band.ids[0]}"
    yield "constant spectrum", error < _TOLERANCE, f"{name} errs by {error:.0e}, limit {_TOLERANCE}"
    yield "narrow feature", 0 < seen < 0.5, f"{name} sees {seen:.0%} of a narrow dip's depth"
    yield "missing gap", status == "unavailable", f"{name} is {status} over a gap"


def _experiment(comparison: Comparison) -> Iterator[_Item]:
    record, split, runs = comparison.record, comparison.split, comparison.runs
    yield "split ids", True, repr(split)[1:-1]
    leaks = split.settings["unit"] == RANDOM
    yield (
        "independent test",
        not leaks,
        "neighbours are on both sides" if leaks else "held out whole",
    )
    fitted = {k for r in record["regimes"].values() for k, v in r["preprocessing"].items() if v}
    on_record = "standardizer" in fitted or bool(record["checkpoint"])
    outside = "the scenes came standardised, by statistics that may include the test set"
    yield (
        "fitted transformations",
        on_record,
        (listing(sorted(fitted)) or "none") if on_record else outside,
    )
    counts = runs.trainable_parameters.groupby("method", sort=False).max()
    yield "updated parameters and buffers", True, listing(f"{m} {n:,}" for m, n in counts.items())
    budget = record["budget"]
    spent = f"up to {budget['labels_per_class']} labels a class, {budget['steps']} steps"
    yield "budgets and examples", True, f"{spent}; the same for all methods"
    yield "seeds", len(record["seeds"]) >= _FEWEST_SEEDS, f"{listing(record['seeds'])} (3 needed)"
    yield "environment", True, listing(f"{k} {v}" for k, v in record["environment"].items())
    yield "selection rule", True, "balanced accuracy on validation; earlier runs are not on record"
    columns = [c for c in ("label", "scene", "site", "sensor", "date") if c in comparison.tested]
    yield "per-unit metrics", True, f"by {listing(columns)}"
    wanted = [BASELINE, "random"] if record["backbone"] else [BASELINE]
    absent = [method for method in wanted if method not in counts]
    yield "controls", not absent, f"not run: {listing(absent)}" if absent else listing(wanted)


def _exposure(comparison: Comparison, audit: Audit | None) -> str:
    """Empty if no pretrained weights were used."""
    if set(comparison.runs.index.get_level_values("method")) <= {BASELINE, "random"}:
        return ""
    if audit is None or not set(comparison.tested.scene) <= set(audit.scenes.index):
        return "the test scenes were not audited"
    if comparison.record["checkpoint"] is None:
        return f"nothing ties this backbone to {audit.checkpoint}, which was audited"
    return audit.verdict


def _findings(comparison: Comparison) -> Iterator[str]:
    if comparison.split.settings["unit"] == RANDOM:
        yield "Samples were split at random, so these results say nothing of unseen ground."
        return
    scenes, seeds = comparison.tested.scene.nunique(), len(comparison.record["seeds"])
    for regime, table in comparison.summary().groupby("regime", sort=False):
        table = table.droplevel("regime")
        method = str(table.validation.idxmax())
        best = table.loc[method].to_dict()
        spread = f"sd {best['balanced_sd']:.3f} over {seeds} seeds" if seeds > 1 else "one seed"
        against = BASELINE in table.index and method != BASELINE
        yield (
            f"{str(regime).capitalize()}: validation chose {method}, whose balanced accuracy was "
            f"{best['balanced']:.3f} ({spread}) on {best['kept']:,.0f} test samples of {scenes} "
            f"scene{'s' * (scenes > 1)}"
            + (f"; the baseline's was {table.balanced[BASELINE]:.3f}." if against else ".")
        )
        changed = comparison.changed.loc[str(regime), ["date", "region", "sensor"]]
        if untested := [k for k, v in changed.items() if v not in (NEW, PARTLY_NEW)]:
            yield f"This is no evidence for another {' or '.join(map(str, untested))}."
