"""bandwise convert, file to file: against other tools, at scale, and from a cold start.

Run: python -m benchmarks.convert [--only WORDS] [--hyperproc PYTHON] [--folder DIR]

hyperproc needs Python 3.12. Name an interpreter that has it, or it is left out.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

import numpy as np

import bandwise as bw
from bandwise.batch.convert import convert
from benchmarks import other_tools
from benchmarks.scenes import EMIT, LAYOUTS, pixels
from benchmarks.timing import best_of, emptied, header, row

TARGETS = {"sentinel-2a": 3, "enmap": 2}  # and how many times faster bandwise is to be
BARE_LIMIT = 1.3
COMMAND = [sys.executable, "-m", "bandwise_command"]
# A child's ru_maxrss starts from its parent's, so the command reports its own peak.
MEASURED = """
import sys, bandwise_command
status = bandwise_command.main()
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], file=sys.stderr)
sys.exit(status)
"""


@cache
def hyperproc_process(python: str) -> subprocess.Popen:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = subprocess.Popen([python, other_tools.__file__], **pipes)
    assert process.stdout.readline() == "ready\n"
    return process


def hyperproc(process: subprocess.Popen, job: other_tools.Job) -> None:
    print(json.dumps(asdict(job)), file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"


def ours(inputs, target, out: Path, **options) -> Path:
    report = convert(inputs, target, out, **options)
    assert report.ok, report
    return report.outputs[0]


def against_others(folder: Path, name: str, target: bw.Sensor, path: Path, python) -> str:
    layout, out = LAYOUTS[name], folder / "out"
    bands = [(s.centres_nm.tolist(), s.fwhm_nm.tolist()) for s in (EMIT, target)]
    job = other_tools.Job(str(path), str(out), layout.format, layout.compress, *bands)
    run = partial(ours, path, target, out, format=layout.format, compress=layout.compress)
    shutil.rmtree(out, ignore_errors=True)
    result = bw.open(run()).values
    needed = np.flatnonzero(bw.open(path).spectral.plan(target).weights.fillna(0).any("band"))
    jobs = {
        "bandwise": run,
        "bare": partial(other_tools.bare, job, needed, result),
        "xr.dot": partial(other_tools.xarray_dot, job),
    }
    if layout.format == "envi":
        jobs["spectral"] = partial(other_tools.spectral_loop, job)
    if python:
        jobs["hyperproc"] = partial(hyperproc, hyperproc_process(python), job)
    t = best_of(jobs, before=partial(emptied, out), patience=3, warm_gb=6)
    others = [t.get(tool) for tool in ("xr.dot", "spectral", "hyperproc")]
    faster, of_bare = min(filter(None, others)) / t["bandwise"], t["bandwise"] / t["bare"]
    met = faster >= TARGETS[target.name] or of_bare <= BARE_LIMIT
    seconds = [f"{s:.2f}" if s else "-" for s in (t["bandwise"], *others, t["bare"])]
    cells = [
        name,
        len(target),
        *seconds,
        f"{faster:.1f}×",
        f"{of_bare:.2f}",
        "yes" if met else "NO",
    ]
    return row(*cells)


def layouts(folder: Path, only, python) -> None:
    header(
        *("input", "bands", "bandwise s", "xr.dot s", "Spectral Python s", "hyperproc s"),
        *("bare s", "faster than the best", "of bare", "met"),
    )
    for name in filter(only, LAYOUTS):
        path = LAYOUTS[name].write(folder / "in", pixels())
        os.sync()
        for target in map(bw.sensor, TARGETS):
            print(against_others(folder, name, target, path, python), flush=True)
        shutil.rmtree(folder / "in")


def command(*arguments, **environment) -> tuple[float, float]:
    """The seconds and the peak resident MB of a command."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", MEASURED, *map(str, arguments)],
        capture_output=True,
        check=True,
        env=os.environ | environment,
    )
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def warm_up(folder: Path, layout) -> None:
    """Compile the kernel for this layout, which `start` times apart."""
    path = layout.write(folder / "warm", pixels()[:, :300, :300])
    command("convert", path, "--to", "sentinel-2a", "-o", folder / "warm" / "out")
    shutil.rmtree(folder / "warm")


def large(folder: Path, only) -> None:
    header("input", "GB", "bands", "seconds", "seconds per GB", "peak MB")
    sizes = [(name, (2, 2) if "GeoTIFF" in name else (2, 1)) for name in LAYOUTS]
    for name, repeats in [*sizes, ("GeoTIFF plain band strips", (18, 2)), ("ENVI BIL", (9, 2))]:
        layout = LAYOUTS[name]
        size = pixels().nbytes * np.prod(repeats) * (1 if "GeoTIFF" in name else 2) / 1e9
        if not only(f"large {size:.0f}GB {name}"):
            continue
        path = layout.write(folder / "in", pixels(), repeats)
        os.sync()
        warm_up(folder, layout)
        for target in TARGETS:
            flags = ["--format", layout.format, "--compress", layout.compress or "none"]
            seconds, peak = command("convert", path, "--to", target, "-o", folder / "out", *flags)
            figures = [f"{seconds:.1f}", f"{seconds / size:.2f}", f"{peak:.0f}"]
            print(row(name, f"{size:.1f}", len(bw.sensor(target)), *figures), flush=True)
            shutil.rmtree(folder / "out")
        shutil.rmtree(folder / "in")


def small(folder: Path, only, count=1000) -> None:
    header(f"{count} scenes of 285 × 64 × 64", "ms each", "ms each on a rerun", "peak MB")
    for name in ("GeoTIFF plain band strips", "NetCDF plain", "ENVI BIL"):
        if not only(f"small {name}"):
            continue
        layout = LAYOUTS[name]
        warm_up(folder, layout)
        layout.write(folder / "one", pixels()[:, 170:234, 170:234])
        (folder / "in").mkdir()
        for file in (folder / "one").iterdir():
            for number in range(count):
                shutil.copy(file, folder / "in" / f"{number}{file.suffix}")
        os.sync()
        arguments = ["convert", folder / "in", "--to", "sentinel-2a", "-o", folder / "out"]
        runs = [command(*arguments, "--format", layout.format) for _ in range(2)]
        each = [f"{seconds / count * 1e3:.1f}" for seconds, _ in runs]
        print(row(name, *each, f"{runs[0][1]:.0f}"), flush=True)
        for made in ("one", "in", "out"):
            shutil.rmtree(folder / made)


def start(folder: Path) -> None:
    header("command", "seconds")
    helping = partial(subprocess.run, [*COMMAND, "--help"], capture_output=True, check=True)
    print(row("`bandwise --help`", f"{best_of({'help': helping})['help']:.2f}"))
    sample = ["convert", bw.sample(), "--to", "sentinel-2a", "-o", folder / "out", "--overwrite"]
    runs = [command(*sample, NUMBA_CACHE_DIR=str(folder / "numba"))[0] for _ in range(4)]
    print(row("convert the sample scene, compiling the kernel", f"{runs[0]:.1f}"))
    print(row("the same, with the kernel in its cache", f"{min(runs[1:]):.1f}"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="such as 'layouts ENVI', 'large 2GB' or 'small'")
    parser.add_argument("--hyperproc", metavar="PYTHON", default=os.environ.get("HYPERPROC_PYTHON"))
    parser.add_argument("--folder", help="for the scenes, which take up to 55 GB at a time")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")

    def wanted(text: str) -> bool:
        return set(arguments.only.split()) <= set(text.split())

    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        parts = {
            "layouts": lambda f: layouts(f, lambda n: wanted(f"layouts {n}"), arguments.hyperproc),
            "large": partial(large, only=wanted),
            "small": partial(small, only=wanted),
            "start": start,
        }
        for part in [part for part in parts if part in arguments.only.split()] or parts:
            parts[part](Path(scratch))
