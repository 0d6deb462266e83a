"""Proofreading identities in the window, with keys and clicks."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog, QLabel, QMenu, QMessageBox, QToolButton

from core.pose.detections import Detections
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED, Crossing
from core.project.links import Links
from core.project.poses import VideoPoses
from core.project.project import Project
from tests.helpers import add_model, imported, pose, write_numbered
from tleap_gui.state.live import LivePrediction
from tleap_gui.state.presence import Presence
from tleap_gui.views.dialogs.linking import LinkDialog

Key, SHIFT, CTRL = Qt.Key, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
FRAMES, SMALL = 200, pose().xy / 4
PLACES = np.array([(4 + 10 * (n % 6), 4 + 14 * (n // 6)) for n in range(18)])
CROSSINGS = (
    Crossing(48, 53, 50, (1, 2), 0.9),
    Crossing(118, 123, 120, (1, 2), 0.5),
    Crossing(178, 182, 180, (1, 2), 0.4),
)


class Pen:
    """Animals that stand still. `tracks` are (frames, animals): each one's track, or 0 where it is not found."""

    def __init__(self, hands, folder):
        self.hands, self.window, self.folder = hands, hands.window, folder

    def open(self, tracks, crossings=()):
        frame, animal = np.nonzero(tracks)
        xy, done = (SMALL + PLACES[animal, None]).astype(np.float32), np.ones(FRAMES, bool)
        table = PoseTable.detections(frame, frame * 0 + UNTRACKED, xy, np.ones(xy.shape[:2]), np.ones(len(xy)))
        with Project.create(self.folder / "p", load_skeleton("mouse")) as project:
            imported(project, write_numbered(self.folder / "pen.mp4", FRAMES))
            self.model, (self.video,), self.shape = add_model(project).id, project.videos(), tracks.shape
            project.predictions.write_part(
                self.model, self.video, part := Detections(range(FRAMES), table, ~done, done)
            )
            project.predictions.write_links(self.model, self.video, Links.of([part], tracks[frame, animal], crossings))
        self.window.open_project(project.folder)
        self.page = self.window.workspace.video_page
        self.hands.wait(lambda: self.window.studio.overview.tracks and self.window.editor.poses)

    def stored(self):
        table, tracks = VideoPoses(self.window.session.project, self.video, self.model).read(), np.zeros(self.shape)
        tracks[table.frame, np.linalg.norm(table.xy[:, :1] - SMALL[0] - PLACES, axis=2).argmin(axis=1)] = table.track
        return tracks

    def becomes(self, tracks):
        """On disk, on the picture, and in the lanes."""
        studio, everywhere = self.window.studio, np.arange(FRAMES + 1)

        def shown():
            poses = sorted(studio.editor.poses, key=lambda own: own.xy[0, ::-1].tolist())
            lanes = {id_: studio.overview.presence.shares(id_, everywhere).tolist() for id_ in studio.overview.tracks}
            return [own.track for own in poses] == [id_ for id_ in tracks[studio.player.frame] if id_] and lanes == {
                id_: (tracks == id_).any(axis=1).tolist() for id_ in set(tracks[tracks != 0].tolist())
            }

        self.hands.wait(lambda: not studio.session.writing and shown())
        assert self.stored().tolist() == tracks.tolist()

    def go(self, frame):
        self.window.player.seek(frame)
        self.hands.at_frame(frame)

    def click_body(self, animal):
        self.hands.click(self.window.canvas, self.hands.on_screen(PLACES[animal] + (2.5, 7)))

    def choose(self, name):
        menu = self.hands.dialog(QMenu)
        self.hands.click(menu, menu.actionGeometry(next(a for a in menu.actions() if a.text() == name)).center())

    @property
    def selected(self):
        return self.page.animals.list.currentItem().text(0)


@pytest.fixture
def pen(hands, tmp_path, monkeypatch):
    monkeypatch.setattr(LivePrediction, "_ask", lambda _: None)
    return Pen(hands, tmp_path)


def right(animals=2):
    return np.tile(np.arange(1, animals + 1), (FRAMES, 1))


def swapped(tracks, start, stop=None, pair=(0, 1)):
    tracks = tracks.copy()
    tracks[start:stop, list(pair)] = tracks[start:stop, list(pair[::-1])]
    return tracks


def test_a_swap_is_found_mended_and_undone_with_keys(window, hands, pen):
    pen.open(wrong := swapped(right(3), 120), CROSSINGS)
    progress = pen.page.animals.progress
    assert progress.text().startswith("3 doubtful crossings")
    hands.key(Key.Key_J)
    hands.at_frame(50)
    hands.key(Key.Key_Y)
    hands.at_frame(120)
    hands.wait(lambda: progress.text().startswith("2 "))
    hands.key(Key.Key_U)
    pen.becomes(right(3))
    hands.key(Key.Key_J)
    hands.at_frame(180)
    hands.key(Key.Key_Y)
    hands.wait(lambda: progress.text() == "Every doubtful crossing is checked")
    hands.key(Key.Key_J, SHIFT)
    hands.at_frame(120)
    for _ in range(2):
        hands.key(Key.Key_Z, CTRL)
    pen.becomes(wrong)
    assert progress.text().startswith("2 ")


def test_a_swap_reaches_to_the_next_crossing_and_means_the_crossing_that_is_looping(window, hands, pen):
    pen.open(swapped(right(), 50, 120), CROSSINGS)
    hands.key(Key.Key_J)
    hands.at_frame(50)
    hands.key(Key.Key_L)
    hands.wait(lambda: window.player.frame < 48)
    hands.key(Key.Key_L)
    hands.at_frame(50)
    hands.key(Key.Key_L)
    hands.wait(lambda: window.player.frame < 48)
    hands.key(Key.Key_U, SHIFT)
    pen.becomes(right())


def test_among_several_the_partner_is_asked_for_and_a_range_limits_the_swap(window, hands, pen):
    pen.open(swapped(right(3), 20, 31, (0, 2)))
    pen.go(20)
    window.player.select(20, 30)
    pen.click_body(2)
    hands.key(Key.Key_U)
    menu = hands.dialog(QMenu)
    assert menu.findChild(QLabel).text() == "Swap animal1 with" and menu.activeAction().text() == "animal2"
    pen.choose("animal3")
    pen.becomes(right(3))


def test_tracks_are_split_joined_renamed_and_deleted_and_each_is_one_undo(window, hands, pen):
    pen.open(right())
    pen.go(80)
    hands.key(Key.Key_K, CTRL)
    split = right()
    split[80:, 0] = 3
    pen.becomes(split)
    assert pen.selected == "animal3"
    hands.key(Key.Key_K, CTRL | SHIFT)
    pen.choose("animal1")
    pen.becomes(right())
    hands.key(Key.Key_F2)
    hands.dialog(QInputDialog).setTextValue("<b>R&D")
    hands.dialog(QInputDialog).accept()
    hands.wait(lambda: pen.selected == "<b>R&D")
    hands.key(Key.Key_Delete, CTRL | SHIFT)
    hands.answer(hands.dialog(QMessageBox), "Delete")
    pen.becomes(right() * (0, 1))
    for tracks in (right(), right(), split, right()):
        hands.key(Key.Key_Z, CTRL)
        pen.becomes(tracks)
    assert pen.page.animals.list.topLevelItem(0).text(0) == "animal1"


def test_the_mouse_selects_removes_and_adds_an_animal(window, hands, pen):
    pen.open(right(3))
    pen.click_body(1)
    assert pen.selected == "animal2"
    window.canvas.repaint()
    hands.click(window.canvas, window.canvas.tags.plates[2].center().toPoint())
    assert pen.selected == "animal3" and not hands.stored(0).poses
    window.commands["remove_animal"].trigger()
    without = right(3)
    without[0, 2] = 0
    pen.becomes(without)

    hands.click_row(pen.page.animals.list, 2)
    assert pen.page.animals.list.currentItem().text(1) == "Not in this frame"
    hands.click(window.canvas, hands.on_screen(np.array([50, 40])))
    assert not hands.stored(0).poses
    window.commands["add_animal"].trigger()
    for xy in SMALL + PLACES[2]:
        hands.click(window.canvas, hands.on_screen(xy))
    pen.becomes(right(3))
    assert [(own.track, own.added, own.scored.all()) for own in hands.stored(0).poses] == [(3, True, True)]


def test_a_stray_pose_is_named_in_one_frame_and_every_animal_is_accepted_at_once(window, hands, pen):
    tracks = right(3)
    tracks[0, 2] = UNTRACKED
    pen.open(tracks)
    pen.click_body(2)
    assert pen.selected == "No track"
    hands.key(Key.Key_U, CTRL)
    pen.choose("animal3")
    pen.becomes(right(3))
    hands.key(Key.Key_Return, CTRL)
    hands.at_frame(1)
    assert [(own.track, own.trained.all()) for own in hands.stored(0).poses] == [(1, True), (2, True), (3, True)]


def test_the_queue_leads_to_a_missed_animal_which_is_copied_in(window, hands, pen):
    tracks = right()
    tracks[70, 1] = 0
    pen.open(tracks)
    hands.key(Key.Key_R, CTRL)
    hands.at_frame(70)
    assert "animal2: Goes missing" in pen.page.entry_text.text() and pen.selected == "animal2"
    hands.key(Key.Key_D, CTRL)
    pen.becomes(right())


def test_many_lanes_scroll_to_the_selected_track_and_a_click_selects_one(window, hands, pen):
    pen.open(right(18))
    timeline = pen.page.timeline
    assert timeline.tracks.in_view == list(range(1, 11))
    pen.click_body(17)
    assert timeline.tracks.in_view == list(range(9, 19))
    hands.click(timeline, QPoint(10, 24))
    assert (pen.selected, window.player.target) == ("animal9", 0)
    hands.click(timeline, QPoint(round(timeline.x_of(100.5)), 36))
    hands.at_frame(100)
    assert pen.selected == "animal10"


@pytest.mark.parametrize("seed", range(5))
def test_runs_of_frames_give_the_share_of_any_stretch(seed):
    rng = np.random.default_rng(seed)
    there = rng.random((90, 3)) < rng.random(3)
    frame, track = np.nonzero(there)
    table = PoseTable.detections(frame, track, np.zeros((len(frame), 1, 2)), np.ones((len(frame), 1)), frame)
    presence = Presence.joined(Presence.of(table.during(part)) for part in (range(0), range(40), range(40, 90)))
    for track in range(3):
        assert presence.shares(track, np.arange(0, 91, 6)) == pytest.approx(there[:, track].reshape(-1, 6).mean(axis=1))


def test_links_that_a_command_writes_are_shown(window, hands, pen):
    pen.open(swapped(right(), 90))
    store = window.session.project.predictions
    part = store.read_frames(pen.model, pen.video)
    store.write_links(pen.model, pen.video, Links.of([part], right().ravel(), CROSSINGS))
    pen.go(100)
    pen.becomes(right())
    assert len(window.studio.proofreading.crossings) == 3


def test_linking_with_a_number_of_animals_mends_broken_tracks_and_keeps_the_number(window, hands, pen):
    broken = right()
    broken[100:] += 2
    pen.open(broken)
    hands.click(next(own for own in pen.page.animals.findChildren(QToolButton) if own.text() == "Link"))
    hands.dialog(LinkDialog).animals.setValue(2)
    hands.click(hands.dialog(LinkDialog).link_button)
    hands.wait(lambda: len(window.studio.overview.tracks) == 2, 90)
    pen.becomes(right())
    hands.wait(window.commands["link"].isEnabled)
    window.commands["link"].trigger()
    assert hands.dialog(LinkDialog).animals.value() == 2
