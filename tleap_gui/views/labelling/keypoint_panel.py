"""The keypoints of the animal being worked on, and which of them training will use."""

from collections.abc import Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QIcon
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from core.pose.colours import LOW_CONFIDENCE, keypoint_colours
from core.pose.splits import Split
from tleap_gui import theme
from tleap_gui.state.editor import PointIndex
from tleap_gui.state.studio import Studio
from tleap_gui.views.labelling.guide_panel import GuidePanel
from tleap_gui.views.labelling.pace import follow_editor
from tleap_gui.views.labelling.point_text import point_confidence, point_status
from tleap_gui.widgets import column, label, table, tip

_TRAINING = "Training"


class KeypointPanel(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._editor = studio.session, studio.editor
        self._shown: dict[int, tuple[str, bool]] = {}
        """By row, the colour of its state and whether it is ticked."""
        self.table = table(["Keypoint", "State", _TRAINING])
        self.table.headerItem().setToolTip(2, "A tick means that training can learn from this point.")
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table.setIconSize(QSize(14, 14))
        for position, text in ((1, "Predicted 100%"), (2, _TRAINING)):  # fitting to the text would jitter in play
            self.table.header().setSectionResizeMode(position, QHeaderView.ResizeMode.Fixed)
            self.table.setColumnWidth(position, self.fontMetrics().horizontalAdvance(text) + 12)
        self.summary = label(wrap=True)
        self.summary.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.guide = GuidePanel(studio, actions)
        self.table.setMinimumHeight(6 * self.fontMetrics().lineSpacing())
        self.setLayout(column((self.guide, 2), (self.table, 3), self.summary))
        self.guide.picture.clicked.connect(self._choose)
        studio.guide.changed.connect(self._update)
        theme.signals.changed.connect(self._fill)
        self.table.itemClicked.connect(lambda item: self._choose(self.table.indexOfTopLevelItem(item)))
        self._session.project_changed.connect(self._fill)
        follow_editor(self, studio, self._update)

    def _choose(self, point: int) -> None:
        self._editor.select(PointIndex(self._editor.animal, point), to_place=True)

    def _fill(self) -> None:
        self.table.clear()
        self._shown = {}
        if skeleton := self._session.skeleton:
            for name, colour in zip(skeleton.titles, keypoint_colours(skeleton, theme.ui.muted), strict=True):
                item = QTreeWidgetItem(self.table, [name])
                item.setSizeHint(0, QSize(0, self.fontMetrics().height() + 4))
                item.setIcon(0, theme.icon("labels", colour))
                item.setToolTip(0, tip(f"{name}\nClick here, then on the picture, to place it."))
        self._update()

    def _update(self) -> None:
        editor, pose = self._editor, self._editor.pose
        if self.table.topLevelItemCount() != len(pose.state):
            return  # the skeleton has just changed, and `_fill` follows
        stored = editor.frame.label(editor.animal) or pose
        trains = (stored.trained | stored.known_absent & stored.trained.any()) & (editor.split == Split.TRAIN)
        current = editor.selected if editor.to_place is None else editor.to_place
        for point in range(len(trains)):
            item, spot = self.table.topLevelItem(point), PointIndex(editor.animal, point)
            assert item is not None
            confidence = point_confidence(editor, spot)
            unsure = confidence is not None and confidence < LOW_CONFIDENCE
            colour = theme.ui.text if pose.labelled[point] else theme.ui.unsure if unsure else theme.ui.muted
            item.setText(1, point_status(editor, spot))
            if (colour, tick := bool(trains[point])) != self._shown.get(
                point
            ):  # Qt takes any icon for a change, and measures the row again
                self._shown[point] = colour, tick
                item.setForeground(1, QColor(colour))
                item.setIcon(2, theme.icon("accept", theme.ui.sure) if tick else QIcon())
            item.setSelected(point == current)
        self.guide.show_point(editor.hovered.point if current is None and editor.hovered else current, pose.labelled)
        if current is not None and (item := self.table.topLevelItem(current)):
            self.table.scrollToItem(item)
        self.summary.setText(self._summary(int(trains.sum()), len(trains)))

    def _summary(self, trained: int, total: int) -> str:
        editor = self._editor
        if not total:
            return "This project has no keypoints yet. Choose some above the video, or import labels."
        if (video := self._session.video) and video.trajectory_only:
            return "Without their video, these points are only for viewing and analysis."
        if editor.away:
            return "The selected animal has no pose in this frame. If it is in view, add it."
        if editor.split != Split.TRAIN:
            return "This frame is held out, so none of its points will be trained on."
        sure = self._session.sure_to_train
        use = "will be trained on" if sure else "can be trained on"
        unless = "" if sure else ", unless this frame is held out for scoring"
        if editor.empty:
            return f"This frame {use} as an example without an animal{unless}."
        text = f"{trained} of {total} points {use}"
        if trained and unless:
            return f"{text}{unless}."
        more = editor.predicted(editor.animal) and not editor.pose.labelled.all()
        return f"{text}. Drag or accept a prediction to add it." if more else f"{text}."
