"""Which videos are unlike anything that a model has trained on."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

import msgspec
import numpy as np

from core.errors import TleapError
from core.media import appearance
from core.pose.models import ModelCard
from core.project.project import Project

_STATE = "appearances"
_UNLIKE = 0.22
"""In the public data, clips from one camera are mostly under 0.2 apart, and other farms over 0.24."""

Appearances = dict[str, list[list[float]]]
"""By video id, the `appearance` of a few of its pictures."""


def unfamiliar_videos(project: Project, report: Callable[[str], None] = lambda _: None) -> set[str]:
    """The ids, for the current model. None is named if it is not known what all of its training videos looked like."""
    model = project.current_model()
    if model is None or model.only_proposes or not model.trained_on:
        return set()
    others = {video.id for video in project.videos()} - model.trained_on.keys()
    seen = training_appearances(project, model, report) if others else {}
    if len(seen) < len(model.trained_on):
        return set()
    known = np.concatenate(list(seen.values()))
    found = _appearances(project, others, report)
    return {id_ for id_, own in found.items() if appearance.distance(np.array(own), known) > _UNLIKE}


def training_appearances(
    project: Project, model: ModelCard, report: Callable[[str], None] = lambda _: None
) -> Appearances:
    return _appearances(project, model.trained_on, report)


def remember_appearances(project: Project, more: Mapping[str, list[list[float]]]) -> None:
    """They outlast their videos, and come with a model from another project."""
    with suppress(TleapError):  # a project that cannot be written to works them out each time
        project.set_state(_STATE, msgspec.json.encode(_stored(project) | dict(more)).decode())


def _stored(project: Project) -> Appearances:
    return msgspec.json.decode(project.state(_STATE) or "{}", type=Appearances)


def _appearances(project: Project, ids: Collection[str], report: Callable[[str], None]) -> Appearances:
    """Of those that are remembered or can be read."""
    known, new = _stored(project), Appearances()
    wanted = project.found_media(video for video in project.videos() if video.id in ids and video.id not in known)
    for number, (id_, media) in enumerate(wanted.items(), 1):
        report(f"Comparing the videos with what the model knows ({number} of {len(wanted)})")
        with suppress(TleapError):  # opening the video says what is wrong with it
            new[id_] = appearance.appearances(media).round(3).tolist()
    if new:
        remember_appearances(project, new)
    return {id_: own for id_, own in (known | new).items() if id_ in ids}
