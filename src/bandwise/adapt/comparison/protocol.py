"""One protocol for comparing ways of adapting a model."""

import platform
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from importlib import metadata
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from bandwise.adapt import storage
from bandwise.adapt.comparison.baseline import train_baseline
from bandwise.adapt.comparison.methods import BASELINE, METHODS, Budget, Classifier, Task
from bandwise.adapt.comparison.model import Model
from bandwise.adapt.comparison.novelty import what_changed
from bandwise.adapt.comparison.preprocessing import Preprocessing, own_pixels, valid_everywhere
from bandwise.adapt.comparison.results import SOURCE_ONLY, SUPERVISED, TRANSDUCTIVE, Comparison
from bandwise.adapt.cutting import Cutter, patch_size
from bandwise.adapt.scenes import Scenes
from bandwise.adapt.splits import Split
from bandwise.adapt.steps import ReviewFlag, Standardizer
from bandwise.contracts.check import check
from bandwise.contracts.patches import is_prepared
from bandwise.cube.coords import BAND, assumptions
from bandwise.cube.quantities import is_standardized
from bandwise.errors import InputError, listing
from bandwise.resampling.curves import Flags, Positions

if TYPE_CHECKING:
    from bandwise.adapt.models import Backbone

Trainer = Callable[[Task], tuple[Classifier, storage.Record]]

_PACKAGES = ("bandwise", "numpy", "xarray", "scikit-learn", "torch", "timm", "torchgeo")


def compare(
    scenes: Scenes,
    samples: pd.DataFrame,
    split: Split,
    backbone: "Backbone | None" = None,
    *,
    methods: Sequence[str] | None = None,
    budget: Budget = Budget(),  # noqa: B008 (it is immutable)
    seeds: Sequence[int] = (0, 1, 2),
    source: Collection[str] = (),
    transductive: bool = False,
    review: bool = False,
) -> Comparison:
    """Train each method on the same labels, select on validation, and test once.

    Parameters
    ----------
    scenes, samples, split
        Scenes with one set of bands, their labelled samples, and the samples' split.
    backbone
        A ``bandwise.adapt.models.Backbone``. Without one, only the baseline runs.
    methods
        Some of ``baseline``, ``frozen``, ``adapter``, ``full`` and ``random``; by default all.
    seeds
        Each one draws the labels, the initial weights and the batches anew.
    source
        The names of the scenes to transfer from. The others are the target, on which all is
        tested. This adds ``source-only`` results to the ``target-supervised`` ones.
    transductive
        Also test the source-only models on a target that is standardised with its own
        statistics, those of the unlabelled test pixels included.
    review
        Leave pixels that are far from the training data unpredicted, for all methods alike.
    """
    trainers = _trainers(backbone, methods)
    in_source = _checked_source(samples, source, transductive)
    split = _checked_split(split, samples)
    if not len(seeds) or len(set(seeds)) < len(seeds):
        raise InputError(f"seeds must be different whole numbers, such as (0, 1, 2); got {seeds}.")
    checkpoint = backbone.checkpoint if backbone else None
    cubes = Preprocessing(checkpoint, None, None).apply(scenes, samples)
    if not is_prepared(next(iter(cubes.values()))):
        cubes = {name: cube.isel({BAND: valid_everywhere(cubes)}) for name, cube in cubes.items()}

    study = _Study(cubes, samples, split, ~in_source, checkpoint, review)
    regimes = {SUPERVISED: ~in_source} | ({SOURCE_ONLY: in_source} if in_source.any() else {})
    unlabelled = study.unlabelled_target() if transductive else None
    for regime, domain in regimes.items():
        also = unlabelled if regime == SOURCE_ONLY else None
        study.run(regime, domain, trainers, budget, seeds, also)
    record = {
        "backbone": backbone.name if backbone else None,
        "checkpoint": next(iter(cubes.values())).attrs.get("checkpoint"),
        "budget": asdict(budget),
        "seeds": list(seeds),
        "source": sorted(set(samples.scene[in_source])),
        "scenes": {name: _about(cube, checkpoint) for name, cube in cubes.items()},
        "sensor": storage.sensor_record(next(iter(cubes.values())).spectral.sensor),
        "regimes": study.regimes,
        "environment": _environment(),
    }
    tested = samples.iloc[split.test][~in_source[split.test]]
    return Comparison(record, split, tested, study.runs, study.models)


class _Study:
    """The data that all runs share, and their results."""

    def __init__(
        self,
        cubes: dict[str, xr.DataArray],
        samples: pd.DataFrame,
        split: Split,
        in_target: Flags,
        checkpoint: str | None,
        review: bool,
    ) -> None:
        self._cubes, self._samples, self._in_target = cubes, samples, in_target
        self._checkpoint, self._review = checkpoint, review
        first = next(iter(cubes.values()))
        self._is_ready = is_prepared(first) or is_standardized(first)
        self._pixels = own_pixels(cubes, samples)
        self._complete = np.isfinite(self._pixels.values).all(axis=1)
        self._split = split
        self._test = split.test[in_target[split.test]]
        self.regimes: dict[str, storage.Record] = {}
        self.runs: list[storage.Record] = []
        self.models: dict[tuple[str, str, int], Model] = {}

    def unlabelled_target(self) -> Standardizer:
        """Statistics of all the target's samples, whichever part they are in."""
        if self._is_ready:
            raise InputError(
                "transductive refits the standardisation, and these scenes keep that of their "
                "checkpoint or their own. Leave it out."
            )
        return Standardizer().fit(self._pixels[self._in_target & self._complete])

    def run(
        self,
        regime: str,
        domain: Flags,
        trainers: dict[str, Trainer],
        budget: Budget,
        seeds: Sequence[int],
        unlabelled: Standardizer | None,
    ) -> None:
        """Train on the samples of one domain, and test on the target."""
        train, validation = (self._usable(part, domain, regime) for part in ("train", "validation"))
        self._usable("test", self._in_target, regime)
        steps = self._preprocessing(train)
        views = {regime: steps}
        if unlabelled is not None:
            views[TRANSDUCTIVE] = replace(steps, standardizer=unlabelled)
        tests = {name: self._tested(name, view, train) for name, view in views.items()}

        labels = self._samples.label.to_numpy()
        classes = pd.Index(np.unique(labels[train]))
        if len(classes) < 2:
            raise InputError(f"The {regime} training samples have one class. Choose another split.")
        cutter = tests[regime][0]
        for seed in seeds:
            given = [_draw(rows, self._samples, budget, seed) for rows in (train, validation)]
            numbers = [classes.get_indexer(pd.Index(labels[rows])) for rows in given]
            task = Task(
                cutter, len(classes), given[0], numbers[0], given[1], numbers[1], budget, seed
            )
            ids = [self._samples.index[rows].tolist() for rows in given]
            for name in views:
                self.regimes[name]["labels"][seed] = {"train": ids[0], "validation": ids[1]}
            for method, trainer in trainers.items():
                classifier, report = trainer(task)
                for name, (its_cutter, kept) in tests.items():
                    predicted = classes[classifier.classify(its_cutter, self._test[kept])]
                    run = {"regime": name, "method": method, "seed": seed, **report}
                    self.runs.append(run | {"predicted": predicted.tolist()})
                    inputs = cutter.sensor, cutter.wavelengths_um, cutter.size
                    model = Model(method, views[name], classifier, classes.tolist(), *inputs)
                    self.models[name, method, seed] = model

    def _usable(self, part: str, domain: Flags, regime: str) -> Positions:
        rows = np.flatnonzero((self._split.parts == part) & domain & self._complete)
        if not rows.size:
            raise InputError(
                f"For {regime}, no {part} sample has a value in every valid band. Split so that "
                "each domain has every part, and flag dead bands with .spectral.mask."
            )
        return rows

    def _preprocessing(self, train: Positions) -> Preprocessing:
        pixels, standardizer = self._pixels[train], None
        if not self._is_ready:
            standardizer = Standardizer().fit(pixels)
            pixels = standardizer.transform(pixels)
        review = ReviewFlag().fit(pixels) if self._review else None
        return Preprocessing(self._checkpoint, standardizer, review)

    def _tested(self, regime: str, steps: Preprocessing, train: Positions) -> tuple[Cutter, Flags]:
        """The regime's view of the scenes, and which test samples every method must answer."""
        cubes = steps.apply(self._cubes, self._samples)
        kept = steps.answerable(cubes, self._samples.iloc[self._test])
        self.regimes[regime] = {
            "preprocessing": steps.record(),
            "changed": what_changed(self._samples, train, self._test),
            "kept": kept.tolist(),
            "labels": {},
        }
        return Cutter(cubes, self._samples), kept


def _draw(rows: Positions, samples: pd.DataFrame, budget: Budget, seed: int) -> Positions:
    """The label budget: so many of each class, whatever the order of the table."""
    shuffled = np.random.default_rng(seed).permutation(rows[samples.index[rows].argsort()])
    labels = samples.label.iloc[shuffled]
    return shuffled[labels.groupby(labels).cumcount().to_numpy() < budget.labels_per_class]


def _trainers(backbone: "Backbone | None", methods: Sequence[str] | None) -> dict[str, Trainer]:
    possible = METHODS if backbone else (BASELINE,)
    chosen = possible if methods is None else [methods] if isinstance(methods, str) else methods
    if not chosen or set(chosen) - set(possible):
        raise InputError(
            f"Choose methods from {listing(METHODS)}; all but the first need a backbone. "
            f"Got: {listing(chosen)}."
        )
    trainers: dict[str, Trainer] = {BASELINE: train_baseline}
    if backbone:
        from bandwise.adapt.models.training import trainers_for

        trainers |= trainers_for(backbone)
    return {method: trainers[method] for method in chosen}


def _checked_source(samples: pd.DataFrame, source: Collection[str], transductive: bool) -> Flags:
    if missing := {"scene", "row", "column", "size", "label"} - set(samples.columns):
        raise InputError(
            f"The samples have no {listing(sorted(missing))}. Use samples(scenes, labels)."
        )
    named, known = {source} if isinstance(source, str) else set(source), set(samples.scene.unique())
    if not named < known or (transductive and not named):
        raise InputError(
            f"source must name some of the scenes but not all ({listing(sorted(known))}), and "
            "transductive needs it."
        )
    return samples.scene.isin(named).to_numpy()


def _checked_split(split: Split, samples: pd.DataFrame) -> Split:
    if (size := patch_size(samples)) > split.settings.get("size", size):
        raise InputError(
            f"The split keeps patches of {split.settings['size']} pixels apart, and these have "
            f"{size}, so they would overlap. Split these samples."
        )
    return split.aligned(samples)


def _about(cube: xr.DataArray, checkpoint: str | None) -> storage.Record:
    keys = ("quantity", "units", "sensor", "source_sensor", "resampling_method")
    about: dict[str, Any] = {key: cube.attrs.get(key) for key in keys}
    status = cube.status.values.tolist() if "status" in cube.coords else None
    if checkpoint is not None:
        about["contract_problems"] = [found.topic for found in check(cube, checkpoint).problems]
    return about | {"status": status, "assumptions": assumptions(cube.attrs)}


def _environment() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
