"""The results of a comparison, and all that is needed to judge them."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bandwise.adapt import storage
from bandwise.adapt.comparison.model import Model
from bandwise.adapt.splits import Split
from bandwise.errors import InputError, listing

SUPERVISED, SOURCE_ONLY, TRANSDUCTIVE = "target-supervised", "source-only", "transductive"

_RUN = ["regime", "method", "seed"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """What ``compare`` found. Every table is by regime first: regimes are never pooled.

    ``tested`` is the target's test samples, and ``record`` holds the settings, the fitted steps
    and the ids of the labels that were used.
    """

    record: storage.Record
    split: Split
    tested: pd.DataFrame
    _runs: list[storage.Record]
    _models: dict[tuple[str, str, int], Model] = field(default_factory=dict)

    @property
    def runs(self) -> pd.DataFrame:
        """For each run: what was trainable, what was updated, and what validation selected."""
        return pd.DataFrame(self._runs).drop(columns="predicted").set_index(_RUN)

    @property
    def changed(self) -> pd.DataFrame:
        """For each regime, whether the test's labels, date, sensor and region were new."""
        changes = {name: regime["changed"] for name, regime in self.record["regimes"].items()}
        return pd.DataFrame.from_dict(changes, "index").rename_axis("regime")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each run's answer for each test sample. ``correct`` is NaN where it was not kept."""
        tables = []
        for run in self._runs:
            kept = np.array(self.record["regimes"][run["regime"]]["kept"], bool)
            predicted = np.full(kept.size, None)
            predicted[kept] = run["predicted"]
            correct = np.where(kept, predicted == self.tested.label.to_numpy(), np.nan)
            own = {key: run[key] for key in _RUN}
            tables.append(self.tested.assign(**own, predicted=predicted, correct=correct))
        return pd.concat(tables).reset_index()

    def summary(self) -> pd.DataFrame:
        """Test accuracy, plain and balanced over classes, as mean and deviation across seeds."""
        table = self._accuracy([])
        by_class = self.predictions.groupby([*_RUN, "label"], sort=False).correct.mean()
        balanced = by_class.groupby(_RUN, sort=False).mean().groupby(_RUN[:2], sort=False)
        table.insert(2, "balanced", balanced.mean())
        table.insert(3, "balanced_sd", balanced.std())
        runs = self.runs.groupby(_RUN[:2], sort=False)
        return table.assign(
            validation=runs.validation.mean(), parameters=runs.trainable_parameters.max()
        )

    def by(self, column: str) -> pd.DataFrame:
        """Test accuracy for each ``label``, ``site``, ``sensor``, ``date`` or other column."""
        if column not in self.tested:
            raise InputError(f"The samples have no {column!r}, only {listing(self.tested, 20)}.")
        return self._accuracy([column])

    def model(self, method: str, *, regime: str = SUPERVISED) -> Model:
        """A method's trained model: that of the seed that did best on validation."""
        scores = self.runs.validation
        keys = [key for key in self._models if key[:2] == (regime, method)]
        if not keys:
            raise InputError(
                f"There is no {regime} model {method!r} here. A comparison that was loaded has "
                "none: save each with comparison.model(method).save(path)."
            )
        return self._models[max(keys, key=lambda key: float(scores[key]))]

    def save(self, path: storage.AnyPath, *, overwrite: bool = False) -> Path:
        """Write everything but the models' weights as JSON."""
        record = {
            "record": self.record,
            "split": self.split.record(),
            "tested": self.tested.rename_axis("id").reset_index().to_dict("list"),
            "runs": self._runs,
        }
        return storage.write(path, "Comparison", record, overwrite)

    @classmethod
    def load(cls, path: storage.AnyPath) -> "Comparison":
        """Read what :meth:`save` wrote."""
        with storage.reading(path, "Comparison") as saved:
            tested = pd.DataFrame(saved["tested"]).set_index("id")
            loaded = cls(saved["record"], Split.from_record(saved["split"]), tested, saved["runs"])
            loaded.summary()
        return loaded

    def __repr__(self) -> str:
        summary = self.summary().to_string(float_format="{:.3f}".format, na_rep="-")
        return f"{self.split!r}\n{summary}\n\nIn the test set:\n{self.changed.to_string()}"

    def _accuracy(self, columns: list[str]) -> pd.DataFrame:
        ordered = self.predictions.sort_values(columns, kind="stable")
        each = ordered.groupby([*_RUN, *columns], sort=False, dropna=False).correct
        seeds = each.agg(["mean", "count", "size"]).groupby(
            [*_RUN[:2], *columns], sort=False, dropna=False
        )
        return seeds.agg(
            accuracy=("mean", "mean"),
            accuracy_sd=("mean", "std"),
            kept=("count", "max"),
            samples=("size", "max"),
        )
