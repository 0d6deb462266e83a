import pytest
from PySide6.QtWidgets import QMessageBox

from core import logs
from core.project.backups import back_up
from core.project.project import DATABASE
from tests.helpers import frames_of, image_xml, imported, write_numbered, write_xml
from tleap_gui.views.dialogs.backups import BackupDialog


@pytest.fixture
def study(project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4")
    imported(project, write_xml(tmp_path / "in" / "task.xml", image_xml(3), source="clip.mp4"))
    return project


def test_a_damaged_project_offers_its_backups(hands, window, study):
    back_up(study)
    study.close()
    (study.folder / DATABASE).write_bytes(b"x" * 5000)
    window.open_project(study.folder)
    hands.click(hands.dialog(BackupDialog).restore_button)
    assert list(window.session.marks) == [3]


def test_what_a_command_does_shows_in_the_open_window(hands, window, study):
    window.open_project(study.folder)
    study.put_labels("Elsewhere", study.videos()[0].id, frames_of([5]))
    hands.wait(lambda: list(window.session.marks) == [3, 5] and window.undo_title == "Elsewhere")


def test_an_unexpected_error_gets_one_dialog_and_goes_to_the_log(hands, window, study, tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "log_path", lambda: tmp_path / "log" / "tleap.log")
    window.open_project(study.folder)
    for _ in range(2):
        window.session.tasks.run(lambda _: 1 / 0, print)
    hands.wait(lambda: logs.log_path().exists() and logs.log_path().read_text().count("Traceback") == 2)
    assert "ZeroDivisionError" in hands.dialog(QMessageBox).text() and len(window.findChildren(QMessageBox)) == 1
