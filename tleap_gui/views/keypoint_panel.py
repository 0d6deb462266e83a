"""The keypoints of the animal being worked on, and which of them training will use."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from core.pose.splits import Split
from tleap_gui import theme
from tleap_gui.state.editor import Spot
from tleap_gui.state.studio import Studio
from tleap_gui.views.point_text import point_confidence, point_status
from tleap_gui.widgets import column, label, table, tip


class KeypointPanel(QWidget):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._session, self._editor = studio.session, studio.editor
        self.table = table(["Keypoint", "State", "Trains"])
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.table.setIconSize(QSize(14, 14))
        for position, text in ((1, "Predicted 100%"), (2, "Trains")):  # fitting to the text would jitter in play
            self.table.header().setSectionResizeMode(position, QHeaderView.ResizeMode.Fixed)
            self.table.setColumnWidth(position, self.fontMetrics().horizontalAdvance(text) + 12)
        self.summary = label(wrap=True)
        self.summary.setFixedHeight(3 * self.fontMetrics().lineSpacing() + 4)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(column((self.table, 1), self.summary))
        self.table.itemClicked.connect(self._clicked)
        self._session.project_changed.connect(self._fill)
        self._editor.changed.connect(self._update)

    def _clicked(self, item: QTreeWidgetItem) -> None:
        self._editor.select(Spot(self._editor.animal, self.table.indexOfTopLevelItem(item)), to_place=True)

    def _fill(self) -> None:
        self.table.clear()
        if skeleton := self._session.skeleton:
            for name, colour in zip(skeleton.names, theme.keypoint_colours(skeleton), strict=True):
                item = QTreeWidgetItem(self.table, [name])
                item.setIcon(0, theme.icon("labels", colour))
                item.setToolTip(0, tip(f"{name}\nClick here, then on the picture, to place it."))
        self._update()

    def _update(self) -> None:
        editor, pose = self._editor, self._editor.pose
        if self.table.topLevelItemCount() != len(pose.state):
            return  # the skeleton has just changed, and `_fill` follows
        trains = (pose.trained | pose.known_absent & pose.trained.any()) & (editor.split == Split.TRAIN)
        current = editor.selected if editor.to_place is None else editor.to_place
        for point in range(len(trains)):
            item, spot = self.table.topLevelItem(point), Spot(editor.animal, point)
            assert item is not None
            confidence = point_confidence(editor, spot)
            unsure = confidence is not None and confidence < theme.LOW_CONFIDENCE
            item.setText(1, point_status(editor, spot))
            item.setForeground(
                1, QColor(theme.TEXT if pose.labelled[point] else theme.UNSURE if unsure else theme.MUTED)
            )
            item.setIcon(2, theme.icon("accept", theme.SURE) if trains[point] else QIcon())
            item.setSelected(point == current)
        self.summary.setText(self._summary(int(trains.sum()), len(trains)))

    def _summary(self, trained: int, total: int) -> str:
        editor = self._editor
        if not total:
            return "This project has no keypoints yet. Import a CVAT export to bring them in."
        if editor.split != Split.TRAIN:
            return "This frame is held out, so none of its points will be trained on."
        if editor.labels.empty:
            return "This frame will be trained on as an example without an animal."
        text = f"{trained} of {total} points will be trained on."
        if editor.animal == editor.predicted_animal and not editor.pose.labelled.all():
            text += " Predictions are not, until you drag them or press Enter."
        return text
