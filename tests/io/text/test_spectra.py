import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from tests.test_tables import workbook

NM = [400, 500, 600]
VALUES = [[0.1, 0.2, 0.3], [0.5, 0.4, 0.6]]
DOWN = "wavelength,oak,soil\n400,0.1,0.5\n500,0.2,0.4\n600,0.3,0.6\n"
ACROSS = "name,400,500,600\noak,0.1,0.2,0.3\nsoil,0.5,0.4,0.6\n"
SED = (
    "Instrument: PSR\nMeasurement: REFLECTANCE\nUnits: W/m^2/sr/nm\nChannels: 3\nData:\n"
    "Wvl\tRad. (Ref.)\tRad. (Target)\tReflect. %\n"
    "400.0\t2.0\t0.2\t10.0\n500.0\t2.0\t0.4\t20.0\n600.0\t2.0\t0.6\t30.0\n"
)
SIG = (
    "/*** Spectra Vista SIG Data ***/\nname= a.sig\nunits= Radiance, Radiance\ndata=\n"
    "990.0  2.0  0.2  10.00\n1010.0  2.0  0.4  20.00\n995.0  2.0  0.6  30.00\n"
)
ECOSTRESS = (
    "Name: Loam\nClass: Alfisol\nX Units: Wavelength (micrometers)\nY Units:Reflectance (percent)\n"
    "Number of X Values: 3\n\n14.0\t10.0\n0.5\t20.0\n0.4\t30.0\n"
)


@pytest.fixture
def read(tmp_path):
    def read(text, name="s.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return bw.open(tmp_path / name, **options)

    return read


LAYOUTS = {
    "down": DOWN,
    "down, unnamed": DOWN.replace("wavelength", ""),
    "down, with an index": ",wl,oak,soil\n0,400,.1,.5\n1,500,.2,.4\n2,600,.3,.6\n",
    "down, in µm": DOWN.replace("wavelength", "Wavelength (µm)").replace("00,", "e-1,"),
    "across": ACROSS,
    "across, turned": ACROSS.replace("name", "Wavelength"),
    "across, unnamed": ACROSS.replace("name", ""),
    "across, with units": ACROSS.replace("00", "00 nm"),
    "across, from R": ACROSS.replace("400,500,600", "X400,X500,X600"),
    "across, decimal commas": ACROSS.replace("00", "00.0").replace(",", ";").replace(".", ","),
    "tidy": "id,wl,v\noak,400,.1\nsoil,400,.5\noak,500,.2\nsoil,500,.4\noak,600,.3\nsoil,600,.6",
    "side by side": "wl,oak,wl,soil\n400,.1,400,.5\n500,.2,500,.4\n600,.3,600,.6\n",
    "blocks": "# oak\n400 .1\n500 .2\n600 .3\n# soil\n400 .5\n500 .4\n600 .6\n",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(read, text):
    cube = read(text)
    assert cube.dims == ("spectrum", "band")
    assert cube.spectrum.values.tolist() == ["oak", "soil"]
    assert_array_equal(cube, VALUES)
    assert_array_equal(cube.wavelength, NM)
    assert cube.fwhm.isnull().all()
    assert (cube.attrs["quantity"], cube.attrs["units"]) == ("unknown", "unknown")


def test_an_inferred_unit_is_recorded(read):
    assert "wavelengths are in nm" in read(DOWN).attrs["assumptions"]
    assert "assumptions" not in read(DOWN, wavelength_unit="nm").attrs


def test_other_columns_become_coordinates(read):
    cube = read("id,plot,x,valid,400,500\n7,007,1.5,yes,.1,.2\n8,012,2.5,no,.3,.4\n")
    assert cube.spectrum.values.tolist() == ["7", "8"]
    assert cube["plot"].values.tolist() == ["007", "012"]
    assert cube.x.values.tolist() == [1.5, 2.5]
    assert cube.valid_.values.tolist() == ["yes", "no"]


@pytest.mark.parametrize(
    "text",
    [
        "wl,Reflectance (%)\n400,10\n500,20\n600,30\n",
        "wl,oak\nnm,%\n400,10\n500,20\n600,30\n",
        "Reflectance in percent\nwl,oak\n400,10\n500,20\n600,30\n",
        "wl,oak (%)\n400,10%\n500,20%\n600,30%\n",
        "# units: %\nname,400,500,600\noak,10,20,30\n",
        "name,400,500,600\noak,10%,20%,30%\n",
        "wl,oak (fraction)\n400,.1\n500,.2\n600,.3\n",
    ],
)
def test_percent_becomes_a_fraction_once(read, text):
    cube = read(text)
    assert_allclose(cube, VALUES[:1])
    assert cube.attrs["units"] == "1"


@pytest.mark.parametrize(
    "text",
    [
        "wl,Spectralon 99%\n400,10\n500,20\n600,30\n",
        "Plots with 50% cover\nwl,oak\n400,10\n500,20\n600,30\n",
        "name,cover (%),400,500,600\noak,50,10,20,30\n",
    ],
)
def test_percent_is_not_guessed(read, text):
    cube = read(text)
    assert_array_equal(cube, [[10, 20, 30]])
    assert cube.attrs["units"] == "unknown"


def test_radiance_keeps_its_units(read):
    cube = read("wl,Radiance (W m-2 sr-1 um-1)\n400,10\n500,20\n")
    assert (cube.attrs["quantity"], cube.attrs["units"]) == ("radiance", "W m-2 sr-1 um-1")


def test_missing_values(read):
    cube = read("wl,a,b\n400,-9999,\n500,-1.23e34,NA\n600,0.5,0\n")
    assert_array_equal(cube, [[np.nan, np.nan, 0.5], [np.nan, np.nan, 0]])


@pytest.mark.parametrize(
    "text",
    [
        "wl,fwhm,good,oak\n400,10,1,.1\n500,11,0,.2\n600,12,1,.3\n",
        "name,400,500,600\nFWHM,10,11,12\nbbl,1,0,1\noak,.1,.2,.3\n",
    ],
)
def test_widths_and_flags(read, text):
    assert_array_equal(read(text).fwhm, [10, 11, 12])
    assert_array_equal(read(text), [[0.1, np.nan, 0.3]])
    assert_array_equal(read(text, masked=False), VALUES[:1])


@pytest.mark.parametrize(
    "text",
    [
        "name,c,a,b\noak,.3,.1,.2\nsoil,.6,.5,.4\n",
        "name,B1,B2,B3\noak,.1,.2,.3\nsoil,.5,.4,.6\n",
        "oak,soil\n.1,.5\n.2,.4\n.3,.6\n",
        DOWN,
        "wavelength,oak,soil\n1,.1,.5\n2,.2,.4\n3,.3,.6\n",
    ],
)
def test_a_sensor_gives_the_bands(read, text):
    sensor = bw.Sensor.gaussian(NM, 10, unit="nm", ids=["a", "b", "c"])
    cube = read(text, sensor=sensor)
    assert_array_equal(cube, VALUES)
    assert bw.sensor(cube) == sensor


def test_sheets_are_joined(tmp_path):
    oak, soil = ([["wl", "value"], *zip(NM, row, strict=True)] for row in VALUES)
    workbook(tmp_path / "s.xlsx", notes=[["Measured in June"]], oak=oak, soil=soil)
    cube = bw.open(tmp_path / "s.xlsx")
    assert cube.spectrum.values.tolist() == ["oak", "soil"]
    assert_array_equal(cube, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DOWN.replace("oak", "oak (%)"), "same quantity and unit"),
        (DOWN.replace("0.2", "20%"), "percent sign"),
        (DOWN.replace("500", ""), "line 3 has no number"),
        (DOWN.replace("wavelength", "wavelength (um)"), "cannot be right"),
        (ACROSS.replace("600", "ca. 600"), "among the wavelengths"),
        (ACROSS.replace("600", '"1,600"'), "thousands"),
        ("oak,0.3,0.4,0.5\nsoil,0.5,0.6,0.7\n", "no wavelengths"),
        ("name,B1,B2,B3\noak,.1,.2,.3\n", "sensor="),
        ("wl,fwhm\n400,10\n500,10\n", "holds no spectra"),
        ("wl,a,wl,b\n400,.1,410,.5\n500,.2,510,.4\n", "different wavelengths"),
        ("wl,a,b\n400,0,0\n410,1,0\n420,0,0\n430,0,1\n440,0,0\n", "responses"),
        (SED.rpartition("600")[0], "states 3 samples and holds 2"),
        (ECOSTRESS.replace("Values: 3", "Values: " + "9" * 5000), "holds 3"),
        (SIG[:-12], "cut short"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(bw.BandwiseError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "name", "nm"),
    [
        (SED, "a.sed", NM),
        (SED.replace(".0", ",0"), "a.sed", NM),
        (SIG, "a.sig", [990, 1010, 995]),
        (SIG.replace(".0", ",0"), "a.sig", [990, 1010, 995]),
        (ECOSTRESS, "a.txt", [14000, 500, 400]),
    ],
)
def test_instruments(read, text, name, nm):
    cube = read(text, name)
    assert_allclose(cube, VALUES[:1])
    assert_array_equal(cube.wavelength, nm)
    assert (cube.attrs["quantity"], cube.attrs["units"]) == ("surface_reflectance", "1")


def test_a_sed_without_reflectance_gives_the_target(read):
    cube = read("\n".join(line.rsplit("\t", 1)[0] for line in SED.split("\n")), "a.sed")
    assert_array_equal(cube, [[0.2, 0.4, 0.6]])
    assert (cube.attrs["quantity"], cube.attrs["units"]) == ("radiance", "W/m^2/sr/nm")


def test_an_asd_export_with_its_header(read):
    header = "\nText conversion of header file a.asd\n-----\n\0\0\nxmin = 350 xmax= 2500\n\n"
    cube = read(header + "Wavelength\ta.asd\n400\t .1 \n500\t .2 \n600\t .3 \n", "a.asd.txt")
    assert_array_equal(cube, VALUES[:1])


def test_usgs_bands_come_from_the_files_one_folder_up(read, tmp_path):
    (tmp_path / "Minerals").mkdir()
    record = " splib07a Record=9: Talc HS21    BECKb AREF\n 1.0e-001\n-1.23e+034\n 3.0e-001\n"
    with pytest.raises(bw.BandwiseError, match="splib07a_Wavelengths_BEC"):
        read(record, "Minerals/talc.txt")
    for name, values in {
        "Wavelengths_ASD_3": ".7 .8 .9",
        "Wavelengths_BECK_3": ".4 .5 .6",
        "Bandpass_(FWHM)_BECK_3": ".01 .01 .02",
    }.items():
        lines = [f" splib07a Record=1: {name}", *values.split()]
        (tmp_path / f"splib07a_{name}.txt").write_text("\n".join(lines))
    cube = read(record, "Minerals/talc.txt")
    assert cube.spectrum.item() == "Talc HS21"
    assert_array_equal(cube, [[0.1, np.nan, 0.3]])
    assert_array_equal([cube.wavelength, cube.fwhm], [NM, [10, 10, 20]])
    with pytest.raises(bw.BandwiseError, match="cut short"):
        read(record.removesuffix(" 3.0e-001\n"), "Minerals/talc.txt")


@pytest.mark.parametrize(
    ("pattern", "options", "nm_per_unit", "column", "scale"),
    [
        ("*.sig", {"skiprows": 31}, 1, 3, 100),
        ("*.sed", {"skiprows": 27}, 1, 3, 100),
        ("*.asd.txt", {"skiprows": 1, "delimiter": ";"}, 1, 1, 1),
        ("*.spectrum.txt", {"skiprows": 21}, 1000, 1, 100),
    ],
)
def test_real_field_spectra(real_data, pattern, options, nm_per_unit, column, scale):
    [path] = (real_data / "spectra/field-spectra").glob(pattern)
    expected, cube = np.loadtxt(path, **options), bw.open(path)
    assert_allclose(cube.wavelength, expected[:, 0] * nm_per_unit)
    assert_allclose(cube[0], expected[:, column] / scale)


@pytest.mark.parametrize("material", ["Asphalt", "Oak"])
def test_real_usgs_records(real_data, material):
    [path] = (real_data / "spectra/usgs-ascii").glob(f"*_{material}_*")
    expected, cube = np.loadtxt(path, skiprows=1), bw.open(path)
    assert_array_equal(cube[0], np.where(expected < -1e30, np.nan, expected))
    assert_allclose(cube.wavelength, np.arange(350, 2501), atol=1e-3)


def test_real_pixel_spectra(real_data):
    path = real_data / "scenes/emit/emit_click_data.csv"
    expected, cube = pd.read_csv(path), bw.open(path)
    assert_array_equal(cube, expected.iloc[:, 3:])
    assert_array_equal(cube.wavelength, expected.columns[3:].astype(float))
    assert_array_equal([cube.x, cube.y], [expected.x, expected.y])


def test_a_real_librarys_labels_point_to_its_spectra(real_data):
    with pytest.raises(bw.BandwiseError, match=r"library_berlin\.sli"):
        bw.open(real_data / "spectra/enmap-berlin/library_berlin.csv")


@pytest.mark.parametrize("names", ["Sample,Spectrum", "edge,centre", "min,max"])
def test_a_spectrum_may_be_named_like_a_band_column(read, names):
    cube = read(DOWN.replace("oak,soil", names))
    assert_array_equal(cube, VALUES)
    assert cube.fwhm.isnull().all()


def test_a_column_of_mostly_errors_is_not_dropped(read):
    with pytest.raises(bw.BandwiseError, match="line 3, column 'soil'"):
        read(DOWN.replace("0.4", "#REF!").replace("0.6", "#REF!"))


def test_a_row_of_totals_is_never_read_as_data(read):
    assert_array_equal(read(DOWN + "Total,0.6,1.5\n"), VALUES)
    with pytest.raises(bw.BandwiseError, match="line 4 may hold the totals"):
        read(ACROSS + "Total,0.6,0.6,0.9\n")


def test_a_tidy_spectrum_called_mean_keeps_its_last_row(read):
    rows = [f"{name},{nm},{nm / 1000}\n" for name in ("oak", "mean") for nm in NM]
    assert_array_equal(read("name,wavelength,value\n" + "".join(rows)), [[0.4, 0.5, 0.6]] * 2)


def test_a_tidy_tables_index_is_no_spectrum(read):
    frame = pd.DataFrame({"name": np.repeat(["oak", "soil"], 3), "wl": NM * 2})
    assert_array_equal(read(frame.assign(value=np.ravel(VALUES)).to_csv()), VALUES)


def test_sheets_with_other_attributes_can_be_saved(tmp_path):
    one, two = [["name", "cover", *NM], ["oak", "tree", *VALUES[0]]], [["name", "x", *NM]]
    workbook(tmp_path / "s.xlsx", one=one, two=[*two, ["soil", 2.5, *VALUES[1]]])
    cube = bw.open(bw.open(tmp_path / "s.xlsx").spectral.save(tmp_path / "s.nc"))
    assert cube.cover.values.tolist() == ["tree", ""]
    assert_array_equal(cube.x, [np.nan, 2.5])


@pytest.mark.parametrize("deleted", ["      -1.23e34", "*" * 15])
def test_usgs_version_6(read, deleted):
    rows = [(deleted, 0.9), (0.4, deleted), (0.5, 0.2), (0.6, 0.3)]
    text = (
        "USGS Digital Spectral Library splib06a\n\nline 7 title\nline 8 history\n"
        "line 9 to end:  3-columns of data:\n-----------\nTalc HS21.3B   W1R1Ba AREF\ncopy of 9\n"
    ) + "".join(f"{um:>15}{value:>15}       0.010000\n" for um, value in rows)
    cube = read(text, "talc.asc")
    assert cube.spectrum.item() == "Talc HS21.3B"
    assert_array_equal([cube.wavelength, cube[0]], [NM, [np.nan, 0.2, 0.3]])
    assert (cube.attrs["quantity"], cube.attrs["units"]) == ("surface_reflectance", "1")
    with pytest.raises(bw.BandwiseError, match="cut short"):
        read(text[:-20], "talc.asc")


def test_an_ascii_grid_is_no_table_of_spectra(read):
    with pytest.raises(bw.BandwiseError, match="grid"):
        read("ncols 3\nnrows 2\ncellsize 30\n400 410 420\n405 415 425\n", "heights.asc")
