"""A person's identity edits: on the linking that they were made on, and on later ones."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.errors import TleapError
from core.pose.detections import Detections
from core.pose.labels import FrameLabels, Origin, State
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED, Crossing
from core.project.links import Links
from core.project.poses import VideoPoses
from core.project.project import Project
from core.project.track_editor import TrackEditor
from tests.helpers import pose, video_record

FRAMES, XY = 600, pose().xy
VIDEO = video_record("pen", FRAMES)
RIGHT = np.tile([1, 2, 3], (FRAMES, 1))
"""(frames, animals): each animal's track, or 0 where it is not detected. Animal n is at x = 100 n."""


@pytest.fixture
def editor(project):
    return editor_of(project)


def editor_of(project):
    project.set_skeleton(load_skeleton("mouse"))
    project.put_videos("Add", [VIDEO])
    return TrackEditor(project, VIDEO, "old")


def predict(project, model, tracks, crossings=(), shift=0):
    frame, animal = np.nonzero(tracks)
    xy = (XY + shift + animal[:, None, None] * [100, 0]).astype(np.float32)
    table = PoseTable.detections(frame, frame * 0 + UNTRACKED, xy, np.ones(xy.shape[:2]), np.ones(len(xy)))
    done = np.ones(FRAMES // 2, bool)
    parts = [Detections(part, table.during(part), ~done, done) for part in (range(300), range(300, FRAMES))]
    for part in parts:
        project.predictions.write_part(model, VIDEO, part)
    project.predictions.write_links(model, VIDEO, Links.of(parts, tracks[frame, animal], crossings))


def shown(project, model="old", **options):
    table, tracks = VideoPoses(project, VIDEO, model, **options).read(), np.zeros_like(RIGHT)
    tracks[table.frame, (table.xy[:, 1, 0] // 100).astype(int)] = table.track
    return tracks.tolist()


def switched(start, stop=None, tracks=RIGHT):
    tracks = tracks.copy()
    tracks[start:stop, :2] = tracks[start:stop, 1::-1].copy()
    return tracks


def crossing(frame):
    return Crossing(frame - 5, frame + 5, frame, (1, 2), 0.5)


def label(animal, track):
    return replace(pose(XY + np.array([100 * animal, 0])), track=track)


def test_a_swap_mends_a_switch_and_is_undone(project, editor):
    predict(project, "old", switched(200), [crossing(200), crossing(400)])
    editor.swap(1, 2, 200)
    assert shown(project) == RIGHT.tolist()
    assert shown(project, labels=False) == switched(200).tolist()
    assert [own.checked for own in VideoPoses(project, VIDEO, "old").identities.crossings] == [True, False]
    assert project.undo().title == "Swap animal1 and animal2"
    assert shown(project) == switched(200).tolist()


def test_a_swap_can_end_at_the_next_crossing(project, editor):
    predict(project, "old", switched(200, 400), [crossing(200), crossing(400)])
    editor.swap(1, 2, 200, editor.next_crossing([1, 2], 200))
    assert shown(project) == RIGHT.tolist()


@pytest.mark.parametrize("new", [RIGHT, switched(200), switched(0), RIGHT[:, ::-1] + 4])
def test_a_swap_holds_for_a_new_model_whether_or_not_that_makes_the_same_mistake(project, editor, new):
    predict(project, "old", switched(200), [crossing(200)])
    editor.swap(1, 2, 200)
    predict(project, "new", new, [crossing(200)], shift=2)
    assert np.array_equal(np.array(shown(project, "new"))[:, :2], RIGHT[:, :2])


def test_a_confirmed_crossing_mends_a_new_model_that_gets_it_wrong(project, editor):
    predict(project, "old", RIGHT, [crossing(200)])
    editor.confirm(crossing(200))
    predict(project, "new", switched(202), [crossing(202)], shift=2)
    assert shown(project, "new") == RIGHT.tolist()


def test_a_name_stays_with_its_animal_when_a_new_linking_numbers_them_differently(project, editor):
    predict(project, "old", RIGHT)
    editor.rename(1, " Bella ")
    with pytest.raises(TleapError, match="Another animal"):
        editor.rename(2, "bella")
    predict(project, "new", switched(0), shift=2)
    assert shown(project, "new") == RIGHT.tolist() and project.tracks("pen")[1].name == "Bella"


def test_split_and_join(project, editor):
    predict(project, "old", RIGHT)
    assert editor.split(1, 350).id == 4
    assert shown(project) == [[1, 2, 3]] * 350 + [[4, 2, 3]] * 250
    with pytest.raises(TleapError, match="both in 250 frames"):
        editor.join(2, 4)
    editor.join(1, 4)
    assert shown(project) == RIGHT.tolist() and not project.tracks("pen")


@pytest.mark.parametrize("kept", [1, 4])
def test_a_join_holds_for_a_linking_that_needs_none(project, editor, kept):
    broken = RIGHT.copy()
    broken[350:, 0] = 4
    predict(project, "old", broken)
    editor.join(kept, 5 - kept)
    predict(project, "new", RIGHT[:, ::-1], shift=2)
    assert [row[0] for row in shown(project)] == [kept] * FRAMES
    assert {row[0] for row in shown(project, "new")} == {kept}
    assert all(len(set(row) - {UNTRACKED}) == 3 for row in shown(project, "new"))


def test_a_deleted_track_stays_deleted_and_takes_no_other_animal_with_it(project, editor):
    ghost = RIGHT.copy()
    ghost[100:, 2] = 0
    predict(project, "old", ghost)
    editor.delete(3)
    assert shown(project) == [[1, 2, 0]] * FRAMES
    predict(project, "new", RIGHT, shift=2)
    assert shown(project, "new") == [[1, 2, 0]] * 100 + [[1, 2, 3]] * 500


def test_one_untracked_detection_can_be_given_a_track_or_removed(project, editor):
    predict(project, "old", np.tile([1, 2, UNTRACKED], (FRAMES, 1)))
    editor.assign(5, VideoPoses(project, VIDEO, "old").frame(5), 2, 1)
    editor.remove(6, VideoPoses(project, VIDEO, "old").frame(6), 2)
    editor.swap(1, 2, 0)
    assert shown(project)[4:7] == [[2, 1, UNTRACKED], [UNTRACKED, 1, 2], [2, 1, 0]]


def test_labels_follow_their_animals_unless_they_were_right_all_along(project, editor):
    predict(project, "old", switched(200))
    project.put_labels(
        "Label", "pen", {n: FrameLabels((label(0, track),)) for n, track in ((9, 1), (300, 2), (400, 1))}
    )
    editor.swap(1, 2, 200)
    assert [own.poses[0].track for own in project.video_labels("pen").values()] == [1, 1, 1]
    assert shown(project) == RIGHT.tolist()
    editor.delete(1, 350)
    assert list(project.video_labels("pen")) == [9, 300]


def test_a_correction_does_not_hold_a_new_model_to_the_old_ones_switch(project, editor):
    predict(project, "old", switched(200))
    final = VideoPoses(project, VIDEO, "old").frame(300)
    edited = final.poses[0].changed(0, state=State.VISIBLE, origin=Origin.PLACED)
    project.put_labels("Move", "pen", {300: final.with_pose(0, edited)})
    predict(project, "new", RIGHT, shift=2)
    assert shown(project, "new") == RIGHT.tolist()


def test_links_do_not_apply_to_a_part_that_was_predicted_again(project, editor):
    predict(project, "old", RIGHT)
    part = project.predictions.read_part("old", VIDEO, range(300))
    project.predictions.write_part("old", VIDEO, replace(part, table=replace(part.table, score=part.table.score / 2)))
    assert shown(project) == [[UNTRACKED] * 3] * 300 + [[1, 2, 3]] * 300


_EDITS = st.tuples(
    st.sampled_from(["swap", "swap", "split", "join", "delete"]),
    st.tuples(st.integers(0, 9), st.integers(0, 9)),
    st.tuples(st.integers(0, FRAMES - 1), st.integers(1, FRAMES)),
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.too_slow])
@given(st.lists(_EDITS, min_size=3, max_size=6))
def test_any_edits_give_what_the_same_edits_give_on_an_array(tmp_path_factory, edits):
    tracks = RIGHT.copy()
    tracks[100:330, 0], tracks[400:, 1], tracks[380:400, 1] = 0, 4, 0
    with Project.create(tmp_path_factory.mktemp("edits")) as project:
        editor = editor_of(project)
        predict(project, "old", tracks, [crossing(350)])
        for kind, chosen, (start, length) in edits:
            ids = np.unique(tracks[tracks > 0]).tolist() or [1]
            (first, second), rows = (ids[n % len(ids)] for n in chosen), tracks[start : start + length]
            if kind == "swap" and first != second:
                editor.swap(first, second, start, start + length)
                rows[:] = np.select([rows == first, rows == second], [second, first], rows)
            elif kind == "split":
                tracks[start:][tracks[start:] == first] = editor.split(first, start).id
            elif kind == "join" and not ((tracks == first).any(axis=1) & (tracks == second).any(axis=1)).any():
                editor.join(first, second)
                tracks[tracks == second] = first
            elif kind == "delete":
                editor.delete(first, start, start + length)
                rows[rows == first] = 0
            assert shown(project) == tracks.tolist()
