"""What all manifests share: strict keys, a format version, checksums and plain errors."""

import hashlib
import reprlib
from collections.abc import Container
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
)
from pydantic_core import ErrorDetails

from bandwise.catalogue.yaml_file import read_yaml
from bandwise.errors import FileError, listing
from bandwise.scales import UNKNOWN
from bandwise.units import nm_per

FORMAT_VERSION = 1
_MOST_FAULTS = 12


def _quoted(value: object) -> object:
    # YAML reads 1.10 as the number 1.1, so turning it back into text would change it.
    if value is not None and not isinstance(value, str | list | dict):
        raise ValueError(f"must be text, so put it in quotes (YAML read it as {value})")
    return value


def _checksum(text: str) -> str:
    if text != UNKNOWN and not (len(text) == 64 and set(text) <= set("0123456789abcdef")):
        raise ValueError("must be 64 hexadecimal digits, or 'unknown'")
    return text


def _length_unit(unit: str) -> str:
    nm_per(unit)
    return unit


Unknown = Literal["unknown"]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_quoted)
]
Sha256 = Annotated[Text, AfterValidator(str.lower), AfterValidator(_checksum)]
LengthUnit = Annotated[Text, AfterValidator(_length_unit)]


class Section(BaseModel):
    """A part of a manifest: immutable, and a key that it does not know is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Manifest(Section):
    """The top level of a manifest."""

    format_version: Literal[1]


Model = TypeVar("Model", bound=BaseModel)


def load_manifest(path: str | Path, model: type[Model]) -> Model:
    """Read a YAML file as ``model``, reporting all of its faults at once."""
    document = read_yaml(Path(path))
    version = document.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise FileError(
            f"{path} has format version {version}, and this bandwise reads version "
            f"{FORMAT_VERSION}. Upgrade bandwise."
        )
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = _describe(error, model, document)
        raise FileError("\n  ".join([f"{path} is not a valid manifest:", *faults])) from None


def sha256_of(path: Path) -> str:
    """A file's checksum, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error


def verify_checksum(path: Path, recorded: str) -> None:
    """Refuse a file that differs from the one its manifest describes, unless that is unknown."""
    if recorded != UNKNOWN and (actual := sha256_of(path)) != recorded:
        raise FileError(
            f"{path} has changed since its manifest was written. Restore the file or, if the "
            f"change is meant, set the manifest's sha256 to {actual}."
        )


def _describe(error: ValidationError, model: type[BaseModel], document: object) -> list[str]:
    """A line for each faulty key. A value that fits no member of a union has several causes."""
    causes: dict[str, list[str]] = {}
    for fault in error.errors():
        place = _place(fault, document)
        if place not in causes and len(causes) == _MOST_FAULTS:
            causes[""] = ["There are more faults"]
            break
        causes.setdefault(place, []).append(_cause(fault, model))
    lines = [place + "; or ".join(dict.fromkeys(found)) for place, found in causes.items()]
    return [line if line.endswith((".", "?")) else f"{line}." for line in lines]


def _place(fault: ErrorDetails, document: Any) -> str:
    """The path to a fault in the file's own keys. Pydantic's also names the members of unions."""
    steps = []
    for step in fault["loc"]:
        if step in (range(len(document)) if isinstance(document, list) else _keys(document)):
            steps.append(step)
            document = document[step]
    if fault["type"] == "missing":
        steps.append(fault["loc"][-1])
    return ".".join(str(step)[:60] for step in steps) + ": " * bool(steps)


def _keys(value: object) -> Container[object]:
    return value if isinstance(value, dict) else ()


def _cause(fault: ErrorDetails, model: type[BaseModel]) -> str:
    if fault["type"] == "extra_forbidden":
        keys = _keys_at(model, fault["loc"][:-1])
        close = get_close_matches(str(fault["loc"][-1])[:60].lower(), keys, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {listing(keys, 20)}"
        return f"there is no such key. {hint}"
    if fault["type"] == "missing":
        return "this key is required"
    if fault["input"] is None:
        return "has no value. What is not known is written 'unknown'"
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    return f"{fault['msg'].removeprefix('Input ')}, not {reprlib.repr(fault['input'])}"


def _keys_at(model: type[BaseModel], location: tuple[int | str, ...]) -> list[str]:
    """The keys of the section at a location. Steps that are no key are list or union members."""
    sections = [model]
    for step in location:
        fields = [s.model_fields[str(step)] for s in sections if step in s.model_fields]
        sections = [s for field in fields for s in _sections_in(field.annotation)] or sections
    return list(dict.fromkeys(key for section in sections for key in section.model_fields))


def _sections_in(annotation: Any) -> list[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type):
        return [annotation] if issubclass(annotation, BaseModel) else []
    return [section for part in get_args(annotation) for section in _sections_in(part)]
