"""Judging a model during training. Whole frames go in, as in prediction, so the locator's mistakes count."""

from typing import NamedTuple

from core.evaluation.pck import ReferenceLengths, measure_errors
from core.learning.detector import Detector
from core.learning.samples import Samples
from core.learning.tracker import Tracker, calibrate_presence
from core.pose.arrays import Floats
from core.project.snapshot import Snapshot


class Validation(NamedTuple):
    pck: float
    error: float
    """Smoother than PCK, so the best model is chosen by it."""
    presence: float


def validate(
    detector: Detector, samples: Samples, snapshot: Snapshot, lengths: ReferenceLengths, label_offset: Floats
) -> Validation | None:
    """None where there is nothing to score."""
    labels = {key: snapshot.validation[key[0]][key[1]] for key in samples.checks}
    checks = [key for key, found in labels.items() if not found.empty]
    clips = [samples.clip(key, detector.offsets) for key in checks]
    frames = list({frame: None for clip in clips for frame in clip if frame})
    sights = dict(zip(frames, detector.look([frame.image for frame in frames]), strict=True))
    found = detector.resolve([[sights[frame] if frame else None for frame in clip] for clip in clips])
    presence = calibrate_presence([animals[0].score if animals else 0 for animals in found])
    tracker = Tracker(presence, consecutive=False)
    predicted = {
        key: [samples.frames[key].window.back(animal.xy) + label_offset]
        for key, animals in zip(checks, found, strict=True)
        if (animal := tracker.follow(animals)[0])
    }
    errors = measure_errors(labels, predicted, lengths)
    if not len(errors) or not lengths.median > 0:
        return None
    threshold = snapshot.skeleton.threshold
    return Validation(errors.pck(threshold), float(errors.relative.clip(max=2 * threshold).mean()), presence)
