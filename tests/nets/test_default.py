import pytest
import torch

from core.nets.centroid import CentroidDetector
from core.nets.fast import FastNet
from core.nets.interface import Targets

XY = torch.tensor([[[20.3, 41.7]], [[50.6, 9.2]]])


def targets(present=True, certain=False):
    mask = torch.full((2, 1), present)
    return Targets(XY, mask, torch.zeros_like(mask), torch.full((2, 1), 24.0), torch.full((2,), certain))


@pytest.mark.parametrize("make", [lambda: FastNet(1), CentroidDetector])
def test_the_output_that_the_loss_wants_decodes_to_the_label(make):
    torch.manual_seed(0)
    network = make()
    output = network(torch.rand(2, 3, 64, 64) * 255).detach().requires_grad_()
    optimiser = torch.optim.Adam([output])
    for step in range(300):
        optimiser.param_groups[0]["lr"] = 0.15 * (1 - step / 300)
        optimiser.zero_grad()
        network.loss(output, targets()).backward()
        optimiser.step()
    points = network.decode(output.detach())
    surest = points.confidence.flatten(1).max(1)
    assert torch.allclose(points.xy.flatten(1, -2)[[0, 1], surest.indices], XY[:, 0], atol=0.15)
    assert (surest.values > 0.9).all()


def test_an_unlabelled_point_gives_no_loss():
    assert FastNet(1).loss(torch.randn(2, 3, 16, 16), targets(present=False)) == 0


@pytest.mark.parametrize("marked_empty", [False, True])
def test_a_clear_second_animal_is_background_only_where_a_person_said_so(marked_empty):
    output = torch.full((2, 4, 16, 16), -6.0)
    output[:, 0, 14, 14] = 4
    output.requires_grad_()
    CentroidDetector().loss(output, targets(certain=marked_empty)).backward()
    assert bool(output.grad[0, 0, 14, 14] > 0) == marked_empty
