"""A spectral adapter, an encoder and a head, any of which can be frozen."""

import hashlib
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from bandwise.adapt.comparison.methods import State
from bandwise.adapt.cutting import Cutter
from bandwise.errors import InputError, listing
from bandwise.resampling.curves import Positions

_WIDTHS = (1, 8, 16, 32)
_KERNEL, _STRIDE = 7, 4


class SpectralAdapter(nn.Module):  # type: ignore[misc, unused-ignore]
    """From (batch, bands, y, x) to (batch, channels, y, x), each pixel on its own.

    Three blocks of convolution along the spectrum, batch norm and ReLU, as in SpectralEarth. They
    are padded so that every band counts, however many there are, and a linear layer takes the
    place of pooling, which would forget where a feature lies. The output starts at zero.
    """

    def __init__(self, bands: int, channels: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in pairwise(_WIDTHS):
            stride = _STRIDE if bands > _STRIDE else 1
            along_bands = (_KERNEL, 1), (stride, 1), (_KERNEL // 2, 0)
            layers += [nn.Conv2d(before, after, *along_bands), nn.BatchNorm2d(after), nn.ReLU()]
            bands = -(-bands // stride)
        self.blocks = nn.Sequential(*layers)
        self.output = nn.Linear(_WIDTHS[-1] * bands, channels)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, images: Tensor) -> Tensor:
        # As an image of (band, pixel) with channels last, this runs twice as fast as in 1-D.
        spectra = images.flatten(2)[..., None].permute(0, 3, 1, 2)
        mapped: Tensor = self.output(self.blocks(spectra).flatten(1, 2).mT)
        return mapped.mT.reshape(len(images), -1, *images.shape[2:])


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    """``head(encoder(images[:, channels] + adapter(images)))``. Get one from a ``Backbone``."""

    def __init__(
        self, encoder: nn.Module, channels: Sequence[int], bands: int, size: int, classes: int
    ) -> None:
        super().__init__()
        # A buffer is saved, so that a restored network takes the bands that it was trained on.
        self.channels = nn.Buffer(torch.tensor(list(channels)))
        self.adapter = SpectralAdapter(bands, len(channels))
        self.encoder = encoder.eval()
        with torch.no_grad():
            features = self._encode(torch.zeros(1, len(channels), size, size)).shape[1]
        self.head = nn.Linear(features, classes)
        # Such as a position embedding, which is not meant to be trained.
        self._fixed = {name for name, p in self.named_parameters() if not p.requires_grad}
        self.tune(("adapter", "encoder", "head"))

    def tune(self, parts: Collection[str]) -> Self:
        """Freeze all but these of ``adapter``, ``encoder`` and ``head``.

        A frozen part stays in evaluation mode whatever ``train()`` is told, so that its batch-norm
        statistics are frozen too.
        """
        if unknown := set(parts) - set(dict(self.named_children())):
            raise InputError(f"The parts are adapter, encoder and head, not {listing(unknown)}.")
        self.tuned = [name for name, _ in self.named_children() if name in parts]
        for name, parameter in self.named_parameters():
            parameter.requires_grad_(name.split(".")[0] in parts and name not in self._fixed)
        return self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        for name, part in self.named_children():
            part.train(mode and name in self.tuned)
        return self

    def forward(self, images: Tensor) -> Tensor:
        inputs = images[:, self.channels]
        # An adapter that was never trained adds nothing.
        if "adapter" in self.tuned or self.adapter.output.weight.any():
            inputs = inputs + self.adapter(images)
        logits: Tensor = self.head(self._encode(inputs))
        return logits

    def classify(self, cutter: Cutter, rows: Positions) -> Positions:
        """The number of each sample's class. Nothing is updated."""
        self.eval()
        device, found = self.head.weight.device, [np.empty(0, np.intp)]
        with torch.no_grad():
            for pixels, _ in cutter.batches(rows):
                found.append(self(torch.from_numpy(pixels).to(device)).argmax(1).cpu().numpy())
        return np.concatenate(found)

    def state(self) -> State:
        """A copy of every parameter and buffer."""
        return state_of(self)

    def restore(self, state: State) -> Self:
        """Take the values that :meth:`state` gave."""
        try:
            self.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})
        except (RuntimeError, TypeError) as error:
            raise InputError(
                f"These weights are of another backbone or other settings: {str(error)[:300]}"
            ) from error
        return self

    def _encode(self, inputs: Tensor) -> Tensor:
        output: Any = self.encoder(inputs)
        features: Tensor = output[-1] if isinstance(output, list | tuple) else output
        if features.ndim not in (2, 4):
            raise InputError(
                "An encoder must return (batch, features) or (batch, features, y, x), not shape "
                f"{tuple(features.shape)}. Pool its tokens."
            )
        return features.mean(dim=(2, 3)) if features.ndim == 4 else features


def state_of(module: nn.Module) -> State:
    """A copy of a module's parameters and buffers."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def checksum(module: nn.Module) -> str:
    """The SHA-256 of a module's tensors and their names, whatever file they came from."""
    digest = hashlib.sha256()
    for name, array in sorted(state_of(module).items()):
        digest.update(name.encode() + array.tobytes())
    return digest.hexdigest()
