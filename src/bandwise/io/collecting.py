"""Many files of spectra as one table."""

import glob
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND, assume, assumptions, attach, band_coords, sensor_of
from bandwise.cube.values import physical
from bandwise.errors import BandwiseError, FileError, InputError, listing
from bandwise.io.files import locate, reading
from bandwise.io.recognising import SCENE_SUFFIXES, is_table, unknown_format
from bandwise.io.text.library import SPECTRUM, joined_attributes
from bandwise.io.text.usgs import is_band_file
from bandwise.sensors import Sensor

MAX_FILES = 100_000

_DOCUMENTS = re.compile(
    r"(?:\.|~\$|readme|licen[cs]e).*|references?|.*\.(?:md|pdf|html?|png)", re.IGNORECASE
)
_OF_THE_SENSOR = {BAND, "wavelength", "fwhm", "response"}
# Results from two instruments always differ a little in these, and CSV holds one for each band.
_WORST: dict[str, np.ufunc] = {"coverage": np.fmin, "noise_gain": np.fmax, "mismatch": np.fmax}

Columns = dict[str, NDArray[Any]]


def files_in(folder: Path) -> list[Path]:
    """What a folder holds besides documents and hidden files."""
    return _in_order(file for file in folder.iterdir() if not _DOCUMENTS.fullmatch(file.name))


def parts_of(many: object) -> list[Path | xr.DataArray]:
    """The files in a folder, those that match a pattern, or the files and cubes in a list."""
    if isinstance(many, str | os.PathLike):
        place = Path(locate(many))
        return [*(_spectra_in(place) if place.is_dir() else _matching(place))]
    if isinstance(many, Iterable) and not isinstance(many, xr.DataArray):
        given = [locate(part) if isinstance(part, str | os.PathLike) else part for part in many]
        parts = [part for part in given if isinstance(part, Path | xr.DataArray)]
        if len(parts) == len(given):
            return parts
    raise InputError("bw.open takes a path, a URL, or a list of local files or of cubes.")


def one_table(
    parts: Sequence[Path | xr.DataArray], read: Callable[[Path], xr.DataArray]
) -> xr.DataArray:
    """The spectra of these files and cubes, in order. All must have the same bands and meaning."""
    if not 0 < len(parts) <= MAX_FILES:
        raise InputError(f"There are {len(parts):,} files to open. Give 1 to {MAX_FILES:,}.")
    files = _file_names(parts)
    labels = [file or f"cube {number}" for number, file in enumerate(files, start=1)]
    values: list[NDArray[Any]] = []
    per_spectrum: list[Columns] = []
    per_band: list[Columns] = []
    attrs = []
    for part, label in zip(parts, labels, strict=True):
        own = (
            _opened(part, read) if isinstance(part, Path) else physical(attach(part), masked=False)
        )
        cube = _as_table(own, label)
        if not values:
            first = cube
        _require_alike(first, labels[0], cube, label)
        values.append(cube.values)
        per_spectrum.append(_columns(cube, SPECTRUM))
        per_band.append(_columns(cube, BAND))
        attrs.append(cube.attrs)
    counts = list(map(len, values))
    if any("pixel_valid" in columns for columns in per_spectrum):
        for columns, count in zip(per_spectrum, counts, strict=True):
            columns.setdefault("pixel_valid", np.ones(count, bool))
    coords = {
        **_spectrum_coords(joined_attributes(per_spectrum, counts), files, counts),
        **{
            name: _band_coord(name, [own[name] for own in per_band], counts) for name in per_band[0]
        },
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


def _spectra_in(folder: Path) -> list[Path]:
    with reading(folder):
        files = files_in(folder)
    tables = [file for file in files if is_table(file) and not is_band_file(file)]
    # Beside a scene, a table is a note about it.
    if not tables or any(file.suffix.lower() in SCENE_SUFFIXES for file in files):
        raise unknown_format(folder)
    return tables


def _matching(pattern: Path) -> list[Path]:
    found = map(Path, glob.glob(str(pattern), recursive=True))  # noqa: PTH207
    if files := _in_order(file for file in found if not is_band_file(file)):
        return files
    raise FileError(f"No file matches {pattern}. Check the pattern.")


def _in_order(files: Iterable[Path]) -> list[Path]:
    """With 2 before 10."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(9), str(file)))


def _file_names(parts: Sequence[Path | xr.DataArray]) -> list[str]:
    """Each file's path below the folder that holds them all. Empty for a cube."""
    folders = [part.parent for part in parts if isinstance(part, Path)]
    root = os.path.commonpath(folders) if folders else ""
    return [part.relative_to(root).as_posix() if isinstance(part, Path) else "" for part in parts]


def _opened(path: Path, read: Callable[[Path], xr.DataArray]) -> xr.DataArray:
    try:
        return read(path)
    except BandwiseError as error:
        advice = "To leave a file out, open a list of the others, or a pattern such as '*.sed'."
        raise type(error)(f"{error} {advice}") from None


def _as_table(cube: xr.DataArray, label: str) -> xr.DataArray:
    """As (spectrum, band), with a name for each spectrum."""
    if cube.dims == (BAND,):
        cube = cube.expand_dims(SPECTRUM)
    if set(cube.dims) != {SPECTRUM, BAND}:
        raise InputError(
            f"{label} has the dimensions {listing(cube.dims)}, and a table has spectrum and band. "
            "Open scenes one by one, or give them to bw.convert."
        )
    if SPECTRUM not in cube.coords:
        cube = cube.assign_coords({SPECTRUM: [Path(label).stem] * cube.sizes[SPECTRUM]})
    in_order = all(v.dims != (BAND, SPECTRUM) for v in (cube, *cube.coords.variables.values()))
    return cube if in_order else cube.transpose(SPECTRUM, BAND)


def _require_alike(first: xr.DataArray, first_file: str, cube: xr.DataArray, file: str) -> None:
    if sensor_of(cube) != sensor_of(first):
        ours, theirs = _differences(sensor_of(first), sensor_of(cube))
        fix = "Resample each to one target, and give the list of results to bw.open"
    elif _meaning(cube) != _meaning(first):
        ours, theirs = _meaning(first), _meaning(cube)
        fix = (
            "Open each kind apart. If they are the same quantity, give them the same units with "
            ".spectral.declare or .spectral.to, and give the list of cubes to bw.open"
        )
    elif _columns(cube, BAND).keys() != _columns(first, BAND).keys():
        ours, theirs = (f"the columns {listing(_columns(each, BAND))}" for each in (first, cube))
        fix = "Open each kind apart"
    else:
        return
    raise InputError(f"{first_file} has {ours}, and {file} has {theirs}: not one table. {fix}.")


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
    """The coordinates on ``band``, or all the others, which then hold a value for each spectrum."""
    return {
        str(name): c.values if c.dims else np.full(cube.sizes[dim], c.values)
        for name, c in cube.coords.variables.items()
        if name not in _OF_THE_SENSOR and (BAND in c.dims) == (dim == BAND)
    }


def _spectrum_coords(
    columns: Columns, files: list[str], counts: list[int]
) -> dict[str, xr.Variable]:
    """Where names repeat, as a header of ``Reflectance`` does, the files name the spectra."""
    names, sources = columns[SPECTRUM], np.repeat(np.array(files, dtype=object), counts)
    if all(files) and len(set(names)) < len(names):
        stems = [file.rpartition(".")[0] or file for file in sources]
        parts = zip(stems, names, np.repeat(counts, counts), strict=True)
        named = [stem if count == 1 else f"{stem}/{name}" for stem, name, count in parts]
        columns = {**columns, SPECTRUM: np.array(named, dtype=object), "stated_name": names}
    if any(files):
        columns = {**columns, "file_" if "file" in columns else "file": sources}
    return {name: xr.Variable(SPECTRUM, cells) for name, cells in columns.items()}


def _band_coord(name: str, per_part: list[NDArray[Any]], counts: list[int]) -> xr.Variable:
    """One value for each band where that is true of all, or else one for each spectrum and band."""
    first = per_part[0]
    if all(own.ndim == 1 for own in per_part):
        if name in _WORST:
            return xr.Variable(BAND, _WORST[name].reduce(per_part))
        if all(np.array_equal(own, first, equal_nan=first.dtype.kind == "f") for own in per_part):
            return xr.Variable(BAND, first)
    rows = (
        np.broadcast_to(own, (n, own.shape[-1])) for own, n in zip(per_part, counts, strict=True)
    )
    return xr.Variable((SPECTRUM, BAND), np.concatenate(list(rows)))


def _shared(attrs: list[dict[Any, Any]]) -> dict[Any, Any]:
    """The attributes on which all files agree, and all that was assumed of any."""
    shared = {k: v for k, v in attrs[0].items() if all(str(a.get(k)) == str(v) for a in attrs)}
    for assumption in dict.fromkeys(each for own in attrs for each in assumptions(own)):
        assume(shared, assumption)
    return shared
