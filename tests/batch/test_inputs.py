"""Which files are taken for scenes, and what their outputs are called."""

import pytest

import bandwise as bw
from bandwise.io.saving import save
from tests.batch.archive import (
    SOURCE,
    TARGET,
    assert_holds,
    contents,
    expected,
    names,
    statuses,
    write,
)
from tests.synthetic import random_cube


def output_names(report, out):
    assert report.ok, report
    return [path.relative_to(out).as_posix() for path in report.outputs]


@pytest.mark.parametrize("how", ["folder", "pattern", "recursive pattern", "shell"])
def test_sidecars_are_not_scenes(tmp_path, how):
    folder, out = tmp_path / "in", tmp_path / "out"
    for name in ("a.TIF", "b.hdr", "c.v1.nc", "d.zarr", "e.v2.bil"):
        write(folder / name)
    (folder / "b.img").rename(folder / "b")
    (folder / "a.TIF.aux.xml").write_text("<PAMDataset/>")
    for name in ("a.png", "a.json", "b.txt", ".DS_Store", "._a.TIF"):
        (folder / name).write_text("{}")
    inputs = {
        "folder": folder,
        "pattern": folder / "*",
        "recursive pattern": folder / "**",
        "shell": sorted(folder.glob("[!.]*")),
    }
    report = bw.convert(inputs[how], TARGET, out)
    assert output_names(report, out) == ["a.tif", "b.tif", "c.v1.tif", "d.tif", "e.v2.tif"]
    assert [path.name for path in report.ignored] == ["a.png", "b.txt"]


def test_tables_in_a_folder_are_spectra_only_without_scenes(tmp_path):
    folder, out = tmp_path / "in", tmp_path / "out"
    save(random_cube(SOURCE, (2,)).rename(y="spectrum"), folder / "leaves.csv")
    assert output_names(bw.convert(folder, TARGET, out), out) == ["leaves.csv"]
    write(folder / "a.tif")
    report = bw.convert(folder, TARGET, out)
    assert (output_names(report, out), report.ignored) == (["a.tif"], (folder / "leaves.csv",))


def test_folders_are_mirrored_and_a_scene_is_done_once(tmp_path):
    folder, out = tmp_path / "in [1]", tmp_path / "out"
    paths = [write(folder / year / "a.tif", seed) for seed, year in enumerate(["2020", "2021"])]
    (folder / "loop").symlink_to(folder)
    report = bw.convert([folder, *paths, paths[0].as_uri()], TARGET, out)
    assert output_names(report, out) == ["2020/a.tif", "2021/a.tif"]
    assert_holds(out / "2021/a.tif", expected(1))


def test_inputs_of_one_name_never_share_an_output(tmp_path):
    out = tmp_path / "out"
    given = [
        "x/a.tif",
        "y/a.tif",
        "y/b.tif",
        "y/b.nc",
        "1/z/c.tif",
        "2/z/c.tif",
        "d.tif",
        "x/D.tif",
    ]
    paths = [write(tmp_path / name, seed) for seed, name in enumerate(given)]
    report = bw.convert(paths, TARGET, out)
    assert output_names(report, out)[:4] == ["x_a.tif", "y_a.tif", "b_tif.tif", "b_nc.tif"]
    assert len({str(path).lower() for path in report.outputs}) == len(paths)
    for seed, output in enumerate(report.outputs):
        assert_holds(output, expected(seed))
        [alone] = bw.convert(paths[seed], TARGET, out).scenes
        assert (alone.status, alone.output) == ("skipped", output)


@pytest.mark.parametrize("overwrite", [True, False])
def test_a_later_namesake_takes_another_name(tmp_path, overwrite):
    first, out = write(tmp_path / "x/a.tif"), tmp_path / "out"
    bw.convert(first, TARGET, out)
    first.unlink()
    bw.convert(write(tmp_path / "y/a.tif", 1), TARGET, out, overwrite=overwrite)
    assert_holds(out / "a.tif", expected(0))
    assert_holds(out / "y_a.tif", expected(1))


@pytest.mark.parametrize("format", ["geotiff", "envi", "zarr"])
@pytest.mark.parametrize("inside", [".", "out"])
@pytest.mark.parametrize("pattern", ["", "**/*"])
def test_outputs_among_the_inputs(tmp_path, inside, format, pattern):
    write(tmp_path / "a.tif")
    write(tmp_path / "b.hdr")
    before = contents(tmp_path)
    arguments = tmp_path / pattern, TARGET, tmp_path / inside
    assert statuses(bw.convert(*arguments, format=format, overwrite=True)) == ["written"] * 2
    assert statuses(bw.convert(*arguments, format=format)) == ["skipped"] * 2
    assert before.items() <= contents(tmp_path).items()


def test_an_input_behind_a_link_is_never_overwritten(tmp_path):
    real = write(tmp_path / "out" / "a.tif")
    (tmp_path / "a.tif").symlink_to(real)
    before = real.read_bytes()
    assert bw.convert(tmp_path / "a.tif", TARGET, real.parent, overwrite=True).ok
    assert real.read_bytes() == before


def test_outputs_can_be_converted_again(tmp_path):
    bw.convert(write(tmp_path / "a.tif"), TARGET, tmp_path / "one")
    assert bw.convert(tmp_path / "one", TARGET, tmp_path / "two").ok
    assert names(tmp_path / "two") == ["a.tif", "a.tif.audit.json"]


@pytest.mark.parametrize(
    ("name", "message"), [("*.tif", "matches"), ("a.tif", "no file"), ("", "holds no scene")]
)
def test_an_input_without_a_scene_fails(tmp_path, name, message):
    [failed] = bw.convert(tmp_path / name, TARGET, tmp_path / "out").failed
    assert message in failed.error
    assert not names(tmp_path)


def test_a_name_that_ends_in_an_underscore_is_kept(tmp_path):
    report = bw.convert(write(tmp_path / "a_.tif"), TARGET, tmp_path / "out")
    assert output_names(report, tmp_path / "out") == ["a_.tif"]


def test_changed_labels_of_a_library_are_redone(tmp_path):
    leaves = random_cube(SOURCE, (2,)).rename(y="spectrum").assign_coords(spectrum=["oak", "elm"])
    path = save(leaves, tmp_path / "leaves.sli")
    for age in ("young", "old"):
        (tmp_path / "leaves.csv").write_text(f"spectra names,age\noak,{age}\nelm,{age}\n")
        assert statuses(bw.convert(path, TARGET, tmp_path / "out")) == ["written"]


@pytest.mark.parametrize("suffix", [".tfw", ".tifw", ".wld"])
def test_a_changed_world_file_is_redone(tmp_path, suffix):
    path = save(random_cube(SOURCE), tmp_path / "a.tif")
    for left in (1000, 20000):
        path.with_suffix(suffix).write_text(f"30\n0\n0\n-30\n{left}\n5000\n")
        [output] = bw.convert(path, TARGET, tmp_path / "out").outputs
        assert bw.open(output).x[0] == left


def test_the_wavelengths_of_a_usgs_record_are_part_of_it(tmp_path):
    def record(name, title, values):
        lines = [f"splib07a Record=1: {title}", *map(str, values)]
        (tmp_path / "in" / f"splib07a_{name}.txt").write_text("\n".join(lines))

    (tmp_path / "in").mkdir()
    centres = SOURCE.centres_nm / 1000
    record("Oak_ASDFRa_AREF", "Oak ASDFRa AREF", centres)
    for shift in (0, 0.01):
        record("Wavelengths_ASD", "Wavelengths ASD 0.4-0.9 um", centres + shift)
        report = bw.convert(tmp_path / "in", TARGET, tmp_path / "out")
        assert statuses(report) == ["written"], report
        assert bw.open(report.outputs[0]).values.ravel()[0] == pytest.approx(0.5 - shift, abs=1e-4)


def test_a_file_whose_sidecars_cannot_be_looked_for_stops_no_other(tmp_path):
    good = write(tmp_path / "in" / "a.tif")
    good.with_name("x" * 250 + ".tif").write_bytes(good.read_bytes())
    assert statuses(bw.convert(good.parent, TARGET, tmp_path / "out")) == ["written", "failed"]
