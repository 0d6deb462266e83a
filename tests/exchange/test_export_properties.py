"""What the exports keep of labels, tracks and names."""

import csv
from collections import defaultdict
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pynwb
import pytest
import sleap_io
from sleap_io.io import nwb_annotations

from core.exchange.exporting import Export, export
from core.pose.labels import FrameLabels
from core.pose.naming import guess_skeleton
from core.pose.table import PoseTable
from core.project.poses import VideoPoses
from core.project.project import Project
from tests.exchange.helpers import SUFFIXES, XY, as_set, edit, exported, final_points, read_sleap, with_predictions
from tests.helpers import MOUSE, imported, pose, write_numbered


@pytest.mark.parametrize("name", ["cvat", "sleap", "coco", "yolo"])
def test_one_corrected_point_is_not_exported_as_a_labelled_animal(project, tmp_path, name):
    video = with_predictions(project, tmp_path, [(0, 0), (1, 0)])
    edit(project, video, 0, 0, "accept")
    edit(project, video, 1, 0, "place")
    assert [frame for frame, *_ in exported(project, tmp_path, name)] == [0] * 4
    assert [frame for frame, *_ in exported(project, tmp_path, "csv")] == [0, 0, 0, 0, 1]
    notes = export(project, tmp_path / f"again{SUFFIXES.get(name, '')}", Export(name)).notes
    assert any("only partly labelled, on 1 frame" in note for note in notes)


def test_a_cvat_track_holds_one_animal(project, tmp_path):
    """The second animal appears just where the first was last seen."""
    video = with_predictions(project, tmp_path, [(0, 0), (0, 1)])
    female, male = VideoPoses(project, video, "model").read().tracks
    labels = {n: FrameLabels((replace(pose(XY), track=track),)) for n, track in ((2, female), (3, male), (5, female))}
    project.put_labels("Label", video.id, labels)
    export(project, tmp_path / "out", Export("cvat"))
    tracks = ElementTree.parse(tmp_path / "out" / "clip.xml").findall("track")
    assert [[own.get("frame") for own in track if own[0].get("outside") == "0"] for track in tracks] == [
        ["2", "5"],
        ["3"],
    ]


@pytest.mark.parametrize("predictions", [False, True])
@pytest.mark.parametrize("name", ["sleap", "nwb"])
def test_track_names_come_back(project, tmp_path, name, predictions):
    video = with_predictions(project, tmp_path, [(frame, animal) for frame in range(2) for animal in range(3)])
    for frame, animal in np.ndindex(2, 3):
        edit(project, video, frame, animal, "accept")
    export(project, path := tmp_path / f"out{SUFFIXES[name]}", Export(name, predictions))
    if name == "nwb":
        assert not pynwb.validate(path=path)
        assert predictions or len(sleap_io.load_nwb(str(path))) == 2
    with Project.create(tmp_path / "again") as again:
        imported(again, path)
        assert again.locate(again.videos()[0]) == tmp_path / "clip.mp4"
        found = exported(again, tmp_path, "csv", predictions=predictions)
    assert as_set(found, True) == as_set(final_points(project), True)
    assert {track for _, track, *_ in found} == {"female", "male", "untracked1"}


@pytest.mark.parametrize("file", ["clip.slp", "two_flies.slp", "three_flies.slp"])
def test_sleaps_own_tracks_go_in_and_out(project, data, tmp_path, file):
    path = data / "several-animals" / "flies" / file
    imported(project, path)
    predicted = bool(project.predictors().imported)
    export(project, tmp_path / "out.slp", Export("sleap", predicted))

    def paths(path):
        found = defaultdict(list)
        for frame, track, _, x, y in read_sleap(path):
            found[track] += [(frame, x, y)] if np.isfinite(x) else []
        return {track: np.array(points) for track, points in found.items()}

    theirs, ours = paths(path), paths(tmp_path / "out.slp")
    assert len(theirs) > 1 and theirs.keys() == ours.keys()
    assert all(np.allclose(ours[track], theirs[track], atol=1e-3) for track in theirs)


def test_names_stay_text_in_a_spreadsheet(project, tmp_path):
    project.set_skeleton(guess_skeleton("m", ['a,"b"'], []))
    imported(project, write_numbered(tmp_path / "=1+1.mp4"))
    table = PoseTable.of([3], np.array([[[-1.5, 2]]]), track=[0], names=["@cow"])
    project.add_labels("Label", project.videos()[0].id, table, lambda _, new: new)
    export(project, tmp_path / "p.csv", Export())
    _, row = csv.reader((tmp_path / "p.csv").read_text().splitlines())
    assert row == ["'=1+1.mp4", "3", "", "'@cow", 'a,"b"', "-1.50", "2.00", "visible", ""]


@pytest.mark.filterwarnings("ignore::DeprecationWarning:ndx_pose")
@pytest.mark.parametrize("kind", ["slp", "nwb estimates", "nwb labels"])
def test_broken_tracks_in_sleap_ios_files_stay_apart(project, tmp_path, kind):
    """Two animals, far apart. The path of one is in five pieces, and the other is listed first, then last."""
    skeleton, video = (
        sleap_io.Skeleton(list(MOUSE), name="mouse"),
        sleap_io.Video(str(write_numbered(tmp_path / "clip.mp4", 10))),
    )
    tracks = [sleap_io.Track(name) for name in ("track_0", "track_1", "female", "track_3", "track_4", "track_5")]

    def instance(xy, track):
        if kind == "nwb labels":
            return sleap_io.Instance.from_numpy(xy, skeleton, track=track)
        return sleap_io.PredictedInstance.from_numpy(xy, skeleton, np.ones(4), 1.0, track)

    pieces = [*tracks[:2], *tracks[3:]]
    frames = [[instance(XY + n, tracks[2]), instance(XY + (40, n), pieces[n // 2])] for n in range(10)]
    labels = sleap_io.Labels([sleap_io.LabeledFrame(video, n, own) for n, own in enumerate(frames)], tracks=tracks)
    labels.save(str(tmp_path / "theirs.slp"), verbose=False)
    if kind == "nwb labels":
        nwb_annotations.save_labels(labels, tmp_path / "theirs.nwb", use_multisubjects=True)
    elif kind == "nwb estimates":
        sleap_io.save_nwb(labels, tmp_path / "theirs.nwb", "predictions")
    imported(project, tmp_path / f"theirs.{kind[:3]}")
    found = exported(project, tmp_path, "csv", predictions=kind != "nwb labels")
    assert as_set(found, True) == as_set(read_sleap(tmp_path / "theirs.slp"), True)


def test_pandas_reads_deeplabcuts_labels_with_their_individuals(project, tmp_path):
    video = with_predictions(project, tmp_path, [(0, 0), (0, 1), (2, 1)])
    for frame, animal in ((0, 0), (0, 1), (2, 0)):
        edit(project, video, frame, animal, "accept")
    export(project, tmp_path / "out", Export("dlc"))
    table = pd.read_hdf(tmp_path / "out" / "labeled-data" / "clip" / "CollectedData_tleap.h5")
    assert list(table.index) == [("labeled-data", "clip", f"img00000{n}.png") for n in (0, 2)]
    assert table.columns.names == ["scorer", "individuals", "bodyparts", "coords"]
    noses = table.xs(("nose", "x"), axis=1, level=("bodyparts", "coords"))["tleap"]
    assert np.array_equal(noses[["female", "male"]], [[3, 15], [np.nan, 15]], equal_nan=True)
