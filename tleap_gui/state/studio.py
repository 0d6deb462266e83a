"""All the state of one open project, wired together."""

from pathlib import Path

from PySide6.QtCore import QTimer

from tleap_gui.state.analysis import Analysis
from tleap_gui.state.bars import Bars
from tleap_gui.state.display import Display
from tleap_gui.state.editor import Editor
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.live import LivePrediction
from tleap_gui.state.occlusion import Occlusion
from tleap_gui.state.overview import Overview
from tleap_gui.state.place import Place, load_place, save_place
from tleap_gui.state.player import Player
from tleap_gui.state.predicted import Predicted
from tleap_gui.state.repairs import Repairs
from tleap_gui.state.results import Results
from tleap_gui.state.review import Review
from tleap_gui.state.session import Session
from tleap_gui.state.upkeep import Upkeep

_REST_MS = 3000


class Studio:
    """Make the views, then call `resume`."""

    def __init__(self, folder: Path) -> None:
        self.session = Session(folder)
        self._place = load_place(self.session.project)
        self.tab = self._place.tab
        self.display = Display()
        self.player = Player(self.session)
        self.predicted = Predicted(self.session)
        self.overview = Overview(self.session, self.predicted)
        self.editor = Editor(self.session, self.player, self.predicted)
        self.repairs = Repairs(self.session, self.player, self.editor)
        self.jobs = Jobs(self.session, self.predicted)
        self.results = Results(self.session, self.jobs)
        self.review = Review(self.session, self.player, self.editor)
        self.occlusion = Occlusion(self.session, self.jobs, self.results)
        self.analysis = Analysis(self.session, self.player, self.predicted)
        self.bars = Bars(self.session, self.player, self.editor)
        self.live = LivePrediction(self.session, self.player, self.predicted, self.bars, self.display)
        self.upkeep = Upkeep(self.session)
        self._timer = QTimer(singleShot=True, interval=_REST_MS)
        self._timer.timeout.connect(self._save_place)
        self.player.shown.connect(self._timer.start)
        self.predicted.loaded.connect(self._skip_lead_in)

    def resume(self) -> None:
        place = self._place
        self.display.on = set(place.display)
        self.display.set_tones(place.tones)
        self.session.reload(place.video)
        if self.session.video and self.session.video.id == place.video:
            self.player.seek(place.frame)

    def delete(self) -> None:
        if self.bars.active:
            self.bars.delete()
        elif self.editor.editable:
            self.editor.remove_point()

    def escape(self) -> None:
        """Leave the bars, or else let go of the keypoint and the range."""
        if not self.bars.active:
            self.player.deselect()
        self.bars.set_active(False)

    def close(self) -> None:
        self._timer.stop()
        self._save_place()
        self.results.watch(False)
        for part in (self.player, self.jobs, self.live, self.analysis, self.upkeep, self.session):
            part.close()

    def _skip_lead_in(self) -> None:
        """Before its first points, a trajectory without a video has nothing to show."""
        video, found = self.session.video, self.predicted.first_found
        if video and video.trajectory_only and self.player.target == 0 and found:
            self.player.seek(found)

    def _save_place(self) -> None:
        if (video := self.session.video) and not self.session.writing:
            place = Place(
                video.id, self.player.target, self.tab, frozenset(self.display.on - {"heat"}), self.display.tones
            )
            save_place(self.session.project, place)
