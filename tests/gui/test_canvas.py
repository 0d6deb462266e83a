"""Placing points by mouse and by key, the guide beside the picture, and what the picture keeps in view."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.project.project import Project
from tests.helpers import imported, pose, write_numbered
from tleap_gui.views.common.marks import clear_place
from tleap_gui.views.common.overlay import Overlay

Key, Modifier = Qt.Key, Qt.KeyboardModifier
ALT, CTRL, SHIFT = Modifier.AltModifier, Modifier.ControlModifier, Modifier.ShiftModifier
OWN = guess_skeleton("pony", ["Nose", "Withers", "LeftHoof", "RightHoof"])
XY = np.array([(10.0, 10), (30, 10), (25, 40), (40, 40)])


@pytest.fixture
def start(window, hands, tmp_path):
    def opened(skeleton, labels=None):
        with Project.create(tmp_path / "p", skeleton) as project:
            for name, first in (("a.mp4", 0), ("b.mp4", 10)):
                imported(project, write_numbered(tmp_path / name, 10, first=first))
            for video, xy in zip(project.videos(), labels or (), strict=False):
                project.put_labels("Label", video.id, {0: FrameLabels((pose(xy, origin=Origin.IMPORTED),))})
        window.open_project(project.folder)
        hands.at_frame(0)
        return window.workspace.video_page.keypoints

    return opened


def test_a_click_on_the_last_point_places_the_next_but_a_drag_moves_it(window, hands, start):
    start(OWN)
    spot, size = hands.on_screen(XY[0]), window.canvas.size()
    hands.click(window.canvas, spot)
    hands.qtbot.wait(20)
    assert window.canvas.size() == size  # no advice has pushed in
    hands.drag(spot, spot + QPoint(40, 0))
    assert hands.stored(0).poses[0].labelled.sum() == 1
    hands.drag(spot + QPoint(41, 0), spot + QPoint(43, 1))  # a slip of the hand
    placed = window.canvas.to_screen(hands.stored(0).poses[0].xy[:2]) - spot.toTuple()
    assert placed == pytest.approx(np.array([(40, 0), (43, 1)]), abs=1)


@pytest.mark.parametrize("removed", [False, True])
def test_a_point_placed_anew_on_another_leaves_that_one_alone(window, hands, start, removed):
    panel = start(OWN, [XY])
    hands.click_row(panel.table, 2)
    if removed:
        hands.key(Key.Key_Delete)
    hands.click(window.canvas, hands.on_screen(XY[3]))
    assert hands.stored(0).poses[0].xy == pytest.approx(XY[[0, 1, 3, 3]], abs=0.2)


def test_a_whole_pose_can_be_placed_by_keys(window, hands, start):
    start(OWN)
    for _ in OWN.names:
        hands.key(Key.Key_Down, ALT)
        hands.key(Key.Key_Left, CTRL | SHIFT)
        hands.key(Key.Key_Down)
    (placed,) = hands.stored(0).poses
    assert placed.xy == pytest.approx(np.array([(22, 24), (12, 25), (2, 26), (0, 27)]))


def test_the_first_finished_pose_becomes_the_guide_until_it_is_undone(window, hands, start):
    guide = start(OWN).guide
    for xy in XY:
        assert guide.picture.figure.photo is None
        hands.click(window.canvas, hands.on_screen(xy))
    hands.wait(lambda: guide.picture.figure.photo)
    assert guide.text.text() == "RightHoof, far side. As labelled in a.mp4, frame 0."
    window.session.undo()
    hands.wait(lambda: guide.picture.figure.photo is None)


def test_the_drawing_names_the_hock_and_can_be_turned_round(window, hands, start):
    panel = start(load_skeleton("cow"))
    hands.click(panel.guide.picture, panel.guide.picture.points()[8].toPoint())
    assert panel.guide.text.text().startswith("LH hock, far side if facing right. The middle of the joint")
    hands.key(Key.Key_G, SHIFT)
    assert panel.guide.text.text().startswith("LH hock, near side if facing left.")
    assert list(panel.guide.sides.marks) == ["Near side", "Far side"]


def test_the_zoom_stays_on_other_frames_and_videos_and_finds_the_animal(window, hands, start):
    start(OWN, [XY / 8, XY / 8 + (55, 40)])
    canvas = window.canvas
    canvas.zoom_by(6, QPointF(*canvas.to_screen(XY[0] / 8)))
    scale = canvas.scale
    hands.key(Key.Key_F)
    hands.at_frame(1)
    hands.key(Key.Key_PageDown)
    hands.at_frame(0)
    assert canvas.scale == scale and canvas.rect().contains(hands.on_screen(window.editor.pose.xy[0]))


def test_a_caption_keeps_clear_of_the_points_and_inside_the_picture():
    rng, window = np.random.default_rng(0), QRectF(0, 0, 700, 400)
    for _ in range(50):
        hooves = rng.uniform((0, 0), (550, 340)) + rng.uniform(0, (150, 60), (12, 2))
        plate = clear_place(QSizeF(170, 22), QPointF(*hooves[0]), hooves, window)
        assert window.contains(plate)
        assert not any(plate.adjusted(-15, -15, 15, 15).contains(QPointF(*xy)) for xy in hooves)


@pytest.mark.parametrize("coat", ["white", "black"])
def test_a_line_shows_on_any_coat(qapp, coat):
    image, xy = QImage(100, 40, QImage.Format.Format_RGB32), np.array([(10, 20), (90, 20)])
    image.fill(QColor(coat))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        skeleton = guess_skeleton("x", "ab", [("a", "b")])
        Overlay(painter, skeleton, lambda xy: xy).pose(Pose.blank(2).changed([0, 1], xy=xy, state=State.VISIBLE))
    assert np.ptp([image.pixelColor(50, y).value() for y in range(40)]) > 140
