"""Reading ENVI images and spectral libraries."""

import math
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import xarray as xr

from bandwise.cube.coords import BAND, assume
from bandwise.cube.grid import Grid
from bandwise.cube.store import Store
from bandwise.errors import FileError, listing
from bandwise.io.bands import StatedBands, ids_among, wavelengths_in_names
from bandwise.io.envi_header import Header, items, number, numbers, read_header
from bandwise.io.envi_map import MAP_KEYS, header_grid
from bandwise.io.files import first_file
from bandwise.io.record import Record, parse_record, restore
from bandwise.io.scene import Scene
from bandwise.io.stores.raw import raw_store
from bandwise.io.stores.views import Transposed
from bandwise.resampling.packing import UNDECLARED_NODATA, Packing

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
INTERLEAVES = {"bsq": (BAND, "y", "x"), "bil": ("y", BAND, "x"), "bip": ("y", "x", BAND)}
LIBRARY_DIMS = ("spectrum", BAND)
BINARY_SUFFIXES = ("", ".img", ".dat", ".bsq", ".bil", ".bip", ".raw", ".bin", ".sli", ".cube")

_ATTRS = ("description", "sensor type", "acquisition time")
_AXIS_SCALE = re.compile(r"reflectance.*?(?:(%|percent)|[*x×]\s*(10+)\b)", re.IGNORECASE)


def read_envi(header_path: Path, binary: Path | None = None) -> Scene:
    """Describe an image or a library. GDAL's ``.aux.xml`` is ignored, so the header always wins."""
    header, file = read_header(header_path), header_path.name
    record = header_record(header, file)
    attrs = {key.replace(" ", "_"): header[key] for key in _ATTRS if header.get(key)}
    attrs = {key: value for key, value in attrs.items() if value.lower() != "unknown"}
    store = _store(header, header_path, binary or _find_binary(header_path, record), attrs)
    packing = header_packing(header, file, attrs)
    grid = None
    coords: dict[Hashable, xr.Variable] = {}
    if is_library(header):
        coords["spectrum"] = _spectrum_names(header, store.shape[0], file, bool(record))
        if record is None:
            from bandwise.io.text.labels import labels_beside

            coords |= labels_beside(header_path, coords["spectrum"].values.tolist())
    else:
        grid = _grid(header, record, file)
    scene = Scene(file, store, header_bands(header, file), packing, grid, coords, attrs)
    if record is None:
        return scene
    return restore(scene, record, lambda key: _column(header, key))


def binaries_beside(header_path: Path) -> list[Path]:
    """The files that a header may describe."""
    folder, stem = header_path.parent, header_path.stem
    return [path for suffix in BINARY_SUFFIXES if (path := first_file(folder, stem + suffix))]


def is_library(header: Header) -> bool:
    return "spectral library" in header.get("file type", "").lower()


def header_record(header: Header, file: str) -> Record | None:
    """The record of a header that bandwise wrote."""
    return parse_record(header["bandwise record"], file) if "bandwise record" in header else None


def band_count(header: Header, file: str) -> int:
    return _whole(header, "samples" if is_library(header) else "bands", file)


def header_bands(header: Header, file: str) -> StatedBands:
    """The bands that a header states."""
    names = items(header.get("band names", ""))
    ids = _column(header, "ids") if is_library(header) else names
    if "bandwise record" in header:
        ids = [unquote(name) for name in ids] if ids else None
    else:
        ids = ids_among(ids) if ids and str(len(ids)) == header.get("bands") else None
    wavelength, unit = numbers(header, "wavelength", file), header.get("wavelength units")
    if wavelength is None and not is_library(header):
        wavelength, named_unit = wavelengths_in_names(names)
        unit = named_unit or unit
    return StatedBands(
        wavelength,
        unit,
        numbers(header, "fwhm", file),
        valid=numbers(header, "bbl", file),
        ids=ids,
        responses=_column(header, "response"),
    )


def header_packing(header: Header, file: str, attrs: dict[str, Any]) -> Packing:
    """The scale and nodata that a header states. Sets ``units`` where they follow from it."""
    ignored = number(header, "data ignore value", file)
    nodata = UNDECLARED_NODATA if ignored is None else (ignored,)
    plain, reflectance = (_gains(header, name, file) for name in ("data", "data reflectance"))
    divisor = number(header, "reflectance scale factor", file)
    title = _AXIS_SCALE.search(header.get("z plot titles", "")[:200])
    if title and divisor is None and not (plain or reflectance):
        divisor = float(title[2] or 100)
        assume(attrs, f"values are reflectance × {divisor:g}, as the plot title says")
    if divisor is not None and not 1 <= divisor < math.inf:
        raise FileError(
            f"In {file}, 'reflectance scale factor' is {divisor:g}. It is a divisor of 1 or more: "
            "write 10000 for reflectance × 10000."
        )
    if plain and reflectance:
        assume(attrs, "'data gain values' apply, not 'data reflectance gain values'")
    gains = plain or reflectance
    if gains and divisor not in (None, 1) and not np.allclose(gains[0] * divisor, 1):
        raise FileError(
            f"{file} has both gains and a 'reflectance scale factor', and they disagree. Remove "
            "the one that does not apply to the stored numbers."
        )
    if (divisor is not None and not (plain and divisor == 1)) or (reflectance and not plain):
        attrs["units"] = "1"
    scale, offset = gains or (1 / (divisor or 1), 0.0)
    return Packing(scale, offset, nodata)


def _gains(header: Header, prefix: str, file: str) -> tuple[Any, Any] | None:
    gain, offset = (numbers(header, f"{prefix} {key} values", file) for key in ("gain", "offset"))
    pair = np.squeeze(1.0 if gain is None else gain), np.squeeze(0.0 if offset is None else offset)
    return None if (pair[0] == 1).all() and not pair[1].any() else pair


def _column(header: Header, key: str) -> list[str] | None:
    text = header.get(f"bandwise {key}")
    return None if text is None else [entry.strip() for entry in text.split(",")]


def _whole(header: Header, key: str, file: str, default: int | None = None) -> int:
    value = number(header, key, file)
    if value is None and default is not None:
        return default
    if value is None or not value.is_integer() or value < (default is None):
        found = "has no" if value is None else f"has {value:g} for"
        raise FileError(f"{file} {found} {key!r}. Give it as a positive whole number.")
    return int(value)


def _find_binary(header_path: Path, record: Record | None) -> Path:
    folder, stem = header_path.parent, header_path.stem
    found = binaries_beside(header_path)
    found = [path for path in found if record and path.suffix == record.get("suffix")] or found
    # A binary with a header of its own doesn't belong to this one.
    if len(found) > 1:
        found = [p for p in found if p.name == stem or not first_file(folder, f"{p.name}.hdr")]
    if not found:
        raise FileError(
            f"{header_path.name} has no binary beside it. Put {stem}.img (or .dat, .bsq, .bil, "
            ".bip, .raw, .sli, or no suffix) there, or open the binary itself. For the bands "
            "alone, use bw.sensor."
        )
    if len(found) > 1:
        raise FileError(
            f"{header_path.name} could belong to {listing(path.name for path in found)}. Open the "
            "binary that you mean."
        )
    return found[0]


def _store(header: Header, header_path: Path, binary: Path, attrs: dict[str, Any]) -> Store:
    file = header_path.name
    code, order = _whole(header, "data type", file), _whole(header, "byte order", file, 0)
    if code not in DATA_TYPES or order > 1:
        raise FileError(
            f"{file} has data type {code} and byte order {order}. bandwise reads the real types "
            f"({listing(DATA_TYPES, 9)}), in byte order 0 or 1."
        )
    dtype = np.dtype("<>"[order] + DATA_TYPES[code])
    if "byte order" not in header and dtype.itemsize > 1:
        assume(attrs, "no byte order is stated, so it is little-endian")
    lines, samples, bands = (_whole(header, key, file) for key in ("lines", "samples", "bands"))
    interleave = header.get("interleave", "bsq" if bands == 1 else "").lower()
    if interleave not in INTERLEAVES or (is_library(header) and bands != 1):
        raise FileError(
            f"{file} has the interleave {interleave!r} and {bands} bands. An image needs bsq, bil "
            "or bip, and a spectral library 1 band."
        )
    if any(re.search("[1-9]", header.get(f"{k} frame offsets", "")) for k in ("major", "minor")):
        raise FileError(f"{file} has frame offsets, which are not read. Convert it with GDAL.")
    if _whole(header, "file compression", file, 0) and not is_library(header):
        from bandwise.io.stores.gdal import gdal_store, open_raster

        _require_gzip_size(binary, lines * samples * bands * dtype.itemsize, header, file)
        with open_raster(binary, "ENVI") as dataset:
            return gdal_store(binary, dataset)
    dims = LIBRARY_DIMS if is_library(header) else INTERLEAVES[interleave]
    sizes = {"y": lines, "x": samples, BAND: band_count(header, file), "spectrum": lines}
    offset = _whole(header, "header offset", file, 0)
    store = raw_store(binary, dims, tuple(sizes[dim] for dim in dims), dtype, offset)
    needed = math.prod(store.shape) * dtype.itemsize
    # A short trailer is common. A whole row, column or band too many means a wrong header.
    if (size := binary.stat().st_size) - offset - needed >= needed // max(store.shape):
        raise FileError(
            f"{binary.name} has {size:,} bytes, but {file} describes {offset + needed:,}. Correct "
            "the header's samples, lines, bands, data type or header offset."
        )
    return store if is_library(header) else Transposed(store)


def _require_gzip_size(binary: Path, needed: int, header: Header, file: str) -> None:
    """GDAL reads zeros past the end. A gzip file ends with its full size, modulo 2³²."""
    needed += _whole(header, "header offset", file, 0)
    with binary.open("rb") as stream:
        stream.seek(max(binary.stat().st_size - 4, 0))
        if int.from_bytes(stream.read(), "little") != needed % 2**32:
            raise FileError(
                f"{binary.name} does not unpack to the {needed:,} bytes that {file} describes. "
                "Copy the file again, or correct its header."
            )


def _spectrum_names(header: Header, count: int, file: str, escaped: bool) -> xr.Variable:
    names = items(header.get("spectra names", "")) or [str(n + 1) for n in range(count)]
    if len(names) != count:
        raise FileError(
            f"{file} has {len(names)} 'spectra names' for {count} spectra. A comma within a name "
            "splits it: correct the list."
        )
    return xr.Variable("spectrum", np.array([*map(unquote, names)] if escaped else names, object))


def _grid(header: Header, record: Record | None, file: str) -> Grid | None:
    """Our record has the grid to the last digit, which holds until someone edits the header."""
    exact = (record or {}).get("grid")
    if exact and exact["header"] == {key: header[key] for key in MAP_KEYS if key in header}:
        return Grid(tuple(exact["transform"]), exact["wkt"])
    return header_grid(header, file)
