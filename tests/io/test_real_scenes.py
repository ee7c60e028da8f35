"""Every real scene is read as another reader reads it, or refused with a way to mend it."""

import re

import h5py
import numpy as np
import pandas as pd
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from bandwise.io.stores.gdal import open_quietly
from tests.io.missions.products import untagged

REFUSED = {
    "*_MASK_*.nc": "Open the scene's reflectance or radiance, EMIT_L2A_RFL_001_2022",
    "*_crop.nc": "sensor_band_parameters is missing.* sensor=",
    "*-SPECTRAL_IMAGE_COG.tiff": r"134421Z-METADATA\.XML.* sensor=",
    "*-METADATA.XML": r"Put .*201930Z-SPECTRAL_IMAGE\.TIF beside it",
    "enmap-potsdam-labels/*": "no wavelengths.* sensor=",
    "gdal_no_info.tif": "no wavelengths.* sensor=",
    "*.aux.xml": "sidecar.* Open",
    "*.stac.json": "sidecar.* Open",
}


def other_reading(path):
    if path.suffix == ".csv":
        return pd.read_csv(path).drop(columns=["id", "x", "y"]).to_numpy()
    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return np.moveaxis(file["SJER/Reflectance/Reflectance_Data"], 2, 0) / 10000
    if path.suffix == ".hdr":
        [path] = [p for p in path.parent.glob(f"{path.stem}*") if p.stem == path.stem and p != path]
    with open_quietly(path) as dataset:
        scales = np.reshape(dataset.scales, (-1, 1, 1))
        return (dataset.read(masked=True) * scales).filled(np.nan)


def test_every_file(real_data):
    paths = [path for path in sorted((real_data / "scenes").rglob("*")) if path.is_file()]
    assert len(paths) > 40
    for path in paths:
        if errors := [error for pattern, error in REFUSED.items() if path.match(pattern)]:
            with pytest.raises(bw.BandwiseError, match=errors[0]):
                bw.open(path)
            continue
        cube = bw.open(path, masked=False)
        assert_allclose(cube, other_reading(path), rtol=1e-6, err_msg=path.name)
        if path.suffix not in {".csv", ".h5", ".hdr"}:
            with open_quietly(path) as dataset:
                stated = [float(dataset.tags(n).get("wavelength", "nan")) for n in dataset.indexes]
            if np.isfinite(stated).all():
                nm = np.multiply(stated, 1000 if stated[0] < 100 else 1)
                assert_allclose(cube.wavelength, nm, err_msg=path.name)


def test_a_file_without_wavelengths_opens_with_a_sensor(real_data):
    [emit] = (real_data / "scenes").glob("emit/*_crop.nc")
    cube = bw.open(emit, sensor=bw.Sensor.points([500, 600, 700], unit="nm"))
    with h5py.File(emit) as file:
        assert_array_equal(cube.transpose("y", "x", "band"), file["reflectance"])
    [enmap] = (real_data / "scenes").glob("enmap-cog*/*")
    cube = bw.open(enmap, sensor="enmap", masked=False)
    assert_allclose(cube, other_reading(enmap) / 10000, rtol=1e-6)


def test_neons_grid_and_bands(real_data):
    path = real_data / "scenes/neon/ex.h5"
    cube = bw.open(path)
    assert (cube.x[0], cube.y[0]) == (257000.5, 4111999.5)
    assert cube.spectral.plan("sentinel-2a").report.status["B10"] == "unavailable"
    assert rasterio.CRS.from_wkt(cube.spatial_ref.crs_wkt).to_epsg() == 32611
    with h5py.File(path) as file:
        assert_array_equal(
            cube.wavelength, file["SJER/Reflectance/Metadata/Spectral_Data/Wavelength"]
        )


def test_enmaps_own_xml_beside_an_image(real_data, tmp_path):
    [xml] = (real_data / "scenes/enmap-metadata").iterdir()
    text = xml.read_text()
    (tmp_path / xml.name).write_text(text)
    raw = np.arange(218 * 4, dtype="i2").reshape(218, 2, 2)
    untagged(tmp_path / xml.name.replace("METADATA.XML", "SPECTRAL_IMAGE.TIF"), raw)
    cube = bw.open(tmp_path)
    assert_allclose(cube, np.where(raw, raw / 10000, np.nan), rtol=1e-6)
    for values, tag in ((cube.wavelength, "wavelengthCenterOfBand"), (cube.fwhm, "FWHMOfBand")):
        assert_array_equal(values, np.array(re.findall(f"<{tag}>(.*?)<", text), float))
    vnir = bw.open(tmp_path, detector="vnir")
    assert [int(band) for band in cube.band.values if band not in vnir.band.values] == [
        *(79, 81, 83, 85, 88, 90, 92, 94)
    ]
    # The same bands, without the XML's list of which detector each is from.
    alone = bw.open(cube.spectral.save(tmp_path / "sorted.tif"), detector="vnir")
    assert_array_equal(alone.band, vnir.band)
