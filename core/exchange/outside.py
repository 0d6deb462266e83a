"""Points that lie outside their pictures: the only sign of resized or wrong media where a file states no size."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from core.errors import TleapError, counted, listing
from core.exchange.plan import Entry
from core.media.sizes import image_size
from core.pose.arrays import Floats
from core.pose.labels import State
from core.pose.table import PoseTable

_SLACK = 0.02
"""As a share of the picture's size. People click a little past the edge."""


@dataclass(frozen=True)
class Outside:
    share: float
    message: str


def points_outside(placed: Iterable[tuple[Entry, PoseTable]]) -> Outside | None:
    """Occluded points do not count: an animal may be half out of view."""
    outside, total, names, sizes = 0, 0, list[str](), dict[str, None]()
    for entry, poses in placed:
        size = _picture_sizes(entry, poses)
        judged = poses.placed & (poses.state != State.OCCLUDED) & np.isfinite(size[:, :1])
        shares = poses.xy / size[:, None]
        beyond = judged & ((shares < -_SLACK) | (shares > 1 + _SLACK)).any(axis=-1)
        outside, total = outside + int(beyond.sum()), total + int(judged.sum())
        if beyond.any():
            names.append(entry.video.name)
            sizes["{:.0f}x{:.0f}".format(*size[beyond.any(axis=1).argmax()])] = None
    if not outside:
        return None
    return Outside(
        outside / total,
        f"{outside:,} of {counted(total, 'point')} lie outside the {listing(list(sizes), 3)} pictures of "
        f"{listing(names, 3)}. Were the pictures resized or cropped after the points were placed?",
    )


def _picture_sizes(entry: Entry, poses: PoseTable) -> Floats:
    """(rows, 2): width and height, or NaN where the picture cannot be found."""
    info, (frames, rows) = entry.video.info, np.unique(poses.frame, return_inverse=True)
    sizes = np.full((len(frames), 2), np.nan, np.float32)
    if info.fingerprint and not info.images:
        sizes[:] = info.width, info.height
    elif entry.path:
        for number, frame in enumerate(frames.tolist()):
            with suppress(TleapError):
                sizes[number] = image_size(entry.path / info.images[frame])
    return sizes[rows]
