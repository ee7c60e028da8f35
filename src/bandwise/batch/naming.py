"""A name for each scene's output, which no other scene has and which a rerun finds again."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from bandwise.batch import audit
from bandwise.batch.inputs import Source
from bandwise.batch.members import stem_of
from bandwise.io.saving import FORMATS

_SUFFIXES = tuple(dict.fromkeys(format.suffixes[0] for format in FORMATS.values()))


def output_stems(sources: Sequence[Source], out_dir: Path) -> list[Path]:
    """Each output's path without its suffix, which may depend on what the scene holds."""
    choices = [_choices(source, out_dir) for source in sources]
    wanted = Counter(key for stems in choices for key in set(map(_key, stems)))
    # Under an input's own name, an output could replace it or be taken for its sidecar.
    taken = {
        _key(path.with_name(stem_of(path)))
        for source in sources
        for file in source.files
        for path in (file.resolve(), file.parent.resolve() / file.name)
    }
    chosen = []
    for source, stems in zip(sources, choices, strict=True):
        free = {stem: _records(stem) for stem in stems if _key(stem) not in taken}
        earlier = [stem for stem, records in free.items() if any(map(source.made, records))]
        unclaimed = [s for s, records in free.items() if not records and wanted[_key(s)] == 1]
        chosen.append([*earlier, *unclaimed, stems[-1]][0])
        taken.add(_key(chosen[-1]))
    return chosen


def outputs_of(stem: Path) -> list[str]:
    """The stem's output in each format. Text is several times quicker to make than a path."""
    return [f"{stem}{suffix}" for suffix in _SUFFIXES]


def _choices(source: Source, out_dir: Path) -> list[Path]:
    """From the plainest name to one that is certain to be unique."""
    place = source.location if isinstance(source.location, Path) else Path(source.address)
    stem, folder = stem_of(place), (out_dir / source.folder).resolve()
    if folder == place.parent.resolve():
        stem += "_converted"
    kind = place.suffix.lstrip(".")
    names = [stem, f"{place.parent.name}_{stem}", kind and f"{stem}_{kind}"]
    return [folder / name for name in (*names, f"{stem}_{source.id[:8]}") if name.strip("_.")]


def _key(stem: Path) -> str:
    """Some file systems ignore letter case."""
    return str(stem).casefold()


def _records(stem: Path) -> list[audit.Record]:
    return list(filter(None, map(audit.record_beside, outputs_of(stem))))
