"""A trained classifier, with all that must be done to a scene before it."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bandwise.adapt import storage
from bandwise.adapt.arguments import locate_bands
from bandwise.adapt.comparison.baseline import Linear
from bandwise.adapt.comparison.methods import BASELINE, Classifier
from bandwise.adapt.comparison.preprocessing import Preprocessing
from bandwise.adapt.cutting import Cutter, require_model_input
from bandwise.adapt.scenes import Scenes
from bandwise.contracts.patches import is_prepared
from bandwise.cube.coords import BAND, sensor_of
from bandwise.errors import InputError
from bandwise.io.staging import staged
from bandwise.sensors import Sensor

if TYPE_CHECKING:
    from bandwise.adapt.models import Backbone

_RECORD = "bandwise.json"


@dataclass(frozen=True, eq=False)
class Model:
    """One run's result. Get it from ``comparison.model(method)``."""

    method: str
    preprocessing: Preprocessing
    classifier: Classifier
    classes: list[Any]
    sensor: Sensor
    wavelengths_um: list[float]
    size: int

    def predict(self, scenes: Scenes, samples: pd.DataFrame) -> "pd.Series[Any]":
        """Each sample's class; missing if its pixel has a hole or is flagged for review."""
        samples = samples.assign(size=self.size)
        cubes = self.preprocessing.apply(scenes, samples)
        first = next(iter(cubes.values()))
        require_model_input(first, "The scene")
        # A checkpoint takes any sensor of its family, and there the ids alone tell the bands.
        if not is_prepared(first):
            locate_bands(self.sensor, sensor_of(first), "Model")
        found = sensor_of(first).positions(self.sensor.ids)
        cubes = {name: cube.isel({BAND: found}) for name, cube in cubes.items()}
        rows = np.flatnonzero(self.preprocessing.answerable(cubes, samples))
        numbers = np.full(len(samples), -1)
        numbers[rows] = self.classifier.classify(Cutter(cubes, samples), rows)
        predicted = pd.Categorical.from_codes(numbers, pd.Index(self.classes))
        return pd.Series(predicted, samples.index, name="predicted")

    def save(self, path: storage.AnyPath, *, overwrite: bool = False) -> Path:
        """Write a NumPy ``.npz`` of plain arrays, one of which holds the rest as JSON."""
        record = {
            "method": self.method,
            "preprocessing": self.preprocessing.record(),
            "classes": self.classes,
            "sensor": storage.sensor_record(self.sensor),
            "wavelengths_um": self.wavelengths_um,
            "size": self.size,
        }
        text = np.frombuffer(storage.as_text("Model", record).encode(), np.uint8)
        final = Path(path)
        with staged([final], overwrite=overwrite) as folder, (folder / final.name).open("wb") as f:
            np.savez(f, allow_pickle=False, **self.classifier.state(), **{_RECORD: text})
        return final

    @classmethod
    def load(cls, path: storage.AnyPath, backbone: "Backbone | None" = None) -> "Model":
        """Read what :meth:`save` wrote. A network needs the backbone that it was made with."""
        with storage.blaming(path, "a saved Model", zipfile.BadZipFile, EOFError, MemoryError):
            with zipfile.ZipFile(path) as archive:
                # Stored as they are, the arrays cannot be larger than the file.
                if any(item.compress_type for item in archive.infolist()):
                    raise ValueError("it is compressed")
            with np.load(path, allow_pickle=False) as file:
                state = dict(file)
            record = storage.checked(json.loads(state.pop(_RECORD).tobytes()), path, "Model")
            method, classes = record["method"], list(record["classes"])
            inputs = storage.sensor_from(record["sensor"]), record["wavelengths_um"], record["size"]
            preprocessing = Preprocessing.from_record(record["preprocessing"])
            if method == BASELINE:
                return cls(method, preprocessing, Linear(**state), classes, *inputs)
        if backbone is None:
            raise InputError(f"{path} holds a network. Pass the backbone that it was made with.")
        network = backbone.network(*inputs, classes=len(classes), pretrained=False)
        return cls(method, preprocessing, network.restore(state), classes, *inputs)

    def __repr__(self) -> str:
        return f"<Model {self.method}: {len(self.classes)} classes from {self.sensor}>"
