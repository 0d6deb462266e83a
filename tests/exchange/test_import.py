import gc
import shutil
import zipfile
from pathlib import Path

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


def test_a_mapping_is_offered_and_remembered(project, study):
    imported(project, study)
    theirs = {"Schnauze": (1, 2), "left ears": (3, 4), "collar": (5, 6)}
    path = write_xml(study / "other.xml", image_xml(5, points_xml(theirs)), source="clip.mp4")
    assert plan_import(project, [path]).unmatched == {"Schnauze": None, "left ears": "left_ear", "collar": None}
    imported(project, path, mapping={"schnauze": "nose", "left ears": "left_ear", "collar": ""})
    plan = imported(project, write_xml(path, image_xml(6, points_xml(theirs)), source="clip.mp4"))
    assert "Schnauze is nose" in plan.problems[0].message and "collar is left out" in plan.problems[0].message
    assert project.frame_labels(project.videos()[0].id, 6).poses[0].xy[:2].tolist() == [[1, 2], [3, 4]]


def test_the_user_chooses_among_skeletons_and_numbers_match_only_their_own(project, study):
    def skeleton(label, count):
        return f'<skeleton label="{label}">{points_xml({str(n): (n, count) for n in range(count)})}</skeleton>'

    both = write_xml(study / "job.xml", image_xml(1, skeleton("pen", 3) + skeleton("cup", 2)), source="clip.mp4")
    assert imported(project, both, animal="CUP").animals == {"pen": 3, "cup": 2}
    assert project.skeleton().name == "cup" and project.frame_labels(project.videos()[0].id, 1).poses[0].xy[1, 1] == 2
    other = write_xml(study / "job.xml", image_xml(2, skeleton("fork", 2)), source="clip.mp4")
    assert "does not match" in plan_import(project, [other]).errors[0]
    assert imported(project, other, by_order=True).entries[0].points == 2


def test_labels_for_a_picture_of_another_size_are_left_out_and_listed(project, tmp_path):
    write_images(tmp_path / "set", ["a.png", "b.png"])
    body = image_xml(0, name="a.png") + image_xml(1, name="b.png").replace('width="64"', 'width="32"')
    plan = imported(project, write_xml(tmp_path / "set" / "a.xml", body))
    assert labelled(project) == {"set": [0]} and "b.png" in plan.problems[0].message


def test_zips_nest_twice_at_most(project, study, tmp_path):
    def wrapped(folder, name):
        return Path(shutil.make_archive(tmp_path / name / name, "zip", folder)).parent

    twice = wrapped(wrapped(study, "one"), "two")
    assert [entry.points for entry in plan_import(project, [twice]).entries] == [8]
    assert "refused" in plan_import(project, [wrapped(twice, "three")]).errors[0]


def test_one_bad_video_is_one_error(project, study):
    (study / "torn.mp4").write_bytes(b"\0" * 99)
    plan = plan_import(project, [study])
    assert ["torn.mp4" in error for error in plan.errors] == [True] and plan.entries[0].points == 8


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


@pytest.mark.filterwarnings("error")
def test_the_folder_for_unpacking_goes_with_the_plan_and_without_a_warning(project, tmp_path):
    plan = plan_import(project, [write_numbered(tmp_path / "a.mp4")])
    folder = plan.staging.folder
    assert folder.is_dir()
    del plan
    gc.collect()
    assert not folder.exists()
