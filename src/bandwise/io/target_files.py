"""The bands in a file, a folder or a DataFrame: choosing the reader."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bandwise.catalogue.sensors import from_manifest
from bandwise.errors import FileError, InputError
from bandwise.io import envi, missions
from bandwise.io.bands import Bands, own_bands
from bandwise.io.collecting import files_in
from bandwise.io.envi_header import read_header
from bandwise.io.files import Location, locate, reading
from bandwise.io.recognising import TABLE_SUFFIXES, describe, unknown_format
from bandwise.io.scene import assemble, bands_of
from bandwise.io.text.peaks import is_one_peak, look_like_responses
from bandwise.io.text.responses import (
    bands_in_file,
    bands_in_files,
    bands_in_tables,
    sensor_from_curves,
)
from bandwise.scales import UNKNOWN
from bandwise.tables import heading, table_from_rows

_RESPONSE_SUFFIXES = {*TABLE_SUFFIXES, ".dat", ".flt", ".srf", ".rsr"}
_WITH_SHEET = re.compile(r"(.*?\.xls[xm])#(.+)", re.IGNORECASE)


def from_path(text: str, wavelength_unit: str | None) -> Bands:
    """The bands in a manifest, a header, metadata, a table, a folder of responses or a scene."""
    with_sheet = None if Path(text).exists() else _WITH_SHEET.fullmatch(text)
    path = locate(with_sheet[1] if with_sheet else text)
    if not isinstance(path, Path):
        return _of_scene(path, wavelength_unit)
    with reading(path):
        if not path.exists():
            raise FileError(f"There is no file {path}, and no sensor of that name in bw.sensors().")
        suffix = path.suffix.lower()
        if path.is_dir():
            files = _response_files(path)
            return (
                bands_in_files(files, wavelength_unit)
                if files
                else _of_scene(path, wavelength_unit)
            )
        if suffix in {".yaml", ".yml"}:
            return Bands(from_manifest(path))
        if suffix == ".hdr":
            return _of_header(path, wavelength_unit)
        if bands := missions.bands_in_metadata(path):
            return bands
        if suffix in _RESPONSE_SUFFIXES and not describe(path):
            return bands_in_file(path, with_sheet[2] if with_sheet else None, wavelength_unit)
        return _of_scene(path, wavelength_unit)


def from_paths(texts: Sequence[str], wavelength_unit: str | None) -> Bands:
    """The responses in these files, in this order."""
    if len(texts) == 1:
        return from_path(texts[0], wavelength_unit)
    return bands_in_files([Path(text).expanduser() for text in texts], wavelength_unit)


def from_frame(frame: pd.DataFrame, wavelength_unit: str | None) -> Bands:
    """A DataFrame, read as the same table in a file would be. Its index may be a column."""
    index = frame.index
    if index.name is not None and heading(str(index.name)).role:
        frame = frame.reset_index(allow_duplicates=True)
    elif not pd.api.types.is_numeric_dtype(index):
        frame = frame.reset_index(names="band", allow_duplicates=True)
    elif not any(heading(str(name)).is_axis for name in frame.columns) and index.min() > 0:
        frame = frame.reset_index(names="wavelength")
    cells = frame.astype(str).where(frame.notna(), "").to_numpy().tolist()
    table = table_from_rows([list(map(str, frame.columns)), *cells], "The DataFrame")
    if table is None:
        raise InputError("The DataFrame is empty. Give it the columns 'wavelength_nm' and 'fwhm'.")
    return bands_in_tables([table], wavelength_unit)


def _response_files(folder: Path) -> list[Path]:
    """A folder's files, with band 2 before band 10; none if it holds anything but tables."""
    files = files_in(folder)
    tables = all(f.is_file() and f.suffix.lower() in {"", *_RESPONSE_SUFFIXES} for f in files)
    return files if tables else []


def _of_header(path: Path, wavelength_unit: str | None) -> Bands:
    header = read_header(path)
    if envi.is_library(header):
        if envi.binaries_beside(path):
            return _of_scene(path, wavelength_unit)
        raise FileError(
            f"{path.name} is the header of a library, and only its data can tell responses from "
            f"spectra. Put {path.stem}.sli beside it."
        )
    stated, file = envi.header_bands(header, path.name), path.name
    listed = stated.wavelength is not None and "bands" not in header
    count = np.asarray(stated.wavelength).size if listed else envi.band_count(header, file)
    name = (envi.header_record(header, file) or {}).get("attrs", {}).get("sensor")
    return own_bands(stated, count, file, unit=wavelength_unit, name=name)


def _of_scene(path: Location, wavelength_unit: str | None) -> Bands:
    """A scene's or a library's own bands, unless the library's curves are filter functions."""
    scene = describe(path)
    if scene is None:
        raise unknown_format(path)
    bands = bands_of(scene, unit=wavelength_unit)
    if scene.store.dims != envi.LIBRARY_DIMS or scene.attrs.get("quantity", UNKNOWN) != UNKNOWN:
        return bands
    cube, sensor, name = assemble(scene, wavelength_unit=wavelength_unit), bands.sensor, scene.file
    curves = [(sensor.centres_nm, row) for row in cube.values.astype(float)]
    if look_like_responses(curves):
        return Bands(sensor_from_curves(curves, list(map(str, cube["spectrum"].values)), name))
    if sum(is_one_peak(x, y) for x, y in curves[:40]) > len(curves[:40]) / 4:
        raise FileError(
            f"{name} is not plainly responses or spectra: only some of its curves are a single "
            "peak. With lib = bw.open(path), use bw.Sensor.tabulated(lib.spectral.wavelength, "
            "lib) for responses, or bw.sensor(lib) for its wavelengths."
        )
    return bands
