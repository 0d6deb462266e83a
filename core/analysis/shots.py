"""The shots of a pass, and how the camera moves in each. What was read from the pictures is kept in the project."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from core.analysis.cache import cache_file, keep
from core.analysis.camera import camera_motion
from core.analysis.ground import GroundMotion, follow_ground
from core.analysis.metrics import Need
from core.analysis.quadruped import Quadruped
from core.analysis.steadying import ground_places
from core.analysis.trajectory import Trajectory
from core.errors import TleapError
from core.media.opening import Media
from core.pose.arrays import Floats
from core.pose.table import PoseTable

_METHOD = 2
"""Raise it when a change to the method outdates what projects have kept."""
_FIRST_LOOK_SECONDS = 0.7
_SAME_PLACE = 0.05
"""In sizes of the animal. What was kept still holds while corrections move the animal by less."""


@dataclass(frozen=True, eq=False)
class Shot:
    frames: range
    motion: GroundMotion | None = None
    """None for a fixed camera."""


def find_shots(
    media: Media, track: Trajectory, body: Quadruped, animals: PoseTable, cutoff: float, cache: Path
) -> list[Shot]:
    """`track` is one pass, and `animals` are all that the video shows. `cache` is a folder."""
    frames, sure = track.frames, np.where((track.confidence >= cutoff)[..., None], track.xy, np.nan)
    if (places := ground_places(sure, track.times, body)) is None:
        return [Shot(frames)]
    path = cache_file(cache, (_METHOD, media.info.fingerprint, frames, track.period), ".npz")
    if (found := _kept(path, places)) is None:
        try:
            found = _look(media, track, places, animals)
        except TleapError:  # pictures that cannot be read say no more than absent ones
            return [Shot(frames)]
        _keep(path, places, *found)
    moves, motion = found
    edges = [0, *np.flatnonzero(motion.cut).tolist(), len(frames)]
    return [Shot(frames[a:b], motion[a:b] if moves else None) for a, b in pairwise(edges)]


def _look(media: Media, track: Trajectory, places: Floats, animals: PoseTable) -> tuple[bool, GroundMotion]:
    """Whether the camera moves, and the ground's motion. That is empty if the view never changes."""
    # A camera in the hand shows itself at once, which saves decoding the clip twice.
    for frames in (track.frames[: max(round(_FIRST_LOOK_SECONDS / track.period), 2)], track.frames):
        unmet = camera_motion(media, animals, frames, track.period).unmet(track.body_length)
        if moves := Need.STEADY_CAMERA in unmet:
            break
    if not unmet:
        return False, GroundMotion(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0, np.bool_))
    return moves, follow_ground(media, track.frames, places, animals)


def _kept(path: Path, places: Floats) -> tuple[bool, GroundMotion] | None:
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), path.open("rb") as file, np.load(file) as kept:
        if (np.abs(kept["places"] - places) <= _SAME_PLACE * places[:, 2:]).all():
            return bool(kept["moves"]), GroundMotion(kept["shift"], kept["turn"], kept["cut"])
    return None


def _keep(path: Path, places: Floats, moves: bool, motion: GroundMotion) -> None:
    shift, turn, cut = motion.shift, motion.turn, motion.cut
    keep(path, lambda file: np.savez(file, places=places, moves=moves, shift=shift, turn=turn, cut=cut))
