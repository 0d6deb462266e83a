"""Judging a model during training. Whole frames go in, as in prediction, so the locator's mistakes count."""

from collections.abc import Sequence
from typing import NamedTuple

from core.evaluation.pck import ReferenceLengths, measure_errors
from core.learning.detector import BATCH_FRAMES, Detector
from core.learning.samples import Check
from core.learning.tracker import Tracker, calibrate_presence
from core.project.snapshot import Snapshot


class Validation(NamedTuple):
    pck: float
    error: float
    """Smoother than PCK, so the best model is chosen by it."""
    presence: float


def validate(
    detector: Detector, checks: Sequence[Check], snapshot: Snapshot, lengths: ReferenceLengths
) -> Validation | None:
    """None where there is nothing to score."""
    labels = {check.key: snapshot.validation[check.key[0]][check.key[1]] for check in checks}
    checks = [check for check in checks if not labels[check.key].empty]
    batches = (checks[start : start + BATCH_FRAMES] for start in range(0, len(checks), BATCH_FRAMES))
    found = [animals for batch in batches for animals in detector.detect([check.image for check in batch])]
    presence = calibrate_presence([animals[0].score if animals else 0 for animals in found])
    tracker = Tracker(presence, consecutive=False)
    predicted = {
        check.key: [check.window.back(animal.xy)]
        for check, animals in zip(checks, found, strict=True)
        if (animal := tracker.follow(animals)[0])
    }
    errors = measure_errors(labels, predicted, lengths)
    if not len(errors) or not lengths.median > 0:
        return None
    threshold = snapshot.skeleton.threshold
    return Validation(errors.pck(threshold), float(errors.relative.clip(max=2 * threshold).mean()), presence)
