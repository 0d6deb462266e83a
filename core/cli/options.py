"""Turning typed options into values."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import TleapError, listing
from core.pose.skeleton import Link, Skeleton
from core.project.predictors import ImportedModel
from core.project.project import Project
from core.project.records import Video

if TYPE_CHECKING:
    from core.evaluation.scoring import HeldOut, Score
    from core.jobs.local import Listener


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


def known_videos(project: Project, names: Sequence[str]) -> list[Video]:
    found = {name: project.find_videos(name) for name in names}
    if unknown := [name for name, videos in found.items() if not videos]:
        raise TleapError(f"{project.folder}: it has no video called {listing(unknown)}.")
    return list({video.id: video for videos in found.values() for video in videos}.values())


def scored_models(project: Project, names: Sequence[str] | None, listen: "Listener") -> tuple["HeldOut", list["Score"]]:
    """By default the shown model, and beside it the one before, or beside an imported one the current."""
    from core.jobs import local

    known = project.predictors()
    if not names and not isinstance(known.shown, ImportedModel):
        return local.evaluate(project, None, listen)
    models = [known.named(name) for name in names or ()] or [own for own in (known.shown, known.current) if own]
    held, scores = local.evaluate(project, [own for own in models if not isinstance(own, ImportedModel)], listen)
    trained = iter(scores)
    return held, [held.score(own) if isinstance(own, ImportedModel) else next(trained) for own in models]


def keypoint_mapping(texts: Sequence[str]) -> tuple[dict[str, str], bool]:
    """The pairs of names, and whether the rest goes by order."""
    parts = [part.strip() for text in texts for part in text.split(",") if part.strip()]
    pairs = [part.rpartition("=") for part in parts if part.casefold() != "order"]
    if odd := [ours for theirs, _, ours in pairs if not theirs]:
        raise TleapError(f"--map {odd[0]}: write THEIRS=OURS, THEIRS=none or order.")
    mapping = {theirs.strip(): "" if ours.strip().casefold() == "none" else ours.strip() for theirs, _, ours in pairs}
    return mapping, len(pairs) < len(parts)


def frame_range(text: str | None) -> range | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,9})(?:\s*[-:]\s*(\d{1,9}))?\s*", text)
    if not match or not (frames := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise TleapError(f"--frames {text}: write a frame's number, or FIRST-LAST.")
    return frames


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
