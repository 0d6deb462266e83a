"""The commands, as people type them."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from core.cli.main import main
from core.project.project import DATABASE
from tests.helpers import (
    MOUSE,
    image_xml,
    imported,
    points_xml,
    write_dlc_predictions,
    write_images,
    write_numbered,
    write_xml,
)


@pytest.fixture
def tleap(tmp_path, monkeypatch, capfd):
    """Runs a command in this process, which saves loading the libraries each time."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["tleap", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        said = capfd.readouterr()
        assert ended.value.code == status, said.err
        return said.err if status else said.out

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def installed(tmp_path):
    """Runs the installed command, for a test of its environment or of all that a terminal would show."""

    def run(*arguments, status=0, **environment):
        command = [shutil.which("tleap", path=Path(sys.executable).parent), *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_labels_go_in_and_come_out(tleap, tmp_path):
    write_images(tmp_path / "set" / "photos", ["a.png", "b.png"])
    write_xml(tmp_path / "set" / "labels.xml", image_xml(0, points_xml(extra='occluded="1"'), name="b.png"))
    tleap("new", "p")
    assert "Would import 1 image folder, with 4 points" in tleap("import", "p", "set", "--dry-run")
    assert json.loads(tleap("info", "p", "--json"))["videos"] == []
    assert "left_ear / right_ear" in tleap("import", "p", "set", "--split", "test")
    info = json.loads(tleap("info", "p", "--json", "--pairs", "none", "--reference", "Nose:tail base"))
    assert (info["skeleton"]["pairs"], info["skeleton"]["reference"]) == ([], ["nose", "tail_base"])
    assert info["videos"][0].items() >= {"name": "photos", "frames": 2, "labelled_frames": 1, "split": "test"}.items()
    assert "nose to tail_base" in tleap("info", "p")
    tleap("export", "p", "out.csv", "--format", "csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[:2] == [
        "video,frame,image,animal,keypoint,x,y,state,confidence",
        "photos,1,b.png,animal,nose,10.00,5.00,occluded,",
    ]


def test_tagging_suggesting_and_relinking(tleap, tmp_path):
    write_numbered(tmp_path / "old" / "=m1_a.mp4", 40)
    tleap("new", "p", "--skeleton", "mouse")
    tleap("import", "p", "old")
    assert tleap("tag", "p", "={subject}_*") == "Tagged 1 of 1 video.\n"
    (tmp_path / "old").rename(tmp_path / "new")
    assert "Found 1 video" in tleap("relink", "p", "new")
    queue = list(csv.DictReader(tleap("suggest", "p", "--count", "3").splitlines()))
    assert len({row["frame"] for row in queue}) == 3 and list(queue[0]) == ["video", "frame", "image", "reason"]
    assert (
        queue[0]["video"] == "'=m1_a.mp4" and json.loads(tleap("info", "p", "--json"))["videos"][0]["subject"] == "m1"
    )
    assert "'fast' has no setting 'depth'" in tleap("train", "p", "--depth", "3", status=1)


def test_retrain_predict_evaluate_and_export(tleap, tmp_path, trained, cows):
    shutil.copytree(trained, tmp_path / "p")
    first = json.loads(tleap("info", "p", "--json"))["current_model"]
    tleap("train", "p", "--schedule", "0.002")
    assert "40 frames" in tleap("predict", "p", "cow0")
    assert "10 frames" in tleap("predict", "p", write_numbered(tmp_path / "new.mp4"))
    score = json.loads(tleap("evaluate", "p", "--json", "--by", "video"))
    assert list(score["by"]) == score["videos"] and score["interval"][0] <= score["pck"] <= score["interval"][1]
    barred = tleap("evaluate", "p", "--bars", "hind,fore", "--model", first)
    assert all(text in barred for text in ("Hind + fore", "Under a bar", "Wilcoxon", "Hoof (group)"))
    assert (score["split"], score["previous"]["model"], len(score["keypoints"])) == ("test", first, 17)
    assert score["points"] == sum(point["points"] for point in score["keypoints"].values()) == 17 * score["frames"]
    assert "Nose to Forehead" in tleap("evaluate", "p")
    tleap("export", "p", "out.csv", "--format", "csv", "--predictions")
    cow = [row for row in rows(tmp_path / "out.csv") if (row["video"], row["frame"]) == ("cow0.mp4", "20")]
    assert len(cow) == 17 and all(0 <= float(row["confidence"]) <= 1 for row in cow)
    assert f"{first} (current)" in tleap("info", "p", "--current", first)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "p", "good.mp4", "broken.xml"], "broken.xml: the XML is broken"),
        (["import", "p", "good.mp4", "gone.mp4"], "gone.mp4: there is no such file"),
        (["import", "p", "cut.mp4"], "cut.mp4: cannot be read: damaged, cut short"),
        (["import", "p", "good.xml"], "good.xml: the skeleton does not match"),
        (["train", "p"], "too few labels"),
        (["train", "p", "--model", "slow"], "no model called 'slow'"),
        (["info", "p", "--reference", "Nose:Wing"], "No keypoint is called 'Wing'"),
        (["info", "elsewhere"], "elsewhere: not a T-LEAP Studio project"),
        (["new", "p"], "a project here already"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(tleap, installed, tmp_path, arguments, message):
    (tmp_path / "cut.mp4").write_bytes(write_numbered(tmp_path / "good.mp4").read_bytes()[:900])
    (tmp_path / "broken.xml").write_text("<annotations><image")
    write_xml(tmp_path / "good.xml", image_xml(1), "good.mp4")
    tleap("new", "p", "--skeleton", "cow")
    before = (tmp_path / "p" / DATABASE).read_bytes()
    (line,) = installed(*arguments, status=1).splitlines()
    assert message in line
    assert (tmp_path / "p" / DATABASE).read_bytes() == before


def test_with_no_model_and_no_starter_predicting_says_so_in_one_line(tleap, installed, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "cache")}
    for skeleton, cause in (("mouse", "Train one first"), ("cow", "facebook/dinov2-small cannot be downloaded")):
        tleap("new", skeleton, "--skeleton", skeleton)
        (line,) = installed("predict", skeleton, status=1, **offline).splitlines()
        assert "no model yet" in line and cause in line and not list((tmp_path / skeleton).glob("models/*"))


def test_without_weights_training_from_scratch_is_offered(tleap, installed, tmp_path, cows):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "cache")}
    tleap("new", "p")
    tleap("import", "p", cows)
    assert "--from-scratch" in installed("train", "p", status=1, **offline)
    assert "current model" in installed("train", "p", "--from-scratch", "--schedule", "0.001", **offline)


def test_the_window_and_the_light_commands_do_not_load_torch():
    script = "import sys, tleap_gui.window, core.cli.main, core.jobs.local; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_mapping_imported_predictions_and_other_formats(tleap, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4", 3)
    write_xml(tmp_path / "in" / "task.xml", image_xml(1), source="clip.mp4")
    names = ("nose", "left_ear", "right_ear", "tail_bas")
    write_dlc_predictions(tmp_path / "clipDLC_net.csv", [list(MOUSE.values())] * 3, names)
    tleap("new", "p")
    tleap("import", "p", "in")
    assert "--map tail_bas=tail_base" in tleap("import", "p", "clipDLC_net.csv", status=1)
    assert "'theirs' on 3 frames" in tleap(
        "import", "p", "clipDLC_net.csv", "--map", "tail_bas=tail_base", "--model", "theirs"
    )
    assert json.loads(tleap("evaluate", "p", "--model", "theirs", "--json"))["mean_pixel_error"] == 0.71
    assert "12 points" in tleap("export", "p", "a.csv", "--predictions")
    assert "2 frames" in tleap("export", "p", "a.mp4", "--format", "MP4", "--video", "clip", "--frames", "1-2")
    assert "Choose: csv, cvat" in tleap("export", "p", "a", "--format", "xls", status=1)


def test_an_open_field_is_analysed_with_an_arena_from_the_options(tleap, tmp_path):
    write_dlc_predictions(tmp_path / "mDLC_net.csv", [[(x + 2 * n, y) for x, y in MOUSE.values()] for n in range(100)])
    tleap("new", "p")
    tleap("import", "p", "mDLC_net.csv")
    arena = "--arena", "0,0,400,0,400,50,0,50", "--size", "40x5", "--fps", "10", "--bin", "5"
    assert "Measured 1 of 1" in tleap("analyze", "open-field", "p", "a.csv", *arena, "--bins", "b.csv", "--save")
    tleap("analyze", "open-field", "p", "again.csv")
    (row,) = rows(tmp_path / "again.csv")
    assert rows(tmp_path / "a.csv") == [row] and (row["distance_cm"], row["tracked_time_s"]) == ("19.8", "10")
    assert [own["start_s"] for own in rows(tmp_path / "b.csv")] == ["0", "5"]
    assert "hooves" in tleap("analyze", "gait", "p", "a.csv", status=1)


def test_a_damaged_project_points_to_its_backups(tleap, tmp_path):
    tleap("new", "p")
    tleap("import", "p", write_xml(tmp_path / "a.xml", image_xml(1)))
    (tmp_path / "p" / DATABASE).write_bytes(b"x" * 9999)
    assert "tleap backups" in tleap("info", "p", status=1) and "Import a" in tleap("backups", "p")
    tleap("backups", "p", "--restore", "1")
    assert json.loads(tleap("info", "p", "--json"))["videos"][0]["labelled_frames"] == 1


def test_the_doctor_reports_and_names_a_cure(tleap, installed, tmp_path):
    found = tleap("doctor")
    assert installed("--version").split()[-1] in found and "H.264" in found and "Training device: " in found
    (tmp_path / "opencv_python-9.dist-info").mkdir()
    (tmp_path / "opencv_python-9.dist-info" / "METADATA").write_text("Name: opencv-python\nVersion: 9")
    assert "Uninstall it" in installed("doctor", status=1, PYTHONPATH=str(tmp_path))


@pytest.mark.parametrize("command", [("export", "p", "--predictions"), ("analyze", "open-field", "p")])
def test_another_file_is_replaced_only_by_force_and_the_labels_never(tleap, tmp_path, project, command):
    imported(project, write_dlc_predictions(tmp_path / "mDLC_net.csv", [list(MOUSE.values())] * 20))
    command, labels = [project.folder if word == "p" else word for word in command], project.folder / DATABASE
    (tmp_path / "mine.csv").write_text("notes")
    assert "mine.csv" in tleap(*command, "mine.csv", status=1) and (tmp_path / "mine.csv").read_text() == "notes"
    tleap(*command, "mine.csv", "--force")
    assert (tmp_path / "mine.csv").read_text().startswith("video,")
    assert DATABASE in tleap(*command, labels, "--force", status=1) and labels.read_bytes().startswith(b"SQLite")
