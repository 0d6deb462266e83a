"""The model that a training begins with: its parent, or a new one sized for the labels."""

from collections.abc import Callable
from pathlib import Path

from core.learning.framing import choose_framing, poses_by_video, with_sides
from core.learning.weights import grown, load_model, load_pretrained
from core.nets.model import Model
from core.pose.models import LARGE_BACKBONE, SMALL_BACKBONE, Framing, ModelCard, TrainSettings
from core.project.snapshot import Snapshot

_LARGE_BACKBONE_MINUTES = 10

Parent = tuple[ModelCard, Path]
"""With its weights."""


def starting_point(
    snapshot: Snapshot,
    settings: TrainSettings,
    parent: Parent | None,
    reference: float,
    roomy: bool,
    say: Callable[[str], None],
) -> tuple[Model, Framing]:
    """`reference` is the usual reference length, and `roomy` is for a GPU."""
    poses = poses_by_video(snapshot.train)
    if parent:
        model = grown(load_model(*parent), parent[0], len(snapshot.skeleton))
        framing = with_sides(parent[0].framing, snapshot.skeleton, [xy for found in poses.values() for xy in found])
    else:
        model = Model(settings, len(snapshot.skeleton), locates=not snapshot.crops, backbone=_backbone(settings, roomy))
        sides = {id_: max(media.info.width, media.info.height) for id_, media in snapshot.media.items()}
        framing = choose_framing(snapshot.skeleton, poses, sides, reference, settings.model)
        if settings.pretrained and model.pyramids():
            say("Loading the pretrained weights")
            load_pretrained(model, settings.weights)
    for pyramid in model.pyramids() if settings.pretrained else ():
        pyramid.freeze_stem()
    return model, framing


def _backbone(settings: TrainSettings, roomy: bool) -> str:
    if settings.backbone != "auto":
        return settings.backbone
    usual = settings.model == "fast" and settings.weights is None  # a folder holds the small one's weights
    large = usual and roomy and settings.minutes >= _LARGE_BACKBONE_MINUTES
    return LARGE_BACKBONE if large else SMALL_BACKBONE
