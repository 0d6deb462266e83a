"""Exporting the current model as one file, and importing one."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from core.exchange import model_file
from core.exchange.model_file import SUFFIX, ImportedModelFile
from tleap_gui.state.session import Session
from tleap_gui.state.studio import Studio
from tleap_gui.widgets import ask

_FILTER = f"T-LEAP Studio models (*{SUFFIX})"


def ask_for_model(parent: QWidget) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, "An exported model", filter=_FILTER)
    return Path(name) if name else None


def export_model(parent: QWidget, session: Session) -> None:
    folder = session.project.folder
    name, _ = QFileDialog.getSaveFileName(parent, "Export the model", f"{folder}{SUFFIX}", _FILTER)
    if name:
        confirmed = model_file.is_model_file(Path(name))  # the system has asked about that very name
        write = partial(model_file.export_model, path=Path(name), overwrite=confirmed)
        session.notice.emit("Exporting the model…")
        session.slow_tasks.run(write, lambda path: session.notice.emit(f"Exported the model to {path}"))


def choose_model(parent: QWidget, studio: Studio) -> None:
    if path := ask_for_model(parent):
        import_model(parent, studio, path)


def import_model(parent: QWidget, studio: Studio, path: Path) -> None:
    def report(imported: ImportedModelFile) -> None:
        studio.session.reload()
        studio.jobs.predict_all(asked=False)
        ask(parent, f"{path.name} is now the current model.", imported.text)

    studio.session.tasks.run(partial(model_file.import_model, path=path), report)
