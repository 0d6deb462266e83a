"""Runs sleap-nn's trackers on given detections: `track_sleap.py FOLDER TRACKER...`.

Each `NAME.npz` in the folder has `frame`, `xy`, `score` and `animals`, and its video is `NAME.mp4`.
`NAME.TRACKER.npy` gets each detection's track, or -1. Results that are there already are kept.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import sleap_io as sio
from sleap_nn.tracking.tracker import run_tracker


def trackers(animals: int) -> dict[str, dict[str, Any]]:
    """All but the default are told the number of animals."""
    known = {"candidates_method": "local_queues", "max_tracks": animals, "tracking_target_instance_count": animals}
    distance = known | {"scoring_method": "euclidean_dist", "scoring_reduction": "max"}
    centroids = distance | {"features": "centroids"}
    oks = known | {"scoring_reduction": "max", "oks_stddev": 0.2}
    return {
        "default": {},
        "oks": known,
        "wide oks": oks,
        "wide oks, last frame": oks | {"window_size": 1},
        "wide oks, mean": oks | {"scoring_reduction": "mean"},
        "wide oks, single breaks": oks | {"post_connect_single_breaks": True},
        "wide oks, culled": oks | {"tracking_pre_cull_to_target": 1},
        "wide oks, flow": oks | {"use_flow": True},
        "wide oks, kalman": oks | {"use_kalman": True, "kf_track_features": "keypoints"},
        "keypoints": distance,
        "centroids": centroids,
        "centroids, mean": centroids | {"scoring_reduction": "mean"},
        "centroids, kalman": centroids | {"use_kalman": True},
        "boxes": known | {"features": "bboxes", "scoring_method": "iou"},
    }


def track(path: Path, tracker: str) -> Any:
    task, frames = dict(np.load(path)), dict[int, Any]()
    video = sio.load_video(str(path.with_suffix(".mp4")))
    skeleton = sio.Skeleton([f"point{n}" for n in range(task["xy"].shape[1])])
    for row, (frame, xy, score) in enumerate(zip(task["frame"].tolist(), task["xy"], task["score"], strict=True)):
        # The tracker may copy its instances, so each carries its row in its points' scores.
        instance = sio.PredictedInstance.from_numpy(xy, skeleton, np.full(len(xy), row), float(score))
        frames.setdefault(frame, sio.LabeledFrame(video, frame, [])).instances.append(instance)
    tracks, numbers = np.full(len(task["frame"]), -1), dict[str, int]()
    for found in run_tracker(list(frames.values()), **trackers(int(task["animals"]))[tracker]):
        for instance in (own for own in found.instances if own.track):
            tracks[int(instance.points["score"].max())] = numbers.setdefault(instance.track.name, len(numbers))
    return tracks


if __name__ == "__main__":
    for name in sys.argv[2:]:
        for task in sorted(Path(sys.argv[1]).glob("*.npz")):
            if not (result := task.with_suffix(f".{name}.npy")).exists():
                np.save(result, track(task, name))
