"""What a training job is given: the labels as they were when it was asked for."""

from dataclasses import dataclass

from core.media.opening import Media
from core.pose.labels import Labels
from core.pose.skeleton import Skeleton


@dataclass(frozen=True)
class Snapshot:
    """Test frames are not in it, so they cannot steer training."""

    skeleton: Skeleton
    media: dict[str, Media]
    train: Labels
    validation: Labels
