"""The demo project: synthetic cows, written as ordinary files and brought in by the ordinary importer."""

from collections.abc import Callable

from core.errors import TleapError
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.pose.models import TrainSettings
from core.project.atomic_write import atomic_write
from core.project.project import Project
from core.synthetic.clips import Walk, write_walk

DEMO_SETTINGS = TrainSettings(schedule=0.3)
"""Drawn cows are easy to learn. The length is in steps, so that a slow or busy machine gets as good a model."""
_CLIPS = 14
_UNLABELLED = 2


def fill_demo(project: Project, report: Callable[[str], None] = lambda _: None) -> None:
    """Draw the clips into the project's folder and import them. The first ones have no labels."""
    folder = project.folder / "synthetic-cows"
    if not folder.exists():
        with atomic_write(folder) as draft:
            draft.mkdir()
            for number in range(_CLIPS):
                report(f"Drawing synthetic cows (clip {number + 1} of {_CLIPS})")
                video = draft / f"synthetic-cow-{number + 1:02d}.mp4"
                write_walk(demo_walk(number), video, None if number < _UNLABELLED else 2)
    plan = plan_import(project, [folder], report)
    if plan.errors:
        raise TleapError(plan.errors[0])
    apply_import(project, plan)


def demo_walk(number: int) -> Walk:
    return Walk(number, frames=110 if number < _UNLABELLED else 50, companion=number % 3 == 1)
