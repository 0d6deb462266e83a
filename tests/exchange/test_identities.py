"""Which animal is which, in and out of other tools' files."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest

import tleap
from core.exchange.drawing import PosePainter
from core.exchange.exporting import Export, export
from core.pose.labels import FrameLabels, State
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.project.poses import VideoPoses
from core.project.track_editor import TrackEditor
from tests.exchange.helpers import FRAMES, SUFFIXES, XY, as_set, exported, final_points, with_predictions
from tests.helpers import MOUSE, add_model, imported, points_xml, write_numbered, write_xml

NAMES = ["Zoë & <b>", "412", "no 7"]


def skeleton_xml(frame, x, attributes):
    points = points_xml(dict(zip(MOUSE, XY + (x, frame), strict=True)), f'frame="{frame}" outside="0"')
    texts = "".join(f'<attribute name="{key}">{value}</attribute>' for key, value in attributes.items())
    return f'<skeleton frame="{frame}">{points}{texts}</skeleton>'


def track_xml(frames, x, **attributes):
    return f'<track label="mouse">{"".join(skeleton_xml(frame, x, attributes) for frame in frames)}</track>'


def from_cvat(project, folder, *tracks):
    imported(
        project, write_numbered(folder / "clip.mp4", FRAMES), write_xml(folder / "a.xml", "".join(tracks), "clip.mp4")
    )
    return project.videos()[0]


def places(project, model=None):
    """By name: each frame, with where the animal is from left to right."""
    table, found = VideoPoses(project, project.videos()[0], model).read(), {}
    for frame, track, xy in zip(table.frame.tolist(), table.track.tolist(), table.xy, strict=True):
        found.setdefault(table.name(track), []).append((frame, round(float(xy[0, 0] - XY[0, 0]))))
    return found


def at(frames, x):
    return [(frame, x) for frame in frames]


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ({}, {}, ["animal1", "animal2"]),
        ({"Mouse ID": "B7"}, {"Mouse ID": "A2"}, ["B7", "A2"]),
        ({"name": "mouse"}, {"name": "mouse"}, ["animal1", "animal2"]),
        ({"name": ""}, {"name": "animal1"}, ["animal2", "animal1"]),
    ],
)
def test_cvats_tracks_become_tracks(project, tmp_path, first, second, names):
    from_cvat(project, tmp_path, track_xml(range(4), 1, **first), track_xml(range(2, 6), 30, **second))
    assert places(project) == dict(zip(names, (at(range(4), 1), at(range(2, 6), 30)), strict=True))


def test_tracks_of_one_name_are_one_animal(project, tmp_path):
    tracks = track_xml([0, 1], 1, id="a"), track_xml(range(5), 30, id="b"), track_xml([3, 4], 9, id="a")
    from_cvat(project, tmp_path, *tracks)
    assert places(project)["a"] == at([0, 1], 1) + at([3, 4], 9)


def test_grouped_tracks_of_single_points_are_animals(project, tmp_path):
    tracks = (
        f'<track label="{name}" group_id="{group}">'
        + "".join(f'<points frame="{frame}" points="{x + shift},{y}"/>' for frame in frames)
        + "</track>"
        for group, shift, frames in ((4, 1, range(3)), (9, 30, range(1, 5)))
        for name, (x, y) in zip(MOUSE, XY, strict=True)
    )
    from_cvat(project, tmp_path, *tracks)
    assert places(project) == {"animal1": at(range(3), 1), "animal2": at(range(1, 5), 30)}


@pytest.mark.parametrize("kind", ["coco", "datumaro"])
def test_cvats_track_ids_in_json_become_tracks(project, tmp_path, kind):
    def points(x):
        return np.column_stack([XY + (x, 0), [2] * 4]).ravel().tolist()

    shapes = [[(0, 1), (5, 30)], [(5, 30), (0, 1)], [(5, 30)]]
    if kind == "coco":
        document = {
            "categories": [{"id": 1, "name": "mouse", "keypoints": list(MOUSE)}],
            "images": [{"id": n, "file_name": f"frame_{n:06d}.png"} for n in range(3)],
            "annotations": [
                {"image_id": n, "category_id": 1, "keypoints": points(x), "attributes": {"track_id": id_}}
                for n, own in enumerate(shapes)
                for id_, x in own
            ],
        }
    else:
        skeletons = {"items": [{"label_id": 0, "labels": list(MOUSE)}]}
        shape = {"type": "skeleton", "label_id": 0}
        document = {
            "categories": {"label": {"labels": [{"name": "mouse"}]}, "points": skeletons},
            "items": [
                {
                    "id": f"frame_{n:06d}",
                    "annotations": [shape | {"points": points(x), "attributes": {"track_id": id_}} for id_, x in own],
                }
                for n, own in enumerate(shapes)
            ],
        }
    (tmp_path / "default.json").write_text(json.dumps(document))
    imported(project, tmp_path / "default.json", write_numbered(tmp_path / "clip.mp4", FRAMES))
    assert places(project) == {"animal1": at([0, 1], 1), "animal2": at([0, 1, 2], 30)}


def test_a_swap_and_a_new_name_reach_the_tasks_own_tracks(project, tmp_path):
    video = from_cvat(project, tmp_path, track_xml(range(6), 1, id="a", coat="grey"), track_xml(range(6), 30, id="b"))
    ids = {track.name: id_ for id_, track in project.tracks(video.id).items()}
    TrackEditor(project, video, None).swap(ids["a"], ids["b"], 3)
    TrackEditor(project, video, None).rename(ids["b"], "Bo")
    export(project, tmp_path / "out", Export("cvat"))
    tracks = ElementTree.parse(tmp_path / "out" / "clip.xml").iter("track")
    first, second = sorted(tracks, key=lambda track: track.findtext("skeleton/attribute[@name='id']") != "a")
    for track, shifts in ((first, [1, 1, 1, 30, 30, 30]), (second, [30, 30, 30, 1, 1, 1])):
        noses = track.iterfind("skeleton/points[@label='nose'][@outside='0']")
        assert [float(nose.get("points").split(",")[0]) - XY[0, 0] for nose in noses] == shifts
    assert first.findtext("skeleton/attribute[@name='coat']") == "grey"
    with tleap.Project.create(tmp_path / "again") as again:
        imported(again, tmp_path / "out" / "clip.xml", tmp_path / "clip.mp4")
        assert places(again) == places(project)


@pytest.mark.parametrize("names", [NAMES, NAMES[:1]])
@pytest.mark.parametrize("name", ["csv", "cvat", "dlc", "sleap", "nwb", "coco"])
def test_names_are_read_by_each_tools_reader_and_survive_a_round_trip(project, tmp_path, name, names):
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, write_numbered(tmp_path / "clip.mp4", FRAMES))
    rows = np.array([(frame, n) for frame in range(FRAMES) for n in range(len(names)) if frame != n + 2])
    table = PoseTable.of(rows[:, 0], XY + (rows[:, ::-1] * (15, 1))[:, None], track=rows[:, 1], names=names)
    project.set_current_model(add_model(project).id)
    (video,) = project.videos()
    project.predictions.write_video("model", video, project.add_tracks("Tracks", video.id, table))
    found = exported(project, tmp_path, name, predictions=True)
    assert as_set(found, True) == as_set(final_points(project), True)
    with tleap.Project.create(tmp_path / "again") as again:
        imported(again, tmp_path / f"{name}{SUFFIXES.get(name, '')}", *[tmp_path / "clip.mp4"][: name != "coco"])
        model = again.predictors().shown
        back = places(again, model and model.id)
    assert {own: [x for _, x in found] for own, found in back.items()} == {
        own: [15 * n] * (FRAMES - 1) for n, own in enumerate(names)
    }


def test_a_table_of_labels_comes_back_with_its_tracks_and_states(project, tmp_path):
    video = from_cvat(project, tmp_path, track_xml(range(3), 1, id="a"), track_xml(range(3), 30, id="b"))
    first, second = project.frame_labels(video.id, 1).poses
    project.put_labels("Occlude", video.id, {1: FrameLabels((first.changed(0, state=State.OCCLUDED), second))})
    export(project, tmp_path / "t.csv", Export("csv"))
    with tleap.Project.create(tmp_path / "again") as again:
        imported(again, tmp_path / "t.csv", tmp_path / "clip.mp4")
        export(again, tmp_path / "again.csv", Export("csv"))
    assert "occluded" in (text := (tmp_path / "again.csv").read_text()) and text == (tmp_path / "t.csv").read_text()


def test_the_overlay_shows_each_animal_in_its_tracks_colour(project, tmp_path):
    poses = VideoPoses(project, with_predictions(project, tmp_path, {(0, 0), (0, 1)}), "model")
    image = PosePainter(project.skeleton()).paint(
        np.zeros((500, 500, 3), np.uint8), poses.frame(0), poses.track, 20, 60
    )
    for track, (left, right) in zip(poses.tracks, ((90, 200), (330, 440)), strict=True):
        rows, columns = np.nonzero((np.abs(image - np.array([*bytes.fromhex(track.colour[1:])])) < 30).all(axis=2))
        assert left < columns.min() < columns.max() < right
        assert rows.min() < 78 and rows.max() > 150  # its name above the nose, and the lines of its body
