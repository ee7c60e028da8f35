"""A product's quality layers, which are opened only when asked for by name."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np
import xarray as xr

from bandwise.cube.coords import BAND
from bandwise.cube.store import Store
from bandwise.errors import FileError, InputError, listing
from bandwise.io.stores.views import lazy_layer

Test = Callable[[xr.Variable], xr.Variable]


@dataclass(frozen=True)
class Flags:
    """An opened file of flags. Layers that share a file lie along ``band``, under ``labels``."""

    file: Path
    store: Store
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layer:
    """``test`` is true for a bad pixel. With none, the flags mark single values of the cube."""

    open: Callable[[], Flags]
    test: Test | None = None


def nonzero(flags: xr.Variable) -> xr.Variable:
    """A layer's own fill value counts as a flag: nobody knows that such a pixel is clear."""
    return flags != 0


def among(*classes: int) -> Test:
    return lambda flags: flags.copy(data=np.isin(flags.data, classes))


def any_bit(bits: int) -> Test:
    return lambda flags: flags.astype(np.int64) & bits != 0


def any_of(*layers: int) -> Test:
    """A flag in one of these layers of a file."""
    return lambda flags: flags.isel({BAND: list(layers)}) != 0


def layer_name(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.strip().lower())


def chosen_layers(
    layers: Mapping[str, Layer], names: str | Iterable[str], file: str
) -> dict[str, Layer]:
    """The layers of these names, in any case."""
    asked = [layer_name(str(name)) for name in ([names] if isinstance(names, str) else names)]
    if unknown := [repr(name) for name in asked if name not in layers]:
        fix = (
            f"Choose from {listing(layers, 64)}."
            if layers
            else "It has none: leave quality= out, and use .spectral.mask(pixels=...)."
        )
        raise InputError(f"{file} has no quality layer {listing(unknown)}. {fix}")
    return {name: layers[name] for name in asked}


def open_flags(layer: Layer, pixels: Store) -> Flags:
    """A layer's flags, if they fit these pixels."""
    flags = layer.open()
    own, needed = (
        {d: n for d, n in zip(s.dims, s.shape, strict=True) if d != BAND or layer.test is None}
        for s in (flags.store, pixels)
    )
    if own != needed:
        raise FileError(
            f"The quality layer in {flags.file.name} has the sizes {own}, and the cube {needed}. "
            "Crop both alike, or leave quality= out."
        )
    return flags


def clear_pixels(flags: Flags, tests: Iterable[Test]) -> xr.Variable:
    """Where none of these tests finds a flag. The file is read once for them all."""
    numbers = lazy_layer(flags.store)
    numbers.attrs.update(file=flags.file.name, labels=flags.labels)
    found = [test(numbers) for test in tests]
    bad = reduce(or_, (each.any(BAND) if BAND in each.dims else each for each in found))
    return xr.Variable(bad.dims, ~bad.data)
