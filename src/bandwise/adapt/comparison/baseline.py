"""The simple baseline: logistic regression on a pixel's spectrum and its patch's mean spectrum."""

import warnings
from dataclasses import dataclass

import numpy as np

from bandwise.adapt.comparison.methods import State, Task
from bandwise.adapt.cutting import Cutter
from bandwise.adapt.storage import Record
from bandwise.errors import needs_extra
from bandwise.resampling.curves import Positions
from bandwise.units import Floats


@dataclass(frozen=True, eq=False)
class Linear:
    """``weights`` is (feature, class)."""

    weights: Floats
    intercepts: Floats

    def classify(self, cutter: Cutter, rows: Positions) -> Positions:
        return np.asarray((_features(cutter, rows) @ self.weights + self.intercepts).argmax(axis=1))

    def state(self) -> State:
        return {"weights": self.weights, "intercepts": self.intercepts}


def train_baseline(task: Task) -> tuple[Linear, Record]:
    """The best on validation of as many penalties as the networks have learning rates."""
    with needs_extra("adapt", "The baseline"):
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

    features, tried = _features(task.cutter, task.train), []
    mean, std = features.mean(axis=0), features.std(axis=0)
    std[std == 0] = 1
    for strength in np.logspace(0, -2, len(task.budget.learning_rates), endpoint=False):
        # The budget, not convergence, ends every method's training.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit = LogisticRegression(C=strength, max_iter=task.budget.steps)
            fit.fit((features - mean) / std, task.train_labels)
        # With two classes there is one row, that of the second.
        weights, intercepts = np.zeros((mean.size, task.classes)), np.zeros(task.classes)
        weights[:, -len(fit.coef_) :] = (fit.coef_ / std).T
        intercepts[-len(fit.coef_) :] = fit.intercept_
        linear = Linear(weights, intercepts - mean @ weights)
        tried.append((task.score(linear), strength, linear))
    score, strength, best = max(tried, key=lambda attempt: attempt[0])
    return best, {
        "validation": score,
        "selected": {"C": float(strength)},
        "trainable_modules": ["linear"],
        "trainable_parameters": fit.coef_.size + fit.intercept_.size,
        "updated": list(best.state()),
    }


def _features(cutter: Cutter, rows: Positions) -> Floats:
    parts, centre = [np.empty((0, 2 * len(cutter.sensor)))], cutter.size // 2
    for pixels, valid in cutter.batches(rows):
        shares = valid / np.maximum(valid.sum(axis=(1, 2), keepdims=True), 1)
        means = np.einsum("sbyx,syx->sb", pixels, shares.astype(np.float32))
        parts.append(np.hstack([pixels[:, :, centre, centre], means]))
    return np.concatenate(parts)
