"""Writing COCO Keypoints: one JSON file, and the frames as pictures."""

import json
import shutil
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from core.formats.annotations import ABSENT, OCCLUDED, VISIBLE
from core.formats.export_video import ExportVideo
from core.media.writing import write_image
from core.pose.arrays import Floats, Ints
from core.pose.geometry import bounds, has_position
from core.pose.labels import State
from core.pose.skeleton import Skeleton
from core.pose.table import PoseTable

_BOX_MARGIN = 0.05

_Record = dict[str, object]


def write_coco(folder: Path, skeleton: Skeleton, videos: Sequence[ExportVideo]) -> None:
    links = [(a + 1, b + 1) for a, b in skeleton.columns(skeleton.edges)]
    category = {"id": 1, "name": skeleton.name, "supercategory": "", "keypoints": skeleton.names, "skeleton": links}
    (path := folder / "annotations" / "person_keypoints_default.json").parent.mkdir()
    with path.open("w", encoding="utf-8") as file, TemporaryFile("w+", encoding="utf-8", dir=folder) as annotations:
        file.write(f'{{"info": {{}}, "licenses": [], "categories": [{json.dumps(category)}], "images": [')
        ids = count(1)
        for number, (image, poses) in enumerate(_images(folder / "images" / "default", videos)):
            comma = ",\n" if number else "\n"
            file.write(comma + json.dumps(image))
            annotations.write(comma + ",\n".join(json.dumps({"id": next(ids)} | pose) for pose in poses))
        file.write('], "annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, file)
        file.write("]}\n")


def _images(folder: Path, videos: Sequence[ExportVideo]) -> Iterator[tuple[_Record, list[_Record]]]:
    """Writes each picture, and yields its record and its annotations."""
    image_ids, track_ids = count(1), count(1)
    for video in videos:
        # CVAT finds an image by its name. For a task of one folder's images, that is without the folder.
        inner = "" if len(videos) == 1 and video.info.images else f"{video.stem}/"
        (folder / inner).mkdir(parents=True, exist_ok=True)
        names = video.summary.tracks
        tracks: dict[int, _Record] = {id_: {"track_id": next(track_ids), "track_name": names[id_]} for id_ in names}
        for frame, poses, image in video.images():
            write_image(folder / (name := f"{inner}{video.image_stem(frame)}.jpg"), image)
            id_, size = next(image_ids), (image.shape[1], image.shape[0])
            annotations = [
                {"image_id": id_, **_annotation(poses, row, size, bool(video.model)), **tracks.get(track, {})}
                for row, track in enumerate(poses.track.tolist())
            ]
            yield {"id": id_, "file_name": name, "width": size[0], "height": size[1]}, annotations


def _annotation(poses: PoseTable, row: int, size: tuple[int, int], predicted: bool) -> _Record:
    low, high = box(poses.xy[row], size)
    points = triples(poses.xy[row], poses.state[row]).round(3).tolist()
    record: _Record = {
        "category_id": 1,
        "iscrowd": 0,
        "segmentation": [],
        "bbox": np.r_[low, high - low].round(2).tolist(),
        "area": round(float((high - low).prod()), 2),
        "keypoints": [value for x, y, v in points for value in (x, y, int(v))],
        "num_keypoints": int(poses.placed[row].sum()),
    }
    return record | {"score": round(float(poses.score[row]), 4)} if predicted else record


def triples(xy: Floats, state: Ints) -> Floats:
    """(keypoints, 3): x, y and v, with zeros for no position."""
    v = np.select([~has_position(xy), state == State.OCCLUDED], [ABSENT, OCCLUDED], VISIBLE)
    return np.column_stack([np.nan_to_num(xy), v]).astype(float)


def box(xy: Floats, size: tuple[int, int]) -> Floats:
    """[[left, top], [right, bottom]], a little around the points and inside the picture."""
    low, high = bounds(xy).astype(float)
    margin = max(_BOX_MARGIN * (high - low).max(), 1)
    return np.stack([low - margin, high + margin]).clip(0, size)
