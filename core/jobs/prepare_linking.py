"""Turning a request to link into a job: what the project knows of each video's animals."""

from collections.abc import Iterable
from dataclasses import replace

from core.errors import TleapError
from core.jobs.messages import LinkJob, VideoToLink
from core.pose.animal_count import count_animals
from core.pose.labels import FrameLabels
from core.pose.models import ModelCard
from core.pose.table import MAX_ANIMALS
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from core.project.predictors import Predictor
from core.project.project import Project
from core.project.records import Video

_MOST_LABELLED_FRAMES = 2000


def prepare_linking(project: Project, videos: Iterable[Video], animals: int | None = None) -> LinkJob:
    """A job for the predictions that these videos show, where they can be linked.

    Without `animals`, each video keeps the number that it was last given. With 0, it is worked out afresh.
    """
    if animals is not None and not 0 <= animals <= MAX_ANIMALS:
        raise TleapError(f"The number of animals must be from 1 to {MAX_ANIMALS}, or 0 to have it worked out.")
    models = project.predictors()
    linkable = (video for video in videos if not why_not_linkable(project, video))
    wanted = (video_to_link(project, model, video, animals) for video in linkable if (model := models.of(video)))
    return LinkJob(tuple(wanted), project.predictions)


def why_not_linkable(project: Project, video: Video) -> str:
    """Empty if it can be linked."""
    if not video.info.consecutive:
        return f"{video.name}: its pictures are unrelated stills, so there is nothing to link."
    if not (model := project.predictors().of(video)) or not project.predictions.parts(model.id, video):
        return f"{video.name}: it has no predictions to link. Predict it, or import predictions for it."
    return ""


def awaits_linking(project: Project, model: Predictor, video: Video) -> bool:
    """Its detections are untracked, and the job that stored them ended before it linked them."""
    store = project.predictions
    links = store.links(model.id, video)
    current = links is not None and links.ranges == store.parts(model.id, video)
    return video.info.consecutive and not current and store.has_untracked(model.id, video)


def video_to_link(project: Project, model: Predictor, video: Video, animals: int | None = None) -> VideoToLink:
    if animals is None:
        models = (model, *reversed(project.predictors().every))
        animals = next((links.animals for own in models if (links := project.predictions.links(own.id, video))), None)
    frames = list(project.marks(video.id))
    labels = {n: project.frame_labels(video.id, n) for n in frames[:: len(frames) // _MOST_LABELLED_FRAMES + 1]}
    labelled = _labelled_number(model, labels.values())
    if MAIN_TRACK not in project.tracks(video.id):  # without a name, it says only that the label was alone
        labels = {frame: _without_main_track(own) for frame, own in labels.items()}
    tracked = {frame: own for frame, own in labels.items() if any(pose.track != UNTRACKED for pose in own.poses)}
    return VideoToLink(model.id, video, project.media(video), animals or None, labelled, tracked)


def _labelled_number(model: Predictor, labels: Iterable[FrameLabels]) -> int | None:
    """From the video's own labels where they make it plain, else from those that the model learnt from."""
    counts = (count_animals(labels), *([model.animals] if isinstance(model, ModelCard) else []))
    return next((count.usual for count in counts if count.constant), None)


def _without_main_track(labels: FrameLabels) -> FrameLabels:
    poses = (replace(pose, track=UNTRACKED) if pose.track == MAIN_TRACK else pose for pose in labels.poses)
    return replace(labels, poses=tuple(poses))
