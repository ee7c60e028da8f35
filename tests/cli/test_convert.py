import json
import subprocess
import sys

import numba
import numpy as np
import pytest

import bandwise as bw
from bandwise.batch.report import Progress
from bandwise.cli.progress import progress_bar
from tests.batch.archive import LEFT, TABLE, TARGET, TOP, expected, scene, write
from tests.command import bandwise
from tests.synthetic import bands, random_cube


@pytest.fixture
def convert(tmp_path):
    (tmp_path / "bands.csv").write_text(TABLE)
    return lambda *more: bandwise(
        "convert", "--to", tmp_path / "bands.csv", "-o", tmp_path / "out", *more
    )


def test_the_sample_scene_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, rerun = (
        bandwise("convert", bw.sample(), "--to", "sentinel-2a", "-o", "out") for _ in range(2)
    )
    assert (first.status, first.out.splitlines()[-1]) == (0, "1 written.")
    [line] = [line for line in first.out.splitlines() if "unavailable" in line]
    assert line.startswith("B10") and "no valid band between" in line
    assert " \n" not in first.out
    assert (rerun.status, rerun.err) == (0, "")
    assert rerun.out.splitlines() == [
        "status   bands     quantity             units  seconds  file",
        "skipped  12 of 13  surface_reflectance  1         0.00  out/scene.tif",
        "1 skipped.",
    ]


def test_several_plans_show_only_what_needs_explaining(convert, tmp_path):
    short = scene()[:20].spectral.save(tmp_path / "x" / "a.tif")
    run = convert(short, write(tmp_path / "y" / "a.tif"))
    assert (
        "  2 unavailable, 1 resampled\n  red, swir unavailable: the source ends at 590" in run.out
    )
    assert f"x_a.tif (from {short})" in run.out


def test_an_error_names_its_file_once_and_is_not_repeated(convert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        (tmp_path / f"{name}.tif").write_text("no scene")
    assert convert("?.tif", "gone.tif").err.splitlines() == [
        "error: a.tif does not begin as a .tif file does. Copy or download it again. The same for "
        "2 more.",
        "error: There is no file gone.tif. Check the path.",
    ]


def test_a_name_that_is_not_utf8_is_printed(convert, tmp_path):
    assert "caf\ufffd.tif" in convert(tmp_path / "caf\udce9.tif").err


def test_a_message_names_only_flags_that_its_command_has(convert, tmp_path):
    broad = random_cube(bands((450, 60), (600, 60), (800, 60))).spectral.save(tmp_path / "a.tif")
    assert "with --harmonize, or pass --max-gap to" in convert(broad).err
    assert "Harmonizer, or pass --max-gap to" in bandwise("plan", broad, "emit").err
    run = bandwise("run", "to-sentinel-2", broad, "-o", tmp_path / "out")
    assert "a harmonize step, or pass max_gap to" in run.err


def test_compiling_is_announced_once_and_only_if_it_happens(capsys):
    for compiles in (2, 0):
        with progress_bar(computes=True) as show:
            show(Progress(0, 1, 0, 100))
            assert [numba.njit(lambda: 1)() for _ in range(compiles)] == [1] * compiles
        assert capsys.readouterr().err.count("Compiling") == min(compiles, 1)


def test_the_command_loads_only_what_it_needs(tmp_path):
    code = "import sys, bandwise_command as c; c.main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, "convert", write(tmp_path / "a.tif"), "--to", "emit"]
    for unused in {"distributed", "sklearn"}, {"numba", "rasterio"}:
        printed = subprocess.check_output([*command, "-o", tmp_path / "out"], text=True)
        assert unused.isdisjoint(printed.split())


def test_each_plan_is_shown_once_and_a_failure_is_named(convert, tmp_path):
    paths = [write(tmp_path / f"[red]{seed}.tif", seed) for seed in range(3)]
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "[red]2.tif").touch()
    run = convert(*paths)
    assert run.status == 1
    assert run.out.count("unavailable") == 1
    assert "[red]0.tif and 1 more" in run.out
    assert "pass --overwrite." in run.err


def test_flags_reach_the_output(convert, tmp_path):
    run = convert(
        write(tmp_path / "a.tif"),
        *("--bands", "red, green", "--method", "linear", "--format", "NetCDF", "-j", 1),
        *("--compress", "deflate", "--scale", 0.001, "--offset", -0.5, "--json"),
        *("--bbox", LEFT, TOP - 60, LEFT + 90, TOP),
    )
    report = json.loads(run.out)
    assert [band["band"] for band in report["plans"][0]["bands"]] == ["red", "green"]
    values = expected(target=TARGET, method="linear")[[1, 0], :2, :3]
    np.testing.assert_allclose(bw.open(report["scenes"][0]["output"]), values, atol=0.000501)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dtype", "uint16"], "Give --scale too"),
        (["--scheduler", "nonsense://127.0.0.1"], "No dask scheduler"),
        (["--quality", "cloud"], "cloud"),
    ],
)
def test_a_bad_flag_is_explained(convert, tmp_path, flags, message):
    if "--scheduler" in flags:
        pytest.importorskip("distributed")
    run = convert(write(tmp_path / "a.tif"), *flags)
    assert run.status == 1
    assert message in run.err


def test_real_scenes_convert_to_sentinel_2a(real_data, tmp_path):
    scenes = real_data / "scenes"
    inputs = ["enmap-potsdam", "emit/*_unmix_ex.hdr", "aviris-ng", "aviris-classic"]
    run = bandwise(
        "convert", *(scenes / name for name in inputs), "--to", "S2A", "-o", tmp_path, "--json"
    )
    done = json.loads(run.out)["scenes"]
    assert (run.status, len(done)) == (0, 9)
    for each in done:
        source, made = bw.open(each["input"]), bw.open(each["output"])
        assert made.band[~made.valid].values.tolist() == ["B10"]
        # A broad band is close to the plain mean of the source bands within it.
        mean = source.where(abs(source.wavelength - 1613.7) < 45).mean("band")
        np.testing.assert_allclose(made.sel(band="B11"), mean, atol=0.03 * float(mean.max()))


def test_declared_units_reach_the_output_of_each_scene_that_they_fit(convert, tmp_path):
    for name, cube in {
        "a": scene() * 1e4,
        "b": scene(),
        "c": scene().spectral.declare("surface_reflectance", "1"),
    }.items():
        cube.spectral.save(tmp_path / "in" / f"{name}.tif")
    said = "--quantity", "surface_reflectance", "--units", "x10000", "--json"
    a, b, c = json.loads(convert(tmp_path / "in", *said).out)["scenes"]
    assert (a["quantity"], a["units"]) == ("surface_reflectance", "0.0001")
    np.testing.assert_allclose(bw.open(a["output"]).spectral.to("1"), expected(), 1e-5)
    assert "would fit a fraction" in b["error"]
    assert "units is 1" in c["error"]


def test_a_sensor_that_is_not_used_is_reported(convert):
    done = convert(bw.sample(), "--sensor", "enmap")
    assert done.status == 0
    assert "warning: scene.tif states its own bands" in done.err and "--sensor is not" in done.err
