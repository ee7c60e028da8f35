"""What a file's words say that its values are."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import digits

from bandwise.errors import FileError, UnitError
from bandwise.io.text.curve_sets import CurveSet
from bandwise.scales import UNKNOWN
from bandwise.tables import heading
from bandwise.units import parse_unit


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_REFLECTANCE = r"reflectances?|reflectivity|reflect|refl|rfl"
_QUANTITIES = {
    "rrs": _words(r"rrs|remote.sensing.reflectance"),
    "toa_reflectance": _words(rf"(?:toa|top.of.atmosphere).(?:{_REFLECTANCE})"),
    "surface_reflectance": _words(rf"(?:surface|boa).(?:{_REFLECTANCE})"),
    "reflectance": _words(_REFLECTANCE),
    "radiance": _words(r"radiances?"),
    "dn": _words(r"dn|digital.numbers?|counts"),
}
_SUBJECT = (
    rf"(?:{_REFLECTANCE}|transmittance|units?|values?|data)\W{{0,4}}(?:(?:is|are|in|as)\W+){{0,2}}"
)
_PERCENT_TITLE = re.compile(
    rf"{_SUBJECT}(?:%|per ?cent)|(?<![\d.])(?<!\d )(?:%|percent) ?(?:{_REFLECTANCE})", re.IGNORECASE
)
_FRACTION = r"fraction|\[1(?:\.0)?\]|\(0 ?(?:-|to) ?1\)|unitless|dimensionless"
_FRACTION_TITLE = re.compile(rf"{_SUBJECT}(?:{_FRACTION})", re.IGNORECASE)
_SPECTRA = _words(rf"{_REFLECTANCE}|(?:ir)?radiances?|rrs|absorbance|emissivity|asd")
_RESPONSES = _words(
    r"rsrs?|srfs?|(?:spectral|relative|filter).respon\w+|^responses?$|filter.functions?"
)


@dataclass(frozen=True)
class Meaning:
    """A quantity and its units. Units of ``%`` are turned into fractions when a cube is made."""

    quantity: str = UNKNOWN
    units: str = UNKNOWN
    assumed: str | None = None


def meaning_of(captions: Iterable[str], titles: Sequence[str], where: str) -> Meaning:
    """What column captions say, or else the titles. Captions that disagree are an error."""
    # "plot 1" says all that "plot 2000" does.
    captions = list(
        {caption.rstrip(digits): caption for caption in dict.fromkeys(captions)}.values()
    )
    title = "\n".join(line[:300] for line in titles[:100])
    default = (
        "%" if _PERCENT_TITLE.search(title) else "1" if _FRACTION_TITLE.search(title) else UNKNOWN
    )
    units = {_units(caption) or default: caption for caption in captions}
    quantities = {_quantity(caption): caption for caption in captions}
    stated = {quantity: caption for quantity, caption in quantities.items() if quantity}
    for found in (units, stated):
        if len(found) > 1:
            first, second, *_ = found.values()
            raise FileError(
                f"{where}: {first!r} and {second!r} do not state the same quantity and unit, and "
                "one cube has one of each. Label them alike, or put them in separate files."
            )
    in_titles = set(filter(None, map(_quantity, title.split("\n"))))
    candidates = in_titles if None in quantities else set(stated)
    quantity = candidates.pop() if len(candidates) == 1 else UNKNOWN
    unit = next(iter(units), UNKNOWN)
    if quantity == "reflectance":
        return Meaning("surface_reflectance", unit, "reflectance is surface reflectance")
    return Meaning(quantity, unit)


def says_spectra(curves: CurveSet) -> bool:
    """Whether the header or a title calls the values reflectance, radiance or the like."""
    return any(map(_SPECTRA.search, _said(curves)))


def says_responses(curves: CurveSet) -> bool:
    """Whether the header, a title or the file's name calls the values responses."""
    return any(map(_RESPONSES.search, [*_said(curves), curves.table.where()]))


def _said(curves: CurveSet) -> list[str]:
    captions = {caption.rstrip(digits) for caption in set(curves.captions)}
    return [text[:300] for text in (*captions, *curves.table.titles[:100])]


def _quantity(text: str) -> str | None:
    return next((name for name, words in _QUANTITIES.items() if words.search(text)), None)


def _units(caption: str) -> str | None:
    if re.search(_FRACTION, caption, re.IGNORECASE):
        return "1"
    unit = heading(caption).unit
    if unit == "%":
        return unit
    if not unit or "sr" not in unit:  # other brackets hold part of a name: "grass (dry)"
        return None
    try:
        parse_unit(unit)
    except UnitError:
        return None
    return unit
