"""Linking the open video again, as a job in the queue."""

from collections.abc import Hashable
from functools import partial

from core.errors import TleapError
from core.jobs.messages import LinkJob
from core.jobs.prepare_linking import prepare_linking, why_not_linkable
from core.project.project import Project
from core.project.records import Video
from tleap_gui.state.jobs import Jobs, QueuedJob
from tleap_gui.state.session import Session


class LinkRequests:
    def __init__(self, session: Session, jobs: Jobs) -> None:
        self._session, self._jobs = session, jobs

    @property
    def status(self) -> str:
        """How far the open video's job has got; empty if there is none."""
        jobs, video = self._jobs, self._session.video
        if not (video and jobs.has(_key(video))):
            return ""
        running = jobs.running is not None and jobs.running.key == _key(video)
        return f"Linking… {jobs.progress:.0%}" if running else "Linking waits for another job"

    def start(self, animals: int) -> None:
        """With 0, the number of animals is worked out."""
        if video := self._session.video:
            title = f"Linking {self._session.titles[video.id]}"
            self._jobs.add(QueuedJob(_key(video), title, partial(_prepare, video, animals)), first=True)


def _key(video: Video) -> tuple[Hashable, ...]:
    return "link", video.id


def _prepare(video: Video, animals: int, project: Project) -> LinkJob:
    if problem := why_not_linkable(project, video):
        raise TleapError(problem)
    return prepare_linking(project, [video], animals)
