"""The time over which an animal, or a pair, is measured from above, and its bins."""

from collections.abc import Iterator

import numpy as np

from core.analysis.metrics import NO_FRAME_RATE, Metric, UnmeasurableError
from core.analysis.settings import Settings
from core.analysis.trajectory import Trajectory
from core.pose.arrays import Mask

LEAST_TRACKED, WHOLE_PATH = 0.5, 0.9
"""Shares of the frames from the first tracked one to the last: for any figure, and for totals."""


class TrackedTime:
    """It runs from the first frame that is `tracked`. The others count towards nothing."""

    def __init__(self, track: Trajectory, tracked: Mask, settings: Settings) -> None:
        if settings.duration_s and not track.timed:
            raise UnmeasurableError(NO_FRAME_RATE)
        first, last = np.flatnonzero(tracked)[[0, -1]].tolist()
        self.times = track.times - track.times[first]
        stop = int(self.times.searchsorted(settings.duration_s - 1e-6)) if settings.duration_s else len(self.times)
        self.span = range(first, max(min(last + 1, stop), first + 1))
        self.known: Mask = tracked & (np.arange(len(tracked)) < self.span.stop)
        self.seconds = np.diff(self.times, append=self.times[-1] + track.period) * self.known
        """For each frame. It lasts until the next."""
        self._track, self._bin = track, settings.bin_s

    def share(self, frames: range) -> float:
        """Of these frames, the share that is tracked; 1 of none."""
        return float(self.known[frames.start : frames.stop].mean()) if frames else 1.0

    def bins(self) -> Iterator[tuple[range, tuple[Metric, Metric]]]:
        """Each one's frames, with its start and its end. There are none without a frame rate."""
        last = self.times[self.span.stop - 1]
        edges = np.arange(0, last + 1e-6 if self._track.timed else 0, self._bin)
        starts = [*self.times.searchsorted(edges - 1e-6).tolist(), self.span.stop]
        for edge, start, stop in zip(edges.tolist(), starts, starts[1:], strict=False):
            end = min(edge + self._bin, float(last + self._track.period))
            yield range(start, min(stop, self.span.stop)), (Metric("Start", "s", edge), Metric("End", "s", end))
