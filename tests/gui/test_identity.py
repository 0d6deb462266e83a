"""The window shows the final poses, and keeps each animal's name."""

import random

import numpy as np
import pytest
from PySide6.QtCore import Qt

from core.pose.labels import FrameLabels, Origin
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.project.poses import VideoPoses
from core.project.project import Project
from tests.helpers import add_model, imported, pose, write_numbered
from tleap_gui.state.editor import PointIndex
from tleap_gui.state.live import LivePrediction

XY, FRAMES = pose().xy, 6


@pytest.fixture
def pen(window, hands, tmp_path, monkeypatch):
    """A male throughout, a female but on frame 2, a stranger on frame 4, and interpolated labels on frame 3."""
    monkeypatch.setattr(LivePrediction, "_ask", lambda _: None)
    rows = [(n, a) for n in range(FRAMES) for a in (0, 1) if (n, a) != (2, 0)] + [(4, -1)]
    frames, animals = np.array(rows).T
    xy = XY + np.column_stack([frames + 20 * (animals % 3), 0 * frames])[:, None]
    found = PoseTable.of(frames, xy, confidence=np.full((len(xy), 4), 0.8), track=animals, names=("female", "male"))
    with Project.create(tmp_path / "p", load_skeleton("mouse")) as project:
        imported(project, write_numbered(tmp_path / "pen.mp4", FRAMES))
        model, (video,) = add_model(project), project.videos()
        project.predictions.write_video(model.id, video, project.add_tracks("Import", video.id, found))
        project.put_labels("Import", video.id, {3: FrameLabels((pose(XY + (24, 1), Origin.INTERPOLATED),))})
    window.open_project(project.folder)
    hands.wait(lambda: window.editor.prediction)
    return lambda: VideoPoses(window.session.project, video, model.id)


def test_an_animal_stays_selected_and_named_through_corrections_and_frames(window, hands, pen):
    listed = window.workspace.video_page.animals.list
    hands.drag(hands.on_screen(XY[0] + (20, 0)), hands.on_screen(np.array([12, 6])))
    assert listed.currentItem().text(0) == "male" and listed.topLevelItemCount() == 2
    for frame in (1, 2, 3, 4):
        hands.key(Qt.Key.Key_Return)
        hands.at_frame(frame)
        assert listed.currentItem().text(0) == "male"
    final = pen().read()
    accepted = (final.origin == Origin.ACCEPTED).any(axis=1)
    assert [final.name(track) for track in final.track[accepted].tolist()] == ["male"] * 4
    assert final.xy[accepted, 3, 0].tolist() == [30, 31, 32, 33] and len(final) == 2 * FRAMES


@pytest.mark.parametrize("seed", range(4))
def test_the_window_shows_the_final_poses_after_any_edits(window, hands, pen, seed):
    editor, session, repairs, rng = window.editor, window.session, window.studio.repairs, random.Random(seed)
    first_edit = session.project.undo_title()

    def place():
        editor.place(PointIndex(editor.animal, rng.randrange(4)), (rng.uniform(0, 64), rng.uniform(0, 48)))

    def on_point(edit):
        return lambda: (editor.select(PointIndex(editor.animal, rng.randrange(4))), edit())

    def on_range(repair):
        return lambda: (window.player.select(rng.randrange(FRAMES), rng.randrange(FRAMES)), repair())

    def add():
        editor.add_animal()
        place()
        editor.select_animal(0)  # while an animal is clicked in, a prediction in its place is hidden

    actions = [
        *[place, lambda: window.player.seek(rng.randrange(FRAMES))] * 3,
        *[lambda: editor.select_animal(rng.randrange(3))] * 2,
        *map(on_point, (editor.toggle_absent, editor.toggle_occluded, editor.remove_point)),
        *map(on_range, (repairs.accept, repairs.interpolate, lambda: repairs.exchange("animal"))),
        *(
            add,
            editor.accept,
            editor.accept_all,
            editor.remove_pose,
            editor.copy_previous,
            editor.toggle_empty,
            session.redo,
        ),
        lambda: editor.select_track(rng.choice(window.studio.overview.tracks or [0])),
        lambda: editor.move_pose((rng.uniform(-30, 30), 0)),
        *[lambda: session.project.undo_title() != first_edit and session.undo()] * 2,
    ]
    for _ in range(80):
        rng.choice(actions)()
        hands.wait(lambda: not session.writing and editor.prediction and window.player.frame == window.player.target)
        whole = pen().read()
        expected = whole.during(range(window.player.frame, window.player.frame + 1))
        shown = [own for own in editor.poses if np.isfinite(own.xy).any()]
        assert [own.track for own in shown] == expected.track.tolist()
        for own, xy, origin in zip(shown, expected.xy, expected.origin, strict=True):
            assert np.array_equal(own.xy, xy, equal_nan=True) and np.array_equal(own.origin, origin)
        assert np.array_equal(whole.without_repeats().track, whole.track)
