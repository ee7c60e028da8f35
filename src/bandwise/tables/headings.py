"""What a column's name says: its role in a table of bands, and its unit."""

import re
from functools import lru_cache
from typing import NamedTuple

from bandwise.tables.cells import is_number

WAVENUMBER = "cm-1"
# What a spreadsheet calls its last row.
TOTAL = re.compile(r"(?:grand )?(?:totals?|sum):?", re.IGNORECASE)

_UNITS = {
    "nm": r"nm|nanomet(?:er|re)s?",
    "um": r"[uµμ]m|microns?|micromet(?:er|re)s?",
    "angstrom": r"å|angstroms?",
    WAVENUMBER: r"cm\^?[-−]1|cm⁻¹|1/cm",
    "%": r"(?<![\d.])(?<!\d )(?:%|percent|pct)",
}
_UNIT = re.compile(
    r"(?<![^\W\d_])(?:" + "|".join(f"({text})" for text in _UNITS.values()) + r")(?![^\W\d_])"
)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*$")
_FILLER = re.compile(r"\bin\b|[\W_]+")
_NUMBERED = re.compile(r"[^(\[]*?\d{3}")
_CENTRE = r"(?:cent(?:er|re|ral)|mid)"
_WAVELENGTH = r"(?:wavelengths?|wavelen|wave|wvls?|wls?|wv|lambda|λ|wellenlänge|longueurdonde)"
_ROLES = {
    "wavelength": rf"(?:band|sr|nominal)?(?:{_CENTRE}?{_WAVELENGTH}{_CENTRE}?|{_CENTRE}s?|cwl?)"
    r"(?:ofband|\d{1,2})?",
    "wavenumber": r"wavenumbers?",
    "fwhm": r"(?:band)?fwhms?(?:ofband)?|(?:band|spectral)?widths?|bandpass|δλ"
    r"|fullwidth(?:at)?halfmax(?:imum)?",
    "lower": rf"(?:lower|low|min|minimum|start|from)(?:{_WAVELENGTH}|edge)?|{_WAVELENGTH}min",
    "upper": rf"(?:upper|high|max|maximum|end|to)(?:{_WAVELENGTH}|edge)?|{_WAVELENGTH}max",
    "good": r"(?:is)?(?:good|valid|usable)(?:bands?|wavelengths?)?|bbl|badbandlist",
    "bad": r"(?:is)?(?:bad|invalid)(?:bands?)?",
    "band": r"(?:bands?|channel|chan|ch)(?:id|names?|no|nr|num|number|index)?",
    "name": r"(?:spectr(?:um|a)|sample)(?:id|names?)?|names?|id",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{text})" for role, text in _ROLES.items()))


class Heading(NamedTuple):
    """``role`` is a key of ``_ROLES``, or None. ``unit`` is a known one, or what is in brackets."""

    role: str | None
    unit: str | None

    @property
    def is_axis(self) -> bool:
        """Whether the column holds wavelengths or wavenumbers."""
        return self.role == "wavelength"


@lru_cache(maxsize=4096)
def heading(name: str) -> Heading:
    """Read a column's name, whatever its letter case and punctuation."""
    if is_number(name):
        return Heading(None, None)
    words = name[:200].lower()
    bracketed = _BRACKETED.search(name[:200])
    unit = bracketed[1].strip() if bracketed else None
    if "sr" not in (unit or ""):  # the nm in a radiance's unit is not the column's
        unit = unit_in(words) or unit
    key = _FILLER.sub("", _UNIT.sub("", _BRACKETED.sub("", words)))
    found = _ROLE.fullmatch(key)
    role = found.lastgroup if found else None
    if role == "wavenumber":
        return Heading("wavelength", WAVENUMBER)
    if not key and unit in _UNITS and unit != "%":
        return Heading("wavelength", unit)
    return Heading(role, unit)


def role_of(name: str) -> str | None:
    """A name's role. Quick for the thousands of names such as ``plot 127``, which have none."""
    return None if _NUMBERED.match(name) else heading(name).role


def unit_in(text: str) -> str | None:
    """The first unit of wavelength, or percent, that a text mentions."""
    found = _UNIT.search(text.lower())
    return list(_UNITS)[found.lastindex - 1] if found and found.lastindex else None


def is_unit(cell: str) -> bool:
    """Whether a cell holds a unit and nothing else."""
    return bool(_BRACKETED.fullmatch(cell) or _UNIT.fullmatch(cell.lower()))
