"""What a training job is given: the labels as they were when it was asked for."""

from dataclasses import dataclass, field

from core.media.opening import Media
from core.pose.geometry import Square
from core.pose.labels import Labels
from core.pose.skeleton import Skeleton


@dataclass(frozen=True)
class Snapshot:
    """Test frames are not in it, so they cannot steer training."""

    skeleton: Skeleton
    media: dict[str, Media]
    train: Labels
    validation: Labels
    crops: dict[tuple[str, int], Square] = field(default_factory=dict)
    """Only in the cow paper's experiments: each frame's crop. The model then has no locator."""
    unlabelled: dict[str, list[range]] = field(default_factory=dict)
    """Where the starter may teach: by video, the frames that are in no held-out part."""
    proposed: frozenset[tuple[str, int]] = frozenset()
    """The frames of `train` whose poses are the starter's, and nobody's labels."""
