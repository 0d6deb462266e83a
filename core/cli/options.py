"""Turning typed options into values."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core.errors import TleapError
from core.pose.skeleton import Link, Skeleton
from core.project.project import Project
from core.project.records import Video


def changed_skeleton(skeleton: Skeleton, pairs: str | None, reference: str | None, threshold: float | None) -> Skeleton:
    if pairs is not None:
        skeleton = replace(skeleton, pairs=_links(skeleton, pairs))
    if reference is not None:
        links = _links(skeleton, reference)
        if len(links) > 1:
            raise TleapError(f"'{reference}': the reference length is one pair of keypoints, as A:B.")
        skeleton = skeleton.with_reference(links[0] if links else None)
    return skeleton if threshold is None else replace(skeleton, threshold=threshold)


def named_videos(project: Project, names: Sequence[str]) -> list[Video]:
    """The project's videos by name or path. Media at a path that it does not know are imported."""
    videos = []
    for name in names:
        videos += project.find_videos(name) or _imported(project, name)
    return list({video.id: video for video in videos}.values())


def _imported(project: Project, name: str) -> list[Video]:
    from core.exchange.plan import apply_import
    from core.exchange.planning import plan_import

    if not Path(name).exists():
        raise TleapError(f"{name}: neither a video of this project nor a file.")
    plan = plan_import(project, [name], labels=False)
    if plan.errors:
        raise TleapError(plan.errors[0])
    return apply_import(project, plan)


def _links(skeleton: Skeleton, text: str) -> tuple[Link, ...]:
    if text.strip().casefold() in ("", "none"):
        return ()
    parts = [part.split(":") for part in text.split(",")]
    if any(len(part) != 2 for part in parts):
        raise TleapError(f"'{text}': write two keypoints as A:B, with commas between pairs.")
    return tuple(skeleton.link(first.strip(), second.strip()) for first, second in parts)
