"""What a study gives for each animal, pass or pair."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.metrics import Measurement, Metric
from core.pose.tracks import MAIN_TRACK, Track, default_name
from core.project.records import Video


@dataclass(frozen=True, eq=False)
class StudyRow:
    """One animal in one video: one of its passes, or what it does to one partner."""

    video: Video
    model: str
    reason: str = ""
    """Why some or all of the figures are absent."""
    figures: Sequence[Metric] = ()
    bins: Sequence[Sequence[Metric]] = ()
    quality: Sequence[Metric] = ()
    time_from: str = ""
    track: Track | None = None
    """None where the video shows no animal that can be followed."""
    partner: Track | None = None
    pass_number: int = 0
    """From 1, where the track has several passes."""
    frames: range | None = None
    """From the animal's first to its last."""
    verdict: str = ""
    """For gait, the clip's quality: one of the three in `verdict`."""
    advice: str = ""
    """For gait, how to film a better clip, as sentences."""

    @property
    def animal(self) -> str:
        """Passes of the one unnamed track may each be another animal, so they do not share its name."""
        name = self.track.name if self.track else ""
        return f"pass {self.pass_number}" if self.pass_number and name == default_name(MAIN_TRACK) else name

    @property
    def label(self) -> str:
        """Tells it from the video's other rows."""
        if self.partner:
            return f"{self.animal} to {self.partner.name}"
        named = self.pass_number and self.track and self.track.name == self.animal
        return f"{self.animal}, pass {self.pass_number}" if named else self.animal

    @property
    def subject(self) -> str:
        return (self.track and self.track.subject) or self.video.subject

    @property
    def title(self) -> str:
        """The video's name, with the animal's where that says anything."""
        alone = self.track is None or (self.track.id == MAIN_TRACK and self.label == self.track.name)
        return self.video.name if alone else f"{self.video.name} ({self.label})"


@dataclass(frozen=True, eq=False)
class StudyDetail:
    """A row with all that it was worked out from, which is too much to keep for every video."""

    row: StudyRow
    track: CleanedTrajectory | None = None
    measures: Measurement | None = None
    labels: Sequence[str] = ()
    """Those of all the video's rows."""
    partner: CleanedTrajectory | None = None
    steady: CleanedTrajectory | None = None
    """For gait, `track` in square pixels and without the camera's motion. None where that could not be taken out."""
