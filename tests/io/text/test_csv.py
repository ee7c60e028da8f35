import csv

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import bandwise as bw
from bandwise.cube.coords import attach
from bandwise.io.text.csv_out import write_csv
from bandwise.sensors import GAUSSIAN, POINT, Table

PEAK = Table([650, 660, 680], [0, 1, 0])
SENSOR = bw.Sensor(
    [500.123456789, PEAK.centre_nm, 400],
    [10, np.nan, np.nan],
    responses=[GAUSSIAN, PEAK, POINT],
    ids=["001", "=red", "# 3"],
    name="camera",
)


def library(names=("oak", "soil"), dtype="float32"):
    values = np.random.default_rng(0).random((len(names), 3)).astype(dtype)
    values[:, 2] = np.nan
    attrs = {"quantity": "radiance", "units": "W m-2 sr-1 um-1"}
    return attach(
        xr.DataArray(values, dims=("spectrum", "band"), attrs=attrs), SENSOR
    ).assign_coords(
        spectrum=np.array(names, dtype=object),
        valid=("band", [True, True, False]),
        coverage=("band", [1, 0.9975, 0.25]),
        status=("band", ["copied", "resampled", "unavailable"]),
        noise_gain=("band", [1, 0.5, np.nan]),
        mismatch=("band", [0, 0.1, np.nan]),
        x=("spectrum", np.arange(len(names)) / 3, {"units": "m"}),
        pixel_valid=("spectrum", np.ones(len(names), bool)),
        time=np.datetime64("2024-06-01T10:00:00", "ns"),
    )


def reopened(cube, folder):
    write_csv(cube, folder / "c.csv")
    return bw.open(folder / "c.csv")


@pytest.mark.parametrize(
    "cube",
    [
        library(),
        library(dtype="float64").T,
        library()[0],
        library()[:, :1],
        library().rename(spectrum="plot").drop_vars("plot").rename("signal"),
        library(["valid", "fwhm_nm", "wavelength", "400", "400", ""]),
        library([f"plot {number}" for number in range(3000)]),
    ],
)
def test_a_cube_reopens_as_it_was(tmp_path, cube):
    again = reopened(cube, tmp_path)
    xr.testing.assert_identical(again, cube)
    assert again.dtype == cube.dtype
    assert bw.sensor(again) == bw.sensor(cube)


@given(st.lists(st.text() | st.sampled_from(["=1+1", " @a", "-2", "'b", "a;b"]), min_size=1))
def test_any_name_survives_and_none_is_a_formula(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("csv")
    assert reopened(library(names), folder).spectrum.values.tolist() == names
    with (folder / "c.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell.strip() for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_pandas_reads_it_with_no_options(tmp_path):
    write_csv(library(), tmp_path / "c.csv")
    frame = pd.read_csv(tmp_path / "c.csv")
    assert list(frame)[:6] == ["band", "wavelength_nm", "oak", "soil", "fwhm_nm", "valid"]
    np.testing.assert_array_equal(frame[["oak", "soil"]].T.astype("float32"), library())


def test_version_1_stays_readable(tmp_path):
    record = (
        '1|{"version":1,"attrs":{"units":"1"},"name":null,"dims":["band"],"dtype":"float32",'
        '"bands":1,"columns":4169082633,"coords":{}}|'
    ).replace('"', '""')
    (tmp_path / "c.csv").write_text(
        "band,wavelength_nm,value,fwhm_nm,valid,response,bandwise_csv\n"
        f'B4,665.0,0.25,30.0,True,assumed-gaussian:v1,"{record}"\n'
    )
    cube = bw.open(tmp_path / "c.csv")
    assert cube.values.tolist() == [0.25]
    assert bw.sensor(cube) == bw.Sensor.gaussian([665], 30, unit="nm", ids=["B4"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('version"":1', 'version"":2', "Upgrade"),
        ("oak,soil", "soil,oak", "moved"),
        ('bands"":3', 'bands"":4', "cut short"),
        ("float32", "V99999999", "edited"),
    ],
)
def test_an_altered_file_is_refused(tmp_path, old, new, message):
    path = tmp_path / "c.csv"
    write_csv(library(), path)
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(bw.BandwiseError, match=message):
        bw.open(path)


@pytest.mark.parametrize(
    "cube",
    [
        library().expand_dims(y=2),
        library().assign_coords(valid=(("spectrum", "band"), np.eye(2, 3, dtype=bool))),
    ],
)
def test_what_csv_cannot_hold_is_refused(tmp_path, cube):
    with pytest.raises(bw.BandwiseError, match="NetCDF"):
        write_csv(cube, tmp_path / "c.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_number_is_given_back_exactly(tmp_path, dtype):
    cube = library([f"plot {number}" for number in range(2000)], dtype)
    bits = np.random.default_rng(1).bytes(cube[:, :2].nbytes)
    cube.values[:, :2] = np.frombuffer(bits, dtype).reshape(-1, 2)
    cube.values[:4, 0] = 0.1, 0, np.inf, -np.inf
    np.testing.assert_array_equal(reopened(cube, tmp_path), cube)
    assert ",0.1,0.0,inf,-inf," in (tmp_path / "c.csv").read_text("utf-8")
