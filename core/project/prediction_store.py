"""Predictions: HDF5 files, each for one model, video and range of frames, never changed once written.

A file has a row for each detection: `frame` (from the file's first), `track`, `score`, `xy` and `confidence`.
`others` has a value for each frame. The tracks are those that the predictor gave.
Those that linking gives are in `links.h5` beside them. `VideoIdentities` reads the two together.
"""

import shutil
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import TleapError
from core.pose.arrays import Floats, rearranged
from core.pose.detections import Detections, overlap
from core.pose.predictions import Predictions
from core.pose.skeleton import Keypoint, Skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED
from core.project.atomic_write import atomic_write
from core.project.links import Links
from core.project.records import Video

PREDICTION_FORMAT = 2
PART_FRAMES = 1000
_IMPORTED_PART_FRAMES = 20_000


@dataclass(frozen=True)
class PredictionStore:
    folder: Path
    skeleton: Skeleton | None = None
    """Poses are read in its order, and stored in that of its `stored_ids`. Without it, they stay as they are."""

    @property
    def keypoints(self) -> int:
        return len(self.skeleton or ())

    def in_order(self, ids: Sequence[int]) -> "PredictionStore":
        """The store as a model with these keypoints reads and writes it, be they removed or reordered since."""
        if self.skeleton is None:
            return self
        keypoints = tuple(Keypoint(id_, str(id_)) for id_ in ids)
        return replace(self, skeleton=Skeleton("", keypoints, history=self.skeleton.stored_ids))

    def parts(self, model: str, video: Video) -> list[range]:
        """The finished ranges of frames, in order."""
        names = (path.stem.split("-") for path in (self.folder / model / video.id).glob("[0-9]*-*[0-9].h5"))
        ranges = (range(int(start), int(stop)) for start, stop in names)
        return sorted((part for part in ranges if part.stop <= video.info.frames), key=lambda part: part.start)

    def missing(self, model: str, video: Video) -> list[range]:
        """The ranges that are still to do, each of a size to be one part."""
        gaps, done = [], 0
        for part in [*self.parts(model, video), range(video.info.frames, video.info.frames)]:
            gaps += [range(at, min(at + PART_FRAMES, part.start)) for at in range(done, part.start, PART_FRAMES)]
            done = max(done, part.stop)
        return gaps

    def frames_done(self, model: str, video: Video) -> int:
        return video.info.frames - sum(map(len, self.missing(model, video)))

    def write(self, model: str, video: Video, start: int, predictions: Predictions) -> None:
        self.write_part(model, video, Detections.of(start, predictions))

    def write_part(self, model: str, video: Video, part: Detections) -> None:
        self._write(self._path(model, video, part.frames), part)

    def write_video(self, model: str, video: Video, poses: PoseTable) -> None:
        """All of an imported model's predictions for a video, in place of any that an undone import left."""
        shutil.rmtree(self.folder / model / video.id, ignore_errors=True)
        for start in range(0, video.info.frames, _IMPORTED_PART_FRAMES):
            frames = range(start, min(start + _IMPORTED_PART_FRAMES, video.info.frames))
            done = np.ones(len(frames), np.bool_)
            self.write_part(model, video, Detections(frames, poses.during(frames), ~done, done))

    def read_part(self, model: str, video: Video, frames: range) -> Detections:
        """`frames` is one of `parts`. A row may have no position, if the keypoints that had one are removed."""
        return self._read(self._path(model, video, frames), frames.start)

    def read_frames(self, model: str, video: Video, frames: range | None = None) -> Detections:
        """The model's own answers for these frames, or for all."""
        frames = range(video.info.frames) if frames is None else frames
        parts = (self.read_part(model, video, part) for part in self.parts(model, video) if overlap(part, frames))
        return Detections.gather(parts, frames, self.keypoints)

    def videos_with_several_animals(self) -> set[str]:
        """The ids of those for which another tool's predictions have more than one."""
        found = set()
        for path in self.folder.glob("imported-*/*/00000000-*.h5"):
            with suppress(TleapError), _opened(path) as file:
                if file["xy"].shape[1] > 1 if file.attrs["version"] == 1 else file["track"][:].any():
                    found.add(path.parent.name)
        return found

    # Links

    def links(self, model: str, video: Video) -> Links | None:
        path = self._links_path(model, video)
        return _read_links(path, _stamp(path)) if path.exists() else None

    def has_untracked(self, model: str, video: Video) -> bool:
        """Whether the predictor left its detections without tracks. The first ones show that."""
        for part in self.parts(model, video):
            with _opened(self._path(model, video, part)) as file:
                if file.attrs["version"] == 1:
                    return False
                if len(file["track"]):
                    return bool((file["track"][:] == UNTRACKED).all())
        return False

    def write_links(self, model: str, video: Video, links: Links) -> None:
        with _created(self._links_path(model, video)) as file:
            links.write(file)

    def linking(self, model: str, video: Video) -> Hashable:
        """Changes whenever a video is linked."""
        return _stamp(self._links_path(model, video))

    def changed(self, model: str, video: Video) -> Hashable:
        """Changes whenever one of a video's files comes or goes."""
        return _stamp(self.folder / model / video.id)

    def _links_path(self, model: str, video: Video) -> Path:
        return self.folder / model / video.id / "links.h5"

    # Trials: answers for chosen frames under bars or given crops, named by a digest of those

    def has_trial(self, model: str, name: str) -> bool:
        return self._trial_path(model, name).exists()

    def write_trial(self, model: str, name: str, predictions: Predictions) -> None:
        self._write(self._trial_path(model, name), Detections.of(0, predictions))

    def read_trial(self, model: str, name: str) -> Detections:
        """Its frames are numbered from 0, in the trial's order."""
        return self._read(self._trial_path(model, name), 0)

    def _write(self, path: Path, part: Detections) -> None:
        with _created(path) as file:
            file["frame"], file["others"] = part.table.frame - part.frames.start, part.others
            file["track"], file["score"] = part.table.track, part.table.score
            xy, confidence = part.table.xy, part.table.confidence
            if (skeleton := self.skeleton) and skeleton.ids != skeleton.stored_ids:
                xy, confidence = _rearranged(xy, confidence, skeleton.ids, skeleton.stored_ids)
            file["xy"], file["confidence"] = xy, confidence

    def _read(self, path: Path, start: int) -> Detections:
        with _opened(path) as file:
            xy, confidence, others = file["xy"][:], file["confidence"][:], file["others"][:]
            if self.skeleton:
                xy, confidence = _rearranged(xy, confidence, self.skeleton.stored_ids, self.skeleton.ids)
            if file.attrs["version"] == 1:  # it had a row for each frame, and in it a place for each animal
                return Detections.of(start, Predictions(xy, confidence, others))
            detections = PoseTable.detections(
                file["frame"][:] + start, file["track"][:], xy, confidence, file["score"][:]
            )
            return Detections(range(start, start + len(others)), detections, others, np.ones_like(others))

    def _trial_path(self, model: str, name: str) -> Path:
        return self.folder / model / "trials" / f"{name}.h5"

    def _path(self, model: str, video: Video, part: range) -> Path:
        return self.folder / model / video.id / f"{part.start:08d}-{part.stop:08d}.h5"


def _rearranged(xy: Floats, confidence: Floats, ids: Sequence[int], wanted: Sequence[int]) -> tuple[Floats, Floats]:
    return rearranged(xy, ids, wanted, -2, np.nan), rearranged(confidence, ids, wanted, -1)


def _stamp(path: Path) -> Hashable:
    state = path.stat() if path.exists() else None
    return path, state and (state.st_ino, state.st_mtime_ns, state.st_size)


@lru_cache(maxsize=4)
def _read_links(path: Path, _: Hashable) -> Links:
    with _opened(path) as file:
        return Links.read(file)


@contextmanager
def _created(path: Path) -> Iterator[Any]:
    from core.formats.hdf5_writer import create_hdf5  # h5py is slow to load, and most commands never need it

    with atomic_write(path) as draft, create_hdf5(draft) as file:
        file.attrs["version"] = PREDICTION_FORMAT
        yield file


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:  # finished files never change
            if file.attrs["version"] > PREDICTION_FORMAT:
                raise TleapError(f"{path}: made by a newer T-LEAP Studio. Update the app to read it.")
            yield file
    except (OSError, KeyError) as error:
        raise TleapError(f"{path}: the predictions are damaged. Delete the file and predict again.") from error
