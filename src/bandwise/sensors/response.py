"""A band's spectral response, and the text that stores it."""

import base64
import zlib
from enum import Enum
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from bandwise.errors import InputError
from bandwise.units import Floats

MAX_TABLE_SAMPLES = 1_000_000
FWHM_PER_SIGMA = float(2 * np.sqrt(2 * np.log(2)))
GAUSSIAN_CUT_SIGMAS = 4.0

_VERSION = "v1"
_STEPS_PER_NM = 1_000_000
_NOISE_FLOOR = 0.05


class Shape(Enum):
    """A response that holds no numbers: the band's centre and width say it all."""

    GAUSSIAN = f"assumed-gaussian:{_VERSION}"
    POINT = f"point:{_VERSION}"

    def __init__(self, text: str) -> None:
        self.text = text
        """The stored form."""
        self.kind = text.partition(":")[0]
        """``assumed-gaussian`` or ``point``."""


GAUSSIAN = Shape.GAUSSIAN
POINT = Shape.POINT


class Table:
    """A tabulated response: straight lines between samples, and zero beyond them.

    Wavelengths are kept to 1e-6 nm and values as float32 with a peak of 1, which is what the
    stored text holds, so a table that is saved and read again is equal to itself.
    """

    kind = "table"

    def __init__(self, wavelength_nm: ArrayLike, values: ArrayLike) -> None:
        wavelengths, heights = _sorted_samples(wavelength_nm, values)
        heights = (np.maximum(heights, 0) / heights.max()).astype("<f4")
        lit = np.flatnonzero(heights)
        kept = slice(max(lit[0] - 1, 0), lit[-1] + 2)
        self.wavelength_nm: Floats = wavelengths[kept].copy()  # a view would keep the whole grid
        self.values: Floats = heights[kept].astype(np.float64)
        self.wavelength_nm.flags.writeable = self.values.flags.writeable = False

    @cached_property
    def centre_nm(self) -> float:
        """The response-weighted mean wavelength."""
        x, y = self.wavelength_nm, self.values
        steps = x[1:] - x[:-1]
        moments = steps * (y[:-1] * (2 * x[:-1] + x[1:]) + y[1:] * (x[:-1] + 2 * x[1:])) / 6
        return float(moments.sum() / (steps * (y[1:] + y[:-1]) / 2).sum())

    @cached_property
    def half_maximum_nm(self) -> tuple[float, float]:
        """The outermost wavelengths at which the response is half its peak."""
        x, y = self.wavelength_nm, self.values
        first, last = np.flatnonzero(y >= 0.5)[[0, -1]]
        rising, falling = [max(first - 1, 0), first], [min(last + 1, x.size - 1), last]
        low, high = (float(np.interp(0.5, y[edge], x[edge])) for edge in (rising, falling))
        return low, high

    @property
    def fwhm_nm(self) -> float:
        """The full width at half maximum."""
        low, high = self.half_maximum_nm
        return high - low

    @cached_property
    def text(self) -> str:
        """The stored form. It has no comma, brace or equals sign, which ENVI headers reserve."""
        steps = np.diff(np.rint(self.wavelength_nm * _STEPS_PER_NM).astype("<i8"), prepend=0)
        packed = zlib.compress(steps.tobytes() + self.values.astype("<f4").tobytes())
        return f"table:{_VERSION}:{base64.urlsafe_b64encode(packed).decode().rstrip('=')}"

    @cached_property
    def identity(self) -> bytes:
        """Equal for equal tables. Bytes keep their hash, and compare quickly."""
        return self.wavelength_nm.tobytes() + self.values.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def __repr__(self) -> str:
        low, high = self.wavelength_nm[[0, -1]]
        return f"Table({self.values.size} samples, {low:g}-{high:g} nm)"


Response = Shape | Table


@lru_cache(maxsize=4096)
def parse_response(text: str) -> Response:
    """Read a response from its stored form. White space in it is ignored."""
    kind, _, rest = "".join(text.split()).partition(":")
    version, _, payload = rest.partition(":")
    if kind not in {GAUSSIAN.kind, POINT.kind, Table.kind}:
        raise InputError(
            f"{text[:40]!r} is not a bandwise response. Drop the 'response' coordinate, or give "
            "the bands again with .spectral.attach(sensor)."
        )
    if version != _VERSION:
        raise InputError(
            f"A response is stored as version {version[:10]!r}, and this bandwise reads "
            f"{_VERSION}. Upgrade bandwise."
        )
    return _unpack_table(payload) if kind == Table.kind else Shape(f"{kind}:{version}")


def _unpack_table(payload: str) -> Table:
    sample_bytes = 8 + 4
    inflater = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode(payload + "==")
        raw = inflater.decompress(packed, MAX_TABLE_SAMPLES * sample_bytes + 1)
    except (ValueError, zlib.error):
        raw = b""
    count, leftover = divmod(len(raw), sample_bytes)
    if leftover or not inflater.eof:
        raise InputError(
            "A stored response table is cut short or damaged. Save the file again from its "
            "source, or give the bands with sensor=."
        )
    wavelengths = np.frombuffer(raw, "<i8", count).cumsum() / _STEPS_PER_NM
    return Table(wavelengths, np.frombuffer(raw, "<f4", count, offset=8 * count))


def _sorted_samples(wavelength_nm: ArrayLike, values: ArrayLike) -> tuple[Floats, Floats]:
    x = np.rint(np.asarray(wavelength_nm, dtype=np.float64) * _STEPS_PER_NM) / _STEPS_PER_NM
    y = np.asarray(values, dtype=np.float64)
    if x.ndim != 1 or x.shape != y.shape or not 2 <= x.size <= MAX_TABLE_SAMPLES:
        raise InputError(
            f"A response needs one value for each of 2 to {MAX_TABLE_SAMPLES:,} wavelengths; "
            f"got wavelengths of shape {x.shape} and values of shape {y.shape}."
        )
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("A response holds NaN or infinity. Use 0 where the band is blind.")
    if y.max() <= 0:
        raise InputError("A response is nowhere above zero. Leave that band out.")
    if y.min() < -_NOISE_FLOOR * y.max():
        raise InputError(
            f"A response falls to {y.min():g} against a peak of {y.max():g}, which is more than "
            "noise. Give linear values, with 0 in place of any fill value."
        )
    if (x[1:] > x[:-1]).all():
        return x, y
    order = np.argsort(x)
    x, y = x[order], y[order]
    repeated = x[1:][np.diff(x) == 0]
    if repeated.size:
        raise InputError(f"A response lists {repeated[0]:g} nm twice. Keep one of the two rows.")
    return x, y
