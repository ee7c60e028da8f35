"""A pipeline: building one, auditing it, and running it on a cube or on many scenes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bandwise.batch.convert import Conversion
from bandwise.batch.declaring import require_possible
from bandwise.batch.engine import run_batch
from bandwise.batch.inputs import AnyPath, Inputs
from bandwise.batch.job import Result
from bandwise.batch.options import Names, names_in
from bandwise.batch.report import Report
from bandwise.cube.coords import BAND
from bandwise.cube.folding import as_lazy, in_one_pass
from bandwise.cube.options import resampling_options
from bandwise.cube.quantities import unit_text
from bandwise.errors import InputError, UnitError
from bandwise.io.quality import layer_name
from bandwise.pipelines import steps
from bandwise.pipelines.audit import Audit, PipelineError, trace
from bandwise.pipelines.function import Function, Meaning, meaning
from bandwise.pipelines.reproject import Kernel, Reproject
from bandwise.resampling.options import Options
from bandwise.scales import BASE_RADIANCE, QUANTITIES, scale_of

Functions = Mapping[str, Callable[..., Any]]


class Pipeline:
    """A chain of steps. Each method returns a longer pipeline, and leaves this one as it is.

    Examples
    --------
    >>> import bandwise as bw
    >>> percent = Pipeline().resample("landsat-8", bands=["B4", "B5"]).convert("%")
    >>> percent(bw.open(bw.sample("scene.tif"))).attrs["units"]
    '%'
    """

    def __init__(self) -> None:
        self._steps: tuple[steps.Step, ...] = ()

    @staticmethod
    def load(path: AnyPath, *, functions: Functions | None = None) -> "Pipeline":
        """Read a YAML file. It runs no code but the ``functions`` that you pass, by name."""
        from bandwise.pipelines.manifest import load

        return load(Path(path), functions or {})

    def mask(
        self,
        *,
        bands: Names = None,
        wavelengths: Any = None,
        pixels: Any = None,
        quality: Names = None,
    ) -> "Pipeline":
        """Flag bands or pixels as invalid, as ``cube.spectral.mask`` does.

        ``quality`` names a product's own layers, such as ``"cloud"``. ``run`` opens each scene with
        them, and a cube must have been opened with them.
        """
        layers = tuple(map(layer_name, names_in(quality) or ())) or None
        if bands is None and wavelengths is None and pixels is None and layers is None:
            raise InputError("Say which bands, wavelengths, pixels or quality layers to mask.")
        return self._then(steps.Mask(names_in(bands), wavelengths, pixels, layers))

    def select(
        self, bands: Names = None, *, wavelengths: Any = None, valid: bool = False
    ) -> "Pipeline":
        """Keep these bands in this order, if within ``wavelengths`` and, with ``valid``, valid."""
        if bands is None and wavelengths is None and not valid:
            raise InputError("Say which bands or wavelengths to select, or select the valid ones.")
        ids = names_in(bands)
        if ids and len(set(ids)) < len(ids):
            raise InputError("A band is selected twice. Name each once.")
        return self._then(steps.Select(ids, wavelengths, valid))

    def declare(
        self,
        quantity: str | None = None,
        units: Any = None,
        *,
        product: AnyPath | None = None,
        by: str = "the pipeline",
        overrule: bool = False,
    ) -> "Pipeline":
        """State what a file left unknown, as ``cube.spectral.declare`` does."""
        text = None if units is None else unit_text(units)
        if quantity is None and text is None and product is None:
            raise InputError("Declare a quantity, its units, or a product.")
        require_possible(quantity, text)
        manifest = None if product is None else Path(product).absolute()
        return self._then(steps.Declare(quantity, text, manifest, by, overrule))

    def convert(self, units: Any) -> "Pipeline":
        """The same quantity in other units, as ``cube.spectral.to`` gives."""
        return self._then(steps.Convert(_units(units)))

    def toa_reflectance(self, *, sun_zenith: Any, date: Any = None) -> "Pipeline":
        """Radiance as top-of-atmosphere reflectance. By default the date is each scene's own."""
        return self._then(steps.ToaReflectance(sun_zenith, date))

    def resample(self, target: Any, *, bands: Names = None, **options: Any) -> "Pipeline":
        """As ``cube.spectral.resample``, with its options. ``bands`` picks the target's ids."""
        conversion = Conversion.to(target, bands, resampling_options(**options), harmonize=False)
        return self._then(steps.Resample(conversion))

    def harmonize(self, target: Any, *, bands: Names = None) -> "Pipeline":
        """Resample, and predict the unmeasured bands with ``Harmonizer.default``."""
        return self._then(steps.Harmonize(Conversion.to(target, bands, Options(), harmonize=True)))

    def reproject(
        self, crs: Any = None, *, resolution: float | None = None, method: Kernel = "nearest"
    ) -> "Pipeline":
        """Move to another CRS, another pixel size in the CRS's units, or both."""
        return self._then(Reproject.to(crs, resolution, method))

    def standardize(
        self, mean: Any, std: Any, *, units: Any, clip: tuple[float, float] | None = None
    ) -> "Pipeline":
        """As ``cube.spectral.standardize``. Scenes differ, so the statistics must state ``units``.

        ``mean`` and ``std`` may also be mappings from band ids.
        """
        if clip is not None and not (np.shape(clip) == (2,) and clip[0] < clip[1]):
            raise InputError(f"clip is the lowest and the highest value; got {clip!r}.")
        return self._then(steps.Standardize(_by_id(mean), _by_id(std), _units(units), clip))

    def prepare(
        self, checkpoint: Any, *, allow_unmeasured: bool = False, **options: Any
    ) -> "Pipeline":
        """Make a model's input, as ``cube.spectral.prepare`` does."""
        from bandwise.catalogue import checkpoints

        loaded = checkpoints.load(checkpoint)
        loaded.statistics()  # a missing file would fail every scene
        return self._then(steps.Prepare(loaded, allow_unmeasured, resampling_options(**options)))

    def function(
        self,
        function: Callable[..., Any],
        *,
        takes: Meaning,
        gives: Meaning | None = None,
        per_pixel: bool = False,
        arguments: Mapping[str, Any] | None = None,
    ) -> "Pipeline":
        """Your own ``function(cube, **arguments)``, which an audit never calls.

        It gets a cube in memory and returns values of the same shape. What was NaN stays NaN.

        Parameters
        ----------
        takes, gives
            A quantity and its units, such as ``("surface_reflectance", "1")``. By default the
            function gives what it takes.
        per_pixel
            It treats each pixel alone, so it may get the scene in chunks instead of whole.
        """
        before, after = meaning(takes, "takes"), meaning(gives or takes, "gives")
        return self._then(Function(function, before, after, per_pixel, dict(arguments or {})))

    def audit(self, cube: xr.DataArray) -> Audit:
        """The quantity, units and bands after each step, and every fault. No pixel is read."""
        return trace(self._steps, as_lazy(_required(cube)))[0]

    def __call__(self, cube: xr.DataArray) -> xr.DataArray:
        """The cube after every step, lazy if it was. A ``PipelineError`` lists all faults."""
        return in_one_pass(_required(cube), lambda lazy: _Job(self._steps)(lazy).cube)

    def run(
        self, inputs: Inputs, out_dir: AnyPath, *, quality: Names = None, **options: Any
    ) -> Report:
        """Save the result of each scene with its audit record.

        ``options`` are those of ``bw.convert`` from ``sensor`` on, such as ``format``.
        """
        masks = [step.quality for step in self._steps if isinstance(step, steps.Mask)]
        layers = [name for names in (names_in(quality), *masks) for name in names or ()]
        return run_batch(inputs, _Job(self._steps), out_dir, quality=layers, **options)

    def __repr__(self) -> str:
        return f"<Pipeline: {', '.join(step.name for step in self._steps) or 'no steps'}>"

    def _then(self, step: steps.Step) -> "Pipeline":
        longer = Pipeline()
        longer._steps = (*self._steps, step)
        return longer


@dataclass(frozen=True)
class _Job:
    """The job of ``Pipeline.run``."""

    chain: tuple[steps.Step, ...]

    @property
    def settings(self) -> dict[str, Any]:
        return {"name": "pipeline", "steps": [{step.name: step.settings} for step in self.chain]}

    def __call__(self, cube: xr.DataArray) -> Result:
        audit, result = trace(self.chain, as_lazy(cube))
        if not audit.ok:
            raise PipelineError(audit.faults)
        return result


def _required(cube: Any) -> xr.DataArray:
    if not isinstance(cube, xr.DataArray):
        raise InputError(
            f"A pipeline takes a cube, not a {type(cube).__name__}. Open a file with bw.open, or "
            "give files to the pipeline's .run."
        )
    return cube


def _units(given: Any) -> str:
    """Units that some quantity can have."""
    text = unit_text(given)
    for quantity in QUANTITIES:
        with suppress(UnitError):
            scale_of(quantity, text)
            return text
    raise UnitError(
        f"{text!r} is not a unit of any quantity. Write '1', '%' or 'x10000' for reflectance, or "
        f"a unit like {BASE_RADIANCE!r} for radiance."
    )


def _by_id(given: Any) -> Any:
    if not isinstance(given, Mapping):
        return given
    return xr.DataArray(list(given.values()), {BAND: list(given)}, BAND)
