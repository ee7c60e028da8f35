"""One scene, from its input to its output and audit record."""

import math
import os
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import dask
import xarray as xr

from bandwise.batch import audit
from bandwise.batch.declaring import require_plausible
from bandwise.batch.identity import digest, shown, stamp_of_output
from bandwise.batch.inputs import Source
from bandwise.batch.job import Job, Result
from bandwise.batch.naming import outputs_of
from bandwise.batch.options import FileOptions
from bandwise.batch.pixels import PixelCount
from bandwise.batch.report import BandReport, Outcome, Status
from bandwise.cube.coords import BAND
from bandwise.cube.loading import thread_count
from bandwise.cube.plan import valid_anywhere
from bandwise.errors import BandwiseError, FileError
from bandwise.io.saving import FORMATS, make_way, output_files, writer
from bandwise.io.staging import reserved, staging_folder

Fraction = Callable[[float], object]
# Both go by a scene's place among the inputs. The first is told the fraction that is written.
Advance = Callable[[int, float], None]
Outcomes = Generator[tuple[int, Outcome], None, None]

# For the chunks that are being worked on. With the libraries, a run then stays under 1 GB.
_MEMORY_BYTES = 640 * 2**20


@dataclass(frozen=True)
class Work:
    """What the scenes of a run share."""

    job: Job
    options: FileOptions
    dry_run: bool
    overwrite: bool
    settings: audit.Record
    fingerprint: str

    @classmethod
    def of(cls, job: Job, options: FileOptions, dry_run: bool, overwrite: bool) -> "Work":
        """The settings are taken now, so that every scene and worker records the same."""
        settings = {"job": dict(job.settings), "files": options.settings}
        return cls(job, options, dry_run, overwrite, settings, digest(settings))


@dataclass(frozen=True)
class Task:
    """A scene, and its output's path without the suffix."""

    work: Work
    source: Source
    stem: Path

    def run(self, progress: Fraction | None = None) -> Outcome:
        """Whatever goes wrong is the outcome of this scene alone."""
        start = time.perf_counter()
        try:
            outcome = self._run(progress)
        except Exception as error:
            outcome = self.failure(error)
        return replace(outcome, seconds=time.perf_counter() - start)

    def failure(self, error: BaseException) -> Outcome:
        """The outcome of an error, without the password or query of a URL."""
        text = (
            str(error) if isinstance(error, BandwiseError) else f"{type(error).__name__}: {error}"
        )
        if isinstance(url := self.source.location, str):
            text, query = text.replace(url, shown(url)), url.partition("?")[2]
            text = text.replace(query, "...") if query else text
        return Outcome(self._input, "failed", error=text)

    def skipped(self) -> Outcome | None:
        """The outcome if there is nothing to do, not even to tidy up. It takes no lock."""
        if self.work.overwrite:
            return None
        outcome = next(filter(None, map(self._up_to_date, outputs_of(self.stem))), None)
        return outcome if outcome and not self._unfinished() else None

    @property
    def _input(self) -> str:
        location = self.source.location
        return str(location) if isinstance(location, Path) else self.source.address

    def _unfinished(self) -> list[Path]:
        """The outputs that another run is writing, or was killed while writing."""
        outputs = map(Path, outputs_of(self.stem))
        return [path for path in outputs if os.path.lexists(staging_folder(audit.audit_path(path)))]

    def _run(self, progress: Fraction | None) -> Outcome:
        work, options = self.work, self.work.options
        if self.source.fault:
            raise FileError(self.source.fault)
        for output in () if work.dry_run else self._unfinished():
            with reserved(_finals(output)):
                pass
        if outcome := self.skipped():
            return outcome
        cube = options.open(self.source.location)
        result, format = options.apply(work.job, cube)
        made = result.cube.chunk({BAND: -1}) if _splits_bands(result.cube) else result.cube
        write = writer(made, format, options.compress, options.packing)
        output = Path(f"{self.stem}{FORMATS[format].suffixes[0]}")
        *files, record_file = finals = _finals(output)
        record = self._record(cube, result)
        if work.dry_run:
            self._make_way(output, format)
            return self._outcome("planned", output, record)
        if options.declares:
            require_plausible(cube)
        if result.verify:
            result.verify()

        with reserved(finals) as stage, dask.config.set(num_workers=_threads(cube, made)):
            # Another run may have held the lock, and done this very scene.
            if not work.overwrite and (outcome := self._up_to_date(output)):
                return outcome
            self._make_way(output, format)
            pixels = PixelCount(valid_anywhere(made))
            write(stage.folder / files[0].name, progress=progress, watch=pixels.add)
            stamps = {file.name: stamp_of_output(stage.folder / file.name) for file in files}
            written = {name: {"bytes": s.bytes, "stamp": s.digest} for name, s in stamps.items()}
            record |= {"output": {"format": format, "files": written}, "pixels": pixels.counts}
            audit.write_audit(stage.folder / record_file.name, record)
            stage.commit(self._make_way(output, format))
        return self._outcome("written", output, record)

    def _outcome(self, status: Status, output: Path, record: audit.Record) -> Outcome:
        meaning = {key: record["target"][key] for key in ("quantity", "units")}
        return Outcome(self._input, status, output, bands=BandReport.of(record), **meaning)

    def _record(self, cube: xr.DataArray, result: Result) -> audit.Record:
        source = self.source
        return {
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "input": {
                "location": source.address,
                "id": source.id,
                "files": [file.name for file in source.files],
                "bytes": source.stamp.bytes,
                "stamp": source.stamp.digest,
            },
            "output": None,
            "settings": self.work.settings,
            "fingerprint": self.work.fingerprint,
            "details": dict(result.details),
            "pixels": None,
            **audit.describe(cube, result.cube, result.reasons),
        }

    def _up_to_date(self, output: Path | str) -> Outcome | None:
        record, stamp = audit.record_beside(output), self.source.stamp.digest
        current = (
            record is not None
            and self.source.made(record)
            and stamp is not None
            and (record["input"]["stamp"], record["fingerprint"]) == (stamp, self.work.fingerprint)
            and all(_is_as_written(file, record) for file in _finals(Path(output))[:-1])
        )
        return self._outcome("skipped", Path(output), record) if record and current else None

    def _make_way(self, output: Path, format: str) -> list[Path]:
        """The stale sidecars. Unasked, only this scene's own, unchanged output is replaced."""
        *files, record_file = _finals(output)
        record = audit.record_beside(output)
        if record and not self.source.made(record):
            raise FileError(
                f"{output} has just been made from {record['input']['location']}. Run again, and "
                "this scene gets another name."
            )
        stale = make_way(files, format, self.work.overwrite)
        if self.work.overwrite:
            return stale
        if record is None and os.path.lexists(record_file):
            audit.read_audit(record_file)
        for file in files:
            if os.path.lexists(file) and not (record and _is_as_written(file, record)):
                fault = "has changed since it was written" if record else "has no audit record"
                raise FileError(f"{file} exists and {fault}. To replace it, pass overwrite=True.")
        return stale


def _splits_bands(cube: xr.DataArray) -> bool:
    return len(cube.variable.chunksizes.get(BAND, ())) > 1


def _threads(*cubes: xr.DataArray) -> int:
    """As many as were asked for, or else as many as have room for a chunk of each cube."""
    if dask.config.get("num_workers", None):
        return thread_count()
    each = sum(math.prod(map(max, c.chunks)) * c.dtype.itemsize for c in cubes if c.chunks)
    return int(min(thread_count(), max(1, _MEMORY_BYTES // max(each, 1))))


def _finals(output: Path) -> list[Path]:
    """An output's files. The record comes last, since it is what makes them count as done."""
    format = next(name for name, known in FORMATS.items() if known.suffixes[0] == output.suffix)
    return [*output_files(output, format), audit.audit_path(output)]


def _is_as_written(file: Path, record: audit.Record) -> bool:
    try:
        stamp = stamp_of_output(file)
    except OSError:
        return False
    written = record["output"]["files"].get(file.name)
    return isinstance(written, dict) and written.get("stamp") == stamp.digest
