"""The parts of ``bandwise.adapt`` that need PyTorch.

Type checks run with and without PyTorch, whose classes are then Any. Hence the ignore on each
subclass of one.
"""

from bandwise.errors import needs_extra

with needs_extra("torch", "bandwise.adapt.models"):
    from bandwise.adapt.models.backbones import Backbone
    from bandwise.adapt.models.dataset import PatchDataset
    from bandwise.adapt.models.network import Network, SpectralAdapter

__all__ = ["Backbone", "Network", "PatchDataset", "SpectralAdapter"]
