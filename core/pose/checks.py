"""What a training saw of its model's mistakes. It is kept with the model, and the advice is drawn from it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FrameCheck:
    video: str
    frame: int
    wrong: tuple[int, ...]
    scored: tuple[int, ...]
    """Both count points, for each of the model's keypoints."""


@dataclass(frozen=True)
class Checks:
    threshold: float
    reference: tuple[int, int] | None
    """These two were the skeleton's, and so say what "wrong" meant."""
    validation: tuple[FrameCheck, ...]
    trained: tuple[FrameCheck, ...] = ()
    """A few of the frames that it trained on."""
    rising: bool = False
    """It was not yet good, and had clearly improved in the second half of its training."""
