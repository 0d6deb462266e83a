"""From the names that a user types to a project's videos."""

from collections.abc import Sequence
from pathlib import Path

from core.errors import TleapError, listing
from core.project.project import Project, video_titles
from core.project.records import Video


def named_videos(project: Project, names: Sequence[str]) -> list[Video]:
    """The project's videos by name or path. Media at a path that it does not know are imported."""
    videos = []
    for name in names:
        videos += project.find_videos(name) or _imported(project, name)
    return list({video.id: video for video in videos}.values())


def one_video(project: Project, name: str) -> Video:
    if len(found := known_videos(project, [name])) > 1:
        titles = video_titles(project.videos())
        raise TleapError(
            f"{name}: several videos have this name. Give one of: {listing([titles[v.id] for v in found])}."
        )
    return found[0]


def known_videos(project: Project, names: Sequence[str]) -> list[Video]:
    found = {name: project.find_videos(name) for name in names}
    if unknown := [name for name, videos in found.items() if not videos]:
        raise TleapError(f"{project.folder}: it has no video called {listing(unknown)}.")
    return list({video.id: video for videos in found.values() for video in videos}.values())


def _imported(project: Project, name: str) -> list[Video]:
    from core.exchange.plan import apply_import
    from core.exchange.planning import plan_import

    if not Path(name).exists():
        raise TleapError(f"{name}: neither a video of this project nor a file.")
    plan = plan_import(project, [name], labels=False)
    if plan.errors:
        raise TleapError(plan.errors[0])
    return apply_import(project, plan)
