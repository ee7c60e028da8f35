"""Pipelines in YAML, on the batch engine and on the command line."""

import json
import shutil
import sys
from functools import partial, update_wrapper
from pathlib import Path

import numpy as np
import pytest

import bandwise as bw
from bandwise.batch.audit import read_audit
from bandwise.pipelines import Pipeline
from bandwise.pipelines.fingerprint import fingerprint
from bandwise.resources import MANIFESTS
from tests.batch.archive import statuses
from tests.command import bandwise
from tests.io.missions import products
from tests.pipelines.scenes import FRACTION, placed, reflectance
from tests.synthetic import bands

pytestmark = pytest.mark.filterwarnings("ignore::bandwise.BandwiseWarning")

EXAMPLES = sorted((MANIFESTS / "pipelines").glob("*.yaml"))
TAKES = "takes: {quantity: surface_reflectance, units: 1}"
FUNCTIONS = """
from os import system
GAIN = 2
def _gain():
    return GAIN
def brighten(cube, plus=0):
    return cube * _gain() + plus
"""


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return bw.open(placed(reflectance()).spectral.save("scene.tif"))


def written(*steps, path="p.yaml", version=1):
    lines = [f"format_version: {version}", "kind: pipeline", "steps:", *(f"- {s}" for s in steps)]
    Path(path).write_text("\n".join(lines))
    return path


def run(*flags):
    result = bandwise("run", "p.yaml", "scene.tif", "-o", "out", "--json", *flags)
    assert result.status == 0, result.err + result.out
    return json.loads(result.out)["scenes"][0]["status"]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_runs_on_the_sample_scene(example):
    assert "valid pipeline" in bandwise("manifest", "validate", example).out
    assert bandwise("run", example.stem, bw.sample("scene.tif"), "-o", "out").status == 0
    result = bw.open("out/scene.tif")
    assert result.valid.all() and result.notnull().mean() > 0.8
    np.testing.assert_array_equal(result, Pipeline.load(example)(bw.open(bw.sample("scene.tif"))))
    if "prithvi" in example.stem:
        assert result.spectral.check("prithvi-eo-2").ok


def test_the_published_schema_is_current():
    """After a change: bandwise manifest schema pipeline > manifests/schemas/pipeline.schema.json"""
    published = (MANIFESTS / "schemas" / "pipeline.schema.json").read_text(encoding="utf-8")
    assert published == bandwise("manifest", "schema", "pipeline").out


def test_the_record_follows_the_units_and_explains_a_lost_band():
    written(
        "mask: {wavelengths: [[1340, 1450]]}",
        "resample: {target: sentinel-2a}",
        "select: {bands: [B10, B4]}",
        "convert: {units: x10000}",
        "standardize: {mean: {B4: 900, B10: 0}, std: 500, units: x10000}",
    )
    run()
    record = read_audit("out/scene.tif")
    assert [tuple(stage.values()) for stage in record["details"]["steps"]] == [
        ("input", *FRACTION, 211, 211),
        ("mask", *FRACTION, 211, 199),
        ("resample", *FRACTION, 13, 12),
        ("select", *FRACTION, 2, 1),
        ("convert", "surface_reflectance", "0.0001", 2, 1),
        ("standardize", "standardized", "1", 2, 1),
    ]
    assert [bool(band["reason"]) for band in record["bands"]] == [True, False]
    assert run() == "skipped"


def test_a_rerun_notices_a_changed_step_argument_or_function(scene):
    code = Path("mine.py")
    code.write_text(FUNCTIONS)
    again = partial(run, "--functions", code)
    written(f"function: {{name: brighten, {TAKES}}}")
    assert (again(), again()) == ("written", "skipped")
    code.write_text("# A comment changes nothing.\n" + FUNCTIONS)
    assert again() == "skipped"
    code.write_text(FUNCTIONS.replace("GAIN = 2", "GAIN = 3"))
    assert again() == "written"
    written(f"function: {{name: brighten, {TAKES}, arguments: {{plus: 1}}}}")
    assert (again(), again()) == ("written", "skipped")
    np.testing.assert_allclose(bw.open("out/scene.tif"), scene * 3 + 1)


def test_files_are_found_beside_the_pipeline_and_a_change_to_one_is_noticed():
    Path("config").mkdir()
    table = Path("config/bands.csv")
    pipeline = written("resample: {target: bands.csv}", path="config/p.yaml")
    for centre in (550, 560):
        table.write_text(f"wavelength (nm),fwhm (nm)\n{centre},40\n660,40\n")
        assert Pipeline.load(pipeline).run("scene.tif", "out").scenes[0].status == "written"
        assert bw.open("out/scene.tif").wavelength[0] == centre


def test_a_fingerprint_covers_closures_arrays_methods_and_partials():
    def scaled(by):
        return lambda cube: cube * by

    def model(power):
        class Model:
            def __call__(self, cube):
                return cube**power

        return Model()

    def values():
        big = np.zeros(50_000)
        changed = big + (np.arange(big.size) == 25_000)
        yield from (scaled(1), scaled(2), scaled(big), scaled(changed), model(1), model(2))
        yield from (lambda c: c + 1, lambda c: c - 1, lambda c: np.sin(c), lambda c: np.cos(c))
        yield from (partial(np.clip, a_min=0), partial(np.clip, a_min=1))

    prints = list(map(fingerprint, values()))
    assert len(set(prints)) == len(prints)
    assert prints == list(map(fingerprint, values()))
    opaque = scaled(values())
    assert fingerprint(opaque) != fingerprint(opaque)


def test_a_fingerprint_covers_a_module_that_the_function_imports_late(monkeypatch, tmp_path):
    def late(cube):
        import my_helpers
        import scipy.ndimage

        return scipy.ndimage.median_filter(cube, my_helpers.SIZE)

    monkeypatch.syspath_prepend(tmp_path)
    Path("my_helpers.py").write_text("SIZE = 3")
    before = fingerprint(late)
    assert fingerprint(late) == before
    Path("my_helpers.py").write_text("SIZE = 5")
    assert fingerprint(late) != before


@pytest.mark.parametrize("name", ["system", "os.system", "_gain", "mine:brighten"])
def test_a_file_reaches_only_the_functions_that_were_supplied(name):
    Path("mine.py").write_text(FUNCTIONS)
    written(f"function: {{name: '{name}', {TAKES}}}")
    result = bandwise("run", "p.yaml", "scene.tif", "-o", "out", "--functions", "mine.py")
    assert result.status == 1 and "No function" in result.err


def test_a_file_of_functions_may_import_its_neighbour(scene, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    Path("code").mkdir()
    Path("code/gains.py").write_text("GAIN = 5")
    Path("code/mine.py").write_text(FUNCTIONS.replace("GAIN = 2", "from gains import GAIN"))
    written(f"function: {{name: brighten, {TAKES}}}")
    run("--functions", "code/mine.py")
    np.testing.assert_allclose(bw.open("out/scene.tif"), scene * 5)


def test_a_file_imports_nothing():
    Path("mine.py").write_text("open('imported', 'w')\n" + FUNCTIONS)
    with pytest.raises(bw.BandwiseError, match="imports nothing"):
        Pipeline.load(written(f"function: {{name: mine.brighten, {TAKES}}}"))
    assert bandwise("manifest", "validate", "p.yaml").status == 0
    with pytest.raises(bw.BandwiseError, match="constructor"):
        Pipeline.load(written("!!python/module:mine"))
    assert not Path("imported").exists()


def test_all_misspellings_of_a_file_are_reported_at_once():
    steps = (
        "resampel: {target: emit}",
        "resample: {target: emit, min_covrage: 0.9}",
        "convert: percent",
        "{mask: {bands: [B1]}, select: {valid: true}}",
        "standardize: {mean: 0, std: 1}",
        "mask:",
    )
    with pytest.raises(bw.BandwiseError) as raised:
        Pipeline.load(written(*steps))
    hints = "'resample'?", "'min_coverage'?", "{units: ...}", "one step", "required", "no keys"
    lines = str(raised.value).splitlines()[1:]
    assert all(hint in line for hint, line in zip(hints, lines, strict=True))


def test_all_unknown_names_of_a_file_are_reported_at_once():
    steps = "resample: {target: sentinel-9}", "reproject: {crs: utm}", "prepare: {checkpoint: x}"
    with pytest.raises(bw.BandwiseError, match="3 faults"):
        Pipeline.load(written(*steps))


def test_a_newer_format_is_refused():
    with pytest.raises(bw.BandwiseError, match="Upgrade"):
        Pipeline.load(written("sharpen: {}", version=2))


def test_a_faulty_scene_lists_its_faults_and_stops_no_other():
    placed(reflectance()).assign_attrs(quantity="unknown").spectral.save("raw.tif")
    written("convert: {units: '%'}", "prepare: {checkpoint: prithvi-eo-2}")
    result = bandwise("run", "p.yaml", "raw.tif", "scene.tif", "-o", "out")
    assert result.status == 1 and "step 1 (convert)" in result.err
    assert [path.name for path in Path("out").glob("*.tif")] == ["scene.tif"]


def test_a_function_from_a_file_runs_on_a_cluster(scene):
    distributed = pytest.importorskip("distributed")
    Path("mine.py").write_text(FUNCTIONS)
    shutil.copy("scene.tif", "other.tif")
    written(
        f"function: {{name: brighten, {TAKES}, per_pixel: true}}",
        "resample: {target: landsat-8, bands: [B4]}",
        "convert: {units: '%'}",
        "reproject: {resolution: 30}",
    )
    local = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **local) as cluster:
        flags = "--functions", "mine.py", "--scheduler", cluster.scheduler_address
        assert run(*flags) == "written"
        assert run("other.tif", *flags) == "skipped"
        for name in "abcd":
            shutil.copy("scene.tif", f"{name}.tif")
        for status in ("written", "skipped"):
            assert f"4 {status}" in bandwise("run", "p.yaml", "?.tif", "-o", "out", *flags).out
    expected = scene.spectral.resample(bw.sensor("landsat-8").select("B4")) * 200
    for name in ("scene", "other"):
        np.testing.assert_allclose(bw.open(f"out/{name}.tif"), expected, rtol=1e-5)


def test_a_declaration_that_is_wrong_for_one_scene_fails_that_scene(tmp_path):
    bare = reflectance().drop_attrs(deep=False)
    bare.spectral.save(tmp_path / "in" / "fraction.nc")
    (bare * 1e4).spectral.save(tmp_path / "in" / "scaled.nc")
    report = Pipeline().declare(*FRACTION).convert("%").run(tmp_path / "in", tmp_path / "out")
    assert [scene.status for scene in report.scenes] == ["written", "failed"]
    assert "would fit x10000" in report.failed[0].error


def test_a_named_partial_and_a_functions_attribute_are_watched():
    def gained(cube, gain=1):
        return cube * gain * gained.extra

    for gain, gained.extra in (2, 1), (3, 1), (3, 2):
        named = update_wrapper(partial(gained, gain=gain), gained, updated=())
        pipeline = Pipeline().function(named, takes=FRACTION)
        runs = [statuses(pipeline.run("scene.tif", "out")) for _ in range(2)]
        assert runs == [["written"], ["skipped"]]


def test_an_installed_module_without_a_version_counts_by_its_source(tmp_path, monkeypatch):
    monkeypatch.setattr("bandwise.pipelines.fingerprint._INSTALLED", (str(tmp_path),))
    monkeypatch.syspath_prepend(tmp_path)
    Path("my_lab.py").write_text(FUNCTIONS)
    brighten = __import__("my_lab").brighten
    before = fingerprint(brighten)
    assert fingerprint(brighten) == before
    Path("my_lab.py").write_text(FUNCTIONS.replace("GAIN = 2", "GAIN = 3"))
    assert fingerprint(brighten) != before


def test_a_band_gets_no_reason_from_another_sensors_band_of_the_same_id():
    first = bands((3000, 10), *((nm, 12) for nm in range(500, 700, 10)))
    Pipeline().resample(first).resample(bands((600, 40))).run("scene.tif", "out")
    [band] = read_audit("out/scene.tif")["bands"]
    assert (band["band"], band["status"], band["reason"]) == ("001", "resampled", "")


def test_a_swaths_box_is_in_its_own_crs_whatever_it_is_reprojected_to(tmp_path):
    path, box = products.emit(tmp_path).path, (62, 32, 65, 35)
    pipeline = Pipeline().reproject("EPSG:6933")
    [stated] = pipeline.run(path, "stated", bbox=box, bbox_crs="EPSG:4326").outputs
    report = pipeline.run(path, "own", bbox=box)
    assert report.ok, report
    np.testing.assert_array_equal(bw.open(report.outputs[0]), bw.open(stated))


def test_a_file_masks_pixels_by_the_products_quality_layers(tmp_path):
    path, green = products.emit(tmp_path).path, bands((535, 15))
    written("mask: {quality: [Cloud]}")
    pipeline = Pipeline.load("p.yaml").resample(green)
    [output] = pipeline.run(path, "out", format="netcdf").outputs
    expected = bw.open(path, quality="cloud").spectral.resample(green)
    assert expected.isnull().sum() > bw.open(path).spectral.resample(green).isnull().sum()
    np.testing.assert_array_equal(bw.open(output).transpose(*expected.dims), expected)
    np.testing.assert_array_equal(pipeline(bw.open(path, quality="cloud")), expected)
    assert "quality=['cloud']" in pipeline.audit(bw.open(path)).faults[0]
    assert "no quality layer" in pipeline.run("scene.tif", "out").failed[0].error
