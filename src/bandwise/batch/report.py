"""What became of each scene of a run."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bandwise.batch.audit import Record
from bandwise.io.files import name_of

FORMAT_VERSION = 1

Status = Literal["written", "skipped", "planned", "failed"]


class BandReport(NamedTuple):
    """What a scene's bands became. Scenes with the same plan have equal ones."""

    source: str
    target: str
    entries: tuple[tuple[tuple[str, Any], ...], ...]
    """The items of each band's entry in the audit record."""

    @classmethod
    def of(cls, record: Record) -> "BandReport":
        source, target = (
            f"{side['sensor']} ({len(side['ids'])} bands)"
            if side["sensor"]
            else f"{len(side['ids'])} bands"
            for side in (record["source"], record["target"])
        )
        return cls(source, target, tuple(tuple(band.items()) for band in record["bands"]))


@dataclass(frozen=True)
class Outcome:
    """One scene. ``skipped`` means up to date, and ``planned`` is a dry run's ``written``."""

    input: str
    status: Status
    output: Path | None = None
    error: str | None = None
    seconds: float = 0.0
    bands: BandReport | None = None
    quantity: str | None = None
    units: str | None = None

    def message(self, shown_as: str | None = None) -> str:
        """A failed scene's error, in which the input is named once."""
        place, error = shown_as or self.input, self.error or ""
        names = "|".join(map(re.escape, (self.input, name_of(self.input) or self.input)))
        text, found = re.subn(rf"(?<!\S)({names})(?=[:,.]?(\s|$))", lambda _: place, error, count=1)
        return text if found else f"{place}: {error}"


class Progress(NamedTuple):
    """How far a run is. Bytes are those of the inputs; a skipped scene's leave the total."""

    scenes_done: int
    scenes: int
    bytes_done: int
    bytes: int


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of each scene, in the order of the inputs."""

    scenes: tuple[Outcome, ...]
    ignored: tuple[Path, ...] = ()
    """Files among the inputs that are no scene, and no part of one."""

    @property
    def ok(self) -> bool:
        return not self.failed

    @property
    def failed(self) -> list[Outcome]:
        return [scene for scene in self.scenes if scene.status == "failed"]

    @property
    def outputs(self) -> list[Path]:
        """The files that are now up to date."""
        return [s.output for s in self.scenes if s.output and s.status in ("written", "skipped")]

    @property
    def summary(self) -> str:
        counts = Counter(scene.status for scene in self.scenes)
        return ", ".join(f"{count} {status}" for status, count in counts.items())

    def to_json(self) -> str:
        """The report, with each distinct set of bands listed once under ``plans``."""
        distinct = dict.fromkeys(scene.bands for scene in self.scenes if scene.bands)
        plans: dict[BandReport | None, int] = {bands: at for at, bands in enumerate(distinct)}
        scenes = [
            {
                "input": scene.input,
                "status": scene.status,
                "output": scene.output and str(scene.output),
                "quantity": scene.quantity,
                "units": scene.units,
                "error": scene.error,
                "seconds": round(scene.seconds, 3),
                "plan": plans.get(scene.bands),
            }
            for scene in self.scenes
        ]
        whole = {
            "format_version": FORMAT_VERSION,
            "ok": self.ok,
            "scenes": scenes,
            "plans": [
                {"source": p.source, "target": p.target, "bands": list(map(dict, p.entries))}
                for p in distinct
            ],
            "ignored": list(map(str, self.ignored)),
        }
        return json.dumps(whole, indent=1)

    def __repr__(self) -> str:
        faults = (f"\n  {scene.message()}" for scene in self.failed)
        return f"<Report: {self.summary}{''.join(faults)}>"
