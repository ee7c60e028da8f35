"""What ``sensor=`` does, alike for scenes and tables."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import bandwise as bw
from bandwise.io.targets import sensor_and_valid
from tests.io.cubes import RAW, write_envi, write_tiff

VISIBLE = bw.sensor("S2A").select(["B2", "B3", "B4"])
FLAGGED = "centre,fwhm,good\n500,10,1\n600,10,0\n700,10,1\n"


def text(folder, content, name="spectra.csv"):
    (folder / name).write_text(content)
    return folder / name


def named(folder, *names):
    return write_tiff(folder / "a.tif", RAW, lambda file: setattr(file, "descriptions", names))


def saved(folder):
    return bw.open(FILES["down"](folder)).spectral.save(folder / "ours.csv")


FILES = {
    "scene": write_envi,
    "bare scene": lambda folder: write_envi(folder, "wavelength = {}"),
    "down": lambda folder: text(folder, "wavelength,oak\n500,.1\n600,.2\n700,.3\n"),
    "across": lambda folder: text(folder, "name,500,600,700\noak,.1,.2,.3\n"),
    "bare table": lambda folder: text(folder, "oak\n.1\n.2\n.3\n"),
    "ours": saved,
}


@pytest.mark.parametrize("kind", FILES)
def test_a_band_tables_flags_and_widths_reach_the_cube(tmp_path, kind):
    path, table = FILES[kind](tmp_path), text(tmp_path, FLAGGED, "bands.csv")
    for sensor in (table, sensor_and_valid(table)):
        cube = bw.open(path, sensor=sensor)
        assert_array_equal(cube.valid, [True, False, True])
        assert_array_equal(cube.fwhm, 10)
        assert cube.isel(band=1).isnull().all() and cube.isel(band=[0, 2]).notnull().all()
    assert bw.open(path, sensor=table, masked=False).notnull().all()


def test_a_files_own_flags_and_widths_are_kept(tmp_path):
    table = text(tmp_path, "wavelength,good\n500,1\n600,0\n700,1\n", "bands.csv")
    scene = write_envi(tmp_path, "bbl = {0, 1, 1}\nfwhm = {5, 5, 5}")
    spectra = text(tmp_path, "wavelength,fwhm,oak,good\n500,5,.1,0\n600,5,.2,1\n700,5,.3,1\n")
    for path in (scene, spectra):
        cube = bw.open(path, sensor=table)
        assert_array_equal(cube.valid, [False, False, True])
        assert_array_equal(cube.fwhm, 5)


@pytest.mark.parametrize("kind", ["scene", "down", "across", "ours"])
def test_other_wavelengths_never_displace_a_files_own(tmp_path, kind):
    table = text(tmp_path, "centre,fwhm,good\n700,10,0\n600,10,1\n500,10,1\n", "bands.csv")
    with pytest.warns(bw.BandwiseWarning, match="its own bands") as caught:
        cube = bw.open(FILES[kind](tmp_path), sensor=table)
    assert_array_equal(cube.wavelength, [500, 600, 700])
    assert cube.valid.all()
    assert [w.filename for w in caught if issubclass(w.category, bw.BandwiseWarning)] == [__file__]


@pytest.mark.parametrize("sensor", [VISIBLE, "S2A"])
@pytest.mark.parametrize("names", ["B4,B3,B2", "b04,b03,b02", "SR_B4,SR_B3,SR_B2"])
def test_bands_are_matched_by_name(tmp_path, sensor, names):
    scene = bw.open(named(tmp_path, *names.split(",")), sensor=sensor)
    assert_array_equal(scene.sel(band="B4"), RAW[0])
    assert scene.sel(band="B4").wavelength == VISIBLE["B4"].centre_nm
    down = "band,oak\n{},.4\n{},.3\n{},.2\n".format(*names.split(","))
    for content in (f"name,{names}\noak,.4,.3,.2\n", down):
        table = bw.open(text(tmp_path, content), sensor=sensor)
        assert_array_equal(table.sel(band=["B2", "B3", "B4"]), [[0.2, 0.3, 0.4]])


def test_names_that_contradict_the_sensor_are_refused(tmp_path):
    for path in (named(tmp_path, "B4", "B5", "B6"), text(tmp_path, "n,B4,B5,B6\noak,.4,.5,.6\n")):
        with pytest.raises(bw.BandwiseError, match="names its bands B4, B5, B6"):
            bw.open(path, sensor=VISIBLE)


def test_names_that_only_count_say_nothing(tmp_path):
    path = named(tmp_path, "B1", "B2", "B3")
    assert bw.open(path, sensor=VISIBLE).spectral.sensor == VISIBLE
    with pytest.raises(bw.BandwiseError, match="3 bands, but the sensor has 13"):
        bw.open(path, sensor="S2A")


def test_flags_follow_bands_that_are_matched_by_name(tmp_path):
    table = text(tmp_path, "band,centre,fwhm,bad\nb,480,9,1\ng,560,9,0\nr,660,9,0\nn,800,9,0\n")
    cube = bw.open(named(tmp_path, "r", "g", "b"), sensor=table)
    assert_array_equal(cube.wavelength, [660, 560, 480])
    assert_array_equal(np.isnan(cube.values).all(axis=(1, 2)), [False, False, True])


def test_names_tell_apart_bands_with_one_centre(tmp_path):
    sensor = bw.Sensor.gaussian([620, 620, 700], [10, 40, 10], unit="nm", ids=["a", "b", "c"])
    assert_array_equal(bw.open(named(tmp_path, "b", "a", "c"), sensor=sensor).fwhm, [40, 10, 10])
