"""Pretrained encoders, and how a sensor's bands reach them."""

import math
import os
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from bandwise.adapt import storage
from bandwise.adapt.models.network import Network
from bandwise.catalogue import checkpoints
from bandwise.errors import CoverageError, FileError, InputError, listing, needs_extra
from bandwise.sensors import Sensor

RGB_NM = (640.0, 550.0, 470.0)

_FURTHEST_BAND_NM = 50
_DOFA_BASE = {"patch_size": 16, "embed_dim": 768, "depth": 12, "num_heads": 12}
# What a file may hold beyond the pooled encoder.
_DOFA_UNUSED = ("head.", "norm.", "mask_token", "projector.")


@dataclass(frozen=True)
class Backbone:
    """An encoder that can be built with its pretrained weights or without.

    Parameters
    ----------
    build
        ``build(pretrained, wavelengths_um, size)`` returns a module from (batch, channels, size,
        size) to (batch, features) or (batch, features, y, x).
    channels_nm
        The wavelength of each input channel, which gets the nearest band. None passes all bands.
    checkpoint
        A checkpoint's name or manifest. Scenes are then prepared for it, not standardised.
    device
        Where to train.
    """

    name: str
    build: Callable[[bool, list[float], int], nn.Module]
    channels_nm: Sequence[float] | None = None
    checkpoint: str | None = None
    device: str = "cpu"

    @classmethod
    def timm(cls, name: str, *, stage: int = -1, device: str = "cpu") -> "Backbone":
        """An RGB model of timm, up to one of its feature stages. timm downloads the weights."""
        with needs_extra("torch", "Backbone.timm"):
            import timm

        if not timm.is_model(name):
            raise InputError(f"timm has no model {name!r}. See timm.list_models(pretrained=True).")

        def build(pretrained: bool, wavelengths_um: list[float], size: int) -> nn.Module:
            options: dict[str, Any] = {"features_only": True, "out_indices": (stage,)}
            model: nn.Module = timm.create_model(name, pretrained, **options)
            return model

        return cls(f"timm/{name}, stage {stage}", build, RGB_NM, device=device)

    @classmethod
    def dofa(
        cls,
        checkpoint: storage.AnyPath,
        *,
        weights: storage.AnyPath | None = None,
        device: str = "cpu",
        **architecture: Any,
    ) -> "Backbone":
        """torchgeo's DOFA, which is told each band's wavelength, for such as ``"dofa-enmap"``.

        ``weights`` is a file of tensors; by default torchgeo downloads the released ViT-B.
        ``architecture`` changes the arguments of ``torchgeo.models.DOFA`` from ViT-B's.
        """
        with needs_extra("torch", "Backbone.dofa"):
            from torchgeo.models import DOFA

        contract = checkpoints.load(checkpoint)
        wanted = contract.manifest.input
        if (wanted.wavelength_argument, wanted.wavelength_unit) != ("centres", "um"):
            raise InputError(f"{contract.name} is not a checkpoint of DOFA, such as 'dofa-enmap'.")

        def build(pretrained: bool, wavelengths_um: list[float], size: int) -> nn.Module:
            model = DOFA(img_size=size, num_classes=0, **(_DOFA_BASE | architecture))
            if pretrained:
                _load_dofa(model, weights)
            return _WithWavelengths(model, wavelengths_um)

        return cls("DOFA", build, checkpoint=os.fspath(checkpoint), device=device)

    def network(
        self,
        sensor: Sensor,
        wavelengths_um: list[float],
        size: int,
        *,
        classes: int,
        pretrained: bool = True,
    ) -> Network:
        """This encoder behind a new adapter and under a new head, for patches of this size."""
        return self.around(self.build(pretrained, wavelengths_um, size), sensor, size, classes)

    def around(self, encoder: nn.Module, sensor: Sensor, size: int, classes: int) -> Network:
        """As :meth:`network`, for an encoder that is already built."""
        network = Network(encoder, self._channels(sensor), len(sensor), size, classes)
        network.to(self.device)
        return network

    def _channels(self, sensor: Sensor) -> list[int]:
        if self.channels_nm is None:
            return list(range(len(sensor)))
        wanted = np.array(self.channels_nm)
        distance = np.abs(sensor.centres_nm - wanted[:, None])
        if (far := distance.min(axis=1) > _FURTHEST_BAND_NM).any():
            raise CoverageError(
                f"{self.name} takes a channel at {listing(wanted[far])} nm, and {sensor} has no "
                f"band within {_FURTHEST_BAND_NM} nm. Choose its channels yourself, with "
                "dataclasses.replace(backbone, channels_nm=...)."
            )
        return list(map(int, distance.argmin(axis=1)))


class _WithWavelengths(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, dofa: Any, wavelengths_um: list[float]) -> None:
        super().__init__()
        self.dofa, self._wavelengths_um = dofa, wavelengths_um

    def forward(self, images: Tensor) -> Tensor:
        features: Tensor = self.dofa.forward_features(images, self._wavelengths_um)
        return features


def _load_dofa(model: Any, weights: storage.AnyPath | None) -> None:
    from torchgeo.models import DOFABase16_Weights

    released = DOFABase16_Weights.DOFA_MAE
    faults = RuntimeError, pickle.UnpicklingError, EOFError
    with storage.blaming(weights or released.url, "weights for this DOFA", *faults):
        # weights_only admits tensors alone, so nothing in the file is executed.
        safely: dict[str, Any] = {"map_location": "cpu", "weights_only": True}
        if weights is None:
            state = dict(released.get_state_dict(**safely))
        else:
            state = dict(torch.load(weights, **safely))
        state["pos_embed"] = _resized(state["pos_embed"], math.isqrt(model.num_patches))
        missing, unexpected = model.load_state_dict(state, strict=False)
    wrong = [key for key in missing if not key.startswith("fc_norm.")]
    if wrong := wrong + [key for key in unexpected if not key.startswith(_DOFA_UNUSED)]:
        raise FileError(
            f"{weights or released.url} does not fit this DOFA: they differ in {listing(wrong, 4)}."
            " Give the architecture that the weights have, such as depth=24."
        )


def _resized(positions: Tensor, side: int) -> Tensor:
    """The embedding of the class token and a square of tokens, for a square of another side."""
    stored = math.isqrt(positions.shape[1] - 1)
    square = positions[:, 1:].reshape(1, stored, stored, -1).movedim(-1, 1)
    square = nn.functional.interpolate(square, (side, side), mode="bicubic")
    return torch.cat([positions[:, :1], square.movedim(1, -1).flatten(1, 2)], dim=1)
