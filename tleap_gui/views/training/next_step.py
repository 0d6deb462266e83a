"""A line above the video that says what to do next, where its poses are the starter's or the video is unfamiliar."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from core.errors import counted
from core.pose.models import ModelCard
from core.pose.presets import QUADRUPED, load_skeleton
from core.pose.splits import Split
from tleap_gui.state import needs
from tleap_gui.state.frame_search import FIRST_FRAMES
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import button, label, row, squeezable, tip

_BUTTONS, _LINES = 3, 2


@dataclass(frozen=True)
class Advice:
    text: str
    choices: dict[str, Callable[[], object]] = field(default_factory=dict)
    topic: str = ""
    """Closing it hides all advice on this topic while the project stays open."""
    detail: str = ""


class NextStep(QFrame):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._studio, self._actions = studio, actions
        self._shown: Advice | None = None
        self._closed: set[str] = set()
        self.text = squeezable(label(wrap=True))
        self.text.setFixedHeight(_LINES * self.fontMetrics().lineSpacing() + 2)  # so that the picture never jumps
        self.buttons = [button("", partial(self._choose, number), "small") for number in range(_BUTTONS)]
        self.close_button = button("Hide", self._close, "small")
        self.setLayout(row((self.text, 1), *self.buttons, self.close_button, margin=5))
        session = studio.session
        for signal in (session.labels_changed, session.models_changed, session.video_opened, studio.live.busy_changed):
            signal.connect(self._update)
        for part in (studio.starter, studio.familiarity, studio.jobs, studio.review, studio.predicted):
            part.changed.connect(self._update)
        studio.player.shown.connect(lambda: self.setVisible(self._shown is not None))
        self.hide()

    def _choose(self, number: int) -> None:
        if self._shown:
            list(self._shown.choices.values())[number]()

    def _close(self) -> None:
        if self._shown:
            self._closed.add(self._shown.topic)
            self._update()

    def _update(self) -> None:
        self._shown = advice = next((own for own in self._advice() if own and own.topic not in self._closed), None)
        if advice:
            self.text.setText(advice.text)
            self.text.setToolTip(tip(f"{advice.text}\n{advice.detail}".strip()))
            titles = [*advice.choices, *[""] * _BUTTONS]
            for widget, title in zip(self.buttons, titles, strict=False):
                widget.setText(title)
                widget.setVisible(bool(title))
        # Appearing moves the picture, so it waits for the next frame while a point is being worked on.
        self.setVisible(advice is not None and (self.isVisible() or self._studio.editor.selected is None))

    def _advice(self) -> list[Advice | None]:
        """Most pressing first."""
        session = self._studio.session
        if session.model is None or session.model != session.shown_model:
            return [self._getting_the_starter(), self._first_model()]
        if session.model.only_proposes:
            return [self._proposals(session.model)]
        return [self._unfamiliar(), self._adapted() if session.model.is_starter else None]

    def _getting_the_starter(self) -> Advice | None:
        session, starter = self._studio.session, self._studio.starter
        if starter.fetching:
            return Advice(starter.fetching, topic="fetching")
        if not starter.wanted:
            return None
        if starter.problem:
            text = "The starter cannot be downloaded, so there are no proposals. You can label and train without it."
            return Advice(text, {"Try again": starter.try_again}, "problem", starter.problem)
        if session.skeleton is None:
            presets = {"Cow (for gait)": "cow", "Any four-legged animal": QUADRUPED, "Mouse from above": "mouse"}
            return Advice(
                "If you have labels, import them now. Otherwise choose the keypoints to label.",
                {title: partial(self._adopt, preset) for title, preset in presets.items()},
                "keypoints",
            )
        return None

    def _first_model(self) -> Advice | None:
        if self._studio.review.position is not None or not (need := needs.for_video(self._studio)):
            return None
        return Advice(need.text, {title: self._actions[own].trigger for title, own in need.commands.items()}, "first")

    def _adopt(self, preset: str) -> None:
        self._studio.session.set_skeleton(load_skeleton(preset))

    def _proposals(self, model: ModelCard) -> Advice:
        studio, labelled = self._studio, self._studio.session.labelled.total()
        advice = partial(Advice, topic="proposals")
        if studio.jobs.training:
            return advice("These are still the starter's proposals. It is learning from your labels.")
        if studio.review.searching:
            return advice(f"{studio.review.searching}…")
        if studio.live.busy and studio.predicted.at(studio.player.frame) is None:
            return advice("The starter is looking for the animal…")
        unknown = model.outputs_for(studio.session.skeleton.ids if studio.session.skeleton else ()).count(None)
        place = f" On a few frames, also place the {counted(unknown, 'keypoint')} that it lacks." if unknown else ""
        choices = {} if studio.review.position is not None else self._find_frames()
        text = f"The starter, a built-in model, proposes these points. Drag what is wrong, and press Enter.{place}"
        if labelled:
            choices |= {"Train on my labels": self._actions["train"].trigger}
        return advice(text, choices)

    def _adapted(self) -> Advice:
        studio = self._studio
        if studio.review.searching:
            return Advice(f"{studio.review.searching}…", topic="adapted")
        if studio.jobs.training:
            text = "These poses are by the starter, adapted to your labels. Work on while training goes on."
            return Advice(text, topic="adapted")
        return Advice(
            "These poses are by the starter, adapted to your labels. It is slow, so it predicts only what you look at.",
            self._find_frames() | {"Predict all videos": self._actions["predict"].trigger},
            "adapted",
        )

    def _unfamiliar(self) -> Advice | None:
        studio, video = self._studio, self._studio.session.video
        if video is None or video.id not in studio.familiarity.unfamiliar or studio.jobs.training:
            return None
        text = "This video is unlike anything that the model trained on. Check its poses, and correct a few."
        if studio.review.searching:
            return Advice(f"{studio.review.searching}…", topic="unfamiliar")
        offers = video.membership.holds(Split.TRAIN) and studio.review.position is None
        return Advice(text, self._find_frames([video.id]) if offers else {}, "unfamiliar")

    def _find_frames(self, only: list[str] | None = None) -> dict[str, Callable[[], object]]:
        return {f"Find {FIRST_FRAMES} frames to label": partial(self._studio.review.search, FIRST_FRAMES, only)}
