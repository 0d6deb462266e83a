"""Deciding whether a trained model may predict in 8-bit integers, and measuring the ranges for that."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from torch import Tensor, nn

from core.learning.backends.device import Device
from core.learning.backends.interface import DecodedOutput
from core.learning.backends.openvino_backend import OpenVinoBackend
from core.learning.backends.torch_backend import TorchBackend
from core.learning.data.batches import Batch
from core.nets.model import Model
from core.pose.arrays import Floats, Image
from core.pose.models import Ranges

_MOST_LOSS = 0.2
"""Points of PCK."""
_TOLERANCE = 4.0
"""Crop pixels. Crops are scaled so that a skeleton's own threshold is wider than this."""


def calibrate_int8(model: Model, device: Device, crops: Batch, frames: Image) -> Ranges:
    """Empty if integers are shown to cost accuracy on these training samples."""
    ranges: Ranges = {}

    def note(name: str, _: nn.Module, given: tuple[Tensor]) -> None:
        low, high = ranges.get(name, (0, 0))
        ranges[name] = min(low, float(given[0].amin())), max(high, float(given[0].amax()))

    layers = ((name, layer) for name, layer in model.named_modules() if isinstance(layer, nn.Conv2d))
    hooks = [layer.register_forward_pre_hook(partial(note, f"{name}.weight")) for name, layer in layers]
    backend, images, targets = TorchBackend(model, device), list(crops.images), crops.targets
    reference = backend.run("pose", images)
    backend.run("locator", list(frames))
    for hook in hooks:
        hook.remove()

    weights = {name: value.cpu().contiguous().numpy() for name, value in model.state_dict().items()}
    rounded = OpenVinoBackend(weights, targets.xy.shape[1], model.backbone, ranges).run("pose", images)
    labels, present = targets.xy, targets.present
    lost = (_soft_pck(reference, labels) - _soft_pck(rounded, labels))[present]
    # So few points cannot resolve a fifth of a percent, and one that flips between two peaks is no evidence.
    return ranges if len(lost) and lost.mean() - 2 * lost.std() / np.sqrt(len(lost)) < _MOST_LOSS else {}


def _soft_pck(rows: Sequence[DecodedOutput], labels: Floats) -> Floats:
    errors = np.linalg.norm(np.array([row[0] for row in rows]) - labels, axis=-1)
    return 100 / (1 + (errors / _TOLERANCE) ** 4)
