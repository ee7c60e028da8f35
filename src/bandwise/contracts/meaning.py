"""Findings about what a cube says its values are: their quantity, units and normalisation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from bandwise.catalogue.checkpoint_manifest import ModelInput
from bandwise.catalogue.checkpoints import Checkpoint
from bandwise.contracts.bands import PREPARE
from bandwise.contracts.report import Finding
from bandwise.cube.coords import band_variable, spectral_dim
from bandwise.cube.quantities import declarations, is_standardized, quantity_of, units_of
from bandwise.cube.values import leftover_packing
from bandwise.errors import FileError, InputError
from bandwise.scales import UNKNOWN, Scale, scale_of, spelled
from bandwise.units import Floats

DECLARE = (
    "Declare it, such as with .spectral.declare('surface_reflectance', '1') or "
    "--quantity surface_reflectance --units 1."
)

_SAME_STATISTICS = 1e-3
_OTHER_QUANTITY = {
    ("radiance", "toa_reflectance"): "Convert it with .spectral.toa_reflectance.",
    ("radiance", "surface_reflectance"): "Use the atmospherically corrected product.",
    ("toa_reflectance", "surface_reflectance"): "Use the atmospherically corrected product.",
    ("surface_reflectance", "toa_reflectance"): "Use the uncorrected (Level-1) product.",
}


@dataclass(frozen=True)
class Meaning:
    """What a cube's values are once any standardising is undone."""

    quantity: str
    units: str
    statistics: tuple[Floats, Floats] | None

    @classmethod
    def of(cls, cube: xr.DataArray) -> "Meaning":
        if not is_standardized(cube):
            quantity, units = quantity_of(cube), units_of(cube)
            return cls(quantity, "1" if (quantity, units) == ("dn", UNKNOWN) else units, None)
        mean, std = (band_variable(cube, name) for name in ("norm_mean", "norm_std"))
        if mean is None or std is None or {mean.dims, std.dims} != {(spectral_dim(cube),)}:
            return cls(UNKNOWN, UNKNOWN, None)
        quantity, units = (str(cube.attrs.get(f"norm_{k}", UNKNOWN)) for k in ("quantity", "units"))
        return cls(quantity, units, (mean.values, std.values))

    @property
    def scale(self) -> Scale | None:
        """None if the units are unknown, or are not those of the quantity."""
        try:
            return None if self.quantity == UNKNOWN else scale_of(self.quantity, self.units)
        except InputError:
            return None


def meaning_findings(cube: xr.DataArray, checkpoint: Checkpoint) -> Iterator[Finding]:
    """Whether the values are declared to be what the model was trained on."""
    meaning = Meaning.of(cube)
    quantity = quantity_finding(meaning.quantity, checkpoint)
    said = "".join(f" {line[:1].upper()}{line[1:]}." for line in declarations(cube))
    yield Finding("quantity", quantity.status, quantity.message + said, quantity.fix)
    step = None
    if quantity.status != "fail":
        step = _into_model_units(meaning, checkpoint)
        yield _units(cube, meaning, step, checkpoint)
    yield _normalization(cube, meaning, step, checkpoint)


def quantity_finding(quantity: str, checkpoint: Checkpoint) -> Finding:
    """Whether a quantity is the model's."""
    wanted = checkpoint.manifest.input.quantity
    if quantity == UNKNOWN:
        message = f"The cube does not say what it holds. The model's quantity is {wanted}."
        return Finding("quantity", "unknown", message, DECLARE)
    if wanted in (quantity, UNKNOWN):
        return Finding("quantity", "pass", f"{quantity}.")
    fix = _OTHER_QUANTITY.get((quantity, wanted), f"Use a product that holds {wanted}.")
    message = f"The cube is {quantity}, and the model was trained on {wanted}."
    return Finding("quantity", "fail", message, fix)


def model_scale(wanted: ModelInput) -> Scale | None:
    """The scale of the model's input before normalisation, if it is documented."""
    return Meaning(wanted.quantity, wanted.units, None).scale


def _into_model_units(meaning: Meaning, checkpoint: Checkpoint) -> Scale | None:
    own, theirs = meaning.scale, model_scale(checkpoint.manifest.input)
    return own and own.into(theirs or own)


def _units(
    cube: xr.DataArray, meaning: Meaning, step: Scale | None, checkpoint: Checkpoint
) -> Finding:
    wanted, packing = checkpoint.manifest.input, leftover_packing(cube)
    if (packing.scale, packing.offset) != (1, 0):
        message = "The values are still packed: scale_factor and add_offset are not applied."
        return Finding("units", "fail", message, PREPARE)
    if UNKNOWN in (meaning.quantity, meaning.units):
        message = f"The scale of the values is unknown. The model's units are {wanted.units}."
        return Finding("units", "unknown", message, DECLARE)
    if step is None:
        message = f"{meaning.units!r} is not a unit of {meaning.quantity}."
        return Finding("units", "fail", message, f"{DECLARE} Add overrule=True.")
    # Statistics in other units can give the same standardised values.
    if step.same_as(Scale(1)) or meaning.statistics is not None:
        return Finding("units", "pass", f"{_in_words(meaning.quantity, meaning.units)}.")
    message = (
        f"The cube's units are {_in_words(meaning.quantity, meaning.units)}, and the model's are "
        f"{_in_words(wanted.quantity, wanted.units)}."
    )
    if np.isclose(step.factor, 1):
        message += f" The offset differs by {abs(step.offset):g}."
    return Finding("units", "fail", message, PREPARE)


def _normalization(
    cube: xr.DataArray, meaning: Meaning, step: Scale | None, checkpoint: Checkpoint
) -> Finding:
    topic, stated = "normalization", checkpoint.manifest.input.normalization
    again = f"Start from the physical values. {PREPARE}"
    if stated == UNKNOWN:
        return Finding(topic, "pass", "The checkpoint documents none to compare with.")
    if not is_standardized(cube):
        if stated == "none":
            return Finding(topic, "pass", "The model takes values that are not standardised.")
        return Finding(topic, "fail", "The model takes standardised values.", PREPARE)
    if stated == "none":
        return Finding(topic, "fail", "The cube is standardised, and must not be.", again)
    if meaning.statistics is None or step is None:
        return Finding(topic, "unknown", "The cube's statistics cannot be compared.", again)
    try:
        theirs = np.array(checkpoint.statistics())
    except FileError as error:
        return Finding(topic, "unknown", "The model's statistics are not at hand.", str(error))
    own = np.array(meaning.statistics) * step.factor + [[step.offset], [0]]
    if own.shape == theirs.shape and (np.abs(own - theirs) <= _SAME_STATISTICS * theirs[1]).all():
        return Finding(topic, "pass", "Standardised with the model's statistics.")
    message = "Standardised with other statistics than the model's, or in another order."
    return Finding(topic, "fail", message, again)


def _in_words(quantity: str, units: str) -> str:
    text, scale = spelled(quantity, units), scale_of(quantity, units)
    if not quantity.endswith("reflectance") or scale.offset:
        return text
    return {"1": "a fraction (1)", "%": "percent"}.get(text, f"x{1 / scale.factor:g}")
