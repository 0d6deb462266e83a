"""Choosing what to export, in which format and where to."""

from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QFormLayout, QLineEdit, QListWidget, QWidget

from core.exchange.destination import WouldOverwriteError
from core.exchange.export_formats import FORMATS, ExportFormat
from core.exchange.exporting import Export, Exported, export
from core.exchange.matching import video_stem
from core.pose.models import ModelCard
from core.project.project import Project
from tleap_gui.state.studio import Studio
from tleap_gui.state.tasks import Tasks
from tleap_gui.views.help.opening import help_button
from tleap_gui.widgets import STRETCH, Chooser, ask, button, column, label, row, squeezable

_ALL, _OPEN, _RANGE = "All videos", "The open video", "The selected frames"


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, studio: Studio, format_: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._studio, self._session = studio, studio.session
        self._tasks = Tasks(studio.session.project.folder)
        self._folder = studio.session.project.folder / "exports"
        self._busy = self._waiting = False
        self._replaceable: Path | None = None
        """The file or folder that the user has agreed to replace."""
        self.formats = QListWidget()
        self.formats.addItems([own.title for own in FORMATS.values()])
        self.formats.setFixedWidth(self.formats.sizeHintForColumn(0) + 30)
        self._about = label(role="muted", wrap=True)
        self.content, self.scope, self.path = Chooser(), Chooser(), QLineEdit()
        self.content.setSizeAdjustPolicy(Chooser.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.all_keyframes = QCheckBox("Make every point a keyframe (for a task of several jobs)")
        self.uncorrected = QCheckBox("Leave out my labels and corrections")
        self._form = QFormLayout()
        self._form.addRow("Export", self.content)
        self._form.addRow("", self.uncorrected)
        self._form.addRow("From", self.scope)
        self._form.addRow("Save to", row((self.path, 1), button("Choose…", self._choose, "small")))
        self._form.addRow("", self.all_keyframes)
        self.status, self.notes = squeezable(label(wrap=True)), squeezable(label(role="warning", wrap=True))
        self.show_button = button("Show the folder", self._show_folder)
        self.close_button, self.export_button = button("Close", self.reject), button("Export", self._export, "primary")
        self.export_button.setDefault(True)
        side = column(self._about, self._form, self.status, self.notes, STRETCH)
        side.setSpacing(12)
        middle = row(self.formats, (side, 1))
        middle.setSpacing(16)
        buttons = row(help_button(self), self.show_button, STRETCH, self.close_button, self.export_button)
        self.setLayout(column((middle, 1), buttons, margin=14))
        self.resize(820, 400)
        self.formats.currentRowChanged.connect(self._format_chosen)
        self.content.activated.connect(self._suggest_path)
        self.scope.activated.connect(self._suggest_path)
        studio.jobs.changed.connect(self._jobs_changed)
        self.formats.setCurrentRow(list(FORMATS).index(format_))

    def done(self, result: int) -> None:
        self._tasks.close()  # an export that is under way stops, and leaves nothing
        self._waiting = False
        super().done(result)

    @property
    def _format(self) -> ExportFormat:
        return list(FORMATS.values())[self.formats.currentRow()]

    @property
    def _one_file(self) -> bool:
        return bool(self._format.suffix) and not (self._format.each_video and self.scope.value == _ALL)

    def _format_chosen(self) -> None:
        kind, session = self._format, self._session
        shown = session.shown_model if kind.unit == "frame" else session.predictors.shown
        before = "" if kind.unit == "report" else "Labels, and predictions of "
        every = reversed(session.predictors.every)
        models: dict[str, str | None] = {before + session.model_title(own.id): own.id for own in every}
        labels = {} if kind.picture and models else {"Labels": None}
        if shown and (kind.picture or not session.labelled.total()):
            self.content.fill(labels | models, shown.id)
        else:
            self.content.fill(labels | models, None if kind.picture else self.content.value)
        scopes = [_ALL, _OPEN] if session.video else [_ALL]
        if kind.name == "mp4" and self._studio.player.selection:
            scopes.append(_RANGE)
        self.scope.fill({scope: scope for scope in scopes}, scopes[-1] if kind.picture else _ALL)
        self._form.setRowVisible(self.scope, kind.name not in ("png", "html"))
        self._form.setRowVisible(self.all_keyframes, kind.name == "cvat")
        self._about.setText(kind.about)
        self._suggest_path()

    def _suggest_path(self) -> None:
        kind, video = self._format, self._session.video
        name = video_stem(video.name) if video and self.scope.value != _ALL and kind.name != "html" else ""
        what = {"png": f"frame {self._studio.player.frame}", "html": "report", "mp4": "with points"}
        name = f"{Path(name).name} {what.get(kind.name, 'predictions' if self.content.value else 'labels')}".strip()
        self.path.setText(str(self._folder / (name + (kind.suffix if self._one_file else f" ({kind.name})"))))
        self._form.setRowVisible(self.uncorrected, bool(self.content.value) and kind.unit != "report")
        self._say("")

    def _choose(self) -> None:
        if self._one_file:
            suffix = self._format.suffix
            name, _ = QFileDialog.getSaveFileName(self, "Export", self.path.text(), f"{self._format.title} (*{suffix})")
            if Path(name).suffix == suffix:
                self._replaceable = Path(name)  # the system has asked about that very name
            elif name:
                name += suffix
        else:
            name = QFileDialog.getExistingDirectory(self, "The folder to export into", str(self._folder))
        if name:
            self._folder = Path(name).parent
            self.path.setText(name)

    def _export(self) -> None:
        kind, session, player, model = self._format, self._session, self._studio.player, self.content.value
        card = session.predictors.named(model) if model else None
        if kind.name == "html" and isinstance(card, ModelCard) and not self._waiting:
            tested = [video for video in session.videos.values() if video.membership.text != "train"]
            self._studio.jobs.predict(card, tested, first=True, asked=True)
            self._waiting = self._busy = True
            self._say("Predicting the held-out frames")
            self._jobs_changed()
            return
        one = session.video and (kind.name == "png" or self.scope.value != _ALL)
        frames = player.selection if self.scope.value == _RANGE else None
        wanted = Export(
            kind.name,
            predictions=bool(model),
            model=model,
            videos=[session.video] if session.video and one else None,
            frames=range(player.frame, player.frame + 1) if kind.name == "png" else frames,
            all_keyframes=self.all_keyframes.isChecked(),
            overwrite=self._replaceable == self._target,
            uncorrected=bool(model) and self.uncorrected.isChecked(),
        )
        self._busy, self._waiting, self._replaceable = True, False, None
        self._say("Exporting")
        target, report = self._target, self._tasks.reporter(self.status.setText)

        def work(project: Project) -> Exported | WouldOverwriteError:
            try:
                return export(project, target, wanted, report)
            except WouldOverwriteError as error:
                return error

        self._tasks.run(work, self._exported, self._failed)

    def _replace(self) -> None:
        self._replaceable = self._target
        self._export()

    def _jobs_changed(self) -> None:
        jobs, model = self._studio.jobs, self.content.value
        held = (id_ for id_, video in self._session.videos.items() if video.membership.text != "train")
        if self._waiting and not any(jobs.has(("predict", model, id_)) for id_ in held):
            self._export()

    @property
    def _target(self) -> Path:
        return self._folder / Path(self.path.text().strip()).expanduser()

    def _exported(self, done: Exported | WouldOverwriteError) -> None:
        self._busy = False
        if isinstance(done, WouldOverwriteError):
            self._say("Nothing was exported.")
            ask(self, done.obstacle, choices={"Replace": self._replace})
            return
        self._say(f"Wrote {done.summary} to {self._target.name}.", "\n".join(done.notes))
        self.show_button.show()

    def _failed(self, message: str) -> None:
        self._busy = False
        self._say("Nothing was exported.", message)

    def _say(self, status: str, notes: str = "") -> None:
        self.status.setText(status)
        self.notes.setText(notes)
        self.show_button.hide()
        self.close_button.setText("Stop" if self._busy else "Close")
        for widget in (self.formats, self.content, self.uncorrected, self.scope, self.path, self.export_button):
            widget.setEnabled(not self._busy)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._target if self._target.is_dir() else self._target.parent))
