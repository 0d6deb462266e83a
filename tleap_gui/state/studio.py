"""All the state of one open project, wired together."""

from pathlib import Path

from PySide6.QtCore import QTimer

from tleap_gui.state.advice import AdviceState
from tleap_gui.state.analysis import Analysis
from tleap_gui.state.bars import BarEditor
from tleap_gui.state.display import DisplayOptions
from tleap_gui.state.editor import Editor
from tleap_gui.state.familiarity import Familiarity
from tleap_gui.state.guide import Guide
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.lameness import Lameness
from tleap_gui.state.linking import LinkRequests
from tleap_gui.state.live import LivePrediction
from tleap_gui.state.monitor import ProjectMonitor
from tleap_gui.state.occlusion import OcclusionScores
from tleap_gui.state.overview import TimelineData
from tleap_gui.state.player import Player
from tleap_gui.state.prediction_cache import PredictionCache
from tleap_gui.state.proofreading import Proofreading
from tleap_gui.state.repairs import Repairs
from tleap_gui.state.results import ModelScores
from tleap_gui.state.review import ReviewState
from tleap_gui.state.session import Session
from tleap_gui.state.starter import StarterState
from tleap_gui.state.view_state import ViewState, load_view_state, save_view_state

_DEBOUNCE_MS = 3000


class Studio:
    """Holds the state objects. Create the views first, then call `resume` to load the project into them."""

    def __init__(self, folder: Path) -> None:
        self.session = Session(folder)
        self._view_state = load_view_state(self.session.project)
        self.tab = self._view_state.tab
        self.display = DisplayOptions()
        self.player = Player(self.session)
        self.predicted = PredictionCache(self.session)
        self.overview = TimelineData(self.session, self.predicted)
        self.editor = Editor(self.session, self.player, self.predicted)
        self.guide = Guide(self.session, self.editor)
        self.repairs = Repairs(self.session, self.player, self.editor)
        self.jobs = Jobs(self.session, self.player, self.predicted)
        self.proofreading = Proofreading(self.session, self.player, self.editor, self.predicted, self.overview)
        self.linking = LinkRequests(self.session, self.jobs)
        self.results = ModelScores(self.session, self.jobs)
        self.review = ReviewState(self.session, self.player, self.editor)
        self.advice = AdviceState(self.session, self.jobs, self.review)
        self.occlusion = OcclusionScores(self.session, self.jobs, self.results)
        self.analysis = Analysis(self.session, self.player, self.predicted, self.jobs)
        self.lameness = Lameness(self.session, self.predicted, self.jobs)
        self.bars = BarEditor(self.session, self.player, self.editor)
        self.live = LivePrediction(self.session, self.player, self.predicted, self.bars, self.display, self.review)
        self.starter = StarterState(self.session, self.player, self.jobs, self.live, self.review)
        self.familiarity = Familiarity(self.session)
        self.monitor = ProjectMonitor(self.session)
        self._timer = QTimer(singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._save_view_state)
        self.player.shown.connect(self._timer.start)
        self.predicted.loaded.connect(self._seek_first_pose)
        self.predicted.relinked.connect(self.session.reload)  # the measures are by track
        self.jobs.job_finished.connect(self.predicted.refresh)
        self.results.changed.connect(self.advice.outdate)
        self.analysis.settings_changed.connect(self.lameness.invalidate)
        self.monitor.linking_seen.connect(self.predicted.note_linking)

    def resume(self) -> None:
        view = self._view_state
        self.display.on = set(view.display)
        self.display.set_adjustments(view.adjustments)
        self.session.reload(view.video)
        if self.session.video and self.session.video.id == view.video:
            self.player.seek(view.frame)

    def delete(self) -> None:
        if self.bars.active:
            self.bars.delete()
        elif self.editor.editable:
            self.editor.remove_point()

    def escape(self) -> None:
        """Leave bar mode, or else deselect the keypoint and the range."""
        if not self.bars.active:
            self.player.deselect()
        self.bars.set_active(False)

    def close(self) -> None:
        self.lameness.closing.emit()
        self._timer.stop()
        self._save_view_state()
        self.results.watch(False)
        for part in (
            self.player,
            self.jobs,
            self.live,
            self.analysis,
            self.lameness,
            self.starter,
            self.familiarity,
            self.advice,
            self.review,
            self.monitor,
            self.session,
        ):
            part.close()

    def _seek_first_pose(self) -> None:
        """Open a trajectory without a video at its first pose, since the frames before it are blank."""
        video, found = self.session.video, self.predicted.first_found
        if video and video.trajectory_only and self.player.target == 0 and found:
            self.player.seek(found)

    def _save_view_state(self) -> None:
        if (video := self.session.video) and not self.session.writing:
            view = ViewState(
                video.id, self.player.target, self.tab, frozenset(self.display.on - {"heat"}), self.display.adjustments
            )
            save_view_state(self.session.project, view)
