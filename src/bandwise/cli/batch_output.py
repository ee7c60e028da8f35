"""Showing a batch's report: what became of the bands, and what became of each scene."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from bandwise.batch.members import stem_of
from bandwise.batch.report import BandReport, Outcome, Report
from bandwise.cli.options import in_flags
from bandwise.cli.output import complain, print_table, say
from bandwise.cube.plan import REPORT_HEADER, format_coverage
from bandwise.errors import listing
from bandwise.io.files import name_of

_MOST_BANDS_LISTED = 40
_MOST_PLANS_SHOWN = 10
_HEADER = ("status", "bands", "quantity", "units", "seconds", "file")

Entry = dict[str, Any]


def print_report(report: Report, command: Any) -> None:
    """Each distinct plan of this run, each scene, and each distinct error."""
    done_now = (scene for scene in report.scenes if scene.status in ("written", "planned"))
    plans = _groups(done_now, lambda scene: scene.bands)
    for first, *others in plans[:_MOST_PLANS_SHOWN]:
        assert first.bands
        say(f"{name_of(first.input)}{_more(others)}: {first.bands.source} to {first.bands.target}")
        _print_bands(first.bands, in_full=len(plans) == 1)
        say()
    if len(plans) > _MOST_PLANS_SHOWN:
        say(f"{len(plans) - _MOST_PLANS_SHOWN} more plans are in the audit records.\n")
    print_table(_HEADER, map(_row, report.scenes))
    if report.ignored:
        names = listing(path.name for path in report.ignored)
        say(f"Left out, as sidecars, notes or earlier outputs: {names}.")
    say(f"{report.summary}.")
    for first, *others in _groups(report.failed, lambda scene: scene.message("?")):
        complain(
            in_flags(first.message(_short(first.input)), command)
            + f" The same for {len(others)} more." * bool(others)
        )


def _groups(scenes: Iterable[Outcome], key: Callable[[Outcome], Hashable]) -> list[list[Outcome]]:
    """The largest first."""
    groups: dict[Hashable, list[Outcome]] = {}
    for scene in scenes:
        groups.setdefault(key(scene), []).append(scene)
    return sorted(groups.values(), key=len, reverse=True)


def _more(others: Sequence[Outcome]) -> str:
    return f" and {len(others)} more" if others else ""


def _print_bands(bands: BandReport, in_full: bool) -> None:
    """Of many bands, or many plans, only the bands that need explaining."""
    entries = [dict(entry) for entry in bands.entries]
    if in_full and len(entries) <= _MOST_BANDS_LISTED:
        print_table(REPORT_HEADER, map(_band_row, entries))
        return
    counts = Counter(map(_status, entries)).most_common()
    say("  " + ", ".join(f"{count} {status}" for status, count in counts))
    explained: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        if entry["reason"]:
            explained.setdefault((_status(entry), entry["reason"]), []).append(entry["band"])
    for (status, reason), ids in explained.items():
        say(f"  {listing(ids)} {status}: {reason}")


def _status(entry: Entry) -> str:
    """A band that was masked after resampling has no values, whatever its label."""
    status = str(entry.get("status", "valid"))
    return status if entry["valid"] or status == "unavailable" else "invalid"


def _band_row(entry: Entry) -> tuple[object, ...]:
    centre, fwhm, coverage, gain, mismatch = (
        math.nan if entry.get(key) is None else entry[key]
        for key in ("wavelength_nm", "fwhm_nm", "coverage", "noise_gain", "mismatch")
    )
    covered = "-" if math.isnan(coverage) else format_coverage(coverage)
    return entry["band"], centre, fwhm, covered, _status(entry), gain, mismatch, entry["reason"]


def _row(scene: Outcome) -> tuple[object, ...]:
    """The file is the output or, without one, the input."""
    if not (scene.output and scene.bands):
        return scene.status, "", "", "", scene.seconds, _short(scene.input)
    valid = [dict(entry)["valid"] for entry in scene.bands.entries]
    bands, file = f"{sum(valid)} of {len(valid)}", _short(scene.output)
    if scene.output.stem != stem_of(scene.input):
        file += f" (from {_short(scene.input)})"
    return scene.status, bands, scene.quantity, scene.units, scene.seconds, file


def _short(place: Path | str) -> str:
    """A path from the current folder, if it lies there."""
    here = Path.cwd()
    return str(Path(place).relative_to(here) if Path(place).is_relative_to(here) else place)
