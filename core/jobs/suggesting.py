"""The review queue, with the starter's help in choosing the first frames to label."""

from collections.abc import Callable, Collection

from core.evaluation.pck import FrameKey
from core.jobs.messages import DescribeJob
from core.media.opening import Media
from core.project import starter
from core.project.familiarity import unfamiliar_videos
from core.project.project import Project
from core.review import queue
from core.review.advice import advise
from core.review.first_frames import Described


def suggest(
    project: Project,
    count: int,
    report: Callable[[str], None],
    run: Callable[[DescribeJob], Described],
    only: Collection[str] | None = None,
    weak: bool = False,
) -> list[queue.ReviewItem]:
    """`only` are video ids. If all are unfamiliar, the model's own doubts mean little there, and are passed over.

    With `weak`, they are the frames of the current model's advice, if it has predictions to choose them by.
    """
    if weak and (frames := advise(project, count=count, only=only).frames):
        return frames

    def describe(media: dict[str, Media], frames: tuple[FrameKey, ...]) -> Described:
        skeleton, model = project.skeleton(), project.current_model()
        if model and model.is_starter:
            return run(DescribeJob(media, frames, (model, project.models.weights(model.id))))
        knows = skeleton and starter.knows(skeleton) and (starter.starter_card(skeleton, ()), starter.WEIGHTS)
        return run(DescribeJob(media, frames, knows or None))

    afresh = only is not None and set(only) <= unfamiliar_videos(project, report)
    return queue.suggest(project, count, report, describe, only, afresh)
