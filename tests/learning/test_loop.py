from types import SimpleNamespace

import pytest
import torch
from torch import nn

from core.learning.training.loop import Schedule, fit
from core.nets.recipe import Recipe


@pytest.mark.parametrize(("retained", "kept"), [(0, 10), (0.4, 6.4)])
def test_the_kept_model_retains_a_share_of_the_weights_that_it_began_with(retained, kept):
    model = nn.ModuleDict({"pose": nn.Linear(1, 1, bias=False)})
    weight = nn.init.ones_(model.pose.weight)

    def backward(_):
        weight.grad = weight.detach() - 10
        return weight.grad.abs().sum()

    recipe = Recipe(torch.optim.SGD, lambda *_: 0.5, 1, averaged=True, retained=retained)
    task = SimpleNamespace(part="pose", recipe=recipe, scaler=None, backward=backward)
    assert fit(model, [task], Schedule(40)).model.pose.weight.item() == pytest.approx(kept)
