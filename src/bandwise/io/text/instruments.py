"""The text formats of field spectrometers and of the ECOSTRESS library."""

import re
from dataclasses import replace
from pathlib import Path

from bandwise.errors import FileError
from bandwise.io.text.band_columns import complete, points
from bandwise.io.text.library import Library
from bandwise.io.text.meaning import Meaning
from bandwise.scales import UNKNOWN
from bandwise.tables import TextTable
from bandwise.tables.headings import unit_in

_REFLECTANCE = "surface_reflectance"
_ECOSTRESS_ATTRIBUTES = ("type", "class", "subclass", "particle size", "sample no.")


def read_instrument(table: TextTable, path: Path, wavelength_unit: str | None) -> Library | None:
    """The spectrum in a .sig, .sed or ECOSTRESS file, known by its header. Otherwise None."""
    fields = _fields(table)
    if any("spectra vista" in note.lower() for note in table.titles[:3]):
        return _spectra_vista(table, fields, path, wavelength_unit)
    if {"channels", "measurement", "instrument"} <= fields.keys():
        return _spectral_evolution(table, fields, path, wavelength_unit)
    if {"x units", "y units"} <= fields.keys():
        return _ecostress(table, fields, path, wavelength_unit)
    return None


def _fields(table: TextTable) -> dict[str, str]:
    matches = (re.fullmatch(r"([^:=]{1,60})[:=](.*)", note) for note in table.notes.values())
    return {" ".join(match[1].lower().split()): match[2].strip() for match in matches if match}


def _one(table: TextTable, column: int, unit: str | None, name: str, meaning: Meaning) -> Library:
    bands = points(complete(table, 0), unit, table.where())
    return Library(bands, table.numbers([column]).T, [name], meaning)


def _spectra_vista(
    table: TextTable, fields: dict[str, str], path: Path, unit: str | None
) -> Library:
    """Wavelength, reference, target, and their ratio in percent. Overlapping rows are all kept."""
    if "data" not in fields or len(table.names) != 4:
        raise FileError(
            f"{table.where()} lacks the four columns that follow 'data=' in a .sig file. It may "
            "be cut short: copy it again."
        )
    # Radiance over irradiance is not a reflectance.
    alike = len({text.strip() for text in fields.get("units", "").split(",")}) == 1
    return _one(table, 3, unit or "nm", path.stem, Meaning(_REFLECTANCE if alike else UNKNOWN, "%"))


def _spectral_evolution(
    table: TextTable, fields: dict[str, str], path: Path, unit: str | None
) -> Library:
    """The reflectance if the file has it, or else the target's reading."""
    table.require_rows(fields["channels"])
    names = [name.lower() for name in table.names]
    for column, name in enumerate(names):
        if name.startswith(("reflect", "tgt./ref")):
            units = "%" if "%" in name else "1" if "[1.0]" in name else UNKNOWN
            return _one(table, column, unit or "nm", path.stem, Meaning(_REFLECTANCE, units))
    for column, name in enumerate(names):
        if "(target)" in name:
            quantity = "radiance" if name.startswith("rad") else "dn" if "dn" in name else UNKNOWN
            units = UNKNOWN if quantity == "dn" else fields.get("units") or UNKNOWN
            return _one(table, column, unit or "nm", path.stem, Meaning(quantity, units))
    raise FileError(
        f"{table.where()} has no column of reflectance or of the target. Export it again with "
        "one of them, separated by tabs."
    )


def _ecostress(table: TextTable, fields: dict[str, str], path: Path, unit: str | None) -> Library:
    table.require_rows(fields.get("number of x values", ""))
    stated = fields["y units"].lower()
    # The library also spells it "Reflectence", and "percentage".
    meaning = Meaning(
        _REFLECTANCE if "reflect" in stated else UNKNOWN,
        "%" if "percent" in stated or "%" in stated else UNKNOWN,
    )
    name = fields.get("name") or path.stem
    found = _one(table, 1, unit or unit_in(fields["x units"]), name, meaning)
    keys = [key for key in _ECOSTRESS_ATTRIBUTES if key in fields]
    return replace(found, attributes={k.strip(".").replace(" ", "_"): [fields[k]] for k in keys})
