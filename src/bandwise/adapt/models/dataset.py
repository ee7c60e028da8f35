"""A PyTorch dataset of patches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.data import Dataset

from bandwise.adapt.cutting import Cutter, require_model_input
from bandwise.adapt.scenes import Scenes, by_name


class PatchDataset(Dataset[dict[str, Any]]):  # type: ignore[misc, unused-ignore]
    """The patch around each sample, from scenes that are prepared or standardised.

    An item has ``image`` (band, y, x), ``valid`` (y, x), ``id`` and, if the samples have one,
    ``label`` as it is in the table. ``wavelengths_um`` is the list to pass to DOFA.
    """

    def __init__(self, scenes: Scenes, samples: pd.DataFrame) -> None:
        for name, cube in by_name(scenes).items():
            require_model_input(cube, name)
        self._cutter = Cutter(scenes, samples)
        self.wavelengths_um = self._cutter.wavelengths_um
        self._about = {"id": samples.index.tolist()}
        if "label" in samples:
            self._about["label"] = samples.label.tolist()

    def __len__(self) -> int:
        return len(self._cutter)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        """A DataLoader's whole batch, so that a lazy scene's chunk is read once for it."""
        images, valid = map(torch.from_numpy, self._cutter.cut(np.array(indices)))
        return [
            {"image": images[at], "valid": valid[at]} | {k: v[row] for k, v in self._about.items()}
            for at, row in enumerate(indices)
        ]
