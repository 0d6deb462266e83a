import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from core.exchange.export_formats import FORMATS
from tests.helpers import MOUSE, image_xml, imported, write_dlc_predictions, write_numbered, write_xml
from tleap_gui.views.dialogs.exporting import ExportDialog
from tleap_gui.views.dialogs.importing import ImportDialog
from tleap_gui.views.dialogs.mapping import MappingDialog

TRACK = np.array([list(MOUSE.values())] * 6, float)


def test_predictions_are_mapped_shown_accepted_and_exported(hands, window, project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4", 6)
    imported(project, write_xml(tmp_path / "in" / "task.xml", image_xml(3), source="clip.mp4"))
    window.open_project(project.folder)
    hands.drop(
        write_dlc_predictions(tmp_path / "clipDLC_net.csv", TRACK, ("nose", "left_ear", "right_ear", "tail_bas"))
    )
    dialog = hands.dialog(ImportDialog)
    hands.wait(dialog.match_button.isVisible)
    hands.click(dialog.match_button)
    hands.click(hands.dialog(MappingDialog).use_button)
    hands.wait(dialog.import_button.isEnabled)
    hands.click(dialog.import_button)
    hands.wait(lambda: window.editor.predicted(0))
    hands.key(Qt.Key.Key_Return)
    assert np.array_equal(hands.stored(0).poses[0].xy, TRACK[0] + 0.5)

    hands.key(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    dialog = hands.dialog(ExportDialog)
    for name in ("cvat", "png", "html"):
        hands.click_row(dialog.formats, list(FORMATS).index(name))
        hands.click(dialog.export_button)
        hands.wait(lambda: dialog.export_button.isEnabled())
        assert dialog.status.text().startswith("Wrote"), dialog.notes.text()
    written = {path.name for path in (project.folder / "exports").rglob("*.*")}
    assert written == {"clip.xml", "clip frame 1.png", "report.html"}


def test_a_trajectory_without_video_opens_at_its_first_points_and_takes_no_labels(hands, window, project, tmp_path):
    imported(project, write_dlc_predictions(tmp_path / "runDLC_net.csv", np.r_[TRACK[:2] * np.nan, TRACK]))
    window.open_project(project.folder)
    hands.at_frame(2)
    assert window.editor.predicted(0) and window.player.picture.image and not window.commands["accept"].isEnabled()


def test_the_export_asks_before_it_replaces_somebody_elses_file(hands, window, project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4", 6)
    imported(project, write_xml(tmp_path / "in" / "task.xml", image_xml(3), source="clip.mp4"))
    (path := tmp_path / "notes.csv").write_text("mine")
    window.open_project(project.folder)
    window.export("csv")
    dialog = hands.dialog(ExportDialog)
    dialog.path.setText(str(path))
    hands.click(dialog.export_button)
    box = hands.dialog(QMessageBox)
    assert "notes.csv" in box.text() and path.read_text() == "mine"
    hands.answer(box, "Replace")
    hands.wait(lambda: dialog.status.text().startswith("Wrote 4 points"))
    assert path.read_text().startswith("video,frame")
