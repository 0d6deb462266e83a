"""Fast hands, repairs, the queue and project care, on a video with planted predictions and no network."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage

from core.pose.bars import BarKind
from core.pose.labels import Origin
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.skeleton_edits import add_keypoint
from core.pose.splits import Split
from core.project.project import Project
from tests.helpers import add_model, frames_of, imported, pose, write_numbered
from tleap_gui import theme
from tleap_gui.state.live import LivePrediction
from tleap_gui.views.common.chart_saving import save_chart
from tleap_gui.views.dialogs.camera import CameraDialog
from tleap_gui.views.dialogs.keys import KeysDialog
from tleap_gui.views.dialogs.pattern import PatternDialog
from tleap_gui.views.dialogs.skeleton import SkeletonDialog

Key = Qt.Key
CTRL, SHIFT, ALT = (getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("Control", "Shift", "Alt"))
XY = pose().xy + (20, 0)


@pytest.fixture
def opened(window, hands, tmp_path, monkeypatch):
    """m1_a is predicted, with its ears swapped on frames 30 to 34. m2_b is labelled, and the test set."""
    monkeypatch.setattr(LivePrediction, "_ask", lambda _: None)
    with Project.create(tmp_path / "p", load_skeleton("mouse")) as project:
        imported(project, write_numbered(tmp_path / "m1_a.mp4", 60))
        imported(project, write_numbered(tmp_path / "m2_b.mp4", 60, first=60), split=Split.TEST)
        model, (first, second) = add_model(project), project.videos()
        project.put_labels("Label", second.id, frames_of(range(10)))
        for video, xy in ((first, XY), (second, pose().xy + [[9], [0], [0], [0]])):
            found = Predictions(np.tile(xy, (60, 1, 1, 1)), np.full((60, 1, 4), 0.99), np.zeros(60, bool))
            found.xy[30:35, 0] = xy[[0, 2, 1, 3]]
            project.predictions.write(model.id, video, 0, found)
    window.open_project(project.folder)
    hands.wait(lambda: window.editor.prediction)
    return project.folder


def repaired(window, hands):
    hands.wait(lambda: not window.session.writing)


def test_the_queue_leads_to_a_swap_which_one_key_repairs_over_a_range(window, hands, opened):
    page, review = window.workspace.video_page, window.studio.review
    hands.wait(lambda: window.studio.overview.flags.frames.tolist() == list(range(30, 35)))
    hands.key(Key.Key_R, CTRL)
    hands.at_frame(30)
    assert "left_ear and right_ear look swapped" in page.entry_text.text() and window.editor.selected == 1
    start, end = (QPoint(round(page.timeline.x_of(frame + 0.5)), 20) for frame in (34, 30))
    hands.drag(start, end, page.timeline, SHIFT)
    hands.at_frame(30)
    hands.key(Key.Key_X)
    repaired(window, hands)
    assert list(window.session.marks) == list(range(30, 35)) and np.allclose(hands.stored(34).poses[0].xy, XY)
    hands.key(Key.Key_Return)
    hands.at_frame(review.queue[1].frame)
    assert window.workspace.review.progress_text.text() == f"1 of {len(review.queue)} done"
    for _ in range(2):
        hands.key(Key.Key_Z, CTRL)
    assert not window.session.marks


def test_nudging_moving_turning_and_copying_a_pose(window, hands, opened):
    hands.click(window.canvas, hands.on_screen(XY[0]))
    hands.key(Key.Key_Right, ALT)
    assert hands.stored(0).poses[0].xy[0] == pytest.approx(XY[0] + (1, 0))
    hands.drag(hands.on_screen(XY[3]), hands.on_screen(XY[3] + (10, 0)), modifier=CTRL)
    (moved,) = hands.stored(0).poses
    assert moved.xy[1:] == pytest.approx(XY[1:] + (10, 0), abs=0.2) and moved.scored.tolist() == [True] + [False] * 3
    hands.key(Key.Key_R)
    turned = hands.stored(0).poses[0].xy
    assert turned[0, 0] > moved.xy[0, 0] + 1 and turned.mean(axis=0) == pytest.approx(moved.xy.mean(axis=0), abs=0.01)
    hands.key(Key.Key_F)
    hands.at_frame(1)
    hands.key(Key.Key_D, CTRL)
    (copied,) = hands.stored(1).poses
    assert np.array_equal(copied.xy, turned) and (copied.origin == Origin.PROPAGATED).all()


def test_a_second_animal_beside_the_predicted_one_stays_apart(window, hands, opened):
    hands.key(Key.Key_A)
    for xy in XY + (7, 0):
        assert window.workspace.video_page.keypoints.guide.picture.current == window.editor.to_place
        hands.click(window.canvas, hands.on_screen(xy))
    (added,) = hands.stored(0).poses
    assert added.xy == pytest.approx(XY + (7, 0), abs=0.1) and added.scored.all()
    hands.key(Key.Key_A)
    hands.click(window.canvas, hands.on_screen(np.array([60, 5])))
    assert len(hands.stored(0).poses) == 2
    hands.key(Key.Key_W)
    assert len(window.editor.poses) == 3 and window.editor.predicted(window.editor.animal)
    hands.key(Key.Key_W)
    hands.key(Key.Key_Delete, CTRL)
    assert [found.labelled.sum() for found in hands.stored(0).poses] == [1]


def test_a_loop_stays_in_its_range_and_tones_change_only_the_screen(window, hands, opened):
    for key in (Key.Key_V, Key.Key_S, Key.Key_F, Key.Key_F, Key.Key_E):
        hands.key(key)
        hands.at_frame(window.player.target)
    seen = []
    window.player.shown.connect(lambda: seen.append(window.player.frame))
    hands.key(Key.Key_L)
    hands.wait(lambda: seen.count(10) == 2)
    hands.key(Key.Key_L)
    assert set(seen) <= {10, 11, 12} and not window.player.playing
    for key in (Key.Key_T, Key.Key_G, Key.Key_M, Key.Key_K):
        hands.key(key)
    window.workspace.video_page.adjustments.sliders["brightness"].setValue(50)
    assert window.canvas.image.pixelColor(62, 2).red() > 50 > window.player.picture.image.pixelColor(62, 2).red()
    assert not window.grab().isNull()


def test_bars_are_drawn_resized_shared_and_undone(window, hands, opened):
    session, side = window.session, window.workspace.video_page.bar_panel
    hands.key(Key.Key_B)
    hands.click(side.kinds[BarKind.SCENE], QPoint(8, 8))
    hands.drag(*(hands.on_screen(np.array(xy)) for xy in ((40, 20), (46, 20))))
    hands.drag(*(hands.on_screen(np.array(xy)) for xy in ((43, 10), (10, 10))))
    hands.drag(*(hands.on_screen(np.array(xy)) for xy in ((7, 10), (8, 10))))
    (bar,) = session.bars
    assert bar.shape.corners == pytest.approx(np.array([(8, 0), (13, 0), (13, 48), (8, 48)]), abs=0.2)
    side.scope.activated.emit(2)
    hands.click(hands.dialog(CameraDialog).save_button)
    hands.key(Key.Key_PageDown)
    hands.wait(lambda: session.video.name == "m2_b.mp4" and window.editor.editable)
    hands.key(Key.Key_Escape)
    assert window.workspace.video_page.keypoints.table.topLevelItem(0).text(1) == "Behind a bar"
    hands.key(Key.Key_Z, CTRL)
    assert session.bars == [] and not session.video.camera


def test_results_are_broken_down_saved_and_lead_to_the_worst_frames(window, hands, opened, tmp_path):
    page = window.workspace.results_page
    hands.key(Key.Key_2, CTRL)
    hands.wait(lambda: page.bars.rows)
    assert page.headline.text().startswith("75.0%")
    for chart in (page.bars, page.curve):
        for suffix in ("png", "svg", "csv"):
            save_chart(chart, tmp_path / f"chart.{suffix}")
        assert QImage(str(tmp_path / "chart.png")).size() == chart.size() * 2
        assert "Model 1" in "".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    save_chart(page.bars, tmp_path / "chart.csv")
    rows = list(csv.DictReader((tmp_path / "chart.csv").read_text().splitlines()))
    assert [(row["row"], float(row["pck"])) for row in rows[:2]] == [("nose", 0), ("left_ear", 100)]
    hands.click(page.bars, page.bars.position_of(0))
    hands.wait(lambda: window.session.video.name == "m2_b.mp4" and window.editor.selected == 0)
    assert "nose is off by 1.27" in window.workspace.video_page.entry_text.text()


def test_tags_the_test_set_and_the_skeleton_are_edited_in_the_project_tab(window, hands, opened):
    page, session = window.workspace.project_page, window.session
    hands.key(Key.Key_5, CTRL)
    hands.click(page.pattern_button)
    hands.click(hands.dialog(PatternDialog).apply_button)
    page.videos.setData(page.videos.index(1, 5), "north")
    hands.wait(lambda: [(v.subject, v.camera) for v in session.videos.values()] == [("m1", ""), ("m2", "north")])
    hands.click_row(page.table, 0)
    hands.click(page.test_button)
    assert "2 in the test set" in page.summary.text()
    window.commands["skeleton"].trigger()
    form = hands.dialog(SkeletonDialog)
    form.names[0].setText("muzzle")
    hands.qtbot.keyClicks(form.new_name, "tail tip")
    hands.click(form.add_button)
    form.groups[4].setText("Tail")
    hands.click(form.save_button)
    hands.key(Key.Key_1, CTRL)
    hands.wait(lambda: window.editor.prediction and window.editor.to_place == 4)
    assert session.skeleton.names[0] == "muzzle" and len(session.skeleton.groups["Tail"]) == 2
    assert np.array_equal(window.editor.pose.xy[:4], XY)


def test_keys_the_theme_and_the_place_are_remembered(window, hands, opened):
    hands.key(Key.Key_Question)
    keys = hands.dialog(KeysDialog)
    keys.rows.setCurrentItem(keys.items["jump_forward"])
    hands.qtbot.keyClick(keys.new_keys, Key.Key_F)
    hands.wait(lambda: "taken from: Next frame" in keys.note.text())
    keys.accept()
    window.commands["light_theme"].trigger()
    hands.key(Key.Key_PageDown)
    hands.key(Key.Key_F)
    hands.at_frame(10)
    hands.key(Key.Key_W, CTRL)
    hands.click_row(window.centralWidget().recent, 0)
    hands.at_frame(10)
    assert window.session.video.name == "m2_b.mp4" and theme.ui is theme.LIGHT
    assert [keys.toString() for keys in window.commands["forward"].shortcuts()] == ["Right"]


@pytest.mark.parametrize("tab", range(4))
def test_every_tab_fits_a_small_screen(window, hands, opened, tab):
    window.studio.display.toggle("traces")
    window.workspace.tabs.setCurrentIndex(tab)
    hands.qtbot.wait(200)
    assert window.minimumSizeHint().width() <= 1366 and window.minimumSizeHint().height() <= 700


def test_undoing_a_new_keypoint_lets_go_of_it(window, hands, opened):
    window.session.set_skeleton(add_keypoint(window.session.skeleton, "tail tip"))
    hands.click_row(window.workspace.video_page.keypoints.table, 4)
    hands.key(Key.Key_Z, CTRL)
    assert window.editor.selected is None and not window.grab().isNull()


def test_keypoints_are_moved_and_removed_in_the_dialog_and_undo_brings_them_back(window, hands, opened):
    window.studio.display.toggle("traces")
    hands.wait(lambda: window.editor.prediction)
    hands.click_row(window.workspace.video_page.keypoints.table, 3)
    window.commands["skeleton"].trigger()
    form = hands.dialog(SkeletonDialog)
    form.names[3].setText("rump")
    hands.click(form.keypoints.buttons[3]["up"])
    hands.click(form.keypoints.buttons[0]["remove"])
    assert "Saving removes nose" in form.effects.text()
    hands.click(form.save_button)
    hands.wait(lambda: window.editor.prediction and not window.studio.overview.busy)
    assert window.session.skeleton.names == ("left_ear", "rump", "right_ear") and not window.grab().isNull()
    assert np.array_equal(window.editor.pose.xy, XY[[1, 3, 2]])
    hands.key(Key.Key_Z, CTRL)
    hands.wait(lambda: window.editor.prediction and not window.studio.overview.busy)
    assert np.array_equal(window.editor.pose.xy, XY)
