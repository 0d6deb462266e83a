"""What a CUDA graph needs of every network, checked on the meta device.

That device holds shapes and no values. So it refuses to mix with the CPU's tensors, and to let Python read a value
or a shape that depends on one. A CUDA graph can record none of those either.
"""

import pytest
import torch

from core.learning.backends.weights import load_encoders
from core.nets.interface import Targets
from core.nets.model import Model
from core.nets.recipe import RecipeInputs
from core.pose.models import PreprocessConfig, TrainSettings
from core.pose.networks import NETWORKS, PUBLISHED, STARTER

SETTINGS = [
    *(TrainSettings(name) for name in NETWORKS),
    *(TrainSettings(name, as_published=True) for name in PUBLISHED),
]
KEYPOINTS = 5


def on_meta(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="meta")


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: settings.title)
def test_a_step_and_an_answer_stay_on_the_device(settings):
    model, side = Model(settings, KEYPOINTS), 56 if settings.model == STARTER else 64
    load_encoders(model.encoders())
    model.to("meta")
    inputs = RecipeInputs(settings, PreprocessConfig(side, (side, side), 40, "top", None, None), large_batches=True)
    for network in filter(None, (model.pose, model.locator)):
        batch = network.recipe(inputs).batch
        images, flags = on_meta(batch, 3 * len(network.offsets), side, side), on_meta(batch, KEYPOINTS, dtype=bool)
        targets = Targets(on_meta(batch, KEYPOINTS, 2), flags, flags, on_meta(batch, KEYPOINTS), flags[:, 0])
        network.loss(network.train()(images), targets).backward()
        assert {weight.grad.device.type for weight in network.parameters() if weight.grad is not None} == {"meta"}
        with torch.no_grad():
            output = network.eval()(images[:1])
            assert all(
                values.is_meta and len(values) == 1 for values in (*network.decode(output), network.heat(output))
            )
