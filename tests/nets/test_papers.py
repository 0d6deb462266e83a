"""The papers' networks against their descriptions. Counts are derived here layer by layer, not read from the code."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from torch import nn

from benchmarks.leap import plain_t_leap
from core.nets.as_published import PublishedAsppUnet, PublishedLeapNet
from core.nets.aspp_unet import AsppUnet
from core.nets.interface import Targets
from core.nets.leap import LeapNet
from core.nets.model import pose_network
from core.nets.recipe import RecipeInputs
from core.pose.models import ASPP_RATES, PreprocessConfig, TrainSettings

FRAMING = PreprocessConfig(100, (200, 200), 140, "side", None, None)


def count(network):
    return sum(parameter.numel() for parameter in network.parameters())


def leap_count(depth, kernel, keypoints=17):
    def block(inputs, outputs):  # weights, biases, and batch norm's scale and shift
        return inputs * outputs * kernel + 3 * outputs

    def up(inputs, outputs):
        return inputs * outputs * 9 + outputs

    encoder = sum(block(a, b) + 2 * block(b, b) for a, b in pairwise([3, 64, 128, 256, 512][: depth + 1]))
    decoder = sum(up(a, b) + 2 * block(b, b) for a, b in pairwise([512, 256, 128][4 - depth :]))
    return encoder + decoder + up(128, 128) + 128 * keypoints + keypoints


@pytest.mark.parametrize("depth", [3, 4])
@pytest.mark.parametrize("frames", [None, 1, 2, 4])
def test_leap_has_the_published_layers(depth, frames):
    with torch.device("meta"):
        network = LeapNet(17, depth, frames)
        assert network(torch.empty(2, 3 * (frames or 1), 200, 200)).shape == (2, 17, 200, 200)
    assert count(network) == leap_count(depth, 27 if frames else 9)
    assert network.offsets == {None: (0,), 1: (0,), 2: (-1, 0), 4: (-3, -2, -1, 0)}[frames]


@pytest.mark.parametrize("frames", [1, 2, 4])
def test_t_leap_equals_plain_3d_convolutions(frames):
    torch.manual_seed(0)
    network, clip = (
        PublishedLeapNet(5, 4, frames, width=0.125).double(),
        torch.rand(2, 3, frames, 32, 32).double() * 255,
    )
    assert torch.allclose(network(clip.transpose(1, 2).flatten(1, 2)), plain_t_leap(network)(clip), atol=1e-8)


def aspp_count(block, skips, keypoints=4):
    def conv(inputs, outputs, kernel):
        return inputs * outputs * kernel**2 + 2 * outputs

    total, inputs = conv(3, 64, 7), 64
    for number, (units, inner) in enumerate(zip((3, 4, 6, 3), (64, 128, 256, 512), strict=True), 1):
        aspp = conv(inner, inner, 1) + 3 * conv(inner, inner, 3) + inner * inner + inner + conv(5 * inner, inner, 1)
        total += conv(inputs, 4 * inner, 1)  # the first unit's shortcut
        for _ in range(units):
            total += conv(inputs, inner, 1) + (aspp if number == block else conv(inner, inner, 3))
            total, inputs = total + conv(inner, 4 * inner, 1), 4 * inner
    if not block:
        assert total == 23_508_032  # ResNet-50 without its classifier
    total += 2048 * 256 * 9 + 256 + 256 * 128 * 9 + 128 + skips * (1024 * 256 + 256 + 512 * 128 + 128)
    return total + 3 * keypoints * (128 + 1)


@pytest.mark.parametrize(
    ("block", "rates"), [(0, ASPP_RATES[0]), (2, ASPP_RATES[0]), (2, ASPP_RATES[2]), (3, ASPP_RATES[1])]
)
@pytest.mark.parametrize("skips", [False, True])
def test_aspp_unet_has_the_published_layers(block, rates, skips):
    with torch.device("meta"):
        network = AsppUnet(4, block, rates, skips)
        assert network(torch.empty(1, 3, 480, 640)).shape == (1, 3 * 4, 60, 80)
    assert count(network) == aspp_count(block, skips)
    dilations = [{m.dilation[0] for m in part.modules() if isinstance(m, nn.Conv2d)} for part in network.blocks]
    assert dilations == [{1, *rates} if number == block else {1} for number in (1, 2, 3, 4)]


def spots(rng, number, frames, side):
    """A red, a green and a blue dot in the last frame, and others elsewhere in the frames before.

    A fourth keypoint is never labelled. LEAP's softmax runs across keypoints, so one must take the background.
    """
    xy = rng.uniform(8, side - 8, (number, frames * 3, 2)).astype(np.float32)
    y, x = np.indices((side, side), np.float32) + 0.5
    images = 255 * np.exp(-((x - xy[..., :1, None]) ** 2 + (y - xy[..., 1:, None]) ** 2) / 18)
    there, points = (torch.arange(4) < 3).expand(number, 4), torch.from_numpy(xy[:, [-3, -2, -1, 0]])
    return torch.from_numpy(images), Targets(points, there, torch.zeros_like(there), there, there[:, 0])


@pytest.mark.parametrize(
    ("settings", "steps", "side"),
    [
        (TrainSettings("leap", depth=3, width=0.125, as_published=True, held_rate=True), 150, 32),
        (TrainSettings("t-leap", depth=3, width=0.125, as_published=True, held_rate=True), 400, 32),
        (TrainSettings("aspp-unet", width=0.125, as_published=True), 400, 96),
        (TrainSettings("t-leap", depth=3, width=0.125), 200, 32),
        (TrainSettings("aspp-unet", width=0.125), 120, 64),
    ],
)
def test_each_network_learns_by_its_own_recipe(settings, steps, side):
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), pose_network(settings, 4)
    recipe = network.recipe(RecipeInputs(settings, FRAMING))
    unseen, wanted = spots(rng, 24, len(network.offsets), side)

    def error():
        with torch.no_grad():
            return (network.decode(network.eval()(unseen)).xy - wanted.xy)[:, :3].norm(dim=-1).median()

    assert error() > 8
    optimiser = recipe.optimiser(list(network.train().parameters()))
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = recipe.rate(step / steps, step + 1)
        images, targets = spots(rng, recipe.batch, len(network.offsets), side)
        optimiser.zero_grad()
        network.loss(network(images), targets).backward()
        optimiser.step()
    assert error() < 4


def test_the_schedules_are_the_published_ones():
    leap, aspp = (TrainSettings(name, as_published=True, schedule=1) for name in ("t-leap", "aspp-unet"))
    assert (leap.spec.usual_steps(847), aspp.spec.usual_steps(2700)) == (50 * 106, 1_030_000)
    rate = PublishedLeapNet.recipe(RecipeInputs(leap, FRAMING)).rate
    assert [rate(epoch / 50, 1) for epoch in (0, 9, 11, 21, 49)] == pytest.approx([1e-3, 1e-3, 1e-4, 1e-5, 1e-7])
    rate = PublishedAsppUnet.recipe(RecipeInputs(aspp, FRAMING)).rate
    assert [rate(step / 1_030_000, step) for step in (9e3, 11e3, 429e3, 431e3, 731e3)] == [
        0.005,
        0.02,
        0.02,
        0.002,
        0.001,
    ]


def test_momentum_starts_at_zero_when_the_gradient_scaler_skips_the_first_step():
    weight, scaler = torch.nn.Parameter(torch.zeros(4096)), torch.amp.GradScaler("cpu")
    sgd = PublishedAsppUnet.recipe(RecipeInputs(TrainSettings("aspp-unet"), FRAMING)).optimiser([weight])
    sgd.param_groups[0]["lr"] = 1
    for slope in (torch.inf, 2.0):
        sgd.zero_grad()
        scaler.scale((slope * weight).sum()).backward()
        torch.full((4096,), 7.0)  # freed at once, and so likely to be what an unset buffer holds
        scaler.step(sgd)
        scaler.update()
    assert (weight == -2).all()
