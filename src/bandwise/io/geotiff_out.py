"""Writing GeoTIFF and Cloud Optimized GeoTIFF."""

import itertools
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import rasterio
import rasterio.shutil
import xarray as xr
from affine import Affine
from numpy.typing import NDArray
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from bandwise.cube.coords import BAND
from bandwise.cube.stored import CHUNK_BYTES
from bandwise.io.raster_out import as_raster, band_flags, widths
from bandwise.io.record import escape, make_record, record_text
from bandwise.io.stores.gdal import has_mask, last_block_end, open_quietly
from bandwise.io.streaming import Output, in_chunks
from bandwise.io.tiff_blocks import BlockWriter

_TILE_SIDES = (256, 128, 64)
_STRIP_BYTES = 2**20
_COPY_CACHE_BYTES = 256 * 2**20
_WITHOUT_PIXELS = {
    "driver": "GTiff",
    "sparse_ok": True,
    "interleave": "band",
    "photometric": "minisblack",
    "endianness": "little",
    "bigtiff": "if_safer",
}


def write_geotiff(cube: xr.DataArray, path: Path, output: Output) -> None:
    """Band-interleaved, in strips or tiles that follow the cube's chunks."""
    if output.compress not in (None, "deflate"):
        options = {"interleave": "band", "tiled": True, "predictor": _predictor(output)}
        _write_copy(cube, path, output, driver="GTiff", **options)
        return
    cube, grid = as_raster(cube, "GeoTIFF")
    mask = None
    if "pixel_valid" in cube.coords and set(cube.coords["pixel_valid"].dims) == {"y", "x"}:
        mask = cube.coords.variables["pixel_valid"].transpose("y", "x").values
        cube = cube.drop_vars("pixel_valid")
    array, profile = _aligned(in_chunks(cube.data, 0))
    profile |= dict(zip(("count", "height", "width"), array.shape, strict=True))
    profile |= {"dtype": output.dtype(array.dtype).name, "nodata": output.nodata}
    if grid:
        profile |= {"crs": grid.wkt, "transform": Affine.from_gdal(*grid.transform)}
    if output.compress:
        profile |= {"compress": "deflate", "predictor": _predictor(output)}
    with _writing(), open_quietly(path, "w", **_WITHOUT_PIXELS, **profile) as dataset:
        _describe(dataset, cube, output)
        if mask is not None:
            dataset.write_mask(mask)
        block = dataset.block_shapes[0]
    _require_whole(path, mask)
    blocks = BlockWriter(path, array.shape, block, bool(output.compress), "tiled" in profile)
    output.stream(array, 0, blocks.write)
    blocks.finish()


def write_cog(cube: xr.DataArray, path: Path, output: Output) -> None:
    """A COG's tile holds every band, so with many bands the tiles are smaller."""
    options = {
        "blocksize": 256 if cube.sizes[BAND] <= 64 else 128,
        "overview_resampling": "average",
    }
    predictor = "yes" if output.compress else "no"
    _write_copy(cube, path, output, driver="COG", predictor=predictor, **options)


def _write_copy(cube: xr.DataArray, path: Path, output: Output, **options: Any) -> None:
    """Write a plain file, and have GDAL copy it: in one thread, or it would miss a full disk."""
    plain, report = path.with_name(f"plain-{path.name}"), output.progress or (lambda _: None)
    write_geotiff(cube, plain, replace(output, compress=None, progress=lambda f: report(f / 2)))
    with _writing(GDAL_CACHEMAX=_COPY_CACHE_BYTES, GDAL_NUM_THREADS=1):
        compress = output.compress or "none"
        rasterio.shutil.copy(plain, path, bigtiff="if_safer", compress=compress, **options)
        with open_quietly(plain) as dataset:
            mask = dataset.read_masks(1) != 0 if has_mask(dataset) else None
    _require_whole(path, mask)
    report(1.0)


def _predictor(output: Output) -> int:
    return 2 if output.packing else 3


def _aligned(array: da.Array) -> tuple[da.Array, dict[str, Any]]:
    """Chunks of whole blocks in all bands, and the creation options for those blocks."""
    _, height, width = array.shape
    rows, columns = ([*itertools.accumulate(sizes)][:-1] for sizes in array.chunks[1:])
    if array.numblocks[0] > 1:
        return _aligned(array.rechunk({0: -1, 1: "auto"}, block_size_limit=CHUNK_BYTES))
    if not columns:
        common, most = math.gcd(*rows) or height, max(1, _STRIP_BYTES // (width * array.itemsize))
        strip = next(n for n in range(min(common, most), 0, -1) if not rows or common % n == 0)
        return array, {"blockysize": strip}
    side = next((n for n in _TILE_SIDES if math.gcd(*rows, *columns) % n == 0), _TILE_SIDES[-1])
    chunks = [array.chunks[0]]
    for edges, size in ((rows, height), (columns, width)):
        moved = {0, size} | {min(round(edge / side) * side, size) for edge in edges}
        chunks.append(tuple(np.diff(sorted(moved)).tolist()))
    return array.rechunk(tuple(chunks)), {"tiled": True, "blockxsize": side, "blockysize": side}


def _describe(dataset: Any, cube: xr.DataArray, output: Output) -> None:
    flags, fwhm = band_flags(cube, "GeoTIFF"), widths(cube)
    record, columns = make_record(cube, "GeoTIFF")
    shown = {key: str(cube.attrs[key]) for key in ("quantity", "sensor") if key in cube.attrs}
    dataset.update_tags(bandwise_record=record_text(record), **shown)
    variables = cube.coords.variables
    centres, ids = variables["wavelength"].values.tolist(), map(escape, variables[BAND].values)
    for at, (band, centre) in enumerate(zip(ids, centres, strict=True)):
        tags = {"wavelength": centre, "wavelength_units": "Nanometers", "bbl": flags[at]}
        imagery = {"CENTRAL_WAVELENGTH_UM": f"{centre / 1000:.12g}"}
        if fwhm and fwhm[at]:
            tags["fwhm"], imagery["FWHM_UM"] = fwhm[at], f"{fwhm[at] / 1000:.12g}"
        tags |= {f"bandwise_{key}": texts[at] for key, texts in columns.items()}
        dataset.update_tags(at + 1, bandwise_band=band, **tags)
        dataset.update_tags(at + 1, ns="IMAGERY", **imagery)
        dataset.set_band_description(at + 1, f"{band} ({centre:g} Nanometers)")
    if output.packing:
        dataset.scales, dataset.offsets = output.coefficients(len(centres)).tolist()
    if cube.attrs.get("units", "unknown") != "unknown":
        dataset.units = [str(cube.attrs["units"])] * len(centres)


@contextmanager
def _writing(**options: Any) -> Iterator[None]:
    """GDAL's settings for writing, and its failures as OSError."""
    try:
        with rasterio.Env(
            GDAL_TIFF_INTERNAL_MASK=True, GDAL_DISABLE_READDIR_ON_OPEN="TRUE", **options
        ):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(str(error.__cause__ or error)) from error


def _require_whole(path: Path, mask: NDArray[np.bool_] | None) -> None:
    """GDAL doesn't report a write that fails while it closes the file."""
    with _writing(GDAL_GEOREF_SOURCES="NONE"), open_quietly(path, driver="GTiff") as dataset:
        if (
            "bandwise_record" not in dataset.tags()
            or last_block_end(dataset) > path.stat().st_size
            or not (mask is None or np.array_equal(dataset.read_masks(1) != 0, mask))
        ):
            raise OSError("GDAL could not finish the file")
