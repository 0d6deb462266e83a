"""The pose networks that can be trained. To add one, write its module in `core.nets` and give it a line here."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

LEAP_EPOCHS, LEAP_BATCH, ASPP_STEPS = 50, 8, 1_030_000
_PAPER_MINUTES = 5.0
ASPP_MULTIPLE = 32
"""The sides of what ASPP-UNet sees are multiples of this."""
PATCH = 14
"""The side in pixels of the square that one feature of the starter's encoder describes."""

Size = tuple[int, int]
"""(width, height) in pixels."""
CropKind = Literal["animal", "square", "frame"]
"""The crop holds the animal closely, the cow paper's square around it, or the whole frame."""


@dataclass(frozen=True)
class NetworkSpec:
    """What is known of a network without loading torch."""

    implementation: str
    """The subclass of `PoseNetwork`, as module:name."""
    about: str
    options: tuple[str, ...]
    """The fields of `TrainSettings` that it heeds, besides those that all networks do."""
    usual_steps: Callable[[int], int]
    """The length of a full training on so many labelled animals."""
    cut: CropKind = "animal"
    crop: Size | None = None
    """None where it follows from the labels."""
    default_minutes: float | None = None
    """A time limit, for a network whose full training would take a CPU hours or weeks."""
    locator: str = "core.nets.centroid:CentroidDetector"
    """The network that finds the animals, for one that takes crops."""
    width: float = 1
    """The share of the published channels that it has by default."""
    several_animals: bool = True


def _fast_steps(animals: int) -> int:
    return min(max(round(85 * math.sqrt(animals)), 500), 10_000)


def _starter_steps(animals: int) -> int:
    return min(round(100 * math.sqrt(animals)), 2000)


def _steps_from_scratch(animals: int) -> int:
    return min(max(round(150 * math.sqrt(animals)), 2000), 10_000)


def _leap_steps(animals: int) -> int:
    return LEAP_EPOCHS * math.ceil(animals / LEAP_BATCH)


DEFAULT_NETWORK, STARTER = "fast", "starter"
NETWORKS = {
    DEFAULT_NETWORK: NetworkSpec(
        "core.nets.fast:FastNet",
        "The default: the most accurate for the time, on a CPU too.",
        ("context", "occluders", "backbone", "starter"),
        _fast_steps,
    ),
    STARTER: NetworkSpec(
        "core.nets.starter:StarterNet",
        "It knows four-legged animals already, and learns any animal from a few labels. It predicts slowly.",
        ("occluders",),
        _starter_steps,
        locator="core.nets.starter:StarterCentroidDetector",
    ),
    "leap": NetworkSpec(
        "core.nets.leap:LeapNet",
        "The cow paper's network for single frames. It starts from nothing, so it learns slowly.",
        ("depth", "width", "as_published", "held_rate"),
        _steps_from_scratch,
        width=0.125,
        several_animals=False,
    ),
    "t-leap": NetworkSpec(
        "core.nets.leap:LeapNet",
        "The cow paper's network for several frames. It starts from nothing, so it learns slowly.",
        ("depth", "frames", "width", "as_published", "held_rate"),
        _steps_from_scratch,
        width=0.125,
        several_animals=False,
    ),
    "aspp-unet": NetworkSpec(
        "core.nets.aspp_unet:AsppUnet",
        "The mouse paper's network. It sees the whole frame, and expects one animal in it.",
        ("aspp_block", "aspp_rates", "skips", "width", "as_published"),
        _steps_from_scratch,
        "frame",
        width=0.25,
        several_animals=False,
    ),
}


def _as_published(name: str, network: str, steps: Callable[[int], int], cut: CropKind, crop: Size) -> NetworkSpec:
    return replace(
        NETWORKS[name],
        implementation=f"core.nets.as_published:{network}",
        usual_steps=steps,
        cut=cut,
        crop=crop,
        default_minutes=_PAPER_MINUTES,
        width=1,
    )


PUBLISHED = {
    "leap": _as_published("leap", "PublishedLeapNet", _leap_steps, "square", (200, 200)),
    "t-leap": _as_published("t-leap", "PublishedLeapNet", _leap_steps, "square", (200, 200)),
    "aspp-unet": _as_published("aspp-unet", "PublishedAsppUnet", lambda _: ASPP_STEPS, "frame", (640, 480)),
}
"""The same layers, with each paper's own pictures, loss and schedule."""
