import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import bandwise as bw
from bandwise.analysis import sensitivity
from tests.synthetic import SIGMA_PER_FWHM, bands, cube_of, random_cube, regular

SOURCE = regular(400, 1000, 5, 6)
TARGET = bands((550, 40), (700, 60))
RAMP = cube_of(SOURCE.centres_nm / 1000, SOURCE)


@pytest.mark.parametrize("target", [TARGET, bw.sensor("sentinel-2a").select(["B3", "B8"])])
@pytest.mark.parametrize(("vary", "sign"), [("target", 1), ("source", -1)])
def test_a_shift_on_a_ramp_changes_by_slope_times_shift(target, vary, sign):
    sweep = sensitivity(RAMP, target, shifts=[-0.002, 0.003] * bw.ureg.um, widths=1.2, vary=vary)
    assert sweep.case.values.tolist() == ["nominal", "shift -2 nm", "shift +3 nm", "width × 1.2"]
    assert_allclose(sweep.change.T, [sign * sweep.shift_nm / 1000] * 2, atol=1e-8)
    assert sweep.value.spectral.sensor == target


def test_a_width_on_a_parabola_changes_by_the_variance():
    parabola = cube_of((SOURCE.centres_nm - 600) ** 2, SOURCE)
    change = sensitivity(parabola, TARGET, widths=[1.5]).change[1]
    assert_allclose(change, (1.5**2 - 1) * (TARGET.fwhm_nm * SIGMA_PER_FWHM) ** 2, rtol=0.005)


def test_an_alternative_is_matched_by_id(no_compute):
    cube, ids = random_cube(SOURCE).chunk(y=2), ["B8", "B4"]
    with no_compute():
        sweep = sensitivity(cube, bw.sensor("S2A").select(ids), responses={"2B": "S2B"})
    assert_allclose(sweep.value.sel(case="2B"), cube.spectral.resample("S2B").sel(band=ids))


def test_cases_that_share_a_pass_are_as_if_resampled_alone():
    cube, reads = random_cube(SOURCE), []
    cube[30, 1, 1] = np.nan
    lazy = cube.chunk().data
    counted = cube.copy(data=lazy.map_blocks(lambda b: reads.append(1) or b, meta=lazy._meta))
    shifts = np.linspace(-20, 20, 70)
    sweep = sensitivity(counted, TARGET, shifts=shifts).value.compute()
    assert len(reads) == 1
    for case in 1, 60, 61, 70:
        moved = bands((550 + shifts[case - 1], 40), (700 + shifts[case - 1], 60))
        assert_allclose(sweep[case], cube.spectral.resample(moved), atol=1e-5)


def test_a_case_that_loses_bands_says_so():
    sweep = sensitivity(RAMP, TARGET, shifts=[300, 900])
    assert sweep.valid.values.tolist() == [[True, True], [True, False], [False, False]]
    assert (sweep.change.notnull() == sweep.valid).all()


def test_a_stack_keeps_its_flags_and_saves(tmp_path):
    dates = [RAMP, RAMP.spectral.mask(wavelengths=(530, 570))]
    stack = xr.concat(dates, "time", coords="different", compat="equals")
    sweep = sensitivity(stack, TARGET, shifts=[1, 900], vary="source")
    assert sweep.valid.sel(band="001").values.tolist() == [[True, False]] * 2 + [[False, False]]
    sweep.to_netcdf(tmp_path / "sweep.nc")
    assert_allclose(xr.load_dataset(tmp_path / "sweep.nc").change, sweep.change)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "alternatives"),
        ({"widths": [0]}, "above 0"),
        ({"widths": ["wide"]}, "above 0"),
        ({"shifts": [np.nan]}, "finite"),
        ({"shifts": np.linspace(-1, 1, 1001)}, "1,000"),
        ({"shifts": [1], "vary": "both"}, "'source' or 'target'"),
        ({"responses": {"other": "landsat-8"}}, "has no band 001"),
        ({"responses": {"nominal": TARGET}}, "different names"),
        ({"responses": ["landsat-8"]}, "names each alternative"),
    ],
)
def test_bad_alternatives_are_refused(arguments, message):
    with pytest.raises(bw.BandwiseError, match=message):
        sensitivity(RAMP, TARGET, **arguments)
