import numpy as np
import pytest

from core.exchange.planning import plan_import
from core.pose.labels import State
from core.pose.presets import load_skeleton
from tests.helpers import imported, mouse_folder, write_images

COW = load_skeleton("cow")


def test_the_mouse_layout_imports_with_hidden_points_and_names_a_bad_file(project, tmp_path):
    texts = {
        "a": "a\n1 1 40 40\nnan nan 5 15 15.5 15 10 45",
        "b": "\ufeffb\r\n\r\n1 1 4 4\r\n1\t2 3 4 5 6 NaN NaN\r\n",
        "c": "c\n",
    }
    plan = imported(project, mouse_folder(tmp_path / "set", texts))
    (video,) = project.videos()
    first, second = (found.poses[0] for found in project.video_labels(video.id).values())
    assert project.skeleton().name == "mouse" and first.state[0] == second.state[3] == State.ABSENT
    assert first.xy[2].tolist() == [15.5, 15] and second.xy[0].tolist() == [1, 2]
    assert "c.txt" in plan.problems[0].message


def test_the_published_mouse_files_agree_with_their_cvat_export(project, data, tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "images").symlink_to(data / "mouse-scales" / "test" / "images")
    (tmp_path / "set" / "labels").mkdir()
    for path in (data / "mouse-scales" / "test" / "labels").iterdir():
        (tmp_path / "set" / "labels" / path.name).write_bytes(path.read_bytes())
    plain, exported = (plan_import(project, [folder]) for folder in (tmp_path / "set", data / "mouse-scales" / "test"))
    assert not plain.problems and plain.entries[0].points == exported.entries[0].points == 2364
    points = ([found.poses[0].xy for _, found in sorted(plan.entries[0].frames.items())] for plan in (plain, exported))
    assert np.allclose(*points, atol=0.006, equal_nan=True)


def tleap_folder(folder, rows, separator=",", samples=""):
    """`rows` are (frame, x of every point)."""
    write_images(folder / "dataset_frames" / "clip", [f"{frame}.png" for frame, _ in rows])
    header = [
        "video",
        "frame",
        *(f"{name.replace(' ', '_')}_{part}" for name in COW.names for part in ("x", "y", "likelihood")),
    ]
    lines = [header, *(["clip", frame, *(v for n in range(17) for v in (x, n, 1))] for frame, x in rows)]
    (folder / "dataset_frames" / "labels_csv").mkdir()
    text = "\n".join(separator.join(map(str, line)) for line in lines)
    (folder / "dataset_frames" / "labels_csv" / "clip.csv").write_text(
        text.replace(".", "," if separator == ";" else ".")
    )
    (folder / "trainingset.csv").write_text(f"filename,start_frame,end_frame\n{samples}")
    return folder


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_t_leap_samples_are_shots_and_a_repeated_pose_belongs_to_the_last_frame(project, tmp_path, separator):
    rows = [(4, 1.5), (5, 1.5), (6, 2.5), (7, 2.5), (20, 3.5), (21, 4.5)]
    imported(project, tleap_folder(tmp_path / "set", rows, separator, "clip,4,5\nclip,6,7"))
    (video,) = project.videos()
    labels = project.video_labels(video.id)
    assert project.skeleton() == COW and [video.info.shot(n) for n in (1, 2, 5)] == [range(2), range(2, 4), range(4, 6)]
    assert {video.info.images[n]: found.poses[0].xy[0, 0] for n, found in labels.items()} == {
        "5.png": 1.5,
        "7.png": 2.5,
        "20.png": 3.5,
        "21.png": 4.5,
    }


def test_a_t_leap_table_without_frames_holds_predictions_unless_told(project, tmp_path):
    table = tleap_folder(tmp_path / "set", [(1, 1)]) / "dataset_frames" / "labels_csv" / "clip.csv"
    plan = imported(project, table := table.rename(tmp_path / "007.csv"))
    (video,) = project.videos()
    assert "taken as predictions" in plan.problems[0].message and not project.labelled_counts()
    assert (video.name, video.tags, video.trajectory_only) == ("007", {"recording": "clip"}, True)
    assert imported(project, table, role="labels").entries[0].points == 17


def test_the_authors_sample_imports(project, data):
    (entry,) = imported(project, data / "t-leap-sample").entries
    assert (entry.video.info.frames, sorted(entry.frames), entry.points) == (8, [1, 3, 5, 7], 68)
    assert project.skeleton() == COW
