"""What a reader found in a file, and the one function that makes a cube of it."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from bandwise.cube.coords import BAND, assume, band_coords, named_after
from bandwise.cube.grid import GRID_MAPPING, Grid
from bandwise.cube.store import Store
from bandwise.cube.stored import Chunks, StoredPixels
from bandwise.cube.values import aligned, hide
from bandwise.errors import FileError, InputError
from bandwise.io.bands import Bands, StatedBands, flags_of, own_bands, per_band
from bandwise.io.detectors import kept_bands
from bandwise.io.given_sensor import stand_in, with_given, without_doubtful
from bandwise.io.quality import Layer, chosen_layers, clear_pixels, open_flags
from bandwise.io.stores.composed import Struck, joined
from bandwise.resampling.packing import UNDECLARED_NODATA, Packing
from bandwise.scales import QUANTITIES, UNKNOWN
from bandwise.sensors import MAX_BANDS

MAX_SIDE = 10_000_000
MAX_VALUES = 10**12


@dataclass(frozen=True, eq=False)
class Scene:
    """A reader's description of a file. Making one reads no pixels."""

    file: str
    """The file's name, for messages."""
    store: Store
    """Rasters are (band, y, x): wrap another order in ``stores.views.Transposed``."""
    bands: StatedBands
    packing: Packing = field(default_factory=Packing)
    """Leave ``nodata`` at its default if the file declares none: that is recorded."""
    grid: Grid | None = None
    """Of the store's last two dimensions."""
    coords: Mapping[Hashable, xr.Variable] = field(default_factory=dict)
    """Any others, lazy if large. NaN is put under ``pixel_valid``, and under a wider ``valid``."""
    attrs: Mapping[str, Any] = field(default_factory=dict)
    name: Hashable | None = None
    hint: str = ""
    """A sentence on where the wavelengths should be, for the error if there are none."""
    quality: Mapping[str, Layer] = field(default_factory=dict)
    detectors: NDArray[Any] | None = None
    """A label for each band's detector, if the file says more than the order of its bands does."""
    boa_offset: Literal["present", "in doubt"] | None = None
    """Whether the stored numbers still have Sentinel-2's offset, which ``packing`` takes off."""

    @property
    def band_count(self) -> int:
        return self.store.shape[self.store.dims.index(BAND)]


def bands_of(scene: Scene, given: Bands | None = None, unit: str | None = None) -> Bands:
    """The scene's own bands. ``given`` serves if they are missing or unusable."""
    require_sane_size(scene.store, scene.file)
    stated, count, file = scene.bands, scene.band_count, scene.file
    try:
        found = own_bands(
            stated, count, file, unit=unit, name=scene.attrs.get("sensor"), hint=scene.hint
        )
    except (InputError, FileError):
        if given is None:
            raise
        sensor = stand_in(given.sensor, count, file, stated.ids)
        return without_doubtful(
            with_given(Bands(sensor, flags_of(stated, count, file)), given, file)
        )
    return with_given(found, given, file)


def assemble(
    scene: Scene,
    *,
    given: Bands | None = None,
    wavelength_unit: str | None = None,
    masked: bool = True,
    chunks: Chunks = None,
    quality: str | Iterable[str] = (),
    detector: str | None = None,
    boa_offset_removed: bool | None = None,
) -> xr.DataArray:
    """The lazy cube of a scene."""
    found, count = bands_of(scene, given, wavelength_unit), scene.band_count
    sensor, valid = found.sensor, np.ones(count, bool) if found.valid is None else found.valid
    attrs: dict[Any, Any] = {"quantity": UNKNOWN, "units": UNKNOWN, **scene.attrs}
    if attrs["quantity"] not in QUANTITIES:  # another program's attribute of the same name
        attrs |= {"quantity": UNKNOWN, "stated_quantity": attrs["quantity"]}
    if found.assumed:
        assume(attrs, found.assumed)
    packing = _checked_packing(_with_settled_offset(scene, boa_offset_removed, attrs), attrs)
    if layers := chosen_layers(scene.quality, quality, scene.file):
        scene = _with_quality(scene, layers, masked)
        attrs["quality_layers"] = ", ".join(layers)
    if (
        detector
        and (kept := kept_bands(sensor, valid, detector, attrs, scene.detectors)).size < count
    ):
        scene, valid = _with_only(scene, kept), valid[kept]
        sensor = sensor.select([sensor.ids[band] for band in kept])
        scale, offset = packing.coefficients(count, np.float64)[:, kept]
        packing = Packing(scale, offset, packing.nodata)
    store = scene.store
    pixels = StoredPixels(store, packing, ~valid & masked).lazy(chunks)

    others: dict[Hashable, xr.Variable] = {}
    if scene.grid:
        (*_, height, width), (*_, y, x) = store.shape, store.dims
        others = scene.grid.coords(height, width, (y, x))
    for name, variable in scene.coords.items():
        alike = {dim: pixels.chunksizes[dim] for dim in variable.dims}
        others[name] = variable.chunk(alike) if variable.chunks else variable
    for name in ("valid", "pixel_valid"):
        if name in others:
            others[name] = others[name] if others[name].dtype == bool else others[name] == 1
            if masked:
                data = hide(pixels.data, aligned(others[name], pixels.dims))
                pixels = xr.Variable(pixels.dims, data)

    bands, rest = band_coords(sensor, valid), xr.Coordinates(others)
    coords = xr.Coordinates(
        {**bands.variables, **rest.variables}, indexes={**bands.xindexes, **rest.xindexes}
    )
    cube = xr.DataArray(pixels, coords, attrs=named_after(attrs, sensor))
    cube.name = scene.name
    if GRID_MAPPING in others:
        cube.encoding["grid_mapping"] = GRID_MAPPING
    return cube


def require_sane_size(store: Store, file: str) -> None:
    """Refuse a size for which even the coordinates would be costly."""
    shape = store.shape
    bands = shape[store.dims.index(BAND)]
    if min(shape) < 1:
        raise FileError(f"{file} is empty: its shape is {shape}.")
    if bands > MAX_BANDS or max(shape) > MAX_SIDE or math.prod(shape) > MAX_VALUES:
        raise FileError(
            f"{file} claims {' × '.join(f'{size:,}' for size in shape)} values. The limits "
            f"are {MAX_BANDS:,} bands, {MAX_SIDE:,} along another side and {MAX_VALUES:.0e} in "
            "all. Check its header, or split the scene."
        )


def _with_quality(scene: Scene, layers: Mapping[str, Layer], masked: bool) -> Scene:
    store, coords = scene.store, dict(scene.coords)
    for opener in dict.fromkeys(layer.open for layer in layers.values()):
        sharing = [layer for layer in layers.values() if layer.open is opener]
        flags = open_flags(sharing[0], store)
        if tests := [layer.test for layer in sharing if layer.test]:
            clear, before = clear_pixels(flags, tests), coords.get("pixel_valid")
            coords["pixel_valid"] = clear if before is None else clear & before
        elif masked:
            store = Struck(store, flags.store, scene.packing.sentinels(store.dtype)[0])
    return replace(scene, store=store, coords=coords)


def _with_only(scene: Scene, bands: NDArray[np.intp]) -> Scene:
    """Selecting in the store, not in the lazy array, keeps the raw numbers within reach."""
    coords = {n: v.isel({BAND: bands}, missing_dims="ignore") for n, v in scene.coords.items()}
    return replace(scene, store=joined((scene.store, bands)), coords=coords)


def _with_settled_offset(scene: Scene, removed: bool | None, attrs: dict[Any, Any]) -> Scene:
    """Some distributors take the offset off Sentinel-2's numbers, and leave it in the metadata."""
    if not np.any(scene.packing.offset):
        return scene
    if removed is None and scene.boa_offset == "in doubt":
        raise InputError(
            f"{scene.file} is a converted copy of Sentinel-2, and its metadata cannot tell whether "
            "the offset of 1000 is still in its numbers. If clear water is stored as about 1000 "
            "in B12, open it with boa_offset_removed=False; if as about 0, with True."
            " A command takes --boa-offset-present or --boa-offset-removed."
        )
    if not removed:
        return scene
    if scene.boa_offset is None:
        raise InputError(
            f"{scene.file} is not a Sentinel-2 product, and has an offset of its own. Leave out "
            "boa_offset_removed=."
        )
    assume(attrs, "Sentinel-2's offset was already removed, as given")
    return replace(scene, packing=replace(scene.packing, offset=0.0))


def _checked_packing(scene: Scene, attrs: dict[Any, Any]) -> Packing:
    packing = scene.packing
    scale = per_band(packing.scale, scene.band_count, "scales", scene.file)
    offset = per_band(packing.offset, scene.band_count, "offsets", scene.file)
    if not (np.isfinite(scale).all() and np.isfinite(offset).all()):
        raise FileError(f"{scene.file} has a scale or an offset that is not a number. Correct it.")
    if packing.nodata == UNDECLARED_NODATA and packing.sentinels(scene.store.dtype).size:
        assume(attrs, "no nodata value is declared, so -9999 and -32768 are missing")
    # A band with a gain of zero holds no measurement, and must not read as its offset.
    return packing if scale.all() else replace(packing, scale=np.where(scale, scale, np.nan))
