"""Which files are scenes, and which belong to one. Names decide, so that a listing stays quick."""

import os
import re
from pathlib import Path

from bandwise.io import envi, missions
from bandwise.io.envi_header import header_beside
from bandwise.io.files import first_file, is_zarr, name_of
from bandwise.io.recognising import SCENE_SUFFIXES, TABLE_SUFFIXES, is_table

# Unlike other tables, these are never notes about a scene.
_INSTRUMENT_SUFFIXES = {".sed", ".sig"}
_SIDE_SUFFIXES = {
    *(".xml", ".json", ".ovr", ".msk", ".aux", ".tfw", ".prj", ".sta", ".enp", ".qml"),
    *(".png", ".jpg", ".jpeg", ".kml", ".kmz", ".pdf", ".md", ".html", ".log", ".md5", ".sha256"),
}
_KNOWN_SUFFIXES = {*SCENE_SUFFIXES, *envi.BINARY_SUFFIXES, *TABLE_SUFFIXES}
_WORLD_FILES = (".tfw", ".tifw", ".tiffw", ".wld")
_USGS_LIBRARY = re.compile(r"s(plib)?\d\d[a-z0-9]*(?=_)", re.IGNORECASE)


def stem_of(location: Path | str) -> str:
    """A scene's name without its format. Product names often hold other dots."""
    name = Path(name_of(location))
    return name.stem if name.suffix.lower() in _KNOWN_SUFFIXES else name.name


def has_scene_suffix(location: Path | str) -> bool:
    return Path(name_of(location)).suffix.lower() in SCENE_SUFFIXES


def is_product(folder: Path) -> bool:
    """Whether a folder is one scene."""
    return os.access(folder, os.X_OK) and (is_zarr(folder) or missions.is_product(folder))


def is_scene(path: Path) -> bool:
    """Whether something found in a folder is a scene, or leads to one."""
    suffix = path.suffix.lower()
    if suffix in SCENE_SUFFIXES or suffix in envi.BINARY_SUFFIXES[1:] or path.is_dir():
        return True
    if missions.is_product(path):
        return True
    return not (is_table(path) or is_side_file(path)) and header_beside(path) is not None


def is_instrument_file(path: Path) -> bool:
    """Whether this is a field spectrometer's own file."""
    return path.suffix.lower() in _INSTRUMENT_SUFFIXES


def is_side_file(path: Path) -> bool:
    """Whether a file is of a kind that accompanies scenes, and never is one."""
    if missions.is_product(path):
        return False
    if missions.product_of(path) is None:
        return True
    if is_table(path):
        return bool(first_file(path.parent, *(path.stem + s for s in (".hdr", ".tif", ".nc"))))
    return path.suffix.lower() in _SIDE_SUFFIXES


def main_file(path: Path) -> Path:
    """One name for a scene, whichever of its files was given: for ENVI, the binary."""
    if not os.path.exists(path):  # noqa: PTH110
        return path
    if path.suffix.lower() == ".hdr" and len(binaries := envi.binaries_beside(path)) == 1:
        path = binaries[0]
    return missions.product_of(path) or path


def members(main: Path) -> tuple[Path, ...]:
    """A scene's own file or folder, and the sidecars that its reader looks at."""
    if os.path.exists(main) and (parts := missions.files_of(main)):  # noqa: PTH110
        return tuple(parts)
    if not os.path.isfile(main):  # noqa: PTH113
        return (main,) if not os.path.isdir(main) or is_product(main) else ()  # noqa: PTH112
    names = [f"{main.name}.aux.xml", f"{main.name}.msk"]
    names += [main.stem + suffix for suffix in _WORLD_FILES]
    names += [name + end for name in (main.name, main.stem) for end in (".stac.json", ".json")]
    if main.suffix.lower() == ".sli":
        names.append(f"{main.stem}.csv")
    beside = [header_beside(main), *(first_file(main.parent, name) for name in names)]
    return tuple(dict.fromkeys([main, *filter(None, beside), *_usgs_band_files(main)]))


def _usgs_band_files(record: Path) -> list[Path]:
    """The USGS library keeps wavelengths and widths apart from its spectra."""
    library = _USGS_LIBRARY.match(record.name)
    if not (library and is_table(record)):
        return []
    about_bands = re.compile(rf"{library[0]}.*_(Wavelengths|Bandpass)_", re.IGNORECASE)
    folders = record.parent, record.parent.parent
    files = (file for folder in folders for file in sorted(folder.glob("*_[WB]a*.*")))
    return [file for file in files if about_bands.match(file.name)]
