"""Adapting data and models to a new sensor, with an evaluation that can be trusted.

What needs PyTorch is in :mod:`bandwise.adapt.models`.
"""

from bandwise.adapt.comparison.checklist import Checklist, release_checklist
from bandwise.adapt.comparison.methods import Budget
from bandwise.adapt.comparison.model import Model
from bandwise.adapt.comparison.protocol import compare
from bandwise.adapt.comparison.results import Comparison
from bandwise.adapt.harmonization.adjustment import band_adjustment_factors
from bandwise.adapt.harmonization.harmonizer import Harmonizer
from bandwise.adapt.pretraining import Audit, audit
from bandwise.adapt.sample_table import samples, spectra
from bandwise.adapt.scenes import common_bands
from bandwise.adapt.splits import Folds, Split
from bandwise.adapt.steps import PCA, Imputer, ReviewFlag, Standardizer

__all__ = [
    "PCA",
    "Audit",
    "Budget",
    "Checklist",
    "Comparison",
    "Folds",
    "Harmonizer",
    "Imputer",
    "Model",
    "ReviewFlag",
    "Split",
    "Standardizer",
    "audit",
    "band_adjustment_factors",
    "common_bands",
    "compare",
    "release_checklist",
    "samples",
    "spectra",
]
