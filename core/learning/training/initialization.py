"""The model that a training begins with: its parent, or a new one sized for the labels."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from core.learning.backends.weights import backbones_in, load_model, load_pretrained, with_added_keypoints
from core.learning.data.preprocessing import choose_preprocessing, poses_by_video, with_sides
from core.nets.model import Model
from core.pose.models import LARGE_BACKBONE, SMALL_BACKBONE, ModelCard, PreprocessConfig, TrainSettings
from core.project.snapshot import Snapshot

_LARGE_BACKBONE_MINUTES = 10


class StoredModel(NamedTuple):
    card: ModelCard
    weights: Path


def initial_model(
    snapshot: Snapshot,
    settings: TrainSettings,
    parent: StoredModel | None,
    reference: float,
    large_batches: bool,
    say: Callable[[str], None],
    warn: Callable[[str], None],
) -> tuple[Model, PreprocessConfig]:
    """`reference` is the usual reference length, and `large_batches` is for a GPU."""
    poses = poses_by_video(snapshot.train)
    if parent:
        model = with_added_keypoints(load_model(*parent), parent.card, len(snapshot.skeleton))
        config = with_sides(parent.card.framing, snapshot.skeleton, [xy for found in poses.values() for xy in found])
    else:
        model = Model(
            settings, len(snapshot.skeleton), locates=not snapshot.crops, backbone=_backbone(settings, large_batches)
        )
        sides = {id_: max(media.info.width, media.info.height) for id_, media in snapshot.media.items()}
        config = choose_preprocessing(snapshot.skeleton, poses, sides, reference, settings.spec)
        if settings.pretrained and model.pyramids():
            say("Loading the pretrained weights")
            load_pretrained(model, settings.weights, warn)
    for pyramid in model.pyramids() if settings.pretrained else ():
        pyramid.freeze_stem()
    return model, config


def _backbone(settings: TrainSettings, large_batches: bool) -> str:
    if settings.backbone != "auto":
        return settings.backbone
    if "backbone" not in settings.spec.options:
        return SMALL_BACKBONE
    if settings.weights:
        return next(iter(backbones_in(Path(settings.weights))), SMALL_BACKBONE)
    return LARGE_BACKBONE if large_batches and (settings.minutes or 0) >= _LARGE_BACKBONE_MINUTES else SMALL_BACKBONE
