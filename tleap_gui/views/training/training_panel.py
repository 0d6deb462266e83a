"""The train button with its time limit, and what the worker is doing."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QWidget

from core.errors import counted
from core.jobs.messages import TrainProgress
from core.pose.colours import LEFT
from core.pose.models import TrainSettings
from tleap_gui import theme
from tleap_gui.state.studio import Studio
from tleap_gui.views.common.plots import StaticPlot
from tleap_gui.views.dialogs.train import TIME_LIMITS
from tleap_gui.views.help.opening import help_button
from tleap_gui.views.training.advice_box import AdviceBox
from tleap_gui.views.training.model_notice import ModelNotice
from tleap_gui.widgets import Chooser, button, column, label, panel, row, squeezable, tip, tool_button

_STAGES = {"adapting": "Adapting the starter.", "teaching": "Training a faster model."}


class TrainingPanel(QWidget):
    def __init__(self, studio: Studio, actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session, self._jobs = studio.session, studio.jobs
        self._history: list[TrainProgress] = []
        self.budget = Chooser(TIME_LIMITS)
        self.budget.setToolTip("Train until the model is good, or for no longer than this")
        self.train_button = button("", self.train, "primary")
        self.stop_button = button("Stop", self._jobs.stop, "small")
        self.status, self.device = squeezable(label(wrap=True)), squeezable(label(role="muted", wrap=True))
        self._warning = squeezable(label(role="warning", wrap=True))
        self.notice, self.advice = ModelNotice(studio), AdviceBox(studio, brief=True)
        self._bar = QProgressBar(maximum=1000, textVisible=False)

        self.loss_text, self.pck_text = squeezable(label(role="muted")), squeezable(label(role="muted"))
        losses, checks = StaticPlot(), StaticPlot()
        loss_plot, pck_plot = losses.plot, checks.plot
        for plot in (loss_plot, pck_plot):
            plot.setFixedHeight(54)
            plot.hideAxis("bottom")
            plot.getAxis("left").setWidth(36)
        loss_plot.getAxis("left").setTicks([[]])  # only its fall matters, and the line above gives the value
        pck_plot.setYRange(0, 100, padding=0.22)
        pck_plot.getAxis("left").setTicks([[(0, "0"), (100, "100")]])
        self._validation = self.pck_text, checks
        self._plots = loss_plot, pck_plot
        self._loss = loss_plot.plot(pen={"color": LEFT, "width": 1.5})
        self._pck = pck_plot.plot(
            pen=theme.ui.sure, symbol="o", symbolSize=5, symbolPen=None, symbolBrush=theme.ui.sure
        )
        charts = column(self.loss_text, losses, self.pck_text, checks)
        charts.setSpacing(2)
        self._charts = panel(charts)
        self._charts.hide()

        controls = row((self.train_button, 1), self.budget)
        activity = row((self.status, 1), self.stop_button, tool_button(actions["train_fresh"]), help_button(self))
        self.setLayout(
            column(self.advice, self.notice, controls, activity, self._bar, self._charts, self.device, self._warning)
        )
        self._jobs.changed.connect(self._update)
        self._jobs.training_began.connect(self._began)
        self._jobs.training_progressed.connect(self._add)
        self._session.models_changed.connect(self._update)
        self._session.labels_changed.connect(self._update)
        self._session.video_opened.connect(self._update)

    def train(self) -> None:
        """Train with the current model's network, or with the default one if there is no model yet."""
        network = self._session.model.retraining_settings if self._session.model else TrainSettings()
        self._jobs.train(replace(network, minutes=self.budget.value))

    def _began(self) -> None:
        self._history = []
        self._draw()

    def _add(self, progress: TrainProgress) -> None:
        if self._history and progress.seconds < self._history[-1].seconds:  # an experiment's next run
            self._history = []
        self._history.append(progress)
        self._draw()
        self._update()

    def _draw(self) -> None:
        history = self._history
        checks = [point for point in history if point.validation_pck is not None and isfinite(point.validation_pck)]
        losses = [point for point in history if isfinite(point.loss)]
        shown = losses[:: len(losses) // 300 + 1]
        self._loss.setData([point.seconds for point in shown], [point.loss for point in shown])
        self._pck.setData([point.seconds for point in checks], [point.validation_pck for point in checks])
        self.loss_text.setText("Training error (lower is better): " + (f"{losses[-1].loss:.2f}" if losses else "–"))
        self.pck_text.setText(
            "Correct on validation frames: " + (f"{checks[-1].validation_pck:.1f}%" if checks else "–")
        )
        for widget in self._validation:  # with few labels, none is held out
            widget.setVisible(bool(checks) or not self._jobs.stage)
        for plot in self._plots if history else ():
            plot.setXRange(history[0].seconds, history[-1].seconds + history[-1].seconds_left)

    def _update(self) -> None:
        jobs, model = self._jobs, self._session.predictors.own
        learning = jobs.running is not None and jobs.running.key[0] in ("train", "experiment")
        self.train_button.setText("Training…" if jobs.training else "Retrain on corrections" if model else "Train")
        self.train_button.setEnabled(not jobs.training and bool(self._session.labelled.total()))
        self.budget.setVisible(not jobs.training)
        self.stop_button.setVisible(jobs.busy)
        self.stop_button.setEnabled(not jobs.stopping)
        self.stop_button.setToolTip("Keeps the best model so far" if jobs.training else "Keeps what is finished")
        self._bar.setVisible(jobs.busy)
        self._charts.setVisible(bool(self._history) and learning)  # afterwards, there is one score
        self._bar.setValue(round(1000 * jobs.progress))
        self.status.setText(self._status())
        self.device.setText(jobs.device)
        self.device.setVisible(bool(jobs.device))
        self._warning.setText(f"{counted(len(jobs.warnings), 'warning')}: rest the pointer here to read")
        self._warning.setToolTip(tip("\n".join(jobs.warnings[:20])))
        self._warning.setVisible(bool(jobs.warnings))

    def _status(self) -> str:
        jobs, session = self._jobs, self._session
        if jobs.stopping:
            return "Stopping"
        if jobs.training:
            doing = _time_left(self._history[-1].seconds_left) if self._history else jobs.status
            if jobs.stage:
                return f"{_STAGES[jobs.stage]} {doing if doing != 'Training' else ''}".strip()
            return doing or "Waiting to train"
        if jobs.busy:
            return jobs.status + (f", then {counted(len(jobs.queue), 'more job')}" if jobs.queue else "")
        if (model := session.shown_model) and model == session.model != session.predictors.own:
            return f"Showing the starter's proposals; {counted(session.labelled.total(), 'labelled frame')}."
        if model:
            return f"Showing the predictions of {session.model_title(model.id).replace('_', ' ')}."
        return f"No model yet; {counted(session.labelled.total(), 'labelled frame')}."


def _time_left(seconds: float) -> str:
    """Rounded, because it is an estimate."""
    if seconds < 55:
        return f"About {max(round(seconds / 5), 1) * 5} seconds left"
    minutes = round(seconds / 60)
    return f"About {counted(minutes, 'minute')} left" if minutes < 120 else f"About {minutes / 60:.0f} hours left"
