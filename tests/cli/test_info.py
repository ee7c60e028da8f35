import numpy as np

import bandwise as bw
from tests.command import bandwise
from tests.synthetic import random_cube, regular


def test_info_describes_the_sample_scene():
    result = bandwise("info", bw.sample())
    assert result.status == 0
    for fact in "285 bands", "y 128, x 128", "surface_reflectance", "UTM", "imulated":
        assert fact in result.out


def test_info_lists_invalid_ranges_and_keeps_text_as_text(tmp_path):
    cube = random_cube(regular(500, 600)).spectral.mask(bands=["002", "003", "011"])
    path = cube.assign_attrs(title="[bold]x\x1b[2J").spectral.save(tmp_path / "[red]a.nc")
    out = bandwise("info", path).out
    assert "3, at 510-520, 600 nm" in out
    assert "[red]a.nc" in out and "[bold]x" in out and "\x1b" not in out


def test_sensors_lists_the_catalogue_and_one_sensor():
    listed = [line.split()[0] for line in bandwise("sensors").out.splitlines()[1:]]
    assert listed == bw.sensors()
    out = bandwise("sensors", "S2A").out
    [row] = [line.split() for line in out.splitlines() if line.startswith("B8A")]
    assert "ESA" in out and np.isclose(float(row[1]), 864.7, atol=0.05)


def test_bad_input_is_a_message_and_a_failure(tmp_path):
    for arguments, cause in [
        (("sensors", "sentinal-2a"), "Did you mean sentinel-2a"),
        (("info", tmp_path / "absent.tif"), "There is no file"),
    ]:
        result = bandwise(*arguments)
        assert result.status == 1
        assert cause in result.err and "Traceback" not in result.err
