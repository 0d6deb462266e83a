"""How the ground near an animal's hooves moves through the picture, from each frame to the next."""

from dataclasses import dataclass

import numpy as np

from core.media.opening import Media
from core.media.planes import Picture, Planes
from core.pose.arrays import Floats, Image, Mask
from core.pose.table import PoseTable

# Distances are in sizes of the animal, unless they are named pixels. Those are pixels of the shrunk picture.
_ROWS, _COLUMNS, _REACH = (-0.07, 0.0, 0.06, 0.12), 10, 1.0
"""The points that are followed: rows below the hooves' line, which reach this far to each side of the animal."""
_BORDER = 0.16
"""Above and below the rows, this much of the picture is kept, for the points to move into."""
_MASK_MARGIN = np.array([[-0.1, -1.0], [0.1, 0.03]])
"""Around an animal's points. A model may know only its legs, so all above them is masked."""
_ANIMAL_PIXELS, _WINDOW_PIXELS = 130, 12
_LEAST_TEXTURE = 2e-4
_MATCH_PIXELS, _PARALLAX = 0.3, 0.06
"""A point agrees with the ground within so many pixels, and this share of the ground's way."""
_FEWEST_POINTS, _LEAST_AGREEING = 5, 0.4
_STIFFNESS = 2e-3
"""Keeps the fit level where all points lie in one row."""
_THUMBNAIL_PIXELS = 32
_CUT_GREYS, _CUT_RATIO, _CUT_FRAMES = 10, 2, 9
"""At a cut the picture changes by this many levels of grey, and this many times as much as on the frames around."""


@dataclass(frozen=True, eq=False)
class GroundMotion:
    """Each array has a row for each frame, which says what happened since the frame before."""

    shift: Floats
    """(frames, 2) in the video's pixels, of the ground beneath the animal; NaN where it could not be followed."""
    turn: Floats
    """(frames, 2): the share by which the ground grows, and the radians by which it rolls clockwise."""
    cut: Mask
    """(frames,): a new shot begins."""

    def __getitem__(self, rows: slice) -> "GroundMotion":
        return GroundMotion(self.shift[rows], self.turn[rows], self.cut[rows])


def follow_ground(media: Media, frames: range, places: Floats, animals: PoseTable) -> GroundMotion:
    """`places` is (frames, 3): the x and y of the ground beneath the animal, and its size. `animals` are masked."""
    from scipy.ndimage import median_filter

    points = _grid(places, media.info.width)
    usable = _free(points, animals.during(frames), frames.start, places[:, 2])
    usable &= points[..., 1] < media.info.height - 0.02 * places[:, 2:]
    shrink = np.maximum(np.round(places[:, 2] / _ANIMAL_PIXELS), 1).astype(int)
    flow, change = np.full_like(points, np.nan), np.zeros(len(frames))
    step = max(media.info.width // _THUMBNAIL_PIXELS, 1)
    with media.open() as reader:
        before = _grey(reader.picture(frames[0]))
        for row, frame in enumerate(frames[1:], 1):
            after = _grey(reader.picture(frame))
            if before.shape == after.shape:
                change[row] = np.abs(after[::step, ::step].astype(np.int16) - before[::step, ::step]).mean()
                if len(own := points[row, usable[row]]) >= _FEWEST_POINTS:
                    flow[row, usable[row]] = _flow(before, after, own, _BORDER * places[row, 2], int(shrink[row]))
            before = after
    fit = _fit_plane((points - places[:, None, :2]) / places[:, None, 2:], flow / shrink[:, None, None])
    fit *= shrink[:, None, None]
    sudden = change > np.maximum(_CUT_GREYS, _CUT_RATIO * median_filter(change, _CUT_FRAMES, mode="mirror"))
    return GroundMotion(fit[:, 0], fit[:, 1] / places[:, 2:], sudden & np.isnan(fit[:, 0, 0]))


def _grid(places: Floats, width: int) -> Floats:
    """(frames, points, 2). Ground that is nearer or further passes at another speed when the camera is carried."""
    x, y, size = places.T
    left, right = ((x + way * _REACH * size).clip(0.03 * width, 0.97 * width) for way in (-1, 1))
    across = np.linspace(left, right, _COLUMNS, axis=1)[:, None]
    down = (y[:, None] + size[:, None] * _ROWS)[..., None]
    return np.stack(np.broadcast_arrays(across, down), axis=-1).reshape(len(places), -1, 2)


def _free(points: Floats, animals: PoseTable, first: int, sizes: Floats) -> Mask:
    rows = animals.frame - first
    low, high = (
        (extreme.reduce(animals.xy, axis=1) + margin * sizes[rows, None])[:, None]
        for extreme, margin in zip((np.fmin, np.fmax), _MASK_MARGIN, strict=True)
    )
    free: Mask = points[..., 1] > 0
    np.logical_and.at(free, rows, ~((points[rows] > low) & (points[rows] < high)).all(axis=-1))
    return free


def _grey(picture: Picture) -> Image:
    """Green stands in for brightness where a frame is not in YUV."""
    return picture.planes[0] if isinstance(picture, Planes) else picture[..., 1]


def _flow(before: Image, after: Image, points: Floats, border: float, shrink: int) -> Floats:
    """How far each point goes, or NaN. Only the strip around the points is looked at, which keeps the cost low."""
    import cv2

    corner = (points.min(axis=0) - border).clip(0).astype(int)
    end = np.minimum(points.max(axis=0) + border, before.shape[::-1]).astype(int)
    (left, top), (width, height) = corner.tolist(), ((end - corner) // shrink).tolist()
    if min(width, height) <= _WINDOW_PIXELS:
        return np.full_like(points, np.nan)
    strip = slice(top, top + height * shrink), slice(left, left + width * shrink)
    first, second = (cv2.resize(own[strip], (width, height), interpolation=cv2.INTER_AREA) for own in (before, after))
    start = ((points - corner) / shrink).astype(np.float32)
    found, seen, _ = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        start,
        start.copy(),
        winSize=(_WINDOW_PIXELS, _WINDOW_PIXELS),
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        minEigThreshold=_LEAST_TEXTURE,
    )
    return np.where(seen, (found - start) * shrink, np.nan)


def _fit_plane(offsets: Floats, flow: Floats) -> Floats:
    """For each frame, the smooth flow that most points agree with; NaN where too few do.

    The arguments are (frames, points, 2). The result is (frames, 4, 2): the flow at offset 0, and its change with x,
    y and x squared. The last is for a camera that turns, before which the picture's edges pass faster than its middle.
    It is reweighted least squares from the median, so that shadows, posts and passers-by are outvoted.
    """
    known = np.isfinite(flow[..., 0])
    design = np.concatenate([np.ones_like(offsets[..., :1]), offsets, offsets[..., :1] ** 2], axis=-1)
    fit = np.zeros((len(flow), 4, 2))
    fit[:, 0] = np.nan_to_num(np.sort(flow, axis=1)[np.arange(len(flow)), known.sum(axis=1) // 2])  # NaN comes last
    flow = np.nan_to_num(flow)
    tolerance = _MATCH_PIXELS + _PARALLAX * np.linalg.norm(fit[:, :1], axis=-1)

    def misses() -> Floats:
        return np.asarray(np.linalg.norm(flow - design @ fit, axis=-1) / tolerance)

    for slack in (2, 1.5, 1, 1, 0.7, 0.7):
        weighted = (design * (known / (1 + (misses() / slack) ** 2) ** 2)[..., None]).swapaxes(1, 2)
        fit = np.linalg.solve(weighted @ design + np.diag([1e-9, *[_STIFFNESS] * 3]), weighted @ flow)
    agreeing = (known & (misses() < 1)).sum(axis=1)
    fit[agreeing < np.maximum(_FEWEST_POINTS, _LEAST_AGREEING * known.sum(axis=1))] = np.nan
    return fit
