import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bandwise as bw
from bandwise.cube.stored import stored_behind
from tests.io.cubes import write_envi, write_tiff
from tests.io.missions import products

VNIR, SWIR = np.arange(817.0, 978, 8), np.arange(943.0, 1200, 10)
CENTRES = np.concatenate([VNIR, SWIR])
LEVELS = np.repeat([1000, 1030], [VNIR.size, SWIR.size])
KEPT = {"vnir": [*VNIR, *SWIR[SWIR > 977]], "swir": [*VNIR[VNIR < 943], *SWIR]}
ORDERS = {
    "by detector": np.arange(CENTRES.size),
    "descending": np.arange(CENTRES.size)[::-1],
    "sorted": np.argsort(CENTRES),
}


def envi(folder, centres, widths, levels=None, extra="", interleave="bsq"):
    levels = np.ones(len(centres)) if levels is None else levels
    raw = np.broadcast_to(products.each_band(levels), (len(centres), 3, 4)).astype("i2")
    lists = {"wavelength": centres, "fwhm": widths, "data gain values": np.divide(centres, 1e3)}
    text = "".join(f"{key} = {{{', '.join(map(str, v))}}}\n" for key, v in lists.items())
    return write_envi(folder, f"wavelength units = nm\n{text}{extra}", raw, interleave)


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("detector", KEPT)
def test_either_detector_can_be_kept(tmp_path, detector, order, interleave):
    centres, levels = CENTRES[ORDERS[order]], LEVELS[ORDERS[order]]
    path = envi(tmp_path, centres, np.where(levels == 1000, 7.5, 9.5), levels, "", interleave)
    both, cube = bw.open(path), bw.open(path, detector=detector.upper())
    assert both.sizes["band"] == CENTRES.size == bw.open(path, detector="both").sizes["band"]
    assert sorted(cube.wavelength.values) == KEPT[detector]
    assert_array_equal(cube, both.sel(band=cube.band.values))
    assert stored_behind(cube.data) and cube.attrs["detector"] == detector
    assert ("spacing" in cube.attrs["assumptions"]) == (order == "sorted")
    # The bands are narrower than their spacing, so flags between them would leave holes.
    result = cube.spectral.resample(bw.Sensor.gaussian([960], 8, unit="nm"))
    assert_allclose(result, 0.96 * {"vnir": 1000, "swir": 1030}[detector], rtol=2e-3)


def test_a_geotiff_a_table_and_a_mission(tmp_path):
    def describe(dataset):
        dataset.descriptions = [f"{centre} nm" for centre in CENTRES]

    tiff = write_tiff(tmp_path / "a.tif", np.ones((CENTRES.size, 2, 2), "i2"), describe)
    table = tmp_path / "a.csv"
    table.write_text("wavelength_nm,leaf\n" + "".join(f"{centre},0.5\n" for centre in CENTRES))
    for path in (tiff, table):
        assert bw.open(path, detector="swir").wavelength.values.tolist() == KEPT["swir"]
    made = products.prisma(tmp_path)
    assert_allclose(bw.open(made.path, detector="vnir"), made.values[[0, 1, 2, 3, 6, 7]], 1e-6)


def test_without_an_overlap_nothing_changes(tmp_path):
    for centres in (VNIR, [*VNIR, 1400, 1408], bw.sensor("S2A").centres_nm, [*SWIR[5:], *VNIR]):
        cube = bw.open(envi(tmp_path, centres, np.full(len(centres), 9)), detector="swir")
        assert cube.sizes["band"] == len(centres) and "detector" not in cube.attrs


def test_what_cannot_be_told_apart_is_refused(tmp_path):
    centres = [*range(400, 500, 10), *range(500, 600, 2)]
    path = envi(tmp_path, centres, np.full(len(centres), 9))
    with pytest.raises(bw.BandwiseError, match="does not tell which detector"):
        bw.open(path, detector="vnir")
    with pytest.raises(bw.BandwiseError, match="'vnir', 'swir' or 'both'"):
        bw.open(path, detector="nir")


@pytest.mark.parametrize("detector", KEPT)
@pytest.mark.parametrize("name", ["enmap", "prisma", "hyperion"])
def test_real_band_tables(tmp_path, real_data, name, detector):
    table = np.loadtxt(real_data / f"bands/{name}.csv", delimiter=",", skiprows=1)
    kept = []
    for centres, widths, good in (table.T, table[np.argsort(table[:, 0])].T)[
        : 2 - (name[0] == "h")
    ]:
        flags = f"bbl = {{{', '.join(map(str, good))}}}"
        cube = bw.open(envi(tmp_path, centres, widths, extra=flags), detector=detector)
        kept.append(np.sort(cube.wavelength.values))
        assert (np.diff(cube.wavelength) > 0).all() and cube.sizes["band"] < len(table)
        assert cube.spectral.resample(bw.Sensor.gaussian([940], 40, unit="nm")).coverage > 0.999
    assert_array_equal(kept[0], kept[-1])


@pytest.mark.parametrize("name", ["enmap", "prisma"])
def test_the_catalogue_does_not_guess_the_order_of_an_overlap(tmp_path, name):
    sensor = bw.sensor(name)
    by_wavelength = np.sort(sensor.centres_nm)
    ramp = np.broadcast_to(by_wavelength[:, None, None], (len(sensor), 2, 2)).astype("f4")
    path = write_tiff(tmp_path / "a.tif", ramp, lambda dataset: None)
    cube = bw.open(path, sensor=name)
    flagged = cube.wavelength[~cube.valid]
    assert flagged.size and flagged.min() > 890 and flagged.max() < 1000
    assert_allclose(cube[:, 0, 0], cube.wavelength.where(cube.valid), rtol=1e-6)
    assert "order" in cube.attrs["assumptions"]
    own_table = bw.Sensor.gaussian(by_wavelength, 10, unit="nm")
    assert bw.open(path, sensor=own_table).valid.all()
