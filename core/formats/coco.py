"""Reading COCO Keypoints, as CVAT, Label Studio and others write it. Its coordinates are ours."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from core.errors import counted, listing
from core.formats import cvat_text, datasets
from core.formats.annotations import (
    ABSENT,
    ANIMAL,
    OCCLUDED,
    VISIBLE,
    Annotations,
    LabelFile,
    NoKeypointsError,
    ReadOptions,
    image_frames,
    numbered_keypoints,
    with_visibility,
)
from core.formats.documents import read_json
from core.formats.track_marks import NAME_ATTRIBUTE, TRACK_ATTRIBUTE, animal_name, numbered, track_mark, tracks_of
from core.pose.arrays import Floats
from core.pose.labels import Origin
from core.pose.table import PoseTable


class _CocoCategory(msgspec.Struct):
    id: int | str
    name: str | None = None
    keypoints: list[str | int] | None = None
    skeleton: list[tuple[int, int] | None] | None = None


class _CocoImage(msgspec.Struct):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _CocoAnnotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    keypoints: list[float | None] | None = None
    attributes: dict[str, Any] | None = None
    score: float | None = None
    track_id: int | str | None = None
    track_name: str | None = None

    @property
    def identity(self) -> dict[str, Any]:
        """CVAT puts the track among the attributes, and other tools beside them."""
        beside = {TRACK_ATTRIBUTE: self.track_id, NAME_ATTRIBUTE: self.track_name}
        return {key: value for key, value in beside.items() if value is not None} | (self.attributes or {})


class _CocoFile(msgspec.Struct):
    categories: list[_CocoCategory]
    images: list[_CocoImage]
    annotations: list[_CocoAnnotation]


def read_coco(path: Path, options: ReadOptions) -> LabelFile:
    data = _CocoDataset(path, read_json(path, _CocoFile))
    return LabelFile(data.kinds(), data.notes, lambda: data.write_cvat(options.scratch / "annotations.xml"))


class _CocoDataset:
    def __init__(self, path: Path, file: _CocoFile) -> None:
        self._path, self._task = path, datasets.subset_task(path, "person_keypoints_")
        images = _by_id(file.images, "images")
        names = [image.file_name.strip().replace("\\", "/") for image in images.values()]
        frames = dict(zip(images, image_frames(names), strict=True))
        self._images = dict(zip(frames.values(), names, strict=True))
        sizes = {frames[id_]: (round(own.width or 0), round(own.height or 0)) for id_, own in images.items()}
        self._sizes = {frame: size for frame, size in sizes.items() if all(size)}
        self._keypoints: dict[str, list[str]] = {}
        self._edges: dict[str, list[tuple[str, str]]] = {}
        animals = {id_: self._add_category(own) for id_, own in _by_id(file.categories, "categories").items()}
        self._annotations: dict[str, list[tuple[int, _CocoAnnotation]]] = defaultdict(list)
        """By animal, each with its frame."""
        faults = Counter[str]()
        for own in (own for own in file.annotations if own.keypoints):
            if (animal := animals.get(_id(own.category_id))) is None:
                faults[f"category {own.category_id}, which the file does not list"] += 1
            elif (frame := frames.get(_id(own.image_id))) is None:
                faults[f"image {own.image_id}, which the file does not list"] += 1
            else:
                count = len(own.keypoints or ())
                keypoints = self._keypoints[animal] = self._keypoints[animal] or [
                    *numbered_keypoints(animal, count // 3)
                ]
                if count == 3 * len(keypoints):
                    self._annotations[animal].append((frame, own))
                else:
                    faults[f"{count} numbers for the {len(keypoints)} keypoints of its category"] += 1
        fault = listing(
            [f"{counted(n, 'annotation')} {'has' if n == 1 else 'have'} {why}" for why, n in faults.items()]
        )
        if fault and not self._annotations:
            raise ValueError(fault)
        self.notes = (f"left out: {fault}.",) if fault else ()

    def kinds(self) -> tuple[Annotations, ...]:
        """They are predictions if each animal has a score, or if the points have confidences."""
        if not self._annotations:
            raise NoKeypointsError(
                f"{self._path}: this COCO export holds no keypoints: CVAT puts only skeletons in it, not single "
                'points. Export the task as "CVAT for video 1.1" or "CVAT for images 1.1" instead.'
            )
        kinds = []
        for animal, rows in self._annotations.items():
            points = np.array([_points(own) for _, own in rows])
            scores = np.array([own.score for _, own in rows], float)
            third = points[..., 2]
            confidences = ((third > 0) & (third < OCCLUDED)).any()
            xy, state = with_visibility(points[..., :2], np.where(third > 0, VISIBLE, ABSENT) if confidences else third)
            confidence = third if confidences else scores[:, None]
            keyframes = np.array([[datasets.is_keyframe(own.attributes or {})] for _, own in rows])
            origin = np.where(keyframes | np.isnan(xy[..., 0]), Origin.IMPORTED, Origin.INTERPOLATED)
            frames = [frame for frame, _ in rows]
            marks, _ = numbered([track_mark(own.identity) for _, own in rows])
            track, names = tracks_of(
                np.array(frames), marks, *numbered([animal_name(own.identity, animal) for _, own in rows])
            )
            poses = PoseTable.of(
                frames, xy, state=state, origin=origin, confidence=confidence, score=scores, track=track, names=names
            )
            clips = (self._task.clip(poses, self._images, self._sizes),)
            model = self._path.stem if confidences or np.isfinite(scores).all() else ""
            kinds.append(Annotations(animal, tuple(self._keypoints[animal]), tuple(self._edges[animal]), clips, model))
        return tuple(kinds)

    def write_cvat(self, path: Path) -> Path:
        on_frame = defaultdict(list)
        for animal, rows in self._annotations.items():
            for frame, own in rows:
                on_frame[frame].append((animal, own))

        def images() -> Iterator[str]:
            for frame, name in self._images.items():
                shapes = (
                    datasets.skeleton_xml(
                        animal, self._keypoints[animal], _points(own).ravel().tolist(), own.attributes or {}
                    )
                    for animal, own in on_frame[frame]
                )
                yield cvat_text.image(frame, name, self._sizes.get(frame, (0, 0)), "".join(shapes))

        labels = (
            cvat_text.skeleton_label(own, names, self._edges[own]) for own, names in self._keypoints.items() if names
        )
        cvat_text.write_document(path, self._task, "".join(labels), images())
        return path

    def _add_category(self, category: _CocoCategory) -> str:
        animal = cvat_text.label_name(category.name or "") or ANIMAL
        names = [cvat_text.label_name(str(name)) for name in category.keypoints or ()]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"the category '{animal}' has more than one keypoint '{repeated[0]}'")
        if (known := self._keypoints.get(animal)) and names and known != names:
            raise ValueError(f"two categories are called '{animal}', and their keypoints differ")
        if not known:
            self._keypoints[animal] = names
            self._edges[animal] = datasets.edges(names, [*filter(None, category.skeleton or ())])
        return animal


def _id(value: int | str) -> str:
    """Tools disagree on whether an id is a number or a text, even within one file."""
    return str(value).strip()


def _by_id[T: (_CocoCategory, _CocoImage)](items: list[T], noun: str) -> dict[str, T]:
    found: dict[str, T] = {}
    for item in items:
        if found.setdefault(_id(item.id), item) is not item:
            raise ValueError(f"two {noun} have the id {item.id}")
    return found


def _points(annotation: _CocoAnnotation) -> Floats:
    """(keypoints, 3). A point without a position is absent, and one without a visibility is visible."""
    points = np.array(annotation.keypoints, float).reshape(-1, 3)
    points[np.isnan(points[:, :2]).any(axis=1)] = 0
    return np.where(np.isnan(points), VISIBLE, points)
