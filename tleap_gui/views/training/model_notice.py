"""A notice about a model whose training is unfinished, or which scored clearly worse than the current one."""

from dataclasses import replace

from PySide6.QtWidgets import QFrame

from core.errors import counted
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import button, column, label, row, squeezable


class ModelNotice(QFrame):
    """It follows from the stored models, so it also shows after a restart, or after `tleap train`."""

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._session, self._jobs = studio.session, studio.jobs
        self.title, self.detail = squeezable(label(role="warning", wrap=True)), squeezable(label(wrap=True))
        self.go_on_button = button("Go on training", self._go_on, "small")
        self.go_on_button.setToolTip("Continue from this model until it is good")
        self.use_button = button("Use it anyway", self._use_anyway, "small")
        self.keep_button = button("", self._keep_current, "small")
        choices = row(self.use_button, self.keep_button)
        self.setLayout(column(self.title, self.detail, self.go_on_button, choices, margin=8))
        self._jobs.changed.connect(self._update)
        self._session.models_changed.connect(self._update)
        self.hide()

    def _go_on(self) -> None:
        model = self._session.worse_model or self._session.model
        if model and model.is_starter:  # it is adapted anew, and may then teach a faster model
            self._jobs.train(model.retraining_settings)
        elif model:
            self._jobs.train(replace(model.settings, minutes=None, schedule=None), parent=model)

    def _use_anyway(self) -> None:
        if model := self._session.worse_model:
            self._session.dismiss_worse_model()
            self._session.make_current(model.id)
            self._jobs.predict_all(asked=False)

    def _keep_current(self) -> None:
        self._session.dismiss_worse_model()

    def _update(self) -> None:
        current, worse = self._session.model, self._session.worse_model
        if current is None or self._jobs.training or not (worse or (current.steps_left and not current.only_proposes)):
            self.hide()
            return
        model = worse or current
        name, current_name = self._session.model_title(model.id), self._session.model_title(current.id)
        if worse and (scores := worse.worse_than):
            self.title.setText(f"{name} is clearly worse, so {current_name} stays in use.")
            frames, fewer = counted(scores.frames, "validation frame"), scores.current_pck - scores.pck
            detail = f"On the same {frames}, it gets {fewer:.0f} fewer of every 100 points right."
            self.detail.setText(f"{detail} {model.unfinished_text}".strip())
        else:
            self.title.setText(f"{name} was stopped early.")
            self.detail.setText(model.unfinished_text)
        self.keep_button.setText(f"Keep {current_name}")
        self.go_on_button.setVisible(model.steps_left > 0)
        self.use_button.setVisible(worse is not None)
        self.keep_button.setVisible(worse is not None)
        self.show()
