"""Folders as people hand them over: nothing in them is missed, and no label lands on the wrong picture."""

import os
import shutil
import sys
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
import sleap_io as sio

from core.exchange.planning import plan_import
from core.exchange.relinking import relink
from core.media.video import probe_video
from core.project.records import Video
from tests.helpers import (
    MOUSE,
    frames_of,
    image_xml,
    imported,
    number_in,
    numbered_frame,
    poses_of,
    write_dlc_predictions,
    write_images,
    write_numbered,
    write_xml,
)
from tests.media.interlaced import write_interlaced

XY = np.array(list(MOUSE.values()), float)


def said(plan):
    return " ".join(problem.message for problem in plan.problems)


def write_slp(path, frames):
    """`frames` has, by the video's path, the frame that is labelled."""
    skeleton = sio.Skeleton(list(MOUSE))
    labelled = [
        sio.LabeledFrame(sio.Video(name, open_backend=False), frame, [sio.Instance.from_numpy(XY, skeleton)])
        for name, frame in frames.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    sio.save_slp(sio.Labels(labelled), str(path), verbose=False)
    return path


def write_dlc_labels(folder, xy, suffixes=(".csv", ".h5")):
    columns = pd.MultiIndex.from_product([["ann"], list(MOUSE), ["x", "y"]], names=["scorer", "bodyparts", "coords"])
    table = pd.DataFrame([xy.ravel()], [f"labeled-data/{folder.name}/a.png"], columns)
    write_images(folder, ["a.png"])
    if ".csv" in suffixes:
        table.to_csv(folder / "CollectedData_ann.csv")
    if ".h5" in suffixes:
        table.to_hdf(folder / "CollectedData_ann.h5", key="df_with_missing")
    return folder


def by_folder(project):
    return {project.locate(v).parent.name if v.path else "": list(project.marks(v.id)) for v in project.videos()}


@pytest.fixture
def namesakes(tmp_path):
    write_numbered(tmp_path / "study" / "m01" / "top.mp4")
    write_numbered(tmp_path / "study" / "late" / "m02" / "top.mp4", first=50)
    return write_slp(tmp_path / "study" / "a.slp", {r"D:\rig\m01\top.mp4": 3, r"D:\rig\late\m02\top.mp4": 7})


@pytest.mark.parametrize("whole_folder", [True, False])
def test_videos_of_one_name_are_told_apart_by_their_folders(project, namesakes, whole_folder):
    assert not imported(project, namesakes.parent if whole_folder else namesakes).problems
    assert by_folder(project) == {"m01": [3], "m02": [7]}


@pytest.mark.parametrize("away", [["late"], ["late", "m01"]])
def test_labels_wait_for_their_own_namesake(project, namesakes, tmp_path, away):
    (tmp_path / "away").mkdir()
    for name in away:
        shutil.move(namesakes.with_name(name), tmp_path / "away")
    assert "m02/top.mp4" in said(plan := imported(project, namesakes.parent))
    assert [len(entry.frames) for entry in plan.entries] == [1, 1]
    imported(project, tmp_path / "away")
    assert by_folder(project) == {"m01": [3], "m02": [7]}


def test_one_video_is_not_given_the_labels_of_two(project, namesakes, tmp_path):
    write_numbered(tmp_path / "flat" / "top.mp4")
    shutil.copy(namesakes, tmp_path / "flat")
    assert "could be its" in plan_import(project, [tmp_path / "flat"]).errors[0]


def test_sleaps_older_copies_do_not_overrule_its_labels(project, tmp_path):
    write_numbered(tmp_path / "s" / "a.mp4")
    old = ["labels.v009.slp", "models/x/labels_gt.train.slp", "models/y/labels_val_gt_0.slp", "models/z/train_0.slp"]
    for name in old:
        write_slp(tmp_path / "s" / name, {"a.mp4": 9})
    for name in ("best.ckpt", "training_config.yaml"):
        (tmp_path / "s" / "models" / "z" / name).touch()
    write_slp(tmp_path / "s" / "labels.v010.slp", {"a.mp4": 3})
    text = said(imported(project, tmp_path / "s"))
    assert by_folder(project) == {"s": [3]} and all(name in text for name in ("v009", "labels_gt", "val_gt", "z"))
    imported(project, tmp_path / "s" / old[0])
    assert by_folder(project) == {"s": [3, 9]}


def test_an_edited_csv_file_goes_before_its_h5_twin(project, tmp_path):
    folder = write_dlc_labels(tmp_path / "labeled-data" / "pen", XY)
    assert not plan_import(project, [folder]).problems
    write_dlc_labels(folder, XY + 2, [".csv"])
    assert "The H5 file is taken" in said(plan_import(project, [folder / "CollectedData_ann.h5"]))
    assert "The CSV file is taken" in said(imported(project, folder))
    assert poses_of(project)[0][1].xy.tolist() == (XY + 2.5).tolist()


@pytest.mark.parametrize("kept", [0, 2000])
def test_a_damaged_h5_file_gives_way_to_its_twin(project, tmp_path, kept):
    path = write_dlc_labels(tmp_path / "labeled-data" / "pen", XY) / "CollectedData_ann.h5"
    path.write_bytes(path.read_bytes()[:kept])
    assert "CSV file beside it is taken" in said(imported(project, path.parent)) and len(poses_of(project)) == 1


def test_labels_for_larger_pictures_are_refused_and_a_stray_point_is_mentioned(project, tmp_path):
    folder = write_dlc_labels(tmp_path / "labeled-data" / "pen", XY * 20, [".csv"])
    assert "4 of 4 points lie outside the 64x48 pictures" in plan_import(project, [folder]).errors[0]
    assert "1 of 4 points lie outside" in said(imported(project, write_dlc_labels(folder, XY * 2, [".csv"])))


def test_points_are_checked_against_a_video_that_comes_later(project, tmp_path):
    imported(project, write_dlc_predictions(tmp_path / "aDLC_net.csv", [XY * 20]), role="labels")
    assert "4 of 4 points lie outside" in said(imported(project, write_numbered(tmp_path / "videos" / "a.mp4")))


def test_whatever_may_be_media_or_labels_is_imported_or_named(project, tmp_path):
    folder = write_images(tmp_path / "in", ["still.png"])
    for number, name in enumerate(["a.264", "b.DAV"]):
        write_numbered(folder / "x.h264", first=number).rename(folder / name)
    cv2.imwritemulti(str(folder / "c.tif"), [numbered_frame(n) for n in range(10)])
    strays = {
        "d.seq": b"\xed\xfe\0\0",
        "e.heic": b"\0\0\0\x18ftyp",
        "f.csv": b"name,u,v\n",
        "g.txt": b"0 0.5 0.5 0.1 0.2",
    }
    strays["h.xml"] = b"<annotation><object/></annotation>"
    others = {"README.md": b"# A", "notes.txt": b"Cows of 2026", "Thumbs.db": b"\0", "C1M01.XML": b"<NonRealTimeMeta/>"}
    for name, content in (strays | others).items():
        (folder / name).write_bytes(content)
    text = said(imported(project, folder))
    assert {v.name: v.info.frames for v in project.videos()} == {"a.264": 10, "b.DAV": 10, "c.tif": 10, "in": 1}
    assert [name for name in strays | others if name in text] == list(strays)
    assert "c.tif: the frame rate is unknown" in text


@pytest.mark.parametrize("released", [False, True], ids=["with checksums", "as 0.3.0 stored it"])
def test_importing_again_tells_of_a_replaced_image(project, tmp_path, released):
    folder = write_images(tmp_path / "stills", ["a.png", "b.png"])
    imported(project, folder, write_xml(tmp_path / "job.xml", image_xml(0, name="b.png")))
    if released:
        project.put_videos("", [replace(v, info=replace(v.info, checksums=())) for v in project.videos()])
    write_images(folder, ["0 added.png"])
    assert not plan_import(project, [folder]).problems
    write_images(folder, ["b.png"], first=9)
    assert ("images have changed" if released else "(b.png), 1 of them labelled") in said(imported(project, folder))
    (video,) = project.videos()
    assert number_in(project.media(video).open().read(1)) == 9 and list(project.marks(video.id)) == [1]


def test_labels_on_an_interlaced_video_that_was_miscounted_stay_on_their_pictures(project, tmp_path):
    imported(project, write_slp(tmp_path / "other.slp", {"other.mp4": 0}))
    path = write_interlaced(tmp_path / "a.ts", 30)
    info = replace(probe_video(path), frames=41, fps=50, field_pairs=False)
    project.put_videos("", [old := project.linked(Video(info.fingerprint[:16], "a.ts", info), path)])
    project.put_labels("", old.id, frames_of([24]))
    assert "numbered this interlaced video's frames wrongly" in said(imported(project, path))
    assert {v.info.frames: list(project.marks(v.id)) for v in project.find_videos("a.ts")} == {41: [24], 30: []}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_names_in_latin_1_import_and_are_found_again(project, tmp_path):
    def latin(text):
        return os.fsdecode(text.encode("latin-1"))

    study = tmp_path / latin("étable")
    write_images(study / latin("prés"), [latin("génisse.png")], first=5)
    write_numbered(study / "x.mp4").rename(study / latin("bétail.mp4"))
    write_xml(study / latin("tâche.xml"), image_xml(0, name="prés/génisse.png"))
    write_xml(study / "job.xml", image_xml(2), source="bétail.mp4")
    assert not imported(project, tmp_path / "\N{REPLACEMENT CHARACTER}table").problems  # as Qt names it
    study.rename(tmp_path / latin("déplacé"))
    assert relink(project, tmp_path) == (2, 0)
    shown = {
        v.name: [number_in(project.media(v).open().read(n)) for n in project.marks(v.id)] for v in project.videos()
    }
    assert shown == {"bétail.mp4": [2], "prés": [5]}


@pytest.mark.parametrize(
    ("case", "frames"),
    [
        ("interlaced-mts", {"00007.MTS": 12}),
        ("raw-h264-rate", {"pi.h264": 60}),
        ("tiff-stack", {"trial.tif": 10}),
        ("videos-skipped-in-folder", {"a.mp4": 20, "b.264": 20, "c.dav": 20}),
        ("superanimal-names", {"cowA.mp4": 20, "cowB.mp4": 20}),
    ],
)
def test_files_from_the_field(project, data, case, frames):
    imported(project, data / "field-files" / case / "in")
    assert {video.name: video.info.frames for video in project.videos()} == frames
