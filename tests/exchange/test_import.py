import shutil
import zipfile

import numpy as np
import pytest

from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.pose import corrections
from core.pose.labels import FrameLabels, State
from core.project.project import DATABASE
from tests.helpers import (
    MOUSE,
    image_xml,
    imported,
    number_in,
    points_xml,
    pose,
    write_images,
    write_numbered,
    write_xml,
)


@pytest.fixture
def study(tmp_path):
    """A video with labels on frames 1 and 2."""
    write_numbered(tmp_path / "study" / "clip.mp4")
    write_xml(tmp_path / "study" / "job.xml", image_xml(1) + image_xml(2), source="Clip.MP4")
    return tmp_path / "study"


def labelled(project):
    return {video.name: list(project.marks(video.id)) for video in project.videos()}


def labelled_pictures(project):
    """The number painted in each labelled frame."""
    numbers = []
    for video in project.videos():
        with project.media(video).open() as reader:
            numbers += [number_in(reader.read(frame)) for frame in project.marks(video.id)]
    return numbers


def test_planning_writes_nothing_and_applying_is_one_undo_step(project, study):
    before = (project.folder / DATABASE).read_bytes()
    plan = plan_import(project, [study / "job.xml"])
    assert (project.folder / DATABASE).read_bytes() == before and not plan.problems
    apply_import(project, plan)
    assert labelled(project) == {"clip.mp4": [1, 2]} and project.skeleton().name == "mouse"
    project.undo()
    assert (project.videos(), project.skeleton()) == ([], None)


def test_importing_again_changes_nothing_and_keeps_corrections(project, study):
    imported(project, study)
    video = project.videos()[0].id
    first, second = (project.frame_labels(video, frame).poses[0] for frame in (1, 2))
    edits = {1: corrections.place(first, 0, (60, 40)), 2: corrections.remove_all(second)}
    project.put_labels("Correct", video, {frame: FrameLabels((edited,)) for frame, edited in edits.items()})
    imported(project, study)
    assert project.undo_title() == "Correct"

    moved = f'<skeleton label="mouse">{points_xml({name: (x + 1, y) for name, (x, y) in MOUSE.items()})}</skeleton>'
    imported(project, write_xml(study / "job.xml", image_xml(1, moved) + image_xml(2, moved), source="clip.mp4"))
    (merged,) = project.frame_labels(video, 1).poses
    assert merged.xy.tolist() == [[60, 40], [6, 15], [16, 15], [11, 45]]
    assert labelled(project) == {"clip.mp4": [1]}


def test_another_animal_from_a_second_export_is_added(project, study):
    other = points_xml({name: (x + 45, y) for name, (x, y) in MOUSE.items()})
    imported(project, study)
    imported(project, write_xml(study / "other.xml", image_xml(1, other), source="clip.mp4"))
    assert [found.xy[0, 0] for found in project.frame_labels(project.videos()[0].id, 1).poses] == [10, 55]


def test_aliases_in_any_order_land_on_the_presets_keypoints(project, study):
    renamed = dict(zip(("TailBase", "rightear", "Left Ear", "snout"), reversed(MOUSE.values()), strict=True))
    imported(project, write_xml(study / "job.xml", image_xml(1, points_xml(renamed)), source="clip.mp4"))
    assert np.array_equal(project.frame_labels(project.videos()[0].id, 1).poses[0].xy, pose().xy)


def test_labels_wait_for_a_missing_video(project, study, tmp_path):
    shutil.move(study / "clip.mp4", tmp_path / "clip.mp4")
    for _ in range(2):
        assert "'Clip.MP4' is missing" in imported(project, study).problems[0].message
    assert project.media(project.videos()[0]) is None
    imported(project, tmp_path / "clip.mp4")
    assert labelled(project) == {"clip.mp4": [1, 2]} and labelled_pictures(project) == [1, 2]


def test_a_moved_video_is_linked_again_by_its_content(project, study, tmp_path):
    imported(project, study)
    imported(project, shutil.move(study / "clip.mp4", tmp_path / "renamed.mp4"))
    assert labelled(project) == {"renamed.mp4": [1, 2]}


def test_videos_of_one_name_get_their_own_folders_labels(project, tmp_path):
    for number in (1, 2):
        write_numbered(tmp_path / "in" / f"cow{number}" / "video.mp4", first=100 * number)
        write_xml(tmp_path / "in" / f"cow{number}" / "annotations.xml", image_xml(number), source="video.mp4")
    imported(project, tmp_path / "in")
    assert labelled_pictures(project) == [101, 202]


def test_images_are_matched_by_name_and_keep_their_labels_when_the_folder_grows(project, tmp_path):
    write_images(tmp_path / "set" / "images", ["b2.png", "b10.png"], first=1)
    imported(project, write_xml(tmp_path / "set" / "annotations.xml", image_xml(0, name="B10.png")))
    imported(project, write_images(tmp_path / "set" / "images", ["a.png"], first=9))
    assert project.videos()[0].info.images == ("b2.png", "b10.png", "a.png")
    assert labelled_pictures(project) == [2]


def test_labels_wait_for_missing_images(project, tmp_path):
    imported(project, write_xml(tmp_path / "xml" / "a.xml", image_xml(0, name="y.png")))
    imported(project, write_images(tmp_path / "photos", ["x.png", "y.png"], first=1))
    assert labelled_pictures(project) == [2]


def test_waiting_labels_of_different_exports_never_share_a_video(project, tmp_path):
    for job in ("job1", "job2"):
        write_xml(tmp_path / job / "export" / "annotations.xml", image_xml(1).replace("10,5", f"1{job[-1]},5"))
    imported(project, tmp_path / "job1", tmp_path / "job2")
    assert sum(project.labelled_counts().values()) == 2


def test_a_zips_own_frames_are_kept_in_the_project(project, tmp_path):
    write_images(tmp_path / "z" / "images", ["frame_000003.PNG", "frame_000004.PNG"], first=3)
    write_xml(tmp_path / "z" / "annotations.xml", image_xml(3, "") + image_xml(4), source="gone.mp4")
    archive = shutil.make_archive(str(tmp_path / "task 1"), "zip", tmp_path / "z")
    for _ in range(2):
        assert not imported(project, archive).problems
    assert labelled(project) == {"task 1": [1]} and labelled_pictures(project) == [4]
    assert project.locate(project.videos()[0]).is_relative_to(project.folder)


def test_a_table_gives_subjects(project, study):
    (study / "videos.csv").write_text("video,subject,pen\nclip,Bella,4\n")
    imported(project, study)
    assert [(video.subject, video.tags) for video in project.videos()] == [("Bella", {"pen": "4"})]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (image_xml(1, points_xml({"wing": (1, 1)})), "skeleton does not match: wing"),
        (image_xml(3) + image_xml(10), "reach frame 10, but clip.mp4 has only 10"),
        (image_xml(3).replace('width="64"', 'width="128"'), "drawn on 128x48"),
        (image_xml(3)[:-3], "broken"),
    ],
)
def test_a_file_with_an_error_adds_no_labels(project, study, body, cause):
    imported(project, study)
    plan = plan_import(project, [write_xml(study / "bad.xml", body, source="clip.mp4")])
    (error,) = plan.errors
    assert "bad.xml" in error and cause in error
    assert not any(entry.frames for entry in plan.entries)


def test_an_export_in_another_format_is_not_taken_for_bare_images(project, tmp_path):
    (write_images(tmp_path / "coco", ["a.png"]) / "person_keypoints.json").write_text("{}")
    plan = plan_import(project, [shutil.make_archive(str(tmp_path / "coco"), "zip", tmp_path / "coco")])
    assert "coco.zip: it holds no CVAT XML" in plan.errors[0] and not plan.entries


@pytest.mark.parametrize(("name", "size"), [("../outside.xml", 1), ("annotations.xml", 60_000_000)])
def test_hostile_zips_are_refused(project, tmp_path, name, size):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(size))
    assert "a.zip: refused" in plan_import(project, [tmp_path / "a.zip"]).errors[0]


@pytest.mark.parametrize(
    ("folder", "points", "occluded", "reference"),
    [
        ("cattle-chute", 5192, 454, "mouth to ear"),
        ("horse-walk", 15195, 0, "Nostril to Poll"),
        ("mouse-scales", 10277 + 2364, 0, "left_ear to right_ear"),
    ],
)
def test_the_public_data_sets_import_whole(project, data, folder, points, occluded, reference):
    assert not imported(project, data / folder).problems
    poses = [pose for frames in project.labels().values() for found in frames.values() for pose in found.poses]
    assert sum(pose.positioned.sum() for pose in poses) == points
    assert sum((pose.state == State.OCCLUDED).sum() for pose in poses) == occluded
    assert project.skeleton().reference_text == reference
