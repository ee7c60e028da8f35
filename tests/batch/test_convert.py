import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
import rasterio
import xarray as xr
from pyproj import Transformer

import bandwise as bw
from bandwise.batch.audit import read_audit
from bandwise.batch.engine import run_batch
from bandwise.batch.job import Result
from bandwise.cube import stored
from bandwise.cube.grid import Grid
from bandwise.io.saving import save
from bandwise.io.stores.raw import RawStore
from tests.batch.archive import (
    LEFT,
    SOURCE,
    TARGET,
    TOP,
    assert_holds,
    contents,
    expected,
    names,
    scene,
    statuses,
    write,
)
from tests.synthetic import bands, random_cube


@pytest.fixture
def one(tmp_path):
    return write(tmp_path / "in" / "a.tif")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("format", "name"),
    [
        *[(None, "a.tif"), ("cog", "a.tif"), ("netcdf", "a.nc")],
        *[("envi", "a.hdr"), ("zarr", "a.zarr")],
    ],
)
def test_each_format_is_written_once(one, out, format, name):
    assert bw.convert(one, TARGET, out, format=format).outputs == [out / name]
    assert_holds(out / name, expected())
    before = contents(out)
    assert statuses(bw.convert(one, TARGET, out, format=format)) == ["skipped"]
    assert contents(out) == before


def test_the_default_format_holds_the_input(tmp_path, out):
    stack = xr.concat([scene(0), scene(1)], "time")
    save(stack, tmp_path / "in" / "stack.nc")
    save(random_cube(SOURCE, (4,)).rename(y="spectrum"), tmp_path / "in" / "library.sli")
    latitude = (("y", "x"), np.ones((5, 7)))
    save(random_cube(SOURCE).assign_coords(latitude=latitude), tmp_path / "in" / "swath.nc")
    report = bw.convert(tmp_path / "in", TARGET, out)
    assert [path.name for path in report.outputs] == ["library.csv", "stack.nc", "swath.nc"]
    assert_holds(out / "stack.nc", [expected(0), expected(1)])
    assert read_audit(out / "library.csv")["pixels"]["kept"] == 4


def test_the_audit_record(tmp_path, out):
    cube = scene()
    cube[:, 0, :3] = np.nan
    cube[5:15, 1, 0] = np.nan
    path = save(cube, tmp_path / "a.hdr")
    bw.convert(path, TARGET, out, method="integrate", max_gap=25)
    record = read_audit(out / "a.tif")
    assert record == json.loads((out / "a.tif.audit.json").read_text(), parse_constant=pytest.fail)
    assert record["input"]["files"] == ["a.img", "a.hdr"]
    assert record["input"]["bytes"] == cube.nbytes + path.stat().st_size
    job = record["settings"]["job"]
    assert (job["method"], job["min_coverage"], job["max_gap_nm"]) == ("integrate", 0.995, 25)
    assert record["source"]["wavelength_nm"] == list(range(400, 901, 10))
    assert record["target"]["fwhm_nm"] == [40, 30, 90]
    assert [band["status"] for band in record["bands"]] == ["resampled"] * 2 + ["unavailable"]
    assert record["bands"][2]["coverage"] == 0
    assert "source" in record["bands"][2]["reason"]
    assert record["pixels"] == {"total": 120, "kept": 117, "complete": 116}
    assert "51 of the source's 51 bands are taken as Gaussian" in record["assumptions"]
    assert record["versions"]["numpy"] == np.__version__


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"format_version": 2}', "Upgrade bandwise"), ("[]", "not an audit"), ("{", "Cannot read")],
)
def test_a_record_that_cannot_be_read_is_refused_and_kept(one, out, text, message):
    bw.convert(one, TARGET, out)
    (out / "a.tif.audit.json").write_text(text)
    before = contents(out)
    with pytest.raises(bw.BandwiseError, match=message):
        read_audit(out / "a.tif")
    assert message in bw.convert(one, TARGET, out).failed[0].error
    assert contents(out) == before


@pytest.mark.parametrize(
    "change",
    [
        {"method": "linear"},
        {"min_coverage": 0.9},
        {"max_gap": 30},
        {"irradiance": "solar"},
        {"bands": ["002"]},
        {"compress": "deflate"},
        {"format": "cog"},
        {"scale": 1e-4},
        {"bbox": (LEFT, TOP - 60, LEFT + 60, TOP)},
        {"target": bands((500, 41), (700, 30), (1600, 90))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_option_is_redone(one, out, change):
    bw.convert(one, TARGET, out)
    for status in ("written", "skipped"):
        assert statuses(bw.convert(one, out_dir=out, **{"target": TARGET, **change})) == [status]
    assert names(out) == ["a.tif", "a.tif.audit.json"]


def test_a_changed_input_or_sidecar_is_redone(tmp_path, out):
    inputs = [write(tmp_path / name) for name in ("a.tif", "b.hdr", "c.zarr", "d.nc")]
    bw.convert(inputs, TARGET, out)
    write(inputs[0], seed=1)
    inputs[1].write_text(inputs[1].read_text() + "description = {edited}\n")
    next((inputs[2] / "spectra").glob("0*")).touch()
    assert statuses(bw.convert(inputs, TARGET, out)) == ["written"] * 3 + ["skipped"]
    assert_holds(out / "a.tif", expected(1))


def test_a_moved_archive_is_still_up_to_date(one, out, tmp_path):
    bw.convert(one.parent, TARGET, out)
    moved = one.parent.rename(tmp_path / "moved"), out.rename(tmp_path / "kept")
    assert statuses(bw.convert(moved[0], TARGET, moved[1])) == ["skipped"]


def test_a_deleted_output_is_redone(one, out):
    bw.convert(one, TARGET, out, format="envi")
    (out / "a.img").unlink()
    assert statuses(bw.convert(one, TARGET, out, format="envi")) == ["written"]


@pytest.mark.parametrize("ours", [True, False])
@pytest.mark.parametrize("dry_run", [True, False])
def test_a_foreign_or_edited_file_is_replaced_only_on_request(one, out, ours, dry_run):
    bw.convert(one, TARGET, out) if ours else out.mkdir()
    (out / "a.tif").write_text("mine")
    [failed] = bw.convert(one, TARGET, out, method="linear", dry_run=dry_run).failed
    assert "overwrite=True" in failed.error
    assert (out / "a.tif").read_text() == "mine"
    assert bw.convert(one, TARGET, out, overwrite=True).ok
    assert_holds(out / "a.tif", expected())


def test_a_bad_scene_stops_no_other(tmp_path, out):
    paths = [write(tmp_path / f"{name}.tif") for name in "abc"]
    paths[0].write_bytes(paths[0].read_bytes()[:-1000])
    with pytest.warns(bw.BandwiseWarning, match="2 of 4 scenes failed"):
        report = bw.convert([*paths, tmp_path / "absent.tif"], TARGET, out)
    assert statuses(report) == ["failed", "written", "written", "failed"]
    assert not report.ok
    assert "cut short" in report.failed[0].error
    assert names(out) == ["b.tif", "b.tif.audit.json", "c.tif", "c.tif.audit.json"]


def test_a_dry_run_reads_and_writes_nothing(one, out, no_compute):
    with no_compute():
        [planned] = bw.convert(one, TARGET, out, dry_run=True).scenes
    assert (planned.status, planned.output) == ("planned", out / "a.tif")
    assert not out.exists()


def test_scaled_integers_refuse_to_overflow(one, out):
    bw.convert(one, TARGET, out, scale=1e-4, offset=-0.1, dtype="uint16")
    with rasterio.open(out / "a.tif") as file:
        assert file.nodata == 65535
        np.testing.assert_allclose(file.read()[:2], (expected()[:2] + 0.1) * 1e4, atol=0.501)
    before = contents(out)
    assert "int16 holds" in bw.convert(one, TARGET, out, scale=1e-6).failed[0].error
    assert contents(out) == before


@pytest.mark.parametrize("name", ["a.tif", "a.nc", "a.bil"])
@pytest.mark.parametrize("format", ["geotiff", "zarr"])
def test_a_box_across_chunks_and_masks(tmp_path, out, monkeypatch, name, format):
    monkeypatch.setattr(stored, "CHUNK_BYTES", 4 * 51 * 10 * 3)
    clear = np.arange(120).reshape(12, 10) % 7 > 0
    path = save(scene().assign_coords(pixel_valid=(("y", "x"), clear)), tmp_path / name)
    box = LEFT + 60, TOP - 295, LEFT + 9000, TOP - 40
    [output] = bw.convert(path, TARGET, out, bbox=box, format=format).outputs
    assert_holds(output, np.where(clear, expected(), np.nan)[:, 1:10, 2:])
    corner = bw.open(output)[0, 0, 0]
    assert (corner.x, corner.y) == (LEFT + 75, TOP - 45)


def test_a_box_reads_only_its_pixels_of_the_needed_bands(tmp_path, out, monkeypatch):
    reads, read = [], RawStore.read
    monkeypatch.setattr(RawStore, "read", lambda *given: reads.append(given[1:]) or read(*given))
    bw.convert(write(tmp_path / "a.hdr"), TARGET, out, bbox=(LEFT, TOP - 90, LEFT + 60, TOP - 30))
    [(window, wanted)] = reads
    assert window[1:] == (slice(1, 3), slice(0, 2))
    assert not wanted[SOURCE.centres_nm > 800].any()


def test_a_box_in_degrees(one, out):
    to_degrees = Transformer.from_crs(32633, 4326, always_xy=True).transform
    box = (*to_degrees(LEFT + 45, TOP - 105), *to_degrees(LEFT + 135, TOP - 45))
    assert "misses this scene" in bw.convert(one, TARGET, out, bbox=box).failed[0].error
    bw.convert(one, TARGET, out, bbox=box, bbox_crs="EPSG:4326")
    assert_holds(out / "a.tif", expected()[:, 1:4, 1:5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "png"}, "no format"),
        ({"format": "envi", "compress": "deflate"}, "no compression"),
        ({"scale": 0}, "above 0"),
        ({"dtype": "uint16"}, "Give scale"),
        ({"bbox": (2, 0, 1, 1)}, "in that order"),
        ({"bbox": (0, 0, 1, 1), "bbox_crs": "here"}, "not a CRS"),
        ({"bands": ["B99"]}, "no band"),
        ({"quantity": "radiance", "units": "%"}, "not a unit of radiance"),
        ({"workers": 0}, "1 or more"),
        ({"detector": "left"}, "no detector"),
        ({"harmonize": True, "method": "linear"}, "own weights"),
    ],
)
def test_a_bad_option_is_refused_before_any_scene(one, out, options, message):
    with pytest.raises(bw.BandwiseError, match=message):
        bw.convert(one, TARGET, out, **options)


def test_harmonizing_predicts_what_resampling_refuses(tmp_path, out):
    sentinel = bw.open(bw.sample())[:, 60:64, 60:64].spectral.resample("sentinel-2a")
    path = save(sentinel, tmp_path / "a.tif")
    assert "Harmonizer" in bw.convert(path, "landsat-8", out).failed[0].error
    bw.convert(path, "landsat-8", out, bands=["B4", "B5"], harmonize=True)
    direct = bw.open(bw.sample())[:, 60:64, 60:64].spectral.resample("landsat-8")
    np.testing.assert_allclose(bw.open(out / "a.tif"), direct.sel(band=["B4", "B5"]), atol=0.005)
    assert {band["status"] for band in read_audit(out / "a.tif")["bands"]} == {"imputed"}


def test_progress_counts_scenes_and_bytes(tmp_path, out):
    paths, seen = [write(tmp_path / f"{name}.tif") for name in "ab"], []
    bw.convert(paths, TARGET, out, workers=1, progress=seen.append)
    size = sum(path.stat().st_size for path in paths)
    assert (seen[0], seen[-1]) == ((0, 2, 0, size), (2, 2, size, size))
    assert seen == sorted(seen)


@dataclass
class Brighten:
    factor: float

    @property
    def settings(self):
        return {"factor": self.factor}

    def __call__(self, cube):
        return Result((cube * self.factor).chunk(band=20), {"steps": ["brighten"]})


def test_any_job_runs_on_the_engine(one, out):
    runs = [statuses(run_batch(one, Brighten(factor), out)) for factor in (2, 2, 3)]
    assert runs == [["written"], ["skipped"], ["written"]]
    assert_holds(out / "a.tif", scene() * 3)
    record = read_audit(out / "a.tif")
    assert (record["details"], record["pixels"]["total"]) == ({"steps": ["brighten"]}, 120)


def test_importing_loads_no_heavy_library():
    code = "import sys, bandwise.batch.convert; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"rasterio", "h5py", "netCDF4", "numba", "distributed"}.isdisjoint(loaded)


@pytest.mark.parametrize("key", ["source", "target", "bands"])
def test_a_damaged_record_stops_no_other_scene(tmp_path, out, key):
    paths = [write(tmp_path / f"{name}.tif") for name in "ab"]
    bw.convert(paths, TARGET, out)
    file = out / "a.tif.audit.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {key: [1] if key == "bands" else {}}))
    report = bw.convert(paths, TARGET, out)
    assert statuses(report) == ["failed", "skipped"]
    assert "has been edited" in report.failed[0].error


@pytest.mark.parametrize("box", [(-180, -90, 180, 90), (-170, 0, 60, 80), (-30, -60, 120, 75)])
def test_a_box_far_larger_than_the_scenes_projection_holds_all_of_it(one, out, box):
    report = bw.convert(one, TARGET, out, bbox=box, bbox_crs="EPSG:4326")
    assert report.ok, report
    assert_holds(out / "a.tif", expected())


def test_a_wide_box_cuts_at_its_own_edge(one, out):
    _, north = Transformer.from_crs(32633, 4326, always_xy=True).transform(LEFT + 150, TOP - 135)
    bw.convert(one, TARGET, out, bbox=(-10, 40, 30, north), bbox_crs="EPSG:4326")
    assert_holds(out / "a.tif", expected()[:, 4:])


def test_a_box_on_one_side_of_the_antimeridian(tmp_path, out):
    to_map = Transformer.from_crs(4326, 32660, always_xy=True)
    x, y = to_map.transform(180, 0.5)
    grid = Grid((x - 165, 30, 0, y, 0, -30), rasterio.CRS.from_epsg(32660).to_wkt())
    path = save(scene().assign_coords(grid.coords(12, 10)), tmp_path / "a.tif")
    for west, east, columns in (170, 180, np.s_[:6]), (-180, 0, np.s_[5:]), (-180, 180, np.s_[:]):
        bw.convert(path, TARGET, out, bbox=(west, 0, east, 1), bbox_crs="EPSG:4326")
        assert_holds(out / "a.tif", expected()[..., columns])


def test_a_wavelength_unit_may_be_pints(one, out):
    assert bw.convert(one, TARGET, out, wavelength_unit=bw.ureg.nm).ok
