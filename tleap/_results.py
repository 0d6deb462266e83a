"""What the functions return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from core.evaluation.bar_sets import BarSet
from core.evaluation.breakdown import Breakdown, way_named
from core.evaluation.occlusion import BarScore
from core.evaluation.scoring import HeldOut, Score
from core.formats.export_video import PoseSummary
from core.pose.arrays import Floats, Ints
from core.pose.labels import Origin, State
from core.pose.table import PoseTable

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Imported:
    """What `import_files` brought in."""

    summary: str
    videos: list[str] = field(repr=False)
    """The names of the videos and image folders, as the other functions take them."""


@dataclass(frozen=True, eq=False, repr=False)
class Poses:
    """Every animal on every frame of one video."""

    video: str
    xy: Floats
    """(frames, animals, keypoints, 2): x and y in pixels of the upright frame, from the top-left corner of its first
    pixel. NaN where a point has no position."""
    confidence: Floats
    """(frames, animals, keypoints): from 0 to 1; 1 for a label, and NaN where a point has no position."""
    origin: Ints
    """(frames, animals, keypoints): where each position comes from, as an `Origin`."""
    state: Ints
    """(frames, animals, keypoints): what a label says of each point, as a `State`. A predicted one is unlabelled."""
    frames: Ints
    """(frames,): their numbers in the video, from 0."""
    times: Floats
    """(frames,): seconds since the video's first frame. NaN for stills, and where the frame rate is unknown."""
    animals: list[str]
    """The names of the tracks. 'untracked1' and so on follow, which need not be one animal from frame to frame."""
    keypoints: list[str]

    @staticmethod
    def of(video: str, table: PoseTable, frames: range, keypoints: Sequence[str], times: Floats) -> "Poses":
        animals, tracks = PoseSummary.of([table]).animals, table.tracks
        confidence = np.where(table.placed, table.confidence, np.nan)
        xy, confidence, origin, state = (
            table.spread(column, frames, tracks, len(animals) - len(tracks))
            for column in (table.xy, confidence, table.origin, table.state)
        )
        return Poses(video, xy, confidence, origin, state, np.array(frames), times, animals, list(keypoints))

    def to_dataframe(self) -> "pd.DataFrame":
        """A row for each point with a position: frame, time_s, animal, keypoint, x, y, confidence, origin, occluded."""
        import pandas as pd

        frame, animal, keypoint = at = np.nonzero(np.isfinite(self.xy[..., 0]))
        columns = {
            "frame": self.frames[frame],
            "time_s": self.times[frame],
            "animal": pd.Index(self.animals)[animal],
            "keypoint": pd.Categorical.from_codes(keypoint, self.keypoints),
            "x": self.xy[..., 0][at],
            "y": self.xy[..., 1][at],
            "confidence": self.confidence[at],
            "origin": pd.Categorical.from_codes(self.origin[at], [origin.name.lower() for origin in Origin]),
            "occluded": self.state[at] == State.OCCLUDED,
        }
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        return f"Poses({self.video!r}, frames={len(self.frames)}, animals={self.animals}, keypoints={self.keypoints})"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's score on the held-out frames."""

    model: str
    pck: float
    """The percentage of labelled points that were predicted within `threshold`. A missing prediction is wrong."""
    interval: tuple[float, float]
    """The 95% confidence interval of `pck`."""
    threshold: float
    """As a share of the `reference` length."""
    reference: str
    mean_pixel_error: float
    """Of the points that have a prediction."""
    points: int
    recall: float
    """The percentage of labelled animals that were found."""
    precision: float
    """The percentage of predicted animals that are labelled ones."""
    oks_map: float
    """COCO's mean average precision of keypoints, in percent."""
    measured_on: str
    seen_frames: int
    """Scored frames that the model or an ancestor trained on. Any at all flatter the score."""
    bars: dict[str, float]
    """The PCK under each set of bars that was asked for."""
    _held: HeldOut = field(repr=False)
    _score: Score = field(repr=False)

    @staticmethod
    def of(held: HeldOut, score: Score, barred: Mapping[BarSet, BarScore]) -> "Evaluation":
        threshold = held.skeleton.threshold
        whole = Breakdown(held, score, threshold).whole()
        return Evaluation(
            model=score.model.id,
            pck=whole.pck,
            interval=(whole.low, whole.high),
            threshold=threshold,
            reference=held.lengths.text,
            mean_pixel_error=whole.pixels,
            points=whole.points,
            recall=score.detection.recall,
            precision=score.detection.precision,
            oks_map=score.detection.oks_map,
            measured_on=held.description,
            seen_frames=score.seen_frames,
            bars={bar_set.title: found.errors.pck(threshold) for bar_set, found in barred.items()},
            _held=held,
            _score=score,
        )

    def pck_at(self, threshold: float) -> float:
        """The PCK in percent, at another share of the reference length."""
        return self._score.errors.pck(threshold)

    def by(self, way: str = "keypoint") -> "pd.DataFrame":
        """The score by keypoint, group, video, subject, state, or a tag's name.

        The columns are `points`, `pck`, its 95% interval from `low` to `high`, and `mean_pixel_error`.
        """
        import pandas as pd

        parts = Breakdown(self._held, self._score, self.threshold).by(way_named(self._held, way))
        rows = [(part.points, part.pck, part.low, part.high, part.pixels) for part in parts.values()]
        return pd.DataFrame(rows, pd.Index(list(parts), name=way), ["points", "pck", "low", "high", "mean_pixel_error"])
