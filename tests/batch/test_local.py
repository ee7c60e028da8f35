"""Many small scenes, shared with a helper process."""

import multiprocessing
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest

from bandwise.batch import local
from bandwise.batch.audit import read_audit
from bandwise.batch.engine import run_batch
from bandwise.batch.job import Result
from tests.batch.archive import TABLE, assert_holds, names, scene, statuses, write

SCENES = 6


@dataclass
class Signed:
    """Copies a scene, and records in which process."""

    kills_helpers: bool = False
    settings = property(lambda self: {})

    def __call__(self, cube):
        if self.kills_helpers and multiprocessing.parent_process():
            os.kill(os.getpid(), signal.SIGKILL)
        return Result(cube, {"process": os.getpid()})


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "FEWEST_TO_SHARE", SCENES)
    return [write(tmp_path / "in" / f"{seed}.hdr", seed) for seed in range(SCENES)]


@pytest.mark.parametrize(
    ("job", "spawn", "processes"),
    [(Signed(), True, 2), (Signed(True), True, 1), (Signed(), False, 1)],
)
def test_every_scene_is_done_whatever_becomes_of_a_helper(inputs, tmp_path, job, spawn, processes):
    report = run_batch(inputs, job, tmp_path / "out", workers=2, spawn=spawn)
    assert statuses(report) == ["written"] * SCENES
    for seed, output in enumerate(report.outputs):
        assert_holds(output, scene(seed))
    assert len({read_audit(path)["details"]["process"] for path in report.outputs}) == processes
    assert len(names(tmp_path / "out")) == 2 * SCENES


def test_a_helper_ends_with_a_killed_command(inputs, tmp_path):
    (tmp_path / "bands.csv").write_text(TABLE)
    code = (
        "import bandwise_command, bandwise.batch.local as local, bandwise.batch.engine as e;"
        "local.FEWEST_TO_SHARE = 1; e._Tally.finish = lambda *_: print(flush=True) or input();"
        "bandwise_command.main()"
    )
    flags = ["--to", tmp_path / "bands.csv", "-o", tmp_path / "out", "-j", "2"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code, "convert", *inputs, *flags], **pipes) as run:
        run.stdout.readline()
        run.kill()
        # The pipe closes when the last process that holds it has ended.
        assert run.communicate(timeout=100)[0] == b""


def test_a_helper_does_not_run_the_launcher_again(inputs, tmp_path):
    (launcher := tmp_path / "launcher").write_text(
        "import bandwise_command, bandwise.batch.local as local\n"
        "local.FEWEST_TO_SHARE = 1\nprint('launched')\nbandwise_command.main()"
    )
    flags = ["--to", "emit", "-o", tmp_path / "out", "-j", "2", "--dry-run"]
    printed = subprocess.check_output([sys.executable, launcher, "convert", *inputs, *flags])
    assert (printed.count(b"launched"), printed.splitlines()[-1]) == (1, b"6 planned.")
