"""Writing ENVI images and spectral libraries."""

from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from bandwise.cube.coords import BAND
from bandwise.errors import listing
from bandwise.io.envi import DATA_TYPES, INTERLEAVES, LIBRARY_DIMS
from bandwise.io.envi_header import MAX_HEADER_BYTES, braced, folded, format_header
from bandwise.io.envi_map import map_entries
from bandwise.io.raster_out import as_raster, band_flags, refusal, widths
from bandwise.io.record import Record, escape, make_record, record_text
from bandwise.io.streaming import Output, in_chunks, raw_writer


def write_envi(cube: xr.DataArray, binary: Path, output: Output) -> None:
    """An image and its header. It is BSQ unless the binary's suffix names another interleave."""
    cube, grid = as_raster(cube, "ENVI")
    suffix = binary.suffix.lower().removeprefix(".")
    interleave = suffix if suffix in INTERLEAVES else "bsq"
    entries: dict[str, object] = {
        "samples": cube.sizes["x"],
        "lines": cube.sizes["y"],
        "bands": cube.sizes[BAND],
        "file type": "ENVI Standard",
        "interleave": interleave,
        "band names": braced(map(escape, cube.coords.variables[BAND].values)),
    }
    extra: Record = {}
    if grid:
        placed = map_entries(grid)
        if placed is None:
            raise refusal("ENVI", "a sheared or mirrored grid", ", or as GeoTIFF (.tif)")
        entries |= {key: f"{{{value}}}" for key, value in placed.items()}
        extra["grid"] = {"header": placed, "transform": grid.transform, "wkt": grid.wkt}
    _write(cube.transpose(*INTERLEAVES[interleave]), binary, output, entries, extra)


def write_library(cube: xr.DataArray, binary: Path, output: Output) -> None:
    """A spectral library and its header."""
    spectrum = LIBRARY_DIMS[0]
    others = [dim for dim in cube.dims if dim != BAND]
    if len(others) > 1:
        raise refusal("A spectral library", f"the dimensions {listing(others)}")
    if not others:
        named = spectrum in cube.coords or cube.name is None
        cube = cube.expand_dims(spectrum if named else {spectrum: [str(cube.name)]})
    elif others != [spectrum]:
        cube = cube.rename({others[0]: spectrum})
    labels = cube.coords.variables.get(spectrum)
    names = range(1, cube.sizes[spectrum] + 1) if labels is None else labels.values
    texts = [escape(str(name)) for name in names]
    # The record keeps only labels that the header's list can't restore, such as numbers.
    if labels is not None and labels.dtype.kind in "OUT" and all(texts):
        cube = cube.drop_vars(spectrum)
    entries = {
        "samples": cube.sizes[BAND],
        "lines": cube.sizes[spectrum],
        "bands": 1,
        "file type": "ENVI Spectral Library",
        "interleave": "bsq",
        "spectra names": braced(text or "-" for text in texts),
        "bandwise ids": braced(map(escape, cube.coords.variables[BAND].values)),
    }
    _write(cube.transpose(*LIBRARY_DIMS), binary, output, entries, {})


def _write(
    cube: xr.DataArray, binary: Path, output: Output, entries: dict[str, Any], extra: Record
) -> None:
    codes = {np.dtype(f"<{name}"): code for code, name in DATA_TYPES.items()}
    header = entries | {
        "header offset": 0,
        "data type": codes[output.dtype(cube.dtype)],
        "byte order": 0,
        "data ignore value": f"{output.nodata:g}",
        "wavelength units": "Nanometers",
        "wavelength": braced(cube.coords.variables["wavelength"].values.tolist()),
        "bbl": braced(band_flags(cube, "ENVI")),
    }
    if fwhm := widths(cube):
        header["fwhm"] = braced(fwhm)
    if output.packing:
        scale, offset = output.coefficients(cube.sizes[BAND]).tolist()
        header |= {"data gain values": braced(scale), "data offset values": braced(offset)}
    record, columns = make_record(cube, "ENVI")
    header["bandwise record"] = braced(
        [folded(record_text(record | extra | {"suffix": binary.suffix}))]
    )
    header |= {f"bandwise {key}": braced(map(folded, texts)) for key, texts in columns.items()}
    text = format_header(header).encode()
    if len(text) > MAX_HEADER_BYTES:
        raise refusal("ENVI", f"{len(text) >> 20} MB of coordinates and attributes")
    binary.with_suffix(".hdr").write_bytes(text)
    binary.touch()
    axis = cube.dims.index(BAND)
    output.stream(in_chunks(cube.data, axis), axis, raw_writer(binary, 0, cube.shape))
