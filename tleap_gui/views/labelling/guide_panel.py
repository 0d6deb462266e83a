"""Where the keypoint goes: its place on a figure of the animal, and a line of anatomy."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from core.pose.arrays import Mask
from core.pose.figures import Figure
from core.pose.geometry import has_position
from core.pose.skeleton import Skeleton
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.skeleton_picture import SkeletonPicture
from tleap_gui.views.labelling.legend import SideLegend
from tleap_gui.widgets import column, label, row, squeezable, tip, tool_button

_TALLEST = 164


class GuidePanel(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._guide = studio.session, studio.guide
        self.picture, self.sides = SkeletonPicture(), SideLegend()
        self.picture.setMaximumHeight(_TALLEST)
        self._turn = tool_button(actions["turn_guide"], with_text=True)
        self._turn.setFixedHeight(self.sides.height())
        self.text = squeezable(label(wrap=True))
        self.text.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(lines := column((self.picture, 1), row((self.sides, 1), self._turn), self.text))
        lines.setSpacing(0)

    def show_point(self, point: int | None, labelled: Mask) -> None:
        skeleton, figure = self._session.skeleton, self._guide.figure(point)
        if not (skeleton and figure and len(figure.xy) == len(skeleton)):
            self.hide()
            return
        stance, known = self._guide.stance(figure)
        near = figure.near_side(stance)
        self.picture.show_figure(skeleton, figure, stance)
        self.picture.setVisible(bool(figure.svg or self._guide.example))
        self.picture.show_state(labelled, point)
        self.sides.show_sides(bool(skeleton.pairs), near)
        self._turn.setVisible(figure.view is not None and not known)
        self.text.setText(line := self._line(skeleton, figure, point, near, known))
        self.text.setToolTip(tip(line))
        self.show()

    def _line(self, skeleton: Skeleton, figure: Figure, point: int | None, near: str | None, known: bool) -> str:
        example, shown = self._guide.example, point is not None and has_position(figure.xy)[point]
        if not (example or (figure.svg and (shown or point is None))):
            return "Once you have finished a pose, it is shown here as your guide."
        if point is None:
            return "Choose a keypoint to see where it goes."
        sides = (("left", "right")[pair.index(point)] for pair in skeleton.columns(skeleton.pairs) if point in pair)
        side = next(sides, None)
        title = skeleton.titles[point].replace("_", " ")
        title = title[:1].upper() + title[1:]
        if side and near:
            title += f", {'near' if side == near else 'far'} side{'' if known else f' if facing {near}'}"
        if not shown:
            return f"{title}. No finished pose shows it yet."
        if figure.svg or not example:
            return f"{title}. {figure.anatomy[point]}"
        video, frame = example.key
        return f"{title}. As labelled in {self._session.titles.get(video, 'a removed video')}, frame {frame:,}."
