"""What the batch engine runs on each scene."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import xarray as xr


@dataclass(frozen=True)
class Result:
    """What a job makes of one scene."""

    cube: xr.DataArray
    """Lazy, so that it can be streamed to its file."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON for the audit record, about this scene."""
    reasons: Mapping[str, str] = field(default_factory=dict)
    """Why a band is unavailable or an estimate, by its id."""
    verify: Callable[[], None] | None = None
    """A test that needs a few pixels. It runs before writing, and raises to fail the scene."""


class Job(Protocol):
    """Work on one scene. It must be picklable, to run on a cluster."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """JSON of all that decides the result. It is recorded, and a change redoes each scene."""

    def __call__(self, cube: xr.DataArray, /) -> Result:
        """Read no pixels: a dry run calls this too."""
