"""COCO Keypoints, YOLO Pose, Datumaro and backups."""

import json
import shutil

import pytest

from core.exchange.planning import plan_import
from core.pose.labels import Origin, State
from tests.helpers import imported, poses_of, write_images, write_numbered

NAMES = ["nose", "tail"]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path


def coco(annotations):
    images = [{"id": 1, "file_name": "frame_000005.png", "width": 64, "height": 48}]
    return {"categories": [{"id": 17, "name": "m", "keypoints": NAMES, "skeleton": [[1, 2]]}], "images": images} | {
        "annotations": [{"image_id": 1, "category_id": 17} | own for own in annotations]
    }


def test_coco_frames_come_from_the_names_and_absent_points_lose_their_leftovers(project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4")
    write_json(
        tmp_path / "in" / "a.json", coco([{"keypoints": [1, 2, 1, 900, -4, 0], "attributes": {"keyframe": False}}])
    )
    imported(project, tmp_path / "in")
    ((frame, found),) = poses_of(project)
    assert (frame, found.state.tolist(), found.origin[0]) == (5, [State.OCCLUDED, State.ABSENT], Origin.IMPORTED)
    assert found.xy[0].tolist() == [1, 2] and len(project.skeleton().edges) == 1


def test_a_coco_data_set_finds_its_images_and_passes_over_its_boxes(project, tmp_path):
    write_images(tmp_path / "set" / "images" / "val", ["frame_000005.png"])
    write_json(tmp_path / "set" / "annotations" / "person_keypoints_val.json", coco([{"keypoints": [1, 2, 2] * 2}]))
    write_json(tmp_path / "set" / "annotations" / "instances_val.json", coco([{"bbox": [1, 2, 3, 4]}]))
    (entry,) = imported(project, shutil.make_archive(tmp_path / "set", "zip", tmp_path / "set")).entries
    assert entry.points == 2 and project.media(project.videos()[0])


def test_an_empty_coco_export_asks_for_cvat_xml(project, tmp_path):
    (error,) = plan_import(project, [write_json(tmp_path / "a.json", coco([]))]).errors
    assert "CVAT for images 1.1" in error


def test_yolo_is_scaled_by_each_picture_and_a_short_line_is_listed(project, tmp_path):
    write_images(tmp_path / "set" / "images" / "train", ["a.png", "b.png"])
    (labels := tmp_path / "set" / "labels" / "train").mkdir(parents=True)
    (labels / "a.txt").write_text("0\n")
    (labels / "b.txt").write_text("0 .5 .5 1 1 0.25 0.5 2 -3.1 6.5 0\n")
    (tmp_path / "set" / "data.yaml").write_text("kpt_shape: [2, 3]\nnames: {0: m}\nkpt_names: {0: [nose, tail]}")
    plan = imported(project, tmp_path / "set")
    ((frame, found),) = poses_of(project)
    assert (frame, found.xy[0].tolist(), found.state[1]) == (1, [16, 24], State.ABSENT)
    assert "a.txt" in plan.problems[0].message


def test_datumaro_gives_height_first_and_keyframes_for_each_point(project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4")
    shape = {"type": "skeleton", "label_id": 0, "points": [1, 2, 2, 3, 4, 1], "attributes": {"track_id": 0}}
    shape["points_attributes"] = [{"keyframe": True}, {"keyframe": False}]
    categories = {"label": {"labels": [{"name": "m"}]}, "points": {"items": [{"label_id": 0, "labels": NAMES}]}}
    item = {"id": "frame_000007", "annotations": [shape], "image": {"size": [48, 64]}}
    write_json(tmp_path / "in" / "default.json", {"categories": categories, "items": [item]})
    imported(project, tmp_path / "in")
    ((frame, found),) = poses_of(project)
    assert (frame, found.origin.tolist(), found.state[1]) == (7, [Origin.IMPORTED, Origin.INTERPOLATED], State.OCCLUDED)


def backup(folder, first):
    """Frames 2, 4, 6, 8 and 10 of a video, with 6 deleted, and a track with keyframes on 2 and 8 that ends on 10."""

    def point(label):
        keys = ((0, 0, False), (3, 30, False), (4, 30, True))
        shapes = [{"frame": n, "type": "points", "points": [x + first, 5], "outside": gone} for n, x, gone in keys]
        return {"label": label, "shapes": shapes}

    write_numbered(folder / "data" / "video.mp4", 12, first=first)
    labels = [{"name": "m", "type": "skeleton", "sublabels": [{"name": name} for name in NAMES]}]
    data = {"start_frame": 2, "stop_frame": 10, "frame_filter": "step=2", "deleted_frames": [2]}
    write_json(folder / "task.json", {"name": f"t{first}", "labels": labels, "data": data, "jobs": [{"stop_frame": 4}]})
    track = {"label": "m", "shapes": [{"frame": 0, "type": "skeleton"}], "elements": [*map(point, NAMES)]}
    write_json(folder / "annotations.json", [{"tracks": [track]}])


@pytest.mark.parametrize("tasks", [1, 2])
def test_backups_apply_start_step_and_deleted_frames_and_keep_their_videos(project, tmp_path, tasks):
    for number in range(tasks):
        backup(tmp_path / "b" / f"task_{number}" if tasks > 1 else tmp_path / "b", 20 * number)
    if tasks > 1:
        write_json(tmp_path / "b" / "project.json", {"name": "p", "labels": []})
    imported(project, shutil.make_archive(tmp_path / "backup", "zip", tmp_path / "b"))
    found = sorted((own.xy[0, 0], frame, own.origin[0]) for frame, own in poses_of(project))
    expected = [(0, 2, Origin.IMPORTED), (10, 4, Origin.INTERPOLATED), (30, 8, Origin.IMPORTED)]
    assert found == sorted((x + 20 * number, *rest) for number in range(tasks) for x, *rest in expected)
    assert [project.locate(video).is_relative_to(project.folder) for video in project.videos()] == [True] * tasks


def test_a_bad_video_in_a_zip_is_named_by_its_place_there(project, tmp_path):
    backup(tmp_path / "b", 0)
    (tmp_path / "b" / "data" / "video.mp4").write_bytes(b"no video")
    archive = shutil.make_archive(tmp_path / "backup", "zip", tmp_path / "b")
    (error,) = plan_import(project, [archive]).errors
    assert error.startswith(str(tmp_path / "backup.zip" / "data" / "video.mp4"))
