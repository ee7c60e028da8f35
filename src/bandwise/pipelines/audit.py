"""Following a cube's metadata through a chain of steps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import xarray as xr

from bandwise.batch.declaring import require_plausible
from bandwise.batch.job import Result
from bandwise.cube.coords import spectral_dim
from bandwise.cube.plan import valid_anywhere
from bandwise.cube.quantities import declarations, quantity_of, units_of
from bandwise.errors import BandwiseError, InputError, UnitError
from bandwise.html import html_report
from bandwise.pipelines.steps import Declare, Step, streamlined

_HEADER = ("", "step", "quantity", "units", "bands", "valid")


class PipelineError(InputError):
    """Every fault of a pipeline, each on a line and in ``faults``."""

    def __init__(self, faults: Iterable[str]) -> None:
        self.faults = tuple(faults)
        super().__init__(self.faults)

    def __str__(self) -> str:
        count = len(self.faults)
        return "\n  ".join([f"The pipeline has {count} fault{'s' * (count > 1)}:", *self.faults])


class Stage(NamedTuple):
    """What a cube is after a step. After a faulty one, it is what the step was to give."""

    step: str
    quantity: str
    units: str
    bands: int
    valid_bands: int

    @classmethod
    def of(cls, step: str, cube: xr.DataArray) -> "Stage":
        bands, valid = cube.sizes[spectral_dim(cube)], int(valid_anywhere(cube).sum())
        return cls(step, quantity_of(cube), units_of(cube), bands, valid)


@dataclass(frozen=True, repr=False)
class Audit:
    """The input, the cube after each step, and every fault."""

    stages: tuple[Stage, ...]
    faults: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.faults

    def __repr__(self) -> str:
        rows = [_HEADER, *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([*table, self._verdict()])

    def _repr_html_(self) -> str:
        return html_report(self._verdict(), _HEADER, self._rows())

    def _rows(self) -> list[tuple[str, ...]]:
        return [(str(number or ""), *map(str, stage)) for number, stage in enumerate(self.stages)]

    def _verdict(self) -> str:
        return "The pipeline has no faults." if self.ok else str(PipelineError(self.faults))


def fault(number: int, step: str, error: BandwiseError) -> str:
    """An error as one of a pipeline's faults."""
    text = str(error).replace("bandwise.adapt.Harmonizer", "a harmonize step")
    return f"step {number} ({step}): {text}"


def trace(steps: Sequence[Step], cube: xr.DataArray) -> tuple[Audit, Result]:
    """Put a lazy cube through every step. The result means nothing unless the audit is ok."""
    stages, faults = [Stage.of("input", cube)], []
    reasons: Mapping[str, str] = {}
    declared: dict[int, xr.DataArray] = {}
    for number, step in enumerate(streamlined(steps), 1):
        before = quantity_of(cube), units_of(cube)
        try:
            cube, explained = step.apply(cube)
        except BandwiseError as error:
            faults.append(fault(number, step.name, error))
            cube = step.as_if_applied(cube)
        else:
            reasons = explained or reasons
            if isinstance(step, Declare) and before != (quantity_of(cube), units_of(cube)):
                declared[number] = cube
        stages.append(Stage.of(step.name, cube))
    details: dict[str, Any] = {
        "steps": [stage._asdict() for stage in stages],
        "declarations": declarations(cube),
    }
    result = Result(cube, details, reasons, partial(_require_plausible, declared))
    return Audit(tuple(stages), tuple(faults)), result


def _require_plausible(declared: dict[int, xr.DataArray]) -> None:
    for number, cube in declared.items():
        try:
            require_plausible(cube)
        except UnitError as error:
            raise PipelineError([fault(number, Declare.name, error)]) from None
