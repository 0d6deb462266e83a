"""One cow: her video, the signs in it, her other passes, and the score that the user gives her."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QRegularExpression, Qt
from PySide6.QtGui import QAction, QRegularExpressionValidator
from PySide6.QtWidgets import QLineEdit, QListWidgetItem, QTreeWidgetItem, QWidget

from core.analysis.groups import SUBJECT
from core.analysis.lameness import wording
from core.analysis.lameness.results import Cow, ScreenedPass, Screening
from core.pose.geometry import bounds
from tleap_gui.state.studio import Studio
from tleap_gui.views.analysis.scene_view import SceneView
from tleap_gui.views.common.two_lines import BADGE, DETAIL, TwoLineList
from tleap_gui.views.labelling.transport import Transport
from tleap_gui.widgets import column, label, row, table, tip

_LISTED = 3
"""So many signs, and so many passes, are in view."""


class CowPanel(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._studio, self._lameness = studio, studio.lameness
        self._listed: list[ScreenedPass] = []
        """The newest first."""
        self.shown: ScreenedPass | None = None
        self.view, self.signs = SceneView(studio), TwoLineList()
        self.passes = table(["Video", "Date", "Result", "Your score"])
        self.passes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.name, self.score = QLineEdit(placeholderText="Name or number"), QLineEdit(placeholderText="None")
        self.score.setValidator(QRegularExpressionValidator(QRegularExpression(r"([0-9]{1,3}([.,][0-9]{0,2})?)?")))
        line = self.fontMetrics().height()
        self.score.setFixedWidth(4 * line)
        self.signs.setFixedHeight(_LISTED * (2 * line + 14) + 4)
        self.passes.setFixedHeight((_LISTED + 1) * (line + 7) + 4)
        tags = row(label("Animal"), (self.name, 1), label("Your score"), self.score)
        transport = Transport(studio, actions, editing=False)
        self.setLayout(column((self.view, 1), transport, self.signs, self.passes, tags))
        self.signs.itemClicked.connect(lambda item: self.play(self.signs.row(item)))
        self.passes.itemClicked.connect(lambda item: self._open(self._listed[self.passes.indexOfTopLevelItem(item)]))
        studio.analysis.changed.connect(self._zoom)
        studio.lameness.closing.connect(self._store_typed)
        self.name.editingFinished.connect(self._store_typed)
        self.score.editingFinished.connect(self._store_typed)

    def fill(self, screening: Screening, cow: Cow, shown: ScreenedPass) -> None:
        if self.shown and self.shown.video.id != shown.video.id:
            self._store_typed()
        self._listed, self.shown = list(reversed(cow.passes)), shown
        self.setEnabled(True)
        self.passes.clear()
        self.passes.headerItem().setText(2, "Probability" if screening.trained else "How unusual")
        self.passes.setColumnHidden(1, not any(own.date for own in self._listed))
        for own in self._listed:
            score = "" if own.score is None else f"{own.score:g}"
            cells = [own.title, str(own.date or ""), wording.value_text(screening, own.value), score]
            QTreeWidgetItem(self.passes, cells).setToolTip(0, tip(f"{own.title}\n{own.problem}".strip()))
        self._describe(self.shown)

    def _open(self, own: ScreenedPass) -> None:
        self._store_typed()
        self.shown = own
        self._describe(own)
        self.play(0)

    def _describe(self, own: ScreenedPass) -> None:
        self.passes.setCurrentIndex(self.passes.model().index(self._listed.index(own), 0))
        self.signs.clear()
        self.signs.set_empty_text(
            f"{wording.NOT_MEASURED}, so the animal may be lame or sound. {own.problem}"
            if own.problem
            else wording.NO_SIGNS
        )
        for reason in own.reasons:
            item = QListWidgetItem(reason.title, self.signs)
            item.setData(DETAIL, reason.detail[:1].upper() + reason.detail[1:])
            item.setData(BADGE, "Play this stride")
            item.setToolTip(tip(reason.text))
        score = own.video.tags.get(self._lameness.score_tag, "")
        for field, text in ((self.name, own.subject), (self.score, score)):
            if not field.isModified():
                field.setText(text)

    def play(self, number: int, loop: bool = True) -> None:
        """Loop the stride that shows this sign, or else go to the pass."""
        if own := self.shown:
            player = self._studio.player
            player.pause()
            self._studio.session.open_video(own.video.id)
            self._studio.analysis.choose_animal(own.label)
            self._studio.analysis.show(own.reasons[number].frames if own.reasons else own.frames)
            self.signs.setCurrentRow(number)
            if loop and own.reasons and player.selection:
                player.toggle_loop()

    def _zoom(self) -> None:
        """On the animal in the selected stride, once her cleaned points have come."""
        detail, frames = self._studio.analysis.detail, self._studio.player.selection
        if self.isVisible() and frames and detail and (track := detail.track):
            self.view.zoom_to(bounds(track.raw.at(track.xy, np.array(frames)).reshape(-1, 2)))

    def _store_typed(self) -> None:
        """Also before another video is shown, since a click on these lists does not take the focus from a field."""
        typed = {
            self.name: (SUBJECT, self.name.text().strip()),
            self.score: (self._lameness.score_tag, self.score.text().replace(",", ".").rstrip(".")),
        }
        for field, (tag, value) in typed.items():
            if field.isModified() and self.shown:
                field.setModified(False)
                self._lameness.set_tag(self.shown.video, tag, value)
