"""The model that a training begins with: its parent, or a new one sized for the labels."""

from collections.abc import Callable
from pathlib import Path

from core.learning.backends.weights import load_model, load_pretrained, with_added_keypoints
from core.learning.data.preprocessing import choose_preprocessing, poses_by_video, with_sides
from core.nets.model import Model
from core.pose.models import LARGE_BACKBONE, SMALL_BACKBONE, ModelCard, PreprocessConfig, TrainSettings
from core.project.snapshot import Snapshot

_LARGE_BACKBONE_MINUTES = 10

Parent = tuple[ModelCard, Path]
"""With its weights."""


def initial_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    parent: Parent | None,
    reference: float,
    large_batches: bool,
    say: Callable[[str], None],
) -> tuple[Model, PreprocessConfig]:
    """`reference` is the usual reference length, and `large_batches` is for a GPU."""
    poses = poses_by_video(snapshot.train)
    if parent:
        model = with_added_keypoints(load_model(*parent), parent[0], len(snapshot.skeleton))
        config = with_sides(parent[0].framing, snapshot.skeleton, [xy for found in poses.values() for xy in found])
    else:
        model = Model(
            settings, len(snapshot.skeleton), locates=not snapshot.crops, backbone=_backbone(settings, large_batches)
        )
        sides = {id_: max(media.info.width, media.info.height) for id_, media in snapshot.media.items()}
        config = choose_preprocessing(snapshot.skeleton, poses, sides, reference, settings.model)
        if settings.pretrained and model.pyramids():
            say("Loading the pretrained weights")
            load_pretrained(model, settings.weights)
    for pyramid in model.pyramids() if settings.pretrained else ():
        pyramid.freeze_stem()
    return model, config


def _backbone(settings: TrainSettings, large_batches: bool) -> str:
    if settings.backbone != "auto":
        return settings.backbone
    usual = settings.model == "fast" and settings.weights is None  # a folder holds the small one's weights
    large = usual and large_batches and settings.minutes >= _LARGE_BACKBONE_MINUTES
    return LARGE_BACKBONE if large else SMALL_BACKBONE
