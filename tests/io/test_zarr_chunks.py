import numpy as np
import pytest
import xarray as xr
import zarr
from numcodecs import Delta
from zarr.codecs import BloscCodec, BytesCodec, GzipCodec

import bandwise as bw
from tests.synthetic import bands

NUMBERS = np.random.default_rng(0).integers(1, 9000, (9, 70, 90), dtype="i2")
CHUNKS = (4, 32, 48)
LAYOUTS = {
    "2, default": (2, {}),
    "2, zlib": (2, {"compressors": {"id": "zlib"}}),
    "2, raw": (2, {"compressors": None}),
    "2, Fortran": (2, {"order": "F"}),
    "2, filtered": (2, {"filters": [Delta("<i2")]}),
    "2, big-endian": (2, {"dtype": ">i2"}),
    "2, nested": (2, {"chunk_key_encoding": {"name": "v2", "separator": "/"}}),
    "3, default": (3, {}),
    "3, two": (3, {"compressors": [BloscCodec(), GzipCodec()]}),
    "3, big-endian": (3, {"serializer": BytesCodec(endian="big")}),
    "3, sharded": (3, {"shards": (8, 64, 96)}),
}


def write(path, version, options):
    """The first chunk holds only the fill value, so it has no file."""
    numbers, dims = NUMBERS.copy(), ["wavelength", "y", "x"]
    numbers[tuple(map(slice, CHUNKS))] = -9999
    wavelength = xr.Variable("wavelength", np.arange(500.0, 590, 10), {"units": "nm"})
    xr.Dataset(coords={"wavelength": wavelength}).to_zarr(
        path, zarr_format=version, consolidated=False
    )
    named = (
        {"attributes": {"_ARRAY_DIMENSIONS": dims}} if version == 2 else {"dimension_names": dims}
    )
    options = {"dtype": "i2", "chunks": CHUNKS, "fill_value": -9999} | named | options
    zarr.open_group(path).create_array("cube", shape=numbers.shape, **options)[:] = numbers
    return np.where(numbers == -9999, np.nan, numbers)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_what_zarr_wrote(tmp_path, layout):
    expected = write(tmp_path / "a.zarr", *LAYOUTS[layout])
    cube = bw.open(tmp_path / "a.zarr")
    np.testing.assert_array_equal(cube, expected)
    np.testing.assert_array_equal(cube[3:6, 30:35, 40:50], expected[3:6, 30:35, 40:50])
    between = cube.spectral.resample(bands((575, np.nan)))
    np.testing.assert_allclose(between[0], expected[7:].mean(axis=0), rtol=1e-6)


@pytest.mark.parametrize("layout", ["2, default", "2, zlib", "2, raw", "3, default", "3, two"])
@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_chunk_that_is_cut_short_is_an_error(tmp_path, layout, kept):
    write(tmp_path / "a.zarr", *LAYOUTS[layout])
    chunk = tmp_path / "a.zarr/cube" / ("1.1.0" if layout[0] == "2" else "c/1/1/0")
    chunk.write_bytes(chunk.read_bytes()[:kept])
    with pytest.raises(bw.BandwiseError, match="cut short"):
        bw.open(tmp_path / "a.zarr").load()
