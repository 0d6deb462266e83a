"""The Video tab: the canvas with everything around it."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from core.pose.splits import Split
from tleap_gui.state.editor import Spot
from tleap_gui.state.studio import Studio
from tleap_gui.views.bar_panel import BarPanel
from tleap_gui.views.canvas import Canvas
from tleap_gui.views.keypoint_panel import KeypointPanel
from tleap_gui.views.legend import Legend
from tleap_gui.views.timeline import Timeline
from tleap_gui.views.transport import Transport, tool_button
from tleap_gui.widgets import button, column, label, panel, row, squeezable

_HELD_OUT = {
    Split.TEST: "Test frame: labels here score models and never train them.",
    Split.VALIDATION: "Validation frame: labels here pick the best model and never train it.",
    Split.GAP: "Too like the held-out frames: labels here never train.",
}


class VideoPage(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._studio = studio
        self.canvas, self.timeline, self.keypoints = Canvas(studio), Timeline(studio), KeypointPanel(studio)
        self.bar_panel, self._side = BarPanel(studio), QStackedWidget()
        self._side.addWidget(self.keypoints)
        self._side.addWidget(self.bar_panel)
        studio.bars.changed.connect(lambda: self._side.setCurrentIndex(studio.bars.active))
        self._side.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 40)
        self.title = squeezable(label(role="heading"))
        self.held_out = label(role="warning")
        self.move_button = button("Move video to training", self._move_to_training, "small")
        header = panel(row((self.title, 1), self.held_out, self.move_button))
        header.setFixedHeight(self.move_button.sizeHint().height() + 4)

        self.tour_text = squeezable(label(role="warning"))
        steps = (tool_button(actions[name], with_text=True) for name in ("previous_worst", "next_worst"))
        self._tour = panel(row((self.tour_text, 1), *steps, button("Done", studio.results.end_tour, "small")))
        self._tour.hide()

        under = row(
            (Legend(studio.bars), 1),
            tool_button(actions["bars"], with_text=True),
            tool_button(actions["show_predictions"], with_text=True),
            tool_button(actions["fit"]),
        )
        self.transport = Transport(studio, actions)
        middle = column((self.canvas, 1), under, self.timeline, self.transport)
        middle.setSpacing(2)
        self.setLayout(column(header, self._tour, (row((middle, 1), self._side), 1), margin=4))
        for action in (
            actions[name] for name in ("occluded", "absent", "remove_point", "remove_pose", "accept", "empty")
        ):
            self.canvas.addAction(action)
        studio.editor.changed.connect(self._update_header)
        studio.results.tour_changed.connect(self._update_tour)
        studio.results.tour_changed.connect(self._point_at_worst)
        studio.player.shown.connect(self._point_at_worst)

    def _move_to_training(self) -> None:
        session = self._studio.session
        if session.video:
            session.assign([session.video.id], Split.TRAIN)

    def _update_header(self) -> None:
        session, picture, split = self._studio.session, self._studio.player.picture, self._studio.editor.split
        title = session.titles.get(session.video.id, "") if session.video else ""
        if picture and picture.media.info.images:
            title += f" / {picture.media.info.images[picture.frame]}"
        self.title.setText(title)
        self.held_out.setText(_HELD_OUT.get(split, ""))
        self.move_button.setVisible(split != Split.TRAIN)

    def _update_tour(self) -> None:
        tour, skeleton = self._studio.results.tour, self._studio.session.skeleton
        self._tour.setVisible(tour is not None)
        if tour and skeleton:
            error = tour.stops[tour.position][1]
            miss = "no prediction" if error == float("inf") else f"off by {error:.2f} reference lengths"
            name = skeleton.names[tour.keypoint]
            self.tour_text.setText(f"Worst frames for {name}: {tour.position + 1} of {len(tour.stops)}, {miss}")

    def _point_at_worst(self) -> None:
        studio, tour, picture = self._studio, self._studio.results.tour, self._studio.player.picture
        video = studio.session.video
        if tour and picture and video and tour.stops[tour.position][0] == (video.id, picture.frame):
            studio.editor.select(Spot(studio.editor.animal, tour.keypoint))
