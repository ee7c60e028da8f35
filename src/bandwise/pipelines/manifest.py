"""A pipeline as a YAML file: its schema, and reading it without running any of it."""

import re
from datetime import date as Date
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, FiniteFloat, JsonValue, model_validator

from bandwise.catalogue.manifest import Manifest, Section, Text, load_manifest
from bandwise.errors import BandwiseError, FileError, InputError, listing
from bandwise.io.opening import open_cube
from bandwise.pipelines.audit import PipelineError, fault
from bandwise.pipelines.pipeline import Functions, Pipeline
from bandwise.pipelines.reproject import Kernel
from bandwise.resampling.options import DEFAULT_MIN_COVERAGE, Method
from bandwise.resources import MANIFESTS
from bandwise.scales import Quantity

MAX_STEPS = 100

_EXAMPLES = MANIFESTS / "pipelines"
_LIKE_A_PATH = re.compile(r"[./\\]")


def _number_as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


Units = Annotated[Text, BeforeValidator(_number_as_text, json_schema_input_type=str | float)]
Range = tuple[FiniteFloat, FiniteFloat]
Statistic = FiniteFloat | list[FiniteFloat] | dict[Text, FiniteFloat]


class Keys(Section):
    """The keys of one step. They are the arguments of the ``Pipeline`` method of its name."""

    @model_validator(mode="before")
    @classmethod
    def _is_a_mapping(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError(f"must have keys, as in {{{next(iter(cls.model_fields))}: ...}}")
        return given


class Bands(Keys):
    bands: list[Text] | None = None
    wavelengths: list[Range] | None = None
    """Ranges in nm, ends included."""


class Mask(Bands):
    """Flag bands or pixels as invalid."""

    quality: list[Text] | None = None
    """Names of the product's quality layers, such as cloud."""


class Select(Bands):
    """Keep the bands that meet every condition."""

    valid: bool = False


class Declare(Keys):
    """State what a file left unknown."""

    quantity: Quantity | None = None
    units: Units | None = None
    product: Text | None = None
    """The path of a product's manifest."""
    by: Text = "the pipeline"
    overrule: bool = False


class Convert(Keys):
    """The same quantity in other units."""

    units: Units


class ToaReflectance(Keys):
    """Radiance as top-of-atmosphere reflectance. By default the date is each scene's own."""

    sun_zenith: Annotated[float, Field(ge=0, lt=90)]
    """In degrees."""
    date: Date | datetime | None = None


class Harmonize(Keys):
    """Resample, and predict the unmeasured bands from a library."""

    target: Text
    """A sensor's name, or the path of a file of bands."""
    bands: list[Text] | None = None


class Resampling(Keys):
    method: Method = "match"
    min_coverage: float = DEFAULT_MIN_COVERAGE
    max_gap: float | None = None
    """In nm."""
    irradiance: Text | None = None
    """'solar', or the path of a spectrum."""


class Resample(Resampling, Harmonize):
    """What the target sensor would have measured."""


class Reproject(Keys):
    """Move to another CRS or pixel size."""

    crs: Text | None = None
    resolution: float | None = None
    """In the CRS's units."""
    method: Kernel = "nearest"


class Standardize(Keys):
    """(value - mean) / std. Each is one number, one for each band, or a mapping from band ids."""

    mean: Statistic
    std: Statistic
    units: Units
    """Those of the statistics."""
    clip: Range | None = None


class Model(Keys):
    checkpoint: Text
    """A checkpoint's name, or the path of its manifest."""
    allow_unmeasured: bool = False


class Prepare(Resampling, Model):
    """Make a model's input."""


class Meaning(Keys):
    quantity: Quantity
    units: Units


class Function(Keys):
    """A function that whoever runs the pipeline supplies under this name."""

    name: Text
    takes: Meaning
    gives: Meaning | None = None
    per_pixel: bool = False
    arguments: dict[str, JsonValue] | None = None


class Step(Keys):
    """One step, under its name."""

    model_config = ConfigDict(json_schema_extra={"minProperties": 1, "maxProperties": 1})

    mask: Mask | None = None
    select: Select | None = None
    declare: Declare | None = None
    convert: Convert | None = None
    toa_reflectance: ToaReflectance | None = None
    resample: Resample | None = None
    harmonize: Harmonize | None = None
    reproject: Reproject | None = None
    standardize: Standardize | None = None
    prepare: Prepare | None = None
    function: Function | None = None

    @model_validator(mode="after")
    def _is_one_step(self) -> "Step":
        names = sorted(self.model_fields_set)
        if len(names) != 1:
            raise ValueError(f"must name one step, not {len(names)}. Start each with its own '- '")
        if getattr(self, names[0]) is None:
            raise ValueError(f"{names[0]} has no keys. Indent them under it")
        return self


class PipelineManifest(Manifest):
    """Steps that are done in order. Paths start from this file's folder."""

    kind: Literal["pipeline"]
    notes: Text | None = None
    steps: Annotated[list[Step], Field(min_length=1, max_length=MAX_STEPS)]


def load(path: Path, functions: Functions | None) -> Pipeline:
    """The pipeline in a file or a shipped example. With ``functions`` None, it only validates."""
    examples = sorted(example.stem for example in _EXAMPLES.glob("*.yaml"))
    if not path.is_file() and str(path) in examples:
        path = _EXAMPLES / f"{path}.yaml"
    elif not path.exists():
        raise FileError(f"There is no file {path}. The shipped examples are {listing(examples)}.")
    pipeline, faults = Pipeline(), []
    for number, step in enumerate(load_manifest(path, PipelineManifest).steps, 1):
        (name,) = step.model_fields_set
        try:
            arguments = _arguments(getattr(step, name), path.absolute().parent, functions)
            pipeline = getattr(pipeline, name)(**arguments)
        except BandwiseError as error:
            faults.append(fault(number, name, error))
    if faults:
        raise PipelineError(faults)
    return pipeline


def _arguments(keys: Keys, folder: Path, functions: Functions | None) -> dict[str, Any]:
    """A step's keys, with files and functions in the place of their names."""
    given: dict[str, Any] = {
        key: (value.quantity, value.units) if isinstance(value, Meaning) else value
        for key, value in keys
    }
    for key in ("target", "checkpoint"):
        if _LIKE_A_PATH.search(given.get(key, "")):
            given[key] = folder / given[key]
    if given.get("product"):
        given["product"] = folder / given["product"]
    if given.get("irradiance") not in (None, "solar"):
        given["irradiance"] = open_cube(folder / given["irradiance"])
    if isinstance(keys, Function):
        name = given.pop("name")
        if functions is not None and name not in functions:
            raise InputError(
                f"No function {name!r} was supplied, and a pipeline's file imports nothing. Pass "
                "it in Pipeline.load's functions, or define it in the file given to --functions."
            )
        given["function"] = _any_function if functions is None else functions[name]
    return given


def _any_function(cube: object, /, **arguments: object) -> object:
    return cube
