"""The settings of an analysis. A project keeps one set, so that all its videos are measured alike."""

import math
from dataclasses import dataclass, fields, replace

import msgspec

from core.errors import TleapError
from core.project.project import Project

KINDS = GAIT, OPEN_FIELD, SOCIAL = "gait", "open-field", "social"
USUAL_FPS = 30.0
_STATE = "analysis"
_ONLY_FOR = {
    "shortest_stance_s": (GAIT,),
    **dict.fromkeys(("still_s", "point"), (OPEN_FIELD,)),
    **dict.fromkeys(("still_speed", "bin_s", "duration_s"), (OPEN_FIELD, SOCIAL)),
    **dict.fromkeys(("contact", "following"), (SOCIAL,)),
}


@dataclass(frozen=True)
class Settings:
    cutoff: float = 0.3
    """Predicted points with less confidence are dropped."""
    outlier: float = 0.1
    """So are those further than this many body lengths from their running median. 0 keeps them."""
    gap_s: float = 0.25
    """Gaps up to this long are filled."""
    smoothing_s: float = 0.33
    """The Savitzky-Golay window; the gait paper's is 10 frames at 30 a second."""
    fps: float = 0
    """For trajectories that have no times of their own. 0 is unknown, and gives no figure that needs time."""
    animal: int | str = ""
    """Measure only this one, by its name or by its place among a video's animals, from 1. Empty for all."""
    shortest_stance_s: float = 0.33
    """For a walking cow or horse. It shrinks by itself for quicker steps."""
    still_speed: float = 0.25
    """In body lengths a second: about 2 cm/s for a mouse."""
    still_s: float = 1.0
    """Slower than that for this long is immobile."""
    bin_s: float = 60.0
    duration_s: float = 0
    """Measure only this long from the first tracked frame. 0 for all."""
    point: str = ""
    """The keypoint that stands for the animal in an open field; empty for the body's centre."""
    contact: float = 0.25
    """Bodies, noses or a nose and a tail base touch within this many body lengths: about 2 cm for a mouse."""
    following: float = 2.5
    """A follower's centre is within this many body lengths of the leader's."""

    def __post_init__(self) -> None:
        for field in fields(self):
            least, most = {"cutoff": (0, 1), "animal": (1, math.inf), "bin_s": (1, math.inf)}.get(field.name, (0, 1e6))
            if not isinstance(getattr(self, field.name), str) and not least <= getattr(self, field.name) <= most:
                limits = f"between {least} and {most:,.0f}" if most < math.inf else f"{least} or more"
                raise TleapError(f"The setting '{field.name}' must be {limits}.")

    def of(self, kind: str) -> dict[str, float | str]:
        """Those that bear on this kind of analysis."""
        return {
            field.name: getattr(self, field.name) for field in fields(self) if kind in _ONLY_FOR.get(field.name, KINDS)
        }


def load_settings(project: Project) -> Settings:
    """A choice of one animal holds for one run: the project's table has them all."""
    settings, skeleton = msgspec.json.decode(project.state(_STATE) or "{}", type=Settings), project.skeleton()
    removed = skeleton and skeleton.find(settings.point) is None and skeleton.find_removed(settings.point)
    return replace(settings, animal="", point="" if removed else settings.point)


def save_settings(project: Project, settings: Settings) -> None:
    project.set_state(_STATE, msgspec.json.encode(settings).decode())
