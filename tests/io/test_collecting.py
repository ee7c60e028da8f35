import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from tests.io.text.test_spectra import ACROSS, ECOSTRESS, NM, SED, SIG, VALUES

PERCENT = "wavelength (nm),Reflectance (%)\n400,10\n500,20\n600,30\n"
FRACTION = "wavelength (nm),Reflectance (fraction)\n400,.5\n500,.4\n600,.6\n"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return write


def test_a_folder_a_pattern_and_a_list_give_one_table(folder):
    others = {"README.txt": "Day 1", "._p2.sed": "\0", "p2.jpg": "", "old/p3.sed": SED}
    day = folder({"p10.sed": SED.replace("\t10.0", "\t90.0"), "p2.sed": SED, **others})
    table = bw.open(day)
    assert table.spectrum.values.tolist() == ["p2", "p10"]
    assert table.file.values.tolist() == ["p2.sed", "p10.sed"]
    assert_allclose(table, [[0.1, 0.2, 0.3], [0.9, 0.2, 0.3]])
    assert table.attrs == {"quantity": "surface_reflectance", "units": "1"}
    assert table.sel(wavelength=0.4 * bw.ureg.um, spectrum="p10") == 0.9
    xr.testing.assert_identical(bw.open(day / "*.sed"), table)
    xr.testing.assert_identical(bw.open(day / name for name in table.file.values), table)
    assert bw.open(day, chunks={"spectrum": 1}).chunks[0] == (1, 1)


def test_percent_and_fractions_are_joined_as_fractions(folder):
    table = bw.open(folder({"a.csv": PERCENT, "b.csv": FRACTION}))
    assert_allclose(table, VALUES)
    assert table.attrs["assumptions"] == "reflectance is surface reflectance"


def test_names_that_repeat_give_way_to_the_files(folder):
    top = folder({"a/1.txt": ECOSTRESS, "b/1.txt": ECOSTRESS.replace("Class", "Type")})
    table = bw.open(top / "**/*.txt")
    assert table.spectrum.values.tolist() == ["a/1", "b/1"]
    assert table.stated_name.values.tolist() == ["Loam", "Loam"]
    assert table["class"].values.tolist() == ["Alfisol", ""]
    tables = bw.open(folder({"may.csv": ACROSS, "june.csv": ACROSS}))
    assert tables.spectrum.values.tolist() == ["june/oak", "june/soil", "may/oak", "may/soil"]


def test_each_file_keeps_its_own_flags(folder):
    text = "wl,good,{}\n400,1,.1\n500,{},.2\n600,1,.3\n"
    day = folder({"a.csv": text.format("oak", 1), "b.csv": text.format("ash", 0)})
    table = bw.open(day, masked=False)
    assert_array_equal(table.valid, [[1, 1, 1], [1, 0, 1]])
    assert_array_equal(table, [VALUES[0]] * 2)
    assert_array_equal(bw.open([table.T, day / "b.csv"]).valid[:, 1], [1, 0, 0])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.sed": SED, "b.sig": SIG}, r"a\.sed has 3 bands, 400-600 nm, and b\.sig has"),
        ({"a.sed": SED, "b.sed": SED.replace("500.0", "501.0")}, "at 500 nm.*at 501 nm"),
        ({"a.csv": PERCENT, "b.csv": PERCENT.replace(" (%)", "")}, "'1'.*b.csv.*'unknown'"),
        ({"a.csv": PERCENT, "b.csv": PERCENT.replace("Ref", "TOA ref")}, "toa_reflectance"),
        ({"a.sed": SED, "b.sed": SED.rpartition("600")[0]}, r"b\.sed states 3 samples"),
        ({"a.sed": SED, "log.txt": "plot,weather\na,sunny\n"}, r"log\.txt.*leave a file out"),
        ({"a.csv": PERCENT, "scene.tif": ""}, "Name a file in it"),
        ({}, "Name a file in it"),
    ],
)
def test_what_is_not_one_table_is_refused(folder, files, message):
    with pytest.raises(bw.BandwiseError, match=message):
        bw.open(folder(files))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "0 files"),
        (7, "takes a path"),
        ([7], "takes a path"),
        ("no/such/*.sed", "No file matches"),
        ([bw.sample("scene.nc")], "dimensions"),
    ],
)
def test_what_is_no_list_of_spectra_is_refused(given, message):
    with pytest.raises(bw.BandwiseError, match=message):
        bw.open(given)


def test_two_instruments_are_joined_after_resampling(folder):
    def ramp(name, step):
        rows = (f"{nm},{nm / 1000}\n" for nm in range(400, 601, step))
        return f"wl,{name}\n{''.join(rows)}"

    day = folder({"a.csv": ramp("fine", 2), "b.csv": ramp("coarse", 5)})
    camera = bw.Sensor.gaussian([480, 520], 20, unit="nm")
    parts = [bw.open(day / name).spectral.resample(camera) for name in ("a.csv", "b.csv")]
    table = bw.open([parts[0], parts[1][0]])
    assert table.spectrum.values.tolist() == ["fine", "coarse"]
    assert_allclose(table, [[0.48, 0.52]] * 2)
    assert_array_equal(table.noise_gain, parts[1].noise_gain)
    xr.testing.assert_identical(bw.open(table.spectral.save(day / "both.csv")), table)


def test_each_cube_keeps_its_own_scale_and_mask(folder):
    plain = bw.open(folder({"a.csv": ACROSS}) / "a.csv")
    packed = (plain * 10).round().astype("i2").assign_attrs(plain.attrs, scale_factor=0.1)
    table = bw.open([plain, packed.assign_coords(pixel_valid=("spectrum", [True, False]))])
    assert_allclose(table, VALUES * 2, rtol=1e-6)
    assert table.pixel_valid.values.tolist() == [True, True, True, False]


def test_a_sensor_gives_every_file_its_bands(folder):
    day = folder({"a.csv": "oak\n.1\n.2\n.3\n", "b.csv": "soil\n.5\n.4\n.6\n"})
    assert_array_equal(bw.open(day, sensor=bw.Sensor.points(NM, unit="nm")), VALUES)


def test_a_real_usgs_folder(real_data):
    folder = real_data / "spectra/usgs-ascii"
    expected = np.array([np.loadtxt(p, skiprows=1) for p in sorted(folder.glob("*AREF.txt"))])
    assert_array_equal(bw.open(folder), np.where(expected < -1e30, np.nan, expected))
