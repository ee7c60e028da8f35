"""From files, folders, patterns and URLs to a list of scenes."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bandwise.batch import audit
from bandwise.batch.identity import Stamp, digest, shown, stamp_of_input, stamp_of_url, without_user
from bandwise.batch.members import (
    has_scene_suffix,
    is_instrument_file,
    is_product,
    is_scene,
    is_side_file,
    main_file,
    members,
)
from bandwise.errors import InputError
from bandwise.io.files import Location, locate
from bandwise.io.recognising import is_table

AnyPath = str | os.PathLike[str]
Inputs = AnyPath | Iterable[AnyPath]


@dataclass(frozen=True)
class Source:
    """One input scene."""

    location: Location
    folder: Path = Path()
    """Where it lies within the folder or pattern that found it."""
    files: tuple[Path, ...] = ()
    """All that it is read from, if it is local."""
    fault: str | None = None
    """Why it is no scene, such as a pattern without a match."""

    @cached_property
    def address(self) -> str:
        """Where it is, as a record may show it."""
        place = self.location
        return os.path.realpath(place) if isinstance(place, Path) else shown(place)

    @cached_property
    def id(self) -> str:
        """Tells it from any other input, even one whose URL differs only in its query."""
        place = self.location
        return digest(self.address if isinstance(place, Path) else without_user(place))

    @cached_property
    def stamp(self) -> Stamp:
        if not isinstance(self.location, Path):
            return stamp_of_url(self.location)
        try:
            return stamp_of_input(self.files)
        except OSError:  # opening it will tell why
            return Stamp(0, None)

    def made(self, record: audit.Record) -> bool:
        """Whether a record is of this input, which may since have moved or got a new token."""
        then = record["input"]
        if then["id"] == self.id:
            return True
        if self.stamp.digest is None or then["stamp"] != self.stamp.digest:
            return False
        if isinstance(self.location, Path):
            return not os.path.lexists(then["location"])
        # Unless the path names the scene, the query does, and is more than a token.
        return has_scene_suffix(self.location) and then["location"] == self.address


def find_sources(inputs: Inputs, out_dir: Path) -> tuple[list[Source], list[Path]]:
    """The scenes among the inputs, each once, and the files that are no part of any."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    sources: dict[str, Source] = {}
    passed_over: list[Path] = []
    for each in given:
        for source in _expand(_located(each), out_dir, passed_over):
            sources.setdefault(source.id, source)
    if not (found := list(sources.values())):
        raise InputError("The inputs hold no scene. Name a file, a folder, a pattern or a URL.")
    parts = {file for source in found for file in source.files if file != source.location}
    scenes = [source for source in found if not _is_extra(source, parts, sources)] or found
    used = {file for source in scenes for file in (source.location, *source.files)}
    others = {*passed_over, *(s.location for s in found if isinstance(s.location, Path))} - used
    return scenes, sorted(path for path in others if not path.name.endswith(audit.SUFFIX))


def _located(given: AnyPath) -> Location:
    text = os.fspath(given)
    return locate(unquote(urlsplit(text).path) if text.startswith("file://") else text)


def _expand(location: Location, out_dir: Path, passed_over: list[Path]) -> Iterator[Source]:
    if not isinstance(location, Path):
        yield Source(location)
        return
    root, matches = location.parent, [location]
    if not os.path.lexists(location) and glob.has_magic(str(location)):
        root = Path(*takewhile(lambda part: not glob.has_magic(part), location.parts))
        if not (matches := _matches(location, root, out_dir)):
            yield Source(location, fault="No file matches this pattern. Check it.")
    elif _is_plain_folder(location):
        root = location
    mains: set[Path] = set()
    for match in matches:
        paths = _scenes_in(match, out_dir, passed_over) if _is_plain_folder(match) else [match]
        if not paths and match == location:
            yield Source(match, fault="This folder holds no scene. Check the path.")
        for path in paths:
            try:
                if (main := main_file(path)) not in mains:
                    mains.add(main)
                    yield Source(main, _folder_within(root, main), members(main))
            except OSError as error:
                yield Source(path, fault=f"Cannot look for its sidecars: {error.strerror}.")


def _folder_within(root: Path, file: Path) -> Path:
    within = file.parent.relative_to(root) if file.parent.is_relative_to(root) else Path()
    return Path(*(part for part in within.parts if part != ".."))


def _matches(pattern: Path, root: Path, out_dir: Path) -> list[Path]:
    found = sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    out = out_dir.resolve()
    if not root.resolve().is_relative_to(out):
        found = [path for path in found if not path.resolve().is_relative_to(out)]
    products = {path for path in found if path.is_dir() and is_product(path)}
    return [path for path in found if products.isdisjoint(path.parents)]


def _is_plain_folder(path: Path) -> bool:
    return os.path.isdir(path) and not is_product(path)  # noqa: PTH112


def _scenes_in(top: Path, out_dir: Path, passed_over: list[Path]) -> list[Path]:
    """Beside scenes, a table is a note about them. Without any, it holds spectra."""
    files = list(_walk(top, {out_dir.resolve(), top.resolve()}))
    passed_over += files
    if any(map(is_scene, files)):
        return [path for path in files if is_scene(path) or is_instrument_file(path)]
    return [path for path in files if is_table(path)]


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Files and products. A folder that can't be listed is yielded too, so that it is reported."""
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    for path in paths:
        if path.name.startswith("."):
            continue
        if not _is_plain_folder(path):
            yield path
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            yield from _walk(path, seen)


def _is_extra(source: Source, parts: set[Path], sources: dict[str, Source]) -> bool:
    """A sidecar, or what an earlier run made of one of these inputs."""
    path = source.location
    if not isinstance(path, Path) or source.fault:
        return False
    records = filter(None, map(audit.record_beside, source.files[:2]))
    derived = any(sources.get(record["input"]["id"], source) is not source for record in records)
    return derived or path in parts or is_side_file(path)
