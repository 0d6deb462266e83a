"""Runs sleap-nn's trackers on given detections: `track_sleap.py TASK.npz RESULT.npz [TRACKER...]`.

The task has `frame`, `xy`, `score`, `animals` and the path of a `video`. The result has each tracker's track for each
detection, or -1.
"""

import sys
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


def main(task_path: str, result_path: str, *wanted: str) -> None:
    task, results = dict(np.load(task_path)), {}
    video, skeleton = sio.load_video(str(task["video"])), sio.Skeleton([f"p{n}" for n in range(task["xy"].shape[1])])
    for name, options in trackers(int(task["animals"])).items():
        if wanted and name not in wanted:
            continue
        frames: dict[int, Any] = {}
        for row, (frame, xy, score) in enumerate(zip(task["frame"].tolist(), task["xy"], task["score"], strict=True)):
            # The tracker may copy its instances, so each carries its row in its points' scores.
            instance = sio.PredictedInstance.from_numpy(xy, skeleton, np.full(len(xy), row), float(score))
            frames.setdefault(frame, sio.LabeledFrame(video, frame, [])).instances.append(instance)
        results[name], numbers = np.full(len(task["frame"]), -1), dict[str, int]()
        for found in run_tracker(list(frames.values()), **options):
            for instance in (own for own in found.instances if own.track):
                results[name][int(instance.points["score"].max())] = numbers.setdefault(
                    instance.track.name, len(numbers)
                )
    np.savez(result_path, allow_pickle=False, **results)


if __name__ == "__main__":
    main(*sys.argv[1:])
