"""Training a network within a budget, and selecting it on validation."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache, partial

import numpy as np
import torch
from torch import nn

from bandwise.adapt.comparison.methods import TUNED, Task
from bandwise.adapt.models.backbones import Backbone
from bandwise.adapt.models.network import Network, checksum
from bandwise.adapt.storage import Record

_CHECKS = 4

Build = Callable[[tuple[float, ...], int], nn.Module]


def trainers_for(backbone: Backbone) -> dict[str, Callable[[Task], tuple[Network, Record]]]:
    """Each method's trainer. They load the pretrained weights once between them."""

    @cache
    def pretrained(wavelengths_um: tuple[float, ...], size: int) -> nn.Module:
        torch.manual_seed(0)
        return backbone.build(True, list(wavelengths_um), size)

    return {method: partial(_train, backbone, pretrained, method) for method in TUNED}


def _train(
    backbone: Backbone, pretrained: Build, method: str, task: Task
) -> tuple[Network, Record]:
    cutter = task.cutter
    with torch.random.fork_rng():
        loaded = (
            None if method == "random" else pretrained(tuple(cutter.wavelengths_um), cutter.size)
        )
        torch.manual_seed(task.seed)
        if loaded is None:
            encoder = backbone.build(False, cutter.wavelengths_um, cutter.size)
        else:
            encoder = deepcopy(loaded)
        # Every method starts from the same adapter and head.
        torch.manual_seed(task.seed)
        network = backbone.around(encoder, cutter.sensor, cutter.size, task.classes)
        start = network.tune(TUNED[method]).state()
        best, score, selected = start, -1.0, {}
        for rate in task.budget.learning_rates:
            for step in _optimise(network.restore(start), task, rate):
                if (now := task.score(network)) > score:
                    best, score = network.state(), now
                    selected = {"learning_rate": rate, "step": step}
    return network.restore(best).eval(), {
        "validation": score,
        "selected": selected,
        "trainable_modules": network.tuned,
        "trainable_parameters": sum(p.numel() for p in network.parameters() if p.requires_grad),
        "updated": [name for name in start if start[name].tobytes() != best[name].tobytes()],
        "weights_sha256": None if loaded is None else checksum(loaded),
    }


def _optimise(network: Network, task: Task, rate: float) -> Iterator[int]:
    """Take the budget's steps, and yield at those where validation is due."""
    steps, device = task.budget.steps, network.head.weight.device
    optimiser = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    # Batch norm needs two samples.
    shape = steps, max(task.budget.batch_size, 2)
    batches = np.random.default_rng(task.seed).integers(task.train.size, size=shape)
    for step, batch in enumerate(batches, start=1):
        images = torch.from_numpy(task.cutter.cut(task.train[batch])[0]).to(device)
        labels = torch.from_numpy(task.train_labels[batch]).to(device)
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(network.train()(images), labels))
        optimiser.step()
        schedule.step()
        if step * _CHECKS // steps > (step - 1) * _CHECKS // steps:
            yield step
