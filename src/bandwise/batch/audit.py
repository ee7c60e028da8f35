"""The audit record: what an output was made from, and how."""

import json
import os
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import xarray as xr

from bandwise.batch.identity import digest
from bandwise.cube.coords import BAND, LABELS, assumptions, sensor_of
from bandwise.cube.plan import valid_anywhere
from bandwise.errors import FileError
from bandwise.io.files import reading
from bandwise.sensors import Sensor
from bandwise.sensors.response import GAUSSIAN, POINT
from bandwise.strict_json import plain

SUFFIX = ".audit.json"
FORMAT_VERSION = 1
MAX_BYTES = 256 * 2**20

_SHAPES = {GAUSSIAN.kind: "are taken as Gaussian", POINT.kind: "count as points of no width"}
_KIND = "audit"
_LIBRARIES = ("bandwise", "numpy", "scipy", "numba", "xarray", "dask", "rasterio", "netCDF4")
_CUBE = {"sensor": str | None, "ids": list, "quantity": str, "units": str}
# What a rerun relies on.
_REQUIRED: dict[str, Any] = {
    "input": {"id": str, "location": str, "stamp": str | None},
    "output": {"files": dict},
    "fingerprint": str,
    "source": _CUBE,
    "target": _CUBE,
    "bands": [{"band": str, "valid": bool, "reason": str}],
}

Record = dict[str, Any]


def audit_path(output: Path) -> Path:
    """Where an output's record is."""
    return output.with_name(output.name + SUFFIX)


def read_audit(path: str | os.PathLike[str]) -> Record:
    """The audit record at ``path``, or that of the output at ``path``."""
    file = Path(path) if os.fspath(path).endswith(SUFFIX) else audit_path(Path(path))
    with reading(file, ValueError, RecursionError):
        if file.stat().st_size > MAX_BYTES:
            raise FileError(f"{file.name} is over {MAX_BYTES >> 20} MB: not an audit record.")
        record: Record = json.loads(file.read_bytes())
    if _fits(record, {"format_version": int}) and record["format_version"] > FORMAT_VERSION:
        raise FileError(
            f"{file.name} is in audit format {record['format_version']}, and this bandwise reads "
            f"format {FORMAT_VERSION}. Upgrade bandwise."
        )
    if not (_fits(record, {"format_version": int, **_REQUIRED}) and record.get("kind") == _KIND):
        raise FileError(f"{file.name} is not an audit record of bandwise, or has been edited.")
    return record


def record_beside(output: Path | str) -> Record | None:
    """An output's record, if it has one that can be read."""
    try:
        return read_audit(f"{output}{SUFFIX}") if os.path.lexists(f"{output}{SUFFIX}") else None
    except FileError:
        return None


def write_audit(path: Path, record: Record) -> None:
    """Write strict JSON, with a line for each entry and each band."""
    whole = {"format_version": FORMAT_VERSION, "kind": _KIND, **record, "versions": _versions()}
    lines = {key: json.dumps(value, allow_nan=False) for key, value in whole.items()}
    lines["bands"] = "[\n  " + ",\n  ".join(map(json.dumps, whole["bands"])) + "\n ]"
    entries = (f" {json.dumps(key)}: {text}" for key, text in lines.items())
    path.write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")


@lru_cache(maxsize=32)
def sensor_digest(sensor: Sensor) -> str:
    """Changes with any band's id, place or response."""
    responses = [response.text for response in sensor.responses]
    return digest([sensor.ids, plain(sensor.centres_nm), plain(sensor.fwhm_nm), responses])


def describe(source: xr.DataArray, result: xr.DataArray, reasons: Mapping[str, str]) -> Record:
    """The entries of a record that come from the two cubes."""
    sides, assumed = {}, [*assumptions(source.attrs), *assumptions(result.attrs)]
    for side, cube in (("source", source), ("target", result)):
        sensor = sensor_of(cube)
        sides[side], (_, kinds) = _describe_cube(cube, sensor), _describe_sensor(sensor)
        assumed += [
            f"{kinds[kind]} of the {side}'s {len(sensor)} bands {meaning}"
            for kind, meaning in _SHAPES.items()
            if kind in kinds
        ]
    bands = _describe_bands(result, sides["target"], reasons)
    return {"assumptions": list(dict.fromkeys(assumed)), "bands": bands, **sides}


def _describe_cube(cube: xr.DataArray, sensor: Sensor) -> Record:
    return {
        "sensor": sensor.name,
        "quantity": str(cube.attrs.get("quantity", "unknown")),
        "units": str(cube.attrs.get("units", "unknown")),
        "sizes": {str(dim): size for dim, size in cube.sizes.items()},
        **_describe_sensor(sensor)[0],
        "invalid": [sensor.ids[at] for at in np.flatnonzero(~valid_anywhere(cube))],
    }


@lru_cache(maxsize=32)
def _describe_sensor(sensor: Sensor) -> tuple[Record, Counter[str]]:
    """Its bands, and how many have each kind of response."""
    kinds = Counter(response.kind for response in sensor.responses)
    bands = {
        "sensor_digest": sensor_digest(sensor),
        "responses": sorted(kinds),
        "ids": sensor.ids,
        "wavelength_nm": plain(sensor.centres_nm),
        "fwhm_nm": plain(sensor.fwhm_nm),
    }
    return bands, kinds


def _describe_bands(cube: xr.DataArray, own: Record, reasons: Mapping[str, str]) -> list[Record]:
    """An entry for each band of a result. A label that varies along a stack is left out."""
    variables = cube.coords.variables
    columns: dict[str, Any] = {
        "band": own["ids"],
        "wavelength_nm": own["wavelength_nm"],
        "fwhm_nm": own["fwhm_nm"],
        "valid": valid_anywhere(cube).tolist(),
    }
    for name in (*LABELS, "relative_error"):
        if name in variables and variables[name].dims == (BAND,):
            values = variables[name].values
            columns[name] = values.tolist() if name == "status" else plain(values)
    columns["reason"] = [reasons.get(band, "") for band in own["ids"]]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if not isinstance(shape, dict):
        return isinstance(value, shape)
    return isinstance(value, dict) and all(k in value and _fits(value[k], shape[k]) for k in shape)


@cache
def _versions() -> dict[str, str]:
    return {"python": python_version(), **{name: version(name) for name in _LIBRARIES}}
