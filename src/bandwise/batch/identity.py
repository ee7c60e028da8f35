"""Telling whether a file is still what it was, without reading it."""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bandwise.io.files import name_of

REQUESTS_AT_ONCE = 16
MAX_CHUNKS_ASKED = 100_000

_TIMEOUT_SECONDS = 30
_USER = re.compile(r"(?<=://)[^/]*@")


@dataclass(frozen=True)
class Stamp:
    """A size, and a digest that changes with the content. It is None if that can't be known."""

    bytes: int
    digest: str | None


def digest(value: object) -> str:
    """Of anything that JSON holds."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def without_user(url: str) -> str:
    """A URL without its user name and password."""
    return _USER.sub("", url)


def shown(url: str) -> str:
    """A URL without the parts that may be secret."""
    return without_user(url).partition("?")[0]


def stamp_of_input(paths: Iterable[Path]) -> Stamp:
    """The time of the last change catches a file that was replaced by one with the same date."""
    facts = [
        (name, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        for path in paths
        for name, status in _statuses(path)
    ]
    return Stamp(sum(fact[1] for fact in facts), digest(facts))


def stamp_of_output(path: Path) -> Stamp:
    """It survives a rename, or a change of permissions."""
    facts = [(name, status.st_size, status.st_mtime_ns) for name, status in _statuses(path)]
    return Stamp(sum(fact[1] for fact in facts), digest(facts))


def stamp_of_url(url: str) -> Stamp:
    """What the server says. If it says nothing, opening the scene will tell why."""
    try:
        if not url.lower().startswith("http"):
            return _ask_store(url)
        return _ask_for_chunks(url) if name_of(url).lower().endswith(".zarr") else _ask_for(url)
    except Exception:  # each storage backend has errors of its own
        return Stamp(0, None)


def _statuses(path: Path) -> list[tuple[str, os.stat_result]]:
    if not path.is_dir():
        return [(path.name, path.stat())]
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return [(file.relative_to(path).as_posix(), file.stat()) for file in sorted(files)]


def _ask_for(url: str) -> Stamp:
    from urllib.request import Request, urlopen

    # A signed URL allows GET alone.
    request = Request(without_user(url), headers={"Range": "bytes=0-0"})
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as answer:
        headers = answer.headers
    size = int(headers.get("Content-Range", headers["Content-Length"]).rpartition("/")[2])
    marks = [headers["ETag"], headers["Last-Modified"]]
    return Stamp(size, digest([size, *marks]) if any(marks) else None)


def _ask_for_chunks(url: str) -> Stamp:
    """A web server lists no files, but Zarr's metadata tells which there can be."""
    import zarr
    from fsspec.core import url_to_fs

    grids = {
        array.path: (array.metadata, np.ceil(np.divide(array.shape, array.shards or array.chunks)))
        for _, array in zarr.open_consolidated(url, mode="r").arrays()
    }
    if sum(math.prod(counts) for _, counts in grids.values()) > MAX_CHUNKS_ASKED:
        return Stamp(0, None)
    keys = ["zarr.json", ".zmetadata"] + [
        f"{name}/{metadata.encode_chunk_key(at)}"
        for name, (metadata, counts) in sorted(grids.items())
        for at in np.ndindex(*map(int, counts))
    ]
    ask = partial(_size_and_marks, url_to_fs(url)[0])
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        facts = list(pool.map(ask, (f"{url.rstrip('/')}/{key}" for key in keys)))
    found = list(filter(None, facts))
    known = found and all(any(marks) for _, *marks in found)
    return Stamp(sum(size for size, *_ in found), digest(facts) if known else None)


def _size_and_marks(web: Any, url: str) -> tuple[Any, ...] | None:
    try:
        info = web.info(url)
    except FileNotFoundError:  # a chunk of nothing but fill is not stored
        return None
    return info["size"] or 0, info.get("ETag"), info.get("Last-Modified")


def _ask_store(url: str) -> Stamp:
    from fsspec.core import url_to_fs

    store, path = url_to_fs(url)
    store.invalidate_cache(path)
    files = store.find(path, detail=True)
    keys = [(name, str(store.ukey(name))) for name in sorted(files)]
    return Stamp(sum(file["size"] for file in files.values()), digest(keys) if keys else None)
