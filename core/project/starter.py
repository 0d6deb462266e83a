"""The starter that ships with the app, as a model for a project's own keypoints."""

import zlib
from collections.abc import Collection
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import msgspec

from core.pose.anatomy import limb_chains
from core.pose.models import ModelCard
from core.pose.networks import STARTER
from core.pose.presets import QUADRUPED, load_skeleton
from core.pose.skeleton import Skeleton
from core.project.model_store import CARD_FILE, WEIGHTS_FILE

FOLDER = Path(str(files("resources") / STARTER))
WEIGHTS = FOLDER / WEIGHTS_FILE
_FEWEST_KNOWN = 4
"""A mouse has a nose too, but is not what the starter knows."""


def known_keypoints(skeleton: Skeleton) -> tuple[int | None, ...]:
    """For each keypoint, the starter's output for it. All are None unless this is a quadruped from the side."""
    outputs = skeleton.matches_in(load_skeleton(QUADRUPED))
    suits = skeleton.view != "top" and sum(output is not None for output in outputs) >= _FEWEST_KNOWN
    return outputs if suits else (None,) * len(skeleton)


def knows(skeleton: Skeleton) -> bool:
    return any(output is not None for output in known_keypoints(skeleton))


def starter_card(skeleton: Skeleton, videos: Collection[str]) -> ModelCard:
    """`videos` are the project's. If the starter has trained on one of them, its scores there are marked as seen."""
    card = msgspec.json.decode((FOLDER / CARD_FILE).read_bytes(), type=ModelCard).upgraded()
    outputs = known_keypoints(skeleton)
    return replace(
        card,
        id=f"{card.id}-{zlib.crc32(repr((skeleton.ids, outputs)).encode()):08x}",
        framing=replace(card.framing, limbs=limb_chains(load_skeleton(QUADRUPED))),
        keypoints=skeleton.ids,
        outputs=outputs,
        network_keypoints=len(card.keypoints),
        trained_on={video: frames for video, frames in card.trained_on.items() if video in videos},
        new_frames=0,
    )
