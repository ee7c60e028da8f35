import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pytest

import bandwise as bw
from bandwise.batch.audit import read_audit
from bandwise.batch.convert import Conversion
from bandwise.batch.engine import run_batch
from bandwise.batch.job import Result
from bandwise.cube import stored
from bandwise.resampling.options import Options
from tests.batch.archive import TABLE, TARGET, assert_holds, expected, names, statuses, write
from tests.command import bandwise

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def tasks_run(client, start):
    """How many tasks with such a name the workers have finished."""

    def count(dask_scheduler):
        prefixes = dask_scheduler.task_prefixes
        return sum(p.state_counts["memory"] for n, p in prefixes.items() if n.startswith(start))

    return client.run_on_scheduler(count)


def test_many_scenes_through_the_command(client, tmp_path):
    for seed, name in enumerate(["0.tif", "1.nc", "2.hdr", "3.zarr"]):
        write(tmp_path / "in" / name, seed)
    (tmp_path / "in" / "4.tif").write_text("no scene")
    (tmp_path / "bands.csv").write_text(TABLE)
    before = tasks_run(client, "scene")
    run = bandwise(
        *("convert", tmp_path / "in", "--to", tmp_path / "bands.csv", "-o", tmp_path / "out"),
        *("--scheduler", client.scheduler.address),
    )
    assert (run.status, run.out.splitlines()[-1]) == (1, "4 written, 1 failed.")
    assert tasks_run(client, "scene") - before >= 4
    for seed in range(4):
        assert_holds(tmp_path / "out" / f"{seed}.tif", expected(seed))


def test_one_scene_is_spread_over_the_workers(client, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "CHUNK_BYTES", 4 * 51 * 10 * 2)
    before = tasks_run(client, "resample")
    report = bw.convert(write(tmp_path / "a.hdr"), TARGET, tmp_path / "out", client=client)
    assert tasks_run(client, "resample") - before == 6
    assert_holds(report.outputs[0], expected())
    assert read_audit(report.outputs[0])["pixels"]["kept"] == 120


@dataclass
class Deadly:
    """Converts, but kills the first worker that computes a chunk: in the middle of a write."""

    fuse: Path
    spared: int

    @property
    def settings(self):
        return {}

    def __call__(self, cube):
        made = Conversion(TARGET, Options(), False)(cube).cube
        return Result(made.copy(data=made.data.map_blocks(self.blow, meta=made.data._meta)))

    def blow(self, block):
        assert os.getpid() != self.spared
        try:
            self.fuse.unlink()
        except FileNotFoundError:
            return block
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("scenes", [1, 3])
def test_a_killed_worker_loses_nothing(client, tmp_path, scenes):
    paths, out = [write(tmp_path / f"{n}.tif", n) for n in range(scenes)], tmp_path / "out"
    job = Deadly(tmp_path / "fuse", os.getpid())
    job.fuse.touch()
    assert statuses(run_batch(paths, job, out, client=client)) == ["written"] * scenes
    assert not job.fuse.exists()
    assert len(names(out)) == 2 * scenes
    for seed in range(scenes):
        assert_holds(out / f"{seed}.tif", expected(seed))
    assert statuses(run_batch(paths, job, out, client=client)) == ["skipped"] * scenes


def test_a_cluster_without_workers_is_mentioned(tmp_path):
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as empty:
        flags = "--to", "emit", "-o", tmp_path, "--dry-run", "--scheduler", empty.scheduler_address
        assert "no workers yet" in bandwise("convert", write(tmp_path / "a.tif"), *flags).err
