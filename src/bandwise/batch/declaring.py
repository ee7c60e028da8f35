"""One declaration of quantity and units for a whole archive, which may not fit every scene."""

import xarray as xr

from bandwise.errors import UnitError
from bandwise.scales import UNKNOWN, require_quantity, scale_of


def require_possible(quantity: str | None, units: str | None) -> None:
    """Refuse what no scene could be."""
    require_quantity(quantity or UNKNOWN)
    if quantity and units and UNKNOWN not in (quantity, units):
        scale_of(quantity, units)


def require_plausible(cube: xr.DataArray) -> None:
    """Refuse a scene if a sample of its values cannot be what was declared."""
    from bandwise.contracts.values import value_findings

    for finding in value_findings(cube):
        if (finding.topic, finding.status) == ("values", "fail"):
            raise UnitError(f"{finding.message} Run this scene with its own declaration.")
