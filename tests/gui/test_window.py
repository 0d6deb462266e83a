import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from core.pose.labels import State
from core.pose.presets import load_skeleton
from core.pose.splits import Split
from core.project.project import Project
from tests.helpers import image_xml, imported, number_in, points_xml, write_numbered, write_xml
from tleap_gui.commands import COMMANDS, KEY_PRESETS
from tleap_gui.views.dialogs.importing import ImportDialog
from tleap_gui.views.dialogs.new_project import NewProjectDialog
from tleap_gui.views.dialogs.skeleton import SkeletonDialog

Key, Modifier = Qt.Key, Qt.KeyboardModifier


@pytest.fixture
def blank(window, hands, tmp_path):
    """An unlabelled video of numbered frames, open in a mouse project."""
    with Project.create(tmp_path / "p", load_skeleton("mouse")) as project:
        imported(project, write_numbered(tmp_path / "a.mp4", 60))
    window.open_project(project.folder)
    hands.at_frame(0)


@pytest.mark.parametrize("preset", KEY_PRESETS.values(), ids=KEY_PRESETS)
def test_no_key_has_two_commands(preset):
    keys = [key for name, command in COMMANDS.items() for key in preset.get(name, command.keys)]
    assert len(keys) == len(set(keys)) and set(preset) <= set(COMMANDS)


def test_stepping_shows_exactly_that_frame(window, hands, blank):
    for key, frame in [(Key.Key_V, 10), (Key.Key_D, 9), (Key.Key_End, 59), (Key.Key_F, 59), (Key.Key_Left, 58)]:
        hands.key(key)
        hands.at_frame(frame)
        assert number_in(np.asarray(window.canvas.image.constBits()).reshape(48, 64, 4)) == frame


def test_clicking_through_an_empty_frame(window, hands, blank):
    hands.click(window.canvas, hands.on_screen(np.array([10, 5])))
    hands.key(Key.Key_O)
    hands.click(window.canvas, hands.on_screen(np.array([15, 15])), Modifier.ShiftModifier)
    hands.click(window.canvas, hands.on_screen(np.array([10, 45])))
    hands.click(window.canvas, hands.on_screen(np.array([50, 20])))  # nothing is left to place
    (pose,) = hands.stored(0).poses
    assert pose.state.tolist() == [State.VISIBLE, State.ABSENT, State.OCCLUDED, State.VISIBLE]
    assert pose.xy[pose.positioned] == pytest.approx(np.array([(10, 5), (15, 15), (10, 45)]), abs=0.1)

    hands.click_row(window.workspace.video_page.keypoints.table, 0)
    hands.click(window.canvas, hands.on_screen(np.array([50, 20])))
    assert hands.stored(0).poses[0].xy[0] == pytest.approx((50, 20), abs=0.1)
    hands.key(Key.Key_Delete)
    assert not hands.stored(0).poses[0].labelled[0]
    hands.key(Key.Key_N)
    assert hands.stored(0).empty
    hands.key(Key.Key_Z, Modifier.ControlModifier)
    assert hands.stored(0).poses[0].labelled.sum() == 3


def test_the_wheel_zooms_at_the_pointer_and_a_drag_pans_without_labelling(window, hands, blank):
    canvas, pointer = window.canvas, QPointF(300, 200)
    under, corner = canvas.to_picture(pointer), canvas.to_screen(np.zeros(2))
    wheel = QWheelEvent(
        pointer,
        pointer,
        QPoint(),
        QPoint(0, 360),
        Qt.MouseButton.NoButton,
        Modifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, wheel)
    assert canvas.to_screen(under) == pytest.approx((300, 200)) and canvas.to_screen(np.zeros(2))[0] < corner[0]
    hands.drag(QPoint(300, 200), QPoint(340, 230))
    assert canvas.to_screen(under) == pytest.approx((340, 230))
    assert not hands.stored(0).poses


def test_a_test_video_says_so_and_can_be_moved(window, hands, blank):
    page = window.workspace.video_page
    window.session.assign([window.session.video.id], Split.TEST)
    assert "never train" in page.held_out.text() and "none of its points" in page.keypoints.summary.text()
    hands.click(page.move_button)
    assert window.session.project.videos()[0].membership.split == Split.TRAIN and not page.held_out.text()


def test_dropping_on_the_welcome_page_leads_to_a_preview_where_the_guess_can_be_set(window, hands, tmp_path):
    write_numbered(tmp_path / "in" / "a.mp4")
    write_xml(tmp_path / "in" / "a.xml", image_xml(1, points_xml({"&lt;b>1": (1, 1), "2": (9, 9)})), "a.mp4")
    (tmp_path / "in" / "broken.xml").write_text("<annotations>")
    hands.drop(tmp_path / "in")
    naming = hands.dialog(NewProjectDialog)
    naming.place.setText(str(tmp_path))
    hands.click(naming.create_button)
    dialog = hands.dialog(ImportDialog)
    hands.wait(lambda: dialog.plan)
    assert "broken.xml: the XML is broken" in dialog.problems.item(0).text()
    assert "the pose's diagonal" in dialog.skeleton_text.text() and dialog.import_button.text() == "Import the rest"

    hands.click(dialog.skeleton_button)
    form = hands.dialog(SkeletonDialog)
    for choosers in (form.reference.choosers[0], form.pairs.choosers[0]):
        for index, chooser in enumerate(choosers, 1):
            chooser.setCurrentIndex(index)
    hands.click(form.save_button)
    hands.click(dialog.import_button)
    hands.wait(lambda: window.session.skeleton)
    assert (window.session.skeleton.reference_text, window.session.skeleton.pairs_text) == ("<b>1 to 2", "<b>1 / 2")
    hands.key(Key.Key_Z, Modifier.ControlModifier)
    assert window.workspace.videos.count() == 0


def test_too_few_labels_are_explained(window, hands, blank):
    hands.click(window.canvas)
    hands.click(window.workspace.training.train_button)
    assert "too few labels" in hands.dialog(QMessageBox).text()
    assert not window.studio.jobs.busy


def test_without_weights_scratch_is_offered_and_closing_keeps_the_model(
    window, hands, project, cows, monkeypatch, tmp_path
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    imported(project, cows)
    window.open_project(project.folder)
    panel = window.workspace.training
    hands.click(panel.train_button)
    hands.answer(hands.dialog(QMessageBox), "scratch")
    hands.wait(lambda: "left" in panel.status.text(), 120)
    window.close()
    hands.answer(hands.dialog(QMessageBox), "Stop and keep")
    hands.wait(lambda: not window.isVisible(), 120)
    assert not project.current_model().settings.pretrained


def test_the_frame_on_screen_is_predicted_while_a_model_trains(window, hands, trained, tmp_path):
    window.open_project(shutil.copytree(trained, tmp_path / "copy"))
    window.workspace.training.budget.setCurrentText("1 hour")
    hands.click(window.workspace.training.train_button)
    hands.wait(lambda: "left" in window.workspace.training.status.text(), 120)
    hands.click_row(window.workspace.videos, 3)
    hands.wait(lambda: window.session.video.name == "cow3.mp4" and window.editor.prediction, 120)
    assert window.studio.jobs.training
    assert not window.session.project.predictions.parts(window.session.model.id, window.session.video)
