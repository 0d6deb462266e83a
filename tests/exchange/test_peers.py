"""Other tools' files, in and out."""

import pickle
import re
import shutil
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pandas as pd
import pynwb
import pytest
import sleap_io
from pycocotools.coco import COCO

from core.errors import TleapError
from core.evaluation.scoring import HeldOut
from core.exchange.exporting import Export, export
from core.exchange.planning import plan_import
from core.pose.labels import FrameLabels, State
from core.pose.presets import load_skeleton
from core.project.poses import VideoPoses
from core.project.project import Project
from tests.helpers import (
    MOUSE,
    image_xml,
    imported,
    number_in,
    pose,
    poses_of,
    write_dlc_predictions,
    write_numbered,
    write_xml,
)

XY = np.array(list(MOUSE.values()), float)
TRACK = np.stack([XY, XY + 1, XY * np.nan, XY + 2, XY * np.nan])
"""In DeepLabCut's coordinates. Two frames have no animal."""


@pytest.fixture
def study(project, tmp_path):
    """Labels on frames 1 and 3, the second with two animals and an absent point; and imported predictions."""
    write_numbered(tmp_path / "in" / "é clip.mp4", 5)
    write_xml(tmp_path / "in" / "task.xml", image_xml(1), source="é clip.mp4")
    write_dlc_predictions(tmp_path / "in" / "é clipDLC_net.csv", TRACK)
    imported(project, tmp_path / "in")
    partial = pose().changed(3, xy=(np.nan, np.nan), state=State.ABSENT)
    project.put_labels("Label", project.videos()[0].id, {3: FrameLabels((partial, pose(XY + (40, 0))))})
    return project


def predictions_of(project):
    (video,) = project.videos()
    table = VideoPoses(project, video, project.predictors().of(video).id, labels=False).read()
    xy, confidence = (table.spread(own, range(video.info.frames), table.tracks) for own in (table.xy, table.confidence))
    return SimpleNamespace(xy=xy, confidence=np.nan_to_num(confidence), found=np.isfinite(xy).any(axis=(2, 3)))


def test_imported_predictions_stay_predictions_and_can_be_scored(study):
    (model,) = study.predictors().imported
    assert model.title == "DLC_net" and len(poses_of(study)) == 3 and study.current_model() is None
    assert np.array_equal(predictions_of(study).xy[:, 0], TRACK + 0.5, equal_nan=True)
    errors = HeldOut(study).score(model).errors
    assert np.allclose(errors.pixels[:4], 1.5 * 2**0.5) and np.isinf(errors.pixels).sum() == 4


def test_other_predictions_under_the_same_name_get_a_number_and_undo_takes_them_away(study, tmp_path):
    path = tmp_path / "in" / "é clipDLC_net.csv"
    imported(study, path)
    assert study.undo_title() == "Label"
    imported(study, write_dlc_predictions(path, TRACK + 5))
    assert [model.title for model in study.predictors().imported] == ["DLC_net", "DLC_net (2)"]
    study.undo()
    imported(study, write_dlc_predictions(path, TRACK + 9))
    assert predictions_of(study).xy[0, 0, 0, 0] == XY[0, 0] + 9.5


def test_a_trajectory_is_shown_without_its_video_and_linked_when_that_comes(project, tmp_path):
    imported(project, write_dlc_predictions(tmp_path / "runDLC_net.csv", TRACK))
    (video,) = project.videos()
    with project.backdrop(video).open() as reader:
        assert video.trajectory_only and reader.read(3).shape[0] > np.nanmax(TRACK[..., 1])
    imported(project, write_numbered(tmp_path / "later" / "run.avi", 5, "mjpeg", {"strict": "-2"}))
    assert not project.videos()[0].trajectory_only and predictions_of(project).found.sum() == 3


def test_a_spreadsheets_copy_of_a_deeplabcut_table_reads_the_same(project, tmp_path):
    path = write_dlc_predictions(tmp_path / "runDLC_net.csv", TRACK + 0.25)
    text = path.read_text().replace(",", ";").replace(".", ",").replace("\n", "\r\n;;\r\n").replace("nan", "")
    path.write_text("My run\r\n" + text.replace("coords", "COORDS") + "\r\nTotal" + ";1" * 12, "utf-8-sig", newline="")
    imported(project, path)
    assert np.array_equal(predictions_of(project).xy[:, 0], TRACK[:4] + 0.75, equal_nan=True)


def test_deeplabcuts_crop_is_added_and_its_pickle_runs_nothing(project, tmp_path):
    class Hostile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    meta = {"data": {"cropping": True, "cropping_parameters": [100, 200, 30, 90], "config": Hostile()}}
    (tmp_path / "runDLC_net_meta.pickle").write_bytes(pickle.dumps(meta))
    imported(project, write_dlc_predictions(tmp_path / "runDLC_net.csv", TRACK))
    assert predictions_of(project).xy[0, 0, 0].tolist() == [110.5, 35.5] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "out"), [("dlc", "o"), ("sleap", "o.slp"), ("nwb", "o.nwb"), ("coco", "o"), ("yolo", "o"), ("t-leap", "o")]
)
def test_labels_come_back_the_same_on_the_same_pictures(study, tmp_path, name, out):
    export(study, tmp_path / out, Export(name))
    with Project.create(tmp_path / "again", load_skeleton("mouse")) as again:
        imported(again, tmp_path / out)
        found = []
        for video in again.videos():
            with again.media(video).open() as reader:
                found += [
                    (number_in(reader.read(n)), own.xy)
                    for n, labels in again.video_labels(video.id).items()
                    for own in labels.poses
                ]
    expected = [(n, own.xy) for n, own in poses_of(study)][: 2 if name == "t-leap" else 3]
    assert [n for n, _ in found] == [n for n, _ in expected]
    assert np.allclose([xy for _, xy in found], [xy for _, xy in expected], atol=1e-3, equal_nan=True)


@pytest.mark.parametrize(
    ("name", "out"), [("dlc", "o"), ("sleap", "o.slp"), ("nwb", "o.nwb"), ("nwb", "o"), ("t-leap", "o")]
)
def test_predictions_come_back_the_same(study, tmp_path, name, out):
    export(study, tmp_path / out, Export(name, uncorrected=True))
    with Project.create(tmp_path / "again") as again:
        imported(again, tmp_path / out, tmp_path / "in" / "é clip.mp4")
        found, expected = predictions_of(again), predictions_of(study)
        assert np.allclose(found.xy, expected.xy, equal_nan=True) and np.allclose(found.confidence, expected.confidence)
        assert not again.labelled_counts()


def test_each_tools_own_reader_finds_a_row_for_every_frame_in_its_own_coordinates(study, tmp_path):
    for name, out in (("dlc", "dlc"), ("sleap", "a.slp"), ("nwb", "a.nwb")):
        export(study, tmp_path / out, Export(name, uncorrected=True))
    table = pd.read_hdf(next((tmp_path / "dlc").glob("*.h5")))
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb") as file:
        series = file.read().processing["behavior"]["PoseEstimation"].pose_estimation_series["nose"]
        noses = [table.to_numpy()[:, :2], series.data[:], sleap_io.load_slp(str(tmp_path / "a.slp")).numpy()[:, 0, 0]]
        assert np.allclose(series.timestamps[:], np.arange(5) / 25)
    assert all(np.array_equal(own, TRACK[:, 0], equal_nan=True) for own in noses)


def test_pycocotools_reads_the_coco_export(study, tmp_path):
    export(study, tmp_path / "o", Export("coco"))
    coco = COCO(tmp_path / "o" / "annotations" / "person_keypoints_default.json")
    assert [own["num_keypoints"] for own in coco.anns.values()] == [4, 3, 4]
    assert coco.anns[2]["keypoints"] == [10, 5, 2, 5, 15, 2, 15, 15, 2, 0, 0, 0]
    assert coco.cats[1]["keypoints"] == list(MOUSE)


def test_a_sleap_package_brings_its_pictures(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # sleap-io takes relative paths from here
    export(study, tmp_path / "a.slp", Export("sleap"))
    sleap_io.save_slp(
        sleap_io.load_slp(str(tmp_path / "a.slp")), str(tmp_path / "a.pkg.slp"), embed=True, verbose=False
    )
    shutil.rmtree(tmp_path / "in")
    with Project.create(tmp_path / "again") as again:
        imported(again, tmp_path / "a.pkg.slp")
        with again.media(again.videos()[0]).open() as reader:
            assert [number_in(reader.read(n)) for n, _ in poses_of(again)] == [1, 3, 3]


def test_a_still_and_a_video_show_the_points_on_their_frames(study, tmp_path):
    export(study, tmp_path / "a.png", Export("png", frames=range(1, 2)))
    blue, _, red = cv2.imread(tmp_path / "a.png")[15, 5].tolist()  # the left ear
    assert red > 200 and blue < 50
    export(study, tmp_path / "a.mp4", Export("mp4"))
    with av.open(str(tmp_path / "a.mp4")) as file:
        frames = [frame.to_ndarray(format="rgb24") for frame in file.decode()]
    assert len(frames) == 5 and [number_in(frames[n]) for n in (2, 4)] == [2, 4] and np.ptp(frames[3][15, 45]) > 60
    with pytest.raises(TleapError, match="0 to 4"):
        export(study, tmp_path / "b.png", Export("png", frames=range(5, 6)))
    assert not list(tmp_path.glob("*b.png")) and not list(tmp_path.glob(".*"))


def test_the_report_holds_its_pictures_and_keeps_names_as_text(study, tmp_path):
    study.set_tags("Tag", {study.videos()[0].id: {"subject": "<script>"}})
    export(study, tmp_path / "r.html", Export("html"))
    text = (tmp_path / "r.html").read_text()
    assert {source[:14] for source in re.findall('src="([^"]*)', text)} == {"data:image/svg", "data:image/jpe"}
    assert "&lt;script&gt;" in text and "<script" not in text and "has no prediction" in text


@pytest.mark.parametrize(
    ("path", "labels", "predictions"),
    [
        ("deeplabcut/openfield/config.yaml", 464, 0),
        ("deeplabcut/openfield/labeled-data/m4s1/CollectedData_Pranav.csv", 464, 0),
        ("deeplabcut/horse walkDLC*.h5", 0, 736),
        ("sleap/clip.2node.slp", 6000, 0),
        ("sleap/clip.predictions.slp", 0, 5754),
    ],
)
def test_the_peers_own_files_import_with_their_media(project, data, path, labels, predictions):
    plan = plan_import(project, list((data / "peer-files").glob(path)))
    assert not plan.problems and all(entry.path for entry in plan.entries)
    assert sum(entry.points for entry in plan.entries) == labels
    assert sum(table.points for entry in plan.entries for table in entry.predictions.values()) == predictions
