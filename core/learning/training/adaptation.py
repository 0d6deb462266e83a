"""Making the shipped starter into the model that an adaptation to a project's labels begins with."""

from dataclasses import replace
from itertools import islice

import numpy as np

from core.evaluation.pck import ReferenceLengths
from core.learning.data.preprocessing import animal_roi, poses_by_video, usual_size
from core.learning.inference.loading import load_predictor
from core.learning.training.initialization import StoredModel, new_config
from core.pose.models import ModelCard
from core.project import starter
from core.project.snapshot import Snapshot

_FRAMES = 6


def starter_for(snapshot: Snapshot) -> StoredModel:
    """A labelled keypoint that the starter does not know begins as a copy of the one that lies nearest to it."""
    card = starter.starter_card(snapshot.skeleton, snapshot.media)
    config = new_config(snapshot, card.settings, ReferenceLengths(snapshot.skeleton, snapshot.train).median)
    labelled = np.any([np.isfinite(xy[:, 0]) for found in poses_by_video(snapshot.train).values() for xy in found], 0)
    outputs = list(card.output_rows)
    if unknown := [number for number, output in enumerate(outputs) if output is None and labelled[number]]:
        nearest = _nearest_outputs(snapshot, card)
        for number in unknown:
            outputs[number] = nearest[number]
    config = replace(config, body_axis=card.framing.body_axis if config.view == "side" else None)
    steps = 0 if unknown else card.steps  # for new keypoints it counts as untrained, and so learns at a higher rate
    return StoredModel(replace(card, framing=config, outputs=tuple(outputs), steps=steps), starter.WEIGHTS)


def _nearest_outputs(snapshot: Snapshot, card: ModelCard) -> list[int]:
    predictor = load_predictor(card, starter.WEIGHTS)
    usual = np.nan_to_num(usual_size(xy for found in poses_by_video(snapshot.train).values() for xy in found))
    poses = [
        (video, frame, pose)
        for video, frames in snapshot.train.items()
        for frame, found in frames.items()
        for pose in found.poses
    ]
    distances = []
    for video, frame, pose in islice(sorted(poses, key=lambda item: -item[2].trained.sum()), _FRAMES):
        with snapshot.media[video].open() as reader:
            (result,) = predictor.predict_frames([reader.read(frame)], [[animal_roi(pose.xy, usual, card.framing)]])
        apart = np.linalg.norm(pose.xy[:, None] - result.animals[0].xy, axis=-1)
        distances.append(np.nan_to_num(apart / result.animals[0].size))
    return np.sum(distances, axis=0).argmin(axis=1).tolist()
