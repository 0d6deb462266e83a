"""From a folder of the day's videos to the list of animals to check."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from core.analysis.groups import DATE
from core.analysis.lameness.model import LamenessModel, load_model
from core.analysis.lameness.passes import Report
from core.analysis.lameness.results import Screening
from core.analysis.lameness.screening import screen
from core.analysis.lameness.training import train
from core.analysis.quadruped import quadruped
from core.errors import TleapError
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.exchange.tagging import tags_from_names
from core.jobs import local
from core.jobs.starting import can_propose
from core.project.predictors import ImportedModel
from core.project.project import Project
from core.project.records import Video

_PATTERN = "screening name pattern"


@dataclass(frozen=True)
class Day:
    videos: list[Video]
    """All of the folder's, also those that the project had already."""
    new: int
    notes: list[str]


def import_day(
    project: Project, folder: Path, pattern: str = "", day: date | None = None, report: Report = lambda _: None
) -> Day:
    """Import the videos in and below a folder that the project lacks, as one undo step. A bad file is only noted.

    Videos get the tags that they lack from their names, by `pattern` or else by the last one given. A date that
    is still lacking is `day`, or else that on which the file was last changed.
    """
    pattern = pattern or project.state(_PATTERN) or ""
    plan = plan_import(project, [folder], report, labels=False)
    entries = [entry for entry in plan.entries if entry.video.info.consecutive]
    if not entries:
        raise TleapError(plan.errors[0] if plan.errors else f"{folder}: no videos were found.")
    named = tags_from_names((entry.video for entry in entries), pattern) if pattern else {}
    known, changed = {video.id: video for video in project.videos()}, []
    for entry in entries:
        video = entry.video
        filmed = day or (date.fromtimestamp(entry.path.stat().st_mtime) if entry.path else None)
        tags = {DATE: filmed.isoformat() if filmed else ""} | named.get(video.id, {}) | video.tags
        tagged = video.tagged(tags | ({"subject": video.subject} if video.subject else {}))
        if tagged != known.get(video.id) or entry.path != project.locate(video):
            changed.append(replace(entry, video=tagged))
    if changed:
        apply_import(project, replace(plan, entries=changed))
    remember_pattern(project, pattern)
    ids, notes = {entry.video.id for entry in entries}, [problem.message for problem in plan.problems]
    if pattern and len(named) < len(ids):
        notes.append(f"{len(ids) - len(named):,} of the {len(ids):,} names do not fit '{pattern}'.")
    return Day([video for video in project.videos() if video.id in ids], len(ids - known.keys()), notes)


def remember_pattern(project: Project, pattern: str) -> None:
    """For the names of the days to come."""
    project.set_state(_PATTERN, pattern)


def train_on_scores(
    project: Project,
    score: str,
    lame_from: float | None = None,
    listen: local.Listener | None = None,
    report: Report = lambda _: None,
    predict: bool = True,
) -> LamenessModel:
    """`train`, after `predict_passes` for the videos that have a score."""
    scored = [video for video in project.videos() if score.strip().casefold() in video.tags]
    failures = predict_passes(project, scored, listen) if predict else []
    model = train(project, score, lame_from, report)
    return replace(model, notes=(*failures, *model.notes))


def screen_project(
    project: Project, listen: local.Listener | None = None, report: Report = lambda _: None, predict: bool = True
) -> Screening:
    """`screen`, after `predict_passes`."""
    load_model(project)  # a damaged one fails before the long work
    failures = predict_passes(project, project.videos(), listen) if predict else []
    found = screen(project, report)
    return replace(found, notes=[*failures, *found.notes])


def screen_folder(
    project: Project,
    folder: Path,
    pattern: str = "",
    day: date | None = None,
    listen: local.Listener | None = None,
    report: Report = lambda _: None,
) -> Screening:
    """Import, predict and screen, skipping what is done. The list is of the whole project, so that it has trends."""
    if not (project.current_model() or can_propose(project)):
        project.require_model()  # before anything is imported
    notes = import_day(project, folder, pattern, day, report).notes
    found = screen_project(project, listen, report)
    return replace(found, notes=[*notes, *found.notes])


def predict_passes(project: Project, videos: list[Video], listen: local.Listener | None = None) -> list[str]:
    """With no model, the starter does it. Returns a message for each video that could not be read."""
    wanted = to_predict(project, videos)
    return local.predict(project, wanted, None, listen) if wanted else []


def to_predict(project: Project, videos: list[Video]) -> list[Video]:
    """Those of the videos whose poses must come from the project's model or the starter, also if they are done."""
    if skeleton := project.skeleton():
        quadruped(skeleton)  # without hooves, predicting would be in vain
    models = project.predictors()
    filmed = (own for own in videos if own.info.consecutive and not own.trajectory_only)
    wanted = [own for own in filmed if not isinstance(models.of(own), ImportedModel)]
    if not project.current_model():  # labels are enough
        wanted = [own for own in wanted if can_propose(project) and not project.marks(own.id)]
    return wanted
