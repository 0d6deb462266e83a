"""Judging a model during training. Whole frames go in, as in prediction, so the locator's mistakes count."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.evaluation.detection import found_animals
from core.evaluation.pck import FrameKey, PointErrors, ReferenceLengths, measure_errors
from core.learning.data.samples import Samples
from core.learning.inference.answers import answerer
from core.learning.inference.instances import Instance
from core.learning.inference.top_down import TopDownPredictor
from core.learning.inference.tracker import calibrate_presence, separating_presence
from core.pose.animal_count import is_correction
from core.pose.arrays import Floats
from core.pose.labels import FrameLabels
from core.project.snapshot import Snapshot

FEWEST_FRAMES = 8
"""On fewer, only a collapse tells two models apart."""
_LEAST_RISE, _STANDARD_ERRORS = 0.1, 3
_COLLAPSE = 30
"""Points of PCK. Such a fall needs no statistics."""


class Validation(NamedTuple):
    pck: float
    errors: Floats
    """For each frame, its points' mean. Smoother than PCK, so models are compared by it."""
    presence: float
    points: PointErrors | None = None

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    def collapsed(self, other: "Validation") -> bool:
        return self.pck <= other.pck - _COLLAPSE

    def behind(self, other: "Validation") -> bool:
        """By a point or more, which is enough to decide between two different networks."""
        return self.collapsed(other) or (len(self.errors) >= FEWEST_FRAMES and self.pck < other.pck - 1)

    def clearly_worse(self, other: "Validation") -> bool:
        """On the same frames. A half-trained model often wins on a few by luck, and then loses on all others."""
        rise = self.errors - other.errors
        if self.collapsed(other):
            return True
        if len(rise) < FEWEST_FRAMES:
            return False
        return bool(rise.mean() > max(_LEAST_RISE * other.error, _STANDARD_ERRORS * rise.std() / np.sqrt(len(rise))))


def validate(
    predictor: TopDownPredictor, samples: Samples, snapshot: Snapshot, lengths: ReferenceLengths, label_offset: Floats
) -> Validation | None:
    """None where there is nothing to score."""
    labels = {key: snapshot.validation[key[0]][key[1]] for key in samples.checks}
    checks = [key for key, found in labels.items() if not found.empty]
    clips = [samples.clip(key, predictor.offsets) for key in checks]
    frames = list({frame: None for clip in clips for frame in clip if frame})
    results = dict(zip(frames, predictor.predict_frames([frame.image for frame in frames]), strict=True))
    found = predictor.resolve([[results[frame] if frame else None for frame in clip] for clip in clips])

    def in_frame(key: FrameKey, animals: Sequence[Instance]) -> list[Floats]:
        back = samples.frames[key].window.back
        return [back(animal.xy) + label_offset for animal in animals]

    candidates = dict(zip(checks, found, strict=True))
    if predictor.animals.several:
        presence = _crowd_presence([(labels[key], own, in_frame(key, own)) for key, own in candidates.items()])
    else:
        presence = calibrate_presence([animals[0].score if animals else 0 for animals in found])
    choose = answerer(predictor.animals, presence)
    predicted = {key: in_frame(key, choose(animals).animals) for key, animals in candidates.items()}
    errors = measure_errors(labels, predicted, lengths)
    if not len(errors) or not lengths.median > 0:
        return None
    threshold = snapshot.skeleton.threshold
    _, frame, points = np.unique(errors.frame, return_inverse=True, return_counts=True)
    means = np.bincount(frame, errors.relative.clip(max=2 * threshold)) / points
    return Validation(errors.pck(threshold), means, presence, errors)


def _crowd_presence(frames: Sequence[tuple[FrameLabels, Sequence[Instance], Sequence[Floats]]]) -> float:
    """From each frame's labels, its possible animals, and their poses in the labels' pixels."""
    right, wrong = [], []
    for labels, animals, poses in frames:
        paired = set(found_animals([pose for pose in labels.poses if pose.positioned.any()], poses).values())
        right += [animals[row].score for row in paired]
        if not is_correction(labels):
            wrong += [animal.score for row, animal in enumerate(animals) if row not in paired]
    return separating_presence(right, wrong)
