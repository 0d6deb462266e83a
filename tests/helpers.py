"""Small inputs written for the tests."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import av
import cv2
import numpy as np

from core.exchange.plan import Choices, apply_import
from core.exchange.planning import plan_import
from core.media.source import MediaInfo
from core.pose.labels import FrameLabels, Origin, Pose, State
from core.pose.models import ModelCard, PreprocessConfig, TrainSettings
from core.project.model_store import ModelStore
from core.project.records import Video

SMALL = (480, 270)
MOUSE = {"nose": (10, 5), "left_ear": (5, 15), "right_ear": (15, 15), "tail_base": (10, 45)}


def imported(project, *paths, split=None, **choices):
    plan = plan_import(project, paths, choices=Choices(**choices))
    assert not plan.errors
    apply_import(project, plan, split)
    return plan


def pose(xy=None, origin=Origin.IMPORTED, shift=0):
    """A visible pose, by default a mouse. Rows of NaN are unlabelled."""
    xy = np.array(list(MOUSE.values()) if xy is None else xy, np.float32) + shift
    known = np.isfinite(xy).all(axis=1)
    return Pose(xy, (known * State.VISIBLE).astype(np.uint8), (known * origin).astype(np.uint8))


def frames_of(numbers):
    return {number: FrameLabels((pose(),)) for number in numbers}


def video_record(id_, frames=100, subject=""):
    return Video(id_, f"{id_}.mp4", MediaInfo("video", frames, 64, 48, 25, id_), subject=subject)


def numbered_frame(number):
    """64x48, with the number's bits as white and black stripes."""
    bits = np.array([(number >> bit) & 1 for bit in range(8)], np.uint8) * 255
    return np.ascontiguousarray(np.broadcast_to(bits.repeat(8)[None, :, None], (48, 64, 3)))


def number_in(image):
    return sum(int(image[24, 8 * bit + 4, 0] > 127) << bit for bit in range(8))


def write_numbered(path, frames=10, codec="libx264", options=None, container_options=None, first=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, 25, options=options or {})
        stream.codec_context.width, stream.codec_context.height = 64, 48
        for number in range(first, first + frames):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(numbered_frame(number), format="rgb24")))
        container.mux(stream.encode())
    return path


def write_images(folder, names, first=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names, first):
        (folder / name).write_bytes(cv2.imencode(".png", numbered_frame(number))[1].tobytes())
    return folder


def points_xml(points=MOUSE, extra=""):
    return "".join(f'<points label="{name}" points="{x},{y}" {extra}/>' for name, (x, y) in points.items())


def image_xml(number, shapes=None, name=None, extra=""):
    shapes = f'<skeleton label="mouse">{points_xml()}</skeleton>' if shapes is None else shapes
    return (
        f'<image id="{number}" name="{name or f"frame_{number:06d}"}" width="64" height="48" {extra}>{shapes}</image>'
    )


def write_xml(path, body, source=None):
    meta = f"<meta><task><mode>interpolation</mode><source>{source}</source></task></meta>" if source else ""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<annotations><version>1.1</version>{meta}{body}</annotations>", "utf-8")
    return path


def mouse_folder(folder, texts):
    write_images(folder / "images", [f"{name}.png" for name in texts])
    (folder / "labels").mkdir()
    for name, text in texts.items():
        (folder / "labels" / f"{name}.txt").write_text(text, newline="")
    return folder


def add_model(project):
    """A model's record without weights, for predictions that a test writes itself."""
    framing = PreprocessConfig(64, (64, 64), 40, "top", None, None)
    facts = 0.5, project.skeleton().ids, None, "CPU", 1.0, 1, {}, 0, None
    card = ModelCard("model", datetime.now(UTC), TrainSettings(), framing, *facts)
    project.models.add(card, lambda path: path.touch())
    return card


@dataclass(frozen=True)
class BorrowingStore(ModelStore):
    """Lets a worker go on from a model of another project."""

    borrowed: Path

    def weights(self, model):
        return self.borrowed if model == self.borrowed.parent.name else super().weights(model)


def poses_of(project):
    """Every labelled pose with its frame, video by video."""
    return [(n, own) for frames in project.labels().values() for n, found in frames.items() for own in found.poses]


def write_dlc_predictions(path, xy, names=tuple(MOUSE), scorer="DLC_net"):
    """`xy` is (frames, keypoints, 2) in DeepLabCut's own coordinates."""
    levels = {
        "scorer": [scorer] * 3 * len(names),
        "bodyparts": np.repeat(names, 3),
        "coords": ["x", "y", "likelihood"] * len(names),
    }
    rows = [[name, *cells] for name, cells in levels.items()]
    rows += [[frame, *(value for point in own for value in (*point, 0.75))] for frame, own in enumerate(xy)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(",".join(map(str, row)) for row in rows))
    return path


def write_dlc_animals(path, animals):
    """Predictions of mice, from each one's (frames, keypoints, 2) by its name."""
    import pandas as pd

    levels = {"scorer": ["DLC_net"], "individuals": animals, "bodyparts": MOUSE, "coords": ["x", "y", "likelihood"]}
    xy = np.stack(list(animals.values()), axis=1)
    points = np.concatenate([xy, np.full_like(xy[..., :1], 0.75)], axis=-1).reshape(len(xy), -1)
    columns = pd.MultiIndex.from_product([list(own) for own in levels.values()], names=list(levels))
    pd.DataFrame(points, columns=columns).to_csv(path)
    return path
