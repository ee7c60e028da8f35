"""What every method of a comparison is given, and how its answers are scored."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from bandwise.adapt.arguments import require_counts
from bandwise.adapt.cutting import Cutter
from bandwise.errors import InputError
from bandwise.resampling.curves import Positions

# Which parts of the network each method trains. ``random`` starts from no pretrained weights.
TUNED = {
    "frozen": ("head",),
    "adapter": ("adapter", "head"),
    "full": ("adapter", "encoder", "head"),
    "random": ("adapter", "encoder", "head"),
}
BASELINE = "baseline"
METHODS = (BASELINE, *TUNED)

State = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Budget:
    """What each method may spend on each seed.

    It gets up to ``labels_per_class`` training labels, and as many for validation. It tries each
    of the ``learning_rates`` for ``steps`` steps; the baseline tries as many penalties instead.
    """

    labels_per_class: int = 50
    steps: int = 100
    batch_size: int = 32
    learning_rates: tuple[float, ...] = (1e-3, 1e-2)

    def __post_init__(self) -> None:
        require_counts(
            labels_per_class=self.labels_per_class, steps=self.steps, batch_size=self.batch_size
        )
        rates = np.asarray(self.learning_rates)
        if rates.ndim != 1 or not rates.size or not (rates > 0).all():
            raise InputError("learning_rates must be positive numbers, such as (1e-3, 1e-2).")


class Classifier(Protocol):
    """Gives each sample the number of a class."""

    def classify(self, cutter: Cutter, rows: Positions) -> Positions: ...

    def state(self) -> State: ...


@dataclass(frozen=True, eq=False)
class Task:
    """Rows of the cutter, with their class numbers. It holds nothing of the test set's labels."""

    cutter: Cutter
    classes: int
    train: Positions
    train_labels: Positions
    validation: Positions
    validation_labels: Positions
    budget: Budget
    seed: int

    def score(self, classifier: Classifier) -> float:
        """Balanced accuracy on validation: the one rule by which anything is selected."""
        right = classifier.classify(self.cutter, self.validation) == self.validation_labels
        labels = np.unique(self.validation_labels)
        return float(np.mean([right[self.validation_labels == label].mean() for label in labels]))
