"""From video file to stored predictions: the rate, the memory, and what the speed costs in accuracy."""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.common import Run, add, benchmark, errors_of, horses, timed_prediction
from benchmarks.openfield import FOLDS, VIDEO, add_fold
from core.evaluation.pck import FrameKey, measure_errors
from core.evaluation.scoring import HeldOut
from core.learning.backends.graph_cache import core
from core.learning.inference.loading import load_openvino
from core.learning.inference.pipeline import detect_frames
from core.learning.inference.top_down import TopDownPredictor
from core.learning.inference.tracker import SingleAnimalTracker
from core.pose.arrays import Floats
from core.pose.models import ModelCard
from core.pose.splits import Split
from core.pose.tracks import MAIN_TRACK
from core.project.project import Project
from core.project.records import Video

SIZE = (1920, 1080)
SHORT, LONG = 2, 10
"""How many times a timed video holds all thirty clips."""


def write_1080p(path: Path) -> None:
    """All the clips in a row, with x264's usual quality and structure."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 15, options={"preset": "faster"})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.thread_type = *SIZE, "AUTO"
        for clip in horses(range(1, 31), ".mp4"):
            with av.open(str(clip)) as source:
                for frame in source.decode(video=0):
                    image = cv2.resize(frame.to_ndarray(format="rgb24"), SIZE, interpolation=cv2.INTER_CUBIC)
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(image.view("uint8"), format="rgb24")))
        container.mux(stream.encode())


def write_repeated(source: Path, path: Path, times: int) -> Path:
    with av.open(str(path), "w") as container:
        for number in range(times):
            with av.open(str(source)) as once:
                own = once.streams.video[0]
                stream = container.streams.video[0] if number else container.add_stream_from_template(own)
                shift = number * (own.duration or 0)
                for packet in (packet for packet in once.demux(own) if packet.size):
                    packet.pts, packet.dts, packet.stream = (packet.pts or 0) + shift, (packet.dts or 0) + shift, stream
                    container.mux(packet)
    return path


def decoding_rate(path: Path, to_bgr: bool = False) -> float:
    """On every core."""
    began = time.perf_counter()
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        pictures = (frame.to_ndarray(format="bgr24") if to_bgr else frame for frame in container.decode(video=0))
        return sum(1 for _ in pictures) / (time.perf_counter() - began)


def exact_poses(project: Project, model: ModelCard, videos: Iterable[Video]) -> dict[FrameKey, list[Floats]]:
    """In float32, with both networks on every frame."""
    predictor = TopDownPredictor(
        load_openvino(model, project.models.weights(model.id), exact=True), model.framing, model.label_offset
    )
    predictor.follows, poses = False, {}
    for video in videos:
        media, tracker = project.media(video), SingleAnimalTracker(model.presence, consecutive=True)
        assert media is not None
        with media.open() as reader:
            for frame, animals in enumerate(detect_frames(predictor, reader, video.info, range(video.info.frames))):
                assert isinstance(animals, Iterable)
                poses[video.id, frame] = [animal.xy for animal in tracker.follow(animals)[:1] if animal]
    return poses


def open_field(run: Run) -> None:
    """The video has no labels, so the exact path's answers stand for them. That counts its mistakes as ours too."""
    with run.project("openfield") as project:
        add_fold(project, FOLDS - 1)
        model = run.train(project)
        (video,) = add(project, [VIDEO]) or project.find_videos(VIDEO.name)
        first, later = (video.info.frames / timed_prediction(project, model, video).seconds for _ in range(2))
        decoding = decoding_rate(VIDEO, to_bgr=True)
        print(
            f"Open field: {first:.0f} frames a second with start-up, then {later:.0f}; decoding to BGR, {decoding:.0f}"
        )
        native = "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        run.report("  Share of the decoding rate, %", 100 * later / decoding, least=90 if native else 40)
        exact = {key[1]: poses[0] for key, poses in exact_poses(project, model, [video]).items() if poses}
        found, skeleton = project.predictions.read_frames(model.id, video), project.require_skeleton()
        timed = found.table.spread(found.table.xy, range(video.info.frames), [MAIN_TRACK])[list(exact), 0]
        apart = np.linalg.norm(timed - list(exact.values()), axis=-1) / HeldOut(project).lengths.median
        run.report(
            "  Points beyond the PCK threshold from the exact path's, %",
            100 * np.mean(~(apart <= skeleton.threshold)),
            most=0.2,
        )


def horses_at_1080p(run: Run) -> None:
    with run.project() as project:
        add(project, horses(range(1, 25)))
        add(project, horses(range(25, 31)), Split.TEST)
        model, held = run.train(project), HeldOut(project)
        print(f"{model.title}; {'8-bit integers' if model.ranges else 'floating point'}")
        exact = measure_errors(held.labels, exact_poses(project, model, held.videos), held.lengths).pck(0.2)
        run.report("PCKh@0.2 in float32 with the locator on every frame", exact)
        run.report("PCKh@0.2 as timed", errors_of(project, model).pck(0.2), least=round(exact - 0.2, 2))

        if not (once := run.folder / "1080p.mp4").exists():
            write_1080p(once)
        peaks = []
        for times in (SHORT, LONG):
            path = write_repeated(once, run.folder / f"1080p-{times}.mp4", times)
            (video,) = add(project, [path]) or project.find_videos(path.name)
            seconds, megabytes = timed_prediction(project, model, video)
            rate, decoding = video.info.frames / seconds, decoding_rate(path)
            print(f"{video.info.frames} frames: {rate:.0f} a second with start-up; decoding alone, {decoding:.0f}")
            run.report("  Share of the decoding rate, %", 100 * rate / decoding, least=70)
            run.report("  Peak memory, MB", megabytes, most=1500)
            peaks.append(megabytes)
        run.report(f"Memory at {LONG // SHORT} times the length, %", 100 * peaks[1] / peaks[0], most=110)


def main() -> None:
    parts = {"openfield": open_field, "horses": horses_at_1080p}

    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--only", choices=parts)

    with benchmark(__doc__, 10, add_options) as run:
        for name in [run.options.only] if run.options.only else parts:
            parts[name](run)


if __name__ == "__main__":
    main()
