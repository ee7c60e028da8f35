"""Many files of spectra as one table."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND, assume, assumptions, band_coords, sensor_of
from bandwise.errors import BandwiseError, FileError, InputError, listing
from bandwise.io.text.library import SPECTRUM, joined_attributes
from bandwise.io.text.spectra import SUFFIXES
from bandwise.io.text.usgs import is_band_file
from bandwise.sensors import Sensor

MAX_FILES = 100_000

_DOCUMENTS = re.compile(
    r"(?:\.|~\$|readme|licen[cs]e).*|references?|.*\.(?:md|pdf|html?|png)", re.IGNORECASE
)
_SCENE_SUFFIXES = {".tif", ".tiff", ".nc", ".nc4", ".h5", ".he5", ".hdr", ".zarr"}
_OF_THE_SENSOR = {BAND, "wavelength", "fwhm", "response"}

Columns = dict[str, NDArray[Any]]


def files_in(folder: Path) -> list[Path]:
    """What a folder holds besides documents and hidden files, with 2 before 10."""
    files = [file for file in folder.iterdir() if not _DOCUMENTS.fullmatch(file.name)]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(9), file.name))


def spectra_in(folder: Path) -> list[Path]:
    """A folder's text files of spectra; none if it holds a scene, whose notes they would be."""
    files = files_in(folder)
    if any(file.suffix.lower() in _SCENE_SUFFIXES for file in files):
        return []
    return [
        f for f in files if f.suffix.lower() in SUFFIXES and f.is_file() and not is_band_file(f)
    ]


def one_table(paths: Sequence[Path], read: Callable[[Path], xr.DataArray]) -> xr.DataArray:
    """The spectra of all these files, in order. They must have the same bands and meaning."""
    if not 0 < len(paths) <= MAX_FILES:
        raise InputError(f"There are {len(paths):,} files to open. Give 1 to {MAX_FILES:,}.")
    root = os.path.commonpath([path.parent for path in paths])
    files = [path.relative_to(root).as_posix() for path in paths]
    values: list[NDArray[Any]] = []
    per_spectrum: list[Columns] = []
    per_band: list[Columns] = []
    attrs = []
    for path, file in zip(paths, files, strict=True):
        cube = _table_in(path, read)
        if not values:
            first = cube
        _require_alike(first, files[0], cube, file)
        values.append(cube.values)
        per_spectrum.append(_columns(cube, SPECTRUM))
        per_band.append(_columns(cube, BAND))
        attrs.append(cube.attrs)
    counts = list(map(len, values))
    coords = {
        **_spectrum_coords(joined_attributes(per_spectrum, counts), files, counts),
        **{name: _band_coord([own[name] for own in per_band], counts) for name in per_band[0]},
    }
    for name in coords.keys() & first.coords.keys():
        coords[name].attrs = first.coords.variables[name].attrs
    table = xr.DataArray(
        np.concatenate(values),
        band_coords(sensor_of(first)),
        (SPECTRUM, BAND),
        attrs=_shared(attrs),
    )
    return table.assign_coords(coords)


def _table_in(path: Path, read: Callable[[Path], xr.DataArray]) -> xr.DataArray:
    try:
        cube = read(path)
    except BandwiseError as error:
        advice = "To leave a file out, list the others, as in bw.open(folder.glob('*.sed'))."
        raise type(error)(f"{error} {advice}") from None
    if cube.dims == (BAND,):
        cube = cube.expand_dims(SPECTRUM)
    if set(cube.dims) != {SPECTRUM, BAND} or any(
        c.ndim > 1 for c in cube.coords.variables.values()
    ):
        raise FileError(
            f"{path.name} is not a plain table of spectra: it has the dimensions "
            f"{listing(cube.dims)}. Open each file alone, and join them with xr.concat."
        )
    if SPECTRUM not in cube.coords:
        cube = cube.assign_coords({SPECTRUM: [path.stem] * cube.sizes[SPECTRUM]})
    return cube if cube.dims[0] == SPECTRUM else cube.T


def _require_alike(first: xr.DataArray, first_file: str, cube: xr.DataArray, file: str) -> None:
    if sensor_of(cube) != sensor_of(first):
        ours, theirs = _differences(sensor_of(first), sensor_of(cube))
        fix = "Resample each to one target, and join the results with xr.concat"
    elif _meaning(cube) != _meaning(first):
        ours, theirs = _meaning(first), _meaning(cube)
        fix = "Open each kind apart, state its units with .spectral.declare, and use xr.concat"
    elif _columns(cube, BAND).keys() != _columns(first, BAND).keys():
        ours, theirs = (f"the columns {listing(_columns(each, BAND))}" for each in (first, cube))
        fix = "Open each kind apart"
    else:
        return
    raise FileError(f"{first_file} has {ours}, and {file} has {theirs}: not one table. {fix}.")


def _differences(one: Sensor, other: Sensor) -> Iterable[str]:
    if str(one) != str(other):
        return str(one), str(other)
    for bands in zip(one, other, strict=True):
        if one.select(bands[0].id) != other.select(bands[1].id):
            break
    return (
        f"band {band.id} at {band.centre_nm:.12g} nm (FWHM {band.fwhm_nm:g}, {band.response.kind})"
        for band in bands
    )


def _meaning(cube: xr.DataArray) -> str:
    return f"the quantity {cube.attrs.get('quantity')!r} in units {cube.attrs.get('units')!r}"


def _columns(cube: xr.DataArray, dim: str) -> Columns:
    """The coordinates on one dimension. One without any belongs to each of the file's spectra."""
    return {
        str(name): np.broadcast_to(coordinate.values, cube.sizes[dim])
        for name, coordinate in cube.coords.variables.items()
        if name not in _OF_THE_SENSOR and (coordinate.dims or (SPECTRUM,)) == (dim,)
    }


def _spectrum_coords(
    columns: Columns, files: list[str], counts: list[int]
) -> dict[str, xr.Variable]:
    """Where names repeat, as a header of ``Reflectance`` does, the files name the spectra."""
    names, sources = columns[SPECTRUM], np.repeat(np.array(files, dtype=object), counts)
    if max(Counter(names).values()) > 1:
        stems = [file.rpartition(".")[0] or file for file in sources]
        parts = zip(stems, names, np.repeat(counts, counts), strict=True)
        named = [stem if count == 1 else f"{stem}/{name}" for stem, name, count in parts]
        columns = {**columns, SPECTRUM: np.array(named, dtype=object), "stated_name": names}
    columns = {**columns, "file_" if "file" in columns else "file": sources}
    return {name: xr.Variable(SPECTRUM, cells) for name, cells in columns.items()}


def _band_coord(per_file: list[NDArray[Any]], counts: list[int]) -> xr.Variable:
    """One value for each band if the files agree, or else one for each spectrum and band."""
    first = per_file[0]
    if all(np.array_equal(own, first, equal_nan=first.dtype.kind == "f") for own in per_file):
        return xr.Variable(BAND, first.copy())
    return xr.Variable((SPECTRUM, BAND), np.repeat(per_file, counts, axis=0))


def _shared(attrs: list[dict[Any, Any]]) -> dict[Any, Any]:
    """The attributes on which all files agree, and all that was assumed of any."""
    shared = {k: v for k, v in attrs[0].items() if all(str(a.get(k)) == str(v) for a in attrs)}
    for assumption in dict.fromkeys(each for own in attrs for each in assumptions(own)):
        assume(shared, assumption)
    return shared
