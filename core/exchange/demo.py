"""The demo project: synthetic cows, written as ordinary files and brought in by the ordinary importer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count

from core.errors import TleapError
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.pose.arrays import Image
from core.pose.labels import Pose
from core.pose.models import TrainSettings
from core.project.atomic_write import atomic_write
from core.project.project import Project
from core.synthetic.clips import Walk, write_walk

DEMO_SETTINGS = TrainSettings(schedule=0.3)
"""Drawn cows are easy to learn. The length is in steps, so that a slow or busy machine gets as good a model."""
_CLIPS = 14
_UNLABELLED = 2
_DRAWING_SHARE = 0.95
"""Of the time. The rest is the import."""


@dataclass(frozen=True)
class DemoProgress:
    text: str
    share: float
    image: Image | None = None
    """The frame that has just been drawn."""
    poses: tuple[Pose, ...] = ()


def fill_demo(project: Project, report: Callable[[DemoProgress], None] = lambda _: None) -> None:
    """Draw the clips into the project's folder and import them. The first ones have no labels."""
    folder, drawn, total = project.folder / "synthetic-cows", count(1), sum(map(_frames, range(_CLIPS)))

    def show(number: int, image: Image, poses: list[Pose]) -> None:
        text = f"Drawing clip {number + 1} of {_CLIPS}"
        report(DemoProgress(text, _DRAWING_SHARE * next(drawn) / total, image, tuple(poses[:1])))

    if not folder.exists():
        with atomic_write(folder) as draft:
            draft.mkdir()
            for number in range(_CLIPS):
                video = draft / f"synthetic-cow-{number + 1:02d}.mp4"
                write_walk(demo_walk(number), video, None if number < _UNLABELLED else 2, partial(show, number))
    plan = plan_import(project, [folder], lambda text: report(DemoProgress(text, _DRAWING_SHARE)))
    if plan.errors:
        raise TleapError(plan.errors[0])
    apply_import(project, plan)


def demo_walk(number: int) -> Walk:
    return Walk(number, _frames(number), companion=number % 3 == 1)


def _frames(number: int) -> int:
    return 110 if number < _UNLABELLED else 50
