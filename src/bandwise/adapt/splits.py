"""Splitting samples so that no place is on two sides."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandwise.adapt import storage
from bandwise.adapt.arguments import require_counts
from bandwise.adapt.grouping import Units
from bandwise.errors import InputError, listing
from bandwise.resampling.curves import Positions

PARTS = ("train", "validation", "test", "dropped")
RANDOM = "random sample"

Share = float | Collection[Any]


@dataclass(frozen=True, eq=False)
class Split:
    """The part that each sample is in, by id, and how that was decided. Labels play no role.

    ``train``, ``validation``, ``test`` and ``dropped`` are positions in the table of samples.
    """

    parts: "pd.Series[str]"
    settings: dict[str, Any]

    @classmethod
    def by(
        cls,
        samples: pd.DataFrame,
        unit: str,
        *,
        buffer: float,
        block: float | None = None,
        validation: Share = 0.2,
        test: Share = 0.2,
        seed: int = 0,
    ) -> "Split":
        """Assign whole units to each part, then drop what is too near a later part.

        Parameters
        ----------
        unit
            ``"block"``, or a column such as ``"scene"``, ``"site"`` or ``"campaign"``.
        buffer, block
            The least distance between footprints of different parts, and the side of a block, in
            map units. With several coordinate systems, those are metres.
        validation, test
            A share of the samples, or a list of the column's values.
        """
        units = Units(samples, unit, buffer, block)
        order = np.random.default_rng(seed).permutation(units.count)
        asked = {"test": test, "validation": validation}
        named = {k: units.named(v) for k, v in asked.items() if not isinstance(v, Real)}
        parts = np.full(len(samples), "train", dtype=object)
        for part in sorted(asked, key=lambda part: (part not in named, part == "test")):
            if part in named:
                parts[named[part]] = part
            else:
                free = order[np.isin(order, units.numbers[parts == "train"])]
                parts[units.share(free, asked[part]) & (parts == "train")] = part
        for part in "test", "validation":
            earlier = np.isin(parts, PARTS[: PARTS.index(part)])
            parts[units.near(earlier, parts == part)] = "dropped"
        for part, wanted in {"train": True, **asked}.items():
            if wanted and not (parts == part).any():
                raise InputError(
                    f"No sample is left for {part!r}: there are {units.count} separate values of "
                    f"{unit!r}, and {(parts == 'dropped').sum():,} samples fell in the buffer. Use "
                    "more or other units, smaller shares, or a smaller buffer (it is in map units)."
                )
        settings = {"unit": unit, "buffer": buffer, "block": block, "seed": seed, **asked}
        sizes = {"size": int(samples["size"].min())} if "size" in samples else {}
        return cls(pd.Series(parts, samples.index, dtype=str), settings | sizes)

    @classmethod
    def random(
        cls, samples: pd.DataFrame, *, validation: float = 0.2, test: float = 0.2, seed: int = 0
    ) -> "Split":
        """Samples drawn one by one. This leaks: use it only to measure by how much."""
        numbered = pd.DataFrame({RANDOM: range(len(samples))}, samples.index)
        return cls.by(numbered, RANDOM, buffer=0, validation=validation, test=test, seed=seed)

    @property
    def train(self) -> Positions:
        return np.flatnonzero(self.parts == "train")

    @property
    def validation(self) -> Positions:
        return np.flatnonzero(self.parts == "validation")

    @property
    def test(self) -> Positions:
        return np.flatnonzero(self.parts == "test")

    @property
    def dropped(self) -> Positions:
        return np.flatnonzero(self.parts == "dropped")

    @property
    def development(self) -> Positions:
        """Training and validation samples: all that may be used to choose a model."""
        return np.flatnonzero(self.parts.isin(PARTS[:2]))

    def aligned(self, samples: pd.DataFrame) -> "Split":
        """The same split for a table whose rows are reordered, or fewer."""
        if len(unknown := samples.index.difference(self.parts.index)):
            raise InputError(f"The split has no sample {listing(unknown, 3)}. Split this table.")
        return Split(self.parts[samples.index], self.settings)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Positions, ...]]:
        """As scikit-learn's ``cv``: training and validation rows of ``X[split.development]``."""
        parts = self.parts.to_numpy()[self.development]
        if np.shape(X)[0] != parts.size:
            raise InputError(
                f"Pass X[split.development], which has {parts.size:,} rows, not {np.shape(X)[0]:,}"
                ": a search refits on every row that it is given, and must not see the test set."
            )
        yield np.flatnonzero(parts == "train"), np.flatnonzero(parts == "validation")

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1

    def record(self) -> storage.Record:
        """What :meth:`save` writes."""
        ids, parts = self.parts.index.tolist(), self.parts.tolist()
        return {"settings": self.settings, "ids": ids, "parts": parts}

    def save(self, path: storage.AnyPath, *, overwrite: bool = False) -> Path:
        """Write every id and its part as JSON."""
        return storage.write(path, "Split", self.record(), overwrite)

    @classmethod
    def load(cls, path: storage.AnyPath) -> "Split":
        """Read what :meth:`save` wrote. Use :meth:`aligned` if the table may have changed."""
        with storage.reading(path, "Split") as record:
            return cls.from_record(record)

    @classmethod
    def from_record(cls, record: storage.Record) -> "Split":
        """The reverse of :meth:`record`."""
        if unknown := set(record["parts"]) - set(PARTS):
            raise InputError(f"There is no part {listing(unknown)}")
        ids = pd.Index(record["ids"], name="id")
        return cls(pd.Series(record["parts"], ids, dtype=str), dict(record["settings"]))

    def __repr__(self) -> str:
        counts = ", ".join(f"{(self.parts == part).sum():,} {part}" for part in PARTS)
        return f"<Split by {self.settings['unit']}, buffer {self.settings['buffer']:g}: {counts}>"


class Folds:
    """Cross-validation over whole units, as scikit-learn's ``cv``. See :meth:`Split.by`."""

    def __init__(
        self,
        samples: pd.DataFrame,
        unit: str,
        *,
        buffer: float,
        block: float | None = None,
        n_splits: int = 5,
        seed: int = 0,
    ) -> None:
        require_counts(n_splits=n_splits)
        units = Units(samples, unit, buffer, block)
        fold = (np.random.default_rng(seed).permutation(units.count) % n_splits)[units.numbers]
        self._rows, self._folds = len(samples), []
        for test in fold == np.arange(n_splits)[:, None]:
            train = ~test & ~units.near(~test, test)
            if not (train.any() and test.any()):
                raise InputError(
                    f"{n_splits} folds of {units.count} separate values of {unit!r} leave a side "
                    "empty. Change n_splits, or use more units or a smaller buffer."
                )
            self._folds.append((np.flatnonzero(train), np.flatnonzero(test)))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Positions, ...]]:
        """Each fold's training and test rows. ``X`` has a row for each sample, in order."""
        if np.shape(X)[0] != self._rows:
            raise InputError(f"X has {np.shape(X)[0]:,} rows, for {self._rows:,} samples.")
        yield from self._folds

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(self._folds)
