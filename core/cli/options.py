"""Turning typed options into values."""

import re
from collections.abc import Sequence
from dataclasses import replace

from core.errors import TleapError
from core.pose.skeleton import Link, Skeleton


def changed_skeleton(skeleton: Skeleton, pairs: str | None, reference: str | None, threshold: float | None) -> Skeleton:
    if pairs is not None:
        skeleton = replace(skeleton, pairs=_links(skeleton, pairs))
    if reference is not None:
        links = _links(skeleton, reference)
        if len(links) > 1:
            raise TleapError(f"'{reference}': the reference length is one pair of keypoints, as A:B.")
        skeleton = skeleton.with_reference(links[0] if links else None)
    return skeleton if threshold is None else replace(skeleton, threshold=threshold)


def names(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def keypoint_mapping(texts: Sequence[str]) -> tuple[dict[str, str], bool]:
    """The pairs of names, and whether the rest goes by order."""
    parts = [part for text in texts for part in names(text)]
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


def _links(skeleton: Skeleton, text: str) -> tuple[Link, ...]:
    if text.strip().casefold() in ("", "none"):
        return ()
    parts = [part.split(":") for part in text.split(",")]
    if any(len(part) != 2 for part in parts):
        raise TleapError(f"'{text}': write two keypoints as A:B, with commas between pairs.")
    return tuple(skeleton.link(first.strip(), second.strip()) for first, second in parts)
