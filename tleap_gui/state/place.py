"""Where the user left off in a project, so that it opens there again."""

from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from core.errors import TleapError
from core.project.project import Project
from tleap_gui.state.display import Tones

_STATE = "place"


@dataclass(frozen=True)
class Place:
    video: str = ""
    frame: int = 0
    tab: int = 0
    display: frozenset[str] = frozenset()
    tones: Tones = field(default_factory=Tones)


def load_place(project: Project) -> Place:
    return msgspec.json.decode(project.state(_STATE) or "{}", type=Place)


def save_place(project: Project, place: Place) -> None:
    with suppress(TleapError):  # a project that cannot be written to can still be looked at
        if place != load_place(project):
            project.set_state(_STATE, msgspec.json.encode(place).decode())
