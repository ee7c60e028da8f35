"""Saving what was fitted or measured, as versioned JSON. Nothing is pickled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bandwise.errors import FileError
from bandwise.io.files import FORMAT_VERSION, require_known_version
from bandwise.io.staging import staged
from bandwise.sensors import Sensor, parse_response
from bandwise.strict_json import to_json
from bandwise.units import Floats

MAX_BYTES = 1_000_000_000

Record = dict[str, Any]
AnyPath = str | PathLike[str]


def write(path: AnyPath, kind: str, record: Record, overwrite: bool) -> Path:
    """Write a record whole or not at all."""
    final = Path(path)
    with staged([final], overwrite=overwrite) as folder:
        (folder / final.name).write_text(as_text(kind, record), encoding="utf-8")
    return final


def as_text(kind: str, record: Record) -> str:
    """A record as strict JSON, with null for NaN."""
    return to_json({"format_version": FORMAT_VERSION, "kind": kind, **record})


@contextmanager
def reading(path: AnyPath, kind: str) -> Iterator[Record]:
    """A file's record. A fault met while it is being used is blamed on the file."""
    with blaming(path, f"a saved {kind}"):
        yield checked(read_json(path), path, kind)


@contextmanager
def blaming(path: AnyPath, expected: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn whatever goes wrong in making sense of a file into an error that names it."""
    faults += ValueError, LookupError, TypeError, AttributeError, RecursionError
    try:
        yield
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror or error}.") from error
    except faults as error:
        raise FileError(
            f"{path} is damaged, or is not {expected} ({type(error).__name__}: "
            f"{str(error)[:200]}). Check the path, or write the file again."
        ) from error


def read_json(path: AnyPath) -> Any:
    """The content of a JSON file that is within the limit."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise FileError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for JSON.")
    return json.loads(Path(path).read_bytes())


def checked(record: Record, path: AnyPath, kind: str) -> Record:
    """The record, if it is of this kind and not of a newer format."""
    require_known_version(record["format_version"], Path(path))
    if record["kind"] != kind:
        raise FileError(f"{path} holds a {record['kind']}, not a {kind}. Load it with that class.")
    return record


def floats(values: Any, *shape: int) -> Floats:
    """A record's numbers, which must have this shape."""
    return np.array(values, dtype=np.float64).reshape(shape)


def sensor_record(sensor: Sensor) -> Record:
    """All that a sensor is."""
    return {
        "name": sensor.name,
        "ids": sensor.ids,
        "wavelength_nm": sensor.centres_nm,
        "fwhm_nm": sensor.fwhm_nm,
        "responses": [response.text for response in sensor.responses],
    }


def sensor_from(record: Record) -> Sensor:
    """The reverse of :func:`sensor_record`."""
    return Sensor(
        record["wavelength_nm"],
        floats(record["fwhm_nm"], -1),
        responses=[parse_response(text) for text in record["responses"]],
        ids=record["ids"],
        name=record["name"],
    )
