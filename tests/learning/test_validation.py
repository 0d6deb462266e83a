"""Which of a training's models is kept."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from core.learning.training.loop import Schedule, fit
from core.learning.training.validation import Validation
from core.nets.recipe import Recipe


def kept_steps(first, last):
    """Of two validations, after 5 and 10 steps."""
    model = torch.nn.ModuleDict({"pose": torch.nn.Linear(1, 1)})
    recipe = Recipe(torch.optim.SGD, lambda *_: 0.1, 1)
    results = (Validation(0, np.array(errors), 0.5) for errors in (first, last))
    seen = []

    def backward(_):
        loss = model["pose"].bias.sum()
        loss.backward()
        return loss.detach()

    def validate(judged):
        seen.append(judged["pose"].bias.item())
        return next(results)

    task = SimpleNamespace(part="pose", recipe=recipe, frequency=1, scaler=None, backward=backward)
    kept = fit(model, [task], Schedule(steps=10, validations=2), validate).model
    return (5, 10)[seen.index(kept["pose"].bias.item())]


@pytest.mark.parametrize(
    ("first", "last", "steps"),
    [
        ([0.1, 0.1], [0.3, 0.3], 10),
        ([0.1] * 10, [0.1] * 9 + [0.8], 10),
        ([0.1] * 100, [0.105] * 100, 10),
        ([0.1] * 10, [0.15, 0.2] * 5, 5),
    ],
    ids=["too few frames", "one frame", "a trifle", "clearly"],
)
def test_the_last_model_is_kept_unless_it_is_clearly_worse(first, last, steps):
    assert kept_steps(first, last) == steps
