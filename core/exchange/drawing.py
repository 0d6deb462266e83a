"""Painting poses into a frame, as the window shows them: labels as discs, predictions as diamonds."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from core.pose import colours
from core.pose.arrays import Floats, Image
from core.pose.final import FinalFrame
from core.pose.geometry import bounds, has_position
from core.pose.labels import Pose, State
from core.pose.skeleton import Skeleton
from core.pose.tracks import MAIN_TRACK, UNTRACKED, Track, default_name

_INK = (10, 10, 12)
_SHIFT = 4
"""OpenCV takes this many bits of each coordinate as its fraction."""
_FONT, _BOLD, _NAME_LETTERS = cv2.FontFace("sans"), 600, 30
_CORNERS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


class PosePainter:
    def __init__(self, skeleton: Skeleton) -> None:
        self._edges, self._colours = skeleton.columns(skeleton.edges), colours.keypoint_colours(skeleton)

    def paint(
        self,
        image: Image,
        frame: FinalFrame,
        track_of: Callable[[int], Track] = Track.default,
        scale: float = 1,
        shift: Floats | float = 0,
    ) -> Image:
        """In place, with each point at `scale * xy + shift`. Where a label overrules a prediction, both are drawn.

        An animal with a track gets its name, and lines of its colour. A video's only animal needs neither.
        """
        tracks = [track_of(pose.track) for pose in frame.poses]
        alone = len(tracks) == 1 and tracks[0].name == default_name(MAIN_TRACK)
        named = {animal: track for animal, track in enumerate(tracks) if track.id != UNTRACKED and not alone}
        for animal, pose in enumerate(frame.poses):
            xy, confidence = frame.predicted(animal) or (np.full_like(pose.xy, np.nan), np.zeros(len(pose.xy)))
            self._pose(
                image, replace(pose, xy=scale * pose.xy + shift), scale * xy + shift, confidence, named.get(animal)
            )
        for animal, track in named.items():  # over all the poses
            _paint_name(image, scale * frame.poses[animal].xy + shift, track)
        return image

    def _pose(self, image: Image, pose: Pose, predicted: Floats, confidence: Floats, track: Track | None) -> None:
        unit = _unit(image)
        width, radius, known = max(round(1.5 * unit), 1), 4 * unit, has_position(pose.xy)
        points, answers = _fixed(pose.xy), _fixed(predicted)
        for a, b in (edge for edge in self._edges if known[edge[0]] and known[edge[1]]):
            colour = _rgb(track.colour if track else colours.edge_colour(self._colours[a], self._colours[b]))
            for ink, thickness in ((_INK, width + 2), (colour, width)):
                cv2.line(image, points[a], points[b], ink, thickness, cv2.LINE_AA, _SHIFT)
        apart = np.linalg.norm(predicted - pose.xy, axis=1) > radius
        for point in np.flatnonzero(has_position(predicted) & (~pose.labelled | apart)).tolist():
            colour = _rgb(colours.UNSURE if confidence[point] < colours.LOW_CONFIDENCE else self._colours[point])
            if pose.labelled[point]:
                cv2.line(image, points[point], answers[point], colour, 1, cv2.LINE_AA, _SHIFT)
            corners = np.array([_fixed(predicted[point] + 1.3 * radius * _CORNERS)], np.int32)
            for ink, thickness in ((_INK, width + 2), (colour, width)):
                cv2.polylines(image, list(corners), True, ink, thickness, cv2.LINE_AA, _SHIFT)
        size = round(radius * (1 << _SHIFT))
        for point in np.flatnonzero(pose.positioned).tolist():
            cv2.circle(image, points[point], size + (1 << _SHIFT), _INK, -1, cv2.LINE_AA, _SHIFT)
            end = 90 if pose.state[point] == State.OCCLUDED else 270  # an occluded one is half dark
            colour = _rgb(self._colours[point])
            cv2.ellipse(image, points[point], (size, size), 0, -90, end, colour, -1, cv2.LINE_AA, _SHIFT)


def _unit(image: Image) -> float:
    return max(max(image.shape[:2]) / 960, 0.7)


def _paint_name(image: Image, xy: Floats, track: Track) -> None:
    """On a dark plate above the pose, and inside the picture."""
    if not has_position(xy).any():
        return
    unit, name = _unit(image), track.name[:_NAME_LETTERS]
    size, pad = round(15 * unit), round(4 * unit)
    _, _, width, _ = cv2.getTextSize(image.shape[1::-1], name, (0, size), _FONT, size, _BOLD)
    (left, top), (right, _) = bounds(xy)
    plate = np.array([width + 2 * pad, size + 2 * pad])
    room = np.maximum(image.shape[1::-1] - plate, 0)
    x, y = np.clip([(left + right - plate[0]) / 2, top - plate[1] - 2 * pad], 0, room).astype(int).tolist()
    image[y : y + plate[1], x : x + plate[0]] = _INK
    cv2.putText(image, name, (x + pad, y + size), _rgb(track.colour), _FONT, size, _BOLD)


def _fixed(xy: Floats) -> list[list[int]]:
    """OpenCV counts from the middle of the first pixel."""
    return (np.nan_to_num(xy - 0.5).clip(-1e5, 1e5) * (1 << _SHIFT)).round().astype(int).tolist()


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
