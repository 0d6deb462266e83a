"""The Video tab: the canvas with everything around it."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from core.pose.splits import Split
from tleap_gui.state.studio import Studio
from tleap_gui.views.labelling.adjustments_menu import AdjustmentsMenu
from tleap_gui.views.labelling.animal_panel import AnimalPanel
from tleap_gui.views.labelling.canvas import Canvas
from tleap_gui.views.labelling.canvas_notes import NoteLine
from tleap_gui.views.labelling.keypoint_panel import KeypointPanel
from tleap_gui.views.labelling.legend import Legend
from tleap_gui.views.labelling.timeline import Timeline
from tleap_gui.views.labelling.transport import Transport
from tleap_gui.views.occlusion.bar_panel import BarPanel
from tleap_gui.views.training.next_step import NextStep
from tleap_gui.widgets import button, column, label, menu_button, menu_of, panel, row, squeezable, tip, tool_button

_HELD_OUT = {
    Split.TEST: ("Test frame: never trained on", "Labels here score the models, so no model may learn from them."),
    Split.VALIDATION: ("Validation frame: never trained on", "Labels here pick the best model during training."),
    Split.GAP: ("Held out: never trained on", "This frame is too like the test or validation frames beside it."),
}
_TITLE_LETTERS = 36
_SHOWN = "show_predictions names trails ghosts heat"
_ON_RIGHT_CLICK = (
    "occluded absent remove_point exchange_point exchange_limb - copy accept remove_pose empty - "
    "add_animal remove_animal swap assign rename"
)


class VideoPage(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._studio = studio
        self.canvas, self.timeline = Canvas(studio, actions), Timeline(studio)
        self.canvas.addActions(menu_of(self, actions, _ON_RIGHT_CLICK).actions())
        self.keypoints, self.bar_panel, self._side = KeypointPanel(studio, actions), BarPanel(studio), QStackedWidget()
        self.animals = AnimalPanel(studio, actions)
        self._side.addWidget(panel(column(self.animals, (self.keypoints, 1))))
        self._side.addWidget(self.bar_panel)
        self._side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 40)
        self.title, self.notes = label(role="heading"), NoteLine(studio, actions)
        self.title.setMinimumWidth(1)
        self.held_out = label(role="warning")
        self.move_button = button("Use this video for training", self._move_to_training, "small")
        header = panel(row(self.title, (self.notes, 1), self.held_out, self.move_button))
        header.setFixedHeight(self.move_button.sizeHint().height() + 2)

        self.entry_text = squeezable(label(role="warning"))
        steps = (tool_button(actions[name], with_text=True) for name in ("previous_entry", "next_entry"))
        self._entry = panel(row((self.entry_text, 1), *steps, button("Stop reviewing", studio.review.leave, "small")))
        self._entry.hide()

        self.adjustments = AdjustmentsMenu(self, studio.display)
        tools = row(
            (Legend(studio.bars), 1),
            tool_button(actions["bars"], with_text=True),
            menu_button("eye", "What to show on the picture", menu_of(self, actions, _SHOWN)),
            menu_button("light", "Brightness, contrast and gamma", self.adjustments),
            *(tool_button(actions[name]) for name in ("follow", "fit", "traces")),
        )
        tools.setSpacing(0)
        self.transport = Transport(studio, actions)
        middle = column(self._entry, (self.canvas, 1), tools, self.timeline, self.transport)
        middle.setSpacing(2)
        self.setLayout(column(NextStep(studio, actions), header, (row((middle, 1), self._side), 1), margin=4))
        studio.bars.changed.connect(lambda: self._side.setCurrentIndex(studio.bars.active))
        studio.editor.changed.connect(self._update_header)
        studio.review.changed.connect(self._update_entry)
        studio.player.shown.connect(self._update_entry)

    def _move_to_training(self) -> None:
        session = self._studio.session
        if session.video:
            session.assign([session.video.id], Split.TRAIN)

    def _update_header(self) -> None:
        session, picture, split = self._studio.session, self._studio.player.picture, self._studio.editor.split
        title = session.titles.get(session.video.id, "") if session.video else ""
        if picture and picture.media.info.images:
            title += f" / {picture.media.info.images[picture.frame]}"
        metrics, (held_out, why) = self.title.fontMetrics(), _HELD_OUT.get(split, ("", ""))
        room = _TITLE_LETTERS * metrics.averageCharWidth()
        self.title.setText(metrics.elidedText(title, Qt.TextElideMode.ElideMiddle, room))
        self.title.setToolTip(tip(title))
        self.held_out.setText(held_out)
        self.held_out.setToolTip(why)
        self.move_button.setVisible(split != Split.TRAIN)

    def _update_entry(self) -> None:
        review = self._studio.review
        self._entry.setVisible(review.position is not None)
        if review.position is not None:
            entry = review.entries[review.position]
            where = "" if review.here == review.position else f" (frame {entry.frame:,})"
            self.entry_text.setText(f"{review.position + 1} of {len(review.entries)}{where}: {entry.reason}")
