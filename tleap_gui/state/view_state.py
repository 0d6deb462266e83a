"""Where the user left off in a project, so that it opens there again."""

from contextlib import suppress

import msgspec

from core.errors import TleapError
from core.project.project import Project
from tleap_gui.state.display import ImageAdjustments

_STATE = "place"


class ViewState(msgspec.Struct, frozen=True):
    video: str = ""
    frame: int = 0
    tab: int = 0
    display: frozenset[str] = frozenset()
    adjustments: ImageAdjustments = msgspec.field(default_factory=ImageAdjustments, name="tones")


def load_view_state(project: Project) -> ViewState:
    return msgspec.json.decode(project.state(_STATE) or "{}", type=ViewState)


def save_view_state(project: Project, view: ViewState) -> None:
    with suppress(TleapError):  # a project that cannot be written to can still be looked at
        if view != load_view_state(project):
            project.set_state(_STATE, msgspec.json.encode(view).decode())
