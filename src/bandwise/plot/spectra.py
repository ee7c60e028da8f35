"""Spectra, with no line drawn where nothing was measured."""

import math

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from bandwise.cube.coords import band_variable, sensor_of, spectral_dim
from bandwise.cube.plan import band_rows, valid_anywhere
from bandwise.cube.values import magnitude, physical
from bandwise.errors import InputError
from bandwise.plot.style import BLUE, GREY, RED, legend, plain, spectral_axes
from bandwise.resampling.curves import Flags, Positions
from bandwise.resampling.labels import RECONSTRUCTED, worst_estimate
from bandwise.resampling.options import Options
from bandwise.resampling.resampler import resampler
from bandwise.sensors import Sensor
from bandwise.units import Floats

_MOST_LINES = 30
_MOST_SAMPLED_SPECTRA = 10_000
_MOST_NAMED_LINES = 10
_MOST_MARKED_BANDS = 40


def plot_spectra(cube: xr.DataArray, ax: Axes | None = None) -> Axes:
    """See ``cube.spectral.plot.spectra``."""
    sensor, dim = sensor_of(cube), spectral_dim(cube)
    if not cube.size:
        raise InputError(f"There is nothing to plot: the cube's sizes are {dict(cube.sizes)}.")
    sample = physical(_thinned(cube, _MOST_SAMPLED_SPECTRA)).transpose(..., dim)
    rows = sample.values.reshape(-1, len(sensor))
    valid = valid_anywhere(cube)
    estimated = worst_estimate(band_rows(band_variable(cube, "status"), dim, len(sensor), None))
    estimated_bands = np.asarray(estimated >= RECONSTRUCTED)
    order, gaps = _order_and_gaps(sensor, valid)

    def along(values: Floats) -> Floats:
        return np.insert(values[order], gaps, np.nan)

    ax, nm, names = (
        spectral_axes(ax, _value_label(sample)),
        along(sensor.centres_nm),
        _names(sample),
    )
    colour = None
    if len(rows) > _MOST_LINES:
        low, median, high = _quantiles(rows, [0.05, 0.5, 0.95])
        style = {"color": BLUE, "alpha": 0.2, "label": "5th to 95th percentile"}
        if len(sensor) > _MOST_MARKED_BANDS:
            ax.fill_between(nm, along(low), along(high), linewidth=0, **style)  # type: ignore[arg-type]
        else:
            ax.vlines(sensor.centres_nm, low, high, linewidth=5, **style)  # type: ignore[arg-type]
        count = np.isfinite(rows).any(axis=1).sum()
        rows, names, colour = median[None], [f"median of {count:,} spectra"], BLUE
    for row, name in zip(rows, names, strict=True):
        values = along(row)
        marked = np.isfinite(values) if len(sensor) <= _MOST_MARKED_BANDS else _isolated(values)
        [line] = ax.plot(nm, values, color=colour, linewidth=1.2, label=name)
        ax.plot(nm[marked], values[marked], "o", color=line.get_color(), markersize=4)
        hollow = sensor.centres_nm[estimated_bands], row[estimated_bands]
        ax.plot(*hollow, "o", color=line.get_color(), markerfacecolor="white", markersize=4.5)

    if estimated_bands.any():
        ax.plot([], [], "o", color=GREY, markerfacecolor="white", label="estimate, not measured")
    mark_unavailable(ax, sensor.centres_nm[~valid])
    legend(ax)
    return ax


def mark_unavailable(ax: Axes, centres_nm: Floats) -> None:
    """Crosses on the wavelength axis itself, where they cannot be taken for values."""
    if centres_nm.size:
        on_axis = ax.get_xaxis_transform()
        [crosses] = ax.plot(centres_nm, centres_nm * 0, "x", color=RED, transform=on_axis)
        crosses.set(markersize=5, clip_on=False, zorder=3, label="unavailable")


def _thinned(cube: xr.DataArray, most: int) -> xr.DataArray:
    """An even sample of at most so many of the cube's spectra."""
    dim = spectral_dim(cube)
    others = sorted((size, str(name)) for name, size in cube.sizes.items() if name != dim)
    steps = {}
    for done, (size, name) in enumerate(others):
        steps[name] = math.ceil(size / max(1, int(most ** (1 / (len(others) - done)))))
        most //= math.ceil(size / steps[name])
    return cube.isel({name: slice(None, None, step) for name, step in steps.items()})


def _value_label(cube: xr.DataArray) -> str:
    """What the values are, with their unit."""
    quantity, units = (cube.attrs.get(key, "unknown") for key in ("quantity", "units"))
    name = cube.attrs.get("long_name") if quantity == "unknown" else quantity.replace("_", " ")
    name = name if isinstance(name, str) else str(cube.name or "value")
    return name if units in ("1", "unknown") else f"{name} ({units})"


def _quantiles(rows: Floats, shares: list[float]) -> Floats:
    """Each band's. ``nanquantile`` gives the same, but band by band and many times slower."""
    ordered = np.sort(np.ascontiguousarray(rows.T)).T
    last = np.maximum((~np.isnan(rows)).sum(axis=0) - 1, 0)
    at = np.multiply.outer(shares, last)
    below, above = (np.take_along_axis(ordered, f(at).astype(int), 0) for f in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (at % 1))


def _order_and_gaps(sensor: Sensor, valid: Flags) -> tuple[Positions, Positions]:
    """The valid bands by wavelength, and the places where the coverage rule finds a gap."""
    order = np.flatnonzero(valid)[np.argsort(sensor.centres_nm[valid])]
    if order.size < 2:
        return order, order[:0]
    centres = sensor.centres_nm[order]
    midpoints = Sensor((centres[1:] + centres[:-1]) / 2)
    joined = resampler(sensor, valid, midpoints, Options("linear")).available
    return order, np.flatnonzero(~joined) + 1


def _isolated(values: Floats) -> Flags:
    """The values that no line reaches."""
    present = np.pad(np.isfinite(values), 1)
    return np.asarray(present[1:-1] & ~present[:-2] & ~present[2:])


def _names(sample: xr.DataArray) -> list[str | None]:
    others, count = sample.dims[:-1], math.prod(sample.shape[:-1])
    if not others or count > _MOST_NAMED_LINES:
        return [None] * count

    def name(dim: object, at: int) -> str:
        value = pd.Index(magnitude(sample[dim]))[at]
        return value if isinstance(value, str) else f"{dim} = {value}"

    places = np.ndindex(sample.shape[:-1])
    return [plain(", ".join(map(name, others, place))) for place in places]
