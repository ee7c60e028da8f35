"""A sensor: an ordered set of named bands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pint
from numpy.typing import ArrayLike

from bandwise.errors import InputError, UnitError, listing
from bandwise.html import html_report
from bandwise.sensors.response import GAUSSIAN, POINT, Response, Table
from bandwise.units import WAVELENGTH_RANGE_NM, Floats, quantity_nm, to_nm

MAX_BANDS = 1_000_000

# Leaves room for a centre that was stored as float32.
_TABLE_CENTRE_TOLERANCE_NM = 0.01
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True)
class Band:
    """One band of a sensor. ``fwhm_nm`` is NaN when the width is unknown."""

    id: str
    centre_nm: float
    fwhm_nm: float
    response: Response


class Sensor:
    """An immutable, ordered set of bands. Two sensors are equal if their bands are.

    Build one with :meth:`gaussian`, :meth:`tabulated`, :meth:`points` or ``bw.sensor``.

    Examples
    --------
    >>> camera = Sensor.gaussian([560, 665], [35, 30], unit="nm", ids=["green", "red"])
    >>> camera["red"].centre_nm
    665.0
    """

    def __init__(
        self,
        centres_nm: ArrayLike,
        fwhm_nm: ArrayLike | None = None,
        *,
        responses: Sequence[Response] | None = None,
        ids: Iterable[object] | None = None,
        name: str | None = None,
    ) -> None:
        """Bands with a table take their width from it; of the rest, those with a width are
        Gaussian and those without (NaN or 0) are point samples."""
        centres = np.array(centres_nm, dtype=np.float64, ndmin=1)
        if centres.ndim != 1 or not 1 <= centres.size <= MAX_BANDS:
            raise InputError(
                f"A sensor needs a flat list of 1 to {MAX_BANDS:,} wavelengths; got shape "
                f"{centres.shape}."
            )
        self.name = name
        self.ids = _checked_ids(ids, centres.size)
        _check_centres(centres, self.ids)
        widths = _checked_widths(fwhm_nm, centres, self.ids)
        shapes: list[Response] = [POINT if no else GAUSSIAN for no in np.isnan(widths).tolist()]
        for position, response in enumerate(responses or ()):
            if isinstance(response, Table):
                _check_table_centre(response, centres[position], self.ids[position])
                shapes[position], widths[position] = response, response.fwhm_nm
        centres.flags.writeable = widths.flags.writeable = False
        self.centres_nm: Floats = centres
        self.fwhm_nm: Floats = widths
        self.responses = tuple(shapes)

    @classmethod
    def gaussian(
        cls,
        wavelength: Any,
        fwhm: Any,
        *,
        unit: str | pint.Unit | None = None,
        ids: Iterable[object] | None = None,
        name: str | None = None,
    ) -> "Sensor":
        """Bands assumed to be Gaussian, from Quantities or from numbers in ``unit``.

        ``fwhm`` is one width for all bands or one for each; NaN makes a point sample.
        """
        return cls(to_nm(wavelength, unit), to_nm(fwhm, unit, what="fwhm"), ids=ids, name=name)

    @classmethod
    def points(
        cls,
        wavelength: Any,
        *,
        unit: str | pint.Unit | None = None,
        ids: Iterable[object] | None = None,
        name: str | None = None,
    ) -> "Sensor":
        """Samples of unknown width, such as those of a spectral library."""
        return cls(to_nm(wavelength, unit), ids=ids, name=name)

    @classmethod
    def tabulated(
        cls,
        wavelength: Any,
        responses: ArrayLike,
        *,
        unit: str | pint.Unit | None = None,
        ids: Iterable[object] | None = None,
        name: str | None = None,
    ) -> "Sensor":
        """Bands with measured responses, given as (band, wavelength) on any scale."""
        grid = to_nm(wavelength, unit)
        rows = np.atleast_2d(np.asarray(responses, dtype=np.float64))
        if rows.shape[1:] != grid.shape:
            raise InputError(
                f"responses must be (band, wavelength), with {grid.size} wavelengths; got shape "
                f"{rows.shape}. Transpose it if the bands are columns."
            )
        curves = zip(_checked_ids(ids, len(rows)), rows, strict=True)
        return cls.from_curves({band: (grid, row) for band, row in curves}, name=name)

    @classmethod
    def from_curves(
        cls, curves: dict[str, tuple[ArrayLike, ArrayLike]], *, name: str | None = None
    ) -> "Sensor":
        """Bands that each have their own grid: ``{id: (wavelengths in nm, response)}``."""
        tables = []
        for band, (wavelength_nm, values) in curves.items():
            try:
                tables.append(Table(wavelength_nm, values))
            except InputError as error:
                raise InputError(f"Band {band}: {error}") from None
        return cls([table.centre_nm for table in tables], responses=tables, ids=curves, name=name)

    @property
    def wavelength(self) -> pint.Quantity[Any]:
        """The band centres. For a table, the response-weighted mean."""
        return quantity_nm(self.centres_nm)

    @property
    def fwhm(self) -> pint.Quantity[Any]:
        """The full widths at half maximum; NaN where unknown."""
        return quantity_nm(self.fwhm_nm)

    def positions(self, ids: str | Iterable[str]) -> list[int]:
        """Where the bands with these ids are."""
        wanted = [ids] if isinstance(ids, str) else list(ids)
        unknown = [repr(band) for band in wanted if band not in self._position_of]
        if unknown:
            raise InputError(
                f"There is no band {listing(unknown)}. The ids are text: {listing(self.ids, 16)}."
            )
        return [self._position_of[band] for band in wanted]

    def select(self, ids: str | Iterable[str]) -> "Sensor":
        """The sensor with only these bands, in this order."""
        chosen = self.positions(ids)
        return Sensor(
            self.centres_nm[chosen],
            self.fwhm_nm[chosen],
            responses=[self.responses[position] for position in chosen],
            ids=[self.ids[position] for position in chosen],
            name=self.name,
        )

    @cached_property
    def _position_of(self) -> dict[str, int]:
        return {band: position for position, band in enumerate(self.ids)}

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        tables = tuple(
            (i, r.identity) for i, r in enumerate(self.responses) if isinstance(r, Table)
        )
        return self.ids, self.centres_nm.tobytes(), self.fwhm_nm.tobytes(), tables

    def __getitem__(self, band: str) -> Band:
        [at] = self.positions([band])
        return Band(band, float(self.centres_nm[at]), float(self.fwhm_nm[at]), self.responses[at])

    def __iter__(self) -> Iterator[Band]:
        return (self[band] for band in self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sensor) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        span = f"{self.centres_nm.min():.0f}-{self.centres_nm.max():.0f} nm"
        bands = f"{len(self)} band{'s' * (len(self) != 1)}, {span}"
        return f"{self.name} ({bands})" if self.name else bands

    def __repr__(self) -> str:
        kinds = " and ".join(sorted({response.kind for response in self.responses}))
        return f"<Sensor {self}, {kinds} responses>"

    def _repr_html_(self) -> str:
        rows = ((band.id, band.centre_nm, band.fwhm_nm, band.response.kind) for band in self)
        return html_report(f"Sensor {self}", ("band", "centre nm", "FWHM nm", "response"), rows)


@lru_cache(maxsize=8)
def numbered_ids(count: int) -> tuple[str, ...]:
    """Band numbers from 1, zero-padded so that they sort."""
    digits = max(3, len(str(count)))
    return tuple(str(number).zfill(digits) for number in range(1, count + 1))


def padded_ids(names: Sequence[str]) -> list[str]:
    """A table's band names as ids: zero-padded, so that they sort, if all are numbers."""
    if not all(map(str.isdecimal, names)):
        return list(names)
    digits = max(3, *map(len, names))
    return [name.zfill(digits) for name in names]


def _checked_ids(ids: Iterable[object] | None, count: int) -> tuple[str, ...]:
    if ids is None:
        return numbered_ids(count)
    texts = (ids,) if isinstance(ids, str) else tuple(map(str, ids))
    if len(texts) != count:
        raise InputError(f"There are {len(texts)} ids for {count} bands. Give one id per band.")
    if len(set(texts)) != count:
        repeated = [band for band, times in Counter(texts).items() if times > 1]
        raise InputError(f"Band ids must be unique; these repeat: {listing(repeated)}.")
    if not all(map(str.strip, texts)) or _CONTROL.search("".join(texts)):
        unusable = [repr(band[:40]) for band in texts if not band.strip() or _CONTROL.search(band)]
        raise InputError(
            f"A band id must not be blank or hold control characters: {listing(unusable)}. Give "
            "each band a name on one line."
        )
    return texts


def _name_bands(ids: tuple[str, ...], flags: ArrayLike) -> str:
    return listing(ids[position] for position in np.flatnonzero(flags))


def _check_centres(centres: Floats, ids: tuple[str, ...]) -> None:
    if not np.isfinite(centres).all():
        raise InputError(
            f"The wavelength is missing or not finite for band "
            f"{_name_bands(ids, ~np.isfinite(centres))}. Give it one, or drop the band."
        )
    low, high = WAVELENGTH_RANGE_NM
    if centres.min() < low or centres.max() > high:
        raise UnitError(
            f"Wavelengths from {centres.min():g} to {centres.max():g} nm cannot be right: they "
            f"must lie within {low:g}-{high:,.0f} nm. Correct their unit (wavelength_unit= for a "
            "file), or drop placeholder bands."
        )


def _checked_widths(fwhm_nm: ArrayLike | None, centres: Floats, ids: tuple[str, ...]) -> Floats:
    given = np.asarray(np.nan if fwhm_nm is None else fwhm_nm, dtype=np.float64)
    if given.shape not in {(), centres.shape}:
        raise InputError(
            f"There are {given.size} widths for {centres.size} wavelengths. Give one for all "
            "bands, or one for each."
        )
    widths = np.full(centres.shape, np.where(given > 0, given, np.nan))
    if (given < 0).any():
        raise InputError(
            f"The FWHM is negative for band {_name_bands(ids, np.full(centres.shape, given < 0))}. "
            "Give a positive width, or NaN if it is unknown."
        )
    if (widths > 2 * centres).any():
        raise UnitError(
            f"The FWHM of band {_name_bands(ids, widths > 2 * centres)} (up to "
            f"{np.nanmax(widths):g} nm) reaches below 0 nm. Check the unit of the widths."
        )
    return widths


def _check_table_centre(table: Table, centre_nm: float, band: str) -> None:
    if abs(table.centre_nm - centre_nm) > _TABLE_CENTRE_TOLERANCE_NM:
        raise InputError(
            f"Band {band} has the wavelength {centre_nm:g} nm, but its measured response is "
            f"centred on {table.centre_nm:g} nm. Restore the wavelength, or drop the 'response' "
            "coordinate to assume Gaussian bands."
        )
