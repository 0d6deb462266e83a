"""Noting where a new model goes wrong: on the validation frames, and on a few that it trained on."""

import numpy as np

from core.evaluation.pck import FrameKey, PointErrors, ReferenceLengths, measure_errors
from core.learning.data.preprocessing import ROI
from core.learning.data.samples import CropSample, Samples
from core.learning.inference.top_down import TopDownPredictor
from core.pose.arrays import Floats
from core.pose.checks import FrameCheck
from core.pose.labels import FrameLabels
from core.pose.skeleton import Skeleton
from core.project.snapshot import Snapshot

_TRAINED_FRAMES = 12


def frame_checks(errors: PointErrors, skeleton: Skeleton) -> tuple[FrameCheck, ...]:
    wrong, scored = np.zeros((2, len(errors.frames), len(skeleton)), int)
    np.add.at(wrong, (errors.frame, errors.keypoint), errors.relative > skeleton.threshold)
    np.add.at(scored, (errors.frame, errors.keypoint), 1)
    rows = zip(errors.frames, wrong.tolist(), scored.tolist(), strict=True)
    return tuple(FrameCheck(*key, tuple(misses), tuple(points)) for key, misses, points in rows if any(points))


def trained_errors(
    predictor: TopDownPredictor, samples: Samples, snapshot: Snapshot, lengths: ReferenceLengths, label_offset: Floats
) -> PointErrors:
    """Of one animal in each of a few frames. The crops are at hand, so no video is read."""
    firsts: dict[FrameKey, CropSample] = {}
    for patch in samples.animals:
        if patch.key not in snapshot.proposed:
            firsts.setdefault(patch.key, patch)
    poses = {key: next(own for own in snapshot.train[key[0]][key[1]].poses if own.trained.any()) for key in firsts}
    keys = sorted(key for key, pose in poses.items() if pose.scored.any())
    patches = [firsts[key] for key in keys[:: (len(keys) - 1) // _TRAINED_FRAMES + 1 or 1]]
    rois = [[ROI(np.array(patch.image.shape[1::-1]) / 2, patch.size)] for patch in patches]
    results = predictor.predict_frames([patch.image for patch in patches], rois) if patches else []
    predicted = {}
    for patch, result in zip(patches, results, strict=True):
        corner = np.nanmean(poses[patch.key].xy - patch.xy / patch.scale, axis=0)
        predicted[patch.key] = [animal.xy / patch.scale + corner + label_offset for animal in result.animals]
    return measure_errors({key: FrameLabels((poses[key],)) for key in predicted}, predicted, lengths)
