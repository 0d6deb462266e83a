"""The model that a training begins with: its parent, or a new one sized for the labels."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.learning.backends.weights import backbones_in, load_encoders, load_model, load_pretrained, with_outputs
from core.learning.data.preprocessing import choose_preprocessing, poses_by_video, with_sides
from core.nets.model import Model
from core.pose.animal_count import AnimalCount, count_animals
from core.pose.models import LARGE_BACKBONE, SMALL_BACKBONE, ModelCard, PreprocessConfig, TrainSettings
from core.pose.naming import mirror_order
from core.project.model_store import ModelStore
from core.project.snapshot import Snapshot

_LARGE_BACKBONE_MINUTES = 10


class StoredModel(NamedTuple):
    card: ModelCard
    weights: Path

    @staticmethod
    def of(store: ModelStore, card: ModelCard) -> "StoredModel":
        return StoredModel(card, store.weights(card.id))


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
        card, skeleton = parent.card, snapshot.skeleton
        outputs = card.outputs_for(skeleton.ids)
        model, config = with_outputs(load_model(*parent), card, outputs), card.framing
        # Near and far must stay as the network has learnt them.
        if card.outputs is not None or not skeleton.extends(card.keypoints):
            order, axis = mirror_order(skeleton), config.body_axis
            axis = tuple(0 if output is None else axis[output] for output in outputs) if axis and order else None
            config = replace(config, mirror_order=order, body_axis=axis)
        if not settings.as_published:
            config = with_sides(config, skeleton, [xy for found in poses.values() for xy in found])
        fresh = new_config(snapshot, settings, reference, config.animals)
        if fresh.animals.several and not config.animals.several:
            config = replace(config, locator_side=fresh.locator_side)
        config = replace(config, animals=fresh.animals)
    else:
        model = Model(
            settings, len(snapshot.skeleton), locates=not snapshot.crops, backbone=_backbone(settings, large_batches)
        )
        config = new_config(snapshot, settings, reference)
        load_encoders(model.encoders())
        if settings.pretrained and model.pyramids():
            say("Loading the pretrained weights")
            load_pretrained(model, settings.weights, warn)
    for pyramid in model.pyramids() if settings.pretrained else ():
        pyramid.freeze_stem()
    # The answer for a keypoint that was never labelled is noise, which must not pull at the rest of its limb.
    taught = taught_outputs(snapshot, parent.card if parent else None)
    limbs = (tuple(pair for pair in limb if set(pair) <= set(taught)) for limb in config.limbs)
    # A network that takes several frames has no answer for one frame alone, which keeping limbs whole begins with.
    return model, replace(config, limbs=tuple(filter(None, limbs)) if len(model.pose.offsets) == 1 else ())


def taught_outputs(snapshot: Snapshot, parent: ModelCard | None) -> tuple[int | None, ...]:
    """None for each keypoint of which neither the model nor an ancestor has seen an example."""
    poses = (pose for frames in snapshot.train.values() for found in frames.values() for pose in found.poses)
    taught = np.any([pose.trained for pose in poses], axis=0)
    if parent:
        taught |= [output is not None for output in parent.outputs_for(snapshot.skeleton.ids)]
    return tuple(number if known else None for number, known in enumerate(taught))


def new_config(
    snapshot: Snapshot, settings: TrainSettings, reference: float, before: AnimalCount | None = None
) -> PreprocessConfig:
    """`before` is the parent's count."""
    sizes = {id_: (media.info.width, media.info.height) for id_, media in snapshot.media.items()}
    animals = count_animals((found for frames in snapshot.train.values() for found in frames.values()), before)
    poses = poses_by_video(snapshot.train)
    return choose_preprocessing(snapshot.skeleton, poses, sizes, reference, settings.spec, animals)


def _backbone(settings: TrainSettings, large_batches: bool) -> str:
    if settings.backbone != "auto":
        return settings.backbone
    if "backbone" not in settings.spec.options:
        return SMALL_BACKBONE
    if settings.weights:
        return next(iter(backbones_in(Path(settings.weights))), SMALL_BACKBONE)
    return LARGE_BACKBONE if large_batches and (settings.minutes or 0) >= _LARGE_BACKBONE_MINUTES else SMALL_BACKBONE
