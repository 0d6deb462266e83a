"""Reading a video's final poses from a project, whole or a range of frames at a time."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from core.pose.bars import BarKind, behind_bars, shapes_on
from core.pose.detections import Detections
from core.pose.final import FinalFrame, final_poses
from core.pose.labels import FrameLabels
from core.pose.table import PoseTable
from core.pose.tracks import Track, in_name_order
from core.project.identities import VideoIdentities
from core.project.project import Project
from core.project.records import Video

CHUNK_FRAMES = 5000


class VideoPoses:
    """`model` is the id of the model whose predictions count.

    With None, the poses are the labels alone. With `labels=False`, they are the model's own: linked, but
    without a person's labels or identity edits.
    """

    def __init__(self, project: Project, video: Video, model: str | None, *, labels: bool = True) -> None:
        self._project, self.video, self._labelled, self._bars = project, video, labels, project.bars(video)
        self.identities = VideoIdentities(project, video, model, edited=labels and model is not None)
        self.stored_tracks = project.tracks(video.id)
        self._names = {id_: track.name for id_, track in self.stored_tracks.items()}

    def read(self, frames: range | None = None) -> PoseTable:
        """A row for each animal that has a position, in these frames or in all. `origin` is each point's source."""
        frames = range(self.video.info.frames) if frames is None else frames
        parts = (frames[start : start + CHUNK_FRAMES] for start in range(0, max(len(frames), 1), CHUNK_FRAMES))
        return PoseTable.joined([self._final(part) for part in parts])

    def _final(self, frames: range) -> PoseTable:
        table = final_poses(self.labels(frames), self.detections(frames)).table
        return replace(table, names=self._names).with_positions()

    def chunks(self, size: int = CHUNK_FRAMES) -> Iterator[PoseTable]:
        """The whole video, in little memory."""
        return map(self.read, self.ranges(size))

    def ranges(self, size: int = CHUNK_FRAMES) -> list[range]:
        """The frames of each of `chunks`."""
        frames = range(self.video.info.frames)
        return [frames[start : start + size] for start in frames[::size]]

    def track(self, id_: int) -> Track:
        return self.stored_tracks.get(id_) or Track.default(id_)

    @property
    def tracks(self) -> list[Track]:
        """Those that have a pose, in the order of their names. It takes one pass over the video to learn them."""
        return [self.track(id_) for id_ in in_name_order(self._animals[0], self._names)]

    @property
    def most_untracked(self) -> int:
        """In any one frame. It comes from the same pass as `tracks`."""
        return self._animals[1]

    def labels(self, frames: range) -> dict[int, FrameLabels]:
        """As they count: those behind a scene bar are occluded."""
        stored = self._project.video_labels(self.video.id, frames) if self._labelled else {}
        if not self._bars:
            return stored
        return {frame: behind_bars(own, shapes_on(self._bars, BarKind.SCENE, frame)) for frame, own in stored.items()}

    def detections(self, frames: range) -> PoseTable:
        return self.predicted(frames).table

    def predicted(self, frames: range) -> Detections:
        """`detections`, and which frames the model has seen."""
        return self.identities.shown(frames)

    def frame(self, frame: int) -> FinalFrame:
        """One frame as it is stored, ready to be edited."""
        stored = self._project.frame_labels(self.video.id, frame) if self._labelled else FrameLabels()
        return FinalFrame.of(frame, stored, self.detections(range(frame, frame + 1)))

    @cached_property
    def _animals(self) -> tuple[set[int], int]:
        found = [(table.tracks, table.most_untracked) for table in self.chunks()]
        return {id_ for ids, _ in found for id_ in ids}, max((count for _, count in found), default=0)
