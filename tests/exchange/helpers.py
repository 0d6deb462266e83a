"""A small project with several animals, and each export read back with another tool's reader, or as text."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pynwb
import sleap_io

from core.exchange.exporting import Export, export
from core.pose import corrections
from core.pose.final import FinalFrame
from core.pose.labels import FrameLabels, Origin
from core.pose.presets import load_skeleton
from core.pose.table import PoseTable
from core.pose.tracks import UNTRACKED
from core.project.poses import VideoPoses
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
    for skeleton in ElementTree.parse(folder / "clip.xml").iter("skeleton"):
        name = skeleton.findtext("attribute[@name='track_name']", "")
        for point in skeleton.iterfind("points[@outside='0']"):
            yield int(point.get("frame")), name, point.get("label"), *map(float, point.get("points").split(","))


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
