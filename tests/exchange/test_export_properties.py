"""Every export gives the points of the final-pose function. Each is read with another tool's reader, or as text."""

import csv
import json
from collections import defaultdict
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pynwb
import pytest
import sleap_io
from hypothesis import given, settings
from hypothesis import strategies as st
from sleap_io.io import nwb_annotations

from core.exchange.exporting import Export, export
from core.pose import corrections
from core.pose.final import FinalFrame
from core.pose.labels import FrameLabels, Origin
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED
from core.project.poses import VideoPoses
from core.project.project import Project
from tests.helpers import MOUSE, add_model, imported, pose, write_numbered

FRAMES, SIZE = 7, (64, 48)
XY = np.array(list(MOUSE.values())) / 4
ANYONE = "?"
"""In place of a track's name, for a format that has none."""


def read_csv(path):
    with path.open() as file:
        for row in csv.DictReader(file):
            yield int(row["frame"]), row["animal"], row["keypoint"], float(row["x"]), float(row["y"])


def read_cvat(folder):
    for point in ElementTree.parse(folder / "clip.xml").iter("points"):
        if point.get("outside") == "0":
            yield int(point.get("frame")), ANYONE, point.get("label"), *map(float, point.get("points").split(","))


def read_dlc(folder):
    (path,) = folder.glob("*.h5")
    table = pd.read_hdf(path)
    text = pd.read_csv(path.with_suffix(".csv"), header=list(range(table.columns.nlevels)), index_col=0)
    assert np.allclose(table, text, equal_nan=True) and list(table.columns) == list(text.columns)
    for *head, name, _ in table.columns[::3]:
        for frame, (x, y, _) in table[(*head, name)].iterrows():
            yield frame, head[1] if len(head) > 1 else ANYONE, name, x + 0.5, y + 0.5


def read_sleap(path):
    for frame in sleap_io.load_slp(str(path), open_videos=False):
        for instance in frame.instances:
            for name, (x, y) in zip(instance.skeleton.node_names, instance.numpy(), strict=True):
                yield frame.frame_idx, instance.track.name if instance.track else "", name, x + 0.5, y + 0.5


def read_nwb(path):
    with pynwb.NWBHDF5IO(path) as file:
        for name, estimate in file.read().processing["behavior"].data_interfaces.items():
            animal = "animal" if name == "PoseEstimation" else name.removeprefix("track=")
            for keypoint, series in getattr(estimate, "pose_estimation_series", {}).items():
                yield from ((frame, animal, keypoint, *(xy + 0.5)) for frame, xy in enumerate(series.data[:]))


def read_coco(folder):
    document = json.loads((folder / "annotations" / "person_keypoints_default.json").read_text())
    frames = {image["id"]: int(image["file_name"][-10:-4]) for image in document["images"]}
    for own in document["annotations"]:
        points = zip(MOUSE, np.reshape(own["keypoints"], (-1, 3)), strict=True)
        yield from ((frames[own["image_id"]], own.get("track_name", ""), name, x, y) for name, (x, y, v) in points if v)


def read_yolo(folder):
    for path in folder.glob("labels/*/*.txt"):
        for row in np.loadtxt(path, ndmin=2):
            points = zip(MOUSE, row[5:].reshape(-1, 3) * (*SIZE, 1), strict=True)
            yield from ((int(path.stem[-6:]), ANYONE, name, x, y) for name, (x, y, v) in points if v)


READERS = {
    **{"csv": read_csv, "cvat": read_cvat, "dlc": read_dlc, "sleap": read_sleap},
    **{"nwb": read_nwb, "coco": read_coco, "yolo": read_yolo},
}
SUFFIXES = {"csv": ".csv", "sleap": ".slp", "nwb": ".nwb"}


def exported(project, folder, name, **options):
    path = folder / f"{name}{SUFFIXES.get(name, '')}"
    export(project, path, Export(name, **options))
    return list(READERS[name](path))


def as_set(points, named):
    """Positions here are multiples of a quarter of a pixel."""
    return sorted(
        (frame, track if named and not track.startswith("untracked") else "", name, round(x, 2), round(y, 2))
        for frame, track, name, x, y in ((*row[:3], float(row[3]), float(row[4])) for row in points)
        if np.isfinite(x)
    )


def final_points(project, labels=True):
    table = VideoPoses(project, project.videos()[0], "model", labels=labels).read()
    return [
        (table.frame.item(row), table.name(table.track.item(row)), list(MOUSE)[point], *table.xy[row, point])
        for row, point in zip(*np.nonzero(table.placed), strict=True)
    ]


def with_predictions(project, folder, rows):
    """`rows` are (frame, animal). Animals 0 and 1 have tracks, and 2 and 3 are untracked."""
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, write_numbered(folder / "clip.mp4", FRAMES))
    (video,), (frames, animals) = project.videos(), np.array(sorted(rows)).T
    xy = XY + np.column_stack([12 * animals + 1, frames])[:, None]
    xy[(frames + animals) % 5 == 4, 1] = np.nan
    table = PoseTable.of(frames, xy, track=np.where(animals < 2, animals, UNTRACKED), names=["female", "male"])
    project.set_current_model(add_model(project).id)
    project.predictions.write_video("model", video, project.add_tracks("Tracks", video.id, table))
    return video


def edit(project, video, frame, animal, action, point=0):
    stored = project.frame_labels(video.id, frame)
    shown = FinalFrame.of(frame, stored, VideoPoses(project, video, "model").detections(range(frame, frame + 1)))
    animal = min(animal, len(shown.poses))
    old = shown.poses[animal] if animal < len(shown.poses) else pose(XY + (50, 30), Origin.PLACED)
    new = {
        "place": corrections.place(old, point, (12 * animal + 2.25, 20.5)),
        "absent": corrections.toggle_absent(old, point),
        "occlude": corrections.toggle_occluded(old, point),
        "accept": corrections.accept(old, SIZE),
        "remove": corrections.remove_all(old),
    }.get(action)
    project.put_labels(action, video.id, {frame: shown.with_pose(animal, new) if new else FrameLabels(empty=True)})


ACTIONS = st.sampled_from(["place", "absent", "occlude", "accept", "remove", "empty"])


@settings(max_examples=15)
@given(
    rows=st.sets(st.tuples(st.integers(0, FRAMES - 1), st.integers(0, 3)), max_size=16),
    edits=st.lists(st.tuples(st.integers(1, FRAMES - 1), st.integers(0, 3), ACTIONS, st.integers(0, 3)), max_size=8),
    uncorrected=st.booleans(),
)
def test_every_export_gives_the_final_poses(tmp_path_factory, rows, edits, uncorrected):
    folder = tmp_path_factory.mktemp("final")
    with Project.create(folder / "project") as project, pytest.MonkeyPatch.context() as patch:
        video = with_predictions(project, folder, rows | {(0, 0)})
        for own in edits:
            edit(project, video, *own)
        expected = final_points(project, labels=not uncorrected)
        patch.setattr(VideoPoses, "ranges", lambda *_: [range(3), range(3, 4), range(4, FRAMES)])
        patch.setattr("core.exchange.cvat_export.CHUNK_FRAMES", 3)
        for name in READERS:
            found = exported(project, folder, name, predictions=True, uncorrected=uncorrected)
            named = all(track != ANYONE for _, track, *_ in found)
            assert as_set(found, named) == as_set(expected, named), name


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
