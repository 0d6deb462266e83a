"""All the state of one open project, wired together."""

from pathlib import Path

from tleap_gui.state.bars import Bars
from tleap_gui.state.editor import Editor
from tleap_gui.state.jobs import Jobs
from tleap_gui.state.live import LivePrediction
from tleap_gui.state.occlusion import Occlusion
from tleap_gui.state.player import Player
from tleap_gui.state.predicted import Predicted
from tleap_gui.state.results import Results
from tleap_gui.state.session import Session


class Studio:
    """Make the views, then call `session.reload`."""

    def __init__(self, folder: Path) -> None:
        self.session = Session(folder)
        self.player = Player(self.session)
        self.predicted = Predicted(self.session)
        self.editor = Editor(self.session, self.player, self.predicted)
        self.jobs = Jobs(self.session, self.predicted)
        self.results = Results(self.session, self.jobs)
        self.occlusion = Occlusion(self.session, self.jobs, self.results)
        self.bars = Bars(self.session, self.player, self.editor)
        self._live = LivePrediction(self.session, self.player, self.predicted, self.bars)

    def close(self) -> None:
        self.results.watch(False)
        for part in (self.player, self.jobs, self._live, self.session):
            part.close()
