"""The figure that shows where each keypoint goes, and which way it faces."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from core.pose.arrays import Floats
from core.pose.figures import Figure, Stance, drawn_figure, plain_figure, posed_figure
from core.pose.geometry import has_position
from core.pose.skeleton import Skeleton
from core.review.example import Example, find_example, shown_points
from tleap_gui.state.editor import Editor
from tleap_gui.state.session import Session


class Guide(QObject):
    changed = Signal()

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._skeleton: Skeleton | None = None
        self._drawn: Figure | None = None
        self._own: Figure | None = None
        self._plain: Figure | None = None
        self.example: Example | None = None
        self._stances: dict[Figure, Stance] = {}
        """Each figure stays as it last stood while a pose tells nothing, as on a frame without points."""
        session.project_changed.connect(self._project_changed)
        session.frame_changed.connect(self._frame_changed)

    @property
    def example_xy(self) -> Floats | None:
        """The first finished pose, or else the pose on screen."""
        return self.example.xy if self.example else self._editor.pose.xy if self._editor.poses else None

    def figure(self, point: int | None) -> Figure | None:
        """The preset's drawing, unless only the project's own pose shows this keypoint."""
        figures = [figure for figure in (self._drawn, self._own, self._plain) if figure]
        showing = (figure for figure in figures[:-1] if point is not None and has_position(figure.xy)[point])
        return next(showing, figures[0] if figures else None)

    def stance(self, figure: Figure) -> tuple[Stance, bool]:
        """As the selected animal stands, and whether its points tell so."""
        xy = self._editor.pose.xy
        if self._skeleton and len(xy) == len(figure.xy) and (stance := figure.stance_of(self._skeleton, xy)):
            self._stances[figure] = stance
            return stance, True
        return self._stances.get(figure, Stance()), False

    def turn_round(self) -> None:
        """For an animal with too few points to tell its direction."""
        for figure in filter(None, (self._drawn, self._own)):
            mirrored, degrees = self._stances.get(figure, Stance())
            side = figure.view == "side"
            self._stances[figure] = Stance(not mirrored) if side else Stance(degrees=(degrees + 90) % 360)
        self.changed.emit()

    def _project_changed(self) -> None:
        if (skeleton := self._session.skeleton) != self._skeleton:
            self._skeleton, self.example, self._own, self._stances = skeleton, None, None, {}
            self._drawn, self._plain = (drawn_figure(skeleton), plain_figure(skeleton)) if skeleton else (None, None)
            self.changed.emit()
        self._search(self.example.key if self.example else None)

    def _frame_changed(self, frame: int) -> None:
        session, example = self._session, self.example
        if session.video and self._wanted:
            key, shown = (session.video.id, frame), has_position(example.xy).sum() if example else 0
            poses = session.project.frame_labels(*key).poses
            if (example and example.key == key) or any(shown_points(pose) > shown for pose in poses):
                self._search(key)

    @property
    def _wanted(self) -> bool:
        return self._skeleton is not None and not (self._drawn and has_position(self._drawn.xy).all())

    def _search(self, first: tuple[str, int] | None) -> None:
        if self._wanted:
            self._session.slow_tasks.run(partial(find_example, first=first), partial(self._found, self._skeleton))

    def _found(self, skeleton: Skeleton | None, example: Example | None) -> None:
        if skeleton and skeleton == self._skeleton and (example is None or len(example.xy) == len(skeleton)):
            self.example, self._own = example, example and posed_figure(skeleton, example.xy, example.photo)
            self.changed.emit()
